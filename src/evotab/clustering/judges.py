"""The two learned scores, called judges, stored as plain numbers. `calibration/` fits them."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np

FILE = "judges.json"
Layers = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Judge:
    """An ensemble of small ReLU networks, from some measures to a share."""

    low: np.ndarray
    high: np.ndarray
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

    def to_dict(self) -> dict[str, Any]:
        def plain(array: np.ndarray) -> list[Any]:
            return array.astype(float).round(4).tolist()

        members = [[[plain(w), plain(b)] for w, b in layers] for layers in self.members]
        return {"low": plain(self.low), "high": plain(self.high), "members": members}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        members = [[(np.array(w), np.array(b)) for w, b in one] for one in stored["members"]]
        return cls(np.array(stored["low"]), np.array(stored["high"]), members)


@cache
def stored_judge(name: str) -> Judge:
    """boundary: the chance that a boundary is real. partition: how right a partition is."""
    return Judge.from_dict(json.loads((files("evotab.clustering") / FILE).read_bytes())[name])
