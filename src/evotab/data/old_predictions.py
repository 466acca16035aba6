"""Columns that hold an earlier model's predictions or residuals, and so leak the target."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from evotab.names import words
from evotab.reading.columns import Column

_PREDICTED = re.compile(
    r"\b(preds?|predict(ed|ions?)?|y ?(hat|pred|fit)|hat|fit(s|ted)?|vorhersage|prognose)\d*\b"
    r"|[预預][测測]值?|予測値?|拟合值?|예측값?|прогноз|\b\d+ (low|high)$|\bprobability of\b.*"
)
# These also name valid inputs, such as a residual stress or an estimated age.
_MODELLED = re.compile(
    r"\b(est(imated?)?|calc(ulated)?|model(l?ed)?|sim(ulated)?|forecast|ann|bp|rsm)\b|[计估]算值?|模拟值?"
)
# Not "error", which is also what a controller acts on.
_RESIDUAL = re.compile(r"\bresi(d|duals?)?\d*\b|残差")
_FILLER = re.compile(
    r"\b(actual|measured|observed|exp(erimental)?|true|values?|of|y|class|label|output|by|old|new"
    r"|model|ann|nn|bp|ga|pso|rsm|rf|svm|svr|xgb(oost)?|mlp|mlr|linear)\b|实[测际验]值?|真实值?"
)
# A prediction with a lower correlation leaks little.
LEAST_CORRELATION = 0.5


def is_old_prediction(column: Column, targets: Mapping[str, Column]) -> bool:
    """By its name and the target's together, or by its name and its values."""
    name = words(column.name)
    for marker in (_PREDICTED, _MODELLED, _RESIDUAL):
        if not marker.search(name):
            continue
        rest = _subject(marker.sub(" ", words(_without_unit(column.name, marker))))
        for target in targets.values():
            own = _subject(words(_without_unit(target.name, marker)))
            # The target's name may be cut short, as in "Pred. conv.", or left out.
            if not own.startswith(rest):
                continue
            if marker is _RESIDUAL:
                found = _is_centred(column)
            else:
                found = (marker is _PREDICTED and rest == own) or _follows(column, target)
            if found:
                return True
    return False


def _without_unit(name: str, marker: re.Pattern[str]) -> str:
    return re.sub(
        r"[(\[（].*?[)\]）]", lambda part: part[0] if marker.search(words(part[0])) else " ", name
    )


def _subject(name: str) -> str:
    return "".join(_FILLER.sub("", name).split())


def _follows(column: Column, target: Column) -> bool:
    """Whether it has the target's scale and correlates with it, or mostly has the same class."""
    pairs = pd.DataFrame({"x": column.values, "y": target.values}).dropna()
    if target.kind == "text":
        same = pairs.x.astype(str).str.removesuffix(".0") == pairs.y.astype(str)
        return bool(same.mean() > max(0.5, pairs.y.value_counts(normalize=True).max()))
    if column.kind != "number" or pairs.nunique().min() < 2:
        return False
    near = abs(pairs.x.mean() - pairs.y.mean()) < 2 * pairs.y.std()
    return bool(near and pairs.x.corr(pairs.y) > LEAST_CORRELATION)


def _is_centred(column: Column) -> bool:
    """Whether the mean is near 0, as for residuals."""
    values = column.values
    return column.kind == "number" and bool(np.abs(values.mean()) < values.std() / 3)
