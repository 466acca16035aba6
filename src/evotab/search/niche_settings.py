"""Settings of the searches that spread a front over cells of objective space."""

from pydantic import Field

from evotab.settings import Settings


class PESA2(Settings):
    """PESA-II, with the values of Handl and Knowles."""

    population: int = Field(10, ge=2, le=10_000)
    """Children a generation."""
    generations: int = Field(1000, ge=0, le=1_000_000)
    """How many generations are bred."""
    archive: int = Field(1000, ge=2, le=10_000)
    """The most solutions that the front keeps."""
    grid: int = Field(10, ge=1, le=100)
    """Cells along each objective. Parents come from the sparser cells."""
    crossover: float = Field(0.7, ge=0, le=1)
    """The chance that a child has two parents."""


class ELSA(Settings):
    """ELSA. The values are recalled from Kim, Street and Menczer."""

    population: int = Field(100, ge=2, le=10_000)
    """Agents at the start, and the number that the supply of energy can feed."""
    evaluations: int = Field(30_000, ge=2, le=10_000_000)
    """The search ends once it has scored this many children."""
    cost: float = Field(0.2, gt=0, le=1)
    """The energy that an agent pays for a step."""
    threshold: float = Field(0.3, gt=0, le=10)
    """The energy above which an agent shares it with a child."""
    bins: int = Field(10, ge=2, le=100)
    """Into how many bins each objective is cut (ours)."""
    crossover: float = Field(0.5, ge=0, le=1)
    """The chance that a child has two parents (ours)."""
