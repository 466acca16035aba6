"""Settings of the figures."""

from typing import Literal

from pydantic import Field

from evotab.settings import Name, Settings

DEFAULT_FONT = "DejaVu Sans"
EAST_ASIAN_FAMILY = "Noto Sans CJK JP"


class Style(Settings):
    """The size, font, resolution and formats of every figure."""

    width: float = Field(16.0, ge=4, le=60)
    """In centimetres."""
    aspect: float | None = Field(None, ge=0.1, le=4)
    """Height over width. Without it, each figure takes the shape that suits it."""
    font: str = DEFAULT_FONT
    """An installed font. Chinese and Japanese characters come from a bundled font."""
    font_size: float = Field(9.0, ge=4, le=36)
    """In points."""
    dpi: int = Field(200, ge=50, le=1200)
    """Dots per inch of PNG and TIFF files."""
    formats: tuple[Literal["png", "pdf", "svg", "tiff", "eps"], ...] = ("png", "pdf")
    """The files to write. PNG is always among them, since the page shows it."""


class FigureChoice(Settings):
    """One figure of a study that lists its figures."""

    chart: Name
    """The chart's name: its file name in a study that lists no figures."""
    number: int | None = Field(None, ge=1)
    """Its number in the paper. The file is then named figure-NUMBER-CHART."""
    note: str = ""
    """Added to its caption, for example to say that a value is ours and not the paper's."""

    @property
    def file(self) -> str:
        return f"figure-{self.number}-{self.chart}" if self.number else self.chart
