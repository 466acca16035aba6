"""The true front of a small case, by trying every rule."""

import numpy as np

from evotab.errors import UserError
from evotab.rules.crisp.space import MiningProblem
from evotab.search.pareto import non_dominated
from evotab.search.results import Front

# Rules that are one condition short of the cap are all held at once, a level for each slot.
MOST_LEVELS = 50_000_000


def enumerate_rules(problem: MiningProblem) -> Front:
    sizes = problem.space.sizes
    slot_of = np.repeat(np.arange(len(sizes)), sizes)
    level_of = np.arange(len(slot_of)) - problem.space.bitmaps.offsets[slot_of] + 1
    # A stem grows only in the slots after its last condition, so that each rule arises once.
    stems, first = np.zeros((1, len(sizes)), dtype=np.int64), np.zeros(1, dtype=np.int64)
    rules, evaluations = stems, 1
    for length in range(1, problem.space.cap + 1):
        rules = np.concatenate([rules, problem.improvements(rules, stems, first)])
        rules = rules[non_dominated(problem.objectives(rules))]
        grown = int((len(slot_of) - np.searchsorted(slot_of, first)).sum())
        evaluations += grown
        if length == problem.space.cap:
            break
        if grown * len(sizes) > MOST_LEVELS:
            raise UserError(
                "There are too many rules to try them all. "
                "Lower `max_conditions`, `cuts`, `categories` or `max_inputs`."
            )
        stem, added = np.nonzero(first[:, None] <= slot_of)
        stems, first = stems[stem], slot_of[added] + 1
        stems[np.arange(len(stems)), slot_of[added]] = level_of[added]
    return Front(rules, problem.objectives(rules), evaluations)
