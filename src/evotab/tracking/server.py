"""MLflow's pages for one folder's store, served by this process to this machine alone."""

import os
import socket
import warnings
from collections.abc import Callable
from pathlib import Path

import uvicorn

from evotab.tracking.store import Store

# The browser then refuses whatever a page would load from another host, or send to one.
ONLY_THIS_HOST = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"


def serve(workdir: Path, listener: socket.socket, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. `announce` gets the address of the first page."""
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    # Jobs are for language models, and would take a dozen more processes.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    store = Store(workdir)
    with store.opened() as client:
        studies = [found for found in client.search_experiments() if found.name != "Default"]
    os.environ["MLFLOW_TRACKING_URI"] = store.uri

    # Its libraries warn of their own deprecations, which no user can act on.
    with warnings.catch_warnings(action="ignore"):
        from mlflow.server.fastapi_app import app
        from mlflow.server.handlers import initialize_backend_stores

    initialize_backend_stores(store.uri, store.uri, store.artifacts)
    host, port = listener.getsockname()
    page = f"experiments/{studies[0].experiment_id}/runs" if len(studies) == 1 else "experiments"
    announce(f"http://{host}:{port}/#/{page}?workflowType=machine_learning")
    headers = [("Content-Security-Policy", ONLY_THIS_HOST)]
    config = uvicorn.Config(app, log_level="error", lifespan="off", headers=headers)
    uvicorn.Server(config).run([listener])
