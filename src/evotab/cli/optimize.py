"""evotab optimize."""

from pathlib import Path
from typing import Annotated

import typer

from evotab.cli.options import option
from evotab.errors import UserError
from evotab.names import counted

Texts = list[str] | None
MOST_SUGGESTIONS = 1000
ROWS_SHOWN, COLUMNS_SHOWN = 20, 30


def optimize(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a finished run.")],
    maximize: Annotated[Texts, option("A target, an input or a formula.", "COL")] = None,
    minimize: Annotated[Texts, option("Likewise. Several goals give a front.", "COL")] = None,
    aim: Annotated[Texts, option('A value to come near: "Yield=80".', "COL=VALUE")] = None,
    limit: Annotated[Texts, option('"a+b<=3", "Cost<5" or "Gas!=N2".', "LIMIT")] = None,
    fix: Annotated[Texts, option('Hold an input: "Time=30".', "COL=VALUE")] = None,
    ranges: Annotated[
        Texts,
        typer.Option(
            "--range", metavar="COL=LOW:HIGH", help="Search this range, not that of the table."
        ),
    ] = None,
    step: Annotated[Texts, option('Only multiples of it: "Time=5".', "COL=STEP")] = None,
    untie: Annotated[Texts, option("Ignore its dependence on other inputs.", "COL")] = None,
    within: Annotated[
        float | None, option("Stay this near to real rows.", "DISTANCE", min=0)
    ] = None,
    count: Annotated[
        int | None,
        option("This many distinct, untried settings.", "N", min=1, max=MOST_SUGGESTIONS),
    ] = None,
    model: Annotated[str | None, option("Another network than the default.", "NAME")] = None,
    study: Annotated[str | None, option("Only this study of the run.", "NAME")] = None,
    seed: Annotated[int, option("[default: 0]", "N", min=0)] = 0,
    out: Annotated[
        Path | None, option("A .csv or .xlsx file. [default: DIR/suggestions.csv]", "FILE")
    ] = None,
) -> None:
    """Find the inputs that a saved model expects to do best.

    Each option that names a column can be repeated. In a limit or a formula, a name such as NH3-N
    goes in backticks.
    """
    import numpy as np
    import pandas as pd

    from evotab.cli.out_file import settle_out, write_out
    from evotab.cli.run_folder import find_models, real_rows, with_measured_ranges
    from evotab.experiments.optimize.question import Question
    from evotab.experiments.optimize.suggestions import suggest
    from evotab.models.prediction import all_inputs

    found = find_models(folder, model, study)
    if others := [one.method.name for one in found if not one.model.fitted.predicts_targets]:
        raise UserError(
            f'optimize needs a model that predicts the target. "{others[0]}" only describes rows. '
            "`evotab run FILE --target COL` fits such a model."
        )
    out = settle_out(out, folder / "suggestions.csv")
    question = Question(
        maximize=maximize or (),
        minimize=minimize or (),
        aims=aim or (),
        limits=limit or (),
        fixed=fix or (),
        ranges=ranges or (),
        steps=step or (),
        untied=untie or (),
        within=within,
        count=count,
    )
    models = [with_measured_ranges(one) for one in found]
    suggestions = suggest(models, real_rows(found), question, np.random.default_rng(seed))
    table = suggestions.table
    write_out(table, out)
    shown = table.head(ROWS_SHOWN)
    # Inputs keep every digit: rounded, they might seem to break a limit.
    for name in shown.iloc[:, len(all_inputs(models)) :].select_dtypes("float"):
        shown[name] = shown[name].map("{:.6g}".format)
    shown = shown.astype(str)
    with pd.option_context("display.unicode.east_asian_width", True):
        # One setting reads best down the screen.
        if len(table) == 1:
            print(shown.iloc[0].to_string(max_rows=2 * COLUMNS_SHOWN))
        else:
            print(shown.to_string(index=False, max_cols=COLUMNS_SHOWN))
    for note in suggestions.notes:
        print(note)
    print(f"Wrote {counted(len(table), 'row')} to {out}")
