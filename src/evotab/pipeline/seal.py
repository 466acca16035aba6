"""Writing a run's config without overwriting what the user has edited."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from evotab.errors import UserError
from evotab.files import write_text

SEAL = "# evotab overwrites this file only while it is unedited: "


def settle_config(file: Path, text: str) -> Literal["written", "edited"]:
    """Write the config, unless the user has edited the one that this same command wrote."""
    if file.exists():
        present = file.read_text(encoding="utf-8", errors="replace")
        sealed = re.search(f"{SEAL}(\\w+)\n?", present)
        if not sealed or sealed[1] != _seal(present.replace(sealed[0], "")):
            if sealed and sealed[1] == _seal(text):
                return "edited"
            raise UserError(
                f"{file} is yours, or you have edited it, so it stays as it is. "
                f'Run it with `evotab run "{file}"`, or give --out another folder.'
            )
    write_text(file, f"{text}{SEAL}{_seal(text)}\n")
    return "written"


def _seal(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
