"""Numbers that people copy, read back from what the page and its downloads show."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pydantic_core import to_jsonable_python

from evotab.data.dataset import Dataset
from evotab.evaluation.record import Record
from evotab.evaluation.significance import surfaces
from evotab.models.saved import open_model
from evotab.report.blocks import Text
from evotab.report.page import page
from evotab.report.render import render
from evotab.report.results import StudyResults
from evotab.report.sections import section_blocks
from evotab.report.verdicts import judge_study
from evotab.stages.job import Job

DESIGN = pd.read_csv(Path(__file__).with_name("central-composite.csv"))
TARGETS = ["Conversion (%)", "Activity"]
TRAIN = {"epochs": 5}
SEARCH = {"kind": "ga", "population": 6, "generations": 3}


def named(results):
    return {one.name: one for _, one in section_blocks(results) if not isinstance(one, Text)}


def texts(results, role):
    blocks = (one for _, one in section_blocks(results) if isinstance(one, Text))
    return [one.text for one in blocks if one.role == role]


def as_printed(table, folder):
    """The table as the page, LaTeX, CSV and Excel give it."""
    item = render("", table, folder.joinpath)
    latex = (folder / f"{item.name}.tex").read_text("utf-8").split("midrule\n")[1]
    lines = [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if "&" in line]
    for rows in (item.rows, lines):
        yield pd.read_csv(io.StringIO(pd.DataFrame(rows, columns=item.header).to_csv(index=False)))
    yield pd.read_csv(folder / f"{item.name}.csv")
    yield pd.read_excel(folder / f"{item.name}.xlsx", engine="calamine")


def term_values(term, inputs):
    names = [name.strip("[]") for name in re.sub(r"(.*)²", r"\1 × \1", term).split(" × ")]
    return 1 if term == "intercept" else inputs[names].prod(axis=1)


@pytest.fixture(scope="module")
def design(run, tmp_path_factory):
    networks = [
        {"name": "bp", "hidden": 2, "train": TRAIN},
        {"name": "ga", "hidden": 2, "train": TRAIN, "search": SEARCH, "equal_work": False},
    ]
    settings = {"baselines": ["guess", "quadratic"], "networks": networks, "save_models": True}
    return run(tmp_path_factory.mktemp("design"), DESIGN, TARGETS, splits={}, **settings)


def test_a_design_is_scored_by_press_and_its_skill_is_named(design):
    quadratic = design.predictors()[1]
    r2 = [quadratic.mean("r2", target=target) for target in TARGETS]
    assert r2 == pytest.approx([0.837, 0.664], abs=5e-4)
    assert sum("better than a guess" in text for text in texts(design, "answer")) == 2


def test_coded_units_put_one_at_the_factorial_points(design):
    tables = named(design)
    coding = tables["quadratic-coding"].data
    assert coding[["Centre", "Step"]].values.tolist() == [[45, 5], [85, 5], [2.5, 0.5]]
    corners = DESIGN[:8]
    signs = np.sign(corners["Time (min)"] - 45) * np.sign(corners["Catalyst (%)"] - 2.5)
    coded = tables["quadratic-1"].data.set_index("term")["coded"]
    expected = np.mean(signs * corners["Conversion (%)"])
    assert coded["[Time (min)] × [Catalyst (%)]"] == pytest.approx(expected)


def test_a_claim_gives_the_score_that_the_tables_give(design):
    methods = {method.name: method for method in design.predictors()}
    judged = judge_study(design)
    assert [one.value for one in judged] == pytest.approx(
        [methods["ga"].mean("rmse", target=target) for target in TARGETS]
    )
    assert all(one.low < one.value - one.rival_value < one.high for one in judged)


def test_the_printed_weights_reproduce_the_saved_network(design, tmp_path):
    inputs, method = design.dataset.inputs, design.predictors()[2]
    expected = open_model(design.file(method, "model")).fitted.predict(inputs)
    for table in as_printed(named(design)["weights-bp"], tmp_path):
        centre, scale, bias = (table[name].to_numpy() for name in ("Centre", "Scale", "Bias"))
        links = table.iloc[:, 4:].to_numpy()
        hidden = np.tanh(((inputs.to_numpy() - centre[:3]) / scale[:3]) @ links[:3, :2] + bias[3:5])
        outputs = (hidden @ links[3:5, 2:] + bias[5:]) * scale[5:] + centre[5:]
        assert outputs == pytest.approx(expected, rel=1e-6)


def test_the_printed_quadratic_reproduces_the_saved_one_away_from_the_rows(run, tmp_path):
    a, b, noise = np.random.default_rng(0).uniform(size=(3, 200)).round(3)
    # Years make terms that cancel, and a third input that follows from the others aliases some.
    table = pd.DataFrame({"year": 2000 + 5 * a, "b": b / 1000, "c": 1 - b})
    table["y"] = 36 + 9 * a * a - 4 * a * b + noise / 1000
    results = run(tmp_path, table, baselines=["quadratic"], save_models=True)
    new = table[["year", "b", "c"]].assign(c=0.5)
    expected = open_model(results.file(results.predictors()[0], "model")).fitted.predict(new)[:, 0]
    block = named(results)["quadratic-1"]
    for printed in as_printed(block, tmp_path):
        terms = zip(block.data["term"], printed["coefficient"], strict=True)
        found = sum(value * term_values(term, new) for term, value in terms)
        assert found.tolist() == pytest.approx(expected, abs=1e-4)
        assert (printed["p"].dropna() > 0).all()
    equation = next(text for text in texts(results, "body") if " y = " in text).split(" = ")[1]
    found = new.eval(equation.replace("×", "*").replace("²", "**2"))
    assert found.tolist() == pytest.approx(expected, abs=1e-4)


def test_an_equation_says_how_to_treat_bounds_and_blanks(run, tmp_path):
    x = np.linspace(-1, 2, 31)
    table = pd.DataFrame({"x": x, "w": np.tile([1, 2, 9], 11)[:31], "y": x.clip(0)}).round(3)
    table.loc[0, "w"] = np.nan
    said = " ".join(texts(run(tmp_path, table, baselines=["quadratic"]), "body"))
    assert "Any y below 0 is predicted as 0." in said
    assert "A blank w counts as 2." in said


def test_replicates_of_noise_make_no_term_significant(run, tmp_path):
    rng = np.random.default_rng(0)
    means = pd.DataFrame(rng.normal(size=(30, 3)), columns=["a", "b", "y"]).round(2)
    table = means.loc[means.index.repeat(6)]
    table = table.assign(y=table["y"] + np.tile([-0.01, 0.01], 90))
    (replicated,) = surfaces(run(tmp_path, table).dataset)
    (plain,) = surfaces(Dataset(means[["a", "b"]], means[["y"]], np.arange(30)))
    assert replicated.p == pytest.approx(plain.p)
    assert replicated.coefficients["p"].tolist() == pytest.approx(plain.coefficients["p"].tolist())


@pytest.fixture(scope="module")
def mixed(run, tmp_path_factory):
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 40)).round(5)
    table = pd.DataFrame({"a": a, "b": b, "y": (a * b + 100).round(5)})
    train = {"optimiser": "adam", "epochs": 5, "stopping": "none"}
    shared = {"hidden": 2, "train": train, "search": SEARCH | {"elite": 0.25}, "equal_work": False}
    networks = [{"name": "plain", **shared}, {"name": "ranged", "target_range": [0, 1], **shared}]
    model = {"ensemble": {"folds": 2, "steps": 5, "units": 64}}
    clusters = [{"name": "c", "kind": "pareto", "resamples": 0}]
    folder = tmp_path_factory.mktemp("mixed")
    return run(folder, table, networks=networks, model=model, clusters=clusters)


@pytest.mark.parametrize("name", ["convergence", "loss", "mean-loss"])
def test_losses_in_different_scalings_share_no_axis(mixed, name):
    named(mixed)[name].draw(figure := Figure())
    first, last = figure.axes[0], figure.axes[-1]
    assert not first.get_shared_y_axes().joined(first, last)
    assert "standardised" in first.get_ylabel()
    assert any("scaled 0 to 1" in axes.get_ylabel() for axes in figure.axes[1:])


def test_the_methods_text_gives_every_chosen_setting_and_no_path(mixed):
    said = " ".join(texts(mixed, "method"))
    for setting in (
        "target_range = [0.0, 1.0]",
        "elite = 0.25",
        "units = 64",
        "equal_work = false",
    ):
        assert setting in said
    assert str(mixed.folder.parent) not in said


def test_the_copy_for_sharing_holds_no_value_of_a_row(mixed):
    sources = [f"s/{stage}" for stage in mixed.records]
    style = {"dpi": 50, "formats": ["png"]}
    settings = to_jsonable_python({"study": mixed.study, "style": style, "sources": sources})
    outcome = Job("s", "figures", 0, settings, mixed.folder.parent).run()
    about = {"study": "s", "stage": "figures", "parameters": {}, "provenance": {}, "files": {}}
    record = Record.model_validate_json(Record(**dict(outcome), **about).model_dump_json())
    results = StudyResults(mixed.study, mixed.folder, mixed.records | {"figures": record})
    values = pd.concat([mixed.dataset.inputs, mixed.dataset.targets], axis=1).to_numpy().ravel()
    nothing = pd.DataFrame({"study": []})

    def leaks(for_sharing):
        html = page([results], nothing, nothing, for_sharing)
        files = re.findall(r'data:(?:text/csv|application/x-tex);base64,([^"]*)', html)
        text = " ".join([html, *(base64.b64decode(file).decode() for file in files)])
        return html, sum(str(value) in text for value in values)

    (full, all_values), (shared, none) = leaks(False), leaks(True)
    assert all_values >= 40 and "each row's target value" in full
    assert none == 0 and "scores on held-out rows" in shared
    for name in ("parity", "by-row", "response-curves", "response-surface", "cluster-map"):
        assert f"figures/{name}" in full and f"figures/{name}" not in shared
