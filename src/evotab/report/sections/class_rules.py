"""Crisp rules: the recommended ones, and the trade-off of confidence against coverage."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evotab.evaluation.evidence import SIGNIFICANCE, Evidence
from evotab.evaluation.record import Method
from evotab.names import counted
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.downloads import shown_p
from evotab.report.findings import too_few_rows
from evotab.report.panels import grid_aspect, panels
from evotab.report.plots import legend
from evotab.report.results import StudyResults
from evotab.report.rule_figures import rule_figures, rule_rows_note
from evotab.report.style import GREY, colour, points, shorten

MOST_PANELS = 9
# A table lists so many rules of each front, and the recommended one.
LISTED_RULES = 8
GOAL = ["target", "class"]
SEARCHES = {
    "class-rules": (
        "NSGA-II on the conditions ({population} rules, {generations} generations, with an "
        "archive), then up to {sweeps} sweeps of local search"
    ),
    "nsga2-rules": "NSGA-II on Gray-coded bits ({population} rules, {generations} generations)",
    "ga-rules": (
        "a GA on λ × hits − matches, for each of {lambdas} values of λ ({population} rules, "
        "{generations} generations)"
    ),
    "all-rules": "trying every rule",
}
MEASURES = (
    "Confidence is the fraction of the matched rows that are in the class. Coverage is the "
    "fraction of the class that is matched. Lift is the confidence divided by the frequency of "
    "the class."
)
TEST = (
    "Each split's recommended rules were applied to its held-out rows. A class's rules count as "
    "significant if they lowered the Brier score, by a permutation test over independent units, "
    f"corrected for all classes (max-T) at the {SIGNIFICANCE:.0%} level."
)


def blocks(results: StudyResults) -> Iterator[Block]:
    methods = [method for method in results.methods("rules") if "front" in method.files]
    if not methods:
        return
    yield from (Text(_recipe(method), "method") for method in methods)
    fronts = [results.table(method, "front") for method in methods]
    listed = [pair for pair in zip(methods, fronts, strict=True) if not _is_control(pair[0])]
    if listed and not results.study.paper and "evidence" in listed[0][0].files:
        tested = results.table(listed[0][0], "evidence")
        yield Text(_headline(listed[0][1], tested), "answer")
        yield Text(TEST, "method")
        yield _evidence_table(listed[0][0], tested)
    for method, front in listed:
        yield from _rule_tables(results, method, front)
    everything = pd.concat(
        front.assign(method=method.name) for method, front in zip(methods, fronts, strict=True)
    )
    if methods[1:] or not listed:
        yield _front_chart(results, methods, everything)
    if listed:
        yield _held_out_chart(results, *listed[0])
    yield _scores(methods)
    if any(method.curves for method in methods):
        yield _progress_chart(methods)


def _is_control(method: Method) -> bool:
    return method.parameters["kind"] in ("ga-rules", "all-rules")


def _recipe(method: Method) -> str:
    settings = method.parameters
    cap = f"at most {cap}" if (cap := settings["max_conditions"]) else "any number of"
    return (
        f"{method.label}: rules of {cap} conditions, on up to {settings['cuts']} thresholds an "
        f"input, were found by {SEARCHES[settings['kind']].format(**settings)}. The recommended "
        "rule is the one that correlates best with its class on the training rows."
    )


def _headline(front: pd.DataFrame, tested: pd.DataFrame) -> str:
    """Name the most informative of the recommended rules that are significant on held-out rows."""
    rules = front[front["recommended"] & (front["n_conditions"] > 0)]
    rules = rules.merge(tested, on=GOAL, suffixes=("", "_pooled"))
    # The test pools all splits, so also require a lift above 1 on this rule's own held-out rows.
    fails = rules["held_out_confidence"] <= rules["confidence"] / rules["lift"]
    rules = rules[(rules["p"] < SIGNIFICANCE) & ~fails]
    if rules.empty:
        if (evidence := Evidence(**tested.attrs)).is_scant:
            return f"No rule is named: {too_few_rows(evidence)} the rules."
        return "No rule clearly holds on held-out rows."
    # Each row that a rule gets right is evidence for it, the more so the greater its lift.
    weight = rules["matched"] * rules["confidence"] * np.log(rules["lift"])
    rule = rules.iloc[weight.argmax()]
    own = "It matches none of its held-out rows."
    if matched := int(rule["held_out_matched"]):
        right = round(matched * rule["held_out_confidence"])
        own = f"It is right for {right:,} of {counted(matched, 'held-out row')} that it matches."
    return (
        f"The most informative rule: {rule['rule']} {own} The search was also run on each split, "
        "where it may find other rules for this class. Together, those are right for "
        f"{rule['confidence_pooled']:.0%} of the held-out rows that they match, against "
        f"{rule['rate']:.0%} by chance ({shown_p(rule['p'])}), and cover "
        f"{rule['coverage_pooled']:.0%} of the class."
    )


def _evidence_table(method: Method, tested: pd.DataFrame) -> Table:
    names = {
        "target": "Target",
        "class": "Class",
        "rate": "Class frequency",
        "confidence": "Pooled confidence",
        "coverage": "Pooled coverage",
        "p": "p",
    }
    caption = (
        "Each split's recommended rule on that split's held-out rows, all pooled. Where p is not "
        f"below {SIGNIFICANCE}, that class's rules could be due to chance."
    )
    title = f"{method.label}: significance of the rules"
    data = tested[list(names)].rename(columns=names)
    return Table("rule-evidence", title, caption, data, {"p": 2})


def _rule_tables(results: StudyResults, method: Method, front: pd.DataFrame) -> Iterator[Table]:
    chosen = front[front["recommended"]]
    yield Table(
        f"{method.name}-recommended",
        f"{method.label}: the recommended rules",
        f"{rule_rows_note(results)} {MEASURES}",
        rule_figures(chosen).assign(**{"pandas query": chosen["query"]}),
    )
    drawn = _largest_goals(front)
    goals = drawn.groupby(GOAL, sort=False)
    step = np.ceil(goals["rule"].transform("size") / LISTED_RULES)
    yield Table(
        f"{method.name}-trade-off",
        f"{method.label}: from high confidence to high coverage",
        f"Rules at even steps along each front that is drawn. All {len(front):,} are in "
        f"{method.files['front_csv']}, with their queries. Held-out confidence is blank where a "
        "rule matches no held-out row.",
        rule_figures(drawn[(goals.cumcount() % step == 0) | drawn["recommended"]]),
    )


def _largest_goals(front: pd.DataFrame) -> pd.DataFrame:
    """The rules of as many classes as there are panels."""
    size = front["matched"] * front["confidence"] / front["coverage"]
    sizes = size.groupby([front["target"], front["class"]], sort=False).first()
    kept = sizes.round().nlargest(MOST_PANELS).index
    return front[pd.MultiIndex.from_frame(front[GOAL]).isin(kept)]


def _goal_panels(figure: Figure, rules: pd.DataFrame) -> Iterator[tuple[Axes, pd.DataFrame]]:
    goals = rules.groupby(GOAL, sort=False)
    for axes, ((target, label), of_goal) in zip(panels(figure, len(goals)), goals, strict=True):
        axes.set_title(f"{shorten(target, 16)}: {shorten(label, 16)}")
        axes.set(xlim=(-0.03, 1.03), ylim=(0, 1.04))
        axes.axhline((of_goal["confidence"] / of_goal["lift"]).iloc[0], color=GREY, ls=":", lw=1)
        yield axes, of_goal
    figure.supxlabel("Coverage (fraction of the class)")
    figure.supylabel("Confidence (fraction of matched rows)")
    legend(figure, 4)


def _panel_count(rules: pd.DataFrame, all_rules: pd.DataFrame) -> tuple[int, str]:
    drawn, total = (len(table.drop_duplicates(GOAL)) for table in (rules, all_rules))
    note = " The dotted line is the frequency of the class."
    return drawn, note + (f" The {drawn} largest of {total} are drawn." if drawn < total else "")


def _front_chart(results: StudyResults, methods: list[Method], everything: pd.DataFrame) -> Chart:
    rules = _largest_goals(everything.reset_index(drop=True))
    count, note = _panel_count(rules, everything)

    def draw(figure: Figure) -> None:
        for axes, of_goal in _goal_panels(figure, rules):
            for index, method in enumerate(methods):
                own = of_goal[of_goal["method"] == method.name]
                place, kind = (own["coverage"], own["confidence"]), method.parameters["kind"]
                if kind == "all-rules":
                    # Start at coverage 0, so that dominated narrow rules lie under the line.
                    steps = np.r_[0, place[0]], np.r_[place[1].max(), place[1]]
                    axes.step(*steps, where="pre", color="black", lw=0.9, label=method.label)
                else:
                    size = 8 if kind == "ga-rules" else 3.5
                    style = {"ls": "", "ms": size, "mfc": "none", "mew": 0.9, **points(index)}
                    axes.plot(*place, label=method.label, **style)

    caption = f"Each point is a rule, on the training rows. {rule_rows_note(results)}{note}"
    data = rules[["method", *GOAL, "rule", "confidence", "coverage"]]
    title = "Confidence against coverage"
    return Chart("rule-front", title, caption, data, draw, grid_aspect(count) + 0.04)


def _held_out_chart(results: StudyResults, method: Method, front: pd.DataFrame) -> Chart:
    rules = _largest_goals(front)
    count, note = _panel_count(rules, front)
    measures = ["coverage", "confidence", "held_out_coverage", "held_out_confidence"]

    def draw(figure: Figure) -> None:
        for axes, own in _goal_panels(figure, rules):
            values, chosen = own[measures].to_numpy().T, own[own["recommended"]]
            axes.plot(*values[:2], label="Training rows", color=colour(0))
            axes.plot(*values[2:], label="Held-out rows", ls="", ms=3, alpha=0.6, **points(1))
            pair = chosen[measures].to_numpy().reshape(2, 2).T
            axes.plot(*pair, "k*-", ms=9, lw=0.7, label="Recommended rule, on both")

    caption = (
        f"{method.label}: the same rules on their training rows and on held-out rows. Rules with "
        f"low coverage usually lose the most confidence. {rule_rows_note(results)}{note}"
    )
    data = rules[[*GOAL, "rule", *measures]]
    title = "The front on held-out rows"
    return Chart("rule-front-held-out", title, caption, data, draw, grid_aspect(count) + 0.04)


def _scores(methods: list[Method]) -> Table:
    names = {
        ("hypervolume", "train"): "Mean hypervolume",
        ("hypervolume", "test"): "Mean held-out hypervolume",
        ("confidence", "test"): "Mean held-out confidence",
        ("coverage", "test"): "Mean held-out coverage",
        ("lift", "test"): "Mean held-out lift",
        ("dominated_share", "train"): "Fraction dominated",
        ("optimal_share", "train"): "Fraction on the true front",
        ("spacing", "train"): "Spacing",
    }
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for method in methods:
        for score in method.scores:
            if name := names.get((score.metric, score.split)):
                first = {"Method": method.label, "Class": score.target}
                rows.setdefault((method.name, score.target), {**first})[name] = score.mean
    data = pd.DataFrame(list(rows.values())).filter(["Method", "Class", *names.values()])
    caption = (
        "Means over the splits; the rules were mined again on each. Hypervolume is the area under "
        "the front. Confidence, coverage and lift are those of each split's recommended rule."
    )
    return Table("rule-scores", "Class rules over all splits", caption, data)


def _progress_chart(methods: list[Method]) -> Chart:
    length = max(len(method.curves.get("hypervolume", [])) for method in methods)
    data = pd.DataFrame({"generation": np.arange(1, length + 1)})
    for method in methods:
        scores = [s.mean for s in method.scores if (s.metric, s.split) == ("hypervolume", "train")]
        curve = method.curves.get("hypervolume")
        data[method.name] = pd.Series(curve) if curve else np.mean(scores)

    def draw(figure: Figure) -> None:
        axes = figure.add_subplot()
        for index, method in enumerate(methods):
            ink, dashes, label = colour(index), "-", method.label
            if method.parameters["kind"] == "all-rules":
                ink, dashes = "black", ":"
            elif not method.curves:
                dashes, label = "--", f"{label} (final)"
            axes.plot(data["generation"], data[method.name], dashes, color=ink, label=label)
        axes.set(xlabel="Generation", ylabel="Hypervolume (confidence × coverage)")
        legend(figure)

    caption = (
        "The area under all rules seen so far, on the training rows, averaged over the splits. "
        "Horizontal lines are the final results of the other methods."
    )
    return Chart("rule-hypervolume", "Hypervolume by generation", caption, data, draw)
