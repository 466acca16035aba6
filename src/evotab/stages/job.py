"""One stage of one study, as the stage's code sees it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from evotab.evaluation.record import Outcome, Record
from evotab.seeds import derive_seed
from evotab.writing import write_table

if TYPE_CHECKING:
    from evotab.data.dataset import Dataset
    from evotab.data.splits import Split

Result = TypeVar("Result")


@dataclass(frozen=True)
class Steps:
    """A stage's work: independent tasks, and then one step that gathers their results."""

    tasks: Sequence[Callable[[], Any]]
    """They may run on threads or in other processes, so no task may depend on another."""
    gather: Callable[[list[Any]], Outcome]
    """It gets the tasks' results in order, and writes the stage's files."""

    @classmethod
    def skipped(cls, reason: str) -> "Steps":
        return cls([], lambda _: Outcome(notes=[reason]))


@dataclass
class Job:
    """A stage is a module with `def steps(job: Job) -> Steps`."""

    study: str
    stage: str
    seed: int
    settings: Any
    """Only the part of the study that this stage uses, as plain data."""
    results: Path = Path("results")
    save_models: bool = False
    """Whether to refit each method on all rows, and save it for `evotab predict`."""
    threads: int = 1
    shards: int = 1
    """How many processes share the tasks."""
    draft: Path | None = None
    """Where to write, if not straight into the stage's folder."""
    written: list[str] = field(default_factory=list)

    def steps(self) -> Steps:
        return import_module(f"evotab.stages.{self.stage}").steps(self)

    def run(self) -> Outcome:
        """Do the whole stage in this process."""
        steps = self.steps()
        return self.gather(steps, self.run_tasks(steps.tasks))

    def gather(self, steps: Steps, results: list[Any]) -> Outcome:
        outcome = steps.gather(results)
        if self.stage not in ("prepare", "figures", "report"):
            write_table(_scores(outcome), self.output("scores.csv"))
        return outcome

    def run_tasks(self, tasks: Sequence[Callable[[], Result]]) -> list[Result]:
        if self.threads == 1:
            return [task() for task in tasks]
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(call, tasks))

    @property
    def folder(self) -> Path:
        """The one that `output` writes to."""
        return self.draft or self.folder_of(self.stage)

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
        self.written.append(name)
        return self.folder / name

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


def _scores(outcome: Outcome) -> pd.DataFrame:
    rows = [
        (method.name, score.metric, score.target, score.split, run, value)
        for method in outcome.methods
        for score in method.scores
        for run, value in enumerate(score.values, start=1)
    ]
    return pd.DataFrame(rows, columns=["method", "metric", "target", "split", "run", "value"])
