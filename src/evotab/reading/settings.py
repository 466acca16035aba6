"""How a file is read."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from evotab.settings import Settings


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
    """The character between the cells of a text file. A space stands for any run of whitespace."""
    header: int | None = Field(None, ge=0)
    """The number of the row that holds the column names, or 0 if none does."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a file in which a number such as 1,234 could be read in two ways."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February, for a file in which no date settles it."""
    blanks: Texts = ()
    """Further markers of a missing value, such as -999 or <0.5."""
    text: Texts = ()
    """Columns to read as categories, even if they hold numbers."""
    numbers: Texts = ()
    """Columns that must hold numbers, even if they look like codes or text."""
