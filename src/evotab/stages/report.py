"""Gather the studies into report.html, its copy for sharing, metrics.csv and claims.csv."""

from collections.abc import Sequence
from dataclasses import asdict, fields

import pandas as pd

from evotab.config.study import Study
from evotab.evaluation.check import KEY
from evotab.evaluation.facts import ReportFacts
from evotab.evaluation.record import Outcome
from evotab.files import write_text
from evotab.report.page import SHARING_FILE, page, summary
from evotab.report.results import StudyResults
from evotab.report.verdicts import Judgement, judge_study
from evotab.settings import Settings
from evotab.stages.job import Job, Steps
from evotab.writing import write_table


class ReportSettings(Settings):
    studies: Sequence[Study]
    sources: Sequence[str]


def steps(job: Job) -> Steps:
    return Steps([], lambda _: _write(job))


def _write(job: Job) -> Outcome:
    settings = job.parse(ReportSettings)
    studies = [
        StudyResults.open(study, job.results, settings.sources) for study in settings.studies
    ]
    judgements = [judgement for study in studies for judgement in judge_study(study)]
    claims = pd.DataFrame(map(asdict, judgements), columns=[f.name for f in fields(Judgement)])
    metrics = metrics_table(studies)
    write_text(job.output("../report.html"), page(studies, claims, metrics))
    write_text(job.output(f"../{SHARING_FILE}"), page(studies, claims, metrics, for_sharing=True))
    write_table(metrics, job.output("../metrics.csv"))
    write_table(claims, job.output("../claims.csv"))
    summaries = {study.study.name: summary(study) for study in studies}
    return Outcome(facts=ReportFacts(summary=summaries, for_sharing=SHARING_FILE))


def metrics_table(studies: list[StudyResults]) -> pd.DataFrame:
    rows = [
        (
            *(study.study.name, stage, method.name, score.metric, score.target, score.split),
            *(float(f"{score.mean:.8g}"), float(f"{score.std:.8g}"), len(score.finite)),
        )
        for study in studies
        for stage, record in study.records.items()
        for method in record.methods
        for score in method.scores
    ]
    return pd.DataFrame(rows, columns=[*KEY, "mean", "std", "runs"])
