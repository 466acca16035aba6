"""Writing a run's config without losing the user's edits, or a model of another target."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from ruamel.yaml import YAML

from evotab.errors import UserError
from evotab.files import write_text
from evotab.names import quoted
from evotab.runner.records import planned_jobs, saved_record
from evotab.runner.spec import RESULTS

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


def refuse_to_lose_targets(workdir: Path, text: str) -> None:
    """Before the config in `text` takes the place of the one that the folder's models came from."""
    studies = YAML(typ="safe").load(text)["studies"]
    wanted = {target for study in studies for target in study["table"]["targets"]}
    modelled = [
        target
        for folder in planned_jobs(workdir / RESULTS)
        if (record := saved_record(folder)) and any("model" in m.files for m in record.methods)
        if (prepared := saved_record(folder.with_name("prepare")))
        for target in prepared.parameters["table"]["targets"]
    ]
    if lost := list(dict.fromkeys(target for target in modelled if target not in wanted)):
        raise UserError(
            f"{workdir} holds a model of {quoted(lost)}, which this run would replace. "
            "Give --out another folder, or add --replace."
        )


def _seal(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
