"""Read the study's table, give its columns their roles, and split its rows."""

import numpy as np
from pandas.api.types import is_numeric_dtype

from evotab.evaluation.record import Outcome
from evotab.stages.job import Job
from evotab.tables import dataset, splits
from evotab.tables.encoding import as_categories
from evotab.tables.generated import default_targets, generate
from evotab.tables.protocol import make_protocol
from evotab.tables.reading import read_table
from evotab.tables.settings import Preparation


def run(job: Job) -> Outcome:
    settings = job.parse(Preparation)
    table = settings.table
    frame = read_table(table.file) if table.file else generate(table)
    names = list(table.targets or (default_targets(table.generate) if table.generate else ()))
    targets, classes = frame[names], []
    if names and (table.task == "classes" or not is_numeric_dtype(frame[names[0]])):
        targets = targets.astype("str")
        classes = sorted(targets[names[0]].unique())
    inputs = frame.drop(columns=[*names, *table.ignore])
    inputs = inputs.apply(lambda c: c.astype(float) if is_numeric_dtype(c) else as_categories(c))
    data = dataset.Dataset(inputs, targets, np.arange(len(frame)) + 2, classes)
    protocol = make_protocol(data, settings.splits, job.rng("splits"))
    for name in (*dataset.FILES, splits.FILE):
        job.output(name)
    data.save(job.folder)
    splits.save_splits(protocol.splits, job.folder)
    return Outcome(notes=protocol.notes, facts={"splits": protocol.description})
