"""Draw one figure alone: `python -m evotab.stages.figure results/STUDY/figures/NAME.png`."""

import sys
from pathlib import Path

from evotab.stages.figures import FigureSettings, draw_figures
from evotab.stages.order import Order

if __name__ == "__main__":
    png = Path(sys.argv[1])
    order = Order.open(png.parent)
    settings = FigureSettings.model_validate(order.settings)
    if not draw_figures(settings, png.parents[2], png.with_name, only=png.stem):
        sys.exit(f'Study "{order.study}" has no figure "{png.stem}".')
