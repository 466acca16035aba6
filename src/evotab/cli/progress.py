"""Running the workflow while telling a person how it goes, and how it ended."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

from evotab.cli.launch import WORKFLOW_LOG, run_workflow
from evotab.config.loading import load_config
from evotab.errors import UserError
from evotab.evaluation.facts import ReportFacts
from evotab.evaluation.record import Record
from evotab.runner.folder import claim_folder, write_plan
from evotab.runner.plan import Plan, make_plan
from evotab.runner.records import current_record, current_records
from evotab.runner.spec import RESULTS
from evotab.runner.workers import failures
from evotab.tracking.follower import follower

SECONDS_BETWEEN_LOOKS = 0.25
KEPT = "The finished stages are kept; the same command goes on from there."
DOING = {
    "prepare": "Reading the table",
    "baseline": "Fitting the baselines",
    "initialize": "Evolving starting weights",
    "finetune": "Training from evolved weights",
    "model": "Fitting the default network",
    "structure": "Searching structures",
    "rules": "Mining rules",
    "clusters": "Finding clusters",
    "objectives": "Comparing objectives",
    "control": "Tuning controllers",
    "figures": "Drawing figures",
    "report": "Writing the report",
}


def run_with_progress(config: Path, workdir: Path, cores: int) -> None:
    loaded = load_config([config])
    plan = make_plan(loaded, workdir)
    claim_folder(workdir)
    write_plan(plan, loaded, workdir)
    results = workdir / RESULTS
    console = Console(file=sys.stdout, markup=False, highlight=False, emoji=False, soft_wrap=True)
    # MLflow loads while Snakemake does and the table is read, when a core is free.
    follower(workdir).start()
    progress = Progress(plan, results, console)
    progress.start()
    signal.signal(signal.SIGINT, lambda *_: _interrupt(progress))
    try:
        succeeded = run_workflow(config, workdir, cores)
    finally:
        progress.stop()
    follower(workdir).finish()
    if not succeeded:
        raise UserError(_what_failed(results, progress))
    facts = ReportFacts.of(Record.open(results / "report"))
    for study, sentences in facts.summary.items():
        console.print(f"\n{study}", style="bold")
        for sentence in sentences:
            console.print(f"  {sentence}")
    console.print(f"\nReport:   {results / 'report.html'}")
    console.print(f"To share: {results / facts.for_sharing}")
    console.print(f"Settings: {config}")


def _interrupt(progress: "Progress") -> None:
    """Not by an exception, which would break Snakemake's event loop with a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    progress.stop()
    progress.console.print(f"Stopped. {KEPT}")
    # The workers end with this process.
    os._exit(128 + signal.SIGINT)


def _what_failed(results: Path, progress: "Progress") -> str:
    log = results / WORKFLOW_LOG
    lines = [f"{progress.title(folder)} failed: {cause}" for folder, cause in failures.items()]
    # Or the workflow would repeat them as it exits.
    failures.clear()
    if not lines:
        said = log.read_text(encoding="utf-8").splitlines()
        faults = [line.strip() for line in said if "[Errno" in line or "[WinError" in line]
        lines = [f"The run stopped. {faults[-1] if faults else ''}".strip(), f"Its log is {log}"]
    if (results / "report.html").is_file():
        lines.append(f"{results / 'report.html'} is from an earlier run.")
    if current_records(results):
        lines.append(KEPT)
    return "\n".join(lines)


class Progress(threading.Thread):
    """Follows the jobs by the files that they write."""

    def __init__(self, plan: Plan, results: Path, console: Console) -> None:
        super().__init__(daemon=True)
        self.plan, self.results, self.console = plan, results, console
        self.began = time.time()
        self.stopping = threading.Event()
        self.waiting = [f for f in plan if not f.startswith("papers/") and not self._is_done(f)]
        self.total = len(self.waiting)

    def title(self, folder: str) -> str:
        spec = self.plan[folder]
        several = len({job.study for job in self.plan.values()} - {""}) > 1
        study = f" ({spec.study})" if several and spec.study else ""
        return f"{DOING[spec.stage]}{study}"

    def run(self) -> None:
        with self.console.status("Starting") as status:
            while not self.stopping.wait(SECONDS_BETWEEN_LOOKS):
                self._announce()
                running = [self.title(folder) for folder in self.waiting if self._has_begun(folder)]
                status.update(Text(", ".join(running) or "Working"))
            self._announce()

    def stop(self) -> None:
        self.stopping.set()
        self.join()

    def _announce(self) -> None:
        for folder in [folder for folder in self.waiting if self._is_done(folder)]:
            self.waiting.remove(folder)
            count = f"{self.total - len(self.waiting)}/{self.total}"
            self.console.print(f"[{count}] {self.title(folder)}: done at {self._seconds():.0f} s")
            if self.plan[folder].stage == "prepare":
                for note in Record.open(self.results / folder).notes:
                    self.console.print(f"      {note}")

    def _seconds(self) -> float:
        return time.time() - self.began

    def _is_done(self, folder: str) -> bool:
        return bool(current_record(self.results / folder, self.plan[folder].fingerprint))

    def _has_begun(self, folder: str) -> bool:
        logs = (self.results / folder).glob("*.log")
        # Snakemake removes a job's old log as it starts.
        with suppress(FileNotFoundError):
            return any(log.stat().st_mtime >= self.began for log in logs)
        return True
