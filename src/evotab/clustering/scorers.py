"""The two learned scorers of the default clustering. `tools/calibration/` fits them."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Annotated

import numpy as np

from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.storable import Storable, as_lists

FILE = "scorers.json"
Rounded = Annotated[np.ndarray, as_lists(float, lambda one: one.astype(float).round(4).tolist())]


@dataclass(frozen=True, eq=False)
class Scorer(Storable):
    """An ensemble of small ReLU networks, from some measures to a score."""

    low: Rounded
    high: Rounded
    """(measures,) the range seen in training, to which new measures are clipped."""
    hidden: tuple[int, ...]
    weights: Rounded
    """(networks, size), in the order of `Network`."""

    def scale(self, measures: np.ndarray) -> np.ndarray:
        return 6 * ((measures - self.low) / np.maximum(self.high - self.low, 1e-9)).clip(0, 1) - 3

    def __call__(self, measures: np.ndarray) -> np.ndarray:
        """(rows, measures) -> (rows,), about 0 to 1."""
        activations = (*["relu"] * len(self.hidden), "linear")
        network = Network(len(self.low), (*self.hidden, 1), activations)
        return kernel.outputs(network, self.weights, self.scale(measures))[..., 0].mean(0, float)


@cache
def stored_scorer(name: str) -> Scorer:
    """ "boundary" gives the probability that one is real, and "partition" the quality of one."""
    return Scorer.from_dict(json.loads((files("evotab.clustering") / FILE).read_bytes())[name])
