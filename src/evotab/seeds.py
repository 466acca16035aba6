"""Seeds that derive from what is being fitted, never from the order of jobs."""

import hashlib
import json


def derive_seed(seed: int, *labels: str | int) -> int:
    """A 32-bit seed for the work that the labels name, such as a method and a split."""
    key = json.dumps([str(part) for part in (seed, *labels)])
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4], "big")
