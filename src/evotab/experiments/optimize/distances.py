"""How far a setting lies from the table's real rows.

Distance is Euclidean, with each input's range and each change of category counting 1.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from evotab.models.columns import Input, as_matrix

DISTANCE, NEAREST = "distance from real rows", "nearest real row"
PAIRS_AT_ONCE = 2_000_000
QUANTILE_ROWS = 200
SUBSAMPLE_CELLS = 4000


class RealRows:
    def __init__(self, columns: Sequence[Input], real: pd.DataFrame) -> None:
        self.columns, self.real = columns, real
        self.numbers = real.index.to_numpy()
        self.categories = {column.name: column.categories for column in columns}
        # Text has no range, so its codes stay as they are.
        self.low = np.array([column.low for column in columns])
        self.width = np.array([column.high - column.low or 1 for column in columns])
        self.text = np.array([column.categories is not None for column in columns])
        # A blank is taken to lie in the middle of its range.
        self.points = np.nan_to_num(self._scaled(real), nan=0.5)

    def nearest(self, inputs: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each row, the distance to the nearest real row, and that row's number."""
        rows, distances = self._search(self._scaled(inputs), skip_equal=False)
        return {DISTANCE: distances, NEAREST: self.numbers[rows]}

    def subsample(self) -> "RealRows":
        """With an even sample of a large table's rows, for a quick and rough distance."""
        most = max(SUBSAMPLE_CELLS // len(self.columns), 50)
        return RealRows(self.columns, self.real.iloc[:: -(-len(self.real) // most)])

    @cached_property
    def usual_distance(self) -> float:
        """The 95th percentile of the distance from a real row to the nearest different one."""
        sample = self.points[:: -(-len(self.points) // QUANTILE_ROWS)]
        return float(np.quantile(self._search(sample, skip_equal=True)[1], 0.95, method="higher"))

    def _scaled(self, frame: pd.DataFrame) -> np.ndarray:
        return (as_matrix(frame, self.categories) - self.low) / self.width

    def _search(self, points: np.ndarray, skip_equal: bool) -> tuple[np.ndarray, np.ndarray]:
        rows, distances, step = [], [], max(PAIRS_AT_ONCE // len(self.points), 1)
        numeric = self.points[:, ~self.text]
        for start in range(0, len(points), step):
            part = points[start : start + step]
            squares = cdist(part[:, ~self.text], numeric, "sqeuclidean")
            for place in np.flatnonzero(self.text):
                squares += part[:, place, None] != self.points[:, place]
            if skip_equal:
                squares[squares == 0] = np.inf
            rows.append(squares.argmin(axis=1))
            distances.append(np.sqrt(squares.min(axis=1)))
        return np.concatenate(rows), np.concatenate(distances)
