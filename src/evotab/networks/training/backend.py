"""TensorFlow, loaded without its start-up messages and held to one thread."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def _silence() -> Iterator[None]:
    """Its C++ libraries write to the process's standard error before any log level applies."""
    if sys.stderr:
        sys.stderr.flush()
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@contextmanager
def _no_collecting() -> Iterator[None]:
    """The import makes many objects and no garbage. Looking for some takes a fifth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
with _silence(), _no_collecting():
    import tensorflow as tf

    # Sums round differently on several threads, so networks run side by side instead.
    # A program that already uses TensorFlow keeps its own choice.
    with suppress(RuntimeError):
        tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.constant(0.0)

# Every shape of network is traced once, which TensorFlow would report as a mistake.
tf.get_logger().addFilter(lambda record: "retracing" not in record.getMessage())

__all__ = ["tf"]
