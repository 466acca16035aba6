"""Run one job: `python -m evotab.stages OUTPUT`. The workflow has put its order beside that."""

import argparse
import errno
import gc
import hashlib
import os
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path
from shutil import which

# Libraries round differently on different numbers of threads, so each keeps to one.
# They read these as they load, which is why the imports below come late.
os.environ.update(
    dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    VECLIB_MAXIMUM_THREADS="1",
)
# This stops TensorFlow from loading Keras 3, a third of its start-up, which only export needs.
os.environ["TF_USE_LEGACY_KERAS"] = "1"

# Loading a large library makes many objects and no garbage, so looking for some only costs time.
gc.set_threshold(200_000)

from filelock import FileLock

from evotab.errors import UserError
from evotab.evaluation.record import RECORD, Record
from evotab.files import cannot_write, checksum, write_text
from evotab.stages.job import WRITTEN, Job
from evotab.stages.order import CAUSE, ORDER, Order


def run_order(folder: Path, threads: int, parts: int, part: int | None) -> None:
    text = (folder / ORDER).read_bytes()
    order = Order.model_validate_json(text)
    job = Job(
        study=order.study,
        stage=order.stage,
        seed=order.seed,
        settings=order.settings,
        save_models=order.save_models,
        threads=threads,
        parts=parts,
        part=part,
    )
    if part is None:
        clear_outputs(folder)
    outcome = import_module(f"evotab.stages.{order.stage}").run(job)
    if part is not None:
        # A stage that had no work to share, as when it is skipped.
        job.map(str, [])
    Record(
        **dict(outcome),
        study=order.study,
        stage=order.stage,
        fingerprint=hashlib.sha256(text).hexdigest(),
        parameters=order.settings,
        provenance=order.provenance | git_commit(),
        files={name: checksum(folder / name) for name in job.written},
    ).save(folder)


def clear_outputs(folder: Path) -> None:
    """Remove what an earlier job wrote here, whether or not it finished, and nothing else."""
    manifest = folder / WRITTEN
    written = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
    for name in (RECORD, *written, WRITTEN):
        (folder / name).unlink(missing_ok=True)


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda output: Path(output).parent, metavar="OUTPUT")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--parts", type=int, default=1)
    parser.add_argument("--part", type=int)
    arguments = parser.parse_args()
    os.environ["TF_NUM_INTEROP_THREADS"] = str(arguments.threads)
    # A job can outlive a killed workflow; its successor waits for it here.
    with FileLock(arguments.folder / f".lock-{arguments.part}"):
        try:
            run_order(**vars(arguments))
        except Exception as error:
            cause = cause_of(error)
            write_text(arguments.folder / CAUSE, cause)
            sys.exit(cause)


if __name__ == "__main__":
    main()
    # Every file is closed, and taking TensorFlow apart would cost most of a second.
    sys.stdout.flush()
    os._exit(0)
