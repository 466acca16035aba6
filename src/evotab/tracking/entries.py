"""A record's contents in MLflow's terms, whose keys allow few of the characters that users type."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from mlflow.entities import Metric, Param

from evotab.evaluation.record import Method

LONGEST_PARAMETER = 6000
POINTS_PER_CURVE = 200


def parameters(settings: Any) -> list[Param]:
    flat = dict(_flatten(settings, ""))
    keys = safe_keys(list(flat))
    return [Param(keys[key], value[:LONGEST_PARAMETER]) for key, value in flat.items()]


def _flatten(settings: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(settings, list) and settings and all(_is_named(entry) for entry in settings):
        settings = {entry["name"]: entry for entry in settings}
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _flatten(value, f"{path}.{key}" if path else key)
    elif settings is not None:
        text = settings if isinstance(settings, str) else json.dumps(settings, ensure_ascii=False)
        yield path or "settings", text


def _is_named(entry: Any) -> bool:
    return isinstance(entry, dict) and "name" in entry


def metrics(method: Method, timestamp: int) -> list[Metric]:
    """Such as test_rmse, with the target after a slash where a metric has several."""
    names = [f"{score.split}_{score.metric}" for score in method.scores]
    targets = safe_keys(list(dict.fromkeys(score.target for score in method.scores)))
    points = [
        (name if names.count(name) == 1 else f"{name}/{targets[score.target]}", score.mean, 0)
        for name, score in zip(names, method.scores, strict=True)
    ]
    for curve, key in safe_keys(list(method.curves)).items():
        values = method.curves[curve]
        stride = math.ceil(len(values) / POINTS_PER_CURVE) or 1
        steps = sorted({*range(0, len(values), stride), len(values) - 1}) if values else []
        points += [(f"curve/{key}", values[step], step) for step in steps]
    return [
        Metric(key, value, timestamp, step) for key, value, step in points if math.isfinite(value)
    ]


def safe_keys(names: list[str]) -> dict[str, str]:
    """A distinct key for each name. One that MLflow refuses would cost the whole batch."""
    keys: dict[str, str] = {}
    taken = set()
    for name in names:
        key = re.sub(r"[^\w.\-]+", "_", name)[:150].strip("._") or "unnamed"
        while key in taken:
            key = f"{key}_{len(keys) + 1}"
        keys[name] = key
        taken.add(key)
    return keys
