"""The two learned scores, called judges, stored as plain numbers. `calibration/` fits them."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated

import numpy as np

from evotab.storable import Storable, as_lists

FILE = "scorers.json"
Rounded = Annotated[np.ndarray, as_lists(float, lambda one: one.astype(float).round(4).tolist())]
Layers = list[tuple[Rounded, Rounded]]


@dataclass(frozen=True, eq=False)
class Scorer(Storable):
    """An ensemble of small ReLU networks, from some measures to a share."""

    low: Rounded
    high: Rounded
    """(measures,) the range seen in training, outside which it would only be guessing."""
    members: list[Layers]

    def scale(self, measures: np.ndarray) -> np.ndarray:
        return 6 * ((measures - self.low) / np.maximum(self.high - self.low, 1e-9)).clip(0, 1) - 3

    def __call__(self, measures: np.ndarray) -> np.ndarray:
        """(rows, measures) -> (rows,), about 0 to 1."""
        scaled, total = self.scale(measures), np.zeros(len(measures))
        for *hidden, (weights, bias) in self.members:
            values = scaled
            for inner, offset in hidden:
                values = np.maximum(values @ inner + offset, 0)
            total += (values @ weights + bias)[:, 0]
        return total / len(self.members)


@cache
def stored_scorer(name: str) -> Scorer:
    """boundary: the chance that a boundary is real. partition: how right a partition is."""
    return Scorer.from_dict(json.loads((files("evotab.clustering") / FILE).read_bytes())[name])
