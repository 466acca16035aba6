"""The configs and tables that the latest run was planned from, and whether they have changed."""

import json
from collections.abc import Mapping
from pathlib import Path

from evotab.files import checksum, write_text

SOURCES = ".sources.json"


def portable(file: Path, workdir: Path) -> str:
    """Relative if it lies in the run's folder, so that the folder can be moved."""
    return (file.relative_to(workdir) if file.is_relative_to(workdir) else file).as_posix()


def write_sources(checksums: Mapping[Path, str], results: Path) -> None:
    named = {portable(file, results.parent): digest for file, digest in checksums.items()}
    write_text(results / SOURCES, json.dumps(named))


def staleness(results: Path) -> list[str]:
    """A warning for each source that was edited since. One that has gone cannot be judged."""
    if not (results / SOURCES).is_file():
        return []
    checksums = json.loads((results / SOURCES).read_bytes())
    return [
        f"Warning: {file} has changed since the last run, which these results are from."
        for name, digest in checksums.items()
        if (file := results.resolve().parent / name).is_file() and checksum(file) != digest
    ]
