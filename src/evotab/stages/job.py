"""One stage of one study, as the stage's code sees it."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from evotab.evaluation.record import Record
from evotab.files import replacing
from evotab.seeds import derive_seed

if TYPE_CHECKING:
    from evotab.tables.dataset import Dataset
    from evotab.tables.splits import Split

Item = TypeVar("Item")
Result = TypeVar("Result")

WRITTEN = ".written"


@dataclass
class Job:
    """A stage is a module with `def run(job: Job) -> Outcome`."""

    study: str
    stage: str
    seed: int
    settings: Any
    """Only the part of the study that this stage uses, as plain data."""
    results: Path = Path("results")
    save_models: bool = False
    """Whether to refit each method on all rows, and save it for `evotab predict`."""
    threads: int = 1
    parts: int = 1
    """How many jobs share the work of `map`."""
    part: int | None = None
    """Which of them this is, or None for the job that writes the stage's outputs."""
    written: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.folder_of(self.stage)

    def folder_of(self, stage: str) -> Path:
        return self.results / self.study / stage

    def record_of(self, stage: str) -> Record:
        return Record.open(self.folder_of(stage))

    def parse(self, kind: type[Result]) -> Result:
        """The settings as a typed record, for instance `job.parse(list[RuleMethod])`."""
        return TypeAdapter(kind).validate_python(self.settings)

    def rng(self, *labels: str | int) -> np.random.Generator:
        """The generator for the work that the labels name, such as a method and a split."""
        return np.random.default_rng(derive_seed(self.seed, *labels))

    def output(self, name: str) -> Path:
        """The path at which to write one of the stage's files."""
        self.folder.mkdir(parents=True, exist_ok=True)
        # The list outlives a crash, so that a rerun clears our files and nobody else's.
        with (self.folder / WRITTEN).open("a", encoding="utf-8") as manifest:
            manifest.write(f"{name}\n")
        self.written.append(name)
        return self.folder / name

    @cached_property
    def dataset(self) -> "Dataset":
        from evotab.tables.dataset import Dataset

        return Dataset.open(self.folder_of("prepare"))

    @cached_property
    def _all_splits(self) -> "list[Split]":
        from evotab.tables.splits import open_splits

        return open_splits(self.folder_of("prepare"))

    @property
    def splits(self) -> "list[Split]":
        """The splits that all methods share."""
        return self._all_splits[:-1]

    @property
    def whole(self) -> "Split":
        """Every row as a training row, for the model that is saved."""
        return self._all_splits[-1]

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Do the stage's heavy work, on this job's threads or dealt over several jobs.

        A stage calls this once, before it writes anything, and no item's result may depend on
        another's. A job that holds one part of the work stores its share and ends here.
        """
        if self.parts == 1:
            return self._on_threads(work, items)
        if self.part is not None:
            share = self._on_threads(work, items[self.part :: self.parts])
            with replacing(self._part_file(self.part)) as draft:
                draft.write_bytes(pickle.dumps(share))
            raise SystemExit(0)
        shares = [pickle.loads(self._part_file(part).read_bytes()) for part in range(self.parts)]
        return [shares[index % self.parts][index // self.parts] for index in range(len(items))]

    def _on_threads(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.threads == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, items))

    def _part_file(self, part: int) -> Path:
        return self.folder / f".part-{part}"
