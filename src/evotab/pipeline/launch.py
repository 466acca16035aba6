"""Starting the workflow in a folder of the user's, without harming what is there."""

import hashlib
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Literal

from evotab.errors import UserError
from evotab.files import write_text
from evotab.pipeline.folder import RESULTS

PACKAGE = Path(__file__).parents[1]
WORKFLOW_LOG = "workflow.log"
SEAL = "# evotab overwrites this file only while it is unedited: "


def snakefile() -> Path:
    """The one in the wheel or, in a checkout, the one at its root."""
    bundled = PACKAGE / "bundled" / "Snakefile"
    return bundled if bundled.is_file() else PACKAGE.parents[1] / "Snakefile"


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


def run_workflow(config: Path, workdir: Path, cores: int) -> bool:
    """Snakemake runs in this process, so that it ends when this does. Its talk goes to a log."""
    from snakemake.cli import args_to_api, parse_args

    # Our own lock stands in for Snakemake's, which a killed run leaves behind.
    flags = ["--rerun-incomplete", "--nolock", "--keep-going", "--scheduler", "greedy"]
    places = ["--snakefile", snakefile(), "--directory", workdir, "--configfile", config]
    arguments = [*flags, "--workflow-profile", "none", "--cores", cores, *places]
    with (
        (workdir / RESULTS / WORKFLOW_LOG).open("w", encoding="utf-8") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        parser, parsed = parse_args([str(argument) for argument in arguments])
        return bool(args_to_api(parsed, parser))
