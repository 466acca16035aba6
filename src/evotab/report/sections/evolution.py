"""Whether starting weights from a search beat random ones on a user's own table."""

from collections.abc import Iterator

import pandas as pd

from evotab.evaluation.metrics import LABELS
from evotab.evaluation.paired import LEVEL
from evotab.networks.settings import CONTROL
from evotab.report.blocks import Block, Table, Text
from evotab.report.results import StudyResults
from evotab.report.verdicts import Judgement, judge_evolution

UNCLEAR = "no clear difference"


def blocks(results: StudyResults) -> Iterator[Block]:
    if results.study.paper:
        return
    judged = judge_evolution(results)
    if not judged:
        return
    labels = {method.name: method.label for method in results.predictors()}
    yield Text(_answer(judged, labels), "answer")
    metric = LABELS[results.main_metric]
    data = pd.DataFrame(
        {
            "Target": one.target,
            "Evolved start": labels[one.method],
            "Random start at": "equal work" if one.rival.endswith(CONTROL) else "equal epochs",
            f"{metric}, evolved": one.value,
            f"{metric}, random": one.rival_value,
            "Difference": one.difference,
            "95% low": one.low,
            "95% high": one.high,
            "p": one.p_value,
            "Evolved is": _finding(one),
        }
        for one in judged
    )
    caption = (
        "By the corrected resampled t-test. The intervals and p are corrected for the number of "
        "comparisons (Bonferroni). At equal epochs, the usual comparison in papers, the search's "
        "work is not counted. At equal work, training from random weights gets as many passes "
        "over the rows as search and training took together."
    )
    yield Table("evolution", "Evolved against random starting weights", caption, data, {"p": 2})


def _finding(one: Judgement) -> str:
    # Two splits that happen to give the same difference make an interval of no width.
    if one.verdict == "inconclusive" or one.p_value > 1 - LEVEL:
        return UNCLEAR
    return "better" if one.verdict == "reproduced" else "worse"


def _answer(judged: list[Judgement], labels: dict[str, str]) -> str:
    if all(one.pairs < 2 for one in judged):
        return "One split is too few to test whether evolution helped; set `splits: {folds: 5}`."
    several = len({one.target for one in judged}) > 1
    findings = [
        f"{labels[one.method]} was {_finding(one)} than a random start at equal "
        f"{'work' if one.rival.endswith(CONTROL) else 'epochs'}"
        f"{f' for {one.target}' if several else ''}"
        for one in judged
        if _finding(one) != UNCLEAR
    ]
    if not findings:
        names = " and ".join(dict.fromkeys(labels[one.method] for one in judged))
        return f"Evolution made no clear difference: {names} did not clearly beat a random start."
    rest = " The other comparisons show no clear difference." * (len(findings) < len(judged))
    return f"Did evolution help? {'; '.join(findings)}.{rest}"
