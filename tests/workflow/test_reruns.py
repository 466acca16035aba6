import io
import os
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

import evotab
from evotab.runner.versions import imports_of, installed

KEY = ["study", "stage", "method", "metric", "target", "split"]
AFTER = {"figures", "report"}
STAGES = {"prepare", "baseline", "initialize", "finetune", "rules", "clusters"} | AFTER


def table(folder, name):
    return pd.read_csv(io.BytesIO(folder.read(f"results/{name}.csv")))


@pytest.fixture
def edited_code(tmp_path):
    """The environment in which a copy of the package, with one file changed, is the one run."""

    def edit(file, old, new):
        package = shutil.copytree(Path(evotab.__file__).parent, tmp_path / "code" / "evotab")
        text = (package / file).read_text("utf-8")
        assert old in text
        (package / file).write_text(text.replace(old, new, 1), "utf-8")
        return {"PYTHONPATH": str(package.parent)}

    return edit


def test_a_run_leaves_what_the_manual_says(finished):
    metrics = table(finished, "metrics")
    assert list(metrics) == [*KEY, "mean", "std", "runs"]
    assert set(metrics["stage"]) == STAGES - AFTER - {"prepare"}
    assert list(table(finished, "claims")["verdict"]) == ["reproduced", "contradicted"]
    assert finished.read("results/iris/figures/figure-1-comparison.png").startswith(b"\x89PNG")
    assert b"A note of ours." in finished.read("results/report.html")
    for stage in STAGES - {"report"}:
        assert (finished.path / "results/iris" / stage / "stage.log").is_file()


def test_scores_come_from_the_saved_predictions(finished):
    saved = pd.read_parquet(finished.path / "results/iris/finetune/pso-bp.predictions.parquet")
    assert list(saved.groupby("row").size()) == [2] * 150
    accuracy = (saved["species (true)"] == saved["species (predicted)"]).mean()
    scores = table(finished, "metrics").set_index(["method", "metric", "split"]).sort_index()
    assert list(scores.loc[[("pso-bp", "accuracy", "test")], "mean"]) == pytest.approx([accuracy])


def test_a_second_run_does_nothing_even_in_another_folder(copied):
    runs = len(copied.mlflow()[1])
    assert "Nothing to be done" in copied.snakemake()
    assert len(copied.mlflow()[1]) == runs


@pytest.mark.parametrize(
    ("old", "new", "rerun"),
    [
        ("sweeps: 50", "sweeps: 60", {"rules"}),
        ("rate: 0.05", "rate: 0.04", {"baseline", "finetune"}),
        ("population: 10", "population: 12", {"initialize", "finetune"}),
        ("dpi: 60", "dpi: 70", set()),
        ("folds: 3", "folds: 4", STAGES),
    ],
)
def test_a_setting_reruns_only_what_uses_it_even_without_metadata(copied, old, new, rerun):
    shutil.rmtree(copied.path / ".snakemake")
    copied.edit(old, new)
    assert copied.pending() == rerun | AFTER


def test_an_edited_table_or_a_lost_file_is_noticed(copied):
    (copied.path / "results/iris/baseline/bp.predictions.parquet").unlink()
    assert copied.pending() == {"baseline"} | AFTER
    copied.edit("5.1,3.5", "5.2,3.5", "iris.csv")
    assert copied.pending() == STAGES


def test_a_moved_table_trains_nothing_again(copied, tmp_path):
    (copied.path / "iris.csv").rename(tmp_path / "iris.csv")
    copied.edit("file: iris.csv", "file: ../iris.csv")
    assert copied.pending() == {"report"}


@pytest.mark.parametrize(("file", "old"), [("iris.csv", "5.1,3.5"), ("config.yaml", "rate: 0.05")])
def test_results_warn_that_their_source_has_changed(copied, file, old):
    assert "Warning" not in copied.evotab("check", "--update")
    copied.edit(old, f"{old}1", file)
    assert f"{file} has changed since the last run" in copied.evotab("check")


def test_results_dated_in_the_future_do_not_pass_as_fresh(copied):
    for path in (copied.path / "iris.csv", *(copied.path / "results").rglob("*")):
        os.utime(path, (time.time() + 9000,) * 2)
    (copied.path / "results/iris/prepare/splits.npz").unlink()
    copied.edit("A note of ours", "Another note")
    copied.evotab("run", "config.yaml")
    assert b"Another note" in copied.read("results/report.html")


@pytest.mark.parametrize(
    ("file", "rerun"),
    [
        ("search/pesa2.py", {"clusters"}),
        ("networks/training/descent.py", {"baseline", "initialize", "finetune"}),
        ("report/style.py", set()),
    ],
)
def test_a_familys_code_reruns_only_its_stages(copied, edited_code, file, rerun):
    assert copied.pending(**edited_code(file, "\n\n", "\n\n\n")) == rerun | AFTER


@pytest.mark.parametrize(
    ("library", "rerun"),
    [
        ("matplotlib", set()),
        ("python_calamine", STAGES),
        ("chardet", STAGES),
        ("tensorflow_cpu", {"baseline", "initialize", "finetune"}),
    ],
)
def test_a_library_reruns_only_the_stages_that_use_it(copied, tmp_path, library, rerun):
    upgraded = tmp_path / "upgraded" / f"{library}-999.dist-info"
    upgraded.mkdir(parents=True)
    (upgraded / "METADATA").write_text(f"Name: {library}\nVersion: 999\n")
    paths = os.pathsep.join(filter(None, [str(upgraded.parent), os.environ.get("PYTHONPATH")]))
    assert copied.pending(PYTHONPATH=paths) == rerun | AFTER


