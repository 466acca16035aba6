"""Settings of a network, its search and its training."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from evotab.search.settings import Search
from evotab.settings import Named, Settings

# To add one, give it here the name that tf.nn and Keras use, and write its formula in kernel.py.
Activation = Literal["linear", "tanh", "sigmoid", "relu", "prelu", "elu", "silu", "softplus"]
Optimiser = Literal[
    "levenberg-marquardt", "adam", "descent", "momentum", "adaptive", "rmsprop", "adagrad"
]
Units = Annotated[int, Field(ge=1, le=4096)]
# In YAML, one layer may stand without brackets.
Widths = Annotated[
    tuple[Units, ...], BeforeValidator(lambda value: [value] if isinstance(value, int) else value)
]
MARQUARDT = "levenberg-marquardt"
CONTROL = "-equal-work"
TRAINING_ONLY = {"label", "train", "equal_work", "hidden_sizes", "path_steps"}


class Training(Settings):
    """Training by gradients. The defaults are ours."""

    optimiser: Optimiser = "levenberg-marquardt"
    """The first is MATLAB's trainlm, which gives way to Adam for a network too large for it.
    `descent` is plain gradient descent, and `adaptive` the same with a sign-driven rate."""
    epochs: int = Field(200, ge=1, le=10_000_000)
    """The most passes over the training rows."""
    rate: float = Field(0.01, gt=0, le=1e6)
    """The learning rate, on the mean loss of a batch. Levenberg-Marquardt needs none."""
    batch: int | None = Field(None, ge=1)
    """Rows to a step, shuffled each epoch. Without it, all rows; 1 is stochastic descent."""
    steps: int | None = Field(None, ge=1, le=10_000_000)
    """The most steps, for training that should end within an epoch."""
    penalty: float = Field(0.0, ge=0)
    """Adds penalty / 2 × the sum of squared weights to the loss summed over all rows."""
    stopping: Literal["early", "checkpoint", "none"] = "early"
    """`checkpoint` keeps the weights with the least validation loss, and `early` also stops once
    that no longer falls. `none` keeps the last weights, and fits the validation rows too."""
    patience: int | None = Field(None, ge=1)
    """Epochs with no better validation loss before an early stop. Without it, 6 for
    Levenberg-Marquardt, as in MATLAB, and 100 for the others."""
    goal: float = Field(0.0, ge=0)
    """Stop once the training loss, on scaled targets, is this low."""
    rate_factor: float = Field(1.2, gt=1, le=100)
    """λ, by which `adaptive` multiplies or divides its rate."""
    speed_up_after: int = Field(3, ge=1)
    """m₀: after this many epochs in a row that lower the loss, `adaptive` multiplies its rate."""
    slow_down_after: int = Field(1, ge=1)
    """m₁: after this many epochs in a row that raise the loss, it divides its rate. It also
    undoes any epoch that raises the loss by more than 4%."""

    @property
    def waits(self) -> int:
        """Epochs with no better validation loss before training stops."""
        if self.stopping != "early":
            return self.epochs + 1
        return self.patience or (6 if self.optimiser == MARQUARDT else 100)

    @model_validator(mode="after")
    def _suits_its_optimiser(self) -> Self:
        for name in ("rate", "batch", "steps") if self.optimiser == MARQUARDT else ():
            if getattr(self, name) != Training.model_fields[name].default:
                raise ValueError(f"{MARQUARDT} takes no `{name}`; add `optimiser: adam`")
        return self


class NetworkMethod(Named):
    """One network, fitted by a search for its weights, by training, or by one after the other."""

    hidden: Widths = Field((10,), max_length=20)
    """The units of each hidden layer. With none, this is linear or logistic regression."""
    branches: tuple[Units, ...] = ()
    """For each target, the units of one more hidden layer that feed that target alone."""
    activation: Activation = "tanh"
    """The activation of the hidden layers."""
    output_activation: Activation | None = None
    """Without it, linear for numbers and softmax for classes."""
    direct: bool = False
    """Also connect the inputs straight to the outputs."""
    loss: Literal["mse", "cross-entropy"] | None = None
    """What search and training minimise. Without it, mse for numbers, cross-entropy for classes."""
    loss_weights: tuple[Annotated[float, Field(gt=0)], ...] = ()
    """One for each target or class: the loss is then the weighted sum of the outputs' losses."""
    input_range: tuple[float, float] | None = None
    """Scale each input to this range, like MATLAB's mapminmax. Without it, standardise."""
    target_range: tuple[float, float] | None = None
    """The same for numeric targets. Without it, standardise; or use 0.1 to 0.9 if the output
    activation is not linear."""
    spread: float | None = Field(None, gt=0, le=100)
    """The standard deviation of random starting weights. Without it, 1/√fan-in."""
    search: Search | None = None
    """A GA or PSO over the weights. Without it, training starts from random weights."""
    bound: float | None = Field(None, gt=0, le=1000)
    """The search keeps every weight and bias within ± this. Without it 1, or 4/√inputs if that is
    less, since many large weights would saturate every unit."""
    fitness_epochs: int = Field(0, ge=0, le=10_000)
    """An individual's fitness is its training loss after this many epochs of `train`."""
    train: Training | None = Training()
    """With `null`, the search's best individual is the network."""
    equal_work: bool = True
    """Compare a search with a control, NAME-equal-work, that spends the same work on training from
    random weights."""
    seeds: int = Field(1, ge=1, le=100)
    """Networks fitted on each split. Their scores are averaged."""
    hidden_sizes: tuple[Units, ...] = Field((), max_length=50)
    """For a method with no search: also chart training and validation error at these widths of
    the first hidden layer. Test rows play no part."""
    path_steps: int = Field(0, ge=0, le=500)
    """For a method with no search: also chart the path of this many steps on the loss surface."""

    @property
    def validates(self) -> bool:
        """Whether the validation rows are held back, from the search too."""
        return self.train is not None and self.train.stopping != "none"

    @property
    def control(self) -> str | None:
        """The name of its equal-work control."""
        return self.name + CONTROL if self.search and self.equal_work else None

    @property
    def needs_finetune(self) -> bool:
        """Whether anything is left to train after its search: itself or its control."""
        return bool(self.search and (self.train or self.control))

    def weight_bound(self, inputs: int) -> float:
        return self.bound or min(1.0, 4 / inputs**0.5)

    def for_search(self) -> dict[str, Any]:
        """Its settings as plain data, less those that only training uses."""
        if self.train is None:
            return self.model_dump(mode="json", exclude={"equal_work"})
        kept = self.model_dump(mode="json", exclude=TRAINING_ONLY)
        if self.fitness_epochs:
            return kept | {"train": self.train.model_dump(mode="json")}
        return kept | {"train": {"stopping": "early" if self.validates else "none"}}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.name.endswith(CONTROL):
            raise ValueError(f'names that end in "{CONTROL}" are kept for the controls')
        if self.train is None and self.search is None:
            raise ValueError("give `search`, `train` or both")
        if self.fitness_epochs and not (self.search and self.train):
            raise ValueError("`fitness_epochs` needs both `search` and `train`")
        if self.search and (self.hidden_sizes or self.path_steps):
            raise ValueError("`hidden_sizes` and `path_steps` are for a method with no `search`")
        if self.path_steps and self.train and self.train.optimiser == MARQUARDT:
            raise ValueError(f"`path_steps` needs another optimiser than {MARQUARDT}")
        for span in (self.input_range, self.target_range):
            if span and span[0] >= span[1]:
                raise ValueError(f"a range is [low, high], and {span[0]} is not below {span[1]}")
        return self
