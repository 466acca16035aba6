"""The commands and examples of the README and the manual, run as they are written."""

import ast
import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from evotab.config.checks import check_config
from evotab.config.loading import load_config
from evotab.config.study import Study

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# CI runs the papers and the tests itself. test_slurm.py and test_serving.py have the servers.
RUN_ELSEWHERE = re.compile(
    r"pytest|slurm|^export |benchmarks/|snakemake --cores 2$|\.ci/|models serve|/invocations"
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def pages_with(content):
    """Only pages that have some, so that no case passes by checking nothing."""
    pages = [page for page in PAGES if content(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("python bootstrap.py ", "").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def quick_commands(page):
    return [words for words in commands(page) if not RUN_ELSEWHERE.search(" ".join(words))]


def benchmarks(page):
    return [word for words in commands(page) for word in words if word.startswith("benchmarks/")]


def links(page):
    return re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8"))


@pytest.fixture(scope="module")
def world(empty_folder):
    """The files that the examples name, and a finished run of them in DIR."""
    world, rng = empty_folder("docs"), np.random.default_rng(0)
    shutil.copytree(ROOT / "resources", world.path / "resources")
    ranges = {"Temp": 100, "Time": 60, "cement": 400, "slag": 200, "water": 200}
    trials = pd.DataFrame({n: rng.uniform(top / 4, top, 40).round(1) for n, top in ranges.items()})
    trials = trials.assign(Gas=["Ar", "N2"] * 20, Batch=list("ABCDE") * 8, Operator=["P", "Q"] * 20)
    trials["Yield"] = 90 - (trials["Temp"] - 70) ** 2 / 50 + rng.normal(0, 1, 40).round(2)
    trials["Cost"] = trials["Time"] / 5 + trials["cement"] / 100
    trials["Strength"] = 20 * trials["cement"] / trials["water"]
    trials.head().to_csv(world.path / "new.csv", index=False)
    trials.head().to_excel(world.path / "new.xlsx", index=False)
    trials.to_excel(world.path / "trials.xlsx", sheet_name="runs", index=False)
    (world.path / "my.yaml").write_text(blocks(ROOT / "docs/configuration.md", "yaml")[0])
    targets = ("--target", "Yield", "--target", "Cost", "--target", "Strength")
    world.evotab(
        "run", "trials.xlsx", *targets, "--effort", "quick", "--only", "networks", "--out", "DIR"
    )
    return world


@pages_with(quick_commands)
def test_the_commands_succeed(world, page):
    for words in quick_commands(page):
        world.run(*words, *(["-s", ROOT / "Snakefile"] if words[0] == "snakemake" else []))


@pages_with(benchmarks)
def test_the_benchmarks_exist_and_import_only_what_evotab_has(page):
    """They take too long to run here."""
    for script in benchmarks(page):
        nodes = ast.walk(ast.parse((ROOT / script).read_text("utf-8")))
        imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.ImportFrom)]
        exec("\n".join(line for line in imports if line.startswith("from evotab")), {})


@pages_with(lambda page: blocks(page, "python"))
def test_the_examples_run(world, page):
    (world.path / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    world.run("python", "example.py", MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")


@pages_with(lambda page: blocks(page, "yaml"))
def test_the_settings_are_valid(page, tmp_path):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    for block in blocks(page, "yaml"):
        settings = YAML(typ="safe").load(block)
        if "studies" in settings:
            (tmp_path / "my.yaml").write_text(block, "utf-8")
            check_config(load_config([tmp_path / "my.yaml"]))
        else:
            Study.model_validate({"name": "a", "table": {"generate": "moons"}} | settings)


def test_the_generated_pages_are_up_to_date():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "Run python docs/generate.py"


def test_every_papers_figure_is_listed():
    studies = load_config([ROOT / "config/config.yaml"]).studies.values()
    assert [study.name for study in studies if study.figures is None] == []


@pages_with(links)
def test_the_links_lead_somewhere(page):
    for file, anchor in links(page):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
