"""The member for large tables: networks too large for Levenberg-Marquardt."""

from dataclasses import replace

import numpy as np

from evotab.networks import kernel
from evotab.networks.ensemble.task import Member, Task, before_softmax
from evotab.networks.fitted import Group
from evotab.networks.fitting import train
from evotab.networks.settings import Training

HIDDEN, NETWORKS, BATCH = (96, 64), 2, 128
PRODUCTS_A_STEP = 300_000_000
"""Rows × weights × epochs, for each Levenberg-Marquardt step that the settings allow."""
RATES = (5e-3, 1e-3, 2e-4)
"""Adam's learning rates in three stages. The last stage also trains on the held-out rows."""


def large_member(task: Task, rng: np.random.Generator) -> Member:
    """Trained by Adam, which stops early by the task's first fold."""
    network = task.network(task.inputs, HIDDEN, "relu")
    rows, fold = replace(task.rows, inputs=task.warped), task.folds[0]
    affordable = PRODUCTS_A_STEP * task.settings.steps // (len(rows) * network.size)
    epochs = int(np.clip(affordable, 8, 2 * task.settings.steps + 8))

    def stage(rate: float, epochs: int) -> Training:
        return Training(optimiser="adam", rate=rate, epochs=epochs, batch=BATCH, patience=12)

    weights, fitting = network.random_weights(NETWORKS, rng), rows[task.outside(fold)]
    for settings in (stage(RATES[0], epochs * 2 // 3), stage(RATES[1], epochs // 3)):
        weights = train(network, weights, fitting, settings, rng, validation=rows[fold]).weights
    plain = before_softmax(network)
    held_out = kernel.outputs(plain, weights, rows.inputs[np.concatenate(task.folds)]).mean(axis=0)
    # The fold replaces other rows, because a table of another length would be compiled again.
    last = rows[np.concatenate([fold, task.outside(fold)])[: len(fitting)]]
    weights = train(network, weights, last, stage(RATES[2], 2), rng, validation=rows[fold]).weights
    blend_weights = np.full((NETWORKS, task.outputs), 1 / NETWORKS)
    return Member([Group(plain, weights, blend_weights, task.warp)], held_out)
