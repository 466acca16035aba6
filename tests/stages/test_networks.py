"""The baseline, initialize and finetune stages, and the report's sections on their files."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pydantic_core import to_jsonable_python

from evotab.config.study import Study
from evotab.data.dataset import Dataset
from evotab.data.splits import open_splits
from evotab.evaluation.record import Record
from evotab.models.saved import open_model
from evotab.report.blocks import Chart, Table
from evotab.report.results import StudyResults
from evotab.report.sections import network_curves, network_examples, networks
from evotab.runner.stages import STAGES
from evotab.stages.job import Job
from evotab.stages.network_runs import mean_curve

SWARM = {"kind": "pso", "population": 8, "generations": 10}
DESCENT = {"optimiser": "adaptive", "epochs": 20}
NETWORKS = [
    {"name": "bp", "hidden": 3, "hidden_sizes": [1, 3]},
    {"name": "ga-bp", "hidden": 3, "search": {**SWARM, "kind": "ga"}},
    {"name": "pso-bp", "hidden": 3, "search": SWARM, "train": DESCENT},
    {"name": "pso", "hidden": 3, "search": SWARM, "train": None},
]
FITTING = ("baseline", "initialize", "finetune")


def study_of(**settings):
    table = {"generate": "heat-source", "rows": 60}
    defaults = {"table": table, "splits": {"folds": 3, "repeats": 1}, "networks": NETWORKS}
    return Study(**{"name": "study", "baselines": ["linear"], **defaults, **settings})


def run(study, folder, stages=("prepare", *FITTING), **options):
    records = {}
    for stage in stages:
        if settings := to_jsonable_python(STAGES[stage].settings(study)):
            job = Job(study.name, stage, study.seed, settings, folder, study.save_models, **options)
            outcome = job.run()
            about = {"study": study.name, "stage": stage, "provenance": {}, "files": {}}
            records[stage] = Record(**dict(outcome), **about, parameters=settings)
            records[stage].save(job.folder)
    return StudyResults(study, folder / study.name, records)


def scores(results):
    return {
        (stage, method.name): [score.model_dump_json() for score in method.scores]
        for stage in FITTING
        for method in results.methods(stage)
    }


def named(results, name):
    return next(method for method in results.predictors() if method.name == name)


def charts_and_tables(results):
    sections = (networks, network_curves, network_examples)
    blocks = [block for section in sections for block in section.blocks(results)]
    return {block.name: block for block in blocks if isinstance(block, Chart | Table)}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(study_of(save_models=True), tmp_path_factory.mktemp("results"))


def test_each_method_is_scored_once_in_its_last_stage(results):
    predictors = {
        stage: [method.name for method in results.methods(stage) if "predictions" in method.files]
        for stage in FITTING
    }
    controls = [f"{name}-equal-work" for name in ("ga-bp", "pso-bp", "pso")]
    assert predictors == {
        "baseline": ["linear", "bp"],
        "initialize": ["pso"],
        "finetune": ["ga-bp", "pso-bp", *controls],
    }


def test_training_begins_where_the_search_ended_and_work_adds_up(results):
    search = next(method for method in results.methods("initialize") if method.name == "pso-bp")
    trained, control = named(results, "pso-bp"), named(results, "pso-bp-equal-work")
    assert trained.curves["training_loss"][0] == pytest.approx(
        search.curves["best_fitness"][-1], 1e-4
    )
    split = open_splits(results.folder / "prepare")[0]
    expected = (80 + 3 * 20) * len(split.fitting) + 21 * len(split.validation)
    assert trained.score("work", "train").by_split[0] == expected
    assert control.score("work", "train").by_split[0] == pytest.approx(expected, rel=0.05)


def test_other_methods_threads_and_saving_change_no_number(results, tmp_path):
    other = study_of(baselines=["guess", "linear"], networks=[{"name": "new"}, *NETWORKS[::-1]])
    assert scores(results).items() < scores(run(other, tmp_path, threads=3)).items()


def test_changing_the_test_rows_changes_no_fitted_weight(results, tmp_path):
    run(results.study, tmp_path, ["prepare"])
    folder = tmp_path / "study" / "prepare"
    dataset, test = Dataset.open(folder), open_splits(folder)[0].test
    inputs, targets = dataset.inputs.copy(), dataset.targets.copy()
    inputs.iloc[test] *= -30
    targets.iloc[test] += 1e4
    replace(dataset, inputs=inputs, targets=targets).save(folder)
    changed = run(results.study, tmp_path, FITTING)
    for method in results.predictors()[1:]:
        other = named(changed, method.name)
        assert method.score("rmse").by_split[0] != other.score("rmse").by_split[0]
        # The file holds the first split's weights and scaling.
        ours, theirs = results.file(method, "network"), changed.file(other, "network")
        assert json.loads(ours.read_bytes()) == json.loads(theirs.read_bytes())


def test_diverged_runs_are_reported_and_never_scored_or_saved(tmp_path):
    wild = {"name": "wild", "hidden": 3, "train": {"optimiser": "descent", "rate": 100}}
    results = run(study_of(networks=[wild], save_models=True), tmp_path)
    method = named(results, "wild")
    assert "3 of 3 runs diverged" in " ".join(method.notes)
    assert method.score("rmse") is None and "model" not in method.files
    assert not charts_and_tables(results)


def test_the_weight_table_reproduces_the_saved_model(results):
    table = charts_and_tables(results)["weights-ga-bp"].data.set_index("Unit")
    row = results.dataset.inputs.iloc[:1]
    values = ((row.iloc[0] - table["Centre"]) / table["Scale"]).dropna()
    for unit in table.index[2:]:
        total = table.loc[unit, "Bias"] + (values * table[f"→ {unit}"]).sum()
        values[unit] = np.tanh(total) if unit.startswith("h") else total
    by_hand = (values * table["Scale"] + table["Centre"])[["Tmax", "D", "Tavg"]]
    saved = open_model(results.file(named(results, "ga-bp"), "model"))
    assert np.allclose(by_hand, saved.fitted.predict(row)[0], rtol=1e-4)


def test_the_convergence_chart_shows_the_error_itself(results):
    figure = Figure()
    charts_and_tables(results)["convergence"].draw(figure)
    drawn = figure.axes[0].lines[-1].get_ydata()
    assert "error" in figure.axes[0].get_ylabel() and drawn[-1] < drawn[0]
    assert drawn[-1] == pytest.approx(named(results, "pso").score("fitness", "train").mean, 1e-5)


def test_text_columns_that_encode_differently_on_each_split(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=45), "site": list("ab" * 20 + "ccdde")})
    frame.assign(y=frame["x"] + (frame["site"] == "a")).to_csv(tmp_path / "t.csv", index=False)
    table = {"file": str(tmp_path / "t.csv"), "targets": "y"}
    chosen = {"name": "net", "hidden": [], "search": SWARM, "train": DESCENT | {"epochs": 200}}
    results = run(study_of(table=table, networks=[chosen | {"equal_work": False}]), tmp_path)
    with np.load(results.file(results.methods("initialize")[0], "starts")) as starts:
        assert len({starts[f"weights-{split}-0"].size for split in range(3)}) > 1
    assert named(results, "net").score("r2").mean > 0.9


def test_a_rare_class_is_found_and_its_probability_is_its_real_rate(tmp_path):
    rng = np.random.default_rng(0)
    rare = np.arange(1000) % 20 == 0
    frame = pd.DataFrame({"x": rng.normal(size=1000) + 1.5 * rare})
    frame.assign(y=np.where(rare, "scrap", "ok")).to_csv(tmp_path / "t.csv", index=False)
    table = {"file": str(tmp_path / "t.csv"), "targets": "y"}
    results = run(study_of(table=table, networks=[{"name": "net", "hidden": []}]), tmp_path)
    method = named(results, "net")
    predictions = pd.read_parquet(results.file(method, "predictions"))
    assert predictions["scrap (probability)"].mean() == pytest.approx(0.05, abs=0.01)
    assert method.score("balanced_accuracy").mean > 0.7


def test_every_chart_of_two_classes_draws(tmp_path):
    swarms = [NETWORKS[3] | {"name": name, "equal_work": False} for name in "abc"]
    path = {"name": "path", "hidden": 30, "direct": True, "path_steps": 5, "train": DESCENT}
    study = study_of(table={"generate": "moons", "rows": 60}, networks=[*swarms, path], figures=[])
    blocks = charts_and_tables(run(study, tmp_path))
    assert {"ablation", "regions", "regions-a", "test-rows-b", "descent-paths"} < set(blocks)
    assert blocks["test-rows-b"].data["class (true)"].is_monotonic_increasing
    for chart in (block for block in blocks.values() if isinstance(block, Chart)):
        chart.draw(figure := Figure())
        assert figure.axes[0].has_data() and len(chart.data)


def test_the_methods_say_once_what_the_networks_share(results):
    said = next(iter(networks.blocks(results))).text
    assert said.count("2-3-3 network") == said.count("Levenberg-Marquardt") == 1
    assert "bp, ga-bp, pso-bp and pso fitted" in said and "bp and ga-bp trained by" in said
    assert "bp started from random weights" in said


def test_a_generation_in_which_one_search_found_nothing_finite_leaves_the_mean_finite():
    assert mean_curve([np.array([np.inf, 4, 2]), np.array([6.0, 2])]) == [6, 3, 2]


def test_every_panel_counts_its_test_rows_in_whole_numbers(results):
    listing = replace(results, study=study_of(save_models=True, figures=[]))
    charts_and_tables(listing)["test-rows-bp"].draw(figure := Figure())
    assert len(figure.axes) == 3
    assert not any((axes.get_xticks() % 1).any() for axes in figure.axes)
