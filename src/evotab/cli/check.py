"""evotab check."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evotab.errors import UserError, suggestion

if TYPE_CHECKING:
    import pandas as pd

ROWS_SHOWN = 40


def check(
    folder: Annotated[Path, typer.Argument(help="The folder that holds results/.")] = Path(),
    study: Annotated[list[str] | None, typer.Option(help="Only this study. Repeatable.")] = None,
    update: Annotated[bool, typer.Option("--update", help="Accept today's figures.")] = False,
    complete: Annotated[
        bool, typer.Option("--complete", help="Also fail on rows that are new or were not run.")
    ] = False,
) -> None:
    """Compare results/metrics.csv with results/expected.csv, and exit with 1 on drift."""
    import pandas as pd

    from evotab.evaluation.check import FAILING, KEY, accept, compare, read_metrics
    from evotab.runner.records import planned_jobs, staleness
    from evotab.writing import write_table

    results = folder / "results"
    accepted, numbers = results / "expected.csv", ["mean", "tolerance"]
    planned = planned_jobs(results)
    metrics = read_metrics(_metrics_file(results, planned, study or []), ["mean", "std"])
    for warning in staleness(results):
        print(warning, file=sys.stderr)
    if not accepted.is_file() and not update:
        raise UserError(f"There is no {accepted}. `evotab check --update` writes it.")
    expected = (
        read_metrics(accepted, numbers)
        if accepted.is_file()
        else pd.DataFrame(columns=[*KEY, *numbers])
    )
    known = {*metrics["study"], *(() if update else expected["study"])}
    for name in study or ():
        if name not in known:
            raise UserError(f'There are no metrics of a study "{name}". {suggestion(name, known)}')
    chosen = set(study or known)
    if update:
        write_table(accept(metrics, expected, chosen), accepted)
        print(f"Accepted the figures of {', '.join(sorted(chosen))}.")
        return
    rows = compare(metrics, expected, {job.parent.name for job in planned})
    rows = rows[rows["study"].isin(chosen)]
    _show(rows)
    failing = (*FAILING, "new", "not run") if complete else FAILING
    if rows["status"].isin(failing).any() or not (rows["status"] == "ok").any():
        raise typer.Exit(1)


def _metrics_file(results: Path, planned: dict[Path, str], studies: list[str]) -> Path:
    """That of the whole run or, if one paper's report has all these studies, that paper's."""
    from evotab.evaluation.facts import ReportFacts
    from evotab.runner.records import current_record

    for folder in planned.keys() & results.glob("papers/*/report") if studies else ():
        record = current_record(folder, planned[folder])
        if record and set(studies) <= set(ReportFacts.of(record).summary):
            return folder.with_name("metrics.csv")
    report = results / "report"
    if not (results / "metrics.csv").is_file():
        raise UserError(f"There is no {results / 'metrics.csv'}. Run `snakemake --cores 2` first.")
    if report in planned and not current_record(report, planned[report]):
        raise UserError(
            "metrics.csv is from before the last run, which wrote no report. Run it again."
        )
    return results / "metrics.csv"


def _show(rows: "pd.DataFrame") -> None:
    from evotab.evaluation.check import FAILING, KEY

    failed = rows[rows["status"].isin(FAILING)]
    if len(failed):
        shown = failed[["status", *KEY, "expected", "tolerance", "mean"]].head(ROWS_SHOWN)
        print(shown.to_string(index=False, float_format="{:.5g}".format, na_rep="-"))
        if len(failed) > ROWS_SHOWN:
            print(f"… and {len(failed) - ROWS_SHOWN} more")
    for status, group in rows.groupby("status"):
        where = "" if status == "ok" else f" ({', '.join(group['study'].unique())})"
        print(f"{len(group)} {status}{where}")
    if len(failed) or (rows["status"] == "new").any():
        print("If that is as it should be: evotab check --update [--study NAME]")
