"""Mixtures of Gaussians.

A Gaussian's log density is linear in a point's terms (1, x and the products of x), and its fit
needs only their sums. So each half of an EM step is one matrix product, whatever the components.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

FITTED_POINTS = 2500
VARIANCE_FLOOR = 1e-6


@dataclass(frozen=True, eq=False)
class Gaussians:
    sizes: np.ndarray
    """(components,) in points."""
    means: np.ndarray
    covariances: np.ndarray

    @cached_property
    def log_volumes(self) -> np.ndarray:
        """(components,) the log of the product of the deviations along the principal axes."""
        return np.linalg.slogdet(self.covariances)[1] / 2

    def union_log_volumes(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Of the one Gaussian that would replace each pair."""
        share = (self.sizes[a] / (self.sizes[a] + self.sizes[b]))[:, None, None]
        step = self.means[a] - self.means[b]
        within = share * self.covariances[a] + (1 - share) * self.covariances[b]
        between = share * (1 - share) * step[:, :, None] * step[:, None, :]
        return np.linalg.slogdet(within + between)[1] / 2

    def union_loss(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The log likelihood that each pair's points would lose by that."""
        own = self.sizes * self.log_volumes
        return (self.sizes[a] + self.sizes[b]) * self.union_log_volumes(a, b) - own[a] - own[b]


class Mixtures:
    """Fits mixtures to one set of points, which come in random order."""

    def __init__(self, points: np.ndarray) -> None:
        self.dimensions = points.shape[1]
        self._rows, self._columns = np.triu_indices(self.dimensions)
        products = points[:, self._rows] * points[:, self._columns]
        self.terms = np.column_stack((np.ones(len(points)), points, products))
        self._fitted = self.terms[:FITTED_POINTS]
        self._background = -np.log(np.ptp(points, axis=0) + 1e-3).sum()

    def sums(self, labels: np.ndarray) -> np.ndarray:
        """(clusters, terms): all that a fit needs to know of a partition."""
        size = len(labels)
        return csc_array((np.ones(size), labels, np.arange(size + 1))) @ self.terms

    def gaussians(self, sums: np.ndarray) -> Gaussians:
        """Each covariance leans toward the shape that all share, by one point a dimension."""
        dimensions, identity = self.dimensions, np.eye(self.dimensions)
        sizes = sums[:, 0] + 1e-9
        moments = sums / sizes[:, None]
        means = moments[:, 1 : dimensions + 1]
        own = np.empty((len(sums), dimensions, dimensions))
        products = moments[:, dimensions + 1 :]
        own[:, self._rows, self._columns] = own[:, self._columns, self._rows] = products
        own += VARIANCE_FLOOR * identity - means[:, :, None] * means[:, None, :]
        spreads = np.einsum("kii->k", own) / dimensions
        shape = np.einsum("k,kij->ij", sizes / spreads / sizes.sum(), own)
        lean = (dimensions / (sizes + dimensions))[:, None, None]
        shared = spreads[:, None, None] * (0.9 * shape + 0.1 * identity)
        return Gaussians(sizes, means, (1 - lean) * own + lean * shared)

    def _log_densities(self, model: Gaussians, terms: np.ndarray) -> np.ndarray:
        """(components, points), each weighted by its share."""
        precisions = np.linalg.inv(model.covariances)
        linear = np.einsum("kij,kj->ki", precisions, model.means)
        constant = np.log(model.sizes / model.sizes.sum()) - model.log_volumes
        constant -= ((linear * model.means).sum(axis=1) + self.dimensions * np.log(2 * np.pi)) / 2
        halves = np.where(self._rows == self._columns, 0.5, 1)
        quadratic = -halves * precisions[:, self._rows, self._columns]
        return np.column_stack((constant, linear, quadratic)) @ terms.T

    def likelihood(self, model: Gaussians) -> float:
        """The mean log likelihood of a point."""
        return _shares(self._log_densities(model, self._fitted))[1]

    def labels(self, sums: np.ndarray) -> np.ndarray:
        return self._log_densities(self.gaussians(sums), self.terms).argmax(axis=0)

    def fit(self, sums: np.ndarray, steps: int, noise: bool = False) -> np.ndarray:
        """EM. With `noise`, a uniform background takes the points that no component explains."""
        before, background = -np.inf, 0.05
        for _ in range(steps):
            densities = self._log_densities(self.gaussians(sums), self._fitted)
            if noise:
                level = self._background + np.log(background / (1 - background))
                densities = np.vstack((densities, np.full(len(self._fitted), level)))
            shares, likelihood = _shares(densities)
            if noise:
                background = np.clip(shares[-1].mean(), 1e-4, 0.3)
            sums = shares[: len(sums)] @ self._fitted
            sums = sums[sums[:, 0] >= min(2, sums[:, 0].max())]
            if abs(likelihood - before) < 2e-4:
                break
            before = likelihood
        return sums

    def merge(self, sums: np.ndarray, components: int) -> np.ndarray:
        """Join the pairs that lose least, each component once, until there are that few."""
        while len(sums) > components:
            model = self.gaussians(sums)
            gaps = np.square(model.means[:, None] - model.means).sum(axis=2)
            np.fill_diagonal(gaps, np.inf)
            near = gaps.argsort(axis=1)[:, : min(6, len(sums) - 1)]
            a, b = np.arange(len(sums)).repeat(near.shape[1]), near.ravel()
            sums, free = sums.copy(), np.ones(len(sums), bool)
            gone: list[int] = []
            for pair in model.union_loss(a, b).argsort()[: len(sums)]:
                if free[a[pair]] and free[b[pair]] and len(sums) - len(gone) > components:
                    sums[a[pair]] += sums[b[pair]]
                    free[a[pair]] = free[b[pair]] = False
                    gone.append(b[pair])
            sums = np.delete(sums, gone, axis=0)
        return sums


def _shares(log_densities: np.ndarray) -> tuple[np.ndarray, float]:
    """Each component's share of each point, and the mean log likelihood."""
    peaks = log_densities.max(axis=0)
    # The floor keeps the arithmetic clear of subnormal numbers, which are slow.
    shares = np.exp(np.maximum(log_densities - peaks, -40), dtype=np.float32)
    totals = shares.sum(axis=0)
    return shares / totals, float(np.mean(peaks + np.log(totals)))
