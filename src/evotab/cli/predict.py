"""evotab predict."""

from pathlib import Path
from typing import Annotated

import typer

from evotab.cli.options import Blank, Decimal, Encoding, Header, Sheet, Sideways, option, reading


def predict(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a finished run.")],
    file: Annotated[Path, typer.Argument(help="A table that has the model's input columns.")],
    model: Annotated[
        str | None, option("Another network, a rule set, or `clusters`.", "NAME")
    ] = None,
    study: Annotated[str | None, option("Only this study of the run.", "NAME")] = None,
    out: Annotated[
        Path | None, option("A .csv or .xlsx file. [default: DIR/NAME-predicted]", "FILE")
    ] = None,
    sheet: Sheet = None,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    blank: Blank = None,
    sideways: Sideways = None,
) -> None:
    """Add a saved model's predictions to the rows of a table."""
    from evotab.cli.out_file import settle_out, write_out
    from evotab.cli.run_folder import find_models
    from evotab.cli.scores import cautions, score_lines
    from evotab.models.new_rows import (
        check_units,
        dotted_columns,
        inputs_and_notes,
        with_numbers,
        with_saved_options,
    )
    from evotab.models.prediction import all_inputs, predictions, row_warnings, side_by_side
    from evotab.names import counted, quoted, rows_named
    from evotab.reading.cells import read_cells

    found = find_models(folder, model, study)
    models = [one.model for one in found]
    ending = ".xlsx" if file.suffix.lower() in (".xlsx", ".xls", ".ods") else ".csv"
    out = settle_out(out, folder / f"{file.stem}-predicted{ending}", source=file)
    columns, options = all_inputs(models), models[0].read_options
    given = reading(sheet, header, encoding, decimal, blank, sideways)
    settings, names = with_saved_options(given, options), [column.name for column in columns]
    cells = read_cells(file, settings, names, options.decimal, new_rows=True)
    for saved in models:
        check_units(cells, saved.read_options)
    inputs, notes = inputs_and_notes(cells, columns)
    added, warnings = [predictions(one, inputs) for one in models], row_warnings(columns, inputs)
    numeric = [column.name for column in columns if column.categories is None]
    numeric += [target.name for one in models for target in one.targets if not target.classes]
    numeric = [cells.find(name) for name in numeric if cells.has(name)]
    dotted = dotted_columns(cells, numeric)
    # Write numbers to a workbook. In CSV, a dotted 1.200 would be misread beside our decimals.
    text_to_workbook = cells.grid.stored is None and out.suffix.lower() == ".xlsx"
    typed = with_numbers(cells, numeric if text_to_workbook else dotted)
    write_out(side_by_side(typed, *added, warnings), out)

    for note in [*cells.notes, *notes]:
        print(note)
    if dotted and not decimal:
        print(f'In {quoted(dotted)}, 1.200 was read as 1200. If it is 1.2, give --decimal "."')
    if taken := [name for part in added for name in part if name in cells.names]:
        print(f'The file\'s own "{taken[0]}" was kept, so the new column has a number after it.')
    for one, predicted in zip(found, added, strict=True):
        print(f"Model: {one.method.label}, of the study {one.record.study}")
        scores = score_lines(one.model, cells, predicted)
        for line in [*scores, *cautions(one, inputs)] if scores else ():
            print(f"  {line}")
    if len(flagged := cells.rows[warnings != ""]):
        print(
            "Blanks, unseen categories or values outside the training range: "
            f'{rows_named(flagged)}. See the column "warnings".'
        )
    print(f"Wrote {counted(len(inputs), 'row')} to {out}")
