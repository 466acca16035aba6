import shutil
from collections import Counter

import psutil
import pytest


def stages(runs):
    return Counter(run.data.tags["stage"] for run in runs if "method" not in run.data.tags)


def named(runs, stage, name):
    return next(r for r in runs if (r.data.tags["stage"], r.info.run_name) == (stage, name))


def test_every_stage_is_a_run_with_a_child_for_each_method(finished):
    client, runs = finished.mlflow()
    assert set(stages(runs).values()) == {1}
    assert len(stages(runs)) == 8
    parent, child = named(runs, "finetune", "finetune"), named(runs, "finetune", "pso-bp")
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert {"study", "code", "table_checksum", "seed", "numpy"} <= set(child.data.tags)
    assert child.data.params["search.population"] == "10"
    method = next(m for m in finished.record("iris/finetune")["methods"] if m["name"] == "pso-bp")
    score = next(s for s in method["scores"] if (s["metric"], s["split"]) == ("accuracy", "test"))
    assert child.data.metrics["test_accuracy"] == pytest.approx(sum(score["values"]) / 2)
    curve = next(key for key in child.data.metrics if key.startswith("curve/"))
    assert len(client.get_metric_history(child.info.run_id, curve)) > 5
    assert "pso-bp.predictions.parquet" in {
        f.path for f in client.list_artifacts(child.info.run_id)
    }
    assert child.inputs.dataset_inputs[0].dataset.name == "iris.csv"


def test_a_deleted_store_is_filled_again_without_computing(finished, copied):
    (copied.path / "mlflow.db").unlink()
    assert "Logged 8 stages" in copied.evotab("track")
    assert "lacks nothing" in copied.evotab("track")
    assert len(copied.mlflow()[1]) == len(finished.mlflow()[1])
    assert copied.pending() == set()


def test_a_deleted_experiment_gets_a_successor_on_the_next_run(copied):
    client, runs = copied.mlflow()
    client.delete_experiment(runs[0].info.experiment_id)
    copied.snakemake()
    assert stages(copied.mlflow()[1]) == stages(runs)


def test_figures_are_redrawn_from_a_moved_store_alone(copied):
    drawn = copied.read("results/iris/figures/figure-1-comparison.png")
    shutil.rmtree(copied.path / "results")
    (copied.path / "iris.csv").unlink()
    run = named(copied.mlflow()[1], "baseline", "linear").info.run_id
    copied.evotab("figures", run, "--out", "again")
    assert copied.read("again/figure-1-comparison.png") == drawn
    assert copied.mlflow()[0].get_run(run).info.artifact_uri.startswith(copied.path.as_uri())
    assert "has no run" in copied.evotab("figures", "0" * 32, fails=True)


def test_a_server_that_is_down_or_dies_costs_nothing_and_is_caught_up_once(light, mlflow_server):
    server = mlflow_server(light)
    uri = {"MLFLOW_TRACKING_URI": server.uri.replace("//", "//me:secret@")}
    said = light.evotab("run", "config.yaml", **uri)
    assert "the server does not answer" in said
    assert "secret" not in said
    assert light.read("results/report.html")
    assert not (light.path / "mlflow.db").exists()
    with server.running():
        tracking = light.start("evotab", "track", **uri)
        while not light.mlflow(server.uri)[1]:
            assert tracking.poll() is None, tracking.communicate()[0]
        tracking_process = psutil.Process(tracking.pid)
        tracking_process.suspend()
    tracking_process.resume()
    assert "The results are kept" in tracking.communicate()[0]
    with server.running():
        light.evotab("run", "config.yaml", **uri)
        runs = light.mlflow(server.uri)[1]
    assert stages(runs) == dict.fromkeys(("prepare", "initialize", "figures", "report"), 1)
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert len(runs) == 5
