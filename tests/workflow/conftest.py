"""Real runs of the workflow, on studies small enough to take seconds."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).parents[2]

EVERY_STAGE = """\
style: {dpi: 60, formats: [png]}
studies:
  - name: iris
    paper: xun
    table: {file: iris.csv, targets: [species]}
    splits: {folds: 3, repeats: 2}
    baselines: [guess, linear]
    networks:
      - {name: bp, hidden: [4], train: &adam {optimiser: adam, epochs: 60, rate: 0.05}}
      - name: pso-bp
        hidden: [4]
        train: *adam
        search: {kind: pso, population: 10, generations: 10}
    rules: [{name: class-rules, kind: class-rules, generations: 5, sweeps: 50}]
    clusters: [{name: clusters, kind: pareto, resamples: 2}]
    claims:
      - {text: BP beats a guess, metric: accuracy, method: bp, against: [guess], expect: higher}
      - {text: A guess beats BP, metric: accuracy, method: guess, against: [bp], expect: higher}
    figures: [{chart: comparison, number: 1, note: A note of ours.}]
"""
# No TensorFlow, for the tests that are about the workflow and not about a method.
LIGHT = """\
style: {dpi: 60, formats: [png]}
studies:
  - name: iris
    table: {file: iris.csv, targets: [species]}
    splits: {folds: 3, repeats: 1}
    networks:
      - {name: pso, train: null, equal_work: false, search: {kind: pso, generations: 5}}
    figures: [{chart: comparison}]
"""


@dataclass
class Folder:
    """A user's working folder."""

    path: Path

    def start(self, program, *arguments, **environment):
        inherited = {k: v for k, v in os.environ.items() if k != "MLFLOW_TRACKING_URI"}
        return subprocess.Popen(
            [shutil.which(program, path=Path(sys.executable).parent), *map(str, arguments)],
            cwd=self.path,
            env=inherited | {"PYTHONUTF8": "1"} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    def run(self, *command, fails=False, **environment):
        process = self.start(*command, **environment)
        said = process.communicate(timeout=900)[0]
        assert bool(process.returncode) == fails, said
        assert "Traceback" not in said, said
        return said

    def evotab(self, *arguments, **options):
        return self.run("evotab", *arguments, **options)

    def snakemake(self, *arguments, cores=1, **options):
        where = ["-s", ROOT / "Snakefile", "--configfile", "config.yaml", "--cores", cores]
        return self.run("snakemake", *arguments, *where, **options)

    def pending(self, *arguments, **options):
        """The rules that a run would execute."""
        lines = self.snakemake("--dry-run", *arguments, **options).splitlines()
        rules = {line.split()[1].rstrip(":") for line in lines if line.startswith("rule ")}
        return rules - {"all"}

    def edit(self, old, new, name="config.yaml"):
        file = self.path / name
        text = file.read_text("utf-8")
        assert old in text
        file.write_text(text.replace(old, new), "utf-8")

    def read(self, name):
        return (self.path / name).read_bytes()

    def record(self, folder):
        return json.loads(self.read(f"results/{folder}/record.json"))

    def mlflow(self, uri=None):
        """A client, and the live runs, newest first."""
        from evotab.tracking.store import MlflowClient

        client = MlflowClient(uri or f"sqlite:///{(self.path / 'mlflow.db').as_posix()}")
        experiments = [found.experiment_id for found in client.search_experiments()]
        return client, list(client.search_runs(experiments))

    def copy(self, path):
        return Folder(shutil.copytree(self.path, path))


def new_folder(path, config):
    shutil.copy(ROOT / "resources/iris.csv", path)
    (path / "config.yaml").write_text(config)
    return Folder(path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Every stage, run once. Tests that change it take `copied`."""
    folder = new_folder(tmp_path_factory.mktemp("finished"), EVERY_STAGE)
    folder.snakemake()
    return folder


@pytest.fixture
def copied(finished, tmp_path):
    return finished.copy(tmp_path / "copied")


@pytest.fixture
def fresh(tmp_path):
    return new_folder(tmp_path, EVERY_STAGE)


@pytest.fixture
def light(tmp_path):
    return new_folder(tmp_path, LIGHT)


@pytest.fixture(scope="session")
def empty_folder(tmp_path_factory):
    return lambda name: Folder(tmp_path_factory.mktemp(name))


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for each in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                each.kill()
    process.communicate()


class Server:
    """A real `mlflow server` on a free port of this machine."""

    def __init__(self, folder, store="server.db"):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.store, self.uri = folder, store, f"http://127.0.0.1:{self.port}"

    @contextmanager
    def running(self):
        process = self.folder.start(
            *("mlflow", "server", "--backend-store-uri", f"sqlite:///{self.store}"),
            *("--port", self.port, "--workers", 1, "--uvicorn-opts", "--log-level warning"),
            MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
            MLFLOW_DISABLE_TELEMETRY="true",
            MLFLOW_MODEL_CATALOG_URI="",
        )
        try:
            while not self.answers():
                assert process.poll() is None, process.communicate()[0]
                time.sleep(0.2)
            yield
        finally:
            kill_tree(process)

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture(scope="session")
def mlflow_server():
    return Server


@pytest.fixture(scope="session")
def kill():
    return kill_tree


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium: one that is installed, or else the one that Playwright fetches."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome", "msedge")
    is_root_on_debian = shutil.which("apt-get") and os.geteuid() == 0
    if not any(map(shutil.which, names)) and is_root_on_debian:
        subprocess.run("apt-get update -qq && apt-get install -qqy chromium", shell=True)
    installed = next(filter(None, map(shutil.which, names)), None)
    if not installed:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed, args=quiet)


@pytest.fixture(scope="session")
def snakefile():
    return ROOT / "Snakefile"
