"""Install the locked environment into .venv, and run a command in it. It needs only pip.

python bootstrap.py snakemake --cores 2
python bootstrap.py pytest
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# uv goes into a folder of its own, since many systems forbid pip to touch their Python.
TOOLS = ROOT / ".tools"


def find_uv() -> Path | None:
    return next(
        (path for name in ("uv", "uv.exe") for path in TOOLS.glob(f"*/{name}") if path.is_file()),
        None,
    )


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit("evotab needs Python 3.11, 3.12 or 3.13.")
    if not find_uv():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(TOOLS), "uv"]
        if subprocess.call(pip):
            sys.exit("pip could not install uv.")
    # Once it is installed, uv has nothing to say but that it has checked.
    quiet = ["--quiet"] if (ROOT / ".venv").exists() else []
    # --frozen installs what uv.lock names, whichever package index this machine is set to use.
    run = [str(find_uv()), "run", "--frozen", *quiet, "--project", str(ROOT), *sys.argv[1:]]
    return subprocess.call(run, env={"UV_PYTHON": sys.executable, **os.environ})


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
