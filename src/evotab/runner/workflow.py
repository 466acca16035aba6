"""What the rules call: the plan in Snakemake's terms, and handing a job to a worker."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from evotab.config.loading import Config
from evotab.errors import UserError
from evotab.evaluation.record import RECORD
from evotab.runner import workers
from evotab.runner.folder import claim_folder, write_plan
from evotab.runner.plan import make_plan
from evotab.runner.records import current_record, saved_record
from evotab.runner.spec import RESULTS, Call, JobSpec


class Runner:
    def __init__(self, workflow: Any, config: Config, tracker: Any, is_module: bool) -> None:
        """workflow: Snakemake's object of that name. tracker: logs the records as they appear."""
        self.workflow, self.config, self.tracker = workflow, config, tracker
        self.workdir, self.is_module, self.started = Path.cwd().resolve(), is_module, False
        self.plan = make_plan(config, self.workdir)

    def add_to_graph(self, spec: JobSpec) -> None:
        """Snakemake skips `onstart` in a module and with nothing to do, so a run starts here."""
        workflow = self.workflow
        runs = workflow.executor_plugin and not (workflow.dryrun or workflow.touch)
        if runs and workflow.is_main_process and not self.started:
            try:
                claim_folder(self.workdir, self.plan if self.is_module else None)
                write_plan(self.plan, self.config, self.workdir)
            except UserError as error:
                sys.exit(f"Error: {error}")
            if workflow.local_exec:
                # This limit spares a cluster's queue. Here its timers would take a sixth of a core.
                workflow.scheduling_settings.max_jobs_per_timespan = None
            self.started = True
            self.tracker.start()
        # As --forcerun would. Snakemake's own triggers miss a change once .snakemake/ is lost.
        if spec.folder in self.outdated:
            workflow.dag.forcefiles.add((RESULTS / spec.folder / RECORD).as_posix())

    def finish(self) -> None:
        workers.close()
        for folder, cause in workers.failures.items():
            print(f"{folder} failed: {cause}", file=sys.stderr)
        if self.started:
            self.tracker.finish()

    def spec(self, folder: str) -> JobSpec:
        if folder not in self.plan:
            sys.exit(f"Error: the config asks for no {RESULTS / folder}.")
        return self.plan[folder]

    @cached_property
    def outdated(self) -> set[str]:
        """The jobs that lack a whole record of their spec or are forced, and all that follow."""
        found: set[str] = set()
        forced = [Path(target) for target in self.workflow.dag_settings.forcerun]
        for name, spec in self.plan.items():
            record = current_record(RESULTS / name, spec.fingerprint)
            whole = record and all((RESULTS / name / file).is_file() for file in record.files)
            # A module's rule may have a prefix.
            asked = any(f.parent == RESULTS / name or f.name.endswith(spec.stage) for f in forced)
            if not whole or asked or found & spec.after.keys():
                found.add(name)
        return found

    def written(self, folder: str | Path) -> list[str]:
        record = saved_record(RESULTS / folder)
        return [(RESULTS / folder / name).as_posix() for name in record.files] if record else []

    def run(self, log: str, threads: int = 1, **options: Any) -> None:
        """Run the job in whose folder the log lies."""
        spec = self.spec(Path(log).parent.as_posix().removeprefix(f"{RESULTS}/"))
        workers.run(Call(spec=spec, log=Path(log), threads=threads, **options))

    def run_in_processes(self, log: str, count: int) -> None:
        """With a worker in place of each thread, for work that holds Python's lock."""
        with ThreadPoolExecutor(count) as pool:
            shards = range(count if count > 1 else 0)
            list(pool.map(lambda shard: self.run(log, shards=count, shard=shard), shards))
        self.run(log, shards=count)
