"""evotab run."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from evotab.cli.options import Blank, Decimal, Encoding, Header, Sheet, Sideways, option, reading
from evotab.errors import UserError
from evotab.files import require_usable_folder


class Family(StrEnum):
    networks = "networks"
    rules = "rules"
    clusters = "clusters"


class Effort(StrEnum):
    quick = "quick"
    normal = "normal"
    thorough = "thorough"


class Task(StrEnum):
    numbers = "numbers"
    classes = "classes"


def run(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A table, or the config.yaml of an earlier run.")],
    target: Annotated[list[str] | None, option("A column to predict. Repeatable.", "COL")] = None,
    ignore: Annotated[list[str] | None, option("A column to leave out.", "COL")] = None,
    include: Annotated[list[str] | None, option("A left-out column to put back.", "COL")] = None,
    task: Annotated[Task | None, option("What the targets hold, if not as assumed.")] = None,
    group: Annotated[str | None, option("Keep rows that share this together.", "COL")] = None,
    time: Annotated[str | None, option("Test on later rows: a column, or `rows`.", "COL")] = None,
    test: Annotated[Path | None, option("A second table, to test on.", "FILE")] = None,
    test_sheet: Annotated[str | None, option("The sheet to test on.", "NAME")] = None,
    bounds: Annotated[
        list[str] | None, option("A target's possible values: Yield=0:100.", "COL=LOW:HIGH")
    ] = None,
    only: Annotated[list[Family] | None, option("Run only this family. Repeatable.")] = None,
    effort: Annotated[Effort | None, option("[default: normal]")] = None,
    seed: Annotated[int | None, option("[default: 0]", "N", min=0)] = None,
    out: Annotated[Path | None, option("[default: evotab-NAME, for NAME.xlsx]", "DIR")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the folder's models of other targets.")
    ] = False,
    cores: Annotated[int | None, option("[default: all]", "N", min=1)] = None,
    sheet: Sheet = None,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    blank: Blank = None,
    sideways: Sideways = None,
) -> None:
    """Model a table: networks beside the usual baselines, rules, clusters and a report."""
    from evotab.cli.progress import run_with_progress
    from evotab.cli.seal import refuse_to_lose_targets, settle_config
    from evotab.runner.folder import claim_folder

    if out:
        # Before it is resolved, which turns a reserved name into a device.
        require_usable_folder(out)
    config = file / "config.yaml" if file.is_dir() else file
    if config.suffix.lower() in (".yaml", ".yml"):
        given = {name for name, value in context.params.items() if value not in (None, (), [])}
        if given - {"file", "out", "cores", "replace"}:
            raise UserError(f"With a config, give only --out and --cores. Edit {config} instead.")
        if not config.is_file():
            raise UserError(f"There is no file {config}.")
        workdir = (out or config.parent).resolve()
    else:
        from evotab.cli.starter import Request, starter_config

        workdir = (out or Path(f"evotab-{file.stem}".rstrip(". "))).resolve()
        request = Request(
            file=file,
            reading=reading(sheet, header, encoding, decimal, blank, sideways),
            targets=target or [],
            ignore=ignore or [],
            include=include or [],
            task=task,
            group=group,
            time=time,
            test_file=test,
            test_sheet=test_sheet,
            bounds=bounds or [],
            families=only or list(Family),
            effort=effort or Effort.normal,
            seed=seed or 0,
        )
        text = starter_config(request, workdir)
        claim_folder(workdir)
        if not replace:
            refuse_to_lose_targets(workdir, text)
        config = workdir / "config.yaml"
        if settle_config(config, text) == "edited":
            print(f"Using your edited {config}")
    run_with_progress(config.resolve(), workdir, cores or os.cpu_count() or 1)
