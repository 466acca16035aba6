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

X = dict(
    smooth=0.5,
    sharp=6.0,
    k=(3,),
    shares=(1, 2, 1, 3),
    lin=False,
    steps=32,
    cs=6.0,
    jit=0.15,
    silu=0,
)
MOST_WEIGHTS = 500_000
"""In the first layers. A table with thousands of inputs gets fewer units."""


@dataclass(frozen=True)
class Draw:
    """Draws hidden units whose boundaries pass near training rows."""

    inputs: np.ndarray
    """(rows, inputs), warped."""
    relevance: np.ndarray
    """(inputs,), above zero."""
    rng: np.random.Generator

    def slanted(self, units: int, activation: str, steepness: float) -> Group:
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

    def corners(self, units: int, k: int) -> Group:
        """Units that fire where a few thresholds are all met, like the leaves of a tree."""
        width = X["steps"]
        weights = []
        for _ in range(max(units // width, 1)):
            steps = self.thresholds(width, X["cs"])
            chosen = self.rng.random((width, width)).argsort(axis=1)[:, :k]
            # Each corner is the one in which some row lies, so that none is empty.
            sides = np.sign(steps.outputs(self._rows(width))[0])
            matrix = np.zeros((width, width))
            np.put_along_axis(matrix, chosen, np.take_along_axis(sides, chosen, axis=1), axis=1)
            weights.append(
                np.concatenate([steps.weights[0], matrix.ravel(), np.full(width, 2 - k)])
            )
        network = Network(len(self.relevance), (width, width), ("tanh", "relu"))
        return Group(network, np.array(weights, dtype=np.float32))

    def _layer(self, directions: np.ndarray, steepness: float) -> np.ndarray:
        """A layer's matrix and biases. Over the rows, its sums vary by about the steepness."""
        units = len(directions)
        deviations = (self.inputs[:1000] @ directions.T.astype("f4")).std(axis=0)
        slopes = steepness * self.rng.lognormal(0, 0.5, units) * (deviations > 1e-6)
        matrix = directions * (slopes / np.maximum(deviations, 1e-6))[:, None]
        through = self._rows(units) + X["jit"] * self._rows(units)
        return np.concatenate([matrix.ravel(), -(matrix * through).sum(axis=1)], dtype=np.float32)

    def _rows(self, count: int) -> np.ndarray:
        return self.inputs[self.rng.integers(len(self.inputs), size=count)]


def wide_member(task: Task, relevance: np.ndarray, rng: np.random.Generator) -> Member:
    """relevance: (inputs,), how much attention each input gets."""
    relevance = relevance / max(relevance.max(), 1e-30) + 1e-6
    draw = Draw(task.warped, relevance, rng)
    part = max(min(task.settings.units, MOST_WEIGHTS // task.inputs) // sum(X["shares"]), 8)
    a, b, c, d = X["shares"]
    hidden = [
        draw.slanted(a * part, "tanh", X["smooth"]),
        draw.slanted(b * part, "relu", 1.0),
        draw.thresholds(c * part, X["sharp"]),
        *[draw.corners(d * part // len(X["k"]), k) for k in X["k"]],
    ]
    if X["silu"]:
        hidden.append(draw.slanted(part, "silu", X["silu"]))

    def features(rows: np.ndarray) -> list[np.ndarray]:
        inputs = task.warped[rows]
        return [
            inputs * relevance.astype("f4"),
            *(np.hstack(one.outputs(inputs)) for one in hidden),
        ]

    targets = task.rows.targets
    if task.classes:
        targets = 3 * (targets - 1 / task.outputs)
    fit = ridge(features, targets, task.rows.shares, task.folds)
    straight, *others = fit.coefficients
    line = np.concatenate([(straight.T * relevance).ravel(), fit.intercept], dtype=np.float32)
    groups = [
        Group(Network(task.inputs, (task.outputs,), ("linear",)), line[None]),
        *map(_with_output_layer, hidden, others),
    ]
    return Member(
        [replace(g, shares=np.ones((len(g.weights), 1)), input_warp=task.warp) for g in groups],
        fit.held_out,
    )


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
