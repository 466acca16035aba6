"""TensorFlow, loaded without its start-up messages and run on one thread."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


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
    """Pause garbage collection, which takes a fifth of the import's time and frees nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Without this, the first session's thread would be the only one for the whole process.
os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "true")
with _silence(), _no_collecting():
    import tensorflow as tf

    # Sums round differently on several threads, so networks run side by side instead.
    ONE_THREAD = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=1,
        inter_op_parallelism_threads=1,
        use_per_session_threads=True,
    )
    # Grappler would reorder the sums of a loop that XLA optimises anyway.
    ONE_THREAD.graph_options.rewrite_options.disable_meta_optimizer = True
    # The first session prints, and settles whether threads are shared.
    tf.compat.v1.Session(graph=tf.Graph(), config=ONE_THREAD).close()

IN_CALLING_THREAD = tf.compat.v1.RunOptions(inter_op_thread_pool=-1)


class Program:
    """A function of tensors, traced once and then called with arrays, in any nesting.

    It has a session of its own. So it leaves the settings of the user's TensorFlow alone, and what
    XLA compiled for it is freed with it.
    """

    def __init__(self, function: Callable, *specs: Any) -> None:
        """specs: a `tf.TensorSpec` for each array."""
        with tf.Graph().as_default() as graph:
            arguments = tf.nest.map_structure(
                lambda spec: spec and tf.compat.v1.placeholder(spec.dtype, spec.shape), specs
            )
            self._results = function(*arguments)
        self._arguments = [part for part in tf.nest.flatten(arguments) if part is not None]
        self._session = tf.compat.v1.Session(graph=graph, config=ONE_THREAD)

    def __call__(self, *arguments: Any) -> Any:
        arrays = [part for part in tf.nest.flatten(arguments) if part is not None]
        feeds = dict(zip(self._arguments, arrays, strict=True))
        return self._session.run(self._results, feeds, IN_CALLING_THREAD)


__all__ = ["Program", "tf"]
