"""The default clustering as a scikit-learn estimator."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from evotab.clustering.pareto.fit import pareto_clusters
from evotab.clustering.settings import FeatureSearch, ParetoMethod, ParetoSearch
from evotab.data.frames import TableEstimator, as_frame
from evotab.errors import UserError

_DEFAULTS = ParetoMethod(name="defaults")


@dataclass(eq=False, repr=False, kw_only=True)
class ParetoClustering(ClusterMixin, TableEstimator):
    """Find clusters of any shape, and their number, in a table of numbers, text and blanks.

    Parameters
    ----------
    max_clusters : the most clusters in a partition.
    max_rows : a larger table is searched on a sample; the other rows join their nearest.
    population, generations : the size of the evolutionary search.
    select_features : first search for the columns that hold the clusters. True or "elsa",
        "nsga2", or a `FeatureSearch` record.
    options : any other settings of the search, such as {"pesa2": {"crossover": 0.5}}.
    random_state : the seed. The same rows, in any order, give the same clusters.

    Attributes
    ----------
    labels_ : (rows,) each row's cluster. The largest is 0. All are 0 if there are no clear ones.
    n_clusters_ : their number.
    front_ : a row a partition, the answer first and then the best: clusters, variance,
        connectivity, whether another dominates it on those two, and its score.
    front_labels_ : (partitions, rows) the labels of each.
    alternatives_ : the rows of `front_` that are next best and really differ, for `choose`.
    solution_ : the row of `front_` that is in use.
    support_ : (columns,) which were used.
    """

    max_clusters: int = _DEFAULTS.max_clusters
    max_rows: int = _DEFAULTS.max_rows
    population: int = _DEFAULTS.pesa2.population
    generations: int = _DEFAULTS.pesa2.generations
    select_features: bool | str | FeatureSearch = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """y is ignored."""
        settings = self._settings()
        frame = as_frame(self, X, reset=True)

        # Sums round differently on several threads, and the products are too small to gain.
        with threadpool_limits(1):
            found = pareto_clusters(frame, settings, self._generator())
            self._located = found.assigner.locate(frame)
        for note in found.notes(settings.max_clusters):
            warnings.warn(note, stacklevel=2)
        self.assigner_, self.front_ = found.assigner, found.front
        self.alternatives_ = found.alternatives(_DEFAULTS.alternatives)
        self.support_ = frame.columns.isin(found.assigner.space.sources)
        return self.choose(0)

    def choose(self, solution: int | None = None, *, n_clusters: int | None = None) -> Self:
        """Use another row of `front_`, or the best with that many clusters. Nothing is searched."""
        check_is_fitted(self, "front_")
        clusters = self.assigner_.clusters
        if (solution is None) == (n_clusters is None):
            raise UserError("Give either a row of front_ or n_clusters.")
        if solution is None:
            if n_clusters not in clusters:
                offered = ", ".join(map(str, np.unique(clusters)))
                raise UserError(f"No partition has {n_clusters} clusters. The front has {offered}.")
            solution = int(np.argmax(clusters == n_clusters))
        if solution not in range(len(clusters)):
            raise UserError(f"front_ has no row {solution}. Choose 0 to {len(clusters) - 1}.")
        self.solution_, self.n_clusters_ = int(solution), int(clusters[int(solution)])
        self.labels_ = self.assigner_.partitions[self.solution_, self._located].astype(np.int64)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The cluster of each row's nearest searched row."""
        check_is_fitted(self)
        return self.assigner_.keeping([self.solution_]).labels(as_frame(self, X, reset=False))

    @property
    def front_labels_(self) -> np.ndarray:
        # Made on demand: for a million rows it is far larger than the rest of the model.
        check_is_fitted(self)
        return self.assigner_.partitions.astype(np.int16)[:, self._located]

    def _settings(self) -> ParetoSearch:
        features: Any = self.select_features or None
        if isinstance(features, str | bool | np.bool_):
            features = {"search": features} if isinstance(features, str) else {}
        options = self._options()
        search = {"population": self.population, "generations": self.generations}
        search |= dict(options.get("pesa2", {}))
        sizes = {"max_clusters": self.max_clusters, "max_rows": self.max_rows}
        given = {**sizes, "features": features, **options, "pesa2": search}
        return ParetoSearch.from_arguments(given, "ParetoClustering")
