"""What the workflow sends to a worker. It goes as JSON, so users' text never meets a shell."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from evotab.evaluation.record import Stored

RESULTS = Path("results")
LOG = "stage.log"
DRAFT = ".draft"


class JobSpec(Stored):
    """Everything that the results of one stage of one study depend on."""

    study: str
    stage: str
    seed: int = 0
    settings: Any
    save_models: bool = False
    provenance: dict[str, str]
    tables: list[str] = []
    after: dict[str, str]
    """The fingerprint of each job whose outputs it reads, by folder."""

    @property
    def folder(self) -> str:
        """Relative to results/."""
        return Path(self.study, self.stage).as_posix()

    @cached_property
    def fingerprint(self) -> str:
        """A table counts by its name and checksum, so moving it reruns nothing."""
        text = self.model_dump_json()
        for path in self.tables:
            text = text.replace(json.dumps(path, ensure_ascii=False), Path(path).name)
        return hashlib.sha256(text.encode()).hexdigest()

    def shard_files(self, count: int) -> list[Path]:
        """With the fingerprint, so that no job gathers the shards of an abandoned config."""
        names = [f"{self.fingerprint[:12]}-{shard}-of-{count}" for shard in range(count)]
        return [RESULTS / self.folder / DRAFT / name for name in names if count > 1]


class Call(Stored):
    """How to run a job. Nothing here but the spec changes its results."""

    spec: JobSpec
    log: Path
    threads: int = 1
    shards: int = 1
    shard: int | None = None
    """Do only this shard's tasks, and store their results for the call that gathers them."""
    figure: str | None = None
    """Draw only this figure."""
