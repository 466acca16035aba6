"""Evolutionary learning on tables."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `import evotab` loads none of the heavy libraries.
_HOMES = {
    "read_table": "evotab.reading.table",
    "NetworkRegressor": "evotab.networks.estimators",
    "NetworkClassifier": "evotab.networks.estimators",
    "FuzzyRuleClassifier": "evotab.rules.estimators",
    "RuleMiner": "evotab.rules.estimators",
    "ParetoClustering": "evotab.clustering.estimators",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evotab' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
