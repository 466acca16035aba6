"""Lower and upper bounds on a numeric target, such as 0 and 100%."""

import re
import unicodedata

import numpy as np

from evotab.names import counted, words

Bounds = tuple[float | None, float | None]
"""The least and the greatest possible value. None is no bound."""

NEAR = 1 / 3
"""In standard deviations: how close to a bound two values must come."""
LEAST_SKEWNESS = 0.3
"""In a large table even a slight skew is significant, but it shows no bound."""
OVERSHOOT, MOST_OUTSIDE = 0.05, 0.25
"""Measurement error may pass a bound by this fraction of the largest value, in so many rows."""

_PERCENT = re.compile(r"(?<!\d)(?<!\d )%|\b(percent|percentage|pct)\b")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_CONDITION = re.compile(r" (at|of|in|after|from) .*")
_PART_OF_A_WHOLE = re.compile(
    r"\b(yield|conversion|purity|recovery|efficiency|selectivity|removal)( rate)?$"
    r"|[产得收化除效]率$|纯度$"
)
_STRETCH = re.compile(r"\b(elongation|strain)\b|伸长|延伸")
_TEMPERATURE = re.compile(r"\b(temp|temperature?|t ?(min|max|avg|mean)|dew ?point)\b|温度")
_DEGREES = re.compile(r"(°|º|deg\w*)? ?(c|f|celsius|fahrenheit)")


def infer_bounds(label: str, values: np.ndarray) -> Bounds:
    """0 and 100%, where the values make them plain. label: the name, with any unit in brackets.

    Values must come near a bound and never pass it. That alone may be chance, so they must also
    crowd against it, or the label must be that of a quantity with such a bound.
    """
    quantity, unit = _quantity_and_unit(label)
    # On these scales 0 and 100 are ordinary values.
    in_degrees = _DEGREES.fullmatch(unit) if unit else _TEMPERATURE.search(quantity)
    if in_degrees or values.min() < 0 or values.min() == values.max():
        return None, None
    # A workbook stores 45% as 0.45.
    full = 100.0 if values.max() > 1 else 1.0
    if unit in ("", "%") and values.max() <= full and not _STRETCH.search(quantity):
        gaps = full - values
        if _come_near(gaps) and (_PART_OF_A_WHOLE.search(quantity) or _crowd(gaps)):
            return 0.0, full
    gaps = values / values.max()
    # Far more quantities end at 0 than at 100, so values that crowd may stay further from it.
    has_floor = (unit and _come_near(gaps)) or (_come_near(gaps, 1) and _crowd(gaps))
    return 0.0 if has_floor else None, None


def _quantity_and_unit(label: str) -> tuple[str, str]:
    """("yield", "%") for "Yield at 80 °C (%)". The unit is empty if the label gives none."""
    label = unicodedata.normalize("NFKC", label).replace("_", " ")
    quantity = _PERCENT.sub("", words(_BRACKETS.sub(" ", label))).strip()
    bracketed = [text.strip().lower() for text in _BRACKETS.findall(label)]
    units = [text for text in bracketed if any(map(str.isalpha, text))]
    units += re.findall(r"(?<!\d)(?<!\d )° ?[cf]\b", label.lower())
    if _PERCENT.search(label.lower()):
        units.append("%")
    return _CONDITION.sub("", quantity), units[-1] if units else ""


def _come_near(gaps: np.ndarray, deviations: float = NEAR) -> bool:
    """gaps: each value's distance from a bound."""
    return bool(np.sum(gaps <= deviations * gaps.std()) >= 2)


def _crowd(gaps: np.ndarray) -> bool:
    """Whether values pile up at the bound, or are clearly skewed with their long tail away."""
    on, beside = np.sum(gaps == 0), np.sum(gaps <= gaps.max() / 50)
    piled = on >= 2 or beside >= max(3, len(gaps) / 10)
    skewness = np.mean(((gaps - gaps.mean()) / gaps.std()) ** 3)
    standard_error = np.sqrt(6 / len(gaps))
    return bool(piled or skewness >= max(2 * standard_error, LEAST_SKEWNESS))


def bounds_fault(bounds: Bounds, values: np.ndarray) -> str | None:
    """Why a target with these values cannot have these bounds, or None if it can."""
    low, high = bounds
    if low is not None and high is not None and low >= high:
        return f"the low one comes first, and {low:g} is not below {high:g}."
    excess = np.abs(values - values.clip(*ends([bounds])))
    outside = np.count_nonzero(excess)
    if excess.max() > OVERSHOOT * np.abs(values).max() or outside > MOST_OUTSIDE * len(values):
        return (
            f"its values run from {values.min():g} to {values.max():g}, and are not "
            f"{in_words(bounds)} in {outside:,} of {counted(len(values), 'row')}. "
            "Give bounds in the target's own units, or correct those rows."
        )
    return None


def ends(bounds: list[Bounds]) -> tuple[np.ndarray, np.ndarray]:
    """The lows and the highs, each (targets,), infinite where there is none."""
    lows, highs = np.array(bounds, dtype=float).reshape(-1, 2).T
    return np.where(np.isnan(lows), -np.inf, lows), np.where(np.isnan(highs), np.inf, highs)


def bounded(predictions: np.ndarray, bounds: list[Bounds]) -> np.ndarray:
    """predictions: (rows, targets). A model may have no bounds at all."""
    return predictions.clip(*ends(bounds)) if bounds else predictions


def in_words(bounds: Bounds) -> str:
    low, high = bounds
    if low is not None and high is not None:
        return f"between {low:g} and {high:g}"
    return f"at or above {low:g}" if low is not None else f"at or below {high:g}"
