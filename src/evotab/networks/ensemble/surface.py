"""A network that is nearly a quadratic, for tables as small as a designed experiment.

Such a table has barely more distinct rows than a quadratic has terms. That is too few for the other
members to learn curvature, so here it is built in, and the evidence says how much of it to use.
"""

from dataclasses import replace

import numpy as np

from evotab.data.splits import Splitter
from evotab.networks.description import Network
from evotab.networks.ensemble.task import Member, Task
from evotab.networks.ensemble.wide import GENTLE, RandomUnits, solved_member
from evotab.networks.fitted import Group

MOST_ROWS, MOST_INPUTS = 60, 10
SLOPE = 0.1
"""For a small s, SiLU(sz) + SiLU(−sz) is nearly (sz)² / 2."""
SMOOTH_UNITS = 192


def suits_a_surface(task: Task) -> bool:
    return len(task.rows) <= MOST_ROWS and task.inputs <= MOST_INPUTS


def surface_member(task: Task, rng: np.random.Generator) -> Member:
    """Squares, products, and smooth units for what a quadratic misses. Inputs are not warped."""
    axes, alike = np.eye(task.inputs), np.ones(task.inputs)
    hidden = [
        RandomUnits(task.rows.inputs, alike, rng).oblique(SMOOTH_UNITS, "tanh", GENTLE),
        _squares(axes, axes),
    ]
    if task.inputs > 1:
        # ab = ((a + b)² − (a − b)²) / 4
        a, b = axes[np.array(np.triu_indices(task.inputs, 1))]
        quarters = np.eye(len(a)) / 4
        hidden.append(_squares(np.vstack([a + b, a - b]), np.hstack([quarters, -quarters])))
    # A designed experiment has too few rows to lose a whole fold, so leave out one group.
    points = Splitter(task.units).each_unit(np.arange(len(task.rows)))
    member = solved_member(replace(task, warp=None, folds=points), alike, hidden)
    by_row = member.held_out[np.argsort(np.concatenate(points))]
    return replace(member, held_out=by_row[np.concatenate(task.folds)])


def _squares(directions: np.ndarray, mixing: np.ndarray) -> Group:
    """Outputs (inputs @ directions.T)² @ mixing.T. mixing: (outputs, directions)."""
    first = SLOPE * np.vstack([directions, -directions])
    second = 2 / SLOPE**2 * np.hstack([mixing, mixing])
    network = Network(first.shape[1], (len(first), len(second)), ("silu", "linear"))
    parts = [first.ravel(), np.zeros(len(first)), second.ravel(), np.zeros(len(second))]
    return Group(network, np.concatenate(parts, dtype=np.float32)[None])
