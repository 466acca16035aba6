"""The evotab command. Each subcommand imports what it needs as it runs, so that --help is quick."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer

from evotab.cli.check import check
from evotab.cli.optimize import optimize
from evotab.cli.options import Blank, Decimal, Encoding, Header, Sheet, Sideways, reading
from evotab.cli.predict import predict
from evotab.cli.run import run
from evotab.cli.tracking import figures, track
from evotab.cli.ui import ui
from evotab.errors import UserError
from evotab.startup import collect_garbage_rarely, require_cpp_runtime

app = typer.Typer(
    help="Evolutionary learning on tables: networks, rules and clusters.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def inspect(
    file: Annotated[Path, typer.Argument(help="Delimited text, a workbook, Parquet or .mat.")],
    sheet: Sheet = None,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    blank: Blank = None,
    sideways: Sideways = None,
) -> None:
    """Show how a table is read: rows, columns, kinds and blanks."""
    from evotab.cli.inspect import inspect

    inspect(file, reading(sheet, header, encoding, decimal, blank, sideways))


for command in (inspect, run, predict, optimize, check, ui, track, figures):
    app.command()(command)


def main() -> None:
    collect_garbage_rarely()
    for stream in (sys.stdout, sys.stderr):
        # A console that lacks a character of a column's name must not end the run.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        require_cpp_runtime()
        app()
    except UserError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}." if error.filename else str(error))
