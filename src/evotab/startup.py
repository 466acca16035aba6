"""What every process of ours does first."""

import gc


def collect_garbage_rarely() -> None:
    """Loading a large library makes many objects and no garbage, so looking only costs time."""
    gc.set_threshold(200_000)
