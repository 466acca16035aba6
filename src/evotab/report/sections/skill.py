"""Whether any method beats a guess, and whether one is the best."""

from collections.abc import Iterator

import pandas as pd

from evotab.evaluation.evidence import SIGNIFICANCE
from evotab.evaluation.metrics import LABELS
from evotab.evaluation.record import Method
from evotab.models.settings import DEFAULT_MODEL
from evotab.report.blocks import Block, Table, Text
from evotab.report.downloads import shown, shown_p
from evotab.report.findings import too_few_rows
from evotab.report.ranking import ranked
from evotab.report.results import StudyResults


def blocks(results: StudyResults) -> Iterator[Block]:
    if results.study.paper or not _contenders(results, None):
        return
    yield from (Text(_headline(results, target), "answer") for target in results.dataset.targets)
    yield _evidence(results)
    loss = "Brier score" if results.dataset.classes else "squared error"
    yield Text(
        f"A method beats a guess if it significantly lowers the held-out {loss}, by a permutation "
        "test over independent units, corrected for all methods and targets (max-T). Methods were "
        "compared with each other by paired t-tests over the same units, with Bonferroni's "
        f"correction. The significance level was {SIGNIFICANCE:.0%}.",
        "method",
    )


def _contenders(results: StudyResults, target: str | None) -> list[Method]:
    return [method for method in ranked(results, target) if method.name != "guess"]


def _scores(results: StudyResults, method: Method, target: str) -> str:
    metrics = ("accuracy", "balanced_accuracy") if results.dataset.classes else ("r2", "rmse")
    values = {LABELS[metric]: shown(method.mean(metric, target=target), 3) for metric in metrics}
    return ", ".join(f"{label} {value}" for label, value in values.items() if value)


def _headline(results: StudyResults, target: str) -> str:
    skill, order = results.skill, _contenders(results, target)
    skilled = [method for method in order if skill.beats_guess(method.name, target)]
    if not skilled:
        verdict = "no method clearly beats a guess that ignores the inputs"
        if skill.evidence.is_scant:
            verdict = f"{too_few_rows(skill.evidence)} whether the inputs predict it"
        scores = _scores(results, order[0], target)
        return f"{target}: {verdict}. The top score ({scores}) could be due to chance."
    default = next((method for method in order if method.name == DEFAULT_MODEL), None)
    named = default if default in skilled else skilled[0]
    assert named
    p_value = shown_p(skill.p_values[named.name, target])
    sentences = [
        f"{target}: {named.label} predicts held-out rows better than a guess "
        f"({_scores(results, named, target)}; {p_value})."
    ]
    everyone = ranked(results, target)
    if results.dataset.classes and any(
        method.name == "guess" for method in everyone[: everyone.index(named)]
    ):
        sentences.append(
            "Its probabilities are better than the guess's, but its predicted classes are not."
        )
    if len(order) > 1:
        sentences.append(_standing(results, named, skilled, target))
    if default and default is not named:
        sentences.append(
            f"The default network ({_scores(results, default, target)}), which `evotab predict` "
            "uses, is not clearly better than a guess."
        )
    return " ".join(sentences)


def _standing(results: StudyResults, named: Method, skilled: list[Method], target: str) -> str:
    """How the headline's method compares with the others."""
    beats, top = results.skill.beats, skilled[0]
    rivals = [method for method in _contenders(results, target) if method is not top]
    if all(beats(top.name, rival.name, target) for rival in rivals):
        if top is named:
            return "It is clearly the best of the methods."
        return f"Clearly the best is {top.label} ({_scores(results, top, target)})."
    if better := next((one for one in skilled if beats(one.name, named.name, target)), None):
        return f"{better.label} does clearly better ({_scores(results, better, target)})."
    return "No other method is clearly better."


def _evidence(results: StudyResults) -> Table:
    rows = [
        (target, method.label, results.skill.p_values[method.name, target])
        for target in results.dataset.targets
        for method in _contenders(results, target)
    ]
    data = pd.DataFrame(rows, columns=["Target", "Method", "p"])
    caption = (
        "In the order of their held-out scores. If the targets were unrelated to the inputs, the "
        "probability that any method would beat a guess by this much is at most p."
    )
    return Table("skill", "Which methods beat a guess", caption, data, {"p": 2})
