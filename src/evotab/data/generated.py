"""Synthetic tables, for papers whose own data are not public."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from evotab.data.settings import Generated, TableSettings
from evotab.reading.cells import Cells
from evotab.reading.layout import find_layout
from evotab.reading.limits import check_size
from evotab.reading.parquet import typed_grid

# A normal cluster: its size, its centre and its deviation along each axis.
Blob = tuple[int, tuple[float, float], tuple[float, float]]


def _square(sizes: Sequence[int], low: float, high: float, deviation: float) -> list[Blob]:
    corners = [(low, low), (low, high), (high, low), (high, high)]
    return [(n, corner, (deviation, deviation)) for n, corner in zip(sizes, corners, strict=True)]


BLOBS: dict[str, list[Blob]] = {
    "square1": _square([250] * 4, 0, 10, 2),
    "square4": _square([250] * 4, 0, 7, 2),
    "sizes5": _square([769, 77, 77, 77], 0, 10, 2),
    "long1": [(500, (0, 0), (1, 0.1)), (500, (0, 1), (1, 0.1))],
    "spiral": [],
    "longsquare": [
        *_square([150] * 4, 8, 16, 1.5),
        (150, (0, 0), (4.3, 0.5)),
        (150, (0, -5), (4.3, 0.5)),
    ],
    "spiralsquare": _square([125] * 4, 8, 16, 1.5),
}
SPIRAL_ARM = 500
REAL_FEATURES = 10


def default_targets(name: Generated) -> tuple[str, ...]:
    return {"heat-source": ("Tmax", "D", "Tavg"), "moons": ("class",)}.get(name, ("cluster",))


def generate(table: TableSettings) -> pd.DataFrame:
    """The inputs, and then the targets. Class labels are text."""
    rng = np.random.default_rng(table.seed)
    match table.generate:
        case "heat-source":
            return heat_source(table.rows or 200, rng)
        case "moons":
            return moons(table.rows or 200, table.seed)
        case "kim":
            return feature_data(table.rows or 500, table.features, rng)
        case name:
            return shapes(str(name), table.rows, rng)


def generated_cells(table: TableSettings) -> Cells:
    """The table as if it had been read from a file."""
    check_size(
        str(table.generate), table.rows or 0, table.features if table.generate == "kim" else 1
    )
    grid = typed_grid(f'The table "{table.generate}"', pa.Table.from_pandas(generate(table)))
    return Cells(grid, find_layout(grid, None, ()), table)


def heat_source(rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A Gaussian beam that crosses a steel block (our stand-in; Li's data are not public).

    It covers a track of `l` mm in `t` s. When it arrives, `Tmax` is the temperature under it in °C,
    `D` the depth in mm that is hotter than 200 °C there, and `Tavg` the mean along the track.
    Each has 1% of measurement noise.
    """
    power, radius, start = 250.0, 1.5, 20.0  # W absorbed, mm, °C
    diffusivity, capacity = 8.0, 3.8e-3  # mm²/s, J/(mm³ K)
    length, time = rng.uniform(5, 50, rows), rng.uniform(1, 10, rows)
    # Heat laid down `age` seconds ago. Even steps in its root remove the singularity at age 0.
    steps = 64
    root = np.sqrt(time)[:, None] * (np.arange(steps) + 0.5) / steps
    age, travelled = root**2, (length / time)[:, None] * root**2
    spread = radius**2 + 2 * diffusivity * age
    pulse = power * np.sqrt(time)[:, None] / steps / (capacity * np.pi**1.5 * diffusivity**0.5)

    def temperature(behind: np.ndarray, depth: np.ndarray) -> np.ndarray:
        along = (behind[:, None] - travelled) ** 2 / (2 * spread)
        down = depth[:, None] ** 2 / (4 * diffusivity * age)
        return start + (pulse / spread * np.exp(-along - down)).sum(axis=1)

    zero = np.zeros(rows)
    depth = np.zeros(rows)
    for step in 8 * 0.5 ** np.arange(16):
        depth += step * (temperature(zero, depth + step) > 200)
    track = np.mean([temperature(part * length, zero) for part in np.linspace(0, 1, 21)], axis=0)
    outputs = {"Tmax": temperature(zero, zero), "D": depth, "Tavg": track}
    measured = {name: value * rng.normal(1, 0.01, rows) for name, value in outputs.items()}
    return pd.DataFrame({"l": length, "t": time, **measured})


def moons(rows: int, seed: int) -> pd.DataFrame:
    from sklearn.datasets import make_moons

    points, labels = make_moons(rows, noise=0.20, random_state=seed)
    return pd.DataFrame({"x1": points[:, 0], "x2": points[:, 1], "class": labels.astype(str)})


def shapes(name: str, rows: int | None, rng: np.random.Generator) -> pd.DataFrame:
    """One of the kinds of data on which Handl and Knowles tried MOCK."""
    arms = (1, -1) if name.startswith("spiral") else ()
    usual = sum(size for size, _, _ in BLOBS[name]) + SPIRAL_ARM * len(arms)
    growth = (rows or usual) / usual
    step = np.linspace(0, SPIRAL_ARM - 1, max(1, round(SPIRAL_ARM * growth)))
    arm = (1.5 + 0.01 * step) * np.exp(0.006j * np.pi * step)
    clusters = [sign * np.column_stack([arm.real, arm.imag]) for sign in arms]
    for size, centre, deviation in BLOBS[name]:
        clusters.append(rng.normal(centre, deviation, (max(1, round(size * growth)), 2)))
    labels = np.repeat(np.arange(1, len(clusters) + 1), [len(points) for points in clusters])
    return pd.DataFrame(np.vstack(clusters), columns=["x", "y"]).assign(cluster=labels.astype(str))


def feature_data(rows: int, features: int, rng: np.random.Generator) -> pd.DataFrame:
    """Kim, Street and Menczer's data, as recalled.

    The features real1 to real10 share five clusters. Up to ten more (lone1, ...) are each
    clustered on their own, and the rest (noise1, ...) are uniform.
    """

    def clustered(columns: int) -> tuple[np.ndarray, np.ndarray]:
        labels = rng.permutation(rows) % 5
        return rng.normal(rng.uniform(size=(5, columns))[labels], 0.06), labels

    real, labels = clustered(REAL_FEATURES)
    lone = np.hstack([clustered(1)[0] for _ in range(min(10, (features - REAL_FEATURES) // 2))])
    noise = rng.uniform(size=(rows, features - REAL_FEATURES - lone.shape[1]))
    kinds = {"real": real, "lone": lone, "noise": noise}
    columns = {
        f"{kind}{number}": column
        for kind, block in kinds.items()
        for number, column in enumerate(block.T, start=1)
    }
    return pd.DataFrame({**columns, "cluster": (labels + 1).astype(str)})
