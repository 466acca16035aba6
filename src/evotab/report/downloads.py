"""A table as the page shows it, and as LaTeX."""

import math
from collections.abc import Mapping
from numbers import Integral, Real

import numpy as np
import pandas as pd

ROUNDING_NOISE = 1e-13
LATEX = str.maketrans(
    {
        **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line's end these would be read as its options.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "−": "$-$",
    }
)


def shown(value: object, digits: int = 4) -> str:
    """A cell as text. Numbers keep that many significant digits, and all before the point."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return "" if value is None or value is pd.NA else str(value)
    number = float(value)
    if math.isnan(number):
        return ""
    text = f"{number:.{digits}g}"
    if "e+" in text and abs(number) < 1e12:
        return f"{number:.0f}"
    # A score of 0.9996 is not a perfect one.
    return shown(number, digits + 1) if text == "1" and number < 1 and digits < 6 else text


def in_full(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return "" if math.isnan(value) else repr(float(value) + 0.0).removesuffix(".0")


def to_scale(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Round each value to a billionth of its scale."""
    decimals = 9 - np.floor(np.log10(scales)).astype(int)
    return np.array([round(*pair) for pair in zip(values.tolist(), decimals.tolist(), strict=True)])


def shown_p(p_value: float) -> str:
    """For a sentence. A permutation test resolves little below 0.01."""
    return "p < 0.01" if p_value < 0.01 else f"p = {p_value:.2g}"


def shown_rows(
    table: pd.DataFrame, digits: Mapping[str, int | None] | None = None
) -> list[list[str]]:
    """digits: as in a `Table`."""

    def cells(name: str, column: pd.Series) -> list[str]:
        if not digits or name not in digits:
            return _shown_column(column)
        count = digits[name]
        return [shown(cell, count) if count else in_full(cell) for cell in column]

    columns = [cells(name, column) for name, column in table.items()]
    return [list(row) for row in zip(*columns, strict=True)]


def _shown_column(column: pd.Series) -> list[str]:
    """Numbers share their decimals, so that they line up, unless that would hide a small one."""
    if column.dtype.kind != "f":
        return [shown(cell) for cell in column]
    finite = column[np.isfinite(column)]
    largest = finite.abs().max()
    if not 1e-4 < largest < 1e12 or (finite % 1 == 0).all():
        return [shown(cell) for cell in column]
    decimals = max(0, 3 - math.floor(math.log10(0.9999 * largest)))

    def aligned(cell: float) -> str:
        if abs(cell) < ROUNDING_NOISE * largest:
            return f"{0:.{decimals}f}"
        is_visible = math.isfinite(cell) and abs(cell) >= 10 ** (1 - decimals)
        return f"{cell:.{decimals}f}" if is_visible else shown(cell, 2)

    return [aligned(cell) for cell in column]


def numeric_columns(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def as_latex(
    table: pd.DataFrame, title: str, digits: Mapping[str, int | None] | None = None
) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(cell.translate(LATEX) for cell in cells) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{title.translate(LATEX)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        row([str(name) for name in table.columns]),
        r"\midrule",
        *map(row, shown_rows(table, digits)),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
