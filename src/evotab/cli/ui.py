"""evotab ui."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from evotab.cli.options import option
from evotab.errors import UserError

LOOPBACK, USUAL_PORT = "127.0.0.1", 5000


def ui(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The folder of a run.")] = Path(),
    port: Annotated[
        int | None, option(f"[default: {USUAL_PORT}, or else a free one]", "N", min=0, max=65535)
    ] = None,
) -> None:
    """Show a run in MLflow's pages, on this machine only and with nothing sent out."""
    if not (folder / "mlflow.db").is_file():
        advice = "Give the folder that `evotab run` wrote."
        if os.environ.get("MLFLOW_TRACKING_URI"):
            advice = "MLFLOW_TRACKING_URI is set, so runs are logged there instead."
        elif (folder / "results").is_dir():
            advice = "`evotab track` makes it from the results."
        raise UserError(f"There is no mlflow.db in {folder.resolve()}. {advice}")
    with _listener(port) as listener, suppress(KeyboardInterrupt):
        from evotab.tracking.server import serve

        serve(folder, listener, _announce)


def _listener(port: int | None) -> socket.socket:
    for number in (USUAL_PORT, 0) if port is None else (port,):
        with suppress(OSError):
            return socket.create_server((LOOPBACK, number))
    raise UserError(f"Port {number} is in use or not allowed. Give another with --port.")


def _announce(address: str) -> None:
    print(f"MLflow's pages are at {address}\nPress Ctrl-C to stop.", flush=True)
    if sys.stdout.isatty():
        # A browser for the terminal would wait here, before the pages are served.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
