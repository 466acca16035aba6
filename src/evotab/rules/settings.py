"""Settings of the rule methods: ours, and the papers' methods under names of their own."""

from typing import Annotated, Literal

from pydantic import Field

from evotab.settings import Named


class RuleSettings(Named):
    """What every rule method lets you choose."""

    max_rows: int = Field(10_000, ge=50)
    """The search sees a sample of about this many rows, which favours rare classes. Confidence and
    coverage are then measured on all rows."""
    max_inputs: int = Field(200, ge=1)
    """The search sees this many inputs: those that, taken alone, best predict each class."""
    categories: int = Field(30, ge=1, le=1000)
    """How many of a text input's commonest categories a rule may name."""
    one_sided: bool = False
    """Allow only conditions such as "at least 5" or "high", never a range with two ends."""


class CrispSettings(RuleSettings):
    """Rules for one class at a time, which trade confidence against coverage."""

    target_class: str | None = None
    """The class to describe or, for a numeric target, `high` or `low`. Without it, each in turn."""
    tail: float = Field(0.25, gt=0, le=0.5)
    """The fraction of rows that make up each end of a numeric target."""
    max_conditions: int | None = Field(3, ge=1)
    """Each limit counts as a condition. `null` lifts the cap, but long rules overfit."""
    cuts: int = Field(255, ge=1, le=1023)
    """The most thresholds tried on a numeric input, placed at quantiles."""


class ClassRules(CrispSettings):
    """Ours: NSGA-II over conditions, an archive of every rule seen, then local search."""

    kind: Literal["class-rules"] = "class-rules"
    population: int = Field(100, ge=4)
    """Rules in a generation."""
    generations: int = Field(40, ge=1)
    """With more than four classes, the generations and the sweeps are divided among them."""
    sweeps: int = Field(1500, ge=0)
    """The most sweeps of local search. One tries every condition in one place of one rule."""


class BitStringSettings(CrispSettings):
    """De la Iglesia's encoding: Gray-coded limits, and a bit for each category."""

    cuts: int = Field(1023, ge=1, le=1023)
    """The most thresholds on a numeric input. 1023 makes ten bits a limit (recalled)."""
    categories: int = Field(7, ge=1, le=10)
    """How many of a text input's commonest categories get a bit. The others share one."""


class Nsga2Rules(BitStringSettings):
    """De la Iglesia's method: NSGA-II on bit strings."""

    kind: Literal["nsga2-rules"] = "nsga2-rules"
    population: int = Field(100, ge=4)
    """Rules in a generation (ours)."""
    generations: int = Field(200, ge=1)
    """Generations (ours)."""


class GaRules(BitStringSettings):
    """De la Iglesia's comparison: a GA on λ × hits − matches (recalled), once for each λ."""

    kind: Literal["ga-rules"] = "ga-rules"
    lambdas: int = Field(10, ge=1, le=100)
    """How many values of λ. Their break-even confidences, 1/λ, are evenly spaced (ours)."""
    population: int = Field(50, ge=4)
    """Rules in a generation (ours)."""
    generations: int = Field(40, ge=1)
    """Generations for each λ (ours)."""


class AllRules(BitStringSettings):
    """Every rule of a small case: the true front, against which the other methods are scored."""

    kind: Literal["all-rules"] = "all-rules"
    cuts: int = Field(9, ge=1, le=1023)
    """The most thresholds on a numeric input."""


class FuzzySettings(RuleSettings):
    """A set of weighted fuzzy rules, of which the strongest decides each row."""

    max_rules: int | None = Field(None, ge=1, le=1000)
    """The most rules in the recommended set. Without it, ten, or with more than five classes two
    a class, up to 40 or one a class."""
    max_conditions: int = Field(4, ge=1, le=10)
    """The most conditions in a rule."""


class FuzzyRules(FuzzySettings):
    """Ours: conditions and weights edited under a smooth margin loss, with sets at quantiles."""

    kind: Literal["fuzzy-rules"] = "fuzzy-rules"
    rounds: int = Field(80, ge=0)
    """How often a few rules are removed and regrown. The search ends once a quarter of this
    many have failed in a row. Very large tables get fewer rounds."""
    penalty: float = Field(1.0, ge=0)
    """The price of a condition. More gives shorter and fewer rules."""
    sharp: bool = True
    """Search again with crisp limits too, and keep that result if it is better beyond chance."""


class FuzzySelection(FuzzySettings):
    """Ishibuchi and Yamamoto's method: list short rules, prescreen them, evolve a subset."""

    kind: Literal["fuzzy-selection"] = "fuzzy-selection"
    max_inputs: int = Field(20, ge=1, le=60)
    """The search sees this many inputs. Listing the rules costs the cube of it."""
    max_rows: int = Field(2000, ge=50)
    """The search sees a sample of about this many rows."""
    max_conditions: int = Field(3, ge=1, le=3)
    """The most conditions in a rule."""
    prescreen: Literal["product", "confidence", "support", "random"] = "product"
    """What candidates are ranked by. `product` is confidence × support; `random` is a control."""
    candidates: int = Field(900, ge=1, le=30_000)
    """How many rules pass the prescreening, equally many for each class (recalled)."""
    population: int = Field(50, ge=4)
    """Rule sets in a generation (recalled)."""
    elites: int = Field(5, ge=0)
    """Rule sets that rejoin each generation from the archive (recalled)."""
    generations: int = Field(500, ge=1)
    """Generations (ours). Local search and weight learning spend from the same evaluations."""
    crossover: float = Field(0.9, ge=0, le=1)
    """The chance of uniform crossover (recalled)."""
    drop_rate: float = Field(0.1, ge=0, le=1)
    """The chance that a bit mutates from 1 to 0 (recalled)."""
    add_rate: float = Field(0.001, ge=0, le=1)
    """The chance that a bit mutates from 0 to 1 (recalled)."""
    local_search: int = Field(0, ge=0)
    """Neighbours tried for each child: a rule added, removed or swapped."""
    weight_learning: float = Field(0.0, ge=0, le=1)
    """The chance that a child's weights are learnt by reward and punishment."""
    reward: float = Field(0.001, ge=0, le=1)
    """A winning rule with the right class gains this fraction of 1 − its weight (recalled)."""
    punishment: float = Field(0.1, ge=0, lt=1)
    """A winning rule with the wrong class loses this fraction of its weight (recalled)."""
    learning_passes: int = Field(10, ge=1)
    """Passes over the rows in weight learning (ours)."""


CrispMethod = ClassRules | Nsga2Rules | GaRules | AllRules
FuzzyMethod = FuzzyRules | FuzzySelection
RuleMethod = Annotated[CrispMethod | FuzzyMethod, Field(discriminator="kind")]
