"""Importance, response curves and the report's section, against what is known of the truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from evotab.config.loading import load_config
from evotab.data.dataset import Dataset
from evotab.data.encoding import Encoder, Scaler
from evotab.data.splits import Split
from evotab.evaluation.record import Record
from evotab.models.importance import MOST_INPUTS, importance, shuffle_inputs
from evotab.networks.description import Network
from evotab.networks.fitted import FittedNetworks, Group
from evotab.report.blocks import Chart, Text
from evotab.report.results import StudyResults
from evotab.report.sections.model import blocks
from evotab.report.style import styled


def linear(slopes, rows, tested):
    """A table with y = inputs · slopes, the network that computes just that, and a split."""
    inputs = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, len(slopes)))).add_prefix("x")
    dataset = Dataset(inputs, (inputs @ slopes).to_frame("y"), np.arange(rows))
    encoder = Encoder.fit(inputs)
    weights = np.append(slopes * encoder.scaler.scale, slopes @ encoder.scaler.centre)
    group = Group(Network(len(slopes), (1,), ("linear",)), weights[None].astype("f4"))
    every = np.arange(rows)
    split = Split(every[tested:], every[:tested], every[:0])
    return FittedNetworks(encoder, Scaler(np.zeros(1), np.ones(1)), [group]), dataset, split


@pytest.mark.parametrize(("tested", "shuffles", "within"), [(500, 5, 0.1), (1, 100, 0.4)])
def test_the_importance_of_a_linear_input_is_its_slope_times_root_two(tested, shuffles, within):
    slopes = np.array([3.0, 0.0, -1.0])
    fitted, dataset, split = linear(slopes, 1000, tested)
    found = [shuffle_inputs(fitted, dataset, split, shuffles, np.random.default_rng(1))]
    rises = [importance(dataset, found, place)[0].item() for place in range(3)]
    assert rises == pytest.approx(np.sqrt(2) * np.abs(slopes), rel=within, abs=1e-4)


def test_leaving_out_one_row_at_a_time_still_gives_the_rise_in_rmse():
    fitted, dataset, split = linear(np.array([1.0]), 200, 1)
    rng, splits = np.random.default_rng(1), [replace(split, test=np.array([n])) for n in range(200)]
    found = [shuffle_inputs(fitted, dataset, one, 1, rng) for one in splits]
    assert importance(dataset, found, 0)[0] == pytest.approx(np.sqrt(2) * dataset.y.std(), rel=0.1)


def test_of_many_inputs_a_bounded_number_is_tried_and_the_strong_ones_are_among_them():
    slopes = np.zeros(400)
    slopes[[7, 399]] = 2, 1
    losses = shuffle_inputs(*linear(slopes, 200, 50), 2, np.random.default_rng(1)).loss_without
    assert len(losses) == MOST_INPUTS
    assert sorted(losses, key=lambda place: -losses[place].mean())[:2] == [7, 399]


def test_responses_follow_the_true_function_in_the_users_units(trial_run):
    responses = pd.read_parquet(trial_run / "results/numbers/model/default.responses.parquet")
    curves = responses.query("target == 'Yield' and second.isna()")
    temp, gas = (
        curves.query("first == 'Temp'"),
        curves.query("first == 'Gas'").set_index("category"),
    )
    assert np.ptp(temp.response + ((temp.x - 70) / 5) ** 2) < 2.5 < np.ptp(temp.response) / 10
    assert gas.response["Ar"] - gas.response["N2"] == pytest.approx(5, abs=0.5)
    surface = responses.query("target == 'Cost' and second.notna()")
    assert (surface["first"].iloc[0], surface["second"].iloc[0]) == ("Time", "Temp")
    assert surface.response.to_numpy() == pytest.approx(surface.x / 2 + surface.y / 10, abs=0.2)


@pytest.mark.parametrize(
    ("study", "charts", "answer"),
    [
        ("numbers", 6, "Yield depend most on Temp, then Time, then Gas."),
        ("grades", 3, "Grade depend most on Temp"),
    ],
)
def test_the_section_names_the_true_drivers_and_draws(trial_run, study, charts, answer):
    config, folder = load_config([trial_run / "config.yaml"]), trial_run / "results" / study
    records = {stage: Record.open(folder / stage) for stage in ("prepare", "model")}
    made = list(blocks(StudyResults(config.studies[study], folder, records)))
    assert any(answer in b.text for b in made if isinstance(b, Text) and b.role == "answer")
    drawn = {block.name: block for block in made if isinstance(block, Chart)}
    assert len(drawn) == charts
    with styled(config.style):
        for chart in drawn.values():
            chart.draw(figure := Figure())
            assert figure.axes[0].get_xlabel()
    assert not list(blocks(StudyResults(config.studies[study], folder, {})))
