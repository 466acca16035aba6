"""Draw a study's figures and write its tables, from the files of its other stages."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from evotab.config.figures import Style
from evotab.config.study import Study
from evotab.errors import UserError
from evotab.evaluation.facts import FigureFacts, PageItem
from evotab.evaluation.record import Outcome, record_hash
from evotab.report.blocks import Chart
from evotab.report.render import draw, render, study_blocks
from evotab.report.results import StudyResults
from evotab.report.style import styled
from evotab.settings import Settings
from evotab.stages.job import Job, Steps


class FigureSettings(Settings):
    study: Study
    style: Style
    sources: Sequence[str]


def steps(job: Job) -> Steps:
    settings = job.parse(FigureSettings)
    draw_part = partial(draw_figures, settings, job.results, job.output, parts=job.shards)

    def gather(items: list[list[PageItem]]) -> Outcome:
        sources = {source: record_hash(job.results / source) for source in settings.sources}
        return Outcome(facts=FigureFacts(items=items[-1], sources=sources))

    return Steps([partial(draw_part, part) for part in range(job.shards)], gather)


def draw_one(job: Job, name: str) -> None:
    folder = job.folder_of(job.stage)
    if not draw_figures(job.parse(FigureSettings), job.results, folder.joinpath, only=name):
        raise UserError(f'Study "{job.study}" has no figure "{name}".')


def draw_figures(
    settings: FigureSettings,
    results: Path,
    output: Callable[[str], Path],
    part: int = 0,
    parts: int = 1,
    only: str | None = None,
) -> list[PageItem]:
    """Each part draws some charts. The last also writes the tables, and lists all for the page."""
    study = StudyResults.open(settings.study, results, settings.sources)
    with styled(settings.style):
        blocks = [one for one in study_blocks(study) if only in (None, getattr(one[1], "name", ""))]
        charts = [block for _, block in blocks if isinstance(block, Chart)]
        for chart in charts[part::parts]:
            draw(chart, settings.style, output)
    return [render(heading, block, output) for heading, block in blocks if part == parts - 1]
