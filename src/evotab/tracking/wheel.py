"""The part of evotab that predicts, as a small wheel for a logged model to carry.

evotab is on no package index, so a model that asked for it by name could get a stranger's code.
"""

import hashlib
import io
from functools import cache
from importlib.metadata import version
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

SOURCE = Path(__file__).parents[2]
# What that part imports. It needs neither TensorFlow nor Snakemake.
LIBRARIES = (
    *("chardet", "clevercsv", "numba", "numpy", "pandas", "pyarrow", "pydantic"),
    *("python-calamine", "scikit-learn", "scipy", "xlsxwriter"),
)


@cache
def requirements() -> list[str]:
    return [f"{name}=={version(name)}" for name in LIBRARIES]


class OwnModules(ModuleFinder):
    def find_module(self, name: str, path: str | None, parent: Any = None) -> Any:
        """Only ours, though an installed evotab has every other library beside it."""
        if path is None and name != "evotab":
            raise ImportError(name)
        return super().find_module(name, path, parent)


@cache
def prediction_wheel(module: str) -> tuple[str, bytes]:
    """The name and the contents of a wheel with that module and all of ours that it imports."""
    finder = OwnModules([str(SOURCE)])
    finder.import_hook(module)
    paths = sorted(Path(vars(found)["__file__"]) for found in finder.modules.values())
    files = {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in paths}
    # MLflow reuses an environment whose requirements read the same, so the name has a hash.
    release, build = version("evotab"), hashlib.sha256(b"".join(files.values())).hexdigest()[:8]
    info = f"evotab-{release}.dist-info"
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: evotab\nVersion: {release}\n".encode()
    )
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"]).encode()
    with ZipFile(wheel := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return f"evotab-{release}-0{build}-py3-none-any.whl", wheel.getvalue()
