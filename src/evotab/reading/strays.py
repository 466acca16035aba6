"""A cell far from a sheet's table, which would make the reader fill all the space between."""

import re
from collections.abc import Iterable, Iterator
from typing import IO
from xml.etree.ElementTree import fromstring, iterparse
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from evotab.errors import UserError
from evotab.reading.limits import MOST_COLUMNS, MOST_ROWS, check_size

Cell = tuple[int, int]
"""Row and column, from 0."""

# A larger area is read only if the rows and columns in use make up a tenth of it.
SMALL_AREA, EMPTINESS = 1_000_000, 10
CHUNK_BYTES = 2**22
_FILLED = re.compile(rb"""<(?:\w+:)?c [^>]*?\br=["']([A-Z]+)(\d+)["'][^>]*(?<!/)>(?!</)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def refuse_strays(source: str, cells: Iterable[Cell]) -> None:
    """cells: filled ones, with at least one from every row and every column that is in use."""
    by_row, by_column = {}, {}
    for cell in cells:
        by_row[cell[0]] = by_column[cell[1]] = cell
    height, width = max(by_row, default=0) + 1, max(by_column, default=0) + 1
    if height * width > max(SMALL_AREA, EMPTINESS * len(by_row) * len(by_column)):
        is_below = height / len(by_row) > width / len(by_column)
        stray = by_row[height - 1] if is_below else by_column[width - 1]
        raise UserError(
            f"{source}: the cell {xl_rowcol_to_cell(*stray)} lies far from the table. "
            "Delete it, or copy the table to a new sheet."
        )
    check_size(source, height, width)


def xlsx_cells(archive: ZipFile, sheet: str) -> Iterator[Cell]:
    """Filled cells. The size that a sheet declares also counts empty cells with a format."""
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    about = next(entry.attrib for entry in sheets if entry.get("name") == sheet)
    link = next(value for key, value in about.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    with archive.open("xl/" + target.removeprefix("/").removeprefix("xl/")) as file:
        rest = b""
        while chunk := file.read(CHUNK_BYTES):
            whole, _, rest = (rest + chunk).rpartition(b"row>")
            found = _FILLED.findall(whole)
            by_row = {row: letters for letters, row in found}
            for letters, row in (*dict(found).items(), *zip(by_row.values(), by_row, strict=True)):
                yield xl_cell_to_rowcol((letters + row).decode())


def ods_cells(content: IO[bytes]) -> Iterator[tuple[str, list[Cell]]]:
    """By sheet. A run of equal rows or cells is stored once, with its length."""
    cells: list[Cell] = []
    row = 0
    for _, element in iterparse(content):
        if element.tag == f"{_TABLE}table":
            yield element.get(f"{_TABLE}name", ""), cells
            cells, row = [], 0
        elif element.tag == f"{_TABLE}table-row":
            column, columns = 0, list[int]()
            for cell in element:
                width = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if any(key.endswith("}value-type") for key in cell.attrib):
                    columns += range(column, column + min(width, MOST_COLUMNS + 1))
                column += width
            height = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if columns:
                cells += [(row, place) for place in columns]
                cells += [(row + more, columns[0]) for more in range(1, min(height, MOST_ROWS))]
            row += height
            element.clear()
