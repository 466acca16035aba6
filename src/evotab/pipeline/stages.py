"""The stages that compute: what each reads, and which part of a study it uses."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evotab.config.study import Study


@dataclass(frozen=True)
class Stage:
    doing: str
    """What progress calls it."""
    settings: Callable[[Study], Any]
    """The part of a study that it uses, so that no other change reruns it. Empty: no job."""
    after: tuple[str, ...] = ("prepare",)
    divisible: bool = True
    """Whether its work can be dealt over threads and jobs."""
    least_share: float = 0.0
    """Of the cores on a large table, for a stage that is about that share of the work."""
    pieces: int = 1
    """Jobs on a large table. Short ones that start last let the cores finish together."""
    memory_mb: int = 2000
    minutes: int = 120
    priority: int = 0
    """Long stages and those that others wait for start first."""


def _prepare(study: Study) -> Any:
    return study.table and {"table": study.table, "splits": study.splits}


def _baseline(study: Study) -> Any:
    unsearched = [method for method in study.networks if not method.search]
    return (study.baselines or unsearched) and {
        "baselines": study.baselines,
        "networks": unsearched,
    }


def _initialize(study: Study) -> Any:
    return [method.for_search() for method in study.networks if method.search]


def _finetune(study: Study) -> Any:
    return [method for method in study.networks if method.needs_finetune]


STAGES = {
    "prepare": Stage("Reading the table", _prepare, (), divisible=False, minutes=20, priority=9),
    "baseline": Stage("Fitting the baselines", _baseline, memory_mb=4000, priority=4),
    "initialize": Stage("Evolving starting weights", _initialize, priority=5),
    "finetune": Stage(
        "Training from evolved weights",
        _finetune,
        ("prepare", "initialize"),
        memory_mb=4000,
        priority=3,
    ),
    "model": Stage(
        "Fitting the default network",
        lambda s: s.model,
        least_share=0.5,
        memory_mb=4000,
        priority=6,
    ),
    "structure": Stage("Searching structures", lambda s: s.structure, memory_mb=4000, priority=3),
    "rules": Stage("Mining rules", lambda s: s.rules, priority=2),
    "clusters": Stage("Finding clusters", lambda s: s.clusters, pieces=6, priority=1),
    "objectives": Stage("Comparing objectives", lambda s: s.objectives, ()),
    "control": Stage("Tuning controllers", lambda s: s.control, ()),
}
FIGURES = Stage("Drawing figures", lambda s: s, tuple(STAGES), divisible=False, minutes=20)
REPORT = Stage("Writing the report", lambda s: s, ("figures",), divisible=False, minutes=10)
ALL_STAGES = STAGES | {"figures": FIGURES, "report": REPORT}
