"""Settings of the default model."""

from pydantic import Field

from evotab.networks.ensemble.settings import EnsembleSettings
from evotab.settings import Settings

DEFAULT_MODEL = "default"
LEVEL = 0.9


class ModelSettings(Settings):
    """The default network of a user's table: what `evotab predict` and `evotab optimize` use."""

    ensemble: EnsembleSettings = EnsembleSettings()
    """How much work goes into fitting it."""
    level: float = Field(LEVEL, ge=0.5, le=0.999)
    """The fraction of new rows that a prediction interval should cover."""
    shuffles: int = Field(5, ge=1, le=100)
    """How often each input is shuffled on each split for its importance; less on large tables."""
