"""A claim, as data."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evotab.settings import Name, Settings


class Claim(Settings):
    """A comparison of one method's metric with that of other methods, or with a threshold."""

    text: str
    """The claim in words. If the methods did equal work, the text should say "equal work"."""
    metric: str
    """As in metrics.csv."""
    method: Name
    """The method that the claim is about."""
    expect: Literal["higher", "lower", "equal"]
    """What the claim says of its metric."""
    against: tuple[Name, ...] = ()
    """The methods to compare with. The claim is tested against the best of them."""
    threshold: float | None = None
    """A fixed value, in place of rivals."""
    margin: float = Field(0.0, ge=0)
    """A tolerance: the claim still holds if the metric misses by no more than this."""
    split: Literal["train", "test", "all"] = "test"
    """The rows on which the metric is taken."""
    target: str | None = None
    """One target. Without it, the claim is judged for each."""
    stage: Name | None = None
    """The stage to use if the method has the metric in several. Without it, the last."""
    paper: Name | None = None
    """The paper that makes the claim, if it is not the study's paper."""

    @model_validator(mode="after")
    def _has_one_rival(self) -> Self:
        if bool(self.against) == (self.threshold is not None):
            raise ValueError("give either `against` or `threshold`")
        return self
