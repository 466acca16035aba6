import numpy as np
import pytest
from pydantic import ValidationError
from scipy import signal

from evotab.control.loop import controller, respond
from evotab.control.plant import least_undershoot, sample
from evotab.control.settings import Control, Plant
from evotab.control.tuning import TUNING_STEPS, measure, perform, tune
from evotab.errors import UserError
from evotab.networks import kernel

PLANTS = {
    "default": ((-1, 1), (1, 3, 2)),
    "slow, strong and reversed": ((50_000, -1000), (10_000, 300, 2)),
    "integrating": ((-0.5, 1), (1, 2, 0)),
    "direct feedthrough": ((-1, 2), (1, 2)),
    "unstable": ((1,), (1, -1)),
    "ringing": ((-1, 4), (1, 2, 5, 4)),
}
BRIEF = {"population": 40, "generations": 40}


def control(name, **settings):
    numerator, denominator = PLANTS[name]
    return Control(plant=Plant(numerator=numerator, denominator=denominator), **settings)


def random_controller(seed=0):
    network = controller(4)
    weights = np.random.default_rng(seed).normal(0, 0.3, (1, network.size)) * network.connections
    return network, weights.astype(np.float32)


@pytest.mark.parametrize("name", PLANTS)
def test_the_plant_answers_its_inputs_as_scipy_says(name):
    plant = sample(control(name))
    responses = respond(plant, *random_controller(), np.array([0.5, 1]), effort=2)
    system = signal.StateSpace(*signal.tf2ss(*PLANTS[name]))
    for inputs, outputs in zip(responses.inputs[0], responses.outputs[0], strict=True):
        expected = signal.lsim(system, inputs, plant.times, interp=False)[1]
        # The controller reads the output just before its new input takes hold.
        expected -= system.D.item() * np.diff(inputs, prepend=0)
        assert np.abs(outputs).max() > 0.01
        assert outputs == pytest.approx(expected, abs=1e-8)
        assert np.abs(inputs).max() <= 2 * abs(plant.input_unit)


def test_the_pid_loop_approaches_the_continuous_one():
    plant = sample(control("default", samples=20_000))
    kp, ki, kd = 0.8, 0.6, 0.2
    weights = np.array([[kp, ki * plant.pace, kd / plant.pace, 0, 0]]) / plant.input_unit
    outputs = respond(plant, controller(0), weights, np.ones(1), effort=1e6).outputs[0, 0]
    top, bottom = PLANTS["default"]
    loop = np.polyadd(np.polymul(bottom, (1, 0)), np.polymul(top, (kd, kp, ki)))
    expected = signal.step((np.polymul(top, (kp, ki)), loop), T=plant.times)[1]
    assert outputs == pytest.approx(expected, abs=2e-3)


def test_the_loop_runs_the_same_network_as_prediction_does():
    plant, (network, weights) = sample(Control()), random_controller()
    first = respond(plant, network, weights, np.array([0.7]), effort=100).inputs[0, 0, 0]
    expected = kernel.outputs(network, weights, np.array([[0.7, 0, 0, 0.7]])).item()
    assert first == pytest.approx(expected * plant.input_unit, rel=1e-5)


def test_measures_agree_with_calculus():
    times = np.linspace(0, 15, 601)
    lag = 1 - np.exp(-times)
    # The step response of (1 − s)/(1 + s)², which is least at t = ½.
    dip = 1 - (1 + 2 * times) * np.exp(-times)
    outputs = np.array([[lag], [dip], [1.3 * lag]])
    settling = measure(outputs, times, Control())
    assert settling.time[[0, 2]] == pytest.approx([np.log(50), 15], abs=1e-3)
    assert settling.undershoot == pytest.approx([0, 2 * np.exp(-0.5) - 1, 0])
    assert settling.overshoot == pytest.approx([0, 0, 0.3], abs=1e-5)
    assert settling.violation(Control()) == pytest.approx([0, 0, 0.28 + 0.1], abs=1e-5)
    rise = measure(np.array([[lag], [0.5 * lag]]), times, Control(speed="rise"))
    assert rise.time == pytest.approx([np.log(10), 15], abs=1e-3)


@pytest.mark.parametrize("hidden", [0, 4])
def test_tuned_controllers_keep_to_the_limits_and_to_theory(hidden):
    settings, network = Control(search=BRIEF), controller(hidden)
    plant = sample(settings)
    front = tune(plant, network, settings, np.random.default_rng(0))
    again = perform(plant, network, front.genes, TUNING_STEPS, settings)
    assert len(front.genes) > 3
    assert front.evaluations == 1600
    assert again.objectives == pytest.approx(front.objectives)
    assert not again.violation(settings).any()
    assert (again.undershoot > least_undershoot(plant.zero, again.time, settings.band)).all()
    assert not respond(plant, network, front.genes, np.zeros(1), 5).outputs.any()


@pytest.mark.parametrize("name", PLANTS)
def test_the_defaults_control_plants_of_any_scale_and_kind(name):
    settings = control(name, search=BRIEF)
    assert len(tune(sample(settings), controller(0), settings, np.random.default_rng(0)).genes)


@pytest.mark.parametrize(
    ("numerator", "denominator", "message"),
    [
        ((1, 1, 1), (1, 1), "degree"),
        ((1,), (0, 1), "not 0"),
        ((0,), (1, 1), "not 0"),
        ((1, 0), (1, 1, 1), "ends in 0"),
        ((), (1, 1), "at least 1"),
        ((float("nan"),), (1, 1), "finite"),
    ],
)
def test_a_plant_that_cannot_be_controlled_is_refused(numerator, denominator, message):
    with pytest.raises(ValidationError, match=message):
        Plant(numerator=numerator, denominator=denominator)


def test_a_plant_that_overflows_is_refused():
    with pytest.raises(UserError, match="runs away"):
        sample(control("unstable", duration=1e9))
