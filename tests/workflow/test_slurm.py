"""Run as root on Debian: `python bootstrap.py --extra slurm pytest -m slurm`."""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def cluster(kill):
    # A socket's path must be short, which pytest's own folders are not.
    with TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        daemons = subprocess.Popen(
            ["bash", HERE / "start-slurm.sh", folder], stdout=log, stderr=log
        )
        settings = {"PATH": f"{folder}/bin:{os.environ['PATH']}"}

        def ask(*command):
            done = subprocess.run(
                command, env=os.environ | settings, capture_output=True, text=True
            )
            return done.stdout

        try:
            while not (Path(folder, "slurmd.pid").exists() and "idle" in ask("sinfo")):
                assert daemons.poll() is None, Path(folder, "log").read_text()
                time.sleep(1)
            yield settings, ask
        finally:
            kill(daemons)


@pytest.mark.slurm
def test_a_study_dealt_over_slurm_jobs_gives_the_same_bytes(
    finished, fresh, cluster, mlflow_server
):
    settings, ask = cluster
    fresh.edit("paper: xun", "paper: xun\n    jobs: 2")
    server = mlflow_server(fresh)
    profile = ("--profile", HERE.parents[1] / "workflow/profiles/slurm")
    quick = ("--slurm-init-seconds-before-status-checks", 3, "--seconds-between-status-checks", 2)
    with server.running():
        fresh.snakemake(*profile, *quick, cores=2, MLFLOW_TRACKING_URI=server.uri, **settings)
        runs = fresh.mlflow(server.uri)[1]
    assert fresh.read("results/metrics.csv") == finished.read("results/metrics.csv")
    assert len(runs) == len(finished.mlflow()[1])
    assert not (fresh.path / "mlflow.db").exists()
    jobs = ask("scontrol", "show", "jobs", "--oneliner")
    assert "rule_report" in jobs
    assert "JobState=COMPLETED" in jobs
    assert "MinMemoryNode=2000M" in jobs
