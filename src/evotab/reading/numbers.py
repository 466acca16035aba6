"""Numbers as people write them: 1,234.5 and 1.234,5, 45%, $12 and 3 kg."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Missing-value markers in a column of numbers, in lower case.
BLANKS = (
    *("", "na", "n/a", "n.a.", "n.a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none"),
    *("missing", "-", "--", "---", "–", "—", "——", "/", "\\", "?", ".", "无", "缺失", "缺测"),
)
# Among numbers, these could as well mean 0.
NONE = r"(?i)^(none|无)$"
_MEASURE = (
    r"(?:[kmµμunc]?(?:g|m|l|mol|s)|[kmgµμun]?(?:pa|hz|wh?|j|v|n|ω|ohm|ev|gy|sv|bq|ah|va)|[kmµμunp][aft]|mbar"
    r"|h|hr|d|min|sec|days?|years?"
    r"|bar|psi|rpm|r|pp[mb]|ntu|db|ft|lb|deg|t|ha|k?cal|u)(?:\^?-?[123]|[²³])?"
)
_CHINESE = "元|秒|分钟|小时|天|岁|度|倍|[千毫]?[克米升]"
UNIT = rf"(?:(?:wt|vol|at|mol)?\.? ?%|‰|°[cf]?|℃|k|{_CHINESE}|{_MEASURE}(?:[/·*. ]{_MEASURE})*)"

_CURRENCY = "[$€£¥]"
_WRITTEN = (
    rf"(?i)^(?P<sign>[-+]?)(?P<before>{_CURRENCY}?) ?"
    r"(?P<number>[-+]?[.,]?\d(?:[\d.,' ]*[\d.,])?(?:e[-+]?\d+)?)"
    rf" ?(?P<after>(?:{_CURRENCY}|{UNIT})?)$"
)
# Capitals count only where they tell units apart: mW from MW, nm from nM, and ms from mS.
_CASELESS = re.compile(r"(?i:min|mol|[rp]pm|ohm|sec|psi|days|years)|[^MS]")
# 1,250 and 1.250 have two readings, a thousand times apart.
_EITHER_MARK = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}(?: ?[^\d.,eE' ].*)?$"
# A value is ambiguous if it is this many times larger or smaller than the column's other numbers.
FAR = 10
# Meant as a number, though it cannot be read as one: <0.5, 0.12(2), 3 ± 1, 5*, 2.5 pcs, inf.
_ATTEMPT = (
    r"^(?:[<>≤≥~≈]=? ?-?[\d.,]+|-?[\d.,]+ ?(?:\(|±|\+/?-|\*|[x×] ?10).*"
    r"|-?\d+(?:[.,]\d+ ?| )[^\d\s.~-]\S{0,7}|[-+]?(?:inf|infinity|∞))$"
)


def _spelling(decimal: str, thousands: str) -> str:
    in_threes = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    in_lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    whole = rf"(?:\d+|{in_threes}|{in_lakhs})"
    return rf"^[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+]?\d+)?$"


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


@dataclass(frozen=True, eq=False)
class Numbers:
    """One column's cells, read as numbers. Each array is (cells,)."""

    values: np.ndarray
    """NaN where a cell is blank or bad."""
    bad: np.ndarray
    attempted: np.ndarray
    """The bad cells that were plainly meant as numbers."""
    other_unit: np.ndarray
    """The bad cells that are numbers, but in another unit than the column's."""
    unit: str = ""
    undecided: bool = False
    """Whether the bad cells are ones like 1,234, which the decimal mark would settle."""


