"""Clusters that have a shape: curves, rings, stripes and slabs, nested or side by side."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from tools.calibration.clouds import (
    Scene,
    blobs,
    cloud,
    cluster_sizes,
    directions,
    log_uniform,
    packed,
    rotation,
)


def interlaced(total: int, rng: Generator) -> Scene:
    """Curves that wind round each other. They lie 1 apart, and are blurred by less."""
    kind = rng.choice(["rings", "spirals", "moons", "stripes", "links", "shells"])
    clusters = 2 if kind == "moons" else int(rng.choice([2, 2, 3, 3, 4, 5]))
    clusters = max(2, min(clusters, total // 120))
    # A curve stays in one piece only if its points lie much closer than its neighbour.
    longest = total / clusters / 14
    core, turns = rng.choice([0, 0, 0.6, 1.5]), rng.uniform(0.5, 2)
    length, waves = min(log_uniform(2, 20, rng), longest), rng.choice([0, 0, 1, 3])
    even = rng.random() < 0.35
    scene = []
    for arm, size in enumerate(np.maximum(cluster_sizes(total, clusters, rng), total // 10)):
        along = np.linspace(0, 1, size) if even else rng.random(size)
        if kind == "shells":
            scene.append((arm + core / 3) * directions(size, 3, rng))
            continue
        if kind in ("rings", "links"):
            curve = (1 if kind == "links" else arm + core) * np.exp(2j * np.pi * along)
        elif kind == "spirals":
            angle = min(turns, np.sqrt(longest / clusters / 4)) * np.sqrt(along)
            curve = (0.7 + angle) * clusters * np.exp(2j * np.pi * (angle + arm / clusters))
            curve -= 0.3 * clusters * curve / np.abs(curve)
        elif kind == "moons":
            curve = (-1) ** arm * (2 * np.exp(1j * np.pi * along) - 1 - 0.5j * min(core + 0.3, 1))
        else:
            curve = length * along + 1j * (arm * (1.3 if waves else 1))
            curve += 1j * min(0.8, length / 20) * np.sin(2 * np.pi * waves * along)
        points = np.column_stack((curve.real, curve.imag))
        if kind == "links":
            points = np.insert(points + np.array([1.3 * arm, 0]), 1 + arm % 2, 0, axis=1) * 1.4
        scene.append(points)
    kind, blur = ("box", 0.23) if rng.random() < 0.3 else ("normal", 0.19)
    blur *= rng.uniform(0, 0.6) if even else rng.uniform(0.1, 1)
    return [points + blur * cloud(len(points), points.shape[1], kind, rng) for points in scene]


def figure(size: int, rng: Generator) -> np.ndarray:
    """One cluster in the plane, about 2 across."""
    kind = rng.choice(["normal", "ball", "box", "arc", "ring", "line", "wave", "branches", "wedge"])
    if kind in ("normal", "ball", "box") or size < 40:
        solid = cloud(size, 2, kind, rng) * [0.5, 0.5 * rng.choice([1, rng.uniform(0.15, 1)])]
        return solid @ rotation(2, rng)
    along = rng.uniform(-1, 1, size) if rng.random() < 0.75 else np.linspace(-1, 1, size)
    if kind == "wedge":
        return np.column_stack((along, (along + 1) * rng.uniform(-0.5, 0.5, size)))
    if kind in ("arc", "ring"):
        angle = along * (np.pi if kind == "ring" else rng.uniform(0.8, 2.7))
        curve = np.column_stack((np.cos(angle), np.sin(angle)))
    elif kind == "branches":
        curve = _branches((along + 1) / 2, rng)
    else:
        height = 0.4 if kind == "wave" else 0
        curve = np.column_stack((along, height * np.sin(rng.uniform(2, 7) * along)))
    blur = log_uniform(0.01, 0.15, rng) * cloud(size, 2, rng.choice(["normal", "box"]), rng)
    return (curve + blur) @ rotation(2, rng)


def _branches(along: np.ndarray, rng: Generator) -> np.ndarray:
    """Strokes that each start on an earlier one: at its end, as in a zigzag, or anywhere."""
    strokes, chained = int(rng.integers(2, min(7, 3 + len(along) // 100))), rng.random() < 0.5
    starts, steps = np.zeros((strokes, 2)), 1.3 * directions(strokes, 2, rng)
    for new in range(1, strokes):
        old, place = (new - 1, 1.0) if chained else (rng.integers(new), rng.random())
        starts[new] = starts[old] + place * steps[old]
    stroke, place = np.divmod(along * strokes * (1 - 1e-9), 1)
    return starts[stroke.astype(int)] + place[:, None] * steps[stroke.astype(int)]


def collage(total: int, rng: Generator) -> Scene:
    """Figures and groups of them, each moved out from the middle until it touches no other."""
    pieces = int(np.clip(rng.integers(2, 9), 2, max(2, total // 60)))
    room, unequal = rng.uniform(1.2, 4), rng.choice([0.1, 0.4, 0.7])
    scene: Scene = []
    for size in np.maximum(cluster_sizes(total, pieces, rng), 20):
        group, draw = [figure(size, rng)], rng.random()
        if draw < 0.2 and size > 250:
            group = [points[:, :2] for points in _flat(size, rng)]
        elif draw < 0.35 and size > 120:
            group = blobs(size, int(rng.integers(2, 5)), 2, rng)
        elif draw < 0.42 and size > 200:
            group = packed(size, int(rng.integers(2, 6)), 2, rng)
        whole = np.vstack(group)
        scale = np.exp(rng.normal(0, unequal)) * np.sqrt(len(group)) / whole.std(axis=0).max()
        group = [(points - whole.mean(axis=0)) * scale for points in group]
        shift = _clear_of(np.vstack(scene), np.vstack(group), room, rng) if scene else 0
        scene += [points + shift for points in group]
    return scene


def _flat(size: int, rng: Generator) -> Scene:
    while (scene := interlaced(size, rng))[0].shape[1] > 2:
        pass
    return scene


def _clear_of(placed: np.ndarray, new: np.ndarray, room: float, rng: Generator) -> np.ndarray:
    """A shift after which all but a few stray points are well apart, for their own spacing."""
    tree = KDTree(placed)
    spacing = tree.query(placed, 4)[0][:, -1], KDTree(new).query(new, 4)[0][:, -1]
    way = directions(1, 2, rng)[0]
    for distance in np.arange(0, 100, 0.25):
        gaps, closest = tree.query(new[:: 1 + len(new) // 400] + distance * way)
        usual = np.maximum(np.median(spacing[1]), np.median(spacing[0][closest]))
        if np.mean(gaps < room * usual) < 0.004:
            break
    return distance * way
