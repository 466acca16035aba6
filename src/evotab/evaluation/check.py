"""The regression check: today's metrics against the accepted ones."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from evotab.errors import UserError

KEY = ["study", "stage", "method", "metric", "target", "split"]
FAILING = ("drifted", "missing", "not finite")

# Another processor rounds differently, which sends a search down another path, as a new seed
# would. So a mean may move by this many standard deviations of its differently seeded runs.
SPREADS = 3.0
# Runs can agree by chance, so the tolerance is at least this fraction of the mean.
LEAST_FRACTION = 0.02
LEAST_TOLERANCE = 1e-6


def read_metrics(file: Path, numbers: list[str]) -> pd.DataFrame:
    try:
        table = pd.read_csv(file, dtype=str, keep_default_na=False)[[*KEY, *numbers]]
    except (KeyError, ValueError):
        raise UserError(f"{file} needs the columns {', '.join([*KEY, *numbers])}.") from None
    return table.assign(**{name: pd.to_numeric(table[name], errors="coerce") for name in numbers})


def compare(metrics: pd.DataFrame, expected: pd.DataFrame, run: Collection[str]) -> pd.DataFrame:
    """The rows of both tables, each with its status. run: the studies in the config."""
    rows = expected.rename(columns={"mean": "expected"}).merge(
        metrics[[*KEY, "mean"]], on=KEY, how="outer", indicator=True
    )
    absent = rows["_merge"] == "left_only"
    statuses = {
        "not run": absent & ~rows["study"].isin({*run, *metrics["study"]}),
        "missing": absent,
        "not finite": ~np.isfinite(rows["mean"]),
        "new": rows["_merge"] == "right_only",
        "ok": (rows["mean"] - rows["expected"]).abs() <= rows["tolerance"],
    }
    status = np.select(list(statuses.values()), list(statuses), "drifted")
    return rows.drop(columns="_merge").assign(status=status)


def accept(metrics: pd.DataFrame, expected: pd.DataFrame, studies: Collection[str]) -> pd.DataFrame:
    """The expected figures, with those of these studies replaced by today's."""
    fresh = metrics[metrics["study"].isin(studies)]
    if len(bad := fresh[~np.isfinite(fresh["mean"])]):
        raise UserError(
            f"Cannot accept a metric that is not finite: {', '.join(bad[KEY].iloc[0])}."
        )
    floor = np.maximum(LEAST_FRACTION * fresh["mean"].abs(), LEAST_TOLERANCE)
    # A few runs can agree by luck, so a method is allowed the spread that is usual in its study.
    usual = fresh.groupby(["study", "metric", "target", "split"])["std"].transform("median")
    tolerance = np.fmax(SPREADS * np.fmax(fresh["std"], usual), floor)
    fresh = fresh[KEY].assign(mean=_rounded(fresh["mean"], 5), tolerance=_rounded(tolerance, 3))
    kept = expected[~expected["study"].isin(studies)]
    return pd.concat([kept, fresh]).sort_values("study", kind="stable")


def _rounded(values: pd.Series, digits: int) -> pd.Series:
    return values.map(lambda value: float(f"{value:.{digits}g}"))
