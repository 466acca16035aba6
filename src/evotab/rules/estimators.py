"""The rule methods as scikit-learn estimators."""

import warnings
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from evotab.data.averaging import one_of_each
from evotab.data.dataset import Dataset
from evotab.data.encoding import as_categories
from evotab.data.frames import TableEstimator, as_frame
from evotab.data.groups import groups_for_fit
from evotab.errors import UserError, suggestion
from evotab.reading.labels import spelled
from evotab.rules.conditions import Columns, columns_of, take_rows
from evotab.rules.crisp.fitted import ClassRuleSet
from evotab.rules.crisp.mining import front_hypervolume, mine, recommended_set
from evotab.rules.fuzzy.fitted import FuzzyRuleSet
from evotab.rules.fuzzy.fitting import fit_fuzzy
from evotab.rules.measures import held_out
from evotab.rules.settings import ClassRules, CrispMethod, FuzzyMethod, FuzzyRules

_CRISP, _FUZZY = ClassRules(name="defaults"), FuzzyRules(name="defaults")
# More whole numbers than this are taken for amounts, unless they run from 0 or 1 without a gap.
MOST_NUMBERED_CLASSES = 20


class _RuleEstimator(TableEstimator):
    method: str
    classes_: np.ndarray
    rule_set_: ClassRuleSet | FuzzyRuleSet

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _settings(self, family: Any, **chosen: Any) -> Any:
        """family: the union of the settings records that the estimator can run."""
        who = type(self).__name__
        records = {record.model_fields["kind"].default: record for record in get_args(family)}
        if str(self.method) not in records:
            hint = suggestion(str(self.method), records)
            raise UserError(f'{who} has no method "{self.method}". {hint}')
        given = {"name": "rules", **chosen, **self._options()}
        return records[self.method].from_arguments(given, who)

    def _first_frame(self, X: Any) -> tuple[pd.DataFrame, list[str]]:
        """The frame to fit on, and which of its columns are dates."""
        frame = as_frame(self, X, reset=True)
        self._names, dates = list(frame), []
        if isinstance(X, pd.DataFrame):
            # A column called 450 must not become x1 in a rule.
            if X.columns.is_unique and list(X) != list(range(X.shape[1])):
                self._names = [str(name) for name in X]
            dates = [n for n, own in zip(self._names, X.dtypes, strict=True) if own.kind == "M"]
        return frame.set_axis(self._names, axis=1), dates

    def _frame(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return as_frame(self, X, reset=False).set_axis(self._names, axis=1)

    def _target(self, frame: pd.DataFrame, y: Any) -> np.ndarray:
        if y is None:
            raise UserError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        # Through NumPy, or scikit-learn would turn pandas' nullable booleans into 0.0 and 1.0.
        values = column_or_1d(np.asarray(y), warn=True)
        check_consistent_length(frame, values)
        if pd.isna(values).any():
            raise UserError("y contains NaN or blanks. Leave those rows out.")
        if values.dtype == object:
            if infer_dtype(values) in ("mixed", "mixed-integer"):
                raise UserError("y mixes kinds of value. Make them all text, or all numbers.")
            values = pd.Series(values).infer_objects().to_numpy()
        return check_array(values, ensure_2d=False, dtype=None, input_name="y")

    def apply(self, X: Any) -> pd.DataFrame:
        """For each row, the predicted class and the rule that decided it, in words."""
        frame = self._frame(X)
        decided = self.rule_set_.apply(frame).set_axis(["class", "rule"], axis=1)
        decided["class"] = decided["class"].map({spelled(c): c for c in self.classes_.tolist()})
        return decided.set_axis(X.index) if isinstance(X, pd.DataFrame) else decided


def _name_of(y: Any, otherwise: str) -> str:
    name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    return otherwise if name is None else str(name)


@dataclass(eq=False, repr=False)
class RuleMiner(_RuleEstimator):
    """Crisp rules that describe a class: the whole trade-off of confidence against coverage.

    target_class: a label of y or, for numeric y, "high" or "low". Without it, each in turn.
    max_conditions: each limit counts as one. None lifts the cap.
    one_sided: never put both a lower and an upper limit on an input.
    method: "class-rules" (ours), "nsga2-rules", "ga-rules" or "all-rules".
    options: any other setting of that method, such as {"generations": 200}.

    After `fit`, `front_` has a row for each rule and `rules_` the recommended one of each class.
    """

    target_class: Any = _CRISP.target_class
    max_conditions: int | None = _CRISP.max_conditions
    _: KW_ONLY
    one_sided: bool = _CRISP.one_sided
    method: str = _CRISP.kind

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """It describes every row and holds none out, so `groups` changes nothing."""
        frame, dates = self._first_frame(X)
        values = self._target(frame, y)
        self._numeric = self._is_amount(values)
        self.classes_ = np.array(["high", "low"]) if self._numeric else np.unique(values)
        spellings = {label: spelled(label) for label in self.classes_.tolist()}
        wanted = self.target_class
        if np.ndim(wanted):
            raise UserError("`target_class` is one class. Leave it out to describe each in turn.")
        settings = self._settings(
            CrispMethod,
            target_class=None if wanted is None else spellings.get(wanted, spelled(wanted)),
            max_conditions=self.max_conditions,
            one_sided=self.one_sided,
        )
        self._target_name = _name_of(y, "the target" if self._numeric else "the class")
        self._fronts = mine(
            columns_of(frame), self._targets(values), settings, self._generator(), dates
        )
        places = {text: place for place, text in enumerate(spellings.values())}
        self._fronts.sort(key=lambda front: places[front.goal.label])
        if not self._fronts:
            raise UserError("y has the same value in every row, so it has no high or low end.")
        sources = None
        if isinstance(X, pd.DataFrame):
            sources = {name: own for name, (_, own) in zip(frame, X.items(), strict=True)}
        table = pd.concat([front.table(sources) for front in self._fronts], ignore_index=True)
        table["class"] = table["class"].map({text: label for label, text in spellings.items()})
        self.front_ = table.drop(columns="target")
        self.rules_ = self.front_[self.front_["recommended"]]
        self.rule_set_ = recommended_set(self._fronts)
        self.notes_ = self._fronts[0].notes
        return self

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """`front_`, with each rule's figures on these rows beside those on the training rows."""
        figures = pd.concat(self._measure(X, y), ignore_index=True)
        return self.front_.join(held_out(figures))

    def score(self, X: Any, y: Any) -> float:
        """The hypervolume of confidence × coverage on these rows, averaged over the classes."""
        return float(np.mean([front_hypervolume(figures) for figures in self._measure(X, y)]))

    def _measure(self, X: Any, y: Any) -> list[pd.DataFrame]:
        frame = self._frame(X)
        columns, targets = columns_of(frame), self._targets(self._target(frame, y))
        return [front.measure(columns, targets) for front in self._fronts]

    def _is_amount(self, values: np.ndarray) -> bool:
        if values.dtype.kind not in "iuf":
            return False
        if self.target_class is not None:
            return isinstance(self.target_class, str) and self.target_class in ("high", "low")
        distinct = np.unique(values)
        if (distinct % 1).any():
            return True
        numbered = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
        return len(distinct) > MOST_NUMBERED_CLASSES and not numbered

    def _targets(self, values: np.ndarray) -> Columns:
        column = pd.Series(values) if self._numeric else as_categories(pd.Series(values))
        return columns_of(column.to_frame(self._target_name))


@dataclass(eq=False, repr=False)
class FuzzyRuleClassifier(ClassifierMixin, _RuleEstimator):
    """A few weighted fuzzy rules. The one with the greatest weight × compatibility decides.

    max_rules: without it, ten, or more where there are many classes.
    max_conditions: in one rule. Without it, the method's own limit.
    one_sided: only sets such as "high" or "medium or lower", none with two ends.
    balanced: weigh all classes alike. Even without it, rare classes weigh more than their rows.
    method: "fuzzy-rules" (ours) or "fuzzy-selection" (Ishibuchi and Yamamoto's).
    options: any other setting of that method, such as {"penalty": 2}.

    After `fit`, `rules_` has a row for each rule, and `default_class_` goes to rows that none
    covers. `front_` lists sets of other sizes too, which are in `rule_sets_`.
    """

    max_rules: int | None = _FUZZY.max_rules
    max_conditions: int | None = None
    _: KW_ONLY
    one_sided: bool = _FUZZY.one_sided
    balanced: bool = False
    method: str = _FUZZY.kind

    rule_set_: FuzzyRuleSet = field(init=False)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """groups: (rows,) labels, such as each row's specimen. Replicates count as one row."""
        frame, dates = self._first_frame(X)
        values = self._target(frame, y)
        check_classification_targets(values)
        self.classes_, labels = np.unique(values, return_inverse=True)
        if self.balanced not in (True, False):
            raise UserError(f"`balanced` is True or False, not {self.balanced!r}.")
        length = {} if self.max_conditions is None else {"max_conditions": self.max_conditions}
        settings = self._settings(
            FuzzyMethod, max_rules=self.max_rules, one_sided=self.one_sided, **length
        )
        names = tuple(spelled(label) for label in self.classes_.tolist())
        columns, blank = columns_of(frame), FuzzyRuleSet(_name_of(y, "the class"), names, ())
        grouped = groups_for_fit(frame, labels, groups)[0]
        targets = pd.DataFrame(np.array(names, dtype=object)[labels], dtype=object)
        dataset = Dataset(frame, targets, np.arange(len(frame)), list(names), groups=grouped)
        train = one_of_each(dataset, dataset.rows)
        fitted = columns if len(train) == len(frame) else take_rows(columns, train)
        rng = self._generator()
        found = fit_fuzzy(fitted, labels[train], blank, settings, rng, self.balanced, dates)
        self.rule_sets_, self.rule_set_ = found.rule_sets, found.chosen
        self.front_ = found.table()
        self.front_["accuracy"] = [one.accuracy(columns, labels) for one in found.rule_sets]
        table = found.chosen.table()
        table["class"] = self.classes_[[rule.label for rule in found.chosen.rules]]
        self.rules_ = pd.concat([table, found.chosen.measure(columns, labels)], axis=1)
        self.default_class_ = self.classes_[found.chosen.default]
        self.classes_without_rule_ = self.classes_[found.unserved]
        self.notes_ = [*found.notes, *found.warning()]
        for warning in found.warning():
            warnings.warn(warning, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        columns = columns_of(self._frame(X))
        return self.classes_[self.rule_set_.classify(columns)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(rows, classes) at the real rates, though `predict` favours rare classes."""
        frame = self._frame(X)
        return self.rule_set_.predict(frame)

    def evaluate(self, X: Any, y: Any) -> pd.DataFrame:
        """`rules_`, with each rule's figures on these rows beside those on the training rows."""
        frame = self._frame(X)
        labels = pd.Index(self.classes_).get_indexer(self._target(frame, y))
        return self.rules_.join(held_out(self.rule_set_.measure(columns_of(frame), labels)))
