"""The interface of every fitted model. Saving, explaining and optimising are written over it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from evotab.data.bounds import Bounds
from evotab.storable import Storable


class FittedModel(Storable, ABC):
    """A frozen dataclass of plain data that predicts from a table."""

    family: ClassVar[str]
    """Its name in a model file. `models.saved` lists the families."""
    predicts_targets: ClassVar[bool] = True
    """False if it only describes rows: then its outputs cannot be scored or optimised."""
    bounds: Sequence[Bounds] = ()
    """The least and greatest possible value of each numeric target."""

    @abstractmethod
    def predict(self, inputs: pd.DataFrame) -> np.ndarray:
        """(rows, targets) in the targets' units, or (rows, classes) of probabilities.

        inputs: like `Dataset.inputs`. Columns are found by name, and others are ignored.
        """

    @property
    def class_factors(self) -> np.ndarray | None:
        """(classes,) if it was fitted with class weights: what `predict` multiplies the
        probabilities by, to return them to the real class frequencies."""
        return None

    @property
    def cost(self) -> int:
        """Multiplications for one row. A costly model is explained on fewer rows."""
        return 1

    def class_scores(self, probabilities: np.ndarray) -> np.ndarray:
        """(rows, classes): the result of `predict` without the class factors, not normalised."""
        return probabilities / (1 if self.class_factors is None else self.class_factors)

    def choose(self, probabilities: np.ndarray) -> np.ndarray:
        """(rows,) the number of the predicted class, from the result of `predict`."""
        return self.class_scores(probabilities).argmax(axis=1)


class Labeller(FittedModel):
    """A model that users get labels from, in place of numbers: rules, or clusters."""

    @abstractmethod
    def apply(self, inputs: pd.DataFrame) -> pd.DataFrame:
        """The columns that `evotab predict` adds, such as the class and the rule that gave it."""
