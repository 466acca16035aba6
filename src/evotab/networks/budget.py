"""Limits on the cost of a fit, for a large table or a large network."""

from dataclasses import dataclass

from evotab.networks.description import Network
from evotab.networks.settings import MARQUARDT, Training

FITNESS_PRODUCTS = 1_000_000
"""Rows × weights in one evaluation of a search's fitness."""
FEWEST_FITNESS_ROWS = 500
MARQUARDT_PRODUCTS = 200_000_000
"""Rows × outputs × weights² in one step of Levenberg-Marquardt."""
ROWS_A_WEIGHT = 20
"""A sample with this many rows for each weight serves nearly as well as the whole table."""
VALUES_IN_MEMORY = 10_000_000
"""Rows × the inputs and units of one network in training."""
ADAM_BATCH = 128
ADAM_PATIENCE = 15
ADAM_PRODUCTS = 2_000_000_000
"""Rows × weights × epochs, where Adam replaces Levenberg-Marquardt."""


@dataclass(frozen=True)
class TrainingPlan:
    """The training settings after the limits on cost are applied."""

    training: Training
    rows: int
    """The most rows to fit, and to validate on."""
    notes: tuple[str, ...] = ()


def fitness_rows(network: Network) -> int:
    return max(FITNESS_PRODUCTS // network.size, FEWEST_FITNESS_ROWS)


def values_a_row(network: Network) -> int:
    return network.inputs + sum(network.widths)


def affordable(training: Training, network: Network, rows: int) -> TrainingPlan:
    """The requested training or, if that is too slow, a sample of the rows or Adam."""
    most = max(VALUES_IN_MEMORY // values_a_row(network), 1000)
    notes = []
    if training.optimiser == MARQUARDT:
        # Solving for the step costs as much as another weights / 3 rows.
        fit = (MARQUARDT_PRODUCTS // network.size**2 - network.size // 3) // network.outputs
        if fit >= min(rows, ROWS_A_WEIGHT * network.size):
            most = min(most, fit)
        else:
            training = _adam_for(training, network, min(rows, most))
            notes.append(
                f"With {network.parameters:,} weights on this many rows, Levenberg-Marquardt "
                f"would be slow, so Adam trained the network, for up to {training.epochs} epochs."
            )
    if rows > most:
        notes.append(f"Training used a random sample of {most:,} of the training rows.")
    return TrainingPlan(training, most, tuple(notes))


def _adam_for(training: Training, network: Network, rows: int) -> Training:
    # Rounded, so that folds that differ by a row get the same settings.
    about = int(float(f"{rows:.1g}"))
    epochs = max(ADAM_PRODUCTS // (about * network.size), 10)
    return training.model_copy(
        update={
            "optimiser": "adam",
            # Adam moves each weight by about the rate, and a unit sums the moves of all inputs.
            "rate": min(training.rate, 1 / network.inputs),
            "batch": ADAM_BATCH,
            "epochs": min(training.epochs, epochs),
            "patience": training.patience or ADAM_PATIENCE,
        }
    )
