"""The measures behind de la Iglesia's three claims."""

import numpy as np
import pandas as pd

from evotab.rules.crisp.bitstrings import lambdas
from evotab.rules.crisp.mining import objectives
from evotab.rules.settings import GaRules
from evotab.search.pareto import dominates, spacing

LAMBDAS = GaRules.model_fields["lambdas"].default


def measure_spread(found: pd.DataFrame) -> dict[str, float]:
    """found: rules' figures.

    dominated_share: the fraction of the rules that another of them dominates.
    spacing: Schott's measure, 0 for an even spread.
    largest_gap: the widest range of coverage without a rule.
    """
    points = objectives(found)
    return {
        "dominated_share": dominates(points[:, None], points).any(axis=0).mean(),
        "spacing": spacing(points),
        "largest_gap": np.diff(np.sort([0, *found["coverage"], 1])).max(),
    }


def compare_front(found: pd.DataFrame, true: pd.DataFrame) -> dict[str, float]:
    """Both are rules' figures on the same rows, and `true` is the front of all rules.

    optimal_share: the fraction of the rules found that no possible rule dominates.
    optima_found: of the GA's values of λ, those for which the best rule possible was found.
    """
    points, best = objectives(found), objectives(true)
    weights = lambdas(LAMBDAS)[:, None]
    reached, possible = (
        ((weights * rules["confidence"].to_numpy() - 1) * rules["matched"].to_numpy()).max(axis=1)
        for rules in (found, true)
    )
    return {
        "optimal_share": 1 - dominates(best[:, None], points).any(axis=0).mean(),
        "optima_found": np.mean(reached > possible - 1e-6),
    }
