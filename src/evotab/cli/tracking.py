"""evotab track, and evotab figures."""

from contextlib import chdir
from pathlib import Path
from typing import Annotated

import typer

from evotab.errors import UserError
from evotab.names import counted


def track(
    folder: Annotated[Path, typer.Argument(help="The folder that holds results/.")] = Path(),
) -> None:
    """Log to MLflow whatever it lacks, without computing anything again."""
    from evotab.runner.records import current_records

    if not current_records(folder / "results"):
        raise UserError(f"There are no finished stages in {folder.resolve() / 'results'}.")
    from evotab.tracking.track import Tracker

    # As in a run, where a relative MLFLOW_TRACKING_URI starts from this folder.
    with chdir(folder):
        count = Tracker(Path.cwd()).track()
    print(f"Logged {counted(count, 'stage')}." if count else "MLflow lacks nothing.")


def figures(
    run_id: Annotated[str, typer.Argument(help="The MLflow run of any stage or method.")],
    folder: Annotated[Path, typer.Option(help="The folder that holds mlflow.db.")] = Path(),
    out: Annotated[
        Path | None, typer.Option(help="A new or empty folder. [default: figures-RUN_ID]")
    ] = None,
    style: Annotated[
        Path | None, typer.Option(help="A config file whose `style` to draw in.")
    ] = None,
) -> None:
    """Draw a run's figures again, from what MLflow holds alone."""
    from evotab.config.loading import read_config_file

    out = out or Path(f"figures-{run_id[:8]}")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UserError(f"{out} is not empty. Give --out a new folder.")
    look = read_config_file(style).style if style else None
    from evotab.tracking.redraw import redraw

    items = redraw(run_id, folder, out, look)
    print(f"Drew {sum(item.kind == 'chart' for item in items)} figures in {out}")
