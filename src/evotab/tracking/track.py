"""Logging the records that MLflow lacks. Doing it twice adds nothing."""

import json
import time
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, LoggedModelOutput, Run

from evotab.evaluation.facts import FigureFacts, TableFacts
from evotab.evaluation.record import RECORD, Method, Record
from evotab.evaluation.record import record_hash as hash_of
from evotab.runner.records import current_record, planned_jobs
from evotab.runner.spec import LOG
from evotab.tracking.entries import metrics, parameters
from evotab.tracking.store import Store, find_runs

HASH = "evotab.record"
JOB = "evotab.fingerprint"
ADVICE = "The results are kept; `evotab track` or the next run will log them."


class Tracker:
    def __init__(self, workdir: Path) -> None:
        self.results = workdir / "results"
        self.store = Store(workdir)
        self.seen: set[Path] = set()
        self.reached = False

    def track(self) -> int:
        """Log each finished stage that the store lacks, and say how many there were."""
        records = {
            folder: record
            for folder, fingerprint in planned_jobs(self.results).items()
            if folder not in self.seen and (record := current_record(folder, fingerprint))
        }
        if self.reached and not records:
            return 0
        with self.store.opened(ADVICE) as client:
            # Even with nothing to log yet, so that a server that is down is reported at once.
            client.search_experiments(max_results=1)
            self.reached = True
            return sum(self._track(client, folder, record) for folder, record in records.items())

    def _track(self, client: MlflowClient, folder: Path, record: Record) -> bool:
        experiment = self.store.experiment(client, _study_of(record))
        try:
            digest = hash_of(folder)
            # Opening the store takes a while, and the record may have gone meanwhile.
            if not current_record(folder, record.fingerprint):
                return False
            runs = find_runs(client, [experiment], f"tags.`{JOB}` = '{record.fingerprint}'")
            # A stage's own run is the last to finish, so it vouches for its children.
            whole = {r.data.tags[HASH] for r in runs if is_stage(r) and r.info.status == "FINISHED"}
            for run in runs:
                if run.data.tags[HASH] not in whole:
                    client.delete_run(run.info.run_id)
            if lacking := digest not in whole:
                StageLog(client, experiment, folder, record, digest).write()
        except FileNotFoundError:
            if (folder / RECORD).exists():
                raise
            # The stage has just begun again, and its new record will follow.
            return False
        self.seen.add(folder)
        return lacking


def is_stage(run: Run) -> bool:
    return "mlflow.parentRunId" not in run.data.tags


def _study_of(record: Record) -> str:
    if record.stage != "report":
        return record.study
    studies = record.parameters["studies"]
    return studies[0]["name"] if len(studies) == 1 else "report"


class StageLog:
    """A run for one stage, with a child run for each of its methods."""

    def __init__(
        self, client: MlflowClient, experiment: str, folder: Path, record: Record, digest: str
    ) -> None:
        self.client, self.experiment, self.folder, self.record = client, experiment, folder, record
        self.now = int(time.time() * 1000)
        self.tags = {"study": _study_of(record), "stage": record.stage, HASH: digest}
        self.tags[JOB] = record.fingerprint
        self.tags |= record.provenance | {"mlflow.source.name": f"evotab {record.stage}"}
        if commit := record.provenance.get("commit"):
            self.tags["mlflow.source.git.commit"] = commit

    def write(self) -> None:
        record = self.record
        drawn_from = FigureFacts.of(record).sources if record.stage == "figures" else {}
        sources = " ".join(digest[:16] for digest in drawn_from.values())
        run = self._open(record.stage, {"evotab.sources": sources} if sources else {})
        self.client.log_batch(run, params=parameters(self._seeded(record.parameters)))
        for method in record.methods:
            self._write_method(method, run)
        of_methods = {name for method in record.methods for name in method.files.values()}
        for name in (RECORD, *(name for name in record.files if name not in of_methods)):
            self.client.log_artifact(run, str(self.folder / name))
        if (self.folder / LOG).is_file() and (self.folder / LOG).stat().st_size:
            self.client.log_artifact(run, str(self.folder / LOG))
        self.client.set_terminated(run)

    def _write_method(self, method: Method, parent: str) -> None:
        run = self._open(method.name, {"method": method.name, "mlflow.parentRunId": parent})
        settings = parameters(self._seeded(method.parameters))
        self.client.log_batch(run, metrics(method, self.now), settings)
        for name in set(method.files.values()):
            self.client.log_artifact(run, str(self.folder / name))
        if "model" in method.files:
            self._write_model(method, run)
        self.client.set_terminated(run)

    def _write_model(self, method: Method, run: str) -> None:
        from evotab.tracking.flavour import save_mlflow_model

        tags = {"study": self.tags["study"], "method": method.name}
        name = method.name.replace(".", "_")
        model = self.client.create_logged_model(self.experiment, name, run, tags).model_id
        with TemporaryDirectory() as scratch:
            save_mlflow_model(self.folder / method.files["model"], Path(scratch, "model"))
            self.client.log_model_artifacts(model, str(Path(scratch, "model")))
        self.client.log_outputs(run, [LoggedModelOutput(model, 0)])
        self.client.finalize_logged_model(model, "READY")

    def _open(self, name: str, tags: dict[str, str]) -> str:
        run = self.client.create_run(self.experiment, tags=self.tags | tags, run_name=name)
        if self._table:
            self.client.log_inputs(run.info.run_id, [DatasetInput(self._table)])
        return run.info.run_id

    def _seeded(self, settings: object) -> dict[str, object]:
        named = settings if isinstance(settings, dict) else {"methods": settings}
        return {"seed": self.record.provenance["seed"], **named}

    @cached_property
    def _table(self) -> Dataset | None:
        prepared = self.folder.with_name("prepare")
        if not (prepared / RECORD).is_file():
            return None
        prepare = Record.open(prepared)
        table, facts = prepare.parameters["table"], TableFacts.of(prepare)
        source = table["file"] or f"generated:{table['generate']}"
        return Dataset(
            name=Path(source).name,
            digest=facts.checksum[:16],
            source_type="local",
            source=json.dumps({"uri": source}),
            profile=json.dumps({"num_rows": facts.rows}),
        )
