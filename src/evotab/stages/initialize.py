"""Search for each network's starting weights. A method that trains no further is scored here."""

from functools import partial

import numpy as np

from evotab.evaluation.record import Method, Outcome
from evotab.networks.fitting import start
from evotab.networks.problem import TrainingProblem
from evotab.networks.settings import NetworkMethod
from evotab.stages.job import Job, Steps
from evotab.stages.network_runs import (
    Run,
    Slot,
    final_slots,
    fitting_record,
    runs_of,
    scored_network,
    slots,
)


def steps(job: Job) -> Steps:
    methods = job.parse(list[NetworkMethod])
    items = [(m, slot) for m in methods for slot in (*slots(job, m), *final_slots(job))]

    def gather(runs: list[Run]) -> Outcome:
        return Outcome(methods=[_record(job, one, runs_of(one.name, runs)) for one in methods])

    return Steps([partial(_search, job, *item) for item in items], gather)


def _search(job: Job, method: NetworkMethod, slot: Slot) -> Run:
    problem = TrainingProblem.pose(method, job.dataset, slot.split)
    found = start(problem, job.rng(method.name, slot.key, "search"))
    fitness = found.best_curve[-1] if np.isfinite(found.best_curve[-1]) else np.nan
    values = {"fitness": fitness, "evaluations": found.evaluations, "work": found.work}
    curves = {"best_fitness": found.best_curve, "mean_fitness": found.mean_curve}
    return Run(method.name, slot, problem.fitted(found.weights), values, curves, found.notes)


def _record(job: Job, method: NetworkMethod, runs: list[Run]) -> Method:
    path = job.output(f"{method.name}.starts.npz")
    arrays: dict = {f"weights-{run.slot.key}": run.weights for run in runs}
    arrays |= {f"work-{run.slot.key}": run.values["work"] for run in runs}
    np.savez(path, **arrays)
    files = {"starts": path.name}
    if method.train is None:
        return scored_network(job, method, runs, files)
    return fitting_record(method, runs, files)
