"""The first-order optimisers as one update with different coefficients.

So networks with different optimisers train in one batch, and no setting needs a new compile.
"""

import math
from typing import Any, NamedTuple

from evotab.networks.settings import Training
from evotab.networks.training.backend import tf

# The first six fields of `Options`. A denominator of √0 + 1 leaves the gradient as it is.
COEFFICIENTS = {
    "descent": (0, 1, 0, 0, 1, 0),
    "adaptive": (0, 1, 0, 0, 1, 0),
    "momentum": (0.9, 1, 0, 0, 1, 0),
    "adagrad": (0, 1, 1, 1, 1e-8, 0),
    "rmsprop": (0, 1, 0.9, 0.1, 1e-8, 0),
    "adam": (0.9, 0.1, 0.999, 0.001, 1e-8, 1),
}


class Options(NamedTuple):
    """Training settings as numbers. Each field has one value for each network of a batch."""

    mean_decay: Any
    mean_gain: Any
    square_decay: Any
    square_gain: Any
    epsilon: Any
    unbiased: Any
    """1 for Adam's correction of moments that start at zero."""
    rows: Any
    penalty: Any
    """On the mean loss."""
    epochs: Any
    steps: Any
    waits: Any
    goal: Any
    rate_factor: Any
    speed_up_after: Any
    slow_down_after: Any


class Moments(NamedTuple):
    mean: Any
    square: Any
    steps: Any


def options_of(settings: Training, rows: int) -> Options:
    return Options._make(
        (
            *COEFFICIENTS[settings.optimiser],
            rows,
            settings.penalty / rows,
            settings.epochs,
            settings.steps or math.inf,
            settings.waits,
            settings.goal,
            settings.rate_factor if settings.optimiser == "adaptive" else 1,
            settings.speed_up_after,
            settings.slow_down_after,
        )
    )


def update(options: Options, moments: Moments, gradient: Any, moving: Any) -> tuple[Any, Moments]:
    """The step at a rate of 1, and the new moments. gradient: (networks, size)."""
    steps = moments.steps + tf.cast(moving, tf.float32)
    mean = options.mean_decay[:, None] * moments.mean + options.mean_gain[:, None] * gradient
    square = (
        options.square_decay[:, None] * moments.square + options.square_gain[:, None] * gradient**2
    )
    mean = tf.where(moving[:, None], mean, moments.mean)
    square = tf.where(moving[:, None], square, moments.square)
    correction = tf.sqrt(1 - options.square_decay**steps) / (1 - options.mean_decay**steps)
    correction = tf.where(options.unbiased > 0, correction, 1.0)
    direction = correction[:, None] * mean / (tf.sqrt(square) + options.epsilon[:, None])
    return direction, Moments(mean, square, steps)
