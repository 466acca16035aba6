"""Mixtures of Gaussians.

A Gaussian's log density is linear in a point's terms (1, x and the products of x), and its fit
needs only their sums. So each half of an EM step is one matrix product, whatever the components.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from evotab.clustering.algorithms.partitions import cluster_sums, disjoint_pairs

FITTED_POINTS = 2500
VARIANCE_FLOOR = 1e-6
# A step of EM that changes a point's mean log likelihood by less than this is the last.
TOLERANCE = 2e-4
# The mixing weight of the uniform background: initial, minimum and maximum.
BACKGROUND, LEAST_BACKGROUND, MOST_BACKGROUND = 0.05, 1e-4, 0.3
MERGE_PARTNERS = 6


def invert(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(matrices, d, d) -> their inverses, and half their log determinants.

    For matrices this small, LAPACK's two calls on each would take most of an EM step.
    """
    inverses, pivots = covariances.copy(), np.empty(covariances.shape[:2])
    _gauss_jordan(inverses, pivots)
    return inverses, np.log(pivots).sum(axis=1) / 2


@dataclass(frozen=True, eq=False)
class Gaussians:
    sizes: np.ndarray
    """(components,) in points."""
    means: np.ndarray
    covariances: np.ndarray

    @cached_property
    def log_volumes(self) -> np.ndarray:
        """(components,) the log of the product of the deviations along the principal axes."""
        return invert(self.covariances)[1]

    def union_loss(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The log likelihood that each pair's points would lose if one Gaussian replaced both."""
        both = self.sizes[a] + self.sizes[b]
        ratio, step = (self.sizes[a] / both)[:, None, None], self.means[a] - self.means[b]
        within = ratio * self.covariances[a] + (1 - ratio) * self.covariances[b]
        between = ratio * (1 - ratio) * step[:, :, None] * step[:, None, :]
        own = self.sizes * self.log_volumes
        return both * invert(within + between)[1] - own[a] - own[b]


class Mixtures:
    """Fits mixtures to one set of points, which come in random order.

    A mixture is passed around as its `sums`: (components, terms).
    """

    def __init__(self, points: np.ndarray) -> None:
        self.dimensions = points.shape[1]
        self._rows, self._columns = np.triu_indices(self.dimensions)
        products = points[:, self._rows] * points[:, self._columns]
        self.terms = np.ascontiguousarray(np.column_stack((np.ones(len(points)), points, products)))
        self._halves = np.where(self._rows == self._columns, 0.5, 1)
        self._fitted = self.terms[:FITTED_POINTS]
        self._mean_terms = self._fitted.mean(axis=0)
        self._uniform_log_density = -np.log(np.ptp(points, axis=0) + 1e-3).sum()

    def sums(self, labels: np.ndarray) -> np.ndarray:
        """Of the mixture that has a component for each cluster."""
        return cluster_sums(self.terms, labels)

    def gaussians(self, sums: np.ndarray) -> Gaussians:
        """Covariances shrink toward their pooled shape, with a prior of one point per dimension."""
        sizes = sums[:, 0] + 1e-9
        moments = sums / sizes[:, None]
        covariances = np.empty((len(sums), self.dimensions, self.dimensions))
        _shrunk_covariances(sizes, moments, covariances, np.zeros(covariances.shape[1:]))
        return Gaussians(sizes, moments[:, 1 : self.dimensions + 1], covariances)

    def likelihood(self, model: Gaussians) -> float:
        """The mean log likelihood of a point."""
        return _expectation(self._coefficients(model) @ self._fitted.T)[2]

    def tied_likelihood(self, model: Gaussians) -> float:
        """The same, if every component had their mean covariance."""
        pooled = np.einsum("k,kij->ij", model.sizes / model.sizes.sum(), model.covariances)
        coefficients = self._coefficients(Gaussians(model.sizes, model.means, pooled[None]))
        # The products of x then add the same to every component.
        linear = self.dimensions + 1
        common = coefficients[0, linear:] @ self._mean_terms[linear:]
        return _expectation(coefficients[:, :linear] @ self._fitted[:, :linear].T)[2] + common

    def labels(self, sums: np.ndarray) -> np.ndarray:
        """(points,) each one's likeliest component."""
        return (self.terms @ self._coefficients(self.gaussians(sums)).T).argmax(axis=1)

    def refined(self, labels: np.ndarray, steps: int) -> np.ndarray:
        """The labels after EM from this partition."""
        return self.labels(self.fit(self.sums(labels), steps))

    def fit(self, sums: np.ndarray, steps: int, noise: bool = False) -> np.ndarray:
        """EM. With `noise`, a uniform background takes the points that no component explains."""
        before, background = -np.inf, BACKGROUND
        uniform = np.zeros((1, sums.shape[1]))
        for _ in range(steps):
            coefficients = self._coefficients(self.gaussians(sums))
            if noise:
                uniform[0, 0] = self._uniform_log_density + np.log(background / (1 - background))
                coefficients = np.concatenate((coefficients, uniform))
            posteriors, totals, likelihood = _expectation(coefficients @ self._fitted.T)
            posteriors /= totals
            if noise:
                background = min(max(posteriors[-1].mean(), LEAST_BACKGROUND), MOST_BACKGROUND)
            sums = posteriors[: len(sums)] @ self._fitted
            sums = sums[sums[:, 0] >= min(2, sums[:, 0].max())]
            if abs(likelihood - before) < TOLERANCE:
                break
            before = likelihood
        return sums

    def merge(self, sums: np.ndarray, components: int) -> np.ndarray:
        """Merge the pairs that lose the least likelihood, until that many components are left."""
        while len(sums) > components:
            model = self.gaussians(sums)
            gaps = np.square(model.means[:, None] - model.means).sum(axis=2)
            np.fill_diagonal(gaps, np.inf)
            near = gaps.argsort(axis=1)[:, : min(MERGE_PARTNERS, len(sums) - 1)]
            a, b = np.arange(len(sums)).repeat(near.shape[1]), near.ravel()
            order = model.union_loss(a, b).argsort()[: len(sums)]
            joined = order[disjoint_pairs(a[order], b[order])][: len(sums) - components]
            sums = sums.copy()
            sums[a[joined]] += sums[b[joined]]
            sums = np.delete(sums, b[joined], axis=0)
        return sums

    def _coefficients(self, model: Gaussians) -> np.ndarray:
        """(components, terms) of each one's log density, including its mixing weight."""
        precisions, log_volumes = invert(model.covariances)
        coefficients = np.empty((len(model.sizes), self.terms.shape[1]))
        linear = (precisions @ model.means[:, :, None])[:, :, 0]
        offset = (linear * model.means).sum(axis=1) + self.dimensions * np.log(2 * np.pi)
        coefficients[:, 0] = np.log(model.sizes / model.sizes.sum()) - log_volumes - offset / 2
        coefficients[:, 1 : self.dimensions + 1] = linear
        quadratic = -self._halves * precisions[:, self._rows, self._columns]
        coefficients[:, self.dimensions + 1 :] = quadratic
        return coefficients


def _expectation(log_densities: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """(components, points) -> densities over each point's highest, their totals, the likelihood."""
    peaks = log_densities.max(axis=0)
    log_densities -= peaks
    densities = log_densities.astype(np.float32)
    # The floor keeps the arithmetic clear of subnormal numbers, which are slow.
    np.exp(densities.clip(-40, 0, out=densities), out=densities)
    totals = densities.sum(axis=0)
    return densities, totals, float((peaks + np.log(totals)).sum() / len(peaks))


@njit(cache=True, nogil=True)
def _shrunk_covariances(
    sizes: np.ndarray, moments: np.ndarray, covariances: np.ndarray, shape: np.ndarray
) -> None:
    """Fill `covariances`. `shape` gathers their weighted sum, each at unit mean variance."""
    dimensions, spreads, total = len(shape), np.empty(len(sizes)), 0.0
    for component in range(len(sizes)):
        own, moment = covariances[component], moments[component]
        term, spread = dimensions + 1, 0.0
        for i in range(dimensions):
            for j in range(i, dimensions):
                own[i, j] = own[j, i] = moment[term] - moment[1 + i] * moment[1 + j]
                term += 1
            own[i, i] += VARIANCE_FLOOR
            spread += own[i, i] / dimensions
        spreads[component], weight = spread, sizes[component] / spread
        total += sizes[component]
        for i in range(dimensions):
            for j in range(dimensions):
                shape[i, j] += weight * own[i, j]
    for component in range(len(sizes)):
        own, shrinkage = covariances[component], dimensions / (sizes[component] + dimensions)
        # A tenth of the shared shape is a sphere, so that no covariance is singular.
        prior = shrinkage * spreads[component]
        pull, sphere = prior * 0.9 / total, prior * 0.1
        for i in range(dimensions):
            for j in range(dimensions):
                own[i, j] = (1 - shrinkage) * own[i, j] + pull * shape[i, j]
            own[i, i] += sphere


@njit(cache=True, nogil=True)
def _gauss_jordan(matrices: np.ndarray, pivots: np.ndarray) -> None:
    """Invert in place. The matrices are positive definite, so no rows need swapping."""
    size = matrices.shape[1]
    for index in range(len(matrices)):
        matrix = matrices[index]
        for step in range(size):
            pivots[index, step], scale = matrix[step, step], 1 / matrix[step, step]
            matrix[step, step] = 1
            for column in range(size):
                matrix[step, column] *= scale
            for row in range(size):
                if row != step:
                    factor, matrix[row, step] = matrix[row, step], 0
                    for column in range(size):
                        matrix[row, column] -= factor * matrix[step, column]
