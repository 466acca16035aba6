"""The quadratic response surface: its equation, and the significance of its terms."""

from collections.abc import Iterator

import pandas as pd

from evotab.data.encoding import Encoder
from evotab.evaluation.evidence import SIGNIFICANCE
from evotab.evaluation.quadratic import DesignMatrix
from evotab.evaluation.significance import Surface, surfaces
from evotab.report.blocks import Block, Table, Text
from evotab.report.downloads import shown, to_scale
from evotab.report.findings import bounds_note, encoding_note
from evotab.report.results import StudyResults

DIGITS = {"coefficient": None, "coded": None, "p": 2}


def blocks(results: StudyResults) -> Iterator[Block]:
    if not any(method.name == "quadratic" for method in results.methods("baseline")):
        return
    yield Text(
        "The quadratic response surface has a linear term and a square for each numeric input, a "
        "product for each pair of them, and a shift for each category. It was fitted by least "
        "squares: on each split's training rows for its scores, and on all rows for its equation.",
        role="method",
    )
    dataset = results.dataset
    encoder = DesignMatrix.of(dataset.inputs).encoder
    if encoder.numeric:
        yield _coding(encoder)
    if note := encoding_note(encoder, results):
        yield Text(f"In the equations:{note}", shows_rows=True)
    for number, surface in enumerate(surfaces(dataset), start=1):
        bounds = bounds_note(dataset, [surface.target])
        yield Text(f"Quadratic response surface: {surface.equation}")
        yield Text(f"{bounds} {_fit(surface)}".strip())
        yield Table(
            name=f"quadratic-{number}",
            title=f"Terms of the response surface of {surface.target}",
            caption="The coefficient is for the table's own units, and the coded one for coded "
            "units. The standard error, t and two-sided p are those of the coded one. The p values "
            f"are not corrected for the number of terms.{bounds}",
            data=surface.coefficients,
            digits=DIGITS,
            is_model=True,
        )


def _coding(encoder: Encoder) -> Table:
    centre, step = encoder.scaler.centre, encoder.scaler.scale
    columns = {"Centre": to_scale(centre, step), "Step": to_scale(step, step)}
    caption = (
        "A coded value is (value − centre) / step. That puts ±1 at the factorial points of a "
        "designed experiment, and otherwise at the ends of the input's range."
    )
    data = pd.DataFrame({"Input": encoder.numeric, **columns})
    digits = dict.fromkeys(columns)
    return Table(
        "quadratic-coding", "Coded units", caption, data, digits, is_model=True, shows_rows=True
    )


def _fit(surface: Surface) -> str:
    terms = surface.coefficients[1:]
    significant = terms[terms["p"] < SIGNIFICANCE].sort_values("p")["term"]
    sentences = [
        f"Fitted to all rows, it has an in-sample R² of {shown(surface.r2, 3)} and an adjusted R² "
        f"of {shown(surface.adjusted_r2, 3)} (F test, p = {surface.p:.2g}; degrees of freedom for "
        f"error: {surface.freedom}). Its held-out scores say how well it predicts other rows.",
        f"Significant at {SIGNIFICANCE:.0%}, without correction: "
        f"{', '.join(significant) or 'no term'}.",
    ]
    if surface.by_unit:
        sentences.append(
            "Errors within a group are correlated, so the tests use the error of the groups' means."
        )
    if surface.lack_of_fit_p is not None:
        sentences.append(f"Lack of fit, against repeated runs: p = {surface.lack_of_fit_p:.2g}.")
    if surface.aliased:
        sentences.append(
            f"These terms are aliased with others, and were left out: {', '.join(surface.aliased)}."
        )
    return " ".join(sentences)
