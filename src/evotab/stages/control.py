"""Tune a neural and a PID controller for a simulated plant."""

from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd

from evotab.control.loop import controller, respond
from evotab.control.plant import SampledPlant, least_undershoot, sample
from evotab.control.settings import Control
from evotab.control.tuning import TEST_STEPS, TUNING_STEPS, covered, perform, tune
from evotab.evaluation.facts import ControlFacts
from evotab.evaluation.record import Method, Outcome, Score
from evotab.networks.description import Network
from evotab.search.pareto import knee, thin
from evotab.search.results import Front
from evotab.stages.job import Job, Steps
from evotab.stages.method_files import csv_file
from evotab.stages.task_groups import grouped_steps

LABELS = {"neural": "Neural controller", "pid": "PID controller"}
CONTROLLERS_KEPT = 100


def steps(job: Job) -> Steps:
    settings = job.parse(Control)
    plant, runs = sample(settings), range(settings.runs)
    networks = {"neural": controller(settings.hidden), "pid": controller(0)}
    tasks = {
        name: [partial(tune, plant, network, settings, job.rng(name, run)) for run in runs]
        for name, network in networks.items()
    }

    def gather(fronts: dict[str, list[Front]]) -> Outcome:
        if plant.zero and settings.speed == "settling":
            times = plant.times[1:]
            least = least_undershoot(plant.zero, times, settings.band)
            bound = pd.DataFrame({"undershoot": least, "time": times})
            bound.to_csv(job.output("bound.csv"), index=False)
        methods = [_record(job, name, networks[name], fronts[name], plant) for name in fronts]
        facts = ControlFacts(duration=plant.times[-1], pace=plant.pace, input_unit=plant.input_unit)
        return Outcome(methods=methods, facts=facts)

    return grouped_steps(tasks, gather)


def _record(
    job: Job, name: str, network: Network, fronts: list[Front], plant: SampledPlant
) -> Method:
    settings = job.parse(Control)
    volumes: dict[str, list[float]] = {"train": [], "test": []}
    tables = []
    for number, front in enumerate(fronts, start=1):
        weights = front.genes[thin(front.objectives, CONTROLLERS_KEPT)]
        tuned = perform(plant, network, weights, TUNING_STEPS, settings)
        tested = perform(plant, network, weights, TEST_STEPS, settings)
        volumes["train"].append(covered(tuned, plant, settings))
        volumes["test"].append(covered(tested, plant, settings))
        columns = {f"weight {place + 1}": column for place, column in enumerate(weights.T)}
        tables.append(pd.DataFrame({"run": number, **asdict(tuned), **columns}))
    files = csv_file(job, name, "front", pd.concat(tables))

    # The figures show the median run among those that found a controller, not the best run.
    solved = [index for index in np.argsort(volumes["train"]) if len(fronts[index].genes)]
    if solved:
        typical = solved[len(solved) // 2]
        responses = _responses(fronts[typical], network, plant, settings).assign(run=typical + 1)
        files |= csv_file(job, name, "responses", responses)
    notes = []
    if failed := len(fronts) - len(solved):
        notes.append(
            f"In {failed} of {len(fronts)} runs no controller kept to the limits. Such a run "
            "scores 0. Raise `duration`, `undershoot`, `overshoot`, `effort` or "
            "`search.generations`."
        )
    spent = [float(front.evaluations) for front in fronts]
    return Method(
        name=name,
        label=LABELS[name],
        parameters=settings.model_dump(mode="json"),
        scores=[
            *(Score(metric="hypervolume", split=side, values=v) for side, v in volumes.items()),
            Score(metric="evaluations", split="train", values=spent),
        ],
        files=files,
        notes=notes,
    )


def _responses(
    front: Front, network: Network, plant: SampledPlant, settings: Control
) -> pd.DataFrame:
    """The responses to a unit step, for the two ends of the front and its knee."""
    picks = {"least undershoot": 0, "compromise": knee(front.objectives), "fastest": -1}
    weights = front.genes[list(picks.values())]
    responses = respond(plant, network, weights, np.ones(1), settings.effort)
    return pd.concat(
        pd.DataFrame({"controller": pick, "time": plant.times, "output": y[0], "input": u[0]})
        for pick, y, u in zip(picks, responses.outputs, responses.inputs, strict=True)
    )
