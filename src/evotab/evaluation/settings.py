"""The standard models that a study's own methods are compared with."""

from typing import Literal

Baseline = Literal["guess", "linear", "forest", "boosting", "quadratic"]

LABELS: dict[Baseline, str] = {
    "guess": "Guess without inputs",
    "linear": "Linear model",
    "forest": "Random forest",
    "boosting": "Gradient boosting",
    "quadratic": "Quadratic response surface",
}
