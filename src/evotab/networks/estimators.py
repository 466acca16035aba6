"""The networks as scikit-learn estimators."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from evotab.data.bounds import Bounds, bounded, bounds_fault, in_words
from evotab.data.dataset import Dataset
from evotab.data.frames import TableEstimator, as_frame
from evotab.data.groups import groups_for_fit
from evotab.data.splits import Split, Splitter, inner_split
from evotab.errors import UserError, suggestion
from evotab.networks import fitting
from evotab.networks.ensemble.fit import fit_ensemble
from evotab.networks.ensemble.settings import EFFORTS, EnsembleSettings
from evotab.networks.fitted import FittedNetworks
from evotab.networks.intervals import Intervals, check_coverage
from evotab.networks.settings import NetworkMethod, Training
from evotab.networks.weighting import has_dominant_class
from evotab.search.settings import Search
from evotab.settings import Settings

INTERVAL_FOLDS = 5


@dataclass(eq=False, repr=False)
class _NetworkEstimator(TableEstimator):
    hidden: int | tuple[int, ...] | None = None
    _: KW_ONLY
    search: str | Search | None = None
    population: int | None = None
    generations: int | None = None
    train: str | Training | None = "auto"
    effort: str | EnsembleSettings = "normal"

    def _method(self) -> NetworkMethod | None:
        """The one network that the parameters describe, or None for the default ensemble."""
        sizes = {"population": self.population, "generations": self.generations}
        sizes = {name: size for name, size in sizes.items() if size is not None}
        given: dict[str, Any] = {} if self.hidden is None else {"hidden": self.hidden}
        if self.search is not None:
            search = (
                dict(self.search) if isinstance(self.search, Settings) else {"kind": self.search}
            )
            given["search"] = search | sizes
        elif sizes:
            raise UserError('`population` and `generations` need `search`, such as "ga".')
        if self.train != "auto":
            given["train"] = (
                {"optimiser": self.train} if isinstance(self.train, str) else self.train
            )
        if not given and self.options is None:
            return None
        given = {"name": "network", **given, **self._options()}
        return NetworkMethod.from_arguments(given)

    def _ensemble(self) -> EnsembleSettings:
        if isinstance(self.effort, EnsembleSettings):
            return self.effort
        if (name := str(self.effort)) not in EFFORTS:
            raise UserError(f'There is no effort "{name}". {suggestion(name, EFFORTS)}')
        return EFFORTS[name]

    def _grouped(self, dataset: Dataset, groups: Any, splits: bool = False) -> Dataset:
        """Add the groups of dependent rows. splits: whether the caller will hold rows out."""
        if len(dataset.inputs) != len(dataset.targets):
            raise UserError(
                f"X has {len(dataset.inputs):,} rows and y has {len(dataset.targets):,}: "
                "inconsistent numbers of samples."
            )
        method, self.groups_ = self._method(), dataset.rows
        self.notes_: list[str] = []
        if method and not (method.validates or splits or groups is not None):
            return dataset
        found, self.notes_ = groups_for_fit(dataset.inputs, dataset.y, groups)
        self.groups_ = found.units
        return replace(dataset, groups=found)

    def _fit_rows(
        self, dataset: Dataset, rows: np.ndarray, rng: np.random.Generator
    ) -> tuple[FittedNetworks, int]:
        """The networks, and how many individuals their search evaluated."""
        method, split = self._method(), Split(rows, rows[:0], rows[:0])
        if method is None:
            return fit_ensemble(dataset, split, self._ensemble(), rng), 0
        if method.validates:
            split = inner_split(dataset, rows, rng)
        networks, start = fitting.fit(method, dataset, split, rng)
        return networks, start.evaluations

    def _predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "networks_")
        return self.networks_.predict(as_frame(self, X, reset=False))

    def _inputs(self, X: Any, y: Any) -> pd.DataFrame:
        if y is None:
            raise UserError("This estimator requires y to be passed, but the target y is None.")
        return as_frame(self, X, reset=True)


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkRegressor(RegressorMixin, _NetworkEstimator):
    """Predicts one or several numeric targets. X may hold text and blanks.

    By default, this is the default ensemble. Any of `hidden`, `search`, `train` or `options`
    makes it one network instead, as in the papers.

    Parameters
    ----------
    hidden : the units of each hidden layer.
    search : "ga", "pso" or their settings, to search for the starting weights.
    population, generations : of that search.
    train : an optimiser's name or `Training` settings. With None, the search's best is the network.
        "auto" trains one network by Levenberg-Marquardt, but does not ask for one.
    options : any other settings of a study's network, such as {"activation": "prelu"}.
    effort : "quick", "normal", "thorough" or `EnsembleSettings`, for the ensemble.
    interval : a coverage such as 0.9, to prepare `predict_interval`. It costs five more fits, or
        one for each run of a designed experiment.
    bounds : the least and the greatest possible value, such as (0, 100) or (0, None), or a pair for
        each target. "auto" takes 0 and 100 where y crowds against them, and None lifts both.
    random_state : the seed, a NumPy generator, or None for a new result each time.

    Attributes
    ----------
    networks_ : the `FittedNetworks`.
    n_evaluations_ : how many individuals the search evaluated.
    groups_ : (rows,) numbers that are equal for rows that were held out together.
    bounds_ : a pair for each target.
    notes_ : sentences on the groups and bounds that were found.
    intervals_ : the `Intervals`, or None.
    """

    interval: float | None = None
    bounds: Any = "auto"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """y: (rows,) or (rows, targets). groups: (rows,) labels, such as each row's specimen."""
        inputs, rng = self._inputs(X, y), self._generator()
        if self.interval is not None:
            check_coverage(self.interval)
        names = y.columns if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
        y = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        targets = pd.DataFrame(y).rename(columns=str)
        if all(isinstance(name, str) for name in names) and len(set(names)) == targets.shape[1]:
            targets = targets.set_axis(names, axis=1)
        given = self._given_bounds(targets)
        dataset = Dataset(inputs, targets, np.arange(len(y)), given_bounds=given)
        dataset = self._grouped(dataset, groups, self.interval is not None)
        self._target_shape = y.shape[1:]
        self.networks_, self.n_evaluations_ = self._fit_rows(dataset, dataset.rows, rng)
        self.bounds_ = self.networks_.bounds
        self.notes_ += [
            f'Predictions of "{name}" are kept {in_words(bounds)}.'
            for name, bounds in zip(targets, self.bounds_, strict=True)
            if bounds != (None, None)
        ]
        self.intervals_ = None
        if self.interval is not None:
            self.intervals_ = Intervals.fit(dataset, *self._held_out(dataset, rng), self.interval)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """In the shape that y had."""
        return self._predict(X).reshape(-1, *self._target_shape)

    def predict_interval(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper ends, each shaped like a prediction."""
        predicted = self._predict(X)
        if self.intervals_ is None:
            raise UserError("For intervals, fit a `NetworkRegressor(interval=0.9)`.")
        half = self.intervals_.half_widths(as_frame(self, X, reset=False), predicted)
        low, high = (bounded(end, self.bounds_) for end in (predicted - half, predicted + half))
        return low.reshape(-1, *self._target_shape), high.reshape(-1, *self._target_shape)

    def _given_bounds(self, targets: pd.DataFrame) -> dict[str, Bounds]:
        if isinstance(self.bounds, str) and self.bounds == "auto":
            return {}
        try:
            pairs = np.array((None, None) if self.bounds is None else self.bounds, dtype=float)
            pairs = np.broadcast_to(pairs.reshape(-1, 2), (targets.shape[1], 2))
        except (TypeError, ValueError):
            raise UserError(
                f'`bounds` is "auto", None, (low, high) or a pair a target, not {self.bounds!r}.'
            ) from None
        ends = [[end if np.isfinite(end) else None for end in pair] for pair in pairs.tolist()]
        given = {name: (low, high) for name, (low, high) in zip(targets, ends, strict=True)}
        for name, bounds in given.items():
            if fault := bounds_fault(bounds, targets[name].to_numpy()):
                raise UserError(f'The `bounds` of target "{name}": {fault}')
        return given

    def _held_out(
        self, dataset: Dataset, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every row, and its prediction by a fit that left out its group."""
        if dataset.units.max() < 1 or len(dataset) < 3:
            raise UserError("An interval needs more than 1 sample or group, and 3 rows.")
        splitter = Splitter.of(dataset)
        if dataset.groups and dataset.groups.designed:
            folds = splitter.each_unit(dataset.rows)
        else:
            folds = splitter.folds(dataset.rows, INTERVAL_FOLDS, rng)
        predicted = []
        for fold in folds:
            networks, _ = self._fit_rows(dataset, np.delete(dataset.rows, fold), rng)
            predicted.append(networks.predict(dataset.inputs.iloc[fold]))
        return np.concatenate(folds), np.concatenate(predicted)


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkClassifier(ClassifierMixin, _NetworkEstimator):
    """Predicts a class, with calibrated probabilities. X may hold text and blanks.

    It has the parameters and attributes of `NetworkRegressor`, less intervals and bounds, and:

    Parameters
    ----------
    balanced : whether every class weighs the same in `fit` and `predict`, however rare. "auto"
        does so if one class outnumbers all the rest tenfold. Probabilities keep the real rates.
    """

    balanced: bool | str = "auto"

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """y: (rows,) of labels. groups: (rows,) labels, such as each row's specimen."""
        inputs = self._inputs(X, y)
        if not (isinstance(y, np.ndarray) and y.ndim == 1):
            y = column_or_1d(y, warn=True)
        if (blank := pd.isna(y)).any():
            raise UserError(f"Input y contains NaN, first at position {blank.argmax()}. Drop it.")
        if y.dtype.kind not in "biuU":
            check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise UserError("y holds only one class, so there is nothing to tell apart.")
        if self.balanced not in (True, False, "auto"):
            raise UserError(f'`balanced` is True, False or "auto", not {self.balanced!r}.')
        # A study balances at less skew, as it scores balanced accuracy. `score` is plain accuracy.
        self.balanced_ = (
            has_dominant_class(labels) if self.balanced == "auto" else bool(self.balanced)
        )
        names = [str(number) for number in range(len(self.classes_))]
        targets = pd.DataFrame(np.array(names, dtype=object)[labels], dtype=object)
        dataset = Dataset(inputs, targets, np.arange(len(y)), names, self.balanced_)
        dataset = self._grouped(dataset, groups)
        self.networks_, self.n_evaluations_ = self._fit_rows(
            dataset, dataset.rows, self._generator()
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes), in the order of `classes_`."""
        return self._predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row. If balanced, as if all classes were equally common."""
        probabilities = self.predict_proba(X)
        return self.classes_[self.networks_.choose(probabilities)]
