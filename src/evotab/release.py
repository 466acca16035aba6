"""Which evotab this is."""

import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from shutil import which


@cache
def release() -> dict[str, str]:
    """Its version and, in a checkout, its commit."""
    checkout, found = Path(__file__).parents[2], {"evotab": version("evotab")}
    if (checkout / ".git").exists() and which("git"):
        head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True)
        found |= {"commit": head.stdout.decode().strip()} if head.returncode == 0 else {}
    return found
