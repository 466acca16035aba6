"""The code and the libraries that a stage imports, so that a change reruns only what uses it."""

import hashlib
import platform
import re
import sys
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Parsing every module would take longer than the rest of a dry run.
IMPORT = re.compile(r"^ *(?:import (\w+)|from (\w+)([.\w]*) import (\([^)]*\)|.*))", re.MULTILINE)
# Files that a package loads by name and not by import.
LOADED = {"report/sections/__init__.py": "*.py", "search/minimise.py": "minimisers/*.py"}
# What an import runs, where that is not just the distribution of the same name.
DISTRIBUTIONS = {
    "matplotlib": ("matplotlib", "noto-cjk-sans-jp-regular"),
    "numba": ("numba", "llvmlite"),
    "pandas": ("pandas", "pyarrow"),
    "PIL": ("pillow",),
    "ruamel": ("ruamel.yaml",),
    "sklearn": ("scikit-learn",),
    "tensorflow": ("tensorflow", "tensorflow-cpu"),
}


@cache
def versions_of(stage: str) -> dict[str, str]:
    """A hash of every file of ours that the stage reaches, and their libraries' versions."""
    files: set[Path] = set()
    waiting = {PACKAGE / "stages" / f"{stage}.py"}
    while waiting:
        files |= waiting
        waiting = {used for file in waiting for used in imports_of(file)[0]} - files
    code = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files, key=Path.as_posix)))
    versions = {"code": code.hexdigest()[:16], "python": platform.python_version()}
    for library in sorted({name for file in files for name in imports_of(file)[1]}):
        versions |= installed(library)
    return versions


@cache
def installed(library: str) -> dict[str, str]:
    names = DISTRIBUTIONS.get(library, [library])
    found = {name: next(iter(distributions(name=name)), None) for name in names}
    return {name: one.version for name, one in found.items() if one}


@cache
def imports_of(file: Path) -> tuple[list[Path], set[str]]:
    """Our files and the other libraries."""
    if file.suffix != ".py":
        return [], set()
    ours, libraries = [file.with_suffix(ending) for ending in (".json", ".html", ".css")], set()
    if pattern := LOADED.get(file.relative_to(PACKAGE).as_posix()):
        ours += file.parent.glob(pattern)
    for whole, library, module, names in IMPORT.findall(file.read_text(encoding="utf-8")):
        libraries.add(whole or library)
        if library == "evotab":
            home = PACKAGE.joinpath(*module.split("."))
            ours += [home.with_suffix(".py"), home / "__init__.py"]
            ours += [home / f"{name}.py" for name in re.findall(r"\w+", names) if name.islower()]
    libraries -= {"evotab", *sys.stdlib_module_names}
    return [path for path in ours if path.is_file()], libraries
