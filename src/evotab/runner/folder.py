"""Writing to a results folder."""

import json
import shutil
import time
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from evotab.config.loading import Config
from evotab.errors import UserError
from evotab.evaluation.record import RECORD, Record
from evotab.files import require_usable_folder, retrying, write_text
from evotab.runner.plan import Plan, portable
from evotab.runner.records import PLAN, SOURCES, saved_record
from evotab.runner.spec import RESULTS

REPORT_FILES = ("report.html", "report-without-rows.html", "metrics.csv", "claims.csv")


def claim_folder(workdir: Path, plan: Plan | None = None) -> None:
    """With a plan, results/ may hold other files too, as long as the plan replaces none."""
    require_usable_folder(workdir)
    results = workdir / RESULTS
    found = {path.name for path in results.glob("*")} - {"expected.csv", ".DS_Store", ".lock"}
    if plan:
        found &= {PLAN, *REPORT_FILES, *(Path(folder).parts[0] for folder in plan)}
    if workdir.is_file() or results.is_file() or (found and PLAN not in found):
        raise UserError(f"evotab did not write {results}. Run it in another folder.")
    _lock(workdir)
    if PLAN not in found:
        write_text(results / PLAN, "{}")


@cache
def _lock(workdir: Path) -> FileLock:
    """Unlike Snakemake's lock, this one does not outlive a killed run."""
    lock = FileLock(workdir / RESULTS / ".lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(f"Another run is using {workdir}. Wait, or use another folder.") from None
    return lock


def write_plan(plan: Plan, config: Config, workdir: Path) -> None:
    """Tell the other commands which records count, and which files they come from."""
    require_usable_folder(workdir, max((name.partition("/")[0] for name in plan), key=len))
    results = workdir / RESULTS
    sources = {portable(file, workdir): digest for file, digest in config.checksums.items()}
    write_text(results / SOURCES, json.dumps(sources))
    write_text(results / PLAN, json.dumps({name: job.fingerprint for name, job in plan.items()}))
    # Snakemake fails a job whose input is dated in the future, as after a copy from another clock.
    for file in (file for folder in plan for file in (results / folder).glob("*")):
        if file.stat().st_mtime > time.time():
            file.touch()


def publish(record: Record, draft: Path, folder: Path) -> None:
    """Put a finished job's files in place of the earlier ones, and its record last."""
    old = earlier.files if (earlier := saved_record(folder)) else {}
    # A file that Excel holds must stop this before anything has changed.
    for name in {*old, *record.files}:
        if (folder / name).exists():
            retrying((folder / name).open, "ab").close()
    for name in (*(old.keys() - record.files), RECORD):
        retrying((folder / name).unlink, missing_ok=True)
    for name in record.files:
        retrying((draft / name).replace, folder / name)
    record.save(folder)
    shutil.rmtree(draft.parent, ignore_errors=True)
