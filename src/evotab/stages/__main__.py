"""A worker: it answers each call on its standard input with a line, or ends if that job fails."""

import errno
import gc
import os
import pickle
import subprocess
import sys
import traceback
from contextlib import suppress
from functools import cache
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
from evotab.stages.job import Job
from evotab.stages.order import CAUSE, DONE, Call, Order, part_files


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
    )
    steps, files = job.steps(), [call.folder / name for name in part_files(call.parts)]
    if call.part is not None:
        results = job.run_tasks(steps.tasks[call.part :: call.parts])
        files[call.part].write_bytes(pickle.dumps((results, job.written)))
        return
    results = [None] * len(steps.tasks) if files else job.run_tasks(steps.tasks)
    for part, file in enumerate(files):
        results[part :: call.parts], written = pickle.loads(file.read_bytes())
        job.written += written
    outcome = steps.gather(results)
    manifest = call.folder / ".written"
    earlier = manifest.read_text("utf-8").splitlines() if manifest.exists() else []
    for name in {CAUSE, *earlier} - {*job.written}:
        (call.folder / name).unlink(missing_ok=True)
    write_text(manifest, "\n".join(job.written))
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
    with FileLock(call.folder / f".lock-{call.part}"):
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
