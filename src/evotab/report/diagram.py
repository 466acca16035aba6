"""A network, drawn from its description."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evotab.networks.description import Network
from evotab.report.style import GREY, colour, shorten

MOST_UNITS = 20
NAMES = {"prelu": "PReLU", "relu": "ReLU", "elu": "ELU", "silu": "SiLU"}


def activation_name(activation: str) -> str:
    return NAMES.get(activation, activation)


def draw_network(
    axes: Axes, network: Network, inputs: Sequence[str], outputs: Sequence[str]
) -> None:
    sizes = (network.inputs, *network.widths)
    heights = _heights(network)
    for column, (layer, (left, right)) in enumerate(
        zip(network.layers, pairwise(heights), strict=True)
    ):
        joined = network.mask[layer.matrix].reshape(layer.units, layer.fan_in)
        links = [
            [(column, left[source]), (column + 1, right[unit])]
            for unit in right
            for source in left
            if joined[unit, source]
        ]
        width = 0.7 if len(links) < 80 else 0.35
        axes.add_collection(LineCollection(links, colors=GREY, linewidths=width, zorder=1))
    last, top = len(sizes) - 1, max(max(places.values()) for places in heights) + 0.09
    if network.direct:
        arrow = {"arrowstyle": "->", "color": GREY}
        axes.annotate("", (last, top), (0, top), arrowprops=arrow)
        axes.text(last / 2, top + 0.02, "direct path", ha="center", va="bottom", color=GREY)
    kinds = ["inputs", *map(activation_name, network.activations)]
    counts = [f"{size:,}" for size in sizes]
    if network.branches:
        counts[-2] = " + ".join(map(str, network.branches))
    area = min(260, 26_000 / max(map(len, heights)) ** 2 + 20)
    for column, places in enumerate(heights):
        ink = colour(0 if column == 0 else 1 if column == last else 2)
        axes.scatter([column] * len(places), list(places.values()), area, ink, zorder=2)
        axes.text(column, -top, f"{counts[column]} {kinds[column]}", ha="center", va="top")
        if len(places) < sizes[column]:
            axes.text(column, 0, "⋮", ha="center", va="center", backgroundcolor="white")
    for column, names, side in ((0, inputs, -1), (last, outputs, 1)):
        for unit, height in heights[column].items():
            axes.annotate(
                shorten(names[unit], 20),
                (column, height),
                (side * (area**0.5 / 2 + 4), 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
            )
    axes.set(xlim=(-0.3, last + 0.3), ylim=(-top - 0.1, top + 0.1 * network.direct))
    axes.set_axis_off()


def _heights(network: Network) -> list[dict[int, float]]:
    """For each layer, inputs first, the height of each unit that is drawn."""
    heights = []
    for column, size in enumerate((network.inputs, *network.widths)):
        units = np.arange(size)
        places = units.astype(float)
        if size > MOST_UNITS:
            half = MOST_UNITS // 2 - 2
            units = np.concatenate([units[:half], units[-half:]])
            places = np.arange(2 * half) + 2.0 * (units >= half)
        elif network.branches and column == len(network.widths) - 1:
            places += np.repeat(np.arange(network.outputs), network.branches)
        step = min(0.26, 1.1 / max(places[-1], 1))
        centred = (places[-1] / 2 - places) * step
        heights.append(dict(zip(units.tolist(), centred.tolist(), strict=True)))
    return heights
