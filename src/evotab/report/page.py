"""The report: one HTML file that holds every figure, table and download."""

import base64
import io
import re
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from PIL import Image

from evotab.evaluation.facts import PageItem
from evotab.evaluation.metrics import metric_label
from evotab.report.downloads import as_latex, shown
from evotab.report.fonts import font_for
from evotab.report.results import StudyResults
from evotab.writing import write_table

MEDIA_TYPES = {
    ".csv": "text/csv",
    ".tex": "application/x-tex",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
SHARING_FILE = "report-without-rows.html"
PIXELS_ON_PAGE = 1600
# A setting, perhaps with its value, or a command, as our sentences quote them.
CODE = re.compile(r"(`(?:[a-z_.]+(?:: [^`]+)?|evotab [a-z]+)`)")


def page(
    studies: list[StudyResults],
    claims: pd.DataFrame,
    metrics: pd.DataFrame,
    for_sharing: bool = False,
) -> str:
    def shown_items(study: StudyResults) -> list[PageItem]:
        return [item for item in study.page_items if not (for_sharing and item.shows_rows)]

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        function.__name__: function for function in (shown, metric_label, prose, downloads, picture)
    }
    claiming = [study.study.name for study in studies if study.study.claims]
    here = files("evotab.report")
    html = environment.from_string((here / "page.html").read_text("utf-8")).render(
        css=(here / "page.css").read_text("utf-8"),
        studies=[study for study in studies if "figures" in study.records],
        items_of=shown_items,
        for_sharing=for_sharing,
        sharing_file=SHARING_FILE,
        claims=claims[claims["study"].isin(claiming)].to_dict("records"),
        claim_downloads=table_downloads(claims, "Claims"),
        metric_downloads=table_downloads(metrics),
    )
    if font := font_for(html):
        face = f'@font-face {{ font-family: "Bundled"; src: url({_data_url(font, "font/woff")}); }}'
        return html.replace("</style>", f"{face}</style>", 1)
    return html


def summary(study: StudyResults) -> list[str]:
    """The answers and the data warnings, which open the report."""
    return [item.text for item in study.page_items if item.kind in ("answer", "warning")]


def prose(text: str, study: StudyResults) -> Markup:
    """Format our settings and commands as code. Backticks in the user's own names stay."""
    own = ""
    if study.has_table:
        table = study.table_facts
        own = " ".join([*(column.name for column in table.columns), *table.classes])
    return Markup().join(
        Markup("<code>{}</code>").format(part[1:-1])
        if CODE.fullmatch(part) and part not in own
        else part
        for part in CODE.split(text)
    )


def downloads(stem: Path, *endings: str) -> dict[str, str]:
    """Data URLs of the files with that name and those endings, by ending."""
    contents = {ending: Path(f"{stem}{ending}").read_bytes() for ending in endings}
    return {ending: _data_url(contents[ending], MEDIA_TYPES[ending]) for ending in endings}


def picture(file: Path) -> str:
    """The figure's own file, unless it is so large that it would weigh the page down."""
    with Image.open(file) as image:
        if image.width <= PIXELS_ON_PAGE:
            return _data_url(file.read_bytes(), "image/png")
        image.thumbnail((PIXELS_ON_PAGE, image.height))
        image.save(smaller := io.BytesIO(), "png")
    return _data_url(smaller.getvalue(), "image/png")


def table_downloads(table: pd.DataFrame, latex_title: str | None = None) -> dict[str, str]:
    """The table's data URLs, by file ending."""
    with TemporaryDirectory() as folder:
        stem, endings = Path(folder, "table"), (".csv", ".xlsx")
        for ending in endings:
            write_table(table, stem.with_suffix(ending))
        urls = downloads(stem, *endings)
    if latex_title:
        urls[".tex"] = _data_url(
            as_latex(table, latex_title, {"p_value": 2}).encode(), MEDIA_TYPES[".tex"]
        )
    return urls


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
