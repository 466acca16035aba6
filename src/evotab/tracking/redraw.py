"""Drawing a run's figures again from what MLflow holds alone."""

from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from evotab.config.figures import Style
from evotab.errors import UserError
from evotab.evaluation.facts import FigureFacts, PageItem
from evotab.evaluation.record import RECORD, Record
from evotab.stages.figures import FigureSettings, draw_figures
from evotab.tracking.store import DATABASE, Store, find_runs
from evotab.tracking.track import HASH


def redraw(run_id: str, workdir: Path, out: Path, style: Style | None = None) -> list[PageItem]:
    """The figures of the study that the run belongs to, as the study stood at that run."""
    store = Store(workdir)
    if not store.configured and not (workdir / DATABASE).is_file():
        raise UserError(f"There is no {DATABASE} in {workdir}, and no MLFLOW_TRACKING_URI is set.")
    with TemporaryDirectory() as scratch:
        results = Path(scratch)
        with store.opened() as client:
            experiments = [found.experiment_id for found in client.search_experiments(1, 5000)]
            drawn = _figures_run(client, experiments, run_id)
            client.download_artifacts(drawn.info.run_id, RECORD, scratch)
            record = Record.open(results)
            for source, digest in FigureFacts.of(record).sources.items():
                _download(client, experiments, digest, results / source)
        settings = FigureSettings.model_validate(record.parameters)
        if style:
            settings = settings.model_copy(update={"style": style})
        return draw_figures(settings, results, out.joinpath)


def _figures_run(client: MlflowClient, experiments: list[str], run_id: str) -> Run:
    try:
        run = client.get_run(run_id)
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise
        raise UserError(
            f'MLflow has no run "{run_id}". Copy its Run ID from `evotab ui`.'
        ) from None
    if run.data.tags.get("stage") == "figures":
        return run
    digest = run.data.tags.get(HASH, "none")[:16]
    found = find_runs(client, experiments, f"tags.`evotab.sources` LIKE '%{digest}%'")
    if not found:
        raise UserError(
            f'No figures were drawn from run "{run_id}". Name a run of a study\'s stage.'
        )
    return found[0]


def _download(client: MlflowClient, experiments: list[str], digest: str, folder: Path) -> None:
    runs = find_runs(client, experiments, f"tags.`{HASH}` = '{digest}'")
    if not runs:
        raise UserError(f"MLflow no longer holds the {folder.name} run that these figures need.")
    folder.mkdir(parents=True)
    for run in runs:
        if client.list_artifacts(run.info.run_id):
            client.download_artifacts(run.info.run_id, "", str(folder))
