"""Time and memory of every feature, through every interface, as tables grow.

python benchmarks/wide.py [PART]... [--shape SHAPE]...
"""

import argparse
import json
import os
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import judge

# isort: split
import pandas as pd
from shapes import SCALES, SHAPES, table
from watch import Cost, watch

ROOT = Path(__file__).resolve().parents[1]
STAGES = ("prepare", "baseline", "initialize", "finetune", "model", "rules", "clusters")
STAGES += ("figures", "report", "tracking")
PEER_SCRIPTS = (
    ("weight_search.py",),
    ("training.py",),
    ("default_model.py", "--cost"),
    ("rules.py",),
    ("nsga2.py",),
)
LOAD_EVERYTHING = """
import importlib, os, pkgutil, evotab, evotab.runner.workers
os.environ.update(evotab.runner.workers.ENVIRONMENT)
for module in pkgutil.walk_packages(evotab.__path__, "evotab."):
    if module.name.split(".")[1] not in ("cli", "runner", "tracking"):
        importlib.import_module(module.name)
"""


def cold(folder: Path) -> dict[str, str]:
    """As after a fresh install: no kernel is compiled yet."""
    return {"NUMBA_CACHE_DIR": str(folder / f"kernels-{time.monotonic_ns()}")}


def run(folder: Path, frame: pd.DataFrame, *options: object, **watching):
    name = f"run-{time.monotonic_ns()}"
    frame.to_csv(folder / "table.csv", index=False)
    arguments = ("table.csv", "--target", "y", "--out", name, *options)
    return folder / name, watch("evotab", "run", *arguments, cwd=folder, **watching)


def peers(folder: Path, shapes: list[str]) -> None:
    """Each method beside the tools that do the same job."""
    for script, *options in PEER_SCRIPTS:
        script_file = ROOT / "benchmarks" / script
        print(watch("python", script_file, *options, cwd=folder, look=False).said, end="")


def papers(folder: Path, shapes: list[str]) -> None:
    snakemake = ("snakemake", "-s", ROOT / "Snakefile", "--cores", 2)
    whole = watch(*snakemake, cwd=folder, **cold(folder))
    judge("every paper, cold, on two cores (s)", whole.seconds, at_most=600)
    # At most, since a worker loads only what its jobs use.
    starts = len(whole.workers) * watch("python", "-c", LOAD_EVERYTHING, cwd=folder).cpu
    tracking, main = whole.roles["tracking"].cpu, whole.roles["main"].cpu
    print(
        f"       of {whole.cpu:.0f} CPU s: {starts:.0f} to start {len(whole.workers)} workers, "
        f"{tracking:.0f} for MLflow, {main:.0f} for Snakemake; {whole.megabytes:.0f} MB"
    )
    overhead = starts + tracking + main
    judge("share of CPU time that starts processes and logs", overhead / whole.cpu, at_most=1 / 3)
    judge("snakemake -n (s)", watch(*snakemake, "-n", cwd=folder).seconds, at_most=3)
    print(f"       with nothing to do: {watch(*snakemake, cwd=folder).seconds:.1f} s")
    print(f"       evotab check: {watch('evotab', 'check', '--update', cwd=folder).seconds:.1f} s")


def command(folder: Path, shapes: list[str]) -> None:
    judge("evotab --help (s)", watch("evotab", "--help", cwd=folder).seconds, at_most=0.4)
    first = run(folder, table(1000), "--effort", "quick", **cold(folder))[1]
    print(f"       1,000 × 10, quick, cold: {first.seconds:.0f} s")
    run(folder, table(300), "--effort", "quick")
    for effort, limit in (("quick", 40), ("normal", 120)):
        out, took = run(folder, table(1000), "--effort", effort)
        judge(f"1,000 × 10, {effort} (s)", took.seconds, at_most=limit)
    judge(
        "evotab predict (s)",
        watch("evotab", "predict", out, "table.csv", cwd=folder).seconds,
        at_most=2,
    )
    for name, frame in (("100,000 × 10", table(100_000)), ("100 × 2,000", table(100, 2000))):
        took = run(folder, frame)[1]
        judge(f"{name}, normal (s)", took.seconds, at_most=900)
        judge(f"{name}, normal (MB, all processes)", took.megabytes, at_most=4000)


