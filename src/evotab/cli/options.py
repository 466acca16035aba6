"""The options that say how a file is read, for every command that reads one."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from evotab.errors import UserError

if TYPE_CHECKING:
    from evotab.reading.settings import Reading


def option(help: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False, **limits)


Sheet = Annotated[str | None, option("A workbook's sheet, or a .mat file's variables.", "NAME")]
Sideways = Annotated[
    bool | None,
    typer.Option(
        "--sideways/--upright", help="Whether observations are columns or rows.", show_default=False
    ),
]
Header = Annotated[int | None, option("The row of the column names; 0 for none.", "ROW", min=0)]
Encoding = Annotated[str | None, option("The encoding of a text file, such as gbk.", "NAME")]
Decimal = Annotated[str | None, option("The decimal mark, where 1,234 is ambiguous.", "MARK")]
Blank = Annotated[list[str] | None, option("A marker of a missing value. Repeatable.", "TEXT")]


def reading(
    sheet: Sheet,
    header: Header,
    encoding: Encoding,
    decimal: Decimal,
    blank: Blank,
    sideways: Sideways,
) -> "Reading":
    from evotab.reading.settings import Reading

    if decimal not in (None, ".", ","):
        raise UserError('--decimal is "." or ",".')
    given = {"sheet": sheet, "header": header, "encoding": encoding, "decimal": decimal}
    return Reading.model_validate(given | {"blanks": blank or (), "sideways": sideways})
