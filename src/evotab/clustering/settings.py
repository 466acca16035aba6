"""Settings of the clustering methods."""

from typing import Annotated, Literal

from pydantic import Field

from evotab.search.settings import ELSA, PESA2
from evotab.settings import Named, Settings


class FeatureSearch(Settings):
    """Kim, Street and Menczer's search for the columns and the number of clusters together."""

    search: Literal["elsa", "nsga2"] = "elsa"
    """The search. NSGA-II takes its population and its evaluations from `elsa`."""
    elsa: ELSA = ELSA()
    """The size of the search."""
    model: Literal["kmeans", "mixture"] = "kmeans"
    """What clusters the rows on each subset: k-means, or a mixture of Gaussians started from it."""
    max_clusters: int = Field(8, ge=3, le=64)
    """The most clusters that a genome can ask for (recalled). The minimum is 2."""
    refine: bool = True
    """Then keep the columns that the chosen clusters explain, and cluster again on those (ours)."""
    max_rows: int = Field(1000, ge=20, le=100_000)
    """A larger table is searched on a sample of this many rows (ours)."""


class ParetoSearch(Settings):
    """The default clustering: Δ-MOCK, partitions from simpler methods, and a learned choice."""

    max_clusters: int = Field(250, ge=2, le=250)
    """The most clusters in a partition (ours)."""
    max_rows: int = Field(10_000, ge=20, le=100_000)
    """A larger table is searched on a sample of this many rows; the others join their nearest."""
    pesa2: PESA2 = PESA2(population=50, generations=30)
    """The search. By default, 30 generations of 50 (ours)."""
    features: FeatureSearch | None = None
    """If given, first search for the columns that hold the clusters, and use only those."""


class Clustering(Named):
    """What every method of the clusters stage has."""

    runs: int = Field(1, ge=1, le=1000)
    """How often it is run, each time with another seed. The first run is the one shown."""


class ParetoMethod(Clustering, ParetoSearch):
    """The default clustering, with a profile and a rule for each cluster."""

    kind: Literal["pareto"] = "pareto"
    """Names this method."""
    resamples: int = Field(10, ge=0, le=1000)
    """How often the whole search is repeated on 80% of the rows, to measure stability."""
    alternatives: int = Field(4, ge=0, le=50)
    """How many next-best partitions are written beside the chosen one."""


class MockMethod(Clustering):
    """MOCK as Handl and Knowles published it."""

    kind: Literal["mock"]
    """Names this method."""
    pesa2: PESA2 = PESA2()
    """The search."""
    neighbours: int = Field(10, ge=1, le=100)
    """L: the neighbours that count for connectivity, and to which a mutation may link."""
    controls: int = Field(3, ge=1, le=100)
    """How many sets of uniform points are searched for control fronts."""
    max_clusters: int = Field(25, ge=2, le=250)
    """The most clusters in a partition (ours)."""
    standardise: bool = True
    """Whether columns are scaled to unit variance. Turn it off if they share one unit."""
    max_rows: int = Field(2000, ge=20, le=100_000)
    """A larger table is searched on a sample of this many rows (ours)."""


class RivalMethod(Clustering):
    """A single-objective method, which is told the number of clusters."""

    kind: Literal["kmeans", "average-link", "single-link"]
    """Which one."""
    clusters: int | None = Field(None, ge=1, le=250)
    """The number of clusters. Without it, the number of classes in the table's target."""
    standardise: bool = True
    """Whether columns are scaled to unit variance. Turn it off if they share one unit."""
    max_rows: int = Field(2000, ge=20, le=10_000)
    """A larger table is clustered on a sample. Average link needs memory for every pair of rows."""


class FeatureMethod(Clustering, FeatureSearch):
    """Clustering with feature selection, on four objectives."""

    kind: Literal["features"]
    """Names this method."""
    relevant: tuple[str, ...] = ()
    """The columns known to hold the clusters, if any are. Used for scoring alone."""


class FilterMethod(Clustering):
    """The baseline for feature selection: k-means, keep the columns it explains, k-means again."""

    kind: Literal["filter"]
    """Names this method."""
    clusters: int | None = Field(None, ge=1, le=250)
    """The number of clusters. Without it, the number of classes in the table's target."""
    explained: float = Field(0.2, ge=0, lt=1)
    """The R² above which a column is kept."""
    relevant: tuple[str, ...] = ()
    """The columns known to hold the clusters, if any are. Used for scoring alone."""
    max_rows: int = Field(1000, ge=20, le=100_000)
    """A larger table is clustered on a sample of this many rows."""


ClusterMethod = Annotated[
    ParetoMethod | MockMethod | RivalMethod | FeatureMethod | FilterMethod,
    Field(discriminator="kind"),
]
