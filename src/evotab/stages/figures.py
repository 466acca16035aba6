"""Draw a study's figures and write its tables, from the files of its other stages."""

from collections.abc import Callable, Sequence
from pathlib import Path

from evotab.config.figures import Style
from evotab.config.study import Study
from evotab.evaluation.record import Outcome, record_hash
from evotab.report.item import Item
from evotab.report.render import render, study_blocks
from evotab.report.results import StudyResults
from evotab.report.style import styled
from evotab.settings import Settings
from evotab.stages.job import Job


class FigureSettings(Settings):
    study: Study
    style: Style
    sources: Sequence[str]


def run(job: Job) -> Outcome:
    settings = job.parse(FigureSettings)
    items = draw_figures(settings, job.results, job.output)
    return Outcome(
        facts={
            "items": items,
            "sources": {source: record_hash(job.results / source) for source in settings.sources},
        }
    )


def draw_figures(
    settings: FigureSettings, results: Path, output: Callable[[str], Path], only: str | None = None
) -> list[Item]:
    study = StudyResults.open(settings.study, results, settings.sources)
    with styled(settings.style):
        return [
            render(heading, block, settings.style, output)
            for heading, block in study_blocks(study)
            if only in (None, getattr(block, "name", ""))
        ]
