"""The part of a study that each stage uses. A change to any other part does not rerun it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from evotab.config.study import Study


class Stage(NamedTuple):
    settings: Callable[[Study], Any]
    """If they are empty, the study has no such job."""
    after: tuple[str, ...] = ("prepare",)


def _baseline(study: Study) -> Any:
    plain = [method for method in study.networks if not method.search]
    return (study.baselines or plain) and {"baselines": study.baselines, "networks": plain}


def _model(study: Study) -> Any:
    return study.table and (study.table.targets or study.table.generate) and study.model


STAGES = {
    "prepare": Stage(lambda s: s.table and {"table": s.table, "splits": s.splits}, ()),
    "baseline": Stage(_baseline),
    "initialize": Stage(lambda s: [one.for_search() for one in s.networks if one.search]),
    "finetune": Stage(
        lambda s: [one for one in s.networks if one.needs_finetune], ("prepare", "initialize")
    ),
    "model": Stage(_model),
    "structure": Stage(lambda s: s.structure),
    "rules": Stage(lambda s: s.rules),
    "clusters": Stage(lambda s: s.clusters),
    "objectives": Stage(lambda s: s.objectives, ()),
    "control": Stage(lambda s: s.control, ()),
}
