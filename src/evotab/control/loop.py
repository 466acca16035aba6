"""The closed loop. A controller is a network, and a PID controller one with no hidden layer."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from evotab.control.plant import SampledPlant
from evotab.networks.description import Network
from evotab.networks.kernel import plan, propagate, workspace

SIGNALS = ("error", "integral", "slope", "set point")
# The slope passes a first-order filter, as a real PID controller's does.
SLOPE_MEMORY = 0.5


def controller(hidden: int) -> Network:
    """With no hidden unit, a PID controller with a weighted set point."""
    if not hidden:
        return Network(len(SIGNALS), (1,), ("linear",))
    return Network(len(SIGNALS), (hidden, 1), ("tanh", "linear"), direct=True)


@dataclass(frozen=True)
class Responses:
    """Both are (controllers, steps, samples + 1)."""

    outputs: np.ndarray
    inputs: np.ndarray
    """In the plant's own units, each held until the next sample."""


def respond(
    plant: SampledPlant, network: Network, weights: np.ndarray, heights: np.ndarray, effort: float
) -> Responses:
    """Start at rest, and step the set point to each height. weights: (controllers, size)."""
    if weights.shape[1:] != (network.size,):
        raise ValueError(f"the controller takes {network.size} weights")
    outputs = np.zeros((len(weights), len(heights), len(plant.times)))
    inputs = np.zeros_like(outputs)
    _close_loop(
        plan(network),
        np.ascontiguousarray(weights, dtype=np.float32),
        workspace(network, len(heights)),
        plant.step,
        plant.interval / plant.pace,
        float(effort),
        np.asarray(heights, dtype=float),
        outputs,
        inputs,
    )
    return Responses(outputs, inputs * plant.input_unit)


# Not cached: Numba would not notice a change to `propagate`, which is in another file.
@njit(nogil=True)
def _close_loop(
    layers: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    step: np.ndarray,
    interval: float,
    limit: float,
    heights: np.ndarray,
    outputs: np.ndarray,
    inputs: np.ndarray,
) -> None:
    order, loops = len(step) - 1, len(heights)
    for index in range(len(weights)):
        # The last entry of a state is the output after a step, and the input before the next.
        states, before = np.zeros((loops, order + 1)), np.zeros(order + 1)
        integrals, slopes, own = np.zeros(loops), np.zeros(loops), weights[index]
        for now in range(outputs.shape[2]):
            for loop in range(loops):
                outputs[index, loop, now] = states[loop, order]
                values[0, loop] = heights[loop] - states[loop, order]
                values[1, loop], values[2, loop] = integrals[loop], slopes[loop]
                values[3, loop] = heights[loop]
            propagate(layers, own, values)
            for loop in range(loops):
                wanted, output = values[-1, loop], states[loop, order]
                error = heights[loop] - output
                # The integral waits while the actuator is at its limit, so it cannot wind up.
                if abs(wanted) <= limit or wanted * error < 0:
                    integrals[loop] += error * interval
                states[loop, order] = inputs[index, loop, now] = min(max(wanted, -limit), limit)
                for row in range(order + 1):
                    before[row] = states[loop, row]
                for row in range(order + 1):
                    total = 0.0
                    for column in range(order + 1):
                        total += step[row, column] * before[column]
                    states[loop, row] = total
                fall = (output - states[loop, order]) / interval
                slopes[loop] = SLOPE_MEMORY * slopes[loop] + (1 - SLOPE_MEMORY) * fall
