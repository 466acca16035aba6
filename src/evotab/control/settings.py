"""Settings of the plant and its controllers. All values are ours."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evotab.search.settings import NSGA2
from evotab.settings import Settings

Coefficient = Annotated[float, Field(ge=-1e30, le=1e30)]


class Plant(Settings):
    """A transfer function in s."""

    numerator: tuple[Coefficient, ...] = Field(min_length=1, max_length=13)
    """Coefficients, the highest power of s first."""
    denominator: tuple[Coefficient, ...] = Field(min_length=2, max_length=13)
    """Coefficients, the highest power of s first."""

    @model_validator(mode="after")
    def _can_follow_a_step(self) -> Self:
        if self.numerator[0] == 0 or self.denominator[0] == 0:
            raise ValueError("start the numerator and the denominator with a coefficient not 0")
        if len(self.numerator) > len(self.denominator):
            raise ValueError("the numerator's degree may not exceed the denominator's")
        if self.numerator[-1] == 0:
            raise ValueError(
                "the numerator ends in 0, so no steady input holds the output at a set point; "
                "if the denominator ends in 0 too, drop both"
            )
        return self


class Control(Settings):
    """A neural and a PID controller, each tuned by the same search with the same budget."""

    plant: Plant = Plant(numerator=(-1, 1), denominator=(1, 3, 2))
    """What is controlled. The default is (1 − s)/((s + 1)(s + 2))."""
    duration: float | None = Field(None, gt=0, le=1e12)
    """Seconds to simulate. Without it, six times the sum of the plant's time constants."""
    samples: int = Field(200, ge=20, le=100_000)
    """How often the controller acts in that time."""
    speed: Literal["settling", "rise"] = "settling"
    """The objective beside undershoot: the time to stay in the band, or to first reach 90%."""
    band: float = Field(0.02, gt=0, le=0.5)
    """The steady-state error allowed in the last third of the time, as a fraction of the step."""
    undershoot: float = Field(0.5, gt=0, le=100)
    """The most allowed, as a fraction of the step."""
    overshoot: float = Field(0.2, ge=0, le=100)
    """The most allowed, as a fraction of the step."""
    effort: float = Field(5.0, gt=1, le=1e6)
    """The actuator's limit, as a multiple of the input that holds the output at 1."""
    hidden: int = Field(4, ge=1, le=100)
    """The neural controller's tanh units."""
    search: NSGA2 = NSGA2()
    """The search that tunes each controller."""
    runs: int = Field(5, ge=1, le=1000)
    """Independent searches for each."""
