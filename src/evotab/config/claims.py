"""A claim, as data."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evotab.settings import Name, Settings


class Claim(Settings):
    """A metric of one method, set against that of others or against a threshold."""

    text: str
    """The claim in words. One judged at equal work says "equal work"."""
    metric: str
    """As in metrics.csv."""
    method: Name
    """The method that the claim is about."""
    expect: Literal["higher", "lower", "equal"]
    """What the claim says of its metric."""
    against: tuple[Name, ...] = ()
    """Its rivals. The claim is judged against the strongest of them."""
    threshold: float | None = None
    """A fixed value, in place of rivals."""
    margin: float = Field(0.0, ge=0)
    """How far the metric may fall short, or stray if it should be equal, with the claim intact."""
    split: Literal["train", "test", "all"] = "test"
    """The rows on which the metric is taken."""
    target: str | None = None
    """One target. Without it, the claim is judged for each."""
    stage: Name | None = None
    """Where a method has the metric in several stages: which one. Without it, the last."""
    paper: Name | None = None
    """Whose claim it is, if not that of the study's paper."""

    @model_validator(mode="after")
    def _has_one_rival(self) -> Self:
        if bool(self.against) == (self.threshold is not None):
            raise ValueError("give either `against` or `threshold`")
        return self
