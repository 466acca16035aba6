"""Small networks in which every weight is trained, by Levenberg-Marquardt and the evidence."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.ensemble.screening import screen
from evotab.networks.ensemble.task import Member, Task, before_softmax
from evotab.networks.ensemble.warps import choose_warp
from evotab.networks.fitted import Group
from evotab.networks.records import Rows
from evotab.networks.training.evidence import Belief, relevance, train_by_evidence
from evotab.networks.warp import Warp
from evotab.networks.weighting import sample

FIRST_LAYER_WEIGHTS = 200
NARROWEST, FEWEST_INPUTS = 5, 20
"""To keep to those weights, a first layer gives up units and then inputs, but not below these."""
FEWEST_NETWORKS = 3
"""In a member. With fewer folds than this, each is held out by several networks."""
ROWS_A_WEIGHT = 3
"""A design that can afford no such sample of the rows is left out."""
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
    """Its share of the steps that the settings allow."""

    @property
    def guides(self) -> bool:
        """Whether it sees inputs and target as a wide member does, and can bend as one."""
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
    """One member for each design that suits the table."""
    members = []
    for design in FOR_CLASSES if task.classes else FOR_NUMBERS:
        target_warp = choose_warp(task.rows.targets) if design.warps_target else None
        network = _describe(design, task)
        affordable = _affordable_rows(network) >= min(len(task.rows), ROWS_A_WEIGHT * network.size)
        if affordable and (target_warp or not design.warps_target):
            members.append(_member(design, network, target_warp, task, rng))
    return members


def _describe(design: MemberShape, task: Task) -> Network:
    """More inputs get a narrower first layer, and beyond that only some of them are taken."""
    hidden, readers = design.hidden, task.outputs
    if hidden:
        hidden = (min(max(FIRST_LAYER_WEIGHTS // task.inputs, NARROWEST), hidden[0]), *hidden[1:])
        readers = hidden[0] + design.direct * task.outputs
    inputs = min(task.inputs, max(FIRST_LAYER_WEIGHTS // readers, FEWEST_INPUTS))
    return replace(task.network(inputs, hidden, design.activation), direct=design.direct)


def _affordable_rows(network: Network) -> int:
    return STEP_PRODUCTS // (network.size**2 * max(network.outputs - 1, 1))


def _member(
    design: MemberShape,
    network: Network,
    target_warp: Warp | None,
    task: Task,
    rng: np.random.Generator,
) -> Member:
    """Each network learns without one fold, predicts it, and then finishes on all rows."""
    inputs = task.warped if design.warps_inputs else task.rows.inputs
    targets = target_warp.apply(task.rows.targets) if target_warp else task.rows.targets
    rows = Rows(inputs, targets.astype(np.float32), task.rows.weights)
    third, most = max(round(task.settings.steps * design.effort / 3), 1), _affordable_rows(network)
    full = before_softmax(replace(network, inputs=task.inputs))
    repeats = math.ceil(FEWEST_NETWORKS / len(task.folds))
    folds = task.folds * repeats
    columns, fitting = [], []
    for fold in folds:
        others = sample(rows[task.outside(fold)], most, rng)
        columns.append(screen(others, network.inputs))
        fitting.append(_narrowed(others, columns[-1], network))
    beliefs = [Belief.draw(network, rng) for _ in folds]
    beliefs = train_by_evidence(beliefs, fitting, 2 * third, design.robust)
    held_out = [
        kernel.outputs(full, _widened(belief, own, full)[None], inputs[fold])[0]
        for belief, own, fold in zip(beliefs, columns, folds, strict=True)
    ]
    fitting = [_narrowed(sample(rows, most, rng), own, network) for own in columns]
    beliefs = train_by_evidence(beliefs, fitting, third, design.robust)
    weights = np.array([_widened(*pair, full) for pair in zip(beliefs, columns, strict=True)])
    predicted = np.concatenate(held_out).reshape(repeats, -1, task.outputs).mean(axis=0)
    if target_warp:
        target_warp = _unbiased(target_warp, predicted - targets[np.concatenate(task.folds)])
        predicted = target_warp.invert(predicted)
    shares = np.full((len(weights), task.outputs), 1 / len(weights))
    input_warp = task.warp if design.warps_inputs else None
    group = Group(full, weights, shares, input_warp, target_warp)
    if design.guides and network.inputs == task.inputs:
        return Member([group], predicted, np.sum(list(map(relevance, beliefs, fitting)), axis=0))
    return Member([group], predicted)


def _unbiased(warp: Warp, errors: np.ndarray) -> Warp:
    """Undoing a warp gives a median. Where errors are normal, this factor makes it a mean."""
    variance = min(np.mean(errors**2), 1) * warp.spread**2
    return replace(warp, width=warp.width * np.exp(variance / 2))


def _narrowed(rows: Rows, columns: np.ndarray, network: Network) -> Rows:
    """Spare inputs are left at zero, since each new shape of network costs TensorFlow a trace."""
    inputs = np.zeros((len(rows), network.inputs), dtype=np.float32, order="F")
    inputs[:, : len(columns)] = rows.inputs[:, columns]
    return replace(rows, inputs=inputs)


def _widened(belief: Belief, columns: np.ndarray, full: Network) -> np.ndarray:
    """The same network's weights when it is given every input, and ignores the others."""

    def spread(matrix: np.ndarray) -> np.ndarray:
        narrow = matrix.reshape(-1, belief.network.inputs)
        wide = np.zeros((len(narrow), full.inputs))
        wide[:, columns] = narrow[:, : len(columns)]
        return wide.ravel()

    ends = belief.network.layers[0].matrix.stop, belief.network.direct_path.start
    first, middle, direct = np.split(belief.weights, ends)
    return np.concatenate([spread(first), middle, spread(direct)], dtype=np.float32)
