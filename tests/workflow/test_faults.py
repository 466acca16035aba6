import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

BARE = ("-s", Path(__file__).parents[2] / "Snakefile", "--configfile", "config.yaml", "--cores", 1)
posix = pytest.mark.skipif(os.name != "posix", reason="it sends signals to a process group")


def wait_until_running(folder, process, stage):
    """Until the process of that stage is under way."""
    log = folder.path / "results" / stage / "stage.log"
    log.unlink(missing_ok=True)
    while not log.exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.02)
    time.sleep(0.3)


@posix
def test_a_run_killed_in_each_stage_in_turn_ends_as_an_undisturbed_one(finished, fresh, kill):
    # Tests started in the background ignore Ctrl-C, and would hand that on.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(process):
        os.killpg(process.pid, signal.SIGINT)
        # A launcher such as uv passes the signal on as well.
        process.send_signal(signal.SIGINT)
        said = process.communicate()[0]
        assert "Stopped" in said
        assert "Traceback" not in said
        assert process.returncode

    def kill_parent_only(process):
        process.kill()
        process.wait()

    stops = {
        "iris/prepare": kill,
        "iris/initialize": interrupt,
        "iris/finetune": kill_parent_only,
        "iris/baseline": kill,
        "iris/rules": kill,
        "iris/clusters": kill,
        "iris/figures": interrupt,
        "report": kill,
    }
    for stage, stop in stops.items():
        if (fresh.path / "results" / stage / "record.json").exists():
            (fresh.path / "results" / stage / "record.json").write_text('{"format": 1, "stu')
        process = fresh.start("evotab", "run", "config.yaml", "--cores", 1)
        wait_until_running(fresh, process, stage)
        stop(process)
    fresh.evotab("run", "config.yaml")
    assert fresh.read("results/metrics.csv") == finished.read("results/metrics.csv")
    assert len(fresh.mlflow()[1]) == len(finished.mlflow()[1])


def test_a_second_run_in_the_folder_is_refused_and_harms_nothing(light):
    first = light.start("evotab", "run", "config.yaml")
    wait_until_running(light, first, "iris/prepare")
    psutil.Process(first.pid).suspend()
    try:
        assert "Another run is using" in light.evotab("run", "config.yaml", fails=True)
        assert "Another run is using" in light.snakemake(fails=True)
    finally:
        psutil.Process(first.pid).resume()
    assert "Report:" in first.communicate()[0]


@pytest.mark.parametrize("output", ["iris/figures/comparison.csv", "metrics.csv"])
def test_an_output_that_cannot_be_written_is_named_and_the_rest_stays(light, output):
    # A folder in its place refuses every user, as a file that Excel holds does on Windows.
    blocked = light.path / "results" / output
    (light.path / "results").mkdir()
    (light.path / "results/.plan.json").write_text("{}")
    blocked.mkdir(parents=True)
    (blocked / "mine.txt").write_text("mine")
    said = light.evotab("run", "config.yaml", fails=True)
    assert "Cannot write" in said
    assert blocked.name in said
    assert (blocked / "mine.txt").read_text() == "mine"
    blocked.rename(light.path / "moved")
    said = light.evotab("run", "config.yaml")
    assert "Writing the report" in said
    assert (light.path / "results" / output).is_file()


def test_a_stage_whose_process_is_killed_is_named_and_runs_the_next_time(light):
    process = light.start("evotab", "run", "config.yaml", "--cores", 1)
    wait_until_running(light, process, "iris/prepare")
    children = psutil.Process(process.pid).children()
    next(child for child in children if "evotab.runner.worker" in child.cmdline()).kill()
    said = process.communicate()[0]
    assert "failed: Its process ended abruptly" in said
    assert "Traceback" not in said
    assert "Report:" in light.evotab("run", "config.yaml")


def test_bare_snakemake_goes_on_after_a_kill_and_no_worker_stays(light):
    light.edit("generations: 5", "generations: 100000")
    process = light.start("snakemake", *BARE)
    wait_until_running(light, process, "iris/initialize")
    children = psutil.Process(process.pid).children()
    worker = next(child for child in children if "evotab.runner.worker" in child.cmdline())
    process.kill()
    process.wait()
    deadline = time.time() + 60
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.time() < deadline
            time.sleep(0.1)
    light.edit("generations: 100000", "generations: 5")
    light.snakemake()
    assert light.record("report")


def test_a_retry_that_succeeds_leaves_no_failure_behind(light, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('Welcome')")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    process = light.start("snakemake", *BARE, "--retries", 1, PYTHONPATH=paths)
    wait_until_running(light, process, "iris/prepare")
    children = psutil.Process(process.pid).children()
    next(child for child in children if "evotab.runner.worker" in child.cmdline()).kill()
    assert "failed:" not in process.communicate()[0]
    assert process.returncode == 0


def test_a_failed_stage_shows_its_cause(light):
    light.edit("[species]", "[specie]")
    said = light.evotab("run", "config.yaml", fails=True)
    assert "Reading the table failed" in said
    assert 'Did you mean "species"?' in said
    assert said.count("failed") == 1
    assert len(said.splitlines()) <= 3
