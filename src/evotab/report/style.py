"""One look for every figure."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib import font_manager

from evotab.config.checks import check_font
from evotab.config.figures import DEFAULT_FONT, EAST_ASIAN_FAMILY, Style
from evotab.report.fonts import EAST_ASIAN_FONT

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":")
GREY = "#8a8a8a"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def points(index: int) -> dict[str, Any]:
    """Keywords for the index-th set of points. Shapes differ too, for print in grey."""
    return {"color": colour(index), "marker": MARKERS[index % len(MARKERS)]}


def line(index: int) -> dict[str, Any]:
    """Keywords for the index-th line."""
    return {"color": colour(index), "linestyle": DASHES[index % len(DASHES)]}


def marked_line(index: int) -> dict[str, Any]:
    return line(index) | points(index)


def shorten(text: str, length: int = 28) -> str:
    """A user's name, cut to fit an axis or a legend."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def styled(style: Style) -> AbstractContextManager[None]:
    """Matplotlib's settings for drawing and saving, whatever the user's own matplotlibrc says."""
    font_manager.fontManager.addfont(EAST_ASIAN_FONT)
    check_font(style.font)
    settings: dict[Any, Any] = {
        **{key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"},
        "font.family": list(dict.fromkeys([style.font, DEFAULT_FONT, EAST_ASIAN_FAMILY])),
        "font.size": style.font_size,
        # Users' names may hold dollar signs.
        "text.parse_math": False,
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        # Placing each title anew would measure every tick label again.
        "axes.titley": 1.0,
        "figure.constrained_layout.w_pad": 0.08,
        "figure.labelsize": "medium",
        "image.cmap": "cividis",
        "legend.frameon": False,
        "legend.fontsize": "small",
        "lines.linewidth": 1.4,
        "lines.markersize": 4,
        "savefig.dpi": style.dpi,
        "svg.hashsalt": "evotab",
    }
    return mpl.rc_context(settings)
