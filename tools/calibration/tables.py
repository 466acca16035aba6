"""One table with known clusters: a scene, and the faults that real data add to it."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from tools.calibration.clouds import (
    Scene,
    blobs,
    crossing,
    log_uniform,
    measured,
    packed,
    rotation,
)
from tools.calibration.shapes import collage, figure, interlaced

NOISE = -1
FREQUENCIES = {
    "few blobs": 0.16,
    "many blobs": 0.10,
    "wide blobs": 0.12,
    "crossing": 0.03,
    "interlaced": 0.14,
    "collage": 0.17,
    "measured": 0.15,
    "tiny": 0.04,
    "none": 0.09,
}


def labelled_table(rng: Generator) -> tuple[str, pd.DataFrame, np.ndarray]:
    """Its kind, the table, and each row's cluster or NOISE."""
    kind = str(rng.choice(list(FREQUENCIES), p=list(FREQUENCIES.values())))
    scene = _scene(kind, rng)
    points = np.vstack(scene)
    labels = np.repeat(np.arange(len(scene)), [len(cluster) for cluster in scene])
    if kind != "tiny" and rng.random() < 0.22:
        strays = _strays(scene, rng)
        points, labels = np.vstack((points, strays)), np.append(labels, [NOISE] * len(strays))
    if points.shape[1] <= 3 and kind != "tiny" and rng.random() < 0.12:
        points = _embed(points, rng)
    frame = pd.DataFrame(points).rename(columns=str)
    if rng.random() < (0.3 if kind in ("measured", "none") else 0.04):
        for column in range(rng.integers(1, 5)):
            levels = int(rng.integers(2, 6))
            follows = rng.random(len(labels)) < rng.choice([0, 0.6, 0.9, 1])
            codes = np.where(follows, labels % levels, rng.integers(levels, size=len(labels)))
            frame[f"text {column}"] = pd.Categorical(codes.astype(str))
    if frame.shape[1] > 2 and rng.random() < 0.08:
        frame = frame.mask(rng.random(frame.shape) < rng.uniform(0.01, 0.1))
    return kind, frame, labels


def _scene(kind: str, rng: Generator) -> Scene:
    rows = round(log_uniform(150, 1500, rng) * (6 if rng.random() < 0.15 else 1))
    few, flat = int(rng.choice([2, 2, 3, 3, 4, 4, 5, 6, 7, 9])), int(rng.choice([2, 2, 2, 2, 3]))
    wide = round(log_uniform(4, 64, rng))
    arranged = packed if rng.random() < 0.35 else blobs
    match kind:
        case "few blobs" if rng.random() < 0.05:
            return blobs(rows, few, 1, rng)
        case "few blobs":
            return arranged(rows + 100, few, flat, rng)
        case "many blobs":
            clusters = round(log_uniform(10, 80, rng))
            return arranged(round(clusters * log_uniform(20, 150, rng)), clusters, flat, rng)
        case "wide blobs":
            clusters = round(log_uniform(2, 40, rng))
            return blobs(max(rows, 30 * clusters), clusters, wide, rng)
        case "crossing":
            return crossing(max(rows, 300), rng)
        case "interlaced":
            return interlaced(rows + 150, rng)
        case "collage":
            return collage(rows + 100, rng)
        case "measured":
            return measured(rows * 2 // 3, min(few, 6), min(wide, 30), rng)
        case "tiny":
            rows = round(log_uniform(6, 100, rng))
            return blobs(rows, min(few, max(2, rows // 12)), int(rng.choice([1, 2, 2, 4, 9])), rng)
    rows, draw = round(log_uniform(8, 6000, rng)), rng.random()
    if draw < 0.1:
        return [figure(rows, rng)]
    if draw < 0.25:
        return measured(rows, 1, min(wide, 30), rng)
    columns = int(rng.choice([1, 2, 2, 2, 3, 5, wide, wide]))
    return [rng.random((rows, columns))] if draw < 0.55 else blobs(rows, 1, columns, rng)


def _strays(scene: Scene, rng: Generator) -> np.ndarray:
    """Background noise, a few far outliers, or thin chains between clusters."""
    points, draw = np.vstack(scene), rng.random()
    low, high = points.min(axis=0), points.max(axis=0)
    if draw < 0.2 and len(scene) > 1:
        ends = np.array([cluster.mean(axis=0) for cluster in scene[:4]])
        along = rng.uniform(0, len(ends) - 1, max(5, len(points) // 40))
        chain = np.column_stack([np.interp(along, range(len(ends)), axis) for axis in ends.T])
        return chain + rng.normal(0, 0.005, chain.shape) * (high - low)
    far = draw < 0.45 or len(scene) == 1
    fraction, margin = (rng.uniform(0.002, 0.02), 1) if far else (rng.uniform(0.03, 0.35), 0.1)
    reach = margin * rng.random() * (high - low)
    return rng.uniform(low - reach, high + reach, (int(fraction * len(points)) + 1, len(low)))


def _embed(points: np.ndarray, rng: Generator) -> np.ndarray:
    """Turned into more dimensions, or set beside columns of pure noise."""
    if rng.random() < 0.4:
        return np.column_stack((points, rng.normal(size=(len(points), rng.integers(1, 4)))))
    columns = round(log_uniform(4, 30, rng))
    blur = points.std(axis=0).min() * log_uniform(0.005, 0.05, rng)
    turned = points @ rotation(columns, rng)[: points.shape[1]]
    return turned + rng.normal(0, blur, turned.shape)
