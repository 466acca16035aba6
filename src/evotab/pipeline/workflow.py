"""What the Snakefile needs: the plan in Snakemake's terms, and what happens around a run."""

import atexit
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evotab.config.loading import load_config
from evotab.errors import UserError
from evotab.evaluation.record import RECORD
from evotab.pipeline.plan import Plan, PlannedJob, make_plan, papers, write_plan
from evotab.stages.order import CAUSE, ORDER
from evotab.tracking.follower import follower

RESULTS = Path("results")
LOCK = ".lock"


@cache
def claim_folder(workdir: Path) -> FileLock:
    """Keep other runs out until this process ends, however it does."""
    lock = FileLock(workdir / RESULTS / LOCK, thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another run is using {workdir}. Wait for it, or use another folder."
        ) from None
    return lock


def failures(plan: Plan, results: Path) -> dict[str, str]:
    """The cause of each job that failed, by folder."""
    causes = {folder: results / folder / CAUSE for folder in plan}
    return {folder: file.read_text("utf-8") for folder, file in causes.items() if file.is_file()}


class Pipeline:
    def __init__(self, workflow: Any) -> None:
        """workflow: Snakemake's object of that name, in the working folder."""
        self.workflow = workflow
        self.workdir = Path.cwd().resolve()
        files = workflow.overwrite_configfiles or [Path(workflow.basedir, "config", "config.yaml")]
        try:
            config = load_config([Path(file) for file in files], workflow.config_settings.config)
            self.papers = papers(config)
            self.plan = make_plan(config, self.workdir)
            # On a cluster each job reads the Snakefile again.
            if workflow.is_main_process:
                claim_folder(self.workdir)
                write_plan(self.plan, RESULTS)
                atexit.register(self._catch_up)
        except UserError as error:
            sys.exit(f"Error: {error}")

    def of_job(self, stage: str, read: Callable[[PlannedJob], Any]) -> Callable[[Any], Any]:
        """A function of the wildcards, as rules take them, that reads from the planned job."""

        def of_wildcards(wildcards: Any) -> Any:
            folder = Path(wildcards.get("study", ""), stage).as_posix()
            if folder not in self.plan:
                sys.exit(f"Error: the config asks for no {RESULTS / folder}.")
            return read(self.plan[folder])

        return of_wildcards

    def records(self, stage: str) -> list[str]:
        return [_file(name, RECORD) for name, job in self.plan.items() if job.order.stage == stage]

    def start(self) -> None:
        for folder in failures(self.plan, RESULTS):
            (RESULTS / folder / CAUSE).unlink()
        follower(self.workdir).start()

    def finish(self) -> None:
        for folder, cause in failures(self.plan, RESULTS).items():
            print(f"{folder} failed: {cause}", file=sys.stderr)
        follower(self.workdir).finish()

    def _catch_up(self) -> None:
        """Snakemake calls no handler when there is nothing to do, yet MLflow may lack runs."""
        if self.workflow.executor_plugin and not self.workflow.dryrun:
            follower(self.workdir).finish()


def sources(job: PlannedJob) -> list[str]:
    return [_file(job.folder, ORDER), *(_file(folder, RECORD) for folder in job.order.after)]


def sources_and_parts(job: PlannedJob) -> list[str]:
    parts = range(job.parts) if job.parts > 1 else ()
    return [*sources(job), *(_file(job.folder, f".part-{part}") for part in parts)]


def _file(folder: str, name: str) -> str:
    return (RESULTS / folder / name).as_posix()
