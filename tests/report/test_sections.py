"""The sections and the page, on the files of stages that really ran."""

import base64
import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from evotab.report.blocks import Chart, Text
from evotab.report.page import PIXELS_ON_PAGE, picture, prose
from evotab.report.sections import section_blocks

SWARM = {"kind": "pso", "population": 8, "generations": 5}
DESCENT = {"optimiser": "adaptive", "epochs": 10}


def charts(results):
    return {one.name: one for _, one in section_blocks(results) if isinstance(one, Chart)}


def said(results):
    return " ".join(one.text for _, one in section_blocks(results) if isinstance(one, Text))


@pytest.fixture(scope="module")
def results(run, tmp_path_factory):
    rows = np.random.default_rng(0).uniform(1, 9, (40, 2)).round(2)
    text = "a,`seed`,y\nmin,°C,kg\n" + "".join(f"{a},{b},{a * b:.2f}\n" for a, b in rows)
    networks = [
        {"name": "bp", "hidden": 3, "hidden_sizes": [2, 3], "train": DESCENT},
        {"name": "pso-bp", "hidden": 4, "search": SWARM, "train": DESCENT, "equal_work": False},
        {"name": "wild", "hidden": 3, "train": {"optimiser": "descent", "rate": 100}},
    ]
    return run(tmp_path_factory.mktemp("run"), text, networks=networks)


def test_a_method_that_always_diverges_is_said_to_be_left_out(results):
    assert "wild diverged in every run" in said(results)
    assert set(charts(results)["loss"].data["method"]) == {"bp", "pso-bp"}


def test_a_method_whose_first_split_diverges_keeps_the_charts_of_all_splits(results):
    # Such a method's record lacks the first split's network and history.
    record = results.records["finetune"]
    methods = [
        method.model_copy(update={"files": {"predictions": method.files["predictions"]}})
        for method in record.methods
    ]
    records = results.records | {"finetune": record.model_copy(update={"methods": methods})}
    without = replace(results, records=records)
    drawn = charts(without)
    assert set(drawn["convergence"].data["method"]) == {"pso-bp"}
    assert set(drawn["loss"].data["method"]) == {"bp"}
    assert drawn["network-pso-bp"].title == "The 2-4-1 network"
    assert "pso-bp diverged on the first split" in said(without)
    assert "pso-bp fitted a 2-4-1 network" in said(without)


def test_the_size_in_use_is_charted_from_the_methods_own_runs(results):
    sizes = charts(results)["hidden-size-bp"].data.set_index("units")
    method = next(one for one in results.predictors() if one.name == "bp")
    runs = results.table(method, "sizes").query("units == 3")
    assert list(sizes.index) == [2, 3]
    assert runs["training"].tolist() == pytest.approx(method.score("loss", "train").by_split)


@pytest.mark.parametrize("name", ["parity", "by-row", "residuals", "comparison", "hidden-size-bp"])
def test_axes_carry_the_units_of_a_row_of_units(results, name):
    charts(results)[name].draw(figure := Figure())
    assert "y (kg)" in figure.axes[0].get_xlabel() + figure.axes[0].get_ylabel()


def test_the_most_informative_rule_is_not_one_that_rests_on_a_few_rows(run, tmp_path):
    x = np.random.default_rng(0).permutation(300) + 0.5
    y = np.select([x < 6, x > 240], ["odd", "faulty"], "sound")
    text = pd.DataFrame({"x": x * x, "y": y}).to_csv(index=False)
    results = run(tmp_path, text, rules=[{"name": "r", "kind": "class-rules", "generations": 5}])
    answer = said(results).partition("The most informative rule: ")[2].partition("held-out")[0]
    assert "faulty" in answer


def test_our_settings_are_set_as_code_and_a_users_names_stay_text(results):
    shown = prose("Set `splits: {folds: 5}` for `seed`, `NH3-N` and <b>.", results)
    assert shown == "Set <code>splits: {folds: 5}</code> for `seed`, `NH3-N` and &lt;b&gt;."


@pytest.mark.parametrize("width", [1000, 4000])
def test_only_a_very_large_figure_is_shrunk_for_the_page(width, tmp_path):
    Image.new("RGBA", (width, width // 2), "red").save(tmp_path / "figure.png")
    content = base64.b64decode(picture(tmp_path / "figure.png").partition(",")[2])
    shown = min(width, PIXELS_ON_PAGE)
    assert Image.open(io.BytesIO(content)).size == (shown, shown // 2)


def test_a_study_without_networks_or_controllers_imports_neither():
    script = """
import sys
from evotab.config.study import Study
from evotab.report.results import StudyResults
from evotab.report.sections import section_blocks
import evotab.report.page
list(section_blocks(StudyResults(Study(name="s", objectives={}), None, {})))
print({"numba", "scipy.signal", "scipy.stats", "sklearn"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "set()", done.stderr
