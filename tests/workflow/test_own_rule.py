"""The workflow as part of a user's own."""

import io
import re

import pandas as pd
import pytest
from filelock import FileLock


@pytest.fixture
def own(light, snakefile):
    """The manual's example, word for word but for its names."""
    page = snakefile.with_name("docs").joinpath("own-rules.md").read_text("utf-8")
    example = re.search(r"```snakemake\n(.*?)```", page, re.DOTALL)[1]
    assert len(example.splitlines()) < 15
    example = example.replace("../evotab/Snakefile", snakefile.as_posix())
    example = example.replace("slump/finetune/ga-bp", "iris/initialize/pso")
    (light.path / "Snakefile").write_text(example, "utf-8")
    return light


def test_the_manuals_rule_gets_its_predictions_and_follows_the_config(own):
    def predictions():
        said = own.run("snakemake", "--cores", 1, "predictions.csv")
        return said, pd.read_csv(io.BytesIO(own.read("predictions.csv")))

    first = predictions()[1]
    assert len(first) == 150
    assert not (own.path / "results/report.html").exists()
    assert {run.data.tags["stage"] for run in own.mlflow()[1]} == {"prepare", "initialize"}
    assert "Nothing to be done" in predictions()[0]
    own.edit("repeats: 1", "repeats: 2")
    assert len(predictions()[1]) == 300


def test_a_module_shares_results_but_replaces_no_file_of_the_users(own):
    (own.path / "results").mkdir()
    (mine := own.path / "results/metrics.csv").write_text("mine")
    run = ("snakemake", "--cores", 1, "--force-use-threads", "results/iris/prepare/splits.npz")
    assert "evotab did not write" in own.run(*run, fails=True)
    mine = mine.rename(mine.with_name("mine.csv"))
    own.run(*run)
    assert mine.read_text() == "mine"
    with FileLock(own.path / "results/.lock"):
        assert "Another run is using" in own.run(*run, fails=True)


def test_a_rule_that_reads_a_figure_follows_the_style(light, snakefile):
    (light.path / "Snakefile").write_text(
        f'configfile: "config.yaml"\ninclude: {snakefile.as_posix()!r}\n\n'
        'rule copy:\n    input: "results/iris/figures/comparison.png"\n    output: "mine.png"\n'
        "    run:\n        import shutil; shutil.copy(input[0], output[0])\n"
    )
    run = ("snakemake", "--cores", 1, "--force-use-threads", "mine.png")
    light.run(*run)
    before = light.read("mine.png")
    light.edit("dpi: 60", "dpi: 70")
    light.run(*run)
    assert before != light.read("mine.png") == light.read("results/iris/figures/comparison.png")


def test_a_module_takes_a_config_that_is_no_file_and_other_names(light, snakefile):
    study = {"name": "mine", "table": {"file": "iris.csv", "targets": ["species"]}}
    passed = {"studies": [study | {"baselines": ["guess"], "figures": []}], "theirs": 1}
    (light.path / "Snakefile").write_text(
        f"module evotab:\n    snakefile: {snakefile.as_posix()!r}\n    config: {passed!r}\n\n"
        "use rule * from evotab as evotab_*\n"
    )
    light.run("snakemake", "--cores", 1, "--force-use-threads", "evotab_all")
    assert b"mine,baseline,guess" in light.read("results/metrics.csv")
    light.edit("'guess'", "'gues'", "Snakefile")
    assert 'Did you mean "guess"?' in light.run("snakemake", "--dry-run", fails=True)


def test_a_file_that_the_stage_does_not_write_is_named(copied):
    said = copied.snakemake("results/iris/baseline/pb.predictions.parquet", fails=True)
    assert "bp.predictions.parquet" in said


def test_a_paper_cannot_have_the_name_of_a_rule(fresh):
    fresh.edit("paper: xun", "paper: model")
    assert "is the name of a rule" in fresh.evotab("run", "config.yaml", fails=True)
