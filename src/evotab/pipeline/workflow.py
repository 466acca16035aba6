"""What the Snakefile needs: the plan in Snakemake's terms, and what happens around a run."""

import atexit
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from evotab.config.loading import load_config
from evotab.errors import UserError
from evotab.evaluation.record import RECORD
from evotab.pipeline.folder import RESULTS, failures, settle_folder, unfinished
from evotab.pipeline.plan import PlannedJob, make_plan, papers
from evotab.pipeline.workers import Workers, stop_at_once
from evotab.stages.order import ORDER, Call, part_files
from evotab.tracking.follower import follower


class Pipeline:
    def __init__(self, workflow: Any) -> None:
        """workflow: Snakemake's object of that name, which has moved to the working folder."""
        self.workflow = workflow
        workdir = Path.cwd().resolve()
        self.follower = follower(workdir)
        self.workers = Workers()
        self.outdated: list[str] = []
        files = workflow.overwrite_configfiles or [Path(workflow.basedir, "config", "config.yaml")]
        try:
            config = load_config([Path(file) for file in files], workflow.config_settings.config)
            self.papers = papers(config)
            # On a cluster each job reads the Snakefile again, and only looks, as a dry run does.
            runs = workflow.is_main_process and not workflow.output_settings.dryrun
            self.plan = (settle_folder if runs else make_plan)(config, workdir)
        except UserError as error:
            sys.exit(f"Error: {error}")
        if runs:
            atexit.register(self._catch_up)
        elif workflow.output_settings.dryrun:
            # A dry run may remove no record, so outdated jobs get an input that is newer.
            self.outdated = unfinished(self.plan, RESULTS)
            self.change = NamedTemporaryFile(prefix="changed-")  # noqa: SIM115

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

    def sources(self, job: PlannedJob) -> list[str]:
        records = [_file(folder, RECORD) for folder in job.order.after]
        return [*records, self.change.name] if job.folder in self.outdated else records

    def sources_and_parts(self, job: PlannedJob) -> list[str]:
        return [*self.sources(job), *(_file(job.folder, name) for name in part_files(job.parts))]

    def sources_and_order(self, job: PlannedJob) -> list[str]:
        """For an output that has no record of its own."""
        order = _file(job.folder, ORDER)
        return [*self.sources(job), *([order] if Path(order).is_file() else [])]

    def run(self, log: str, threads: int = 1, part: int | None = None) -> None:
        """Carry out the job in whose folder the log lies."""
        folder = Path(log).parent
        job = self.plan[folder.relative_to(RESULTS).as_posix()]
        call = Call(folder=folder, log=Path(log), threads=threads, parts=job.parts, part=part)
        if job.order.stage == "figures":
            self.workers.run_side_by_side(call)
        else:
            self.workers.run(call)

    def start(self) -> None:
        self.follower.start()
        if self.workflow.local_exec:
            # The limit spares a cluster's queue. Here it only wakes the scheduler, once a second
            # for every job that has finished.
            self.workflow.scheduler.job_rate_limiter = None
            # Snakemake's handler takes the scheduler's lock, and hangs if that is held just then.
            signal.signal(signal.SIGTERM, stop_at_once)

    def finish(self) -> None:
        self.workers.close()
        for folder, cause in failures(self.plan, RESULTS).items():
            print(f"{folder} failed: {cause}", file=sys.stderr)
        self.follower.finish()

    def _catch_up(self) -> None:
        """Snakemake calls no handler when there is nothing to do, yet MLflow may lack runs."""
        if self.workflow.executor_plugin:
            self.follower.finish()


def _file(folder: str, name: str) -> str:
    return (RESULTS / folder / name).as_posix()
