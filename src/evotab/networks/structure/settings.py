"""Settings of the searches over a network's size and shape."""

from typing import Annotated, Literal

from pydantic import Field

from evotab.networks.settings import Activation, Optimiser, Training, Units
from evotab.search.settings import GA, ParetoDE
from evotab.settings import Named


class Learning(Training):
    """The brief training that every child gets."""

    epochs: int = Field(10, ge=1, le=100_000)
    """Passes over the training rows."""
    stopping: Literal["none"] = "none"
    """The validation rows are kept for the choice among the finished networks."""


class Mpann(Named):
    """Abbass's memetic Pareto networks: the front of training error against hidden units."""

    kind: Literal["mpann"] = "mpann"
    hidden: int = Field(10, ge=1, le=256)
    """The most hidden units (recalled)."""
    activation: Activation = "tanh"
    """The activation of the hidden units."""
    output_activation: Activation | None = None
    """Without it, linear for numbers and softmax for classes."""
    search: ParetoDE = ParetoDE()
    """The search over the weights and the units' switches."""
    train: Learning = Learning()
    """The training of each child. The trained weights are inherited."""
    tolerance: float = Field(0.05, ge=0, le=100)
    """The smallest network is chosen whose squared error on the validation rows is within this
    fraction of the least. For classes, that is the error of the probabilities."""


class ArchitectureGA(GA):
    """Li's GA over genes that are choices."""

    population: int = Field(12, ge=2, le=10_000)
    """Individuals in a generation (ours)."""
    generations: int = Field(6, ge=1, le=10_000)
    """The first counts too (ours)."""
    selection: Literal["tournament", "roulette"] = "roulette"
    """The best of three at random, or a wheel whose slots widen linearly with rank."""
    mixing: Literal["uniform", "one-point"] = "one-point"
    """How two parents' genes combine."""
    bits: None = None
    """Choices have no binary form."""


class ArchitectureSearch(Named):
    """Li's GA over the layers and the optimiser. The choices are ours."""

    kind: Literal["architecture"] = "architecture"
    layers: int = Field(2, ge=1, le=8)
    """The most hidden layers. Each has three genes: on or off, width and activation."""
    widths: tuple[Units, ...] = Field((4, 8, 16), min_length=1)
    """The units that a layer may have."""
    activations: tuple[Activation, ...] = Field(("tanh", "relu"), min_length=1)
    """The activations that a layer may have. Each new sequence of them is compiled anew."""
    optimisers: tuple[Optimiser, ...] = Field(
        ("levenberg-marquardt", "adam", "rmsprop", "momentum"), min_length=1
    )
    """The choices of the optimiser gene."""
    rates: tuple[Annotated[float, Field(gt=0, le=1e6)], ...] = Field((0.01, 0.05), min_length=1)
    """The choices of the learning rate's gene."""
    epochs: int = Field(300, ge=1, le=1_000_000)
    """The most that an individual trains. It keeps its weights of least validation loss."""
    batch: int | None = Field(None, ge=1)
    """Rows to a step. Without it, all rows."""
    objective: Literal["loss", "accuracy"] = "loss"
    """The fitness, on validation rows. Accuracy, for classes, is searched as an error rate."""
    search: ArchitectureGA = ArchitectureGA()
    """The search."""


StructureMethod = Annotated[Mpann | ArchitectureSearch, Field(discriminator="kind")]
