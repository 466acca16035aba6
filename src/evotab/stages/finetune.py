"""Train from the evolved weights. As a control, train from random weights with equal work."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from evotab.evaluation.record import Outcome
from evotab.networks.equal_work import control_of, spend
from evotab.networks.fitting import Batch
from evotab.networks.records import Trained
from evotab.networks.settings import NetworkMethod
from evotab.stages.job import Job, Steps
from evotab.stages.network_runs import NetworkRun, Slot, all_blocks, scored_network, train_block


def steps(job: Job) -> Steps:
    methods = job.parse(list[NetworkMethod])
    items = [(method, block) for method in methods for block in all_blocks(job, method)]
    return Steps([partial(_train, job, *item) for item in items], partial(_gather, job, methods))


def _gather(job: Job, methods: list[NetworkMethod], blocks: list[list[NetworkRun]]) -> Outcome:
    runs = defaultdict(list)
    for run in chain.from_iterable(blocks):
        runs[run.method].append(run)
    trained = [method for method in methods if method.train]
    controls = [control_of(method) for method in methods if method.control]
    return Outcome(methods=[scored_network(job, one, runs[one.name]) for one in trained + controls])


def _train(job: Job, method: NetworkMethod, block: list[Slot]) -> list[NetworkRun]:
    with np.load(job.folder_of("initialize") / f"{method.name}.starts.npz") as starts:
        weights = {slot.key: starts[f"weights-{slot.key}"] for slot in block}
        work = {slot.key: float(starts[f"work-{slot.key}"]) for slot in block}

    def from_starts(batch: Batch, slots: list[Slot], rngs: list[np.random.Generator]) -> Trained:
        trained = batch.train(np.stack([weights[slot.key] for slot in slots]), rngs)
        return replace(trained, work=trained.work + [work[slot.key] for slot in slots])

    runs = train_block(job, method, block, from_starts) if method.train else []
    budgets = work | {run.slot.key: run.values["work"] for run in runs}

    def at_equal_work(batch: Batch, slots: list[Slot], rngs: list[np.random.Generator]) -> Trained:
        return spend(batch, np.array([budgets[slot.key] for slot in slots]), rngs, method.spread)

    if method.control:
        scored = [slot for slot in block if len(slot.split.test)]
        runs += train_block(job, control_of(method), scored, at_equal_work)
    return runs
