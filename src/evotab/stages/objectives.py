"""Compare the treatments of several objectives on test problems."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from evotab.evaluation.facts import ObjectiveFacts
from evotab.evaluation.record import Method, Outcome, Score
from evotab.search.comparison import offer, quality
from evotab.search.problems import PROBLEMS
from evotab.search.settings import Comparison
from evotab.stages.job import Job, Steps
from evotab.stages.method_files import csv_file
from evotab.stages.task_groups import grouped_steps

LABELS = {"pareto": "Pareto", "scalarised": "Weighted sums", "lexicographic": "Lexicographic"}


def steps(job: Job) -> Steps:
    settings = job.parse(Comparison)
    tasks = {
        (kind, problem): [
            partial(offer, PROBLEMS[problem], kind, settings, job.rng(kind, problem, number))
            for number in range(settings.runs)
        ]
        for kind, problem in product(settings.treatments, settings.problems)
    }
    return grouped_steps(tasks, partial(_gather, job, settings))


def _gather(job: Job, settings: Comparison, solutions: dict[tuple[str, str], list]) -> Outcome:
    """solutions: for each treatment and problem, the objectives and evaluations of each run."""
    runs = range(settings.runs)
    true_fronts = {problem: PROBLEMS[problem].true_front() for problem in settings.problems}
    tables = [_table(front).assign(problem=problem) for problem, front in true_fronts.items()]
    pd.concat(tables).to_csv(job.output("true-fronts.csv"), index=False)

    methods, parameters = [], settings.model_dump(mode="json", exclude={"treatments"})
    for kind in settings.treatments:
        scores, tables = [], []
        for problem, true_front in true_fronts.items():
            found = solutions[kind, problem]
            distance = PROBLEMS[problem].distance_to_front
            measured = [
                quality(points, true_front)
                | {"distance_to_front": distance(points), "evaluations": spent}
                for points, spent in found
            ]
            scores += [
                Score(metric=metric, target=problem, split="all", values=values)
                for metric, values in pd.DataFrame(measured).to_dict("list").items()
            ]
            tables += [_table(found[n][0]).assign(problem=problem, run=n + 1) for n in runs]
        files = csv_file(job, kind, "solutions", pd.concat(tables))
        methods.append(
            Method(name=kind, label=LABELS[kind], parameters=parameters, scores=scores, files=files)
        )
    shapes = {problem: PROBLEMS[problem].shape for problem in true_fronts}
    return Outcome(methods=methods, facts=ObjectiveFacts(shapes=shapes))


def _table(objectives: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(objectives).rename(columns=lambda column: f"f{column + 1}")