def test_every_library_that_is_imported_has_a_known_version():
    files = Path(evotab.__file__).parent.rglob("*.py")
    libraries = {name for file in files for name in imports_of(file)[1]}
    assert {"numpy", "sklearn", "python_calamine"} < libraries
    assert [name for name in libraries if not installed(name)] == []


def test_forcing_a_rule_reruns_what_follows_it_and_no_more(copied):
    shutil.rmtree(copied.path / ".snakemake")
    (copied.path / "iris.csv").touch()
    assert copied.pending("--forcerun", "initialize") == {"initialize", "finetune"} | AFTER


def test_shards_of_an_abandoned_config_are_never_gathered(light):
    light.edit("name: iris", "name: iris\n    jobs: 2")
    light.snakemake()
    scores = light.read("results/iris/initialize/scores.csv")
    light.edit("generations: 5", "generations: 1")
    light.snakemake("--until", "shard")
    assert len(list(light.path.glob("results/iris/initialize/.draft/*-of-2"))) == 2
    light.edit("generations: 1", "generations: 5")
    assert light.pending() == set()
    light.snakemake("--forcerun", "initialize")
    assert light.read("results/iris/initialize/scores.csv") == scores
    assert not list(light.path.rglob(".draft"))


def test_a_wrong_key_stops_the_run_before_any_job(light):
    light.edit("generations", "generatons")
    said = light.snakemake(fails=True)
    assert "config.yaml, line 7" in said
    assert 'Did you mean "generations"?' in said
    assert not (light.path / "results").exists()


def test_neither_cores_nor_jobs_change_a_byte(finished, fresh):
    fresh.edit("paper: xun", "paper: xun\n    jobs: 2")
    assert "1-of-2" in fresh.snakemake(cores=2)
    assert fresh.read("results/metrics.csv") == finished.read("results/metrics.csv")


def test_figures_drawn_side_by_side_are_those_drawn_in_turn(copied):
    def files():
        paths = (copied.path / "results/iris/figures").iterdir()
        return {path.name: path.read_bytes() for path in paths if path.suffix in (".png", ".csv")}

    copied.edit("figures: [{chart: comparison, number: 1, note: A note of ours.}]", "")
    copied.snakemake(cores=2)
    side_by_side, record = files(), copied.record("iris/figures")
    assert "figure-1-comparison.png" not in side_by_side
    assert len(side_by_side) > 20
    assert set(side_by_side) <= set(record["files"])
    shutil.rmtree(copied.path / "results/iris/figures")
    copied.snakemake(cores=1)
    assert files() == side_by_side
    assert copied.record("iris/figures")["facts"] == record["facts"]
    assert copied.pending() == set()


def test_a_new_method_changes_no_others_numbers_and_mlflow_keeps_the_old_runs(finished, copied):
    added = "{name: ga-bp, hidden: [4], train: *adam, search: {kind: ga, generations: 3}}"
    copied.edit("      - name: pso-bp", f"      - {added}\n      - name: pso-bp")
    copied.snakemake(cores=2)
    before, after = (set(f.read("results/metrics.csv").splitlines()) for f in (finished, copied))
    assert before < after
    old, new = ({run.info.run_id for run in f.mlflow()[1]} for f in (finished, copied))
    assert old < new


def test_the_check_fails_when_a_method_is_broken_on_purpose(copied, edited_code):
    copied.evotab("check", "--update")
    assert " ok" in copied.evotab("check", "--complete")
    blind = "    split = replace(split, train=split.train[:60])\n"
    header = "\nfrom dataclasses import replace\n_fit = fit_baseline\n"
    broken = edited_code("evaluation/baselines.py", "", "")
    with Path(broken["PYTHONPATH"], "evotab/evaluation/baselines.py").open("a") as code:
        code.write(f"{header}def fit_baseline(name, dataset, split, rng):\n{blind}")
        code.write("    return _fit(name, dataset, split, rng)\n")
    copied.snakemake(**broken)
    said = copied.evotab("check", fails=True)
    drifted = {line.split()[3] for line in said.splitlines() if line.startswith("drifted")}
    assert "linear" in drifted
    assert "bp" not in drifted


def test_one_figure_and_one_paper_are_targets(copied):
    figure = "results/iris/figures/figure-1-comparison.png"
    drawn = copied.read(figure)
    (copied.path / figure).unlink()
    copied.snakemake(figure)
    assert copied.read(figure) == drawn
    copied.snakemake("xun", "all_rules")
    assert copied.read("results/papers/xun/claims.csv") == copied.read("results/claims.csv")
    (copied.path / "results/metrics.csv").unlink()
    assert "Accepted" in copied.evotab("check", "--update", "--study", "iris")


def test_a_sweeps_variants_share_splits_and_keep_their_own_results(light):
    sweep = "sweep: {setting: networks.pso.search.population, values: [4, 30]}"
    light.edit("figures: [{chart: comparison}]", sweep)
    light.snakemake(cores=2)
    assert light.record("iris-4/prepare")["files"] == light.record("iris-30/prepare")["files"]
    plotted = table(light, "iris/figures/sweep")
    scores = table(light, "metrics").query("metric == 'accuracy' and split == 'test'")
    assert list(scores["study"]) == ["iris-4", "iris-30"]
    assert list(plotted["mean"]) == pytest.approx(list(scores["mean"]))
    assert {run.data.tags["study"] for run in light.mlflow()[1]} >= {"iris-4", "iris-30"}
