"""The code and libraries that a stage runs, so that a change reruns only what uses it."""

import hashlib
import platform
import re
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
LIBRARIES = (
    *("evotab", "keras", "matplotlib", "moocore", "numba", "numpy", "pandas"),
    *("scikit-learn", "scipy", "tensorflow", "tensorflow-cpu"),
)
# Parsing every module would take longer than the rest of a dry run.
IMPORT = re.compile(r"^\s*from evotab((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)
# Files that a package loads by name and not by import.
LOADED = {"report/sections/__init__.py": "*.py", "search/minimise.py": "minimisers/*.py"}
DATA = (".json", ".html", ".css")


@cache
def library_versions() -> dict[str, str]:
    installed = {name: next(iter(distributions(name=name)), None) for name in LIBRARIES}
    versions = {name: found.version for name, found in installed.items() if found}
    return versions | {"python": platform.python_version()}


@cache
def code_hash(stage: str) -> str:
    """Of the stage's module and every file of ours that it reaches."""
    digest = hashlib.sha256()
    for file in sorted(files_of(stage), key=Path.as_posix):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def files_of(stage: str) -> set[Path]:
    found: set[Path] = set()
    waiting = {PACKAGE / "stages" / f"{stage}.py", PACKAGE / "stages" / "__main__.py"}
    while waiting:
        found |= waiting
        waiting = {used for file in waiting for used in _uses(file)} - found
    return found


@cache
def _uses(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    used = [file.with_suffix(ending) for ending in DATA]
    if pattern := LOADED.get(file.relative_to(PACKAGE).as_posix()):
        used += file.parent.glob(pattern)
    for module, names in IMPORT.findall(file.read_text(encoding="utf-8")):
        home = PACKAGE.joinpath(*module.split(".")[1:])
        used += [home.with_suffix(".py"), home / "__init__.py"]
        used += [home / f"{name}.py" for name in re.findall(r"\w+", names) if name.islower()]
    return [path for path in used if path.is_file()]
