"""What each stage tells later stages and the report, besides its scores and files.

The field names, or their aliases, are the keys under "facts" in record.json. A field that an
earlier release did not write needs a default.
"""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from evotab.data.column_facts import ColumnFacts
from evotab.evaluation.record import Facts, Stored

TextRole = Literal["body", "answer", "warning", "method"]


class TableFacts(Facts):
    """From the prepare stage."""

    checksum: str
    file: str
    sheet: str | None
    decimal: str | None = None
    rows: int
    inputs: list[str]
    targets: list[str]
    task: Literal["numbers", "classes", "clusters"]
    classes: list[str]
    counts: list[int]
    """The rows of each class."""
    balanced: bool
    columns: list[ColumnFacts]
    data_warnings: list[str] = Field(validation_alias="doubts", serialization_alias="doubts")
    splits: str
    """How the rows were split, in words."""
    split_count: int

    @property
    def units(self) -> dict[str, str]:
        """By column, if the table has a row of units."""
        return {column.name: column.unit for column in self.columns if column.unit}

    @property
    def dates(self) -> set[str]:
        """The columns that hold days since 1970, which rules and charts must show as dates."""
        return {column.name for column in self.columns if column.kind == "date"}


class ModelFacts(Facts):
    networks: int
    """The size of the ensemble that was fitted on all rows."""
    shuffles: int
    """How often each input was shuffled on a split, to measure its importance."""
    importance_limits: list[str]
    """Sentences that say where importance was measured on a sample."""
    background: int
    """The number of rows that the response curves are averaged over."""


class RuleFacts(Facts):
    """The sizes of the split that the printed rules come from."""

    training_rows: int
    held_out_rows: int


class ObjectiveFacts(Facts):
    shapes: dict[str, str]
    """The shape of each test problem's true front, such as "convex"."""


class ControlFacts(Facts):
    """The scales of the simulation, as in `SampledPlant`."""

    duration: float
    pace: float
    input_unit: float


class PageItem(Stored):
    """A chart, table or text whose files are written, as the page shows it."""

    # Releases up to 0.2.0 called a data warning a "doubt".
    kind: Annotated[
        Literal["chart", "table"] | TextRole,
        BeforeValidator(lambda kind: "warning" if kind == "doubt" else kind),
    ]
    heading: str
    text: str = ""
    name: str = ""
    title: str = ""
    header: list[str] = []
    numeric: list[bool] = []
    rows: list[list[str]] = []
    shows_rows: bool = True
    """Whether it gives values of single rows of the table. The copy for sharing omits it."""


class FigureFacts(Facts):
    items: list[PageItem]
    sources: dict[str, str]
    """The checksum of each record that the figures were drawn from, by STUDY/STAGE."""


class ReportFacts(Facts):
    summary: dict[str, list[str]]
    """For each study, its answers and its data warnings."""
    for_sharing: str = ""
    """The file name of the copy without rows."""
