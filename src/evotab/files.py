"""Writing a file whole or not at all, within Windows' limits, and telling files apart."""

import errno
import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import ParamSpec, TypeVar

from evotab.errors import UserError

P = ParamSpec("P")
T = TypeVar("T")

WINDOWS = sys.platform == "win32"
SECONDS_OF_RETRIES = 5.0
LONGEST_WINDOWS_PATH = 259
RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?|.*[. ]", re.IGNORECASE)
RESERVED_ADVICE = (
    "Windows does not allow con, prn, aux, nul, com1 or lpt1 and the like as a name, "
    "or a dot or space at its end. Choose another name."
)
LENGTH_ADVICE = "Use a folder with a shorter path (--out), or turn on long paths in Windows."


def is_reserved(name: str) -> bool:
    """Whether Windows takes this name for a device, or drops its last character."""
    return bool(RESERVED.fullmatch(name))


def path_fault(path: Path, room: int = 0) -> str | None:
    """Why Windows would refuse this path, or one that is `room` characters longer."""
    if not WINDOWS:
        return None
    if any(is_reserved(part) for part in path.parts if part != ".."):
        return RESERVED_ADVICE
    excess = len(str(path.absolute())) + room - LONGEST_WINDOWS_PATH
    if excess > 0 and not _long_paths_are_on():
        return f"The path is too long for Windows, by {excess} characters. {LENGTH_ADVICE}"
    return None


def require_usable_folder(workdir: Path, study: str = "") -> None:
    """A run's longest paths are MLflow's, and Snakemake's, which spell an output in base 64."""
    if fault := path_fault(workdir, 100 + len(study) * 4 // 3):
        raise UserError(f"Cannot use {workdir}. {fault}")


def _long_paths_are_on() -> bool:
    if sys.platform == "win32":
        import winreg

        name = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
            return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
    return False


def cannot_write(path: Path | str, error: OSError) -> UserError:
    advice = (
        "If another program such as Excel has it open, close it and run the same command again."
    )
    if error.errno == errno.ENAMETOOLONG:
        advice = "Choose a shorter name."
    fault = path_fault(Path(error.filename or path))
    return UserError(f"Cannot write {path}: {error.strerror}. {fault or advice}")


def retrying(action: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
    """Windows refuses to replace or delete what a reader or a virus scanner has open just then."""
    deadline = time.monotonic() + SECONDS_OF_RETRIES
    while WINDOWS and time.monotonic() < deadline:
        try:
            return action(*arguments, **options)
        except PermissionError:
            time.sleep(0.05)
    return action(*arguments, **options)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place once the block has succeeded."""
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            retrying(draft.replace, path)
        finally:
            retrying(draft.unlink, missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
