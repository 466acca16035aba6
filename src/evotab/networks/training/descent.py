"""First-order training of many networks at once, in one compiled loop."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from evotab.networks.description import Network
from evotab.networks.records import BACKWARD, Rows, Trained, stack
from evotab.networks.settings import Training
from evotab.networks.training.backend import Program, tf
from evotab.networks.training.forward import forward, mean_loss
from evotab.networks.training.optimisers import Moments, Options, options_of, update

EPOCHS_A_CALL = 256
SHUFFLED_A_CALL = 2_000_000
"""The most row numbers that are drawn ahead."""
SHAPES_KEPT, LOOPS_A_SHAPE = 4, 128
"""A compiled loop takes several megabytes. A search over structures needs many for one table."""
WORST_RISE = 1.04
"""An epoch that multiplies the loss by more than this is undone, as in MATLAB's traingda."""

_tracing = threading.Lock()


class RowTensors(NamedTuple):
    """As `records.stack` returns it."""

    inputs: Any
    targets: Any
    row_weights: Any


class State(NamedTuple):
    """The first axis of each is the network."""

    weights: Any
    moments: Moments
    rate: Any
    streak: Any
    """Epochs in a row that lowered the loss or, if negative, raised it."""
    before: Any
    """The weights of one epoch ago."""
    loss: Any
    held: Any
    """The validation loss."""
    kept: Any
    """The weights to return."""
    best: Any
    """The least validation loss."""
    waited: Any
    epochs: Any
    active: Any


