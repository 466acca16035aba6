"""The one process that writes to MLflow while a workflow runs.

It logs records as they appear, and once more when its standard input closes, which happens
however the workflow ends. The workflow itself never waits for MLflow to load or answer.
"""

import os
import signal
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path

from evotab.errors import UserError
from evotab.runner.workers import private_stdin
from evotab.startup import collect_garbage_rarely

SECONDS_BETWEEN_LOOKS = 0.5


class Follower:
    def __init__(self, workdir: Path) -> None:
        self.workdir = workdir
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if not self.process:
            command = [sys.executable, "-P", "-m", __name__]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, cwd=self.workdir)

    def finish(self) -> None:
        self.start()
        if self.process and self.process.returncode is None:
            self.process.communicate()


@cache
def follower(workdir: Path) -> Follower:
    return Follower(workdir)


def follow(workdir: Path) -> None:
    workflow = threading.Thread(target=private_stdin().read, daemon=True)
    workflow.start()
    from evotab.tracking.track import Tracker

    try:
        tracker = Tracker(workdir)
        while workflow.is_alive():
            tracker.track()
            workflow.join(SECONDS_BETWEEN_LOOKS)
        tracker.track()
    except UserError as error:
        print(f"Warning: {error}", file=sys.stderr)


if __name__ == "__main__":
    # Ctrl-C ends it without a traceback; a run left half logged is replaced the next time.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    collect_garbage_rarely()
    follow(Path.cwd())
    # The workflow is waiting, and taking MLflow apart would only keep it.
    os._exit(0)
