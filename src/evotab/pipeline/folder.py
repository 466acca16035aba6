"""The results folder: making it ours, and bringing it into line with a plan."""

import json
import time
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from evotab.config.loading import Config
from evotab.errors import UserError
from evotab.evaluation.record import RECORD
from evotab.files import write_text
from evotab.pipeline.plan import Plan, make_plan
from evotab.pipeline.sources import write_sources
from evotab.runner.records import PLAN, current_record
from evotab.stages.order import CAUSE, ORDER, PART

RESULTS = Path("results")
LOCK = ".lock"


@cache
def claim_folder(workdir: Path) -> FileLock:
    """Keep other runs out until this process ends, however it does."""
    results = workdir / RESULTS
    found = {path.name for path in results.glob("*")} - {"expected.csv", ".DS_Store", LOCK}
    if workdir.is_file() or results.is_file() or (found and PLAN not in found):
        raise UserError(f"evotab did not write {results}. Run it in another folder.")
    lock = FileLock(results / LOCK, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another run is using {workdir}. Wait for it, or use another folder."
        ) from None
    if not (results / PLAN).exists():
        write_text(results / PLAN, "{}")
    return lock


def unfinished(plan: Plan, results: Path) -> list[str]:
    """The jobs that lack a whole record of their own, or any of its files, or follow such a job.

    Files' dates play no part, since copies, backups and other clocks make them lie.
    """
    found: list[str] = []
    for name, job in plan.items():
        record = current_record(results / name, job.fingerprint)
        whole = record and all((results / name / file).is_file() for file in record.files)
        if not whole or not job.order.after.keys().isdisjoint(found):
            found.append(name)
    return found


def settle_folder(config: Config, workdir: Path) -> Plan:
    """Claim the folder and ready it for the config's jobs. Doing it again changes nothing."""
    plan = make_plan(config, workdir)
    claim_folder(workdir)
    _write_plan(plan, workdir / RESULTS)
    write_sources(config.checksums, workdir / RESULTS)
    return plan


def _write_plan(plan: Plan, results: Path) -> None:
    """Give each unfinished job its order and remove its record, so that Snakemake runs it."""
    for name in unfinished(plan, results):
        folder = results / name
        for stale in (folder / RECORD, folder / CAUSE, *folder.glob(f"{PART}*")):
            stale.unlink(missing_ok=True)
    for name, job in plan.items():
        order, record = results / name / ORDER, results / name / RECORD
        # Snakemake refuses an output that seems older than its input.
        if record.is_file() and record.stat().st_mtime > time.time():
            record.touch()
        if not order.is_file() or order.read_bytes() != job.order.text.encode():
            write_text(order, job.order.text)
    write_text(results / PLAN, json.dumps({name: job.fingerprint for name, job in plan.items()}))


def failures(plan: Plan, results: Path) -> dict[str, str]:
    """The cause of each job that failed, by folder."""
    causes = {folder: results / folder / CAUSE for folder in plan}
    return {folder: file.read_text("utf-8") for folder, file in causes.items() if file.is_file()}
