"""A worker: it answers each call on its standard input with a line, or ends if that job fails."""

import errno
import gc
import os
import subprocess
import sys
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from shutil import which

from evotab.startup import collect_garbage_rarely

# Libraries round differently on different numbers of threads, so each keeps to one.
# They read these as they load, which is why the imports below come late.
os.environ.update(
    dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    VECLIB_MAXIMUM_THREADS="1",
)
# This stops TensorFlow from loading Keras 3, a third of its start-up, which only export needs.
os.environ["TF_USE_LEGACY_KERAS"] = "1"

collect_garbage_rarely()

from filelock import FileLock

from evotab.errors import UserError
from evotab.evaluation.record import Record
from evotab.files import cannot_write, checksum, write_text
from evotab.stages.job import Job, PartDone
from evotab.stages.order import CAUSE, DONE, Call, Order


def carry_out(call: Call) -> None:
    order = Order.open(call.folder)
    job = Job(
        study=order.study,
        stage=order.stage,
        seed=order.seed,
        settings=order.settings,
        save_models=order.save_models,
        threads=call.threads,
        parts=call.parts,
        part=call.part,
    )
    if call.part is None:
        job.clear_earlier_outputs()
    outcome = import_module(f"evotab.stages.{order.stage}").run(job)
    if call.part is not None:
        # A stage that had no work to share, as when it is skipped.
        job.map(str, [])
    Record(
        **dict(outcome),
        study=order.study,
        stage=order.stage,
        fingerprint=order.fingerprint,
        parameters=order.settings,
        provenance=order.provenance | git_commit(),
        files={name: checksum(call.folder / name) for name in sorted(job.written)},
    ).save(call.folder)


@cache
def git_commit() -> dict[str, str]:
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists() or not which("git"):
        return {}
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True)
    return {"commit": head.stdout.decode().strip()} if head.returncode == 0 else {}


def cause_of(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.filename and error.errno != errno.ENOENT:
        return str(cannot_write(error.filename, error))
    traceback.print_exc()
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"


def answer(call: Call) -> None:
    # By descriptor, so that what compiled libraries print reaches the log too.
    with call.log.open("ab") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    # A job can outlive a killed workflow; its successor waits for it here.
    with FileLock(call.folder / f".lock-{call.part}"), suppress(PartDone):
        try:
            carry_out(call)
        except Exception as error:
            cause = cause_of(error)
            write_text(call.folder / CAUSE, cause)
            sys.exit(cause)


if __name__ == "__main__":
    answers = os.dup(sys.stdout.fileno())
    with suppress(KeyboardInterrupt, BrokenPipeError):
        for line in sys.stdin:
            answer(Call.model_validate_json(line))
            os.write(answers, DONE)
            # What survives is mostly the libraries, which later collections may then skip.
            gc.collect()
            gc.freeze()
    # Every file is closed, and taking TensorFlow apart would cost most of a second.
    os._exit(0)
