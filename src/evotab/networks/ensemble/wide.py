"""Wide networks whose hidden weights are drawn at random, and whose output layer is solved for.

A small network draws one smooth surface. These add what it misses: kinks, thresholds and local
detail. Each kind of unit has its own penalty, so the table decides how much of each is used.
"""

from dataclasses import dataclass, replace

import numpy as np

from evotab.networks.description import Network
from evotab.networks.ensemble.ridge import ridge
from evotab.networks.ensemble.task import Member, Task
from evotab.networks.fitted import Group
from evotab.networks.weighting import with_huber_weights

GENTLE, STEEP, SHEER = 0.5, 6.0, 10.0
"""Standard deviations of a unit's input: they make a tanh nearly linear, or nearly a step."""
CORNER_SIDES, CORNERS_A_NETWORK = 3, 48
MOST_WEIGHTS = 500_000
"""The most weights in the first layers. A table with thousands of inputs gets fewer units."""
OUTLYING = 2.5
"""The Huber limit of a guided network, in multiples of the RMSE."""
GUIDANCE = 0.6
"""The exponent on a guide's relevances. Below 1, an underrated input still gets some units."""


@dataclass(frozen=True)
class RandomUnits:
    """Draws hidden units whose boundaries pass near training rows."""

    inputs: np.ndarray
    """(rows, inputs), warped."""
    relevance: np.ndarray
    """(inputs,), above zero."""
    rng: np.random.Generator

    def oblique(self, units: int, activation: str, steepness: float) -> Group:
        """Units that each read every input."""
        directions = self.rng.standard_normal((units, len(self.relevance))) * self.relevance
        network = Network(len(self.relevance), (units,), (activation,))
        return Group(network, self._layer(directions, steepness)[None])

    def thresholds(self, units: int, steepness: float) -> Group:
        """Units that each step up along one input."""
        inputs = len(self.relevance)
        chosen = self.rng.choice(inputs, units, p=self.relevance / self.relevance.sum())
        directions = (chosen[:, None] == np.arange(inputs)).astype(float)
        return Group(Network(inputs, (units,), ("tanh",)), self._layer(directions, steepness)[None])

    def corners(self, units: int, steepness: float) -> Group:
        """Units that fire where a few thresholds are all met, like the leaves of a tree."""
        width = CORNERS_A_NETWORK
        weights = []
        for _ in range(max(units // width, 1)):
            steps = self.thresholds(width, steepness)
            chosen = self.rng.random((width, width)).argsort(axis=1)[:, :CORNER_SIDES]
            # Each corner is the one in which some row lies, so that none is empty.
            sides = np.sign(steps.outputs(self._rows(width))[0])
            matrix = np.zeros((width, width))
            np.put_along_axis(matrix, chosen, np.take_along_axis(sides, chosen, axis=1), axis=1)
            biases = np.full(width, 2 - CORNER_SIDES)
            weights.append(np.concatenate([steps.weights[0], matrix.ravel(), biases]))
        network = Network(len(self.relevance), (width, width), ("tanh", "relu"))
        return Group(network, np.array(weights, dtype=np.float32))

    def _layer(self, directions: np.ndarray, steepness: float) -> np.ndarray:
        """A layer's matrix and biases. Over the rows, its sums vary by about the steepness."""
        units = len(directions)
        deviations = (self.inputs[:1000] @ directions.T.astype("f4")).std(axis=0)
        slopes = steepness * self.rng.lognormal(0, 0.5, units) * (deviations > 1e-6)
        matrix = directions * (slopes / np.maximum(deviations, 1e-6))[:, None]
        # Slightly offset from the row, so that a step can fall between two levels of an input.
        through = self._rows(units) + 0.1 * self._rows(units)
        return np.concatenate([matrix.ravel(), -(matrix * through).sum(axis=1)], dtype=np.float32)

    def _rows(self, count: int) -> np.ndarray:
        return self.inputs[self.rng.integers(len(self.inputs), size=count)]


def unguided_member(task: Task, rng: np.random.Generator) -> Member:
    """A wide member that gives all inputs and all rows equal weight."""
    return _member(task, np.ones(task.inputs), SHEER, rng)


def guided_member(task: Task, guide: Member, rng: np.random.Generator) -> Member:
    """A wide member that takes the inputs' relevance and the outliers from a small member."""
    assert guide.relevance is not None
    if not task.classes:
        predicted = guide.predict(task.rows.inputs)
        task = replace(task, rows=with_huber_weights(task.rows, predicted, OUTLYING))
    return _member(task, guide.relevance**GUIDANCE, STEEP, rng)


def _member(
    task: Task, relevance: np.ndarray, steepness: float, rng: np.random.Generator
) -> Member:
    """relevance: (inputs,), how much attention each input gets; steepness: of the thresholds."""
    relevance = relevance / max(relevance.max(), 1e-30) + 1e-6
    draw = RandomUnits(task.warped, relevance, rng)
    eighth = max(min(task.settings.units, MOST_WEIGHTS // task.inputs) // 8, 8)
    hidden = [
        draw.oblique(eighth, "tanh", GENTLE),
        draw.oblique(2 * eighth, "relu", 1.0),
        draw.thresholds(eighth, steepness),
        draw.corners(4 * eighth, steepness),
    ]
    return solved_member(task, relevance, hidden)


def solved_member(task: Task, relevance: np.ndarray, hidden: list[Group]) -> Member:
    """Solve for one output layer over the hidden units and a direct path."""

    def features(rows: np.ndarray) -> list[np.ndarray]:
        inputs = task.warped[rows]
        return [
            inputs * relevance.astype("f4"),
            *(np.hstack(list(one.outputs(inputs))) for one in hidden),
        ]

    rows = task.rows
    if task.classes:
        # Least squares on these gives scores that the blend scales into logits.
        rows = replace(rows, targets=3 * (rows.targets - 1 / task.outputs))
    fit = ridge(features, rows, task.folds)
    straight, *others = fit.coefficients
    line = np.concatenate([(straight.T * relevance).ravel(), fit.intercept], dtype=np.float32)
    groups = [
        Group(Network(task.inputs, (task.outputs,), ("linear",)), line[None]),
        *map(_with_output_layer, hidden, others),
    ]
    summed = [
        replace(
            group, blend_weights=np.ones((len(group.weights), task.outputs)), input_warp=task.warp
        )
        for group in groups
    ]
    return Member(summed, fit.held_out)


def _with_output_layer(hidden: Group, coefficients: np.ndarray) -> Group:
    """coefficients: (networks × units, outputs)."""
    count, outputs = len(hidden.weights), coefficients.shape[1]
    matrices = coefficients.reshape(count, -1, outputs).mT.reshape(count, -1)
    network = replace(
        hidden.network,
        widths=(*hidden.network.widths, outputs),
        activations=(*hidden.network.activations, "linear"),
    )
    biases = np.zeros((count, outputs))
    return Group(network, np.hstack([hidden.weights, matrices, biases], dtype=np.float32))
