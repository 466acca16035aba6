"""A worker: it runs one call after another, and ends at once when the workflow does."""

import errno
import gc
import json
import os
import pickle
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, BinaryIO

from evotab.errors import UserError
from evotab.evaluation.record import Record
from evotab.files import cannot_write, checksum, replacing
from evotab.release import release
from evotab.runner.folder import publish
from evotab.runner.spec import DRAFT, RESULTS, Call
from evotab.runner.workers import ANSWER, private_stdin
from evotab.stages.job import Job
from evotab.startup import collect_garbage_rarely


def carry_out(call: Call) -> None:
    spec, folder = call.spec, RESULTS / call.spec.folder
    # Two levels down, since the report writes beside its own folder.
    draft, shards = folder / DRAFT / "new", spec.shard_files(call.shards)
    own: dict[str, Any] = {"threads": call.threads, "shards": call.shards, "draft": draft}
    job = Job(spec.study, spec.stage, spec.seed, spec.settings, RESULTS, spec.save_models, **own)
    if call.figure:
        from evotab.stages.figures import draw_one

        return draw_one(job, call.figure)
    draft.mkdir(parents=True, exist_ok=True)
    steps = job.steps()
    if call.shard is not None:
        results = job.run_tasks(steps.tasks[call.shard :: call.shards])
        with replacing(shards[call.shard]) as file:
            file.write_bytes(pickle.dumps((results, job.written)))
        return None
    results = [None] * len(steps.tasks) if shards else job.run_tasks(steps.tasks)
    for shard, file in enumerate(shards):
        results[shard :: call.shards], written = pickle.loads(file.read_bytes())
        job.written += written
    record = Record(
        **dict(job.gather(steps, results)),
        study=spec.study,
        stage=spec.stage,
        fingerprint=spec.fingerprint,
        parameters=spec.settings,
        provenance=spec.provenance | release(),
        files={name: checksum(draft / name) for name in sorted(job.written)},
    )
    return publish(record, draft, folder)


def failure_of(call: Call) -> str:
    """Run it, and return the cause if it fails."""
    # By descriptor, so that what compiled libraries print reaches the log too.
    with call.log.open("ab") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    try:
        carry_out(call)
    except UserError as error:
        return str(error)
    except Exception as error:
        traceback.print_exc()
        if isinstance(error, OSError) and error.filename and error.errno != errno.ENOENT:
            return str(cannot_write(error.filename, error))
        return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
    return ""


def listen(requests: BinaryIO, calls: SimpleQueue[bytes]) -> None:
    for line in requests:
        calls.put(line)
    os._exit(0)


if __name__ == "__main__":
    collect_garbage_rarely()
    answers, calls = os.dup(sys.stdout.fileno()), SimpleQueue[bytes]()
    threading.Thread(target=listen, args=[private_stdin(), calls], daemon=True).start()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        while True:
            print(cause := failure_of(Call.model_validate_json(calls.get())), end="")
            os.write(answers, ANSWER + json.dumps(cause).encode() + b"\n")
            # What survives is mostly the libraries, which later collections may then skip.
            gc.collect()
            gc.freeze()
    os._exit(1)
