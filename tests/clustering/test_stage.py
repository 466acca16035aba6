"""The clusters stage and its report sections."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import adjusted_rand_score as ari

from evotab.config.figures import Style
from evotab.config.study import Study
from evotab.data.dataset import Dataset
from evotab.data.encoding import as_categories
from evotab.errors import UserError
from evotab.evaluation.facts import TableFacts
from evotab.evaluation.record import Record
from evotab.models.saved import open_model
from evotab.report.blocks import Chart, Table, Text
from evotab.report.results import StudyResults
from evotab.report.sections import cluster_features, cluster_methods, clusters
from evotab.report.style import styled
from evotab.stages import clusters as stage
from evotab.stages.job import Job

DEFAULT = {"name": "default", "kind": "pareto", "resamples": 2}
TRUTH = np.repeat([0, 1, 2], [70, 50, 30])


@pytest.fixture
def trees():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "height $m$": rng.normal(np.array([5, 20, 35])[TRUTH]),
            "mass": rng.normal(np.array([9000, 1000, 5000])[TRUTH], 300),
            "kind": as_categories(pd.Series(np.array(["oak", "ash", "=elm"])[TRUTH])),
        }
    )
    frame.loc[::25, "mass"] = np.nan
    return frame


def run(folder, frame, methods, truth=None, threads=1, dates=()):
    targets = pd.DataFrame({} if truth is None else {"label": truth.astype(str)}, frame.index)
    classes = [] if truth is None else sorted(set(targets["label"]))
    Dataset(frame, targets, np.arange(len(frame)) + 2, classes).save(folder / "s" / "prepare")
    about = {"study": "s", "provenance": {}, "files": {}}
    facts = TableFacts(
        **dict.fromkeys(("checksum", "file", "sheet", "splits"), ""),
        **{key: [] for key in ("inputs", "targets", "classes", "counts", "data_warnings")},
        columns=[
            {"name": name, "kind": "date", "role": "", "blanks": 0, "reason": ""} for name in dates
        ],
        rows=len(frame),
        task="clusters",
        balanced=False,
        split_count=0,
    )
    prepared = Record(stage="prepare", parameters={"table": {}}, facts=facts, **about)
    prepared.save(folder / "s" / "prepare")
    job = Job("s", "clusters", 0, methods, folder, save_models=True, threads=threads)
    record = Record(**dict(job.run()), stage="clusters", parameters=methods, **about)
    study = Study(name="s", table={"generate": "kim"}, clusters=methods)
    return StudyResults(study, folder / "s", {"prepare": prepared, "clusters": record})


def drawn(results):
    """The sections' blocks, after drawing every chart."""
    sections = (clusters, cluster_methods, cluster_features)
    blocks = [block for section in sections for block in section.blocks(results)]
    with styled(Style()):
        for chart in (block for block in blocks if isinstance(block, Chart)):
            chart.draw(figure := Figure())
            assert figure.axes[0].has_data()
    return blocks


def answer(blocks):
    return next(
        block.text for block in blocks if isinstance(block, Text) and block.role == "answer"
    )


def test_a_users_table_gets_labels_profiles_rules_and_a_model(tmp_path, trees):
    results = run(tmp_path, trees, [DEFAULT])
    (method,) = results.methods()
    labels = pd.read_csv(results.file(method, "labels"), index_col="row")
    assert labels.index.tolist() == list(range(2, 152))
    assert labels["cluster"].tolist() == (TRUTH + 1).tolist()
    assert len(labels.T.drop_duplicates()) == labels.shape[1] > 3
    applied = open_model(results.file(method, "model")).fitted.apply(trees)
    assert applied.to_dict("list") == labels.to_dict("list")

    profile = pd.read_parquet(results.file(method, "profile")).set_index(["column", "cluster"])
    assert profile.loc["mass", "mean"].tolist() == pytest.approx(
        trees["mass"].groupby(TRUTH).mean()
    )
    assert profile.loc["kind", "commonest"].tolist() == ["oak", "ash", "=elm"]
    for row in pd.read_parquet(results.file(method, "summary")).itertuples():
        assert set(trees.query(row.query).index) == set(np.flatnonzero(row.cluster == TRUTH + 1))
        assert row.stability > 0.9
    assert "Text (kind)" in method.notes[0] and "blanks (6)" in method.notes[1]
    assert "3 clusters, of 70, 50 and 30 rows. They are stable" in answer(drawn(results))


@pytest.mark.parametrize("columns", [1, 3])
def test_noise_is_said_to_be_one_cluster(tmp_path, columns):
    frame = pd.DataFrame(np.random.default_rng(0).random((300, columns))).rename(columns=str)
    assert "no clear clusters" in answer(drawn(run(tmp_path, frame, [DEFAULT])))


@pytest.mark.parametrize("name", ["concrete", "german"])
def test_real_tables_without_clear_clusters_get_one_everywhere(tmp_path, name):
    frame = pd.read_csv(Path(__file__).parents[2] / "resources" / f"{name}.csv").iloc[:, :-1]
    frame = frame.apply(lambda one: one if one.dtype.kind in "if" else as_categories(one))
    results = run(tmp_path, frame, [{**DEFAULT, "resamples": 0}])
    assert answer(drawn(results)).startswith("There are no clear clusters")
    applied = open_model(results.file(results.methods()[0], "model")).fitted.apply(frame)
    assert set(applied["cluster"]) == {1}
    assert applied["cluster (alternative 1)"].max() > 1


