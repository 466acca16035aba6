"""Delimited text as a grid."""

import re
from itertools import islice
from pathlib import Path
from statistics import median_high

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evotab.errors import UserError
from evotab.names import quoted
from evotab.reading.grid import Grid
from evotab.reading.limits import MOST_BYTES, check_size
from evotab.reading.settings import Reading

# A table has too few words to detect more code pages: each further one causes wrong guesses.
ENCODINGS = (
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "gb18030",
)
SEPARATORS = [",", ";", "\t", "|", " ", "，"]
# A file of one column has no separator, so it gets one that never occurs.
NO_SEPARATOR = "\x1f"
# One name above numbers such as 1,5, whose commas are decimal marks.
ONE_COLUMN = re.compile(r"[^,\n]+\n(?:[-+]?\d+(?:[ .]\d{3})*(?:,\d+)?(?:[eE][-+]?\d+)? ?%?\n)+")
DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[ \t]*(?![^\r\n])', re.IGNORECASE)
MARKUP = re.compile(r'\s*(<(!doctype|html|\?xml|table)|[\[{]\s*["{\[]|%PDF)', re.IGNORECASE)
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 20_000
# A cell that we add at the end: if it does not start a row of its own, a quote was left open.
END = "\x03"


def read_delimited(path: Path, reading: Reading) -> Grid:
    text, encoding_note = _decode(path, reading.encoding)
    if declared := DECLARED_SEPARATOR.match(text):
        text = text[declared.end() :]
    sample = _sample(text, path)
    separator = reading.separator or (declared[1] if declared else _separator(sample))
    if separator in "\r\n\0":
        raise UserError(f"{separator!r} cannot separate cells. Choose another `separator`.")
    if separator == " ":
        text = _single_spaced(text)
    elif f'{separator} "' in sample:
        # A quote opens a cell only if no space comes before it.
        text = re.sub(rf'(?m)(^|{re.escape(separator)}) *("[^"]*(?:""[^"]*)*")', r"\1\2", text)
    unquoted = re.sub(r'"[^"]*"', "", sample)
    width = median_high(line.count(separator) + 1 for line in unquoted.split("\n"))
    columns, lengths = _columns(text, separator, width, path)
    return Grid(
        path.name, columns, separator=separator, lengths=lengths, encoding_note=encoding_note
    )


def _decode(path: Path, named: str | None) -> tuple[str, str | None]:
    """The text, and a note if its encoding is a guess."""
    content = path.read_bytes()
    encoding = (
        named
        or chardet.detect(
            content, max_bytes=MOST_BYTES, include_encodings=ENCODINGS, compat_names=False
        )["encoding"]
    )
    if not encoding:
        raise UserError(f"{_not_a_table(path)} If it is text, name its `encoding` (--encoding).")
    try:
        text = content.decode(encoding).lstrip("\ufeff")
    except (UnicodeError, LookupError):
        raise UserError(
            f"{path.name} cannot be read as {encoding} text. "
            "Save it as CSV UTF-8, or name its `encoding` (--encoding)."
        ) from None
    if named or text.isascii() or encoding.startswith("utf"):
        return text, None
    words = (word[0][:30] for word in re.finditer(r'[^\s,;|"]+', text) if not word[0].isascii())
    shown = quoted(dict.fromkeys(islice(words, 3)))
    return text, (
        f"{path.name} is not UTF-8, and was read as {encoding}, which gives {shown}. If that is "
        "garbled, set `encoding` (--encoding), such as cp1250 (Central European), cp1251 "
        "(Cyrillic), big5, cp932 (Japanese), cp949 (Korean), gbk or cp1252 (Western European)."
    )


def _not_a_table(path: Path) -> UserError:
    return UserError(
        f"{path.name} is not delimited text, a workbook, Parquet or a MATLAB file. "
        "Save it as .csv or .xlsx."
    )


def _sample(text: str, path: Path) -> str:
    """The first lines, without comments and the spaces that align columns."""
    lines: list[str] = []
    size = 0
    for found in islice(re.finditer(r"[^\r\n]+", text), SAMPLE_LINES + 1):
        if len(lines) >= 4 and size > SAMPLE_CHARACTERS:
            break
        if found[0].strip() and not found[0].startswith(("# ", "```")):
            lines.append(re.sub("  +", " ", found[0].strip(" ")) + "\n")
            size += len(lines[-1])
    sample = "".join(lines)
    if MARKUP.match(text) or "\0" in sample:
        raise _not_a_table(path)
    return sample


def _separator(sample: str) -> str:
    if "," in sample and ONE_COLUMN.fullmatch(sample):
        return NO_SEPARATOR
    # Spaces after another separator, or in a name or a title alone, do not make a separator.
    sample = re.sub(r"(?<=[,;|\t]) ", "", sample)
    present = [mark for mark in SEPARATORS if sample.count(mark) > sample.count("\n") // 2]
    if not present:
        return NO_SEPARATOR
    if len(present) == 1 and present != [" "] and '"' not in sample:
        return present[0]
    # Imported late, because that takes longer than reading most files.
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=present)
    return dialect.delimiter if dialect and dialect.delimiter else NO_SEPARATOR


def _single_spaced(text: str) -> str:
    """Spaces within quotes stay, and so does a no-break space within a number."""
    text = re.sub(r'("[^"\r\n]*")|[ \t]{2,}|\t', lambda found: found[1] or " ", text)
    return "\n".join(line.strip(" ").removeprefix("# ") for line in re.split("\r\n?|\n", text))


def _columns(
    text: str, separator: str, width: int, path: Path
) -> tuple[list[pa.Array], np.ndarray]:
    """The columns, and each row's count of cells. width: the count that most rows may have."""
    if not separator.isascii():
        # The parser takes a separator of one byte.
        text = text.replace(separator, NO_SEPARATOR)
        columns, lengths = _columns(text, NO_SEPARATOR, width, path)
        return [pc.replace_substring(cells, NO_SEPARATOR, separator) for cells in columns], lengths
    check_size(path.name, max(text.count("\n"), text.count("\r") // 2), width)
    closing = END + separator * width
    table, odd = _parse(f"{text}\n{closing}".encode(), separator, width)
    if not odd or odd[-1].text != closing:
        raise UserError(
            f'{path.name}, row {len(table) + len(odd)}: a quotation mark (") opens a cell and is '
            "never closed. Close or remove it."
        )
    del odd[-1]
    places = np.array([row.number - 1 for row in odd], dtype=int)
    lengths = np.full(len(table) + len(odd), width)
    lengths[places] = [row.actual_columns for row in odd]
    widest = int(lengths.max(initial=0))
    check_size(path.name, len(lengths), widest)
    if not odd:
        return [cells.combine_chunks() for cells in table], lengths
    padded = "".join(f"{row.text}{separator * (widest - row.actual_columns)}\n" for row in odd)
    parts = [table, _parse(padded.encode(), separator, widest)[0]]
    order = np.argsort(np.append(np.flatnonzero(lengths == width), places), kind="stable")
    both = pa.concat_tables(parts, promote_options="default")
    return [cells.combine_chunks().take(order).fill_null("") for cells in both], lengths


def _parse(content: bytes, separator: str, width: int) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows that have `width` cells, and the others."""
    odd: list[csv.InvalidRow] = []

    def set_aside(row: csv.InvalidRow) -> str:
        odd.append(row)
        return "skip"

    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.py_buffer(content),
        # Only one thread knows the rows' numbers, and only one block holds a row of any length.
        csv.ReadOptions(
            column_names=names, use_threads=False, block_size=min(len(content) + 1, 2**30)
        ),
        csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return table, odd
