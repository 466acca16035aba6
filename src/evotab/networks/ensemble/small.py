"""Small networks in which every weight is trained, by Levenberg-Marquardt and the evidence."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.ensemble.screening import screen
from evotab.networks.ensemble.task import Member, Task, before_softmax
from evotab.networks.fitted import Group
from evotab.networks.records import Rows
from evotab.networks.training.evidence import Estimate, relevance, train_by_evidence
from evotab.networks.warp import Warp, choose_warp
from evotab.networks.weighting import sample

FIRST_LAYER_WEIGHTS = 200
NARROWEST, FEWEST_INPUTS = 5, 20
"""To stay within that limit, a first layer loses units and then inputs, down to these."""
FEWEST_NETWORKS = 3
"""The fewest networks in a member. With fewer folds, several networks hold out each fold."""
ROWS_A_WEIGHT = 3
"""A shape is skipped if its sample would have fewer rows a weight than this."""
STEP_PRODUCTS = 300_000_000
"""Rows × outputs × weights² in one step. A network that would need more gets a sample of rows."""


@dataclass(frozen=True)
class MemberShape:
    hidden: tuple[int, ...]
    activation: str = "silu"
    direct: bool = False
    warps_inputs: bool = True
    warps_target: bool = False
    robust: bool = False
    effort: float = 1.0
    """A factor on the number of steps that the settings allow."""

    @property
    def guides(self) -> bool:
        """Whether it can guide a wide member: it is nonlinear, and uses the same warps."""
        return bool(self.hidden) and self.warps_inputs and not self.warps_target


FOR_NUMBERS = (
    MemberShape((10, 8), robust=True),
    MemberShape((10, 8), "tanh"),
    MemberShape((10,), direct=True, warps_inputs=False, effort=0.7),
    # One layer converges furthest, which decides a table with almost no noise.
    MemberShape((10,), "tanh", warps_inputs=False, effort=1.5),
    MemberShape((10, 8), warps_target=True),
)
FOR_CLASSES = (
    MemberShape((), effort=0.4),
    MemberShape((6,), direct=True, effort=0.6),
    MemberShape((6, 6), "tanh", effort=0.6),
)


def small_members(task: Task, rng: np.random.Generator) -> list[Member]:
    """One member for each shape that suits the table."""
    members = []
    for shape in FOR_CLASSES if task.classes else FOR_NUMBERS:
        target_warp = choose_warp(task.rows.targets) if shape.warps_target else None
        network = _describe(shape, task)
        affordable = _affordable_rows(network) >= min(len(task.rows), ROWS_A_WEIGHT * network.size)
        if affordable and (target_warp or not shape.warps_target):
            members.append(_member(shape, network, target_warp, task, rng))
    return members


def _describe(shape: MemberShape, task: Task) -> Network:
    """More inputs get a narrower first layer, and beyond that only some of them are taken."""
    hidden, readers = shape.hidden, task.outputs
    if hidden:
        hidden = (min(max(FIRST_LAYER_WEIGHTS // task.inputs, NARROWEST), hidden[0]), *hidden[1:])
        readers = hidden[0] + shape.direct * task.outputs
    inputs = min(task.inputs, max(FIRST_LAYER_WEIGHTS // readers, FEWEST_INPUTS))
    return replace(task.network(inputs, hidden, shape.activation), direct=shape.direct)


def _affordable_rows(network: Network) -> int:
    return STEP_PRODUCTS // (network.size**2 * max(network.outputs - 1, 1))


def _member(
    shape: MemberShape,
    network: Network,
    target_warp: Warp | None,
    task: Task,
    rng: np.random.Generator,
) -> Member:
    """Each network learns without one fold, predicts it, and then finishes on all rows."""
    inputs = task.warped if shape.warps_inputs else task.rows.inputs
    targets = target_warp.apply(task.rows.targets) if target_warp else task.rows.targets
    rows = Rows(inputs, targets.astype(np.float32), task.rows.weights)
    third, most = max(round(task.settings.steps * shape.effort / 3), 1), _affordable_rows(network)
    full = before_softmax(replace(network, inputs=task.inputs))
    repeats = math.ceil(FEWEST_NETWORKS / len(task.folds))
    folds = task.folds * repeats
    columns, fitting = [], []
    for fold in folds:
        others = sample(rows[task.outside(fold)], most, rng)
        columns.append(screen(others, network.inputs))
        fitting.append(_narrowed(others, columns[-1], network))
    estimates = [Estimate.draw(network, rng) for _ in folds]
    estimates = train_by_evidence(estimates, fitting, 2 * third, shape.robust)
    held_out = [
        kernel.outputs(full, _widened(estimate, own, full)[None], inputs[fold])[0]
        for estimate, own, fold in zip(estimates, columns, folds, strict=True)
    ]
    fitting = [_narrowed(sample(rows, most, rng), own, network) for own in columns]
    estimates = train_by_evidence(estimates, fitting, third, shape.robust)
    weights = np.array([_widened(*pair, full) for pair in zip(estimates, columns, strict=True)])
    predicted = np.concatenate(held_out).reshape(repeats, -1, task.outputs).mean(axis=0)
    if target_warp:
        target_warp = _unbiased(target_warp, predicted - targets[np.concatenate(task.folds)])
        predicted = target_warp.invert(predicted)
    blend_weights = np.full((len(weights), task.outputs), 1 / len(weights))
    input_warp = task.warp if shape.warps_inputs else None
    group = Group(full, weights, blend_weights, input_warp, target_warp)
    if shape.guides and network.inputs == task.inputs:
        return Member([group], predicted, np.sum(list(map(relevance, estimates, fitting)), axis=0))
    return Member([group], predicted)


def _unbiased(warp: Warp, errors: np.ndarray) -> Warp:
    """Undoing a warp gives a median. Where errors are normal, this factor makes it a mean."""
    variance = min(np.mean(errors**2), 1) * warp.spread**2
    return replace(warp, width=warp.width * np.exp(variance / 2))


def _narrowed(rows: Rows, columns: np.ndarray, network: Network) -> Rows:
    """Keep those columns, padded with zeros, as TensorFlow traces each new shape again."""
    inputs = np.zeros((len(rows), network.inputs), dtype=np.float32, order="F")
    inputs[:, : len(columns)] = rows.inputs[:, columns]
    return replace(rows, inputs=inputs)


def _widened(estimate: Estimate, columns: np.ndarray, full: Network) -> np.ndarray:
    """The same network's weights for all inputs, with zeros for those that it does not use."""

    def spread(matrix: np.ndarray) -> np.ndarray:
        narrow = matrix.reshape(-1, estimate.network.inputs)
        wide = np.zeros((len(narrow), full.inputs))
        wide[:, columns] = narrow[:, : len(columns)]
        return wide.ravel()

    ends = estimate.network.layers[0].matrix.stop, estimate.network.direct_path.start
    first, middle, direct = np.split(estimate.weights, ends)
    return np.concatenate([spread(first), middle, spread(direct)], dtype=np.float32)
