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

from evotab.evaluation.record import RECORD, Record
from evotab.files import replacing, write_text
from evotab.seeds import derive_seed
from evotab.stages.order import CAUSE, part_files

if TYPE_CHECKING:
    from evotab.data.dataset import Dataset
    from evotab.data.splits import Split

Item = TypeVar("Item")
Result = TypeVar("Result")

WRITTEN = ".written"


class PartDone(BaseException):
    """Ends a job that holds one part of a stage's work."""


@dataclass(frozen=True)
class Share:
    """What one part did."""

    results: list[Any]
    written: list[str]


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

    def clear_earlier_outputs(self) -> None:
        """Remove what an earlier job wrote here, whether or not it finished, and nothing else."""
        self.written = [name for share in self._shares for name in share.written]
        manifest = self.folder / WRITTEN
        listed = manifest.read_text(encoding="utf-8").splitlines() if manifest.exists() else []
        for name in {RECORD, CAUSE, *listed} - {*self.written}:
            (self.folder / name).unlink(missing_ok=True)
        write_text(manifest, "".join(f"{name}\n" for name in self.written))

    @cached_property
    def dataset(self) -> "Dataset":
        from evotab.data.dataset import Dataset

        return Dataset.open(self.folder_of("prepare"))

    @cached_property
    def _all_splits(self) -> "list[Split]":
        from evotab.data.splits import open_splits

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

        A stage calls this once, and writes nothing before it. No item's result may depend on
        another's. A job that holds one part of the work stores its share and ends here.
        """
        if self.parts == 1:
            return self._on_threads(work, items)
        if self.part is not None:
            share = Share(self._on_threads(work, items[self.part :: self.parts]), self.written)
            with replacing(self.folder / part_files(self.parts)[self.part]) as draft:
                draft.write_bytes(pickle.dumps(share))
            raise PartDone
        shares = [share.results for share in self._shares]
        return [shares[index % self.parts][index // self.parts] for index in range(len(items))]

    @cached_property
    def _shares(self) -> list[Share]:
        return [pickle.loads((self.folder / name).read_bytes()) for name in part_files(self.parts)]

    def _on_threads(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.threads == 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(work, items))
