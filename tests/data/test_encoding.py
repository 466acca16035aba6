import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted

from evotab.data.encoding import Encoder, Scaler
from evotab.data.frames import as_frame


@pytest.mark.parametrize(
    ("span", "peer"), [(None, StandardScaler()), ((-1, 1), MinMaxScaler((-1, 1)))]
)
def test_numbers_are_imputed_and_scaled_by_the_training_rows(span, peer):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(5, 3, (50, 3)), columns=list("abc")).assign(d=0.1)
    table = table.mask(rng.random(table.shape) < 0.2)
    expected = (
        make_pipeline(SimpleImputer(strategy="median"), peer).fit(table[:30]).transform(table)
    )
    np.testing.assert_allclose(Encoder.fit(table[:30], span).transform(table), expected, atol=1e-12)


def test_rare_unseen_and_blank_categories():
    training = pd.DataFrame({"k": [*"aaaabbxy"], "n": 1.0, "code": [*"11112222"]})
    encoder = Encoder.from_dict(json.loads(json.dumps(Encoder.fit(training).to_dict())))
    assert encoder.names == ["k = a", "k = b", "k = (other)", "n", "code = 1", "code = 2"]
    assert encoder.sources == ["k", "k", "k", "n", "code", "code"]
    new = pd.DataFrame({"code": [1.0, 2.0, 3.0], "n": 1.0, "k": ["b", "new", None]})
    assert encoder.transform(new).tolist() == [
        [0, 1, 0, 0, 1, 0],
        [0, 0, 1, 0, 0, 1],
        [0.5, 0.25, 0.25, 0, 0.5, 0.5],
    ]


def test_columns_that_are_blank_in_training_stay_finite():
    table = pd.DataFrame({"n": [np.nan, np.nan, 3], "k": pd.Categorical([None, None, "a"])})
    assert np.isfinite(Encoder.fit(table[:2]).transform(table)).all()


@pytest.mark.parametrize("size", [1e-200, 1, 1e200])
def test_scaling_holds_at_any_size(size):
    values = np.random.default_rng(0).normal(size=(20, 2)) * size
    scaler = Scaler.fit(values)
    np.testing.assert_allclose(scaler.transform(values).std(axis=0), 1)
    np.testing.assert_allclose(scaler.inverse(scaler.transform(values)), values)


class EncodedRidge(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        frame = as_frame(self, X, reset=True)
        self.encoder_ = Encoder.fit(frame)
        self.ridge_ = Ridge().fit(self.encoder_.transform(frame), y)
        return self

    def predict(self, X):
        check_is_fitted(self)
        return self.ridge_.predict(self.encoder_.transform(as_frame(self, X, reset=False)))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags


def test_the_boundary_passes_scikit_learns_checks():
    results = check_estimator(EncodedRidge(), on_fail=None, on_skip=None)
    assert not [result for result in results if result["status"] == "failed"]


@pytest.mark.parametrize("wrap", [list, pd.DataFrame, lambda rows: np.array(rows, dtype=object)])
def test_text_and_blanks_come_through_any_container(wrap):
    frame = as_frame(EncodedRidge(), wrap([[1, "a"], [None, None], [2.5, "b"]]), reset=True)
    assert frame.dtypes.astype(str).tolist() == ["float64", "category"]
    assert frame.isna().to_numpy().tolist() == [[False] * 2, [True] * 2, [False] * 2]


@pytest.mark.parametrize("other", [1, True, "text"])
def test_infinity_is_refused_by_name(other):
    with pytest.raises(ValueError, match='Column "b" holds infinity'):
        as_frame(EncodedRidge(), pd.DataFrame({"a": other, "b": [1, np.inf]}), reset=True)


def test_dates_held_as_objects_count_as_days():
    table = pd.DataFrame({"day": pd.to_datetime(["1970-01-03", None]).date})
    np.testing.assert_array_equal(as_frame(EncodedRidge(), table, reset=True).day, [2, np.nan])
