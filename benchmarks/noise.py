"""How often the headline claims skill, a driver or a rule: on noise, and on real signal.

    python benchmarks/noise.py [--noise 200] [--signal 40]

Each table goes through the config, the stages and the headline of `evotab run --effort quick`, in
one process and without figures or clusters. It fails if over 8% of the noise tables get a claim.
"""

import argparse
import contextlib
import re
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from evotab.cli.starter import Request, starter_config
from evotab.config.loading import load_config
from evotab.evaluation.record import Record
from evotab.reading.settings import Reading
from evotab.report.blocks import Text
from evotab.report.results import StudyResults
from evotab.report.sections import section_blocks
from evotab.runner.stages import STAGES
from evotab.stages.job import Job

MOST_FALSE = 0.08
# The least and the most independent units, the rows of each, and the inputs.
SHAPES = {
    "plain": (30, 60, 1, 5),
    "replicated": (20, 30, 3, 4),
    "grouped": (15, 25, 4, 4),
    "wide": (30, 40, 1, 60),
    "tiny": (12, 24, 1, 3),
    "counted": (20, 30, 4, 3),
    "numbered": (20, 30, 4, 3),
    "designed": (27, 27, 2, 3),
}
CLAIMS = {
    "skill": "better than a guess",
    "driver": "depend most on",
    "rule": "most informative rule|A set of fuzzy rules predicts",
    "best": "learly the best|does clearly better|was better than a random start",
    "wrong driver": r"depend most on .*\b(x(?![01]\b)\d|Measurement|RoomTemp|Mix|Age|Trial)",
}


def table(number: int, signal: bool) -> tuple[str, pd.DataFrame]:
    """Shapes take turns, and then numbers and classes. x0 and x1 explain 80% of a signal."""
    rng = np.random.default_rng([number, signal])
    shape = list(SHAPES)[number % len(SHAPES)]
    fewest, most, copies, inputs = SHAPES[shape]
    units = rng.integers(max(fewest, 20) if signal else fewest, most + 1)

    def draw(columns: int, own: float) -> np.ndarray:
        """A unit's rows share their value, but for that much of their own."""
        shared = rng.normal(size=(units, columns)).repeat(copies, axis=0)
        return (shared + own * rng.normal(size=shared.shape)) / np.hypot(1, own)

    x = draw(inputs, 0.5 if shape == "grouped" else 0.005)
    if shape == "designed":
        x = np.repeat(list(product([-1.2, 0, 1.2], repeat=inputs)), copies, axis=0)
    y = draw(1, 0.2)[:, 0]
    if signal:
        y = 0.8 * x[:, 0] + 0.4 * x[:, 1] + 0.2**0.5 * y
    frame = pd.DataFrame(x.round(3)).add_prefix("x")
    if shape == "grouped":
        frame.insert(0, "Specimen ID", [f"S{unit}" for unit in np.arange(units).repeat(copies)])
    turn = np.tile(np.arange(copies), units)
    if shape == "counted":
        frame = frame.assign(Measurement=turn + 1, RoomTemp=rng.normal(21, 1, len(x)).round(1))
    if shape == "numbered":
        frame = frame.assign(Mix=np.arange(units).repeat(copies) + 1, Age=7 * 2**turn)
    if shape == "designed":
        frame = frame.assign(Trial=turn + 1)
    if number // len(SHAPES) % 2:
        cuts = [[0.5], [0.7], [0.33, 0.67]][rng.integers(3)]
        return shape, frame.assign(y=[f"c{code}" for code in np.digitize(y, np.quantile(y, cuts))])
    skewed = not signal and rng.random() < 0.3
    return shape, frame.assign(y=(np.exp(y) if skewed else 20 + y).round(3))


def headline(frame: pd.DataFrame, folder: Path) -> str:
    frame.to_csv(file := folder / "table.csv", index=False)
    unset = dict.fromkeys(("task", "group", "time", "test_file"))
    request = Request(
        file,
        Reading(),
        ["y"],
        [],
        [],
        **unset,
        families=["networks", "rules"],
        effort="quick",
        seed=0,
    )
    (folder / "config.yaml").write_text(starter_config(request, folder), "utf-8")
    (study,) = load_config([folder / "config.yaml"]).studies.values()
    records = {}
    for name, stage in STAGES.items():
        if settings := to_jsonable_python(stage.settings(study)):
            # Of the models that are saved, only the rules reach the headline.
            job = Job(study.name, name, study.seed, settings, folder, save_models=name == "rules")
            outcome = job.run()
            about = {"provenance": {"evotab": "", "seed": "0"}, "files": {}, "parameters": settings}
            records[name] = Record(**dict(outcome), study=study.name, stage=name, **about)
            records[name].save(job.folder)
    blocks = (
        block for _, block in section_blocks(StudyResults(study, folder / study.name, records))
    )
    return "\n".join(one.text for one in blocks if isinstance(one, Text) and one.role == "answer")


def claims(number: int, signal: bool) -> dict[str, object]:
    shape, frame = table(number, signal)
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        said = headline(frame, Path(folder))
    made = {claim: bool(re.search(words, said)) for claim, words in CLAIMS.items()}
    return {"shape": shape, **made, "headline": said}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=200, help="tables with no signal")
    parser.add_argument("--signal", type=int, default=40, help="tables with one")
    parser.add_argument("--verbose", action="store_true", help="print each headline")
    options, worst = parser.parse_args(), 0.0
    for signal, count in ((False, options.noise), (True, options.signal)):
        rows = []
        for number in range(count):
            rows.append(claims(number, signal))
            if options.verbose:
                print(number, rows[-1]["shape"], rows[-1]["headline"], flush=True)
        if rows:
            found = pd.DataFrame(rows).drop(columns="headline")
            shares = (
                pd.concat([found, found.assign(shape="all")]).groupby("shape", sort=False).mean()
            )
            print(
                f"\nShare of {count} tables {'with signal' if signal else 'of noise'} with a claim"
            )
            print(shares.to_string(float_format="{:.1%}".format), flush=True)
            worst = worst if signal else shares.loc["all"].max()
    sys.exit(int(worst > MOST_FALSE))


if __name__ == "__main__":
    main()
