"""A fuzzy rule set as a grid of membership functions, with rules in rows and inputs in columns."""

import textwrap
from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.evaluation.record import Method
from evotab.report.blocks import Chart
from evotab.report.style import GREY, colour, shorten
from evotab.rules.conditions import Condition, FuzzySet, date
from evotab.rules.fuzzy.fitted import FuzzyRuleSet

MOST_RULES = 12
MOST_INPUTS = 8
# The fractions of a cell's width and height that its drawing fills.
WIDTH, HEIGHT = 0.86, 0.55


def rule_grid(method: Method, rule_set: FuzzyRuleSet, inputs: pd.DataFrame) -> Chart:
    rules = rule_set.rules[:MOST_RULES]
    uses = Counter(condition.column for rule in rules for condition in rule.conditions)
    names = [name for name, _ in uses.most_common(MOST_INPUTS)]
    cells = [
        (row, condition)
        for row, rule in enumerate(rules)
        for condition in rule.conditions
        if condition.column in names
    ]
    spans = {name: _span(inputs[name], [c for _, c in cells if c.column == name]) for name in names}
    dates = {condition.column for _, condition in cells if getattr(condition, "dated", False)}
    letters = max(78 // max(len(names), 1), 11)

    def draw(figure: Figure) -> None:
        # One set of axes holds every cell, which is many times quicker than axes for each.
        axes = figure.add_subplot()
        for row, condition in cells:
            corner = names.index(condition.column), -row
            shade = colour(rules[row].label)
            _draw_cell(axes, condition, corner, spans[condition.column], shade, letters)
        for column, name in enumerate(names):
            axes.hlines(-np.arange(len(rules)), column, column + WIDTH, color=GREY, lw=0.5)
            for end, side, value in zip((0, WIDTH), ("left", "right"), spans[name], strict=False):
                place = column + end, 0.92 - len(rules)
                label = date(value)[:10].replace("-", "\n", 1) if name in dates else f"{value:.4g}"
                axes.text(*place, label, ha=side, va="top", size="xx-small")
        titles = [textwrap.fill(shorten(name, 2 * letters), letters) for name in names]
        axes.set_xticks(np.arange(len(names)) + WIDTH / 2, titles, size="x-small")
        outcomes = [
            f"Rule {number} → {shorten(rule_set.classes[rule.label], 18)}\nweight {rule.weight}"
            for number, rule in enumerate(rules, start=1)
        ]
        axes.set_yticks(HEIGHT / 2 - np.arange(len(rules)), outcomes, size="small")
        axes.set(xlim=(-0.05, max(len(names), 1)), ylim=(0.6 - len(rules), 1))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)

    caption = (
        "Each cell is one condition's membership, from 0 to 1, over the input's range, whose ends "
        'are written below. An empty cell means "don\'t care".'
    )
    if len(rules) < len(rule_set.rules) or len(names) < len(uses):
        caption += (
            f" Only the first {len(rules)} rules and {len(names)} most used inputs are drawn."
        )
    data = pd.DataFrame(
        [(row + 1, str(cell)) for row, cell in cells], columns=["rule", "condition"]
    )
    title = f"{method.label}: membership functions of the rules"
    aspect = 0.1 + 0.075 * len(rules)
    return Chart("fuzzy-grid", title, caption, data, draw, aspect, shows_rows=True)


def _span(column: pd.Series, conditions: list[Condition]) -> list[float]:
    """The range to draw, which leaves out outliers. It is empty unless there is a set to draw."""
    corners = [x for one in conditions if isinstance(one, FuzzySet) for x in one.corners]
    if not corners:
        return []
    low, high = np.nanquantile(column, [0.01, 0.99], method="nearest")
    return [min(low, *corners), max(high, *corners)]


def _draw_cell(
    axes: Axes,
    condition: Condition,
    corner: tuple[int, int],
    span: list[float],
    shade: str,
    letters: int,
) -> None:
    left, bottom = corner
    middle = left + WIDTH / 2
    if not isinstance(condition, FuzzySet):
        words = shorten(str(condition).removeprefix(f"{condition.column} is "), 3 * letters)
        words = textwrap.fill(words, letters + 1)
        axes.text(middle, bottom + 0.08, words, ha="center", va="bottom", size="x-small")
        return
    values = np.array([span[0], *condition.corners, span[1]])
    across = left + WIDTH * np.interp(values, span, [0, 1])
    grades = bottom + HEIGHT * condition.membership({condition.column: values})
    axes.fill_between(across, bottom, grades, color=shade, alpha=0.3, lw=0)
    axes.plot(across, grades, color=shade, lw=1)
    size = "x-small" if letters > 14 else "xx-small"
    word = textwrap.fill(condition.word, letters + 3)
    axes.text(middle, bottom + HEIGHT + 0.03, word, ha="center", va="bottom", size=size)
