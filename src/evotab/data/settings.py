"""Which table a study uses, and how its rows are split."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evotab.reading.settings import Reading, Texts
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


class TableSettings(Reading):
    """A file or a generated table, and the roles of its columns."""

    file: str | None = None
    """Delimited text, a workbook, Parquet or .mat. The path is relative to the config file."""
    generate: Generated | None = None
    """A generated table, in place of a file. It brings its own targets."""
    rows: int | None = Field(None, ge=10, le=1_000_000)
    """The size of a generated table, if not its default size."""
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
    """Whether all classes get equal weight. By default, if one has over 10 times another's rows."""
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
    """How often the rows are split again. Without it 3 up to 5,000 cells, and 1 above.

    With a time split or a test table the test rows stay, and only the seeds change.
    """
    holdout: float | None = Field(None, gt=0, le=0.9)
    """The fraction of rows to test on, in place of folds."""
    group: str | None = None
    """A column such as a batch or a patient. Rows that share its value stay on one side."""
    time: bool | str = False
    """Test on later rows than those trained on: a column of dates, or true for row order."""
    test_file: str | None = None
    """A second file with the same columns, to test on."""
    test_sheet: str | None = None
    """The sheet to test on: one of `test_file` or, without that, of the table's own workbook."""
    validation: float = Field(0.2, gt=0, le=0.5)
    """The fraction of the training rows that a method may hold back, as for early stopping."""
    equal_rows_together: bool = True
    """Find replicates and recurring identifiers, and keep the rows of each on one side. With
    false, all rows count as independent, except those of a `group`."""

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

    table: TableSettings
    splits: Splitting = Splitting()
