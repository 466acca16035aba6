"""Runs whose stages really ran, on tables drawn from functions that the tests know."""

import contextlib
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from evotab.cli.main import app
from evotab.config.loading import load_config
from evotab.runner.folder import write_plan
from evotab.runner.plan import make_plan
from evotab.runner.spec import Call
from evotab.runner.worker import carry_out

TRIALS = """\
studies:
  - name: numbers
    save_models: true
    table:
      {file: trials.csv, targets: [Yield, Cost], ignore: [Run, Grade], blanks: ["-999"]}
    splits: &splits {folds: 3, repeats: 1}
    model: &model {ensemble: {folds: 2, steps: 20, units: 128}}
    networks:
      - {name: pso, label: Swarm only, train: null, equal_work: false, search: {kind: pso}}
    rules: [{name: bands, kind: class-rules, generations: 5, sweeps: 50}]
    clusters: [{name: clusters, kind: pareto, resamples: 2}]
  - name: grades
    save_models: true
    table: {file: trials.csv, targets: [Grade], ignore: [Run, Yield, Cost]}
    splits: *splits
    model: *model
    rules:
      - {name: class-rules, kind: class-rules, generations: 5, sweeps: 50}
      - {name: fuzzy-rules, kind: fuzzy-rules, rounds: 5}
"""
BLENDS = """\
studies:
  - name: blends
    save_models: true
    table: {file: blends.csv, targets: [Strength]}
    splits: {folds: 2, repeats: 1}
    model: {ensemble: {folds: 2, steps: 20, units: 128}}
"""


def draw_trials(rows, seed):
    """Yield peaks at 90, at Temp 70, Time 12 and Gas Ar. NH3-N has no effect on it."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "Run": [f"{number:04}" for number in range(rows)],
            "Temp": rng.uniform(40, 90, rows).round(1),
            "Time": rng.integers(5, 21, rows),
            "Gas": rng.choice(["Ar", "N2", "空气"], rows),
            "NH3-N": rng.uniform(0, 2, rows).round(2),
        }
    )
    true = (
        85 - ((table.Temp - 70) / 5) ** 2 - ((table.Time - 12) / 2) ** 2 + 5 * (table.Gas == "Ar")
    )
    table["Yield"] = (true + rng.normal(0, 0.3, rows)).round(2)
    table["Cost"] = (table.Temp / 10 + table.Time / 2 + rng.normal(0, 0.05, rows)).round(2)
    table["Grade"] = np.where(table.Temp + 10 * table["NH3-N"] > 78, "poor", "good")
    return table


def run_stages(folder, config, only=None):
    (folder / "config.yaml").write_text(config, "utf-8")
    loaded = load_config([folder / "config.yaml"])
    write_plan(plan := make_plan(loaded, folder), loaded, folder)
    with contextlib.chdir(folder):
        for spec in plan.values():
            if spec.stage not in ("figures", "report") and (only is None or spec.folder in only):
                carry_out(Call(spec=spec, log=folder / "log"))
    return folder


@pytest.fixture(scope="session")
def trials():
    return draw_trials


@pytest.fixture(scope="session")
def rerun():
    return run_stages


@pytest.fixture(scope="session")
def trial_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("试验 run")
    draw_trials(180, seed=0).to_csv(folder / "trials.csv", index=False)
    return run_stages(folder, TRIALS)


@pytest.fixture
def copied_run(trial_run, tmp_path):
    return shutil.copytree(trial_run, tmp_path / "copied")


@pytest.fixture(scope="session")
def blend_run(tmp_path_factory):
    """Shares that add up to 100. Strength peaks at 50, 30 and 20."""
    folder = tmp_path_factory.mktemp("blends")
    shares = (100 * np.random.default_rng(0).dirichlet([2, 2, 2], 100)).round(1)
    shares[:, 2] = (100 - shares[:, 0] - shares[:, 1]).round(1)
    table = pd.DataFrame(shares, columns=["cement", "fly ash", "slag"])
    table["Strength"] = 60 - ((shares - [50, 30, 20]) ** 2).sum(axis=1) / 100
    table.to_csv(folder / "blends.csv", index=False)
    return run_stages(folder, BLENDS)


@pytest.fixture(scope="session")
def evotab():
    """The command, in this process. It returns what was printed, or raises UserError."""

    def call(*arguments):
        with contextlib.redirect_stdout(io.StringIO()) as said:
            get_command(app).main([str(word) for word in arguments], standalone_mode=False)
        return said.getvalue()

    return call
