"""The rules stage, its saved models, and the report's sections on its files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pydantic_core import to_jsonable_python

from evotab import read_table
from evotab.config.study import Study
from evotab.data.splits import open_splits
from evotab.evaluation.record import Record
from evotab.models.saved import open_model
from evotab.report.blocks import Chart, Text
from evotab.report.results import StudyResults
from evotab.report.sections import class_rules, fuzzy_rules
from evotab.rules.crisp.comparison import compare_front, measure_spread
from evotab.runner.stages import STAGES
from evotab.stages.job import Job

ROOT = Path(__file__).parents[2]
IRIS = ROOT / "resources/iris.csv"
CRISP = {"name": "crisp", "kind": "class-rules", "generations": 3}
FUZZY = {"name": "fuzzy", "kind": "fuzzy-rules", "rounds": 4}
SMALL = {"cuts": 5, "target_class": "Iris-virginica"}
PAPERS = [
    {"name": "nsga2", "kind": "nsga2-rules", "generations": 10, **SMALL},
    {"name": "ga", "kind": "ga-rules", "generations": 2, **SMALL},
    {"name": "truth", "kind": "all-rules", **SMALL},
    {"name": "product", "kind": "fuzzy-selection", "generations": 20},
    {"name": "support", "kind": "fuzzy-selection", "generations": 20, "prescreen": "support"},
    {"name": "local", "kind": "fuzzy-selection", "generations": 20, "local_search": 1},
]


def study_of(file, rules, targets=(), **settings):
    table = {"file": str(file), "targets": targets or pd.read_csv(file).columns[-1]}
    splits = {"folds": 3, "repeats": 1}
    return Study(name="study", table=table, splits=splits, rules=rules, **settings)


def run(study, folder, stages=("prepare", "rules"), threads=1):
    records = {}
    for stage in stages:
        settings = to_jsonable_python(STAGES[stage].settings(study))
        job = Job(study.name, stage, study.seed, settings, folder, study.save_models, threads)
        outcome = job.run()
        about = {"study": study.name, "stage": stage, "provenance": {}, "files": {}}
        records[stage] = Record(**dict(outcome), **about, parameters=settings)
        records[stage].save(job.folder)
    return StudyResults(study, folder / study.name, records)


def drawn_blocks(results):
    blocks = [*class_rules.blocks(results), *fuzzy_rules.blocks(results)]
    for block in blocks:
        if isinstance(block, Chart):
            block.draw(figure := Figure(layout="constrained"))
            assert any(axes.has_data() for axes in figure.axes)
    return blocks


def test_the_saved_rules_are_the_printed_ones_with_their_held_out_figures(tmp_path):
    study = study_of(ROOT / "tests/samples/marked-up-names.csv", [CRISP, FUZZY], save_models=True)
    results = run(study, tmp_path)
    (crisp, fuzzy), dataset = results.methods("rules"), results.dataset
    held_out = open_splits(results.folder / "prepare")[-1].validation
    new, true = dataset.inputs.iloc[held_out], dataset.targets["outcome"].iloc[held_out]

    front = pd.read_parquet(results.file(crisp, "front")).query("recommended")
    decided = open_model(results.file(crisp, "model")).fitted.apply(new)["outcome (rule)"]
    expected = pd.Series("No rule matches.", new.index)
    for rule in front.sort_values("confidence", ascending=False, kind="stable")[::-1].to_dict(
        "records"
    ):
        matched = new.query(rule["query"]).index
        assert rule["held_out_confidence"] == pytest.approx((true[matched] == rule["class"]).mean())
        expected[matched] = rule["rule"]
    assert decided.tolist() == expected.tolist()

    added = open_model(results.file(fuzzy, "model")).fitted.apply(new)
    right = added["outcome (rule)"][added["outcome (predicted)"] == true]
    rules = pd.read_parquet(results.file(fuzzy, "rules"))
    assert rules["held_out_right"].tolist() == [(right == rule).sum() for rule in rules["rule"]]
    assert sum(isinstance(b, Text) and b.role == "answer" for b in drawn_blocks(results)) == 2


@pytest.mark.parametrize(
    ("file", "rules"), [(IRIS, [CRISP, FUZZY, *PAPERS]), (ROOT / "resources/yacht.csv", [CRISP])]
)
def test_changing_the_test_rows_changes_no_rule(tmp_path, file, rules):
    study = study_of(file, rules)

    def printed(results):
        tables = (
            pd.read_parquet(results.file(method, "front" if "front" in method.files else "rules"))
            for method in results.methods("rules")
        )
        return [table[["rule", "confidence"]].to_dict() for table in tables]

    results = run(study, tmp_path)
    before, dataset = printed(results), results.dataset
    test = open_splits(results.folder / "prepare")[0].test
    inputs, targets = dataset.inputs.copy(), dataset.targets.copy()
    inputs.iloc[test] *= 50
    targets.iloc[test, 0] = targets.iloc[0, 0]
    replace(dataset, inputs=inputs, targets=targets).save(results.folder / "prepare")
    assert printed(run(study, tmp_path, ["rules"])) == before


def test_the_papers_methods_are_scored_and_drawn_alike_on_any_number_of_threads(tmp_path):
    one, two = (run(study_of(IRIS, PAPERS), tmp_path / str(n), threads=n) for n in (1, 2))
    assert one.records["rules"].model_dump_json() == two.records["rules"].model_dump_json()
    nsga2, ga, truth = (m.score("hypervolume", "train").by_split for m in one.methods("rules")[:3])
    assert (np.maximum(nsga2, ga) <= np.array(truth) + 1e-12).all()
    charts = [block.name for block in drawn_blocks(one) if isinstance(block, Chart)]
    assert len(set(charts)) == len(charts) == 8


def test_several_numeric_targets_get_rules_for_both_ends(tmp_path):
    slump = ROOT / "resources/slump.csv"
    targets = list(pd.read_csv(slump).columns[-3:])
    results = run(study_of(slump, [CRISP, FUZZY], targets, save_models=True), tmp_path)
    (crisp,) = results.methods("rules")
    assert "Fuzzy rule sets were skipped" in results.records["rules"].notes[0]
    added = open_model(results.file(crisp, "model")).fitted.apply(results.dataset.inputs)
    for target in targets:
        means = results.dataset.targets[target].groupby(added[f"{target} (predicted)"]).mean()
        assert means["high"] > means["low"]
    assert drawn_blocks(results)


@pytest.mark.parametrize("real", [True, False])
def test_the_headline_names_a_rule_only_if_it_holds(tmp_path, real):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((300, 3)), columns=list("abc"))
    table["y"] = np.where((table["a"] if real else rng.random(300)) > 0.6, "yes", "no")
    table.to_csv(tmp_path / "table.csv", index=False)
    blocks = class_rules.blocks(run(study_of(tmp_path / "table.csv", [CRISP]), tmp_path))
    (headline,) = (b.text for b in blocks if isinstance(b, Text) and b.role == "answer")
    assert ("If a is" in headline) == real != ("No rule" in headline)


def test_dates_are_worded_as_dates_in_files_queries_and_saved_rules(tmp_path):
    days = pd.Series(pd.date_range("2024-01-01", periods=90))
    table = pd.DataFrame({"made": days, "fails": np.where(days >= "2024-02-10", "yes", "no")})
    table.to_csv(file := tmp_path / "dated.csv", index=False)
    table = {"file": str(file), "targets": "fails", "include": ["made"]}
    results = run(Study(name="s", table=table, rules=[CRISP, FUZZY], save_models=True), tmp_path)
    for method in results.methods("rules"):
        saved = open_model(results.file(method, "model")).fitted
        assert saved.apply(results.dataset.inputs)["fails (rule)"].str.contains("2024-0").all()
    front = pd.read_parquet(results.file(results.methods("rules")[0], "front"))
    for rule in front.to_dict("records"):
        matched = read_table(file).query(rule["query"])
        assert len(matched) == rule["matched"] + rule["held_out_matched"]
    assert drawn_blocks(results)


def test_a_tiny_table_is_skipped_with_the_reason(tmp_path):
    pd.read_csv(IRIS)[::10].to_csv(tmp_path / "tiny.csv", index=False)
    results = run(study_of(tmp_path / "tiny.csv", [CRISP, FUZZY]), tmp_path)
    assert "15 rows" in results.records["rules"].notes[0]
    assert drawn_blocks(results) == []


def test_the_measures_of_the_claims_on_a_worked_case():
    def figures(*counts):
        hits, matched = np.array(counts).T
        return pd.DataFrame(
            {"confidence": hits / matched, "coverage": hits / 10, "matched": matched}
        )

    true, found = figures((4, 4), (10, 20)), figures((4, 4), (3, 6))
    assert measure_spread(found) == {"dominated_share": 0.5, "spacing": 0, "largest_gap": 0.6}
    # The broad rule is the best where 6λ > 16: for λ = 11, 11/2, 11/3 and 11/4, of ten values.
    assert compare_front(found, true) == {"optimal_share": 0.5, "optima_found": 0.6}
