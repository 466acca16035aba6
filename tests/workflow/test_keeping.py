"""Finished results outlive commands that only look, and runs that fail."""

import pytest

LOOKS = [
    "--dry-run",
    "--dag",
    "--rulegraph",
    "--summary",
    "--detailed-summary",
    "--list-rules",
    "--lint",
    "--list-input-changes",
    "--touch",
    "--unlock",
    "--dry-run --delete-all-output",
]


def contents(folder, under=""):
    """Snakemake's own notes aside."""
    files = (path for path in (folder.path / under).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if ".snakemake" not in path.parts}


def test_no_command_that_only_looks_changes_a_byte(copied):
    copied.edit("folds: 3", "folds: 4")
    copied.edit("5.1,3.5", "5.2,3.5", "iris.csv")
    before = contents(copied)
    assert len(before) > 100
    for look in LOOKS:
        copied.snakemake(*look.split())
        assert contents(copied) == before, look
    copied.snakemake("results/typo.html", fails=True)
    assert contents(copied) == before
    assert "prepare" in copied.pending()


def test_listing_the_rules_plants_no_plan(empty_folder, snakefile):
    folder = empty_folder("empty")
    said = folder.run("snakemake", "-s", snakefile, "-d", ".", "--list-rules")
    assert {"prepare", "model", "finetune", "figures", "report", "xun"} < set(said.split())
    assert contents(folder) == {}


def test_deleting_all_output_leaves_only_logs_and_the_users_files(copied):
    mine = copied.path / "results/iris/figures/mine.png"
    mine.write_text("mine")
    copied.edit("folds: 3", "folds: 4")
    copied.snakemake("--delete-all-output")
    left = contents(copied, "results")
    assert [path for path in left if path.suffix != ".log" and path.name[0] != "."] == [mine]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[species]", "[specie]", 'Did you mean "species"?'),
        ("kind: pareto, resamples: 2", "kind: features, relevant: [petal]", '"petal"'),
        ("chart: comparison", "chart: comparisons", 'Did you mean "comparison"?'),
        ("metric: accuracy", "metric: acuracy", 'Did you mean "accuracy"?'),
        ("dpi: 60", "dpi: 60, font: No Such Font", "No Such Font"),
    ],
)
def test_a_mistake_that_is_undone_costs_nothing(copied, old, new, message):
    def results():
        return {k: v for k, v in contents(copied, "results").items() if k.suffix != ".log"}

    before = results()
    copied.edit(old, new)
    assert message in copied.evotab("run", "config.yaml", fails=True)
    copied.edit(new, old)
    assert "Nothing to be done" in copied.snakemake()
    assert results() == before


def test_a_model_stays_in_use_until_its_successor_is_complete(light):
    light.edit("name: iris", "name: iris\n    save_models: true")
    light.evotab("run", "config.yaml")
    light.evotab("predict", ".", "iris.csv", "--out", "before.csv")
    light.edit("[species]", "[specie]")
    light.evotab("run", "config.yaml", fails=True)
    assert "did not finish" in light.evotab("predict", ".", "iris.csv", "--out", "after.csv")
    assert light.read("after.csv") == light.read("before.csv")


def test_a_stage_that_cannot_replace_one_file_replaces_none(light):
    light.evotab("run", "config.yaml")
    held = light.path / "results/iris/figures/table-work.xlsx"
    held.unlink()
    held.mkdir()
    drawn = light.read("results/iris/figures/comparison.png")
    record = light.record("iris/figures")
    light.edit("dpi: 60", "dpi: 70")
    assert held.name in light.evotab("run", "config.yaml", fails=True)
    assert light.read("results/iris/figures/comparison.png") == drawn
    assert light.record("iris/figures") == record


def test_another_target_does_not_replace_a_model_unasked(light):
    run = ("run", "iris.csv", "--only", "rules", "--effort", "quick", "--target")
    light.evotab(*run, "species")
    before = contents(light)
    said = light.evotab(*run, "petal_width", fails=True)
    assert 'a model of "species"' in said
    assert contents(light) == before
    assert "Report:" in light.evotab(*run, "petal_width", "--replace")
