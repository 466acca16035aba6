"""Fuzzy rule sets: the recommended set in words and drawn, and accuracy against size."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.evaluation.record import Method
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.downloads import shown, shown_p
from evotab.report.findings import too_few_rows
from evotab.report.panels import panels
from evotab.report.plots import legend
from evotab.report.results import StudyResults, means_of
from evotab.report.rule_figures import rule_figures, rule_rows_note
from evotab.report.rule_grid import rule_grid
from evotab.report.style import colour, marked_line
from evotab.rules.fuzzy.fitted import FuzzyRuleSet
from evotab.rules.fuzzy.terms import PARTITIONS, TWELFTHS, triangles

SIDES = {"train": "Training rows", "test": "Held-out rows"}
HOW_TO_READ = (
    'A condition such as "high (0 at 5, 1 at 9)" has the grade 0 up to 5 and 1 from 9, and a '
    "straight line between; a blank has the grade 0. Other conditions have the grade 1 if true, "
    "and otherwise 0. A rule's strength is its weight times the grades of its conditions, and the "
    "strongest rule decides. In a tie, the earlier rule decides."
)


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = [method for method in results.methods("rules") if "rule_set" in method.files]
    if not methods:
        return
    yield from (Text(_recipe(method), "method") for method in methods)
    first = methods[0]
    rule_set = FuzzyRuleSet.from_dict(json.loads(results.file(first, "rule_set").read_bytes()))
    if not results.study.paper:
        yield Text(_headline(results, first, rule_set), "answer")
    yield Text(HOW_TO_READ)
    yield _rules_table(results, first, rule_set)
    if rule_set.n_conditions:
        yield rule_grid(first, rule_set, results.dataset.inputs)
    yield _size_chart(results, first)
    yield _sets_table(results, first)
    selections = [one for one in methods if one.parameters["kind"] == "fuzzy-selection"]
    if selections:
        yield _partitions_chart()
    plain = [method for method in selections if not _is_extended(method)]
    if len(plain) > 1:
        yield _comparison(results, plain, "fuzzy-criteria", "The prescreening criteria compared")
    if others := [method for method in methods[1:] if method not in plain]:
        yield _comparison(results, [first, *others], "fuzzy-extensions", "The extensions compared")
    if len(methods) > 1:
        yield _summary(methods)


def _is_extended(method: Method) -> bool:
    return bool(method.parameters["local_search"] or method.parameters["weight_learning"])


def _recipe(method: Method) -> str:
    settings = method.parameters
    size = "up to {max_rules} fuzzy rules of at most {max_conditions} conditions".format(**settings)
    if settings["kind"] == "fuzzy-rules":
        return (
            f"{method.label}: {size}, on sets placed at the training rows' quantiles, were grown "
            f"and then edited for up to {settings['rounds']} rounds under a smooth margin loss. "
            "The recommended set has the least training loss plus a penalty for each condition."
            + settings["sharp"]
            * " A second search also allowed crisp limits; its result was used if it was "
            "clearly better."
        )
    recipe = (
        "were selected from up to {candidates:,} candidates (prescreening: {prescreen}) by a "
        "three-objective GA ({population} sets, as many evaluations as {generations:,} "
        "generations)"
    )
    if settings["local_search"]:
        recipe += ", with {local_search} steps of local search for each child"
    if settings["weight_learning"]:
        recipe += ", with weight learning for {weight_learning:.0%} of the children"
    return f"{method.label}: {size}, on 14 uniform triangles an input, {recipe.format(**settings)}."


def _measure_name(results: StudyResults, method: Method) -> str:
    if method.parameters["kind"] == "fuzzy-selection":
        return "Strict accuracy"
    return "Balanced accuracy" if results.dataset.balanced else "Accuracy"


def _headline(results: StudyResults, method: Method, rule_set: FuzzyRuleSet) -> str:
    metric, skill, target = results.main_metric, results.skill, rule_set.target
    if not (skill.beats_guess(method.name, target) and rule_set.n_conditions):
        if skill.evidence.is_scant:
            return f"No set of fuzzy rules is named: {too_few_rows(skill.evidence)} the rules."
        return "Fuzzy rules do not clearly beat a guess."
    return (
        f"A set of fuzzy rules predicts {target} (rules: {len(rule_set.rules)}, "
        f"conditions in all: {rule_set.n_conditions}). Sets found in this way have a held-out "
        f"{metric.replace('_', ' ')} of {shown(method.mean(metric), 3)} "
        f"({shown_p(skill.p_values[method.name, target])} against a guess)."
    )


def _rules_table(results: StudyResults, method: Method, rule_set: FuzzyRuleSet) -> Table:
    rules = results.table(method, "rules")
    tally = rules["held_out_right"].astype(str) + " of " + rules["held_out_decided"].astype(str)
    data = rule_figures(rules).assign(**{"Held-out rows classified correctly": tally})
    # The default rule goes in the table itself, because its downloads have no caption.
    data = pd.concat([data, pd.DataFrame({"Rule": rule_set.sentences()[-1:]})], ignore_index=True)
    data.insert(0, "No.", np.arange(1, len(data) + 1))
    caption = (
        f"{rule_rows_note(results)} In confidence, coverage and lift, each row is weighted by its "
        "degree of membership."
    )
    title = f"{method.label}: the recommended rule set"
    return Table("fuzzy-rules", title, caption, data, is_model=True)


def _sets_table(results: StudyResults, method: Method) -> Table:
    sets, measure = results.table(method, "sets"), _measure_name(results, method)
    data = pd.DataFrame(
        {
            "Rules": sets["n_rules"],
            "Conditions": sets["n_conditions"],
            f"{measure} of this set": sets["train"],
            "On its held-out rows": sets["test"],
            "Recommended": np.where(sets["recommended"], "yes", ""),
        }
    )
    caption = f"{rule_rows_note(results)} Every set's rules are in {method.files['sets_csv']}."
    return Table("fuzzy-sets", f"{method.label}: rule sets of other sizes", caption, data)


def _sizes(results: StudyResults, method: Method) -> pd.DataFrame:
    return results.table(method, "sizes").assign(method=method.name)


def _by_size_caption(methods: list[Method]) -> str:
    caption = (
        "For each limit on rules, the set that is most accurate on the training rows, averaged "
        "over the splits."
    )
    if any(method.parameters["kind"] == "fuzzy-selection" for method in methods):
        caption += " For the paper's method, a tie or an uncovered row counts as wrong."
    return caption


def _draw_accuracy(axes: Axes, sizes: pd.DataFrame, side: str, label: str, index: int) -> None:
    axes.plot(sizes["max_rules"], 100 * sizes[side], label=label, **marked_line(index))
    axes.set_xlabel("Rules, at most")
    axes.locator_params(axis="x", integer=True)


def _size_chart(results: StudyResults, method: Method) -> Chart:
    data, size = _sizes(results, method), method.mean("n_rules", "train")

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for index, (side, label) in enumerate(SIDES.items()):
            _draw_accuracy(axes, data, side, label, index)
        axes.axvline(size, color="black", ls=":", lw=1, label="Recommended size, on average")
        axes.set_ylabel(f"{_measure_name(results, method)} (%)")
        legend(figure)

    title = f"{method.label}: accuracy against the number of rules"
    return Chart("fuzzy-accuracy", title, _by_size_caption([method]), data, draw, 0.55)


def _comparison(results: StudyResults, methods: list[Method], name: str, title: str) -> Chart:
    data = pd.concat(_sizes(results, method) for method in methods)
    # With fewer rules than classes every method is poor, and those points would flatten the rest.
    fewest = min(len(results.dataset.classes), data["max_rules"].max())
    measures = list(dict.fromkeys(_measure_name(results, method) for method in methods))

    def draw(figure: Figure) -> None:
        grid = figure.subplots(len(measures), 2, sharey="row", squeeze=False)
        for index, method in enumerate(methods):
            measure = _measure_name(results, method)
            row = grid[measures.index(measure)]
            own = data[(data["method"] == method.name) & (data["max_rules"] >= fewest)]
            for axes, (side, rows) in zip(row, SIDES.items(), strict=True):
                _draw_accuracy(axes, own, side, method.label, index)
                axes.set_title(rows)
            row[0].set_ylabel(f"{measure} (%)")
        legend(figure, 4)

    return Chart(name, title, _by_size_caption(methods), data, draw, 0.55 * len(measures))


def _summary(methods: list[Method]) -> Table:
    columns = {
        "Rules": ("n_rules", "train"),
        "Conditions": ("n_conditions", "train"),
        "Held-out accuracy": ("accuracy", "test"),
        "Strict accuracy": ("strict_accuracy", "train"),
        "Held-out strict accuracy": ("strict_accuracy", "test"),
    }
    data = means_of(methods, columns)
    caption = (
        "The recommended sets, averaged over the splits. Strict accuracy is the paper's: a tie "
        "between classes or an uncovered row counts as wrong."
    )
    return Table("fuzzy-summary", "The fuzzy methods compared", caption, data)


def _partitions_chart() -> Chart:
    sets = {one.word: one for one in triangles("input", TWELFTHS / 12)}
    scale = np.linspace(0, 1, 13)
    data = pd.DataFrame({word: one.membership({"input": scale}) for word, one in sets.items()})
    data.insert(0, "input", scale)

    def draw(figure: Figure) -> None:
        for axes, words in zip(panels(figure, len(PARTITIONS)), PARTITIONS, strict=True):
            for index, word in enumerate(words):
                axes.plot(sets[word].corners, sets[word].grades, color=colour(index))
                peak, label = index / (len(words) - 1), "\n".join(word.rsplit(" ", 1))
                axes.text(peak, 1.07, label, ha="center", size="small", color=colour(index))
            axes.set(xlim=(-0.17, 1.17), ylim=(0, 1.35), yticks=[0, 0.5, 1])
        figure.supxlabel("Input, from its least to its greatest training value")
        figure.supylabel("Membership")

    caption = 'The uniform partitions into 2, 3, 4 and 5 sets. A rule may also say "don\'t care".'
    return Chart("fuzzy-partitions", "The 14 fuzzy sets of each input", caption, data, draw, 0.55)
