"""evotab optimize, through models that were really fitted."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.cli.run_folder import find_models, real_rows, with_measured_ranges
from evotab.errors import UserError
from evotab.models import columns


@pytest.fixture
def optimize(evotab, tmp_path):
    def call(run, *arguments):
        said = evotab("optimize", run, *arguments, "--out", tmp_path / "best.csv")
        return pd.read_csv(tmp_path / "best.csv"), said

    return call


def test_it_finds_the_true_optimum_and_agrees_with_predict(optimize, evotab, trial_run, tmp_path):
    table, said = optimize(trial_run, "--maximize", "yield", "--limit", "`NH3-N`<=1")
    assert list(table)[:4] == ["Temp", "Time", "Gas", "NH3-N"]
    best = table.iloc[0]
    assert best.Temp == pytest.approx(70, abs=2.5) and (best.Time, best.Gas) == (12, "Ar")
    assert best["NH3-N"] <= 1 and "Warning" not in said
    assert 'whole numbers, as in the table: "Time".' in said
    assert best["Yield (90% low)"] < best["Yield (predicted)"] == pytest.approx(90, abs=1.5)
    evotab("predict", trial_run, tmp_path / "best.csv", "--out", tmp_path / "again.csv")
    again = pd.read_csv(tmp_path / "again.csv")
    assert again["Yield (predicted) 2"][0] == pytest.approx(best["Yield (predicted)"])


def test_its_front_is_the_true_one(optimize, trial_run):
    table, _ = optimize(trial_run, "--maximize", "Yield", "--minimize", "Cost", "--count", 10)
    temp, time = np.meshgrid(np.linspace(40, 90, 501), np.arange(5, 21))

    def true(temp, time):
        return 90 - ((temp - 70) / 5) ** 2 - ((time - 12) / 2) ** 2, temp / 10 + time / 2

    yields, costs = true(temp, time)
    for reached, cost in zip(*true(table.Temp, table.Time), strict=True):
        assert reached > yields[costs <= cost + 1e-9].max() - 2
    assert len(table) == 10 and np.ptp(table["Cost (predicted)"]) > 5


def test_a_class_of_another_study_can_be_a_limit_or_a_goal(optimize, trial_run):
    table, _ = optimize(
        trial_run, "--maximize", "NH3-N", "--limit", "Grade=good", "--fix", "Temp=68"
    )
    assert table["Grade (predicted)"][0] == "good"
    assert table["NH3-N"][0] == pytest.approx(1, abs=0.3)
    table, _ = optimize(trial_run, "--maximize", "Grade=poor", "--fix", "Gas=空气")
    assert table.Temp[0] + 10 * table["NH3-N"][0] > 78 and table.Gas[0] == "空气"


SKEWED = """\
studies:
  - name: faults
    save_models: true
    table: {file: faults.csv, targets: [Fail]}
    splits: {folds: 2, repeats: 1}
    model: {ensemble: {folds: 2, steps: 20, units: 128}}
"""


def test_a_limit_on_a_rare_class_follows_the_predicted_class(optimize, rerun, tmp_path):
    rng = np.random.default_rng(0)
    temp, ph = rng.uniform(20, 100, 400).round(1), rng.uniform(4, 9, 400).round(1)
    fail = np.where(rng.random(400) < 0.4 * ((temp - 20) / 80) ** 6, "yes", "no")
    pd.DataFrame({"Temp": temp, "pH": ph, "Fail": fail}).to_csv(
        tmp_path / "faults.csv", index=False
    )
    run = rerun(tmp_path, SKEWED)
    for goal, label in (("--maximize", "no"), ("--minimize", "yes")):
        best = optimize(run, goal, "Temp", "--limit", f"Fail={label}")[0].iloc[0]
        assert best["Fail (predicted)"] == label
        assert best["Fail (probability of yes)"] < 0.15


def test_a_mixture_keeps_its_total_unasked(optimize, blend_run):
    parts = ["cement", "fly ash", "slag"]
    table, said = optimize(blend_run, "--maximize", "Strength", "--count", 2)
    assert table[parts].sum(axis=1).to_numpy() == pytest.approx(100)
    assert table[parts].to_numpy()[0] == pytest.approx([50, 30, 20], abs=3)
    assert "cement + fly ash + slag = 100" in said
    table, _ = optimize(blend_run, "--maximize", "Strength", "--limit", "cement+fly ash+slag=90")
    assert table[parts].sum(axis=1)[0] == pytest.approx(90)


def test_nothing_is_written_if_nothing_is_found(optimize, trial_run, tmp_path):
    with pytest.raises(UserError, match='No setting was found that meets "Cost<1"'):
        optimize(trial_run, "--maximize", "Yield", "--limit", "Cost<1")
    with pytest.raises(UserError, match="only describes rows"):
        optimize(trial_run, "--maximize", "Yield", "--model", "clusters")
    assert not list(tmp_path.iterdir())


def test_every_row_counts_as_tried_when_the_model_holds_only_a_sample(
    copied_run, rerun, monkeypatch
):
    monkeypatch.setattr(columns, "MOST_KEPT_CELLS", 1)
    rerun(copied_run, (copied_run / "config.yaml").read_text("utf-8"), ["numbers/initialize"])
    found = find_models(copied_run, "pso", None)
    assert len(found[0].model.rows.numbers) == 100 and len(real_rows(found)) == 180


TIED = """\
studies:
  - name: tied
    save_models: true
    table: {file: tied-inputs.csv, targets: [Yield (%), Impurity]}
    splits: {folds: 2, repeats: 1}
    model: {ensemble: {folds: 2, steps: 20, units: 128}}
"""


def test_its_settings_can_be_run_and_its_values_can_occur(optimize, rerun, tmp_path):
    real = pd.read_csv(shutil.copy(Path(__file__).parents[1] / "cases/tied-inputs.csv", tmp_path))
    goals = ("--maximize", "Yield (%)", "--minimize", "Impurity")
    table, said = optimize(rerun(tmp_path, TIED), *goals, "--count", 6)
    assert len(table) == 6 and "`w/c` = Water / Cement" in said
    assert np.allclose(table["w/c"], table.Water / table.Cement, 0, 0.000501)
    assert ((table.Dose == 0) == (table.Catalyst == "none")).all()
    assert table["Yield (%) (predicted)"].max() <= 100 and table["Impurity (predicted)"].min() >= 0
    marks = table.warnings.fillna("").str.partition("beyond the table:")[2]
    assert marks.any()
    for name in ("Yield (%)", "Impurity"):
        within = table[f"{name} (predicted)"].between(real[name].min(), real[name].max())
        assert (marks.str.contains(name, regex=False) == ~within).all()


def test_a_model_saved_without_its_measured_ranges_gets_them_from_the_run(trial_run, trials):
    (found,) = find_models(trial_run, None, "numbers")
    targets = [target.model_copy(update={"seen": None}) for target in found.model.targets]
    vars(found)["model"] = found.model.model_copy(update={"targets": targets})
    measured = trials(180, seed=0).Yield
    assert with_measured_ranges(found).targets[0].seen == (measured.min(), measured.max())
