"""What the rules call: the plan in Snakemake's terms, and handing a job to a worker."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from evotab.config.loading import Config
from evotab.errors import UserError
from evotab.evaluation.record import RECORD
from evotab.runner import workers
from evotab.runner.folder import claim_folder, lock_folder, write_plan
from evotab.runner.plan import make_plan
from evotab.runner.records import current_record, saved_record
from evotab.runner.spec import RESULTS, Call, JobSpec, shard_files


class Runner:
    """Nothing is written until `start`, which a command that only looks never calls."""

    def __init__(self, workflow: Any, config: Config, tracker: Any) -> None:
        """workflow: Snakemake's object of that name. tracker: logs the records as they appear."""
        self.workflow, self.config, self.tracker = workflow, config, tracker
        self.workdir = Path.cwd().resolve()
        self.plan = make_plan(config, self.workdir)

    def start(self) -> None:
        if not self.workflow.touch:
            try:
                claim_folder(self.workdir)
            except UserError as error:
                sys.exit(f"Error: {error}")
            write_plan(self.plan, self.config, self.workdir)
            self.tracker.start()

    def finish(self) -> None:
        workers.close()
        for folder, cause in workers.failures.items():
            print(f"{folder} failed: {cause}", file=sys.stderr)
        workflow, results = self.workflow, self.workdir / RESULTS
        ran = workflow.executor_plugin and not (workflow.dryrun or workflow.touch)
        records = (current_record(results / n, spec.fingerprint) for n, spec in self.plan.items())
        if ran and workflow.is_main_process and any(records):
            with suppress(UserError):
                lock_folder(self.workdir)
                write_plan(self.plan, self.config, self.workdir)
                self.tracker.finish()

    def spec(self, folder: str) -> JobSpec:
        if folder not in self.plan:
            sys.exit(f"Error: the config asks for no {RESULTS / folder}.")
        return self.plan[folder]

    @cached_property
    def outdated(self) -> set[str]:
        """The jobs whose record is from another spec or lacks a file, and those that follow."""
        found: set[str] = set()
        for name, spec in self.plan.items():
            record = current_record(RESULTS / name, spec.fingerprint)
            whole = record and all((RESULTS / name / file).is_file() for file in record.files)
            if not whole or found & spec.after.keys():
                found.add(name)
        return found

    def force_if_outdated(self, spec: JobSpec, shards: int) -> None:
        """As --forcerun would. Snakemake's own triggers miss a change once .snakemake/ is lost."""
        if spec.folder in self.outdated:
            files = (RESULTS / spec.folder / RECORD, *shard_files(RESULTS / spec.folder, shards))
            self.workflow.dag.forcefiles.update(file.as_posix() for file in files)

    def tables(self, spec: JobSpec) -> list[str]:
        """Snakemake fails a job whose input is dated in the future. Its checksum still counts."""
        return [file for file in spec.tables if (self.workdir / file).stat().st_mtime < time.time()]

    def written(self, folder: str | Path) -> list[str]:
        record = saved_record(RESULTS / folder)
        return [(RESULTS / folder / name).as_posix() for name in record.files] if record else []

    def run(self, log: str, threads: int = 1, **options: Any) -> None:
        """Run the job in whose folder the log lies."""
        spec = self.spec(Path(log).parent.as_posix().removeprefix(f"{RESULTS}/"))
        workers.run(Call(spec=spec, log=Path(log), threads=threads, **options))

    def run_in_processes(self, log: str, count: int) -> None:
        """With a worker in place of each thread, for work that holds Python's lock."""
        files = shard_files(Path(log).parent, count)
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(lambda n: self.run(log, shards=count, shard=n), range(len(files))))
        self.run(log, shards=count)
        for file in files:
            file.unlink()
