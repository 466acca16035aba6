"""Which table a study uses, how it is read, and how its rows are split."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from evotab.settings import Settings

Generated = Literal[
    "heat-source",
    "moons",
    "square1",
    "square4",
    "sizes5",
    "long1",
    "spiral",
    "longsquare",
    "spiralsquare",
    "kim",
]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


# In YAML, one name may stand without brackets.
Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class Reading(Settings):
    """How a file is read. Whatever is left out is worked out from the file."""

    sheet: str | None = None
    """The sheet of a workbook. Without it, the first visible one that holds a table. For a .mat
    file, the variables to read, with commas between them."""
    sideways: bool | None = None
    """Whether each row of the file is a variable and each column an observation."""
    encoding: str | None = None
    """The encoding of a text file, such as gbk, shift_jis or cp1250."""
    separator: str | None = Field(None, min_length=1, max_length=1)
    """The character between the cells of a text file. A space stands for any run of blanks."""
    header: int | None = Field(None, ge=0)
    """The number of the row that holds the column names, or 0 if none does."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file in which a number such as 1,234 could be read in two ways."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February, for a file in which no date settles it."""
    blanks: Texts = ()
    """Further cells that stand for no value, such as -999 or <0.5."""
    text: Texts = ()
    """Columns to read as categories, even if they hold numbers."""
    numbers: Texts = ()
    """Columns that must hold numbers, even if they look like codes or text."""


class Table(Reading):
    """A file or a generated table, and the roles of its columns."""

    file: str | None = None
    """Delimited text, a workbook, Parquet or .mat. The path is relative to the config file."""
    generate: Generated | None = None
    """A generated table, in place of a file. It brings its own targets."""
    rows: int | None = Field(None, ge=10, le=1_000_000)
    """The size of a generated table, if not that of its recipe."""
    features: int = Field(30, ge=12, le=5_000)
    """The number of features of the generated table `kim`. Ten of them share its clusters."""
    seed: int = Field(0, ge=0, lt=2**32)
    """The seed of a generated table."""
    targets: Texts = ()
    """The columns to predict: numeric ones, or one of classes. Without any, rows are clustered."""
    task: Literal["auto", "numbers", "classes"] = "auto"
    """What the targets hold. `auto` takes text, or a few whole numbers that recur, as classes."""
    ignore: Texts = ()
    """Columns that are not inputs."""
    include: Texts = ()
    """Columns to use as inputs, although they look like run numbers, identifiers or dates."""
    balanced: bool | None = None
    """Whether all classes weigh alike. Without it: when one has over 10 times another's rows."""
    bounds: dict[str, tuple[float | None, float | None]] = {}
    """By numeric target, its least and greatest possible value, such as {Yield: [0, 100]}. null is
    no bound. A target that is not listed gets 0 or 100 if its values crowd against that."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.generate is None):
            raise ValueError("give either `file` or `generate`")
        return self


class Splitting(Settings):
    """How rows are held out. Validation rows are taken from the training rows by the same rule."""

    folds: int | None = Field(None, ge=2, le=1_000)
    """Folds of cross-validation. Without it 5, or one holdout of 20% above 20,000 rows, or one
    fold for each run of a designed experiment."""
    repeats: int | None = Field(None, ge=1, le=1_000)
    """How often the rows are dealt anew. Without it 3 up to 5,000 cells, and 1 above.

    With a time split or a test table the test rows stay, and only the seeds change.
    """
    holdout: float | None = Field(None, gt=0, le=0.9)
    """The share of rows to test on, in place of folds."""
    group: str | None = None
    """A column such as a batch or a patient. Rows that share its value stay on one side."""
    time: bool | str = False
    """Test on later rows than those trained on: a column of dates, or true for row order."""
    test_file: str | None = None
    """A second file with the same columns, to test on."""
    test_sheet: str | None = None
    """The sheet to test on: one of `test_file` or, without that, of the table's own workbook."""
    validation: float = Field(0.2, gt=0, le=0.5)
    """The share of the training rows that a method may hold back, as for early stopping."""
    equal_rows_together: bool = True
    """Find replicates and recurring identifiers, and keep the rows of each on one side. With
    false, all rows count as independent, but for those of a `group`."""

    @model_validator(mode="after")
    def _is_one_protocol(self) -> Self:
        if self.folds and self.holdout:
            raise ValueError("give `folds` or `holdout`, not both")
        if self.group and self.time:
            raise ValueError("give `group` or `time`, not both")
        if self.separate_test and (self.folds or self.holdout):
            raise ValueError("a separate test table leaves no use for `folds` or `holdout`")
        return self

    @property
    def separate_test(self) -> bool:
        return bool(self.test_file or self.test_sheet)


class Preparation(Settings):
    """What the `prepare` stage is given."""

    table: Table
    splits: Splitting = Splitting()
