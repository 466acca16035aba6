"""Search for each network's starting weights. A method with no training is scored here."""

from functools import partial

import numpy as np

from evotab.evaluation.record import Method, Outcome
from evotab.networks.fitting import start
from evotab.networks.problem import TrainingProblem
from evotab.networks.settings import NetworkMethod
from evotab.stages.job import Job, Steps
from evotab.stages.network_runs import (
    NetworkRun,
    Slot,
    final_slots,
    fitting_record,
    scored_network,
    slots,
)
from evotab.stages.task_groups import grouped_steps


def steps(job: Job) -> Steps:
    methods = job.parse(list[NetworkMethod])
    tasks = {
        one.name: [partial(_search, job, one, slot) for slot in slots(job, one) + final_slots(job)]
        for one in methods
    }
    return grouped_steps(
        tasks, lambda runs: Outcome(methods=[_record(job, one, runs[one.name]) for one in methods])
    )


def _search(job: Job, method: NetworkMethod, slot: Slot) -> NetworkRun:
    problem = TrainingProblem.pose(method, job.dataset, slot.split)
    found = start(problem, job.rng(method.name, slot.key, "search"))
    fitness = found.best_curve[-1] if np.isfinite(found.best_curve[-1]) else np.nan
    values = {"fitness": fitness, "evaluations": found.evaluations, "work": found.work}
    curves = {"best_fitness": found.best_curve, "mean_fitness": found.mean_curve}
    return NetworkRun(method.name, slot, problem.fitted(found.weights), values, curves, found.notes)


def _record(job: Job, method: NetworkMethod, runs: list[NetworkRun]) -> Method:
    path = job.output(f"{method.name}.starts.npz")
    arrays: dict = {f"weights-{run.slot.key}": run.weights for run in runs}
    arrays |= {f"work-{run.slot.key}": run.values["work"] for run in runs}
    np.savez(path, **arrays)
    files = {"starts": path.name}
    if method.train is None:
        return scored_network(job, method, runs, files)
    return fitting_record(method, runs, files)
