"""Levenberg-Marquardt that tunes its own weight penalties by the evidence (MacKay 1992).

This is MATLAB's trainbr, with one penalty for each input, so that useless inputs are switched
off, and for classes as well as numbers. It needs no validation rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evotab.networks import kernel
from evotab.networks.algebra import gram_cholesky
from evotab.networks.description import Network
from evotab.networks.records import Rows
from evotab.networks.training.jacobian import linearise, normal_equations
from evotab.networks.training.marquardt import Damping, summed_loss
from evotab.networks.weighting import effective_rows, with_huber_weights

SETTLING_STEPS, STEPS_A_TUNING = 6, 3
"""The evidence approximation holds near a minimum, so tuning starts after a few steps."""
CLASS_POOLING = 5.0
"""Class labels carry less information than numbers, so each input's variance is shrunk towards
the pooled variance, with the weight of this many observations."""
OUTLYING = 2.0
"""The Huber limit of robust training, in multiples of the RMSE."""


@dataclass(frozen=True)
class Estimate:
    """A network's weights, with the current estimates of their prior and of the noise."""

    network: Network
    weights: np.ndarray
    """(size,)."""
    groups: np.ndarray
    """(size,): which prior each weight has. The first ones are the inputs' own."""
    variances: np.ndarray
    """(groups,): of those priors."""
    noise: float
    """The variance of the errors, or what stands for it under cross-entropy."""

    @classmethod
    def draw(cls, network: Network, rng: np.random.Generator) -> Self:
        """Random weights, under a prior that suits standardised inputs and targets."""
        classes = network.loss == "cross-entropy"
        first, *later = network.layers
        groups = np.empty(network.size, dtype=int)
        groups[first.matrix] = np.tile(np.arange(network.inputs), first.units)
        groups[first.biases] = network.inputs
        variances = [1 / network.inputs] * network.inputs + [0.5]
        for layer in later:
            groups[layer.matrix], groups[layer.biases] = len(variances), len(variances) + 1
            variances += [1 / layer.fan_in, 0.3]
        if network.direct:
            groups[network.direct_path] = len(variances)
            variances.append(0.3 / network.inputs)
        weights = rng.standard_normal(network.size) * np.sqrt(variances)[groups]
        # Outputs start near zero, which is the targets' mean.
        weights[network.layers[-1].matrix.start :] *= 0.3
        return cls(network, weights, groups, np.array(variances), 0.5 if classes else 0.1)

    @property
    def penalties(self) -> np.ndarray:
        """(size,): on each squared weight, beside the summed loss."""
        return self.noise / self.variances[self.groups]


class _Learner:
    """One network in training, with its own rows and damping."""

    def __init__(self, estimate: Estimate, rows: Rows) -> None:
        if estimate.network.loss == "cross-entropy":
            # A log-likelihood has a noise of ½. Rows of unequal weight are worth fewer equal ones.
            estimate = replace(estimate, noise=0.5 * len(rows) / effective_rows(rows))
        self.estimate, self.rows, self.loss = estimate, rows, summed_loss(estimate.network, rows)
        self.damping = Damping(100 * min(estimate.noise, 0.1), rise=4.0, fall=2.5)

    def discount_outliers(self) -> None:
        network = self.estimate.network
        predicted = kernel.outputs(network, self.estimate.weights[None], self.rows.inputs)[0]
        self.rows = with_huber_weights(self.rows, predicted, OUTLYING)
        self.loss = summed_loss(network, self.rows)

    def retune(self, curvature: np.ndarray) -> None:
        loss = self.loss(self.estimate.weights)
        self.estimate = _retuned(self.estimate, curvature, loss, len(self.rows))

    def step(self, curvature: np.ndarray, descent: np.ndarray) -> None:
        now = self.estimate
        moved = self.damping.step(now.weights, curvature, descent, now.penalties, self.loss)
        if moved is None:
            # At a minimum for now. The next tuning may move it.
            self.damping.value = 100 * now.noise
        else:
            self.estimate = replace(now, weights=moved)


def train_by_evidence(
    estimates: Sequence[Estimate], tables: Sequence[Rows], steps: int, robust: bool = False
) -> list[Estimate]:
    """That many more steps for networks of one description, each on its own rows.

    `robust`, for one numeric target, lets outlying rows count for less.
    """
    learners = list(map(_Learner, estimates, tables))
    for step in range(steps):
        tunes = step >= SETTLING_STEPS and step % STEPS_A_TUNING == 0
        if tunes and robust:
            for learner in learners:
                learner.discount_outliers()
        weights = np.array([learner.estimate.weights for learner in learners])
        equations = normal_equations(estimates[0].network, weights, [one.rows for one in learners])
        for learner, curvature, descent in zip(learners, *equations, strict=True):
            if tunes:
                learner.retune(curvature)
            learner.step(curvature, descent)
    return [learner.estimate for learner in learners]


def _retuned(estimate: Estimate, curvature: np.ndarray, loss: float, rows: int) -> Estimate:
    """MacKay's update: a variance is its weights' sum of squares over their effective number."""
    network, inputs = estimate.network, slice(estimate.network.inputs)
    classes = network.loss == "cross-entropy"
    inverse = gram_cholesky(curvature, estimate.penalties).half_inverse()
    left_to_prior = estimate.penalties * inverse.diagonal()
    determined = np.bincount(estimate.groups, np.clip(1 - left_to_prior, 1e-6, 1))
    squares = np.bincount(estimate.groups, estimate.weights**2)
    variances = squares / determined
    pooled = squares[inputs].sum() / determined[inputs].sum()
    pull = CLASS_POOLING * classes
    variances[inputs] = (squares[inputs] + pull * pooled) / (determined[inputs] + pull)
    # An early tuning is only a guess, so none may move a variance more than fourfold.
    variances = variances.clip(estimate.variances / 4, estimate.variances * 4).clip(1e-6, 100)
    # A layer has too few biases to estimate their variance.
    for layer in network.layers[1:]:
        variances[estimate.groups[layer.biases]] = estimate.variances[estimate.groups[layer.biases]]
    if classes:
        return replace(estimate, variances=variances)
    # MacKay divides by this fraction once. Twice estimates the error on new rows (generalised
    # cross-validation), which keeps a noisy table from being overfitted.
    free = max(rows - determined.sum(), 1) / rows
    return replace(estimate, variances=variances, noise=loss / rows / free**2 + 1e-7)


def relevance(estimate: Estimate, rows: Rows) -> np.ndarray:
    """(inputs,): the root mean square slope along each input, as far as it bears on the loss."""
    network, weights = estimate.network, estimate.weights.astype("f4")
    first = network.layers[0]
    squares = np.zeros(network.inputs)
    for _, block in linearise(network, weights[None], [rows]):
        slopes = weights[first.matrix].reshape(first.units, -1).T @ block.by_sums[0]
        if network.direct:
            slopes += weights[network.direct_path].reshape(network.outputs, -1, 1)
        squares += np.square(np.einsum("dor,oir->dir", block.directions, slopes)).sum(axis=(0, 2))
    return np.sqrt(squares / len(rows))
