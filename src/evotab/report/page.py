"""The report: one HTML file that holds every figure, table and download."""

import base64
import io
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from jinja2 import Environment, StrictUndefined
from PIL import Image

from evotab.evaluation.metrics import LABELS
from evotab.report.downloads import as_latex, shown
from evotab.report.fonts import font_for
from evotab.report.item import Item
from evotab.report.results import StudyResults
from evotab.tables.writing import write_table

MEDIA_TYPES = {
    ".csv": "text/csv",
    ".tex": "application/x-tex",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
PIXELS_ON_PAGE = 1600


def page(studies: list[StudyResults], claims: pd.DataFrame, metrics: pd.DataFrame) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"shown": shown, "download": download, "picture": picture}
    claiming = [study.study.name for study in studies if study.study.claims]
    here = files("evotab.report")
    html = environment.from_string((here / "page.html").read_text("utf-8")).render(
        css=(here / "page.css").read_text("utf-8"),
        studies=[study for study in studies if "figures" in study.records],
        items_of=items_of,
        claims=claims[claims["study"].isin(claiming)].to_dict("records"),
        metric_labels=LABELS,
        claim_downloads=table_downloads(claims, "Claims"),
        metric_downloads=table_downloads(metrics),
    )
    if font := font_for(html):
        face = f'@font-face {{ font-family: "Bundled"; src: url({_address(font, "font/woff")}); }}'
        return html.replace("</style>", f"{face}</style>", 1)
    return html


def items_of(study: StudyResults) -> list[Item]:
    figures = study.records.get("figures")
    return [Item(**item) for item in figures.facts["items"]] if figures else []


def summary(study: StudyResults) -> list[str]:
    """What a reader should hear first."""
    return [item.text for item in items_of(study) if item.kind in ("answer", "doubt")]


def download(file: Path) -> str:
    return _address(file.read_bytes(), MEDIA_TYPES[file.suffix])


def picture(file: Path) -> str:
    """The figure at a size and with a palette that keep the page light."""
    with Image.open(file) as original:
        image = original.convert("RGB")
    image.thumbnail((PIXELS_ON_PAGE, 4 * PIXELS_ON_PAGE))
    buffer = io.BytesIO()
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(buffer, "png")
    return _address(buffer.getvalue(), "image/png")


def table_downloads(table: pd.DataFrame, latex_title: str | None = None) -> dict[str, str]:
    """The table's addresses by file ending."""
    with TemporaryDirectory() as folder:
        written = [Path(folder, f"table{ending}") for ending in (".csv", ".xlsx")]
        for file in written:
            write_table(table, file)
        addresses = {file.suffix: download(file) for file in written}
    if latex_title:
        addresses[".tex"] = _address(as_latex(table, latex_title).encode(), MEDIA_TYPES[".tex"])
    return addresses


def _address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