def where(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def normalised(cells: pa.Array) -> pa.Array:
    """Plain, and in lower case."""
    return pc.utf8_lower(_plain(cells))


def _plain(cells: pa.Array) -> pa.Array:
    """Without full-width forms and special spaces."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(
            pc.replace_substring_regex(cells, "(\\d)([⁰¹²³⁴-⁹⁻])", "\\1^\\2"), "NFKC"
        )
        cells = pc.replace_substring(pc.replace_substring_regex(cells, "[−–]", "-"), "’", "'")
    return pc.utf8_trim_whitespace(cells)


def is_blank(cells: pa.Array) -> np.ndarray:
    return pc.is_in(normalised(cells), pa.array(BLANKS)).to_numpy(zero_copy_only=False)


def bare_numbers(cells: pa.Array, decimal: str) -> np.ndarray | None:
    """The values, if the cells are nothing but nulls and numbers without units or thousands."""
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else values


def decimal_mark(cells: pa.Array) -> str | None:
    """The mark that most cells need, if any cell can be read with only one."""
    marked = cells.filter(where(cells, "[.,．，]"))
    if not where(marked, r"[,，]|\..*\.").any():
        # No cell can have a decimal comma, so a sample is enough.
        marked = marked[:200]
    return _vote(_valid_by_mark(_split(normalised(marked))[0]), np.ones(len(marked)))


def parse_numbers(cells: pa.Array, decimal: str | None, fixed: bool = False) -> Numbers:
    """decimal: the mark to use if these cells are ambiguous, or always if `fixed`."""
    # Each spelling is read once, but counts as often as it occurs.
    encoded = cells.dictionary_encode()
    spellings, codes = _plain(encoded.dictionary), encoded.indices.to_numpy()
    counts = np.bincount(codes, minlength=len(spellings))
    digits, units = _split(spellings)
    fits = _valid_by_mark(digits)
    mark = decimal if fixed else _vote(fits, counts) or decimal
    undecided = fits["."] & where(digits, ",") & (mark is None)
    bare = pc.replace_substring_regex(digits, "[.' ]" if mark == "," else "[,' ]", "")
    bare = pc.if_else(fits[mark or "."] & ~undecided, pc.replace_substring(bare, ",", "."), None)
    values = bare.cast(pa.float64()).to_numpy(zero_copy_only=False)
    unit, good = _common_unit(units, values, counts)
    bad = ~good & (~is_blank(spellings) | where(spellings, NONE))
    attempted = bad & (fits["."] | fits[","] | where(pc.utf8_lower(spellings), _ATTEMPT))
    other_unit = bad & np.isfinite(values) & where(units, ".") & bool(unit)
    arrays = np.where(good, values, np.nan), bad, attempted, other_unit
    values, bad, attempted, other_unit = (array[codes] for array in arrays)
    return Numbers(values, bad, attempted, other_unit, unit, bool(undecided.any()))


def ambiguous_marks(cells: pa.Array, values: np.ndarray, unknown_mark: bool) -> np.ndarray:
    """(cells,) those like 1,250 or 1.250 whose parsed value does not fit the column's others.

    cells: "" where the file itself holds a number. unknown_mark: whether no cell shows the mark.
    """
    sizes = np.abs(np.nan_to_num(values))
    either = where(cells, _EITHER_MARK) & (sizes > 0)
    if (grouped := either & (sizes >= 1000)).any():
        # 1,250 among 1.5 and 2.2. A few small counts among thousands are usual.
        others = sizes[~grouped & (sizes > 0)]
        enough = len(others) > grouped.sum() or (others % 1).any()
        return grouped & (enough and sizes[grouped].min() > FAR * others.max())
    if not either.any() or (where(cells, r"[.,]\d") & ~either).any() or sizes.max() >= 1000:
        return grouped
    # 1.200 among 850 and 990.
    largest = sizes[~either].max(initial=0)
    return either & (unknown_mark or largest >= max(100, FAR * sizes[either].min()))


def _common_unit(units: pa.Array, values: np.ndarray, counts: np.ndarray) -> tuple[str, np.ndarray]:
    """The column's unit, and which values are good: those in it, or plainly meant to be."""
    good, has_one = np.isfinite(values), where(units, ".")
    if not (good & has_one).any():
        return "", good
    encoded = units.dictionary_encode()
    spellings, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    keys = [_CASELESS.sub(lambda found: found[0].lower(), unit) for unit in spellings]
    codes = np.array([keys.index(key) for key in keys])[codes]
    commonest = np.bincount(codes, counts * (good & has_one)).argmax()
    unit, in_unit, bare = spellings[commonest], codes == commonest, good & ~has_one
    # Among 45% and 60%, a bare 0.5 may be 50%. And 5k among bare numbers is not 5.
    if unit == "%":
        bare &= (np.abs(values) > 1) | (values == 0)
    elif counts[in_unit].sum() < counts[bare].sum():
        return "", bare
    return unit, bare | (good & in_unit)


def _split(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each cell's number with its sign, and its unit or currency."""
    pieces = pc.extract_regex(cells, _WRITTEN).flatten()
    sign, before, number, after = (piece.fill_null("") for piece in pieces)
    join = pc.binary_join_element_wise
    return pc.utf8_lower(join(sign, number, "")), join(before, after, "")


def _valid_by_mark(digits: pa.Array) -> dict[str, np.ndarray]:
    return {mark: where(digits, spelling) for mark, spelling in _SPELLINGS.items()}


def _vote(fits: dict[str, np.ndarray], counts: np.ndarray) -> str | None:
    points, commas = counts[fits["."] & ~fits[","]].sum(), counts[fits[","] & ~fits["."]].sum()
    if not points and not commas:
        return None
    return "." if points >= commas else ","
