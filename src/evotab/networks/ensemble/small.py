"""Small networks in which every weight is trained, by Levenberg-Marquardt and the evidence."""

from dataclasses import dataclass, replace

import numpy as np

from evotab.networks.description import Network
from evotab.networks.ensemble.screening import screen
from evotab.networks.ensemble.task import Member, Task
from evotab.networks.ensemble.warps import choose_warp
from evotab.networks.fitted import Group
from evotab.networks.records import Rows
from evotab.networks.training.evidence import Belief, relevance, train_by_evidence
from evotab.networks.warp import Warp

FIRST_LAYER_WEIGHTS = 200
NARROWEST = 5
STEP_PRODUCTS = 400_000_000
"""Rows × outputs × weights² in one step. A network that would need more gets a sample of rows."""


@dataclass(frozen=True)
class Design:
    hidden: tuple[int, ...]
    activation: str = "silu"
    direct: bool = False
    warps_inputs: bool = True
    warps_target: bool = False
    effort: float = 1.0
    """Its share of the steps that the settings allow."""


FOR_NUMBERS = (
    Design((10, 8)),
    Design((10, 8), "tanh"),
    Design((10,), direct=True, warps_inputs=False),
    Design((10, 8), warps_target=True),
)
FOR_CLASSES = (
    Design((), effort=0.4),
    Design((6,), direct=True, effort=0.6),
    Design((6, 6), "tanh", effort=0.6),
)


def small_members(task: Task, rng: np.random.Generator) -> list[Member]:
    """One member for each design that suits the table."""
    members = []
    for design in FOR_CLASSES if task.classes else FOR_NUMBERS:
        target_warp = choose_warp(task.rows.targets) if design.warps_target else None
        network = _describe(design, task.inputs, task.outputs)
        if design.warps_target and not target_warp:
            continue
        if _affordable_rows(network) >= min(len(task.rows), network.size):
            members.append(_member(design, target_warp, task, rng))
    return members


def _describe(design: Design, inputs: int, outputs: int) -> Network:
    """More inputs get a narrower first layer, and beyond that only some of them are taken."""
    hidden = design.hidden
    if hidden:
        hidden = (min(max(FIRST_LAYER_WEIGHTS // inputs, NARROWEST), hidden[0]), *hidden[1:])
    units = hidden[0] + design.direct * outputs if hidden else outputs
    return Network(
        min(inputs, max(FIRST_LAYER_WEIGHTS // units, 20)),
        (*hidden, outputs),
        (*[design.activation] * len(hidden), "softmax" if outputs > 1 else "linear"),
        design.direct,
        loss="cross-entropy" if outputs > 1 else "mse",
    )


def _affordable_rows(network: Network) -> int:
    return STEP_PRODUCTS // (network.size**2 * max(network.outputs - 1, 1))


def _member(
    design: Design, target_warp: Warp | None, task: Task, rng: np.random.Generator
) -> Member:
    """Each network learns without one fold, predicts it, and then finishes on all rows."""
    inputs = task.warped if design.warps_inputs else task.rows.inputs
    targets = target_warp.apply(task.rows.targets) if target_warp else task.rows.targets
    rows = Rows(inputs, targets.astype(np.float32), task.rows.weights)
    network = _describe(design, task.inputs, task.outputs)
    steps, most = round(task.settings.steps * design.effort), _affordable_rows(network)
    full = replace(network, inputs=task.inputs, activations=(*network.activations[:-1], "linear"))
    count = max(len(task.folds), task.settings.folds) // len(task.folds) * len(task.folds)
    weights, slopes = [], np.zeros(task.inputs)
    held_out = [np.zeros((len(fold), task.outputs)) for fold in task.folds]
    for number in range(count):
        place = number % len(task.folds)
        fold = task.folds[place]
        fitting = rng.permutation(task.outside(fold))[:most]
        columns = screen(rows[fitting], network.inputs)
        belief = Belief.draw(network, rng)
        belief = train_by_evidence(
            belief, _narrowed(rows[fitting], columns, network), steps * 2 // 3
        )
        early = Group(full, _widened(belief, columns, full)[None])
        held_out[place] += early.outputs(inputs[fold])[0] * len(task.folds) / count
        every = _narrowed(rows[np.concatenate([fitting, fold])[:most]], columns, network)
        belief = train_by_evidence(belief, every, steps // 3)
        weights.append(_widened(belief, columns, full))
        slopes[columns] += relevance(belief, every)[: len(columns)] / count
    predicted = np.concatenate(held_out)
    if target_warp:
        # Undoing the warp gives a median. For normal errors, this factor turns it into a mean.
        errors = (predicted - targets[np.concatenate(task.folds)]) * target_warp.spread
        gain = np.exp(min(np.mean(errors**2), target_warp.spread[0] ** 2) / 2)
        target_warp = replace(target_warp, width=target_warp.width * gain)
        predicted = target_warp.invert(predicted)
    input_warp = task.warp if design.warps_inputs else None
    group = Group(full, np.array(weights), np.full((count, 1), 1 / count), input_warp, target_warp)
    usable = design.warps_inputs and not target_warp and network.inputs == task.inputs
    return Member([group], predicted, slopes if usable and design.hidden else None)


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
