"""A fitted clustering as plain data: a row joins the cluster of the nearest searched row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import pandas as pd

from evotab.clustering.algorithms.neighbours import nearest
from evotab.clustering.space import Space
from evotab.fitted import Labeller
from evotab.storable import as_lists


def _shortest(singles: np.ndarray) -> list[list[float]]:
    """Convert through text, so that a float32 is stored with half as many digits."""
    return singles.astype(str).astype(float).tolist()


@dataclass(frozen=True, eq=False)
class Assigner(Labeller):
    family = "clusters"
    predicts_targets = False
    space: Space
    references: Annotated[np.ndarray, as_lists(np.float32, _shortest)]
    """(references, dimensions) the distinct rows that were searched, in single precision."""
    partitions: Annotated[np.ndarray, as_lists(np.uint8)]
    """(partitions, references) cluster numbers from 0. The chosen partition comes first."""

    @property
    def clusters(self) -> np.ndarray:
        """(partitions,) the number of clusters in each."""
        return self.partitions.max(axis=1).astype(int) + 1

    def locate(self, frame: pd.DataFrame) -> np.ndarray:
        """(rows,) each row's nearest reference, by the columns that the row has."""
        if frame.empty or not self.space.weights.any():
            return np.zeros(len(frame), np.int64)
        blocks = self.space.blocks(frame)
        return np.concatenate([nearest(points, self.references, 1)[0][:, 0] for points in blocks])

    def labels(self, frame: pd.DataFrame) -> np.ndarray:
        """(rows,) in the chosen partition, from 0."""
        return self.partitions[0, self.locate(frame)].astype(np.int64)

    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """(rows, clusters): 1 for the row's cluster, and otherwise 0."""
        return np.eye(self.clusters[0])[self.labels(inputs)]

    def apply(self, inputs: pd.DataFrame) -> pd.DataFrame:
        return self.columns(self.locate(inputs)).set_axis(inputs.index)

    def columns(self, located: np.ndarray) -> pd.DataFrame:
        """A column for each partition, with clusters numbered from 1."""
        others = [f"cluster (alternative {place})" for place in range(1, len(self.partitions))]
        labels = self.partitions[:, located].T.astype(np.int16) + 1
        return pd.DataFrame(labels, columns=["cluster", *others])

    def keeping(self, partitions: Sequence[int]) -> Self:
        return replace(self, partitions=self.partitions[list(partitions)])
