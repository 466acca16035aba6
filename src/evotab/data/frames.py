"""The base of the estimators, and the conversion of their input to a DataFrame."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_array, validate_data

from evotab.data.kinds import NUMBERS, Kind
from evotab.errors import UserError
from evotab.settings import plain


@dataclass(eq=False, repr=False, kw_only=True)
class TableEstimator(BaseEstimator):
    """Takes text and blanks. Each estimator is a dataclass, whose fields are its parameters."""

    options: dict[str, Any] | None = None
    """Any other settings of the method, as in a study's config."""
    random_state: Any = 0
    _kinds: list[Kind] = field(init=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _options(self) -> dict[str, Any]:
        if not isinstance(self.options, dict | None):
            raise UserError(f"`options` is a dict of settings, not {self.options!r}.")
        return self.options or {}

    def _generator(self) -> np.random.Generator:
        seed = plain(self.random_state)
        if not isinstance(seed, int | np.random.Generator):
            seed = check_random_state(seed).randint(2**31 - 1)
        return np.random.default_rng(seed)


def as_frame(estimator: TableEstimator, X: Any, reset: bool) -> pd.DataFrame:
    """X as a frame like `Dataset.inputs`. Columns without names become x0, x1 and so on.

    With `reset`, as in `fit`, the estimator learns `n_features_in_`, `feature_names_in_` and each
    column's kind; without, X is checked against the first two and read as those kinds.
    """
    is_frame = isinstance(X, pd.DataFrame)
    if not is_frame or X.empty:
        # A list keeps its numbers as numbers, and its None as a blank, only in an array of objects.
        dtype = object if isinstance(X, list | tuple) else None
        X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    names = getattr(estimator, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])])
    dtypes = X.dtypes if is_frame else [X.dtype]
    if any(map(is_complex_dtype, dtypes)):
        raise UserError("Complex data not supported.")
    fitted = None if reset else estimator._kinds
    if all(map(is_numeric_dtype, dtypes)) and all(kind == NUMBERS for kind in fitted or ()):
        numbers = X.to_numpy(float, copy=True, na_value=np.nan) if is_frame else X.astype(float)
        frame = pd.DataFrame(numbers, columns=pd.Index(names, dtype=object), copy=False)
        numeric, kinds = frame, [NUMBERS] * len(names)
    else:
        given = pd.DataFrame(X).set_axis(list(names), axis=1).reset_index(drop=True)
        kinds = fitted or [Kind.of(column) for _, column in given.items()]
        frame = pd.DataFrame({n: kind.read(given[n]) for n, kind in zip(names, kinds, strict=True)})
        numeric = frame.select_dtypes("number")
    if (infinite := np.isinf(numeric.to_numpy(dtype=float)).any(axis=0)).any():
        name = numeric.columns[infinite.argmax()]
        raise UserError(f'Column "{name}" holds infinity. Replace it with NaN.')
    if reset:
        estimator._kinds = kinds
    return frame
