"""The names that a config is checked against are those that the stages and the report produce."""

import numpy as np
import pandas as pd
import pytest

from evotab.config.outputs import study_charts, study_metrics
from evotab.report.blocks import Chart
from evotab.report.sections import section_blocks

SMALL = {"population": 6, "generations": 2}
DESCENT = {"optimiser": "descent", "epochs": 3, "stopping": "none"}
SWARM = {"hidden": 2, "search": {"kind": "pso", **SMALL}, "train": None, "equal_work": False}
FEATURES = {"elsa": {"evaluations": 200}, "max_clusters": 3}
SELECTION = {"kind": "fuzzy-selection", **SMALL}
STUDIES = {
    "numbers": {
        "baselines": ["linear"],
        "model": {"ensemble": {"folds": 2}},
        "networks": [
            {"name": "bp", "hidden": 2, "hidden_sizes": [2, 3], "train": {"epochs": 3}},
            {"name": "ga", "hidden": 2, "search": {"kind": "ga", **SMALL}, "train": {"epochs": 3}},
        ],
        "structure": [{"name": "sizes", "kind": "mpann", "hidden": 2, "search": SMALL}],
        "clusters": [{"name": "pareto", "kind": "pareto", "resamples": 1, "pesa2": SMALL}],
        "objectives": {"problems": ["zdt1"], "solutions": 2, "runs": 1, **SMALL},
        "control": {"runs": 1, "search": {"population": 40, "generations": 20}},
    },
    "classes": {
        "networks": [
            {"name": "a", "hidden": 2, "train": DESCENT, "path_steps": 3},
            {"name": "b", "hidden": 3, "train": DESCENT, "path_steps": 3},
            *({"name": f"swarm-{number}", **SWARM} for number in range(3)),
        ],
        "structure": [
            {"name": "layers", "kind": "architecture", "layers": 1, "widths": [2], "epochs": 2}
            | {"activations": ["tanh"], "optimisers": ["descent"], "search": SMALL}
        ],
        "rules": [
            {"name": "ours", "kind": "class-rules", "sweeps": 1, **SMALL},
            {"name": "nsga2", "kind": "nsga2-rules", **SMALL},
            {"name": "all", "kind": "all-rules", "cuts": 2},
            {"name": "product", **SELECTION},
            {"name": "fuzzy", "kind": "fuzzy-rules", "rounds": 1},
            {"name": "support", "prescreen": "support", **SELECTION},
        ],
        "clusters": [
            {"name": "p", "kind": "pareto", "resamples": 0, "pesa2": SMALL, "features": FEATURES},
            {"name": "mock", "kind": "mock", "controls": 1, "pesa2": SMALL},
            {"name": "kmeans", "kind": "kmeans"},
            {"name": "elsa", "kind": "features", "relevant": ["a"], **FEATURES},
            {"name": "filter", "kind": "filter"},
        ],
    },
}


@pytest.fixture(scope="module", params=STUDIES)
def results(request, run, tmp_path_factory):
    group = np.arange(60) % 3
    noise = np.random.default_rng(0).normal(0, 0.2, (60, 3))
    table = pd.DataFrame(noise + 3.0 * np.c_[group, group % 2, group + 1], columns=["a", "b", "y"])
    if request.param == "classes":
        table["y"] = np.array(["p", "q", "r"])[group]
    # Some charts are made only for a study that lists its figures.
    settings = {"figures": [{"chart": "comparison"}], **STUDIES[request.param]}
    return run(tmp_path_factory.mktemp("run"), table, task=request.param, **settings)


def test_the_charts_are_those_that_the_report_makes(results):
    made = {block.name for _, block in section_blocks(results) if isinstance(block, Chart)}
    assert set(study_charts(results.study)) == made


def test_the_metrics_are_those_that_the_stages_measure(results):
    measured = {
        (stage, method.name, score.metric, score.split)
        for stage, record in results.records.items()
        for method in record.methods
        for score in method.scores
    }
    listed = {
        (one.stage, one.method, *pair)
        for one in study_metrics(results.study)
        for pair in one.metrics
    }
    assert measured - listed == set()
    # These need a run that diverges, and validation rows.
    assert {metric for _, _, metric, _ in listed - measured} <= {"diverged", "validation_loss"}
