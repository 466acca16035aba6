"""Whether a target holds numbers or classes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evotab.errors import UserError
from evotab.names import words
from evotab.reading.cells import Cells
from evotab.reading.columns import Column
from evotab.reading.limits import MOST_CLASSES

Task = Literal["numbers", "classes"]

MOST_CODES = 10
_CLASS_NAME = re.compile(r"(\b(class|label|type|category|cluster|species)|类别|类型|标签|分类)$")


@dataclass(frozen=True)
class Target:
    name: str
    """As the file spells it."""
    task: Task
    reason: str


def resolve_targets(cells: Cells, typed: Sequence[str]) -> list[Target]:
    """The columns that were asked for, each once, with the task that its cells suggest."""
    return [_assumed(cells, cells.column(name)) for name in dict.fromkeys(map(cells.find, typed))]


def _assumed(cells: Cells, column: Column) -> Target:
    name, values = column.name, column.values.dropna()
    if column.kind == "date":
        raise UserError(f'{cells.source}: the target "{name}" holds dates. Choose another column.')
    if column.kind == "text":
        return Target(name, "classes", "it holds text")
    count = values.nunique()
    if count > 1 and (values % 1 == 0).all() and len(values) >= 3 * count:
        if count == 2 or (count <= MOST_CODES and values.max() - values.min() <= 1.5 * count):
            return Target(name, "classes", f"it holds only {count} different whole numbers")
        if count <= MOST_CLASSES and _CLASS_NAME.search(words(name)):
            return Target(name, "classes", f"of its name and its {count} different whole numbers")
    return Target(name, "numbers", f"it holds {count:,} different numbers")


def settle_task(cells: Cells, targets: Sequence[Target], asked: str) -> tuple[Task, list[str]]:
    """The one task of a study's targets, and what was assumed."""
    task: Task = "classes" if asked == "classes" else "numbers"
    if asked == "auto" and len(targets) == 1:
        (target,) = targets
        note = f'"{target.name}" is predicted as {target.task}, because {target.reason}.'
        if cells.column(target.name).kind != "text":
            other = "numbers" if target.task == "classes" else "classes"
            note += f" To overrule that, set `task: {other}` (--task {other})."
        return target.task, [note]
    if len(targets) > 1:
        for target in targets:
            if asked == "classes" or (asked == "auto" and cells.column(target.name).kind == "text"):
                raise UserError(
                    f'{cells.source}: "{target.name}" holds classes, and a target of classes must '
                    "be its study's only one. Give it a study of its own."
                )
    return task, ["The targets are predicted as numbers."] if asked == "auto" else []
