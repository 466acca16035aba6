"""Removing each group's random intercept from the target.

Where inputs tell specimens apart, a network learns each specimen's own error as if it were a
feature of the surface. A mixed model can tell the two apart, so its intercepts are taken off first.
"""

from dataclasses import replace

import numpy as np

from evotab.networks.ensemble.ridge import ridge
from evotab.networks.ensemble.task import Task
from evotab.networks.ensemble.wide import GENTLE, RandomUnits

MOST_GROUPS, UNITS = 2000, 256
"""More groups than this are too many for the networks to learn one by one."""


def without_group_effects(task: Task, rng: np.random.Generator) -> Task:
    """task: of one numeric target."""
    groups = task.units.max() + 1
    if groups > MOST_GROUPS:
        return task
    draw = RandomUnits(task.warped, np.ones(task.inputs), rng)
    hidden = [
        draw.oblique(UNITS, "tanh", GENTLE),
        draw.oblique(UNITS, "relu", 1.0),
        draw.thresholds(UNITS, 2.0),
    ]

    def features(rows: np.ndarray) -> list[np.ndarray]:
        inputs, member = task.warped[rows], task.units[rows, None] == np.arange(groups)
        return [inputs, *(one.outputs(inputs)[0] for one in hidden), member.astype(np.float32)]

    effects = ridge(features, task.rows, task.folds[:1]).coefficients[-1][task.units]
    targets = task.rows.targets - (effects - effects.mean())
    return replace(task, rows=replace(task.rows, targets=targets.astype(np.float32)))
