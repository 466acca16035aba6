"""From a study's results to its figure files, table files and the list of what the page shows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from evotab.config.figures import Style
from evotab.errors import UserError, suggestion
from evotab.evaluation.facts import PageItem
from evotab.files import replacing, write_text
from evotab.report.blocks import Block, Chart, Text
from evotab.report.downloads import as_latex, numeric_columns, shown_rows
from evotab.report.results import StudyResults
from evotab.report.sections import section_blocks
from evotab.writing import write_table

INCH = 2.54
ROWS_ON_PAGE = 60
# Without dates, the same results give the same bytes.
UNDATED = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def study_blocks(results: StudyResults) -> Iterator[tuple[str, Block]]:
    """Each block with its section's heading. A study that lists its figures gets only those."""
    blocks = list(section_blocks(results))
    if results.study.figures is None:
        yield from blocks
        return
    charts = {block.name: block for _, block in blocks if isinstance(block, Chart)}
    for choice in results.study.figures:
        if choice.chart not in charts:
            hint = suggestion(choice.chart, charts)
            raise UserError(f'Study "{results.study.name}" has no chart "{choice.chart}". {hint}')
        chart = charts[choice.chart]
        title = f"Figure {choice.number}. {chart.title}" if choice.number else chart.title
        caption = f"{chart.caption} {choice.note}".strip()
        yield "Figures", replace(chart, name=choice.file, title=title, caption=caption)
    yield from ((heading, block) for heading, block in blocks if not isinstance(block, Chart))


def render(heading: str, block: Block, output: Callable[[str], Path]) -> PageItem:
    """What the page shows of a block. A table's files go to the paths that `output` gives."""
    item = partial(PageItem, heading=heading, shows_rows=block.shows_rows)
    if isinstance(block, Text):
        return item(kind=block.role, text=block.text)
    if isinstance(block, Chart):
        return item(kind="chart", name=block.name, title=block.title, text=block.caption)
    name, caption, on_page = f"table-{block.name}", block.caption, block.data
    write_table(block.data, output(f"{name}.csv"))
    write_table(block.data, output(f"{name}.xlsx"))
    write_text(output(f"{name}.tex"), as_latex(block.data, block.title, block.digits))
    if len(block.data) > ROWS_ON_PAGE and not block.is_model:
        on_page = block.data.head(ROWS_ON_PAGE)
        caption += f" The first {ROWS_ON_PAGE} of {len(block.data):,} rows; the files hold all."
    return item(
        kind="table",
        name=name,
        title=block.title,
        text=caption,
        header=[str(column) for column in block.data.columns],
        numeric=numeric_columns(block.data),
        rows=shown_rows(on_page, block.digits),
    )


def draw(chart: Chart, style: Style, output: Callable[[str], Path]) -> None:
    """Write the figure and its numbers. Call it under `styled`."""
    write_table(chart.data, output(f"{chart.name}.csv"))
    width = style.width / INCH
    size = (width, width * (style.aspect or chart.aspect))
    figure = Figure(figsize=size, dpi=style.dpi, layout="constrained")
    FigureCanvasAgg(figure)
    chart.draw(figure)
    # Lay it out once: saving would otherwise draw everything twice for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    for ending in dict.fromkeys(("png", *style.formats)):
        with replacing(output(f"{chart.name}.{ending}")) as draft:
            figure.savefig(draft, format=ending, metadata=UNDATED.get(ending))
