"""The objectives, control and structure stages, and the report's sections on their files."""

from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pydantic_core import to_jsonable_python

from evotab.config.study import Study
from evotab.evaluation.record import Record
from evotab.models.saved import open_model
from evotab.report.blocks import Chart, Text
from evotab.report.results import StudyResults
from evotab.report.sections.control import polynomial
from evotab.runner.stages import STAGES
from evotab.stages.job import Job

SMALL = {"population": 6, "generations": 2}
STRUCTURE = [
    {"name": "small", "kind": "mpann", "hidden": 3, "search": SMALL},
    {
        "name": "shape",
        "kind": "architecture",
        "layers": 1,
        "activations": ["tanh"],
        "optimisers": ["levenberg-marquardt"],
        "search": SMALL,
    },
]


def run(folder, stage, threads=1, **settings):
    """The stage's results, and its section's blocks once every chart has been drawn."""
    study, records = Study(name="study", **settings), {}
    for name in ["prepare"] * bool(study.table) + [stage]:
        given = to_jsonable_python(STAGES[name].settings(study))
        job = Job(study.name, name, study.seed, given, folder, study.save_models, threads)
        outcome = job.run()
        about = {"study": study.name, "stage": name, "provenance": {}, "parameters": given}
        records[name] = Record(**dict(outcome), **about, files=dict.fromkeys(job.written, ""))
        records[name].save(job.folder)
    results = StudyResults(study, folder / study.name, records)
    blocks = list(import_module(f"evotab.report.sections.{stage}").blocks(results))
    for chart in charts(blocks).values():
        figure = Figure()
        chart.draw(figure)
        figure.draw_without_rendering()
    return results, blocks


def charts(blocks):
    return {block.name: block for block in blocks if isinstance(block, Chart)}


def test_weighted_sums_reach_only_the_ends_of_a_concave_front(tmp_path):
    settings = {"problems": ["dtlz2", "zdt2"], "solutions": 4, "runs": 1, "population": 30}
    results, blocks = run(tmp_path, "objectives", objectives=settings)
    assert {method.score("evaluations", "all").mean for method in results.methods()} == {12_000}
    found = charts(blocks)["treatments"].data.query("problem == 'zdt2'").groupby("treatment")["f1"]
    assert not found.get_group("Weighted sums").between(0.05, 0.95).any()
    assert found.get_group("Lexicographic").tolist() == pytest.approx([0, 1 / 3, 2 / 3, 1], abs=0.1)


def test_controllers_get_one_budget_whatever_the_threads(tmp_path):
    settings = {"search": {"population": 30, "generations": 30}, "runs": 2}
    results, blocks = run(tmp_path / "one", "control", control=settings)
    again, _ = run(tmp_path / "two", "control", threads=2, control=settings)
    assert results.methods() == again.methods()
    assert {method.score("evaluations", "train").mean for method in results.methods()} == {900}
    ends = charts(blocks)["step-responses"].data.groupby(["method", "controller"]).last()
    assert ends["output"].tolist() == pytest.approx([1] * 6, abs=0.02)


def test_limits_that_no_controller_can_meet_are_reported(tmp_path):
    settings = {"search": SMALL, "runs": 1, "duration": 1, "undershoot": 0.01}
    results, blocks = run(tmp_path, "control", control=settings)
    assert not charts(blocks)
    for method in results.methods():
        assert method.score("hypervolume").values == [0]
        assert "no controller kept to the limits" in method.notes[0]


def test_a_polynomial_reads_as_it_is_written_by_hand():
    assert polynomial((-1, 1)) == "−s + 1"
    assert polynomial((2.5, 0, 1, -1)) == "2.5s³ + s − 1"


@pytest.mark.parametrize("table", ["heat-source", "moons"])
def test_a_users_table_gets_scores_figures_and_saved_networks(tmp_path, table):
    results, blocks = run(
        tmp_path,
        "structure",
        table={"generate": table, "rows": 60},
        splits={"folds": 2, "repeats": 1},
        structure=STRUCTURE,
        save_models=True,
    )
    assert set(charts(blocks)) == {"small-front", "shape-fitness"}
    assert charts(blocks)["small-front"].data["chosen"].sum() == 2
    small, shape = results.predictors()
    sizes = pd.read_csv(results.file(small, "sizes")).query("chosen")
    assert small.score("hidden_units", "train").by_split == sizes["units"].tolist()[:2]
    saved = open_model(results.file(small, "model")).fitted
    assert saved.groups[0].network.widths[0] == sizes["units"].iloc[-1]
    answers = [block.text for block in blocks if isinstance(block, Text) and block.role == "answer"]
    assert f"The saved network has {sizes['units'].iloc[-1]}." in answers[0]
    best = pd.read_csv(results.file(shape, "designs"))["fitness"][:2].mean()
    assert shape.curves["best_fitness"][-1] == pytest.approx(best)
    fitted = open_model(results.file(shape, "model")).fitted
    assert np.isfinite(fitted.predict(results.dataset.inputs)).all()