def cores(folder: Path, shapes: list[str]) -> None:
    # So that neither run compiles a kernel.
    for classes in (0, 4):
        run(folder, table(300, classes=classes), "--effort", "quick")
    for name, frame in (
        ("100,000 × 10", table(100_000)),
        ("50,000 × 20, four classes", table(50_000, 19, classes=4)),
    ):
        (one, slow), (two, fast) = (run(folder, frame, "--cores", n, look=False) for n in (1, 2))
        # On one core the MLflow writer has the other to itself, which this leaves in.
        print(f"       {slow.seconds:.0f} s on one core, {fast.seconds:.0f} s on two")
        judge(f"{name}, two cores over one", slow.seconds / fast.seconds, at_least=1.7)
        metrics = {(out / "results/metrics.csv").read_bytes() for out in (one, two)}
        judge("different metrics.csv files", len(metrics), at_most=1)


def growth(folder: Path, shapes: list[str]) -> None:
    for shape in shapes:
        costs: dict[str, list[Cost]] = {}
        for scale in SCALES:
            frame = table(**SHAPES[shape](scale))
            # On one core the stages keep their order, so the same one loads each library.
            out, took = run(folder, frame, "--effort", "quick", "--cores", 1)
            measured = {"run": took, **{f"  {stage}": took.roles[stage] for stage in STAGES}}
            uses = {"inspect": ["table.csv"], "predict": [out, "table.csv"]}
            if frame["y"].dtype == float:
                uses["optimize"] = [out, "--maximize", "y"]
            measured |= {use: watch("evotab", use, *uses[use], cwd=folder) for use in uses}
            for name, cost in measured.items():
                costs.setdefault(name, []).append(cost)
        report(shape, costs)


def estimators(folder: Path, shapes: list[str]) -> None:
    for shape in shapes:
        costs: dict[str, list[Cost]] = {}
        notes = {}
        for name in ("network", "fuzzy rules", "class rules", "clusters", "read_table"):
            fresh = fit_once(folder, name, shape, SCALES[0], **cold(folder))
            runs = [fit_once(folder, name, shape, scale) for scale in SCALES]
            costs[name] = [Cost(one["warm"], one["megabytes"]) for one in runs]
            ratios = " ".join(
                f"{one['peer'] / one['warm']:.2g}" if one["peer"] else "-" for one in runs
            )
            notes[name] = (
                f"first fit {runs[0]['first']:.1f} s, cold {fresh['first']:.1f} s; "
                f"{runs[0]['rival']} over ours: {ratios}"
            )
        report(shape, costs, notes)


def fit_once(folder: Path, *arguments: object, **variables: str) -> dict:
    done = watch("python", ROOT / "benchmarks/fit_once.py", *arguments, cwd=folder, **variables)
    return json.loads(done.said.splitlines()[-1])


def report(shape: str, costs: dict[str, list[Cost]], notes: dict[str, str] | None = None) -> None:
    print(f"\n{shape} × {SCALES}: CPU seconds | MB | the steepest tenfold step in each")
    steepest = 0.0
    for name, row in costs.items():
        seconds, megabytes = [c.cpu for c in row], [c.megabytes for c in row]
        steps = [
            max((b / a for a, b in pairwise(values) if a), default=0.0)
            for values in (seconds, megabytes)
        ]
        steepest = max(steepest, *steps)
        cells = [*(f"{s:7.2f}" for s in seconds), " |", *(f"{m:6.0f}" for m in megabytes), " |"]
        print(
            f"{name:13}{''.join(cells)} ×{steps[0]:.1f} ×{steps[1]:.1f}",
            (notes or {}).get(name, ""),
        )
    if shape in ("rows", "duplicates"):
        judge(f"cost of ten times the {shape}", steepest, at_most=13)


PARTS = {part.__name__: part for part in (peers, papers, command, cores, growth, estimators)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it")
    chosen = parser.parse_args()
    # The product sets its own threads.
    for variable in [name for name in os.environ if name.startswith("TF_NUM_")]:
        del os.environ[variable]
    for part in chosen.parts or PARTS:
        print(f"\n== {part}")
        with TemporaryDirectory() as scratch:
            PARTS[part]((chosen.keep or Path(scratch)).resolve(), chosen.shape or list(SHAPES))
