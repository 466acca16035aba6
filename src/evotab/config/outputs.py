"""The names of the metrics and charts that a study can produce, from its settings alone.

Some need the right data too: `regions`, for example, needs a table with two inputs.
tests/report/test_outputs.py compares these names with what the stages and the report produce.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from evotab.clustering.settings import ClusterMethod, ParetoMethod
from evotab.config.study import Study
from evotab.models.settings import DEFAULT_MODEL
from evotab.names import folded
from evotab.rules.settings import BitStringSettings, CrispSettings, RuleMethod

Metrics = set[tuple[str, str]]
"""Pairs of a metric and its split: train, test or all."""

PREDICTION_METRICS = {
    "numbers": ("r2", "rmse", "mae", "mape", "bias"),
    "classes": ("accuracy", "balanced_accuracy", "f1", "auc", "log_loss", "error", "recall"),
}
PREDICTION_CHARTS = {"numbers": ("parity", "by-row", "residuals"), "classes": ("confusion", "roc")}
MODEL_CHARTS = ("importance", "response-curves", "response-surface")
TARGETS_IN_FIGURES = 6


@dataclass(frozen=True)
class MethodMetrics:
    """What one stage measures of one method."""

    stage: str
    method: str
    metrics: Metrics


def possible_tasks(study: Study) -> set[str]:
    """What the targets can hold: numbers, classes, either, or nothing if there is no target."""
    table = study.table
    if not table or not (table.targets or table.generate):
        return set()
    if table.task != "auto":
        return {table.task}
    return {"numbers"} if target_count(study) > 1 else {"numbers", "classes"}


def target_count(study: Study) -> int:
    """How many targets the study names. A generated table may bring its own instead."""
    return len(set(map(folded, study.table.targets))) if study.table else 0


def study_metrics(study: Study) -> Iterator[MethodMetrics]:
    names = [name for task in possible_tasks(study) for name in PREDICTION_METRICS[task]]
    predicted = _on("train test", *names) | _on("train", "diverged")
    trained = predicted | _on("train", "loss", "validation_loss", "epochs", "work")
    searched = _on("train", "fitness", "evaluations", "work")
    for name in study.baselines:
        yield MethodMetrics("baseline", name, predicted)
    for network in study.networks:
        if network.search:
            own = searched if network.train else searched | predicted
            yield MethodMetrics("initialize", network.name, own)
        if network.train:
            yield MethodMetrics("finetune" if network.search else "baseline", network.name, trained)
        if network.control:
            yield MethodMetrics("finetune", network.control, trained)
    if study.model:
        yield MethodMetrics("model", DEFAULT_MODEL, predicted)
    for search in study.structure:
        yield MethodMetrics("structure", search.name, predicted | _on("train", "hidden_units"))
    for rules in study.rules:
        yield MethodMetrics("rules", rules.name, _rule_metrics(rules, study, predicted))
    for clustering in study.clusters:
        yield MethodMetrics("clusters", clustering.name, _cluster_metrics(clustering, study))
    for treatment in study.objectives.treatments if study.objectives else ():
        own = _on("all", "hypervolume", "igd", "largest_gap", "distance_to_front", "evaluations")
        yield MethodMetrics("objectives", treatment, own)
    for controller in ("neural", "pid") if study.control else ():
        own = _on("train test", "hypervolume") | _on("train", "evaluations")
        yield MethodMetrics("control", controller, own)


def _on(splits: str, *metrics: str) -> Metrics:
    return set(product(metrics, splits.split()))


def _rule_metrics(method: RuleMethod, study: Study, predicted: Metrics) -> Metrics:
    if not isinstance(method, CrispSettings):
        metrics = predicted | _on("train", "n_rules", "n_conditions")
        if method.kind == "fuzzy-selection":
            metrics |= _on("train test", "strict_accuracy", "front_accuracy")
            metrics |= _on("train", "evaluations")
        return metrics
    metrics = _on("train test", "hypervolume", "confidence", "coverage", "lift")
    if isinstance(method, BitStringSettings):
        metrics |= _on("train", "evaluations", "dominated_share", "spacing", "largest_gap")
    if any(other.kind == "all-rules" for other in study.rules):
        metrics |= _on("train", "optimal_share", "optima_found")
    return metrics


def _cluster_metrics(method: ClusterMethod, study: Study) -> Metrics:
    has_reference = "classes" in possible_tasks(study)
    applies = {
        "clusters": True,
        "ari": has_reference,
        "best_ari": has_reference and method.kind in ("pareto", "mock"),
        "features": method.kind == "filter" or _searches_features(method),
        "feature_precision": getattr(method, "relevant", ()),
        "feature_f1": getattr(method, "relevant", ()),
        "stability": getattr(method, "resamples", 0),
    }
    return _on("all", *filter(applies.get, applies))


def _searches_features(method: ClusterMethod) -> bool:
    return method.kind == "features" or (isinstance(method, ParetoMethod) and bool(method.features))


def study_charts(study: Study) -> Iterator[str]:
    if study.sweep:
        yield "sweep"
        return
    fuzzy = [method for method in study.rules if not isinstance(method, CrispSettings)]
    if study.baselines or study.networks or study.model or study.structure or fuzzy:
        yield "comparison"
        yield from (name for task in possible_tasks(study) for name in PREDICTION_CHARTS[task])
    if study.model:
        count = min(target_count(study) or TARGETS_IN_FIGURES, TARGETS_IN_FIGURES)
        yield from (f"{name}-{number + 1}" for name in MODEL_CHARTS for number in range(count))
    if study.networks:
        yield from _network_charts(study)
    for search in study.structure:
        yield f"{search.name}-{'front' if search.kind == 'mpann' else 'fitness'}"
    if len(fuzzy) < len(study.rules):
        yield from ("rule-front", "rule-front-held-out", "rule-hypervolume")
    if fuzzy:
        yield from ("fuzzy-grid", "fuzzy-accuracy")
    selections = [method for method in fuzzy if method.kind == "fuzzy-selection"]
    plain = [one for one in selections if not (one.local_search or one.weight_learning)]
    applies = {
        "fuzzy-partitions": bool(selections),
        "fuzzy-criteria": len(plain) > 1,
        "fuzzy-extensions": any(method not in plain for method in fuzzy[1:]),
    }
    yield from filter(applies.get, applies)
    yield from _cluster_charts(study.clusters)
    if study.objectives:
        yield "treatments"
    if study.control:
        yield from ("controller-fronts", "step-responses")


def _network_charts(study: Study) -> Iterator[str]:
    networks, tasks = study.networks, possible_tasks(study)
    trained = [one for one in networks if one.train]
    swarms = [one for one in networks if one.search and one.search.kind == "pso" and not one.train]
    applies = {
        "convergence": any(one.search for one in networks),
        "ablation": len(swarms) > 2,
        "loss": bool(trained),
        "mean-loss": sum(not one.validates for one in trained) > 1,
        "regions": "classes" in tasks,
        "inputs-and-targets": "numbers" in tasks,
    }
    for one in networks:
        applies[f"network-{one.name}"] = applies[f"test-rows-{one.name}"] = True
        applies[f"regions-{one.name}"] = "classes" in tasks
        applies[f"hidden-size-{one.name}"] = bool(one.hidden_sizes)
    yield from filter(applies.get, applies)
    for number, _ in enumerate((one for one in networks if one.path_steps), start=1):
        yield "descent-paths" if number == 1 else f"descent-paths-{number}"


def _cluster_charts(methods: tuple[ClusterMethod, ...]) -> Iterator[str]:
    pareto = [one for one in methods if one.kind == "pareto"]
    if len(methods) > 1 or len(pareto) < len(methods):
        yield "cluster-partitions"
    drawn_for: dict[tuple[str, ...], Sequence[ClusterMethod]] = {
        ("cluster-map", "cluster-profiles", "cluster-front", "cluster-alternatives"): pareto,
        ("mock-front", "mock-scores"): [one for one in methods if one.kind == "mock"],
        ("feature-fronts", "feature-usage"): list(filter(_searches_features, methods)),
    }
    for charts, own in drawn_for.items():
        for chart, method in product(charts, own):
            yield f"{chart}-{method.name}" if len(own) > 1 else chart
