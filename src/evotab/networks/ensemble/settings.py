"""Settings of the default ensemble. The values are ours."""

from pydantic import Field

from evotab.settings import Settings


class EnsembleSettings(Settings):
    """How much work the default model does. It chooses everything else from the training rows."""

    folds: int = Field(5, ge=2, le=20)
    """Inner folds. Each kind of small network has one member a fold."""
    steps: int = Field(60, ge=3, le=1000)
    """The most Levenberg-Marquardt steps for each small network."""
    units: int = Field(2304, ge=64, le=4096)
    """The units that feed the output of each wide network."""


QUICK = EnsembleSettings(folds=3, steps=24, units=768)
THOROUGH = EnsembleSettings(folds=10, steps=120, units=3072)
EFFORTS = {"quick": QUICK, "normal": EnsembleSettings(), "thorough": THOROUGH}
