"""Generated tables that grow in one direction each, at 1, 10 and 100 times the size."""

import numpy as np
import pandas as pd

SCALES = (1, 10, 100)
SHAPES = {
    "rows": lambda scale: {"rows": 1000 * scale},
    "columns": lambda scale: {"rows": 100, "columns": 20 * scale},
    "classes": lambda scale: {"rows": 4000, "classes": 2 * scale},
    "categories": lambda scale: {"rows": 4000, "categories": 4 * scale},
    "duplicates": lambda scale: {"rows": 1000 * scale, "distinct": 200},
}


def table(
    rows: int, columns: int = 9, classes: int = 0, categories: int = 0, distinct: int = 0
) -> pd.DataFrame:
    """Inputs in three loose groups, and a target `y` that depends on the first five."""
    rng = np.random.default_rng(rows + columns + classes + categories)
    count = distinct or rows
    x = (
        rng.normal(size=(count, columns))
        + rng.normal(0, 2, (3, columns))[rng.integers(3, size=count)]
    )
    if distinct:
        x = x[rng.integers(distinct, size=rows)]
    y = np.sin(x[:, 0]) * x[:, 1] + np.abs(x[:, 2]) + 0.5 * x[:, 3] - np.tanh(x[:, 4])
    y += rng.normal(0, 0.3, rows)
    frame = pd.DataFrame(x.round(4)).add_prefix("x")
    if categories:
        codes = rng.integers(categories, size=rows)
        frame["supplier"] = [f"s{code}" for code in codes]
        y += rng.normal(size=categories)[codes]
    frame["y"] = [f"c{code}" for code in pd.qcut(y, classes, False)] if classes else y.round(4)
    return frame
