"""The boundary of the estimators: whatever they are given becomes one kind of frame."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_complex_dtype, is_numeric_dtype, is_object_dtype
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_array, validate_data

from evotab.errors import UserError
from evotab.tables.encoding import as_categories


class TableEstimator(BaseEstimator):
    """Takes text and blanks. Each is a dataclass, whose fields are its parameters."""

    random_state: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _generator(self) -> np.random.Generator:
        if isinstance(self.random_state, np.random.Generator):
            return self.random_state
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))


def as_frame(estimator: TableEstimator, X: Any, reset: bool) -> pd.DataFrame:
    """X as a frame like `Dataset.inputs`. Columns without names become x0, x1 and so on.

    With `reset`, as in `fit`, the estimator learns `n_features_in_` and `feature_names_in_`;
    without, X is checked against them.
    """
    is_frame = isinstance(X, pd.DataFrame)
    if not is_frame or X.empty:
        # A list keeps its numbers as numbers, and its None as a blank, only in an array of objects.
        dtype = object if isinstance(X, list | tuple) else None
        X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=estimator)
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    names = getattr(estimator, "feature_names_in_", [f"x{place}" for place in range(X.shape[1])])
    kinds = X.dtypes if is_frame else [X.dtype]
    if any(map(is_complex_dtype, kinds)):
        raise UserError("Complex data not supported.")
    if all(map(is_numeric_dtype, kinds)):
        numbers = X.to_numpy(float, copy=True, na_value=np.nan) if is_frame else X.astype(float)
        frame = pd.DataFrame(numbers, columns=pd.Index(names, dtype=object), copy=False)
        numeric = frame
    else:
        given = pd.DataFrame(X).set_axis(list(names), axis=1).reset_index(drop=True)
        frame = pd.DataFrame({name: _typed(column) for name, column in given.items()})
        numeric = frame.select_dtypes("number")
    if (infinite := np.isinf(numeric.to_numpy(dtype=float)).any(axis=0)).any():
        name = numeric.columns[infinite.argmax()]
        raise UserError(f'Column "{name}" holds infinity. Replace it with NaN.')
    return frame


def _typed(column: pd.Series) -> pd.Series:
    if is_object_dtype(column):
        if any(isinstance(value, str) for value in column):
            return as_categories(column)
        if infer_dtype(column) in ("date", "datetime"):
            return _typed(pd.to_datetime(column, utc=True))
        return column.where(column.notna(), np.nan).astype(float)
    if column.dtype.kind == "M":
        return (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    return column.astype(float) if is_numeric_dtype(column) else as_categories(column)
