"""Steps whose tasks come in groups, such as one group for each method."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TypeVar

from evotab.evaluation.record import Outcome
from evotab.stages.job import Steps

Key = TypeVar("Key")


def grouped_steps(
    tasks: Mapping[Key, Sequence[Callable[[], Any]]],
    gather: Callable[[dict[Key, list[Any]]], Outcome],
) -> Steps:
    """`gather` gets the results under the same keys as their tasks."""

    def regroup(results: list[Any]) -> Outcome:
        remaining = iter(results)
        return gather({key: list(islice(remaining, len(group))) for key, group in tasks.items()})

    return Steps(list(chain(*tasks.values())), regroup)
