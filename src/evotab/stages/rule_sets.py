"""Fuzzy rule sets in the rules stage: fitting one split, and recording a method."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evotab.data.averaging import one_of_each
from evotab.data.splits import Split
from evotab.evaluation.record import Method
from evotab.evaluation.scoring import Fit, Measures, split_scores
from evotab.files import write_text
from evotab.rules.conditions import Columns, take_rows
from evotab.rules.fuzzy.fitted import FuzzyRuleSet
from evotab.rules.fuzzy.fitting import TradeOff, fit_fuzzy, rule_limit
from evotab.rules.measures import held_out
from evotab.rules.settings import FuzzyMethod, FuzzySelection
from evotab.stages.job import Job
from evotab.stages.method_files import parquet_and_csv, with_predictions
from evotab.stages.saving import saved_files


@dataclass(frozen=True)
class FittedSplit:
    fit: Fit
    found: TradeOff
    sizes: pd.DataFrame
    """A row for each rule set, with its accuracy on the `train` and the `test` rows."""
    rules: pd.DataFrame
    """A row for each rule of the recommended set."""


def fit_split(
    job: Job, method: FuzzyMethod, split: Split, columns: Columns, dates: set[str]
) -> FittedSplit:
    dataset, rng = job.dataset, job.rng(method.name, split.number)
    distinct = one_of_each(dataset, split.train)
    train = take_rows(columns, split.train), dataset.y[split.train]
    test = take_rows(columns, split.test), dataset.y[split.test]
    blank = FuzzyRuleSet(dataset.targets.columns[0], tuple(dataset.classes), ())
    rows = take_rows(columns, distinct), dataset.y[distinct]
    found = fit_fuzzy(*rows, blank, method, rng, dataset.balanced, dates)

    def accuracy(rule_set: FuzzyRuleSet, columns: Columns, labels: np.ndarray) -> float:
        if not len(labels):
            return np.nan
        if isinstance(method, FuzzySelection):
            return rule_set.strict_accuracy(columns, labels)
        return rule_set.accuracy(columns, labels, dataset.balanced)

    sizes = found.table().assign(
        train=[accuracy(rule_set, *train) for rule_set in found.rule_sets],
        test=[accuracy(rule_set, *test) for rule_set in found.rule_sets],
    )
    chosen = found.chosen
    rules = chosen.table().join([chosen.measure(*train), held_out(chosen.measure(*test))])
    probabilities = chosen.probabilities(columns).astype(np.float32)
    fit = Fit(split, probabilities, labels=chosen.classify(columns))
    return FittedSplit(fit, found, sizes, rules)


def fuzzy_method(
    job: Job, method: FuzzyMethod, runs: Sequence[FittedSplit], shown: FittedSplit
) -> Method:
    fits, found = [run.fit for run in runs], shown.found
    limit = rule_limit(len(job.dataset.classes), method)
    by_size = [_best_within(run.sizes, limit) for run in runs]
    files = parquet_and_csv(job, method.name, "rules", shown.rules)
    wording = [" ".join(rule_set.sentences()) for rule_set in found.rule_sets]
    files |= parquet_and_csv(job, method.name, "sets", shown.sizes.assign(rules=wording))
    means = pd.concat(by_size).groupby("max_rules", as_index=False).mean()
    files |= parquet_and_csv(job, method.name, "sizes", means)
    files["rule_set"] = f"{method.name}.rule-set.json"
    write_text(job.output(files["rule_set"]), json.dumps(found.chosen.to_dict()))
    if job.save_models:
        files |= saved_files(job, method.name, found.chosen, fits)
    target = job.dataset.targets.columns[0]
    measured = [_measure(*pair, target) for pair in zip(runs, by_size, strict=True)]
    curves = [run.found.curve for run in runs if run.found.curve]
    record = Method.of(
        method,
        parameters=method.model_dump(mode="json") | {"max_rules": limit},
        scores=split_scores(measured, [fit.split for fit in fits]),
        curves={"best_accuracy": np.mean(curves, axis=0).tolist()} if curves else {},
        files=files,
        notes=[*found.notes, *found.warning()],
    )
    return with_predictions(job, record, fits)


def _best_within(sizes: pd.DataFrame, limit: int) -> pd.DataFrame:
    """For each limit on rules, the set that is most accurate on the training rows."""
    limits = np.arange(max(sizes["n_rules"].min(), 1), limit + 1)
    allowed = sizes["n_rules"].to_numpy() <= limits[:, None]
    best = np.where(allowed, sizes["train"], -1).argmax(axis=1)
    return sizes.iloc[best][["n_conditions", "train", "test"]].assign(max_rules=limits)


def _measure(run: FittedSplit, by_size: pd.DataFrame, target: str) -> Measures:
    chosen = run.sizes.iloc[run.found.recommended]
    measured = {(name, "train", target): chosen[name] for name in ("n_rules", "n_conditions")}
    if run.found.evaluations is not None:
        measured["evaluations", "train", target] = run.found.evaluations
        for side in ("train", "test"):
            measured["strict_accuracy", side, target] = chosen[side]
            # A limit under which the search kept no set scores 0.
            measured["front_accuracy", side, target] = (
                by_size[side].sum() / by_size["max_rules"].max()
            )
    return measured
