"""Opening the MLflow store: a local SQLite file, or the server that MLFLOW_TRACKING_URI names."""

import logging
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from filelock import FileLock

from evotab.errors import UserError
from evotab.files import replacing

# MLflow reads these as it loads.
os.environ.update(
    MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false",
    MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
)
# Left alone, a server that is down blocks a call for four minutes.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "5")

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType

for _noisy in ("mlflow", "alembic", "urllib3"):
    logging.getLogger(_noisy).setLevel(logging.ERROR)

DATABASE = "mlflow.db"
ARTIFACTS = "mlruns"
LOCAL_ARTIFACTS = re.compile(rf"(file:.*/|\\\\.*\\){ARTIFACTS}")
ARTIFACT_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


class Store:
    def __init__(self, workdir: Path) -> None:
        self.workdir = workdir.resolve()
        self.configured = os.environ.get("MLFLOW_TRACKING_URI")
        path = (self.workdir / DATABASE).as_posix()
        if not self.configured and re.search(r"\?|%[0-9a-fA-F]{2}", path):
            raise UserError(
                f'MLflow cannot keep its store in {self.workdir}: its path has "?" or "%".'
            )
        self.uri = self.configured or f"sqlite:///{path}"
        self.artifacts = artifact_location(self.workdir)

    @contextmanager
    def opened(self, advice: str = "") -> Iterator[MlflowClient]:
        """The client, to one process at a time. Any failure becomes a short message."""
        with FileLock(self.workdir / f".{DATABASE}.lock"):
            try:
                if not self.configured and not (self.workdir / DATABASE).exists():
                    self._create()
                client = MlflowClient(self.uri)
                if not self.configured:
                    self._follow_the_folder(client)
                yield client
            except UserError:
                raise
            except Exception as error:
                raise UserError(f"{self._failure(error)} {advice}".strip()) from error

    def experiment(self, client: MlflowClient, study: str) -> str:
        """The study's experiment. One that the user deleted stays so, and gets a successor."""
        name, number = study, 1
        while found := client.get_experiment_by_name(name):
            if found.lifecycle_stage == "active":
                return found.experiment_id
            number += 1
            name = f"{study} ({number})"
        return client.create_experiment(name, None if self.configured else self.artifacts)

    def _create(self) -> None:
        """Elsewhere first, since MLflow can never open a database whose creation was killed."""
        # MLflow keeps the file open, so Windows can copy it but neither move nor delete it.
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            MlflowClient(f"sqlite:///{Path(scratch, DATABASE).as_posix()}")
            with replacing(self.workdir / DATABASE) as draft:
                shutil.copyfile(Path(scratch, DATABASE), draft)

    def _follow_the_folder(self, client: MlflowClient) -> None:
        """MLflow stores absolute paths, and has no call to mend them once the folder has moved.

        So this alone writes to its tables, and pyproject.toml allows only the tested versions.
        """
        locations = {found.artifact_location for found in client.search_experiments(ViewType.ALL)}
        for old in filter(LOCAL_ARTIFACTS.fullmatch, locations - {self.artifacts}):
            with (
                closing(sqlite3.connect(self.workdir / DATABASE, timeout=30)) as database,
                database,
            ):
                for table, column in ARTIFACT_COLUMNS.items():
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": self.artifacts},
                    )

    def _failure(self, error: Exception) -> str:
        address = urlsplit(self.uri)
        # The address may hold a password, and so may an error that repeats it.
        credentials = f"{address.netloc.rpartition('@')[0]}@"
        cause = str(error).strip().partition("\n")[0]
        if any(sign in cause for sign in ("Max retries", "timeout", "Connection")):
            cause = "the server does not answer"
        message = f"Cannot use MLflow at {self.uri}: {cause.rstrip('.')}."
        return message.replace(credentials, "") if "@" in address.netloc else message


def artifact_location(workdir: PurePath) -> str:
    """MLflow refuses the file://server/ URI of a network drive, but takes its plain path."""
    folder = workdir / ARTIFACTS
    return str(folder) if folder.drive.startswith("\\\\") else folder.as_uri()


def find_runs(client: MlflowClient, experiments: list[str], condition: str) -> list[Run]:
    """Every live run that meets the condition, newest first."""
    runs: list[Run] = []
    token = None
    while True:
        found = client.search_runs(experiments, condition, ViewType.ACTIVE_ONLY, page_token=token)
        runs += found
        if not (token := found.token):
            return runs
