"""Finding the saved models of a run. One that was altered since it was saved is not used."""

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from evotab.data.dataset import Dataset
from evotab.errors import UserError, suggestion
from evotab.evaluation.record import Method, Record
from evotab.files import checksum
from evotab.models.saved import SavedModel, open_model
from evotab.models.settings import DEFAULT_MODEL
from evotab.names import folded, quoted
from evotab.runner.records import PLAN, planned_jobs, saved_record, staleness


@dataclass(frozen=True)
class ModelFile:
    folder: Path
    """That of its stage."""
    record: Record
    method: Method

    @property
    def is_current(self) -> bool:
        """If not, the dataset beside it may be another than it was fitted on."""
        return planned_jobs(self.folder.parents[1])[self.folder] == self.record.fingerprint

    @cached_property
    def model(self) -> SavedModel:
        path = self.folder / self.method.files["model"]
        if not path.is_file() or checksum(path) != self.record.files[path.name]:
            raise UserError(
                f"{path} is missing, or has changed since it was saved. "
                "Delete what is left of it and run the study again."
            )
        return open_model(path)


def find_models(run: Path, name: str | None, study: str | None) -> list[ModelFile]:
    """The model of that name, or the default one, from each study that has it."""
    results = next((path for path in (run / "results", run) if (path / PLAN).is_file()), None)
    if results is None:
        raise UserError(f"{run} holds no results. Give the folder that `evotab run` wrote.")
    planned = list(planned_jobs(results))
    finished = {folder: record for folder in planned if (record := saved_record(folder))}
    if study is not None:
        studies = [folder.parent.name for folder in planned if folder.name == "prepare"]
        if study not in studies:
            raise UserError(f'{run} has no study "{study}". {suggestion(study, studies)}')
        planned = [folder for folder in planned if folder.parent.name == study]
    saved = [
        ModelFile(folder, finished[folder], method)
        for folder in planned
        if folder in finished
        for method in finished[folder].methods
        if "model" in method.files
    ]
    unfinished = [folder for folder in planned if folder not in finished]
    if name is None or name == DEFAULT_MODEL:
        _require_finished([folder for folder in unfinished if folder.name == "model"])
    chosen = _default(saved) if name is None else _named(saved, name)
    if not chosen:
        _require_finished([f for f in unfinished if f.name not in ("figures", "report")])
        raise UserError(_no_such_model(run, name, saved))
    _require_different_targets(chosen)
    warnings = staleness(results) + [
        f'Warning: the last run did not finish "{found.record.stage}" of "{found.record.study}", '
        "so this model is from the settings or data before it."
        for found in chosen
        if not found.is_current
    ]
    for warning in warnings:
        print(warning, file=sys.stderr)
    return chosen


def real_rows(chosen: list[ModelFile]) -> pd.DataFrame:
    """The inputs that the models were fitted on, indexed by their rows in the user's file."""
    frames = []
    for found in chosen:
        if found.model.rows.complete or not found.is_current:
            frames.append(found.model.rows.frame(found.model.inputs))
        else:
            # A large table's model holds only a sample, which cannot tell what is untried.
            dataset = Dataset.open(found.folder.with_name("prepare"))
            frames.append(dataset.inputs.set_axis(dataset.rows))
    return pd.concat(frames).drop_duplicates() if len(frames) > 1 else frames[0]


def with_measured_ranges(found: ModelFile) -> SavedModel:
    """Its model. If the file lacks the targets' measured ranges, the run's dataset gives them."""
    model, prepared = found.model, found.folder.with_name("prepare")
    has_ranges = all(target.seen or target.classes for target in model.targets)
    if has_ranges or not (found.is_current and prepared.is_dir()):
        return model
    measured = Dataset.open(prepared).targets
    targets = [
        target.model_copy(update={"seen": tuple(measured[target.name].agg(["min", "max"]))})
        for target in model.targets
    ]
    return model.model_copy(update={"targets": targets})


def _default(saved: list[ModelFile]) -> list[ModelFile]:
    """A run without networks has no default, but a lone model leaves no doubt."""
    names = {found.method.name for found in saved}
    return _named(saved, names.pop() if len(names) == 1 else DEFAULT_MODEL)


def _named(saved: list[ModelFile], name: str) -> list[ModelFile]:
    """By a method's name or label or, for the first of its models, by a stage's name."""
    key = folded(name)
    # A network that is searched for and then trained is in two stages: the later one counts.
    methods = [found for found in saved if key in (found.method.name, folded(found.method.label))]
    stages = [found for found in reversed(saved) if key == found.record.stage]
    by_study = {found.record.study: found for found in (*stages, *methods)}
    return [found for found in saved if by_study.get(found.record.study) is found]


def _require_finished(unfinished: list[Path]) -> None:
    if unfinished:
        raise UserError(
            f'The stage "{unfinished[0].name}" of "{unfinished[0].parent.name}" has not finished. '
            "Run the study again."
        )


def _no_such_model(run: Path, name: str | None, saved: list[ModelFile]) -> str:
    names = list(dict.fromkeys(found.method.name for found in saved))
    if not names:
        return f"{run} holds no saved model. A study saves them if it has `save_models: true`."
    if name is None:
        return f"{run} has no default network. Name a model with --model: {quoted(names, 20)}."
    return f'{run} has no saved model "{name}". {suggestion(name, names)}'


def _require_different_targets(chosen: list[ModelFile]) -> None:
    owners: dict[str, str] = {}
    for found in chosen:
        for target in [target.name for target in found.model.targets] or ["cluster"]:
            if owners.setdefault(target, found.record.study) != found.record.study:
                studies = quoted(other.record.study for other in chosen)
                raise UserError(
                    f'Several studies predict "{target}". Choose one with --study: {studies}.'
                )
