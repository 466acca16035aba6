"""The order of a study's predictors, and the few whose predictions get figures."""

import math

import numpy as np

from evotab.config.outputs import TARGETS_IN_FIGURES
from evotab.evaluation.metrics import HIGHER_IS_BETTER
from evotab.evaluation.record import Method
from evotab.models.settings import DEFAULT_MODEL
from evotab.report.results import StudyResults


def scored_targets(results: StudyResults) -> list[str]:
    return list(results.dataset.targets)[:TARGETS_IN_FIGURES]


def ranked(results: StudyResults, target: str | None = None) -> list[Method]:
    """Best first, by the main metric on held-out rows. With several targets, by their mean R²."""
    if not results.predictors():
        return []
    targets = [target] if target else list(results.dataset.targets)
    metric = results.main_metric if len(targets) == 1 else "r2"
    sign = -1 if metric in HIGHER_IS_BETTER else 1
    scored = [m for m in results.predictors() if math.isfinite(m.mean(results.main_metric))]
    # The default wins a tie.
    return sorted(
        scored,
        key=lambda m: (
            sign * np.mean([m.mean(metric, target=t) for t in targets]),
            m.name != DEFAULT_MODEL,
        ),
    )


def featured_methods(results: StudyResults, most: int) -> list[Method]:
    """The default network, the best baseline and the study's own networks, in that priority."""
    order = ranked(results)
    own = {method.name for method in (*results.study.networks, *results.study.structure)}
    baseline = [m for m in order if m.name in results.study.baselines and m.name != "guess"][:1]
    networks = [m for m in results.predictors() if m.name in own and m in order]
    chosen = [*(m for m in order if m.name == DEFAULT_MODEL), *networks][: most - len(baseline)]
    return [*chosen, *baseline] if chosen else order[:most]
