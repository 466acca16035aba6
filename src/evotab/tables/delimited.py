"""Delimited text as a grid."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evotab.errors import UserError
from evotab.tables.grid import Grid
from evotab.tables.limits import check_size
from evotab.tables.settings import Reading

# Left to choose among all code pages, the detector reads °C as Korean and 温度 as Big5. So each
# is offered only for a file with the run of bytes that its script's words have.
ENCODINGS = {
    b"": ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"],
    rb"[\x80-\xff]{2}": ["gb18030"],
    rb"[\x80-\xff]{4}": ["gb2312"],
    rb"(?:[\xa4-\xc6][\x40-\x7e\xa1-\xfe]){2}": ["big5"],
    rb"[\x81-\x9f][\x40-\xfc][\x81-\x9f]": ["cp932"],
    rb"[\xe0-\xff]{4}": ["cp1251"],
}
SEPARATORS = [",", ";", "\t", "|", " ", "，"]
# A file of one column has no separator, so it gets one that never occurs.
NO_SEPARATOR = "\x1f"
# One name over numbers such as 1,5: their commas separate nothing.
ONE_COLUMN = re.compile(r"[^,\n]+\n(?:[-+]?\d+(?:[ .]\d{3})*(?:,\d+)?(?:[eE][-+]?\d+)? ?%?\n)+")
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 20_000
BATCH_CELLS = 200_000
# A line that we add: if it does not come back as a row of its own, a quote was left open.
END = "\x03"


def read_delimited(path: Path, reading: Reading) -> Grid:
    content = path.read_bytes()
    lines = max(content.count(b"\n"), content.count(b"\r") // 2)
    check_size(path.name, lines, 1)
    encoding = reading.encoding or _encoding(content, path)
    del content
    try:
        with path.open(encoding=encoding, newline="") as file:
            head = [file.readline().lstrip("\ufeff"), *islice(file, SAMPLE_LINES)]
            if declared := re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE):
                head[0] = "\n"
            sample = _sample(head, path)
            separator = reading.separator or (declared[1] if declared else _separator(sample))
            padded = separator == " " or f'{separator} "' in sample
            records = _records(chain(head, file), separator, padded, path)
            columns, lengths = _columns(records, lines, path)
    except (UnicodeError, LookupError):
        raise UserError(
            f"{path.name} cannot be read as {encoding} text. "
            "Save it as CSV UTF-8, or name its `encoding` (--encoding)."
        ) from None
    notes = []
    if not reading.encoding and not encoding.startswith("utf"):
        notes.append(
            f"The text was read as {encoding}. If names look garbled, set `encoding` (--encoding)."
        )
    return Grid(path.name, columns, separator=separator, lengths=lengths, notes=notes)


def _encoding(content: bytes, path: Path) -> str:
    beyond_ascii = b"" if content.isascii() else content
    offered = [
        encoding
        for run, encodings in ENCODINGS.items()
        if re.search(run, beyond_ascii)
        for encoding in encodings
    ]
    matches = charset_normalizer.from_bytes(content, cp_isolation=offered, threshold=1)
    if not matches:
        raise UserError(f"{_not_a_table(path)} If it is text, name its `encoding` (--encoding).")
    possible = [encoding for match in matches for encoding in match.could_be_from_charset]
    # Text in another encoding is all but never valid UTF-8, however odd its characters look.
    if {"ascii", "utf_8"} & set(possible) and b"\0" not in content[:2]:
        return "utf-8"
    # Few other texts are valid GB2312, and a header is too short for the detector to tell.
    return "gb18030" if "gb2312" in possible else codecs.lookup(possible[0]).name


def _not_a_table(path: Path) -> UserError:
    return UserError(
        f"{path.name} is not delimited text, a workbook or Parquet. Save it as .csv or .xlsx."
    )


def _sample(head: list[str], path: Path) -> str:
    """The first lines, less comments and the spaces that align columns."""
    if re.match(r'\s*(<(!doctype|html|\?xml|table)|[\[{]\s*["{\[]|%PDF)', "".join(head[:3]), re.I):
        raise _not_a_table(path)
    lines: list[str] = []
    for line in head:
        if "\0" in line:
            raise _not_a_table(path)
        if len(lines) >= 4 and sum(map(len, lines)) > SAMPLE_CHARACTERS:
            break
        if line.strip() and not line.startswith(("# ", "```")):
            lines.append(re.sub(" +", " ", line.strip(" \r\n")) + "\n")
    return "".join(lines)


def _separator(sample: str) -> str:
    if "," in sample and ONE_COLUMN.fullmatch(sample):
        return NO_SEPARATOR
    # Spaces in a name or a title alone do not make a separator.
    present = [mark for mark in SEPARATORS if sample.count(mark) > sample.count("\n") // 2]
    dialect = clevercsv.Detector().detect(sample, delimiters=present) if present else None
    return dialect.delimiter if dialect and dialect.delimiter else NO_SEPARATOR


def _records(lines: Iterable[str], separator: str, padded: bool, path: Path) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip().removeprefix("# ") + "\n" for line in lines)
    reader = csv.reader(chain(lines, [END]), delimiter=separator, skipinitialspace=padded)
    done = 0
    try:
        for record in reader:
            if record == [END]:
                return
            yield record
            done += 1
    except csv.Error:
        done += 1
    raise UserError(
        f'{path.name}, row {done}: a quotation mark (") opens a cell and is never closed. '
        "Close or remove it."
    )


def _columns(
    records: Iterator[list[str]], lines: int, path: Path
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """In batches, since a Python string a cell would take ten times the memory."""
    batches: list[list[pa.Array]] = []
    lengths = [np.zeros(0, dtype=int)]
    width = 1
    while rows := list(islice(records, max(200, BATCH_CELLS // width) if batches else 200)):
        batch = pa.array(rows, pa.list_(pa.string()))
        offsets = batch.offsets.to_numpy()
        lengths.append(np.diff(offsets))
        width = max(width, int(lengths[-1].max()))
        check_size(path.name, max(lines, sum(map(len, lengths))), width)
        cells = pa.concat_arrays([batch.values, pa.array([""])])
        places = np.arange(width)[:, None]
        picks = np.where(places < lengths[-1], offsets[:-1] + places, len(cells) - 1)
        by_column = pc.take(cells, picks.ravel())
        batches.append([by_column.slice(place * len(rows), len(rows)) for place in range(width)])
    for parts in batches:
        parts += [pa.repeat("", len(parts[0]))] * (width - len(parts))
    return [pa.chunked_array(parts) for parts in zip(*batches, strict=True)], np.concatenate(
        lengths
    )