def descend(
    network: Network,
    weights: np.ndarray,
    rows: Sequence[Rows],
    validation: Sequence[Rows] | None,
    masks: np.ndarray,
    settings: Sequence[Training],
    rngs: Sequence[np.random.Generator],
) -> Trained:
    """weights, masks: (networks, size). The settings may differ in all but the batch."""
    count, sizes = len(weights), np.array([len(one) for one in rows])
    batch = settings[0].batch if (settings[0].batch or np.inf) < sizes.max() else None
    # Rounding the length up lets folds of nearly the same size share one compiled loop.
    length = _rounded_up(sizes.max(), batch or 8)
    held = [len(one) for one in validation or ()]
    fixed = (
        RowTensors(*stack(rows, length)),
        RowTensors(*stack(validation, _rounded_up(max(held), 8))) if validation else None,
        masks.astype(np.float32),
        Options(*np.array(list(map(options_of, settings, sizes)), dtype=np.float32).T),
    )
    state = _first_state(weights, settings)
    span = int(np.clip(SHUFFLED_A_CALL // (count * length), 1, 32)) if batch else EPOCHS_A_CALL
    curves: list[np.ndarray] = []
    while np.any(state.active):
        needed = min(span, max(one.epochs for one in settings) - len(curves) * span)
        orders = _shuffle(rngs, sizes, (span, count, length), needed) if batch else None
        if not curves:
            with _tracing:
                compiled = _loops_for(fixed[0].inputs.shape[1:])
                loop = compiled(network, batch, span, _specs(state, *fixed, orders))
        state, curve = loop(state, *fixed, orders)
        curves.append(curve)
    epochs = state.epochs.astype(np.int64)
    losses, validation_losses = np.concatenate(curves)[: epochs.max() + 1].transpose(1, 2, 0)
    work = epochs * BACKWARD * sizes + (epochs + 1) * np.array(held or 0)
    kept = np.where(np.isfinite(state.loss)[:, None], state.kept, np.float32(np.nan))
    return Trained(kept, losses, validation_losses, work)


def _rounded_up(length: int, step: int) -> int:
    return -(-length // step) * step


def _first_state(weights: np.ndarray, settings: Sequence[Training]) -> State:
    weights, zeros = weights.astype(np.float32), np.zeros(len(weights), dtype=np.float32)
    return State(
        weights=weights,
        moments=Moments(np.zeros_like(weights), np.zeros_like(weights), zeros),
        rate=np.array([one.rate for one in settings], dtype=np.float32),
        streak=zeros,
        before=weights,
        loss=zeros + np.nan,
        held=zeros + np.nan,
        kept=weights,
        best=zeros + np.inf,
        waited=zeros,
        epochs=zeros,
        active=zeros == 0,
    )


def _shuffle(
    rngs: Sequence[np.random.Generator], sizes: np.ndarray, shape: tuple[int, int, int], needed: int
) -> np.ndarray:
    """(epochs, networks, rows): each epoch's order of the rows, with the padding last."""
    orders = np.broadcast_to(np.arange(shape[2], dtype=np.int32), shape).copy()
    for place, (rng, size) in enumerate(zip(rngs, sizes, strict=True)):
        orders[:needed, place, :size] = rng.permuted(orders[:needed, place, :size], axis=1)
    return orders


def _specs(*arrays: Any) -> tuple:
    return tf.nest.map_structure(
        lambda part: None if part is None else tf.TensorSpec(part.shape, part.dtype), arrays
    )


@lru_cache(maxsize=SHAPES_KEPT)
def _loops_for(table_shape: tuple[int, ...]) -> Callable[..., Program]:
    """A cache for each shape of table, so that the loops of earlier tables are freed."""
    return lru_cache(maxsize=LOOPS_A_SHAPE)(_compile)


def _compile(network: Network, batch: int | None, span: int, specs: tuple) -> Program:
    def epochs(state, table, validation, masks, options, orders):  # type: ignore[no-untyped-def]
        step = partial(_step, network, masks, options)

        def epoch(index: Any, state: State, curves: Any) -> tuple[Any, State, Any]:
            if batch is None:
                loss, gradient = _loss_and_gradient(network, state.weights, table)
            else:
                loss = _loss(network, state.weights, table)
            held = _loss(network, state.weights, validation) if validation else None
            was_active = state.active
            state, undone = _adapt(state, options, loss)
            state = _review(state, options, held, undone)
            both = tf.stack([state.loss, loss * np.nan if held is None else state.held])
            curves = tf.tensor_scatter_nd_update(
                curves, [[index]], [tf.where(was_active, both, np.nan)]
            )
            if batch is None:
                # After an undone epoch, the gradient is that of the discarded weights: skip it.
                state = step(state, gradient, state.active & ~undone)
            else:
                state = _batches(network, step, state, table, options, orders[index], batch)
            return index + 1, state, curves

        curves = tf.fill((span, 2, masks.shape[0]), np.nan)
        return tf.while_loop(
            lambda index, state, _: (index < span) & tf.reduce_any(state.active),
            epoch,
            (0, state, curves),
        )[1:]

    return Program(tf.function(epochs, jit_compile=True, autograph=False), *specs)


def _loss(network: Network, weights: Any, table: RowTensors) -> Any:
    passed = forward(network, weights, table.inputs)
    return mean_loss(network, passed, table.targets, table.row_weights)


def _loss_and_gradient(network: Network, weights: Any, table: RowTensors) -> tuple[Any, Any]:
    with tf.GradientTape() as tape:
        tape.watch(weights)
        loss = _loss(network, weights, table)
    return loss, tape.gradient(loss, weights)


def _adapt(state: State, options: Options, loss: Any) -> tuple[State, Any]:
    """Record the new loss. `adaptive` adjusts its rate, and undoes an epoch that went badly."""
    undone = (options.rate_factor > 1) & (state.epochs > 0) & ~(loss <= WORST_RISE * state.loss)
    streak = tf.where(undone | (loss > state.loss), tf.minimum(state.streak, 0) - 1, state.streak)
    streak = tf.where(loss < state.loss, tf.maximum(state.streak, 0) + 1, streak)
    faster, slower = streak >= options.speed_up_after, -streak >= options.slow_down_after
    factor = tf.where(faster, options.rate_factor, tf.where(slower, 1 / options.rate_factor, 1.0))
    weights = tf.where(undone[:, None], state.before, state.weights)
    adapted = state._replace(
        weights=weights,
        before=weights,
        rate=state.rate * factor,
        streak=tf.where(faster | slower, 0.0, streak),
        loss=tf.where(state.active & ~undone, loss, state.loss),
    )
    return adapted, undone


def _review(state: State, options: Options, held: Any, undone: Any) -> State:
    """Keep the best weights, and decide which networks go on."""
    better = state.active
    if held is not None:
        held = tf.where(undone, state.held, held)
        better &= held < state.best
        state = state._replace(held=held, best=tf.where(better, held, state.best))
    waited = tf.where(better, 0.0, state.waited + 1)
    active = (
        state.active
        & (state.epochs < options.epochs)
        & (state.moments.steps < options.steps)
        & (waited < options.waits)
        & (state.loss > options.goal)
        & tf.math.is_finite(state.loss)
    )
    return state._replace(
        kept=tf.where(better[:, None], state.weights, state.kept),
        waited=waited,
        epochs=state.epochs + tf.cast(active, tf.float32),
        active=active,
    )


def _step(
    network: Network, masks: Any, options: Options, state: State, gradient: Any, moving: Any
) -> State:
    moving &= state.moments.steps < options.steps
    decay = options.penalty[:, None] * network.connections.astype(np.float32) * state.weights
    direction, moments = update(options, state.moments, (gradient + decay) * masks, moving)
    weights = state.weights - tf.where(moving[:, None], state.rate[:, None] * direction, 0.0)
    return state._replace(weights=weights, moments=moments)


def _batches(
    network: Network,
    step: Any,
    state: State,
    table: RowTensors,
    options: Options,
    order: Any,
    batch: int,
) -> State:
    """One epoch of mini-batches. order: (networks, rows)."""
    order = tf.transpose(tf.reshape(order, (order.shape[0], -1, batch)), (1, 0, 2))

    def one(index: Any, weights: Any, moments: Moments) -> tuple[Any, Any, Moments]:
        inputs, targets, row_weights = (
            tf.gather(part, order[index], axis=part.shape.rank - 1, batch_dims=1) for part in table
        )
        # A shorter table's last batch is partly padding, or wholly.
        real = tf.clip_by_value(options.rows - tf.cast(index * batch, tf.float32), 0.0, batch)
        row_weights *= (options.rows / tf.maximum(real, 1.0))[:, None]
        _, gradient = _loss_and_gradient(network, weights, RowTensors(inputs, targets, row_weights))
        now = state._replace(weights=weights, moments=moments)
        moved = step(now, gradient, state.active & (real > 0))
        return index + 1, moved.weights, moved.moments

    _, weights, moments = tf.while_loop(
        lambda index, *_: index < order.shape[0], one, (0, state.weights, state.moments)
    )
    return state._replace(weights=weights, moments=moments)
