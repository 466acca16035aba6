"""Read the study's table, give its columns their roles, and split its rows."""

from pathlib import Path

import numpy as np

from evotab.data import dataset, splits
from evotab.data.preparation import prepare
from evotab.data.protocol import make_protocol
from evotab.data.settings import Preparation
from evotab.evaluation.facts import TableFacts
from evotab.evaluation.record import Outcome
from evotab.files import checksum
from evotab.stages.job import Job, Steps


def steps(job: Job) -> Steps:
    return Steps([], lambda _: _prepare(job))


def _prepare(job: Job) -> Outcome:
    settings = job.parse(Preparation)
    prepared = prepare(settings.table, settings.splits)
    protocol = make_protocol(
        prepared.dataset, settings.splits, job.rng("splits"), prepared.key, prepared.test_rows
    )
    saved, *_ = [job.output(name) for name in (*dataset.FILES, splits.FILE)]
    prepared.dataset.save(job.folder)
    splits.save_splits(protocol.splits, job.folder)
    file = Path(settings.table.file) if settings.table.file else None
    data = prepared.dataset
    facts = TableFacts(
        checksum=checksum(file or saved),
        file=file.name if file else f"{settings.table.generate} (generated)",
        sheet=prepared.sheet,
        decimal=prepared.decimal,
        rows=len(data),
        inputs=list(data.inputs),
        targets=list(data.targets),
        task="clusters" if data.targets.empty else "classes" if data.classes else "numbers",
        classes=data.classes,
        counts=np.bincount(data.y).tolist() if data.classes else [],
        balanced=data.balanced,
        columns=prepared.columns,
        data_warnings=prepared.data_warnings,
        splits=protocol.description,
        split_count=len(protocol.splits) - 1,
    )
    return Outcome(notes=[*prepared.notes, *protocol.notes], facts=facts)
