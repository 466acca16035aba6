"""The limits on the baselines' cost for a large table."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evotab.data.dataset import Dataset
from evotab.data.encoding import Encoder
from evotab.data.splits import Split
from evotab.evaluation import quadratic
from evotab.evaluation.settings import Baseline

# scikit-learn's defaults for boosting.
USUAL_ROUNDS, USUAL_LEAVES, USUAL_ROWS_A_LEAF = 100, 31, 20
FEWEST_LEAVES = 8
MANY_CLASSES = 10
# Rows × the greater of columns and classes: in one fit, and in one tree of a forest.
CELLS_A_FIT, CELLS_A_TREE = 10_000_000, 500_000
# Trees × columns on a small table. A tree's own cost is that of about 50 columns, and it doubles
# with 10,000 rows.
BOOSTING_WORK = 1_200_000
# With a tree for each of very many classes, fewer and longer steps are as accurate.
MOST_TREES, ENOUGH_ROUNDS = 6_000, 30


@dataclass(frozen=True)
class Size:
    """The dimensions of a fit, and the limits on rows and trees that follow from them."""

    rows: int
    columns: int
    classes: int
    encoded: int
    """The number of columns after one-hot encoding."""
    skewed: bool = False

    @classmethod
    def of(cls, dataset: Dataset, split: Split) -> Self:
        text = dataset.inputs.select_dtypes(exclude="number").iloc[split.train]
        columns = dataset.inputs.shape[1]
        encoded = columns - text.shape[1] + len(Encoder.fit(text).names)
        return cls(len(split.train), columns, len(dataset.classes), encoded, dataset.balanced)

    @property
    def most_rows(self) -> int:
        return int(np.clip(CELLS_A_FIT // max(self.encoded, self.classes), 5_000, 200_000))

    @property
    def rows_a_tree(self) -> int:
        """A tree's time grows with the columns, and its memory with the classes."""
        return int(np.clip(CELLS_A_TREE // max(self.columns, self.classes), 2_000, 20_000))

    @property
    def rounds(self) -> int:
        """Boosting grows a tree for each class in each round."""
        trees = self.classes if self.classes > 2 else 1
        cost = trees * (self.columns + 50) * (1 + min(self.rows, self.most_rows) / 10_000)
        affordable = min(BOOSTING_WORK // cost, max(MOST_TREES // trees, ENOUGH_ROUNDS))
        return int(np.clip(affordable, 10, USUAL_ROUNDS))

    @property
    def leaves(self) -> int:
        """With many classes, each class has few rows, and its tree overfits with more leaves."""
        if self.classes <= MANY_CLASSES:
            return USUAL_LEAVES
        filled = min(self.rows, self.most_rows) // (self.classes * USUAL_ROWS_A_LEAF)
        return int(np.clip(filled, FEWEST_LEAVES, USUAL_LEAVES))


def baseline_notes(name: Baseline, dataset: Dataset, splits: list[Split]) -> list[str]:
    """Notes on how the fits differ from the method's defaults."""
    if name == "quadratic":
        return quadratic.notes(dataset, splits)
    size = Size.of(dataset, max(splits, key=lambda split: len(split.train)))
    notes = []
    if size.rows > size.most_rows:
        notes.append(f"Fitted on about {size.most_rows:,} training rows, drawn at random.")
    if name == "forest" and size.rows > size.rows_a_tree:
        notes.append(f"Each tree was grown on {size.rows_a_tree:,} rows, drawn at random.")
    if name == "boosting" and size.rounds < USUAL_ROUNDS:
        notes.append(f"To bound the time, boosting took {size.rounds} rounds, not {USUAL_ROUNDS}.")
    if name == "boosting" and size.leaves < USUAL_LEAVES:
        notes.append(f"With so few rows a class, trees had {size.leaves} leaves at most.")
    return notes
