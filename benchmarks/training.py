"""Thirty networks trained together, against thirty calls of Keras `fit` with the same recipe.

Ours is timed cold, with tracing and compiling. Keras is timed on a few of the thirty tables, once
its own first call is over, and scaled up; `--all` makes all thirty calls.
"""

import sys
import time

import measure
import numpy as np

from evotab.data.preparation import prepare
from evotab.data.protocol import make_protocol
from evotab.data.settings import Splitting, TableSettings
from evotab.networks import kernel
from evotab.networks.export import dense_layers, keras
from evotab.networks.fitting import Batch
from evotab.networks.problem import TrainingProblem
from evotab.networks.settings import NetworkMethod, Training

NETWORKS = 30
CASES = {
    "heat source, 2-4-3, batch 2, 20 epochs": (
        TableSettings(generate="heat-source"),
        NetworkMethod(
            name="heat-source",
            hidden=(4,),
            activation="prelu",
            train=Training(optimiser="adam", rate=0.001, batch=2, epochs=20, stopping="checkpoint"),
        ),
    ),
    "concrete, 8-10-1, batch 32, 40 epochs": (
        TableSettings(file=str(measure.RESOURCES / "concrete.csv"), targets=("strength",)),
        NetworkMethod(
            name="concrete",
            train=Training(optimiser="adam", batch=32, epochs=40, stopping="checkpoint"),
        ),
    ),
    "iris, 4-10-3, all rows, 60 epochs": (
        TableSettings(file=str(measure.RESOURCES / "iris.csv"), targets=("species",)),
        NetworkMethod(name="iris", train=Training(optimiser="adam", epochs=60, stopping="none")),
    ),
}


def keras_fit(batch: Batch, weights: np.ndarray, place: int) -> float:
    """The least validation loss or, without validation rows, the last training loss."""
    network, training, rows = batch.network, batch.training, batch.rows[place]
    inputs = keras.Input((network.inputs,))
    model = keras.Model(inputs, dense_layers(network, weights[place], inputs))
    loss = "mse" if network.loss == "mse" else "categorical_crossentropy"
    model.compile(keras.optimizers.Adam(training.rate, epsilon=1e-8), loss)
    held = batch.validation and (batch.validation[place].inputs, batch.validation[place].targets)
    size = training.batch or len(rows)
    history = model.fit(
        rows.inputs,
        rows.targets,
        batch_size=size,
        epochs=training.epochs,
        validation_data=held,
        validation_batch_size=len(rows),
        verbose=0,
    ).history
    return min(history["val_loss"]) if held else history["loss"][-1]


def compare(title: str, table: TableSettings, method: NetworkMethod, calls: int) -> None:
    rng, splitting = np.random.default_rng(0), Splitting(folds=5, repeats=6)
    dataset = prepare(table, splitting).dataset
    splits = make_protocol(dataset, splitting, rng).splits[:NETWORKS]
    batch = Batch.of([TrainingProblem.pose(method, dataset, split) for split in splits])
    weights = batch.network.random_weights(NETWORKS, rng)

    began = time.process_time()
    trained = batch.train(weights, rng.spawn(NETWORKS))
    ours = time.process_time() - began

    keras_fit(batch, weights, 0)
    began = time.process_time()
    their_losses = [keras_fit(batch, weights, place) for place in range(calls)]
    theirs = (time.process_time() - began) * NETWORKS / calls

    judged = zip(trained.weights[:calls], batch.validation or batch.rows, strict=False)
    our_losses = [kernel.errors(batch.network, one[None], rows)[0] for one, rows in judged]
    print(
        f"{title}: {ours:.2f} s against {theirs:.1f} s from {calls} Keras fits; "
        f"mean loss {np.mean(our_losses):.4f} against {np.mean(their_losses):.4f}"
    )
    measure.judge(f"{title}: times faster than Keras", theirs / ours, at_least=20)


if __name__ == "__main__":
    for title, (table, method) in CASES.items():
        compare(title, table, method, NETWORKS if "--all" in sys.argv else 4)
