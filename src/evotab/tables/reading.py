"""Reading a table as people save it."""

from pathlib import Path

import pandas as pd


def read_table(path: Path | str, sheet: str | None = None) -> pd.DataFrame:
    return pd.read_csv(path)
