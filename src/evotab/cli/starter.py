"""The commented config that `evotab run` writes for a table and its targets."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from evotab.data.bounds import Bounds
from evotab.data.targets import resolve_targets
from evotab.errors import UserError
from evotab.networks.ensemble.settings import EFFORTS
from evotab.reading.cells import Cells, read_cells
from evotab.reading.settings import Reading
from evotab.runner.plan import portable

# For each effort: up to so many cells, so many repeats of the folds. Larger tables get one.
REPEATS = {"quick": {}, "normal": {5_000: 3, 50_000: 2}, "thorough": {200_000: 6}}
# Numeric targets share a study while each keeps this share of its rows.
LEAST_SHARED = 0.9


@dataclass(frozen=True)
class Request:
    """What was typed on the command line."""

    file: Path
    reading: Reading
    targets: Sequence[str]
    ignore: Sequence[str]
    include: Sequence[str]
    task: str | None
    group: str | None
    time: str | None
    test_file: Path | None
    families: Sequence[str]
    effort: str
    seed: int
    bounds: Sequence[str] = ()
    test_sheet: str | None = None


def starter_config(request: Request, workdir: Path) -> str:
    if not request.targets and "clusters" not in request.families:
        raise UserError("Networks and rules need a column to predict. Name it with --target.")
    cells = read_cells(request.file, request.reading, targets=request.targets)
    targets = resolve_targets(cells, request.targets)
    names = [target.name for target in targets]
    classes = [t.name for t in targets if (request.task or t.task) == "classes"]
    numbers = [name for name in names if name not in classes]
    groups = [*_measured_together(cells, numbers), *([name] for name in classes)] or [[]]
    bounds = dict(_bounds(cells, typed, numbers) for typed in request.bounds)
    studies = [
        {
            "name": _slug(request.file.stem) + (f"-{number + 1}" if len(groups) > 1 else ""),
            "title": f"{request.file.name}{': ' if own else ''}{', '.join(own)}",
            "targets": own,
            "classes": any(name in classes for name in own),
            "bounds": {name: bounds[name] for name in own if name in bounds},
            "ignore": [*map(cells.find, request.ignore), *(n for n in names if n not in own)],
            "families": [f for f in request.families if (number == 0 if f == "clusters" else own)],
        }
        for number, own in enumerate(groups)
    ]
    time: str | bool | None = request.time
    if request.time:
        time = (request.time == "rows" and not cells.has("rows")) or cells.find(request.time)
    cell_count = len(cells.rows) * len(cells.names)
    repeats = next((n for most, n in REPEATS[request.effort].items() if cell_count <= most), 1)
    return _render(
        request=request,
        studies=[study for study in studies if study["families"]],
        file=portable(request.file.resolve(), workdir),
        test_file=request.test_file and portable(request.test_file.resolve(), workdir),
        reading=request.reading.model_dump(mode="json", exclude_defaults=True),
        include=[cells.find(name) for name in request.include],
        group=request.group and cells.find(request.group),
        time=time,
        repeats=None if time or request.test_file or request.test_sheet else repeats,
        effort=request.effort,
        ensemble=EFFORTS[request.effort].model_dump(),
    )


def _bounds(cells: Cells, typed: str, numbers: list[str]) -> tuple[str, Bounds]:
    name, _, ends = typed.rpartition("=")
    try:
        low, high = (float(end) if end.strip() else None for end in ends.split(":"))
        if not name or not np.isfinite([low or 0, high or 0]).all():
            raise ValueError
    except ValueError:
        raise UserError(
            f'--bounds takes COL=LOW:HIGH, not "{typed}". Leave an end empty for no bound there.'
        ) from None
    if cells.find(name) not in numbers:
        raise UserError(f'--bounds is for a numeric target, and "{name}" is none.')
    return cells.find(name), (low, high)


def _slug(stem: str) -> str:
    slug = re.sub("[^a-z0-9]+", "-", stem.lower())[:40].strip("-")
    reserved = re.fullmatch(r"[\d-]*|report|papers|con|prn|aux|nul|com\d|lpt\d", slug)
    return "table" if reserved else slug


def _measured_together(cells: Cells, names: list[str]) -> list[list[str]]:
    """A study keeps the rows that have all its targets, so a sparse target gets its own."""
    known = {name: cells.column(name).values.notna().to_numpy() for name in names}

    def share_rows(group: list[str]) -> bool:
        shared = np.all([known[name] for name in group], axis=0).sum()
        return all(shared >= LEAST_SHARED * known[name].sum() for name in group)

    groups: list[list[str]] = []
    for name in names:
        if joined := next((group for group in groups if share_rows([*group, name])), None):
            joined.append(name)
        else:
            groups.append([name])
    return groups


def _render(**values: Any) -> str:
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    # JSON is YAML, and quotes whatever a column's name may hold.
    environment.filters["quoted"] = lambda value: json.dumps(value, ensure_ascii=False)
    template = files("evotab.cli").joinpath("starter.yaml.j2").read_text("utf-8")
    return environment.from_string(template).render(values)
