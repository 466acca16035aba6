"""Timing side by side, and setting each figure against its target."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Import this module first: the libraries read these as they load.
for _pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_pool}_NUM_THREADS"] = "1"
os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1", TF_CPP_MIN_LOG_LEVEL="3")

ROOT = Path(__file__).parents[1]
RESOURCES = ROOT / "resources"
# For the generated tables in tools/.
sys.path.append(str(ROOT))


def side_by_side(rivals: dict[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    """Each rival's least CPU seconds, warm. They take turns, so that noise hits them alike."""
    seconds = dict.fromkeys(rivals, float("inf"))
    for round_ in range(rounds + 1):
        for name, rival in rivals.items():
            start = time.process_time()
            rival()
            if round_:
                seconds[name] = min(seconds[name], time.process_time() - start)
    return seconds


def judge(
    what: str, value: float, *, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print a figure beside its target."""
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    limits = [f"{sign} {x:g}" for sign, x in ((">=", at_least), ("<=", at_most)) if x is not None]
    print(f"{'met   ' if met else 'MISSED'} {what}: {value:.4g} (target {', '.join(limits)})")
