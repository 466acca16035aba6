"""What the workflow hands to a worker, and the files that they both know."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from evotab.evaluation.record import Stored

ORDER = ".order.json"
LOG = "stage.log"
CAUSE = "error.txt"
PART = ".part-"
DONE = b"done\n"


def part_files(parts: int) -> list[str]:
    """Where each part leaves its share of a stage's work. Work that is not dealt out has none."""
    return [f"{PART}{part}" for part in range(parts)] if parts > 1 else []


class Order(Stored):
    """All that a job's results depend on. It travels as a file, so users' text meets no shell."""

    study: str
    stage: str
    seed: int = 0
    settings: Any
    save_models: bool = False
    provenance: dict[str, str]
    tables: list[str] = []
    """The data files, as the settings name them."""
    after: dict[str, str]
    """The fingerprint of each job whose outputs it reads, by folder."""

    @cached_property
    def text(self) -> str:
        return self.model_dump_json(indent=1)

    @cached_property
    def fingerprint(self) -> str:
        """A table counts by its name and checksum, so moving it reruns nothing."""
        text = self.text
        for path in self.tables:
            text = text.replace(json.dumps(path, ensure_ascii=False), Path(path).name)
        return hashlib.sha256(text.encode()).hexdigest()

    @classmethod
    def open(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / ORDER).read_bytes())


class Call(Stored):
    """Asks a worker to carry out the order in a folder. Nothing here changes the results."""

    folder: Path
    log: Path
    threads: int = 1
    parts: int = 1
    part: int | None = None
