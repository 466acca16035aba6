"""The usual methods that a study's own are set against."""

from typing import Literal

Baseline = Literal["guess", "linear", "forest", "boosting", "quadratic"]

LABELS: dict[Baseline, str] = {
    "guess": "Guess without inputs",
    "linear": "Linear model",
    "forest": "Random forest",
    "boosting": "Gradient boosting",
    "quadratic": "Quadratic response surface",
}
