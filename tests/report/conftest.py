import pandas as pd
import pytest
from pydantic_core import to_jsonable_python

from evotab.config.study import Study
from evotab.evaluation.record import Record
from evotab.report.results import StudyResults
from evotab.runner.stages import STAGES
from evotab.stages.job import Job


@pytest.fixture(scope="session")
def run():
    """The results of a study whose stages really ran, on a table or its text."""

    def run(folder, table, targets="y", task="auto", **settings):
        text = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
        (folder / "t.csv").write_text(text, "utf-8")
        settings = {"splits": {"folds": 2, "repeats": 1}} | settings
        study = Study(
            name="s",
            table={"file": str(folder / "t.csv"), "targets": targets, "task": task},
            **settings,
        )
        records = {}
        for stage in STAGES:
            if plain := to_jsonable_python(STAGES[stage].settings(study)):
                job = Job("s", stage, 0, plain, folder, study.save_models)
                outcome = job.run()
                rest = {
                    "parameters": plain,
                    "provenance": {"evotab": "1", "seed": "0"},
                    "files": {},
                }
                records[stage] = Record(**dict(outcome), study="s", stage=stage, **rest)
                records[stage].save(folder / "s" / stage)
        return StudyResults(study, folder / "s", records)

    return run