def test_the_headline_claims_no_clusters_that_resamples_do_not_find(tmp_path, trees, monkeypatch):
    monkeypatch.setattr(stage, "resampled_labels", lambda frame, *_: np.arange(len(frame)) % 3)
    assert answer(drawn(run(tmp_path, trees, [DEFAULT]))).startswith("There are no clear clusters")


def test_more_groups_than_max_clusters_are_noted(tmp_path, trees):
    frame = trees[["height $m$"]]
    (method,) = run(tmp_path, frame, [{**DEFAULT, "max_clusters": 2, "resamples": 0}]).methods()
    assert "into 3 groups, but max_clusters is 2" in method.notes[0]


def test_neither_the_reference_nor_the_threads_change_the_clusters(tmp_path, trees):
    false = np.arange(150) % 4
    runs = [
        run(tmp_path / "a", trees, [DEFAULT], TRUTH),
        run(tmp_path / "b", trees, [DEFAULT], false, 2),
    ]
    first, second = (one.file(one.methods()[0], "labels").read_bytes() for one in runs)
    assert first == second
    scores = [one.methods()[0].score("ari", "all").mean for one in runs]
    assert scores == pytest.approx([1, ari(TRUTH, false)])


def test_every_method_is_scored_and_drawn(tmp_path, trees):
    small = {"elsa": {"evaluations": 200}}
    methods = [
        {"name": "mock", "kind": "mock", "pesa2": {"generations": 10}, "runs": 2},
        {"name": "kim", "kind": "features", "relevant": ["mass", "kind"], **small},
        {**DEFAULT, "features": small},
        *({"name": kind, "kind": kind} for kind in ("kmeans", "single-link", "filter")),
    ]
    results = run(tmp_path, trees, methods, TRUTH)
    for method in results.methods():
        labels = pd.read_csv(results.file(method, "labels"))["cluster"]
        assert method.score("ari", "all").values[0] == pytest.approx(ari(labels, TRUTH))
    assert results.methods()[1].score("feature_f1", "all").values == [0.8]
    names = [block.name for block in drawn(results) if isinstance(block, Chart)]
    assert {"mock-front", "cluster-partitions", "feature-usage-kim"} <= set(names)
    assert len(names) == len(set(names))


def test_a_table_that_cannot_be_clustered_is_skipped_with_the_reason(tmp_path, trees):
    same = pd.DataFrame({"a": np.ones(20)})
    for frame, reason in ((trees[:7], "needs 8 rows"), (same, "all rows are the same")):
        results = run(tmp_path, frame, [DEFAULT])
        assert reason in results.records["clusters"].notes[0]
        assert drawn(results) == []


def test_a_clusters_rule_words_dates_as_dates(tmp_path, trees):
    planted = pd.DataFrame({"planted": (19_800 + 4 * trees["height $m$"]).round()})
    results = run(tmp_path, planted, [DEFAULT], dates=["planted"])
    summary = pd.read_parquet(results.file(results.methods("clusters")[0], "summary"))
    assert summary["rule"].str.match(r"planted is 2024-\d\d-\d\d or (earlier|later)").all()


@pytest.mark.parametrize(("hours", "time"), [(0, ""), (6, " 06:00:00")])
def test_profiles_and_maps_show_dates_as_dates(tmp_path, trees, hours, time):
    # Each cluster is planted over the five days around a date, equally often on each.
    days = np.array([19_723, 19_823, 19_923])[TRUTH] + np.arange(150) % 5 - 2 + hours / 24
    frame = trees[["height $m$"]].assign(planted=days)
    blocks = drawn(run(tmp_path, frame, [DEFAULT], dates=["planted"]))
    named = {block.name: block for block in blocks if isinstance(block, Chart | Table)}
    dates = [f"{day}{time}" for day in ("2024-01-01", "2024-04-10", "2024-07-19")]
    values = named["cluster-values"].data.set_index("Column")
    assert (
        values.loc["planted", "Mean"].tolist() == values.loc["planted", "Median"].tolist() == dates
    )
    assert values.loc["planted", "Deviation"].iloc[0] == "1.42 days"
    assert values.loc["height $m$", "Mean"].tolist() == pytest.approx([5, 20, 35], abs=0.5)
    named["cluster-profiles"].draw(figure := Figure())
    assert set(dates) < {text.get_text().replace("\n", " ") for text in figure.axes[0].texts}
    assert named["cluster-map"].data["y"].min() == f"2023-12-30{time}"
    named["cluster-map"].draw(figure := Figure())
    assert "2024" in [label.get_text() for label in figure.axes[0].get_yticklabels()]


@pytest.mark.parametrize("kind", ["mock", "kmeans", "average-link", "single-link"])
def test_rows_that_make_one_point_are_one_cluster(tmp_path, kind):
    names = pd.DataFrame({"name": as_categories(pd.Series(list("abcdefghij")))})
    results = run(tmp_path, names, [{"name": "m", "kind": kind}], np.arange(10) % 2)
    assert results.methods()[0].score("clusters", "all").values == [1]
    assert drawn(results)


def test_a_rival_needs_a_number_of_clusters(tmp_path, trees):
    with pytest.raises(UserError, match="Give it `clusters`"):
        run(tmp_path, trees, [{"name": "k", "kind": "kmeans"}])
