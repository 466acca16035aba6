"""Categories and class labels as people type them."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from evotab.names import folded
from evotab.reading.limits import MOST_LABELS

_BLANKS = {"", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", "/", "—", "--"}
# Labels of one or two letters, such as Aa and AA or Co and CO, differ by case. These don't.
_SHORT_WORDS = {"no", "ok", "y", "n", "m", "f"}
# Beside these, NA is North America or Namibia. Beside A and B, or TRUE and FALSE, it is a blank.
_PLACE = re.compile(r"(?!NO|OK|NG|ON)[A-Z]{2}|EMEA|APAC|LATAM")
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14})(\.0+)?")


def spelled(value: object) -> str:
    """A value as a person writes it: 1, not 1.0."""
    if isinstance(value, float | np.floating) and value.is_integer() and -1e16 < value < 1e16:
        return str(int(value))
    return str(value)


def _key(label: str) -> str:
    """A normal form that is equal for all spellings of one label."""
    key = folded(label)
    if _NUMBER.fullmatch(key):
        return spelled(float(key))
    key = key.rstrip(".。") or key
    return label if len(key) <= 2 and label.isascii() and key not in _SHORT_WORDS else key


def _is_blank(label: str, labels: Sequence[str]) -> bool:
    if label == "NA":
        others = set(labels) - {"", "NA"}
        return not (all(map(str.isupper, others)) and any(map(_PLACE.fullmatch, others)))
    if label == "-":
        return not any(other.startswith("+") for other in labels)
    return label.casefold() in _BLANKS


def parse_labels(
    spellings: list[str], codes: np.ndarray, known: Sequence[str] = (), exact: bool = False
) -> tuple[pd.Categorical, dict[str, str]]:
    """The column, and the spellings that were read as another.

    spellings: the different cells, trimmed. codes: (rows,) positions among them. Spellings of one
    label take that of a `known` label, or else the commonest, unless they are to stay `exact`.
    """
    labels: list[str | None]
    if exact or len(spellings) > MOST_LABELS:
        labels = [label or None for label in spellings]
    else:
        usual = _usual_spellings(spellings, codes, known)
        read = {
            label: None if _is_blank(label, known or spellings) else usual[_key(label)]
            for label in spellings
        } | {label: label for label in known}
        labels = [read[label] for label in spellings]
    respelled = {old: new for old, new in zip(spellings, labels, strict=True) if new and new != old}
    return pd.Categorical(pd.array(labels, dtype="str")).take(codes), respelled


def _usual_spellings(
    spellings: list[str], codes: np.ndarray, known: Sequence[str]
) -> dict[str, str]:
    """The preferred spelling for each `_key`."""
    # A spreadsheet turns the code 01 into the number 1.
    unpadded = defaultdict(list)
    for label in filter(str.isdigit, known):
        unpadded[label.lstrip("0") or "0"].append(label)
    usual = {key: found[0] for key, found in unpadded.items() if len(found) == 1}
    usual |= {_key(label): label for label in known}
    for place in np.argsort(-np.bincount(codes, minlength=len(spellings)), kind="stable"):
        usual.setdefault(_key(spellings[place]), spellings[place])
    return usual


def in_natural_order(labels: Sequence[str]) -> list[str]:
    """2 before 10."""
    if all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in labels):
        return sorted(labels, key=float)
    return sorted(labels)
