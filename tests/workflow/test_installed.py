"""The package away from its checkout."""

import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHIPPED = ("src", "profiles", "workflow", "config", "resources")


def call(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_evotab_run_works_once_installed(source, light):
    uv = os.environ.get("UV") or shutil.which("uv")
    project, environment = light.path / "project", light.path / "environment"
    for folder in SHIPPED:
        shutil.copytree(ROOT / folder, project / folder)
    for file in ("pyproject.toml", "README.md", "LICENSE", "Snakefile", ".gitignore"):
        shutil.copy(ROOT / file, project)
    if source == "wheel":
        call(uv, "build", "--wheel", project)
        requirement = next(project.glob("dist/*.whl"))
    else:
        author = ("-c", "user.name=evotab", "-c", "user.email=evotab@example.org")
        for command in (("init",), ("add", "."), (*author, "commit", "-m", "Copy")):
            call("git", *command, cwd=project)
        requirement = f"git+{project.as_uri()}"
    call(uv, "venv", "--python", sys.executable, environment)
    call(uv, "pip", "install", "--no-deps", "--python", environment, requirement)
    project.rename(light.path / "gone")
    # The libraries are borrowed, to save fetching them; the checkout's own path is not.
    installed = next(environment.glob("**/site-packages"))
    (installed / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    evotab = shutil.which("evotab", path=environment / ("Scripts" if os.name == "nt" else "bin"))
    cache = {"NUMBA_CACHE_DIR": str(light.path / "cache")}
    arguments = ("iris.csv", "--target", "sepal_width", "--only", "rules", "--effort", "quick")
    said = call(evotab, "run", *arguments, cwd=light.path, env=os.environ | cache)
    assert "Report:" in said
    assert b"sepal_width" in light.read("evotab-iris/results/report.html")
    assert str(installed).encode() in light.read("evotab-iris/results/workflow.log")
    wheel = next(light.path.glob("evotab-iris/mlruns/models/*/artifacts/*.whl"))
    assert wheel.stat().st_size < 200_000
