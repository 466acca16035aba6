"""Reading a results folder: which records the latest run asked for, and which of them it has."""

import json
from pathlib import Path

from pydantic import ValidationError

from evotab.evaluation.record import Record
from evotab.files import checksum

PLAN = ".plan.json"
SOURCES = ".sources.json"


def planned_jobs(results: Path) -> dict[Path, str]:
    """The folder and fingerprint of each job."""
    plan = json.loads((results / PLAN).read_bytes()) if (results / PLAN).is_file() else {}
    return {results / folder: fingerprint for folder, fingerprint in plan.items()}


def saved_record(folder: Path) -> Record | None:
    try:
        return Record.open(folder)
    except (FileNotFoundError, NotADirectoryError, ValidationError):
        return None


def current_record(folder: Path, fingerprint: str) -> Record | None:
    record = saved_record(folder)
    return record if record and record.fingerprint == fingerprint else None


def current_records(results: Path) -> dict[Path, Record]:
    planned = planned_jobs(results).items()
    return {folder: found for folder, mark in planned if (found := current_record(folder, mark))}


def staleness(results: Path) -> list[str]:
    """A warning for each config or table that was edited since the run."""
    sources = json.loads((results / SOURCES).read_bytes()) if (results / SOURCES).is_file() else {}
    return [
        f"Warning: {file} has changed since the last run, which these results are from."
        for name, digest in sources.items()
        if (file := results.resolve().parent / name).is_file() and checksum(file) != digest
    ]
