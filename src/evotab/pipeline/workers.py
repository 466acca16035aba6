"""Processes that run one job after another: loading the libraries costs more than most jobs."""

import os
import subprocess
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn

from evotab.files import write_text
from evotab.stages.order import CAUSE, DONE, Call, part_files

# An idle worker ends when its standard input closes, which happens however the workflow ends.
WORKER = [sys.executable, "-P", "-u", "-X", "utf8", "-m", "evotab.stages"]
Worker = subprocess.Popen[bytes]
_started: list[Worker] = []


def stop_at_once(signal_number: int, *_: object) -> NoReturn:
    """End this process and its workers. A run may stop at any moment, and go on later."""
    for worker in _started:
        worker.kill()
    os._exit(128 + signal_number)


class Workers:
    """Snakemake decides how many are at work, by the jobs and threads that it hands out."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        # By their number of threads, which TensorFlow fixes as it loads.
        self.idle: dict[int, list[Worker]] = defaultdict(list)

    def run(self, call: Call) -> None:
        with self.lock:
            idle = self.idle[call.threads]
            worker = idle.pop() if idle else _start(call)
        assert worker.stdin and worker.stdout
        # A worker that has died gives no answer, which is noticed below.
        with suppress(OSError):
            worker.stdin.write(f"{call.model_dump_json()}\n".encode())
        # A Python may print lines of its own as it starts.
        if not any(line.endswith(DONE) for line in worker.stdout):
            raise _failure(worker, call)
        self.idle[call.threads].append(worker)

    def run_side_by_side(self, call: Call) -> None:
        """With a worker in place of each thread, for work that holds Python's lock."""
        whole = call.model_copy(update={"threads": 1, "parts": call.threads})
        files = part_files(whole.parts)
        parts = [whole.model_copy(update={"part": part}) for part in range(len(files))]
        with ThreadPoolExecutor(whole.parts) as pool:
            list(pool.map(self.run, parts))
        self.run(whole)
        for name in files:
            (call.folder / name).unlink()

    def close(self) -> None:
        while self.idle:
            for worker in self.idle.popitem()[1]:
                worker.communicate()


def _start(call: Call) -> Worker:
    environment = os.environ | {"TF_NUM_INTEROP_THREADS": str(call.threads)}
    with call.log.open("ab") as log:
        pipe = subprocess.PIPE
        worker = subprocess.Popen(
            WORKER, bufsize=0, stdin=pipe, stdout=pipe, stderr=log, env=environment
        )
    _started.append(worker)
    return worker


def _failure(worker: Worker, call: Call) -> subprocess.CalledProcessError:
    worker.communicate()
    if worker.returncode and not (call.folder / CAUSE).exists():
        cause = f"Its process ended abruptly, perhaps for lack of memory. See {call.log.resolve()}"
        write_text(call.folder / CAUSE, cause)
    # Snakemake reports this kind as it does a failed shell command, with no traceback.
    return subprocess.CalledProcessError(worker.returncode or 1, f"evotab {call.folder}")
