"""Three ways to rank a population on several objectives."""

import numpy as np

from evotab.errors import UserError
from evotab.search.pareto import crowding, ranks
from evotab.search.settings import Lexicographic, Scalarised, Treatment


def best_first(objectives: np.ndarray, treatment: Treatment) -> tuple[np.ndarray, int]:
    """The rows in order of merit, and how many of the first are solutions.

    objectives: (population, objectives), finite, with at least one row.
    """
    match treatment:
        case Scalarised():
            return _by_weighted_sum(objectives, treatment), 1
        case Lexicographic():
            return _by_priority(objectives, treatment), 1
        case _:
            levels = ranks(objectives)
            order = np.lexsort((-crowding(objectives, levels), levels))
            return order, len(levels) - int(np.count_nonzero(levels))


def _by_weighted_sum(objectives: np.ndarray, treatment: Scalarised) -> np.ndarray:
    count = objectives.shape[1]
    weights = treatment.weights or (1.0,) * count
    if len(weights) != count:
        raise UserError(f"The treatment has {len(weights)} weights for {count} objectives.")
    # With a weight of 0, a dominated row could tie with the row that dominates it.
    return np.lexsort((objectives.sum(axis=1), (objectives * weights).sum(axis=1)))


def _by_priority(objectives: np.ndarray, treatment: Lexicographic) -> np.ndarray:
    """Ties are measured from the best value, since ties between pairs would not be transitive."""
    numbers = list(range(1, objectives.shape[1] + 1))
    priority = treatment.priority or numbers
    if sorted(priority) != numbers:
        raise UserError(f"The treatment's priority must list each of {numbers} once.")
    columns = [objectives[:, number - 1] for number in priority]
    tied, keys, anchors = np.ones(len(objectives), dtype=bool), [], []
    for values in columns[:-1]:
        anchors.append(np.where(tied, values, np.inf).argmin())
        excess = np.maximum(values - (values[anchors[-1]] + treatment.tolerance), 0)
        tied &= excess == 0
        keys.append(excess)
    order = np.lexsort([*keys, columns[-1], *columns[:-1]][::-1])
    # The rows with the best values must survive, or the tolerance band would drift from them.
    return np.array(list(dict.fromkeys([order[0], *anchors, *order.tolist()])))
