"""What every clustering method returns."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from evotab.clustering.algorithms.partitions import adjusted_rand
from evotab.clustering.assigner import Assigner

# Partitions of one size that agree more than this differ only in a few rows at their edges.
SAME = 0.9


@dataclass(frozen=True, eq=False)
class ClusterResult:
    assigner: Assigner
    """With all of the front's partitions, the best first."""
    front: pd.DataFrame
    """A row for each of them: `clusters`, and the method's objectives and `score`."""
    controls: pd.DataFrame | None = None
    """MOCK's fronts on uniform points."""
    selection: "Selection | None" = None
    islands: int = 1
    """How many groups, separated by empty gaps, the default clustering found."""

    @classmethod
    def without_front(cls, assigner: Assigner, selection: "Selection | None" = None) -> Self:
        """Of a method that gives one partition, and has no objectives to show."""
        return cls(assigner, pd.DataFrame({"clusters": assigner.clusters}), selection=selection)

    def notes(self, max_clusters: int) -> list[str]:
        note = (
            f"Gaps split the rows into {self.islands} groups, but max_clusters is {max_clusters}, "
            "so some of them share a cluster."
        )
        return [note] if self.islands > max_clusters else []

    def preferring(self, row: int) -> Self:
        """With that row of the front as the answer, and the others in their order."""
        rows = [row, *(other for other in range(len(self.front)) if other != row)]
        front = self.front.iloc[rows].reset_index(drop=True)
        return replace(self, assigner=self.assigner.keeping(rows), front=front)

    def alternatives(self, most: int) -> list[int]:
        """The next-best rows of the front, without those that nearly repeat a better one."""
        partitions, clusters, kept = self.assigner.partitions, self.assigner.clusters, [0]
        for row in range(1, len(partitions)):
            if len(kept) > most:
                break
            peers = (partitions[other] for other in kept if clusters[other] == clusters[row])
            if all(adjusted_rand(partitions[row], peer) < SAME for peer in peers):
                kept.append(row)
        return kept[1:]


@dataclass(frozen=True, eq=False)
class Selection:
    """The columns that hold the clusters."""

    columns: list[str]
    front: pd.DataFrame | None = None
    """A row a solution: clusters, features, cohesion, separation, score and chosen."""
    frequencies: pd.Series | None = None
    """For each input column, the fraction of those solutions that use it."""
