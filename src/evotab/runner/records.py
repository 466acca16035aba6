"""Which records belong to the latest run."""

import json
from pathlib import Path

from pydantic import ValidationError

from evotab.evaluation.record import Record

PLAN = ".plan.json"


def planned_jobs(results: Path) -> dict[Path, str]:
    """The folder and fingerprint of each job that the latest config asks for."""
    if not (results / PLAN).is_file():
        return {}
    plan = json.loads((results / PLAN).read_bytes())
    return {results / folder: fingerprint for folder, fingerprint in plan.items()}


def current_record(folder: Path, fingerprint: str) -> Record | None:
    """The folder's record, if it is whole and comes from that very job."""
    try:
        record = Record.open(folder)
    except (FileNotFoundError, ValidationError):
        return None
    return record if record.fingerprint == fingerprint else None


def current_records(results: Path) -> dict[Path, Record]:
    """The finished stages of the latest config, by folder. Leftovers of others are not here."""
    planned = planned_jobs(results).items()
    return {folder: found for folder, mark in planned if (found := current_record(folder, mark))}
