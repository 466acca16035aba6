"""The quadratic response surface: its equation, and the significance of its terms."""

from collections.abc import Iterator

from evotab.evaluation.significance import Surface, surfaces
from evotab.report.blocks import Block, Table, Text
from evotab.report.results import StudyResults

LEVEL = 0.05


def blocks(results: StudyResults) -> Iterator[Block]:
    if not any(method.name == "quadratic" for method in results.methods("baseline")):
        return
    yield Text(
        "The quadratic response surface has a linear term and a square for each numeric input, a "
        "product for each pair of them, and a shift for each category. It was fitted by least "
        "squares: on each split's training rows for its scores, and on all rows for its equation.",
        role="method",
    )
    for number, surface in enumerate(surfaces(results.dataset), start=1):
        yield Text(f"Quadratic response surface: {surface.equation}")
        yield Text(_fit(surface))
        yield Table(
            name=f"quadratic-{number}",
            title=f"Terms of the response surface of {surface.target}",
            caption="The coefficient is in the table's own units. The coded one is for inputs "
            "scaled from -1 to 1, and the standard error, t and two-sided p are its. The p values "
            "are not corrected for the number of terms.",
            data=surface.coefficients,
        )


def _fit(surface: Surface) -> str:
    terms = surface.coefficients[1:]
    significant = terms[terms["p"] < LEVEL].sort_values("p")["term"]
    sentences = [
        f"On the rows that it was fitted to, R² is {surface.r2:.3f} and adjusted R² "
        f"{surface.adjusted_r2:.3f} (F test, p = {surface.p:.2g}; residual degrees of freedom: "
        f"{surface.freedom}). Its test scores say how well it predicts other rows.",
        f"Significant at {LEVEL:.0%}: {', '.join(significant) or 'no term'}.",
    ]
    if surface.lack_of_fit_p is not None:
        sentences.append(f"Lack of fit, against repeated runs: p = {surface.lack_of_fit_p:.2g}.")
    if surface.aliased:
        sentences.append(f"These rows cannot tell from other terms: {', '.join(surface.aliased)}.")
    return " ".join(sentences)
