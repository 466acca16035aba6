"""The pool of workers. Loading the libraries costs more than most jobs, so each is used again."""

import json
import os
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from typing import BinaryIO, NoReturn

from evotab.runner.spec import Call

COMMAND = [sys.executable, "-P", "-u", "-X", "utf8", "-m", "evotab.runner.worker"]
ANSWER = b"evotab answers: "
ENVIRONMENT = {
    # Libraries round differently on different numbers of threads, so each keeps to one.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    # This stops TensorFlow from loading Keras 3, a third of its start-up. Only export needs it.
    "TF_USE_LEGACY_KERAS": "1",
}

failures: dict[str, str] = {}
"""The cause of each job that failed, by folder."""
_lock = threading.Lock()
# By their number of threads, which TensorFlow fixes as it loads.
_idle: dict[int, list[subprocess.Popen[bytes]]] = defaultdict(list)


def run(call: Call) -> None:
    failures.pop(call.spec.folder, None)
    with _lock:
        worker = _idle[call.threads].pop() if _idle[call.threads] else _start(call)
    assert worker.stdin and worker.stdout
    with suppress(OSError):
        worker.stdin.write(f"{call.model_dump_json()}\n".encode())
        worker.stdin.flush()
    # A worker that has died gives no answer, and a Python may print other lines as it starts.
    answers = (json.loads(line.partition(ANSWER)[2]) for line in worker.stdout if ANSWER in line)
    died = f"Its process ended abruptly, perhaps for lack of memory. See {call.log.resolve()}"
    if cause := next(answers, died):
        worker.communicate()
        fail(call.spec.folder, cause)
    _idle[call.threads].append(worker)


def fail(folder: str, cause: str) -> NoReturn:
    failures[folder] = cause
    # Snakemake reports this kind as it does a failed shell command, with no traceback.
    raise subprocess.CalledProcessError(1, f"evotab {folder}")


def close() -> None:
    while _idle:
        for worker in _idle.popitem()[1]:
            worker.communicate()


def private_stdin() -> BinaryIO:
    """On Windows, loading a library hangs while another thread reads the standard input itself."""
    private = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return private


def _start(call: Call) -> subprocess.Popen[bytes]:
    environment = os.environ | ENVIRONMENT | {"TF_NUM_INTEROP_THREADS": str(call.threads)}
    with call.log.open("ab") as log:
        pipe = subprocess.PIPE
        return subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, stderr=log, env=environment)
