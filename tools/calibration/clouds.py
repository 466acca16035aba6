"""Clouds of points around centres. A scene is a list of clusters, each (points, dimensions)."""

import numpy as np
from numpy.random import Generator

Scene = list[np.ndarray]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def rotation(dimensions: int, rng: Generator) -> np.ndarray:
    return np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]


def directions(count: int, dimensions: int, rng: Generator) -> np.ndarray:
    points = rng.normal(size=(count, dimensions))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def cluster_sizes(total: int, clusters: int, rng: Generator) -> np.ndarray:
    """Equal, uneven, or one or two large beside small ones."""
    weights = np.exp(rng.normal(0, rng.choice([0, 0, 0.3, 0.5, 0.9]), clusters))
    if rng.random() < 0.15:
        weights[: max(1, clusters // 4)] *= rng.uniform(3, 20)
    return np.maximum(total * weights / weights.sum(), min(15, total // clusters)).astype(int)


def cloud(size: int, dimensions: int, kind: str, rng: Generator) -> np.ndarray:
    """With mean 0 and about unit deviation."""
    shape = (size, dimensions)
    match kind:
        case "box":
            return rng.uniform(-1.73, 1.73, shape)
        case "ball":
            radii = np.sqrt(dimensions + 2) * rng.random((size, 1)) ** (1 / dimensions)
            return radii * directions(size, dimensions, rng)
        case "heavy":
            return 0.8 * rng.normal(size=shape) / np.sqrt(rng.chisquare(5, (size, 1)) / 5)
        case "skewed":
            form = rng.uniform(1.5, 6)
            return (rng.gamma(form, size=shape) - form) / np.sqrt(form)
    return rng.normal(size=shape)


def blobs(total: int, clusters: int, dimensions: int, rng: Generator) -> Scene:
    """Each is set down near an earlier one, or on a grid, from overlapping to far apart."""
    kind = rng.choice(["normal", "box", "ball", "heavy", "skewed"], p=[0.62, 0.09, 0.09, 0.1, 0.1])
    unequal, stretch = rng.choice([0, 0, 0.25, 0.5, 0.8]), rng.choice([0, 0, 0.25, 0.5, 0.9])
    turn = rotation(dimensions, rng) if rng.random() < 0.5 else np.eye(dimensions)
    shared_axes, aligned = np.exp(rng.normal(0, stretch, dimensions)), rng.random() < 0.3
    shapes = np.array(
        [
            np.exp(rng.normal(0, unequal))
            * (shared_axes if aligned else np.exp(rng.normal(0, stretch, dimensions)))[:, None]
            * (turn if aligned else rotation(dimensions, rng))
            for _ in range(clusters)
        ]
    )
    # In deviations of both clusters together. Two equal Gaussians have two peaks from 1 on.
    gap = (1.65 if kind in ("box", "ball") else 1.3) * (1 + 1.8 * rng.random() ** 2)
    gap *= 1 + rng.random() * np.log(max(dimensions / 3, 1)) / 2
    slack = rng.choice([0.1, 0.3, 1.0, 2.0])
    centres = np.zeros((clusters, dimensions))
    lattice = np.linalg.svd(turn)[0] if rng.random() < 0.2 else None
    for new in range(1, clusters):
        step = directions(1, dimensions, rng)[0]
        if lattice is not None:
            step = lattice[rng.integers(min(dimensions, 3))] * rng.choice([-1, 1])
        start = centres[rng.integers(new) if rng.random() < 0.5 else 0]
        distances = np.abs(shapes).max() * np.geomspace(0.05, 300, 160)
        wanted = gap * (1 + slack * rng.random() ** 2)
        centres[new] = _first_clear(start + distances[:, None] * step, centres, shapes, new, wanted)
    sizes = cluster_sizes(total, clusters, rng)
    return [
        centre + cloud(size, dimensions, kind, rng) @ shape
        for size, centre, shape in zip(sizes, centres, shapes, strict=True)
    ]


def packed(total: int, clusters: int, dimensions: int, rng: Generator) -> Scene:
    """Round clusters on a square or staggered grid, so that each overlaps several others."""
    side = int(np.ceil(clusters ** (1 / dimensions)) + rng.integers(2))
    grid = np.indices((side,) * dimensions).reshape(dimensions, -1).T.astype(float)
    grid[:, 0] += rng.choice([0, 0.5]) * (grid[:, 1] % 2)
    middle = np.linalg.norm(grid - grid.mean(axis=0), axis=1) + rng.random(len(grid))
    centres = grid[middle.argsort()[:clusters]]
    centres = centres + rng.normal(0, rng.choice([0, 0.05, 0.1]), centres.shape)
    centres = log_uniform(2.7, 7, rng) * centres @ rotation(dimensions, rng)
    kind, stretch = rng.choice(["normal", "heavy"], p=[0.8, 0.2]), rng.choice([0, 0, 0.2])
    return [
        centre + cloud(size, dimensions, kind, rng) * np.exp(rng.normal(0, stretch, dimensions))
        for size, centre in zip(cluster_sizes(total, clusters, rng), centres, strict=True)
    ]


def _first_clear(
    places: np.ndarray, centres: np.ndarray, shapes: np.ndarray, new: int, gap: float
) -> np.ndarray:
    """The first place that is that far from every earlier cluster, along the best line."""
    covariances = shapes[: new + 1].transpose(0, 2, 1) @ shapes[: new + 1]
    steps = places - centres[:new, None]
    lines = steps @ np.linalg.inv(covariances[:new] + covariances[new])
    widths = sum(
        np.sqrt(((lines @ side) * lines).sum(axis=2))
        for side in (covariances[:new], covariances[new])
    )
    clear = ((lines * steps).sum(axis=2) > gap * widths).all(axis=0)
    return places[clear.argmax() if clear.any() else -1]


def crossing(total: int, rng: Generator) -> Scene:
    """Long clusters that cross or fan out, or a tight one at the edge of a wide one."""
    clusters = int(rng.integers(2, 5))
    sizes = cluster_sizes(total, clusters, rng)
    if rng.random() < 0.3:
        tight = [
            rng.normal(rng.uniform(1.2, 3) * way, rng.uniform(0.08, 0.3), (size, 2))
            for size, way in zip(sizes[1:], _spokes(clusters - 1, 2 * np.pi, rng), strict=True)
        ]
        return [rng.normal(size=(sizes[0], 2)), *tight]
    width, offset = rng.uniform(0.03, 0.2), rng.choice([0.0, 1.0, 2.2])
    spokes = _spokes(clusters, 2 * np.pi if offset > 2 else np.pi, rng)
    return [
        (rng.normal(size=(size, 2)) * [1, width] + [offset, 0]) @ [[x, y], [-y, x]]
        for size, (x, y) in zip(sizes, spokes, strict=True)
    ]


def _spokes(count: int, arc: float, rng: Generator) -> np.ndarray:
    angles = arc * (np.arange(count) + rng.uniform(-0.15, 0.15, count)) / count + rng.uniform(0, 6)
    return np.column_stack((np.cos(angles), np.sin(angles)))


def measured(total: int, clusters: int, columns: int, rng: Generator) -> Scene:
    """Like real measurements: few hidden traits, seen through noisy, skewed and rounded columns."""
    traits = int(rng.integers(1, min(columns, 6) + 1))
    hidden = blobs(total, clusters, traits, rng)
    loadings = rng.normal(size=(traits, columns)) * (rng.random(columns) < rng.uniform(0.6, 1.3))
    loadings[:, :traits] += np.eye(traits)
    if rng.random() < 0.4:
        loadings = np.abs(loadings)
    within = np.mean([(points @ loadings).std(axis=0).mean() for points in hidden])
    noise = within * rng.uniform(0.2, 1.3) * np.exp(rng.normal(0, 0.3, columns))
    unequal = rng.choice([0, 0.3, 0.6])
    values = np.vstack(
        [
            points @ loadings
            + noise * np.exp(rng.normal(0, unequal)) * rng.normal(size=(len(points), columns))
            for points in hidden
        ]
    )
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    if rng.random() < 0.6:
        skew = rng.uniform(0.05, 0.8, columns)
        values = np.expm1(skew * values) / skew
    if floored := rng.random() < 0.4:
        floors = rng.uniform(0, 0.7, columns)
        values = np.maximum(values, np.quantile(values, floors, axis=0).diagonal())
    if rng.random() < (0.6 if floored else 0.25):
        values = np.round(values * rng.uniform(1, 4))
    return np.split(values, np.cumsum([len(points) for points in hidden])[:-1])
