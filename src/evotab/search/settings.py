"""Settings of the searches."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evotab.settings import Settings

Mixing = Literal["sbx", "blend", "uniform", "one-point"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Pull = Annotated[float, Field(ge=0, le=10)]


class GA(Settings):
    """A genetic algorithm. The defaults are ours."""

    kind: Literal["ga"] = "ga"
    population: int = Field(40, ge=2, le=100_000)
    """Individuals in a generation."""
    generations: int = Field(50, ge=1, le=1_000_000)
    """The first counts too, so a search makes population × generations evaluations."""
    goal: float | None = None
    """Stop once the error is this low."""
    selection: Literal["tournament", "roulette"] = "tournament"
    """The best of three at random, or a wheel whose slots widen linearly with rank."""
    elite: float = Field(0.05, ge=0, lt=1)
    """The fraction of a generation that lives on unchanged. The best always does."""
    crossover: Fraction = 0.7
    """The fraction of children that have two parents."""
    mixing: Mixing | None = None
    """How two parents' genes combine. Without it, real genes blend, and binary ones cut once."""
    mutation: Fraction | None = None
    """The chance that a gene, or a bit, mutates. Without it, one does in an average child, or
    one real gene in 20 if that is more."""
    bits: int | None = Field(None, ge=1, le=24)
    """Code each number in this many binary digits. Without it, genes are real numbers."""

    @property
    def description(self) -> str:
        """As the subject of a sentence in the report."""
        genes = f"{self.bits}-bit genes" if self.bits else "real genes"
        return (
            f"A genetic algorithm ({self.population} individuals, {self.generations} "
            f"generations, {genes}, {self.selection} selection, crossover {self.crossover:g})"
        )

    @model_validator(mode="after")
    def _mixing_suits_genes(self) -> Self:
        if self.bits and self.mixing in ("sbx", "blend"):
            raise ValueError(f"binary genes mix by one-point or uniform, not by {self.mixing}")
        return self


class PSO(Settings):
    """A particle swarm: standard, or with any of Xun's three changes. The values are ours."""

    kind: Literal["pso"] = "pso"
    population: int = Field(50, ge=2, le=100_000)
    """Particles in the swarm."""
    generations: int = Field(100, ge=1, le=1_000_000)
    """The first counts too, so a search makes population × generations evaluations."""
    goal: float | None = None
    """Stop once the error is this low."""
    top_speed: float = Field(0.2, gt=0, le=1)
    """The longest step, as a fraction of the range between the bounds."""
    inertia: Fraction = 0.729
    """ω, where it is constant."""
    pull: Pull = 1.494
    """c₁ and c₂, where they are constant."""
    chaotic_start: bool = False
    """Place the swarm by a Kent map."""
    zeta: float = Field(0.7, gt=0, lt=1)
    """The peak of the Kent map. At 0.5 the map collapses to 0 in floating point."""
    falling_inertia: bool = False
    """Move ω linearly over `inertia_range`."""
    inertia_range: tuple[Fraction, Fraction] = (0.9, 0.4)
    """The first and the last ω."""
    moving_pulls: bool = False
    """Move c₁ linearly over `pull_range`, and c₂ over it backwards."""
    pull_range: tuple[Pull, Pull] = (2.5, 0.5)
    """The first and the last c₁."""

    @property
    def description(self) -> str:
        """As the subject of a sentence in the report."""
        parts = [f"{self.population} particles", f"{self.generations} iterations"]
        if self.chaotic_start:
            parts.append(f"a Kent-map start with ζ = {self.zeta:g}")
        if self.falling_inertia:
            parts.append("inertia from {:g} to {:g}".format(*self.inertia_range))
        if self.moving_pulls:
            parts.append("c₁ from {:g} to {:g} and c₂ the reverse".format(*self.pull_range))
        return f"A particle swarm ({', '.join(parts)})"

    @model_validator(mode="after")
    def _map_is_chaotic(self) -> Self:
        if self.zeta == 0.5:
            raise ValueError("at zeta 0.5 the Kent map collapses to 0; take 0.49 or 0.51")
        return self


Search = Annotated[GA | PSO, Field(discriminator="kind")]
"""The searches for weights. Each is run by the file in `minimisers/` that its `kind` names."""


class Pareto(Settings):
    """Keep every solution that no other beats on all objectives."""

    kind: Literal["pareto"] = "pareto"


class Scalarised(Settings):
    """Find the one solution with the least weighted sum of the objectives."""

    kind: Literal["scalarised"] = "scalarised"
    weights: tuple[Annotated[float, Field(ge=0)], ...] = ()
    """One an objective, in its own units. Without them, all are 1."""

    @model_validator(mode="after")
    def _something_counts(self) -> Self:
        if self.weights and not any(self.weights):
            raise ValueError("at least one weight must be above 0")
        return self


class Lexicographic(Settings):
    """Find the one solution that is best on the first objective, ties going to the next."""

    kind: Literal["lexicographic"] = "lexicographic"
    priority: tuple[Annotated[int, Field(ge=1)], ...] = ()
    """The objectives' numbers from 1, the most important first. Without it, their own order."""
    tolerance: float = Field(0.01, ge=0)
    """Values this close to the best one count as a tie, in the objectives' own units."""


Treatment = Annotated[Pareto | Scalarised | Lexicographic, Field(discriminator="kind")]


class NSGA2(Settings):
    """NSGA-II, the shared search over several objectives."""

    population: int = Field(100, ge=2, le=100_000)
    """Individuals in a generation."""
    generations: int = Field(200, ge=1, le=1_000_000)
    """The first counts too, so a search makes population × generations evaluations."""
    crossover: Fraction = 0.9
    """The fraction of children that have two parents."""
    archive: bool = True
    """Return every non-dominated point that was seen, not only those of the last generation."""
    treatment: Treatment = Pareto()
    """How the objectives rank a population. All but Pareto return a single solution."""


class ParetoDE(Settings):
    """Abbass's Pareto differential evolution."""

    population: int = Field(25, ge=3, le=100_000)
    """Children in a generation (recalled)."""
    generations: int = Field(8, ge=1, le=1_000_000)
    """The first counts too, so a search makes population × generations evaluations (ours)."""
    crossover: Fraction = 0.1
    """The chance that a gene moves along the difference of two parents; one always does (ours)."""
    mutation: Fraction = 0.02
    """The chance that a gene gets a standard normal step (ours)."""
    entry: Literal["undominated", "dominating"] = "undominated"
    """Which children survive. As recalled from Abbass, only those that dominate their main parent;
    but then the front can never grow, so by default all non-dominated children survive."""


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
    crossover: Fraction = 0.7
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
    crossover: Fraction = 0.5
    """The chance that a child has two parents (ours)."""


ProblemName = Literal["zdt1", "zdt2", "zdt3", "dtlz2"]


class Comparison(Settings):
    """Treatments of several objectives, on the same problems at the same evaluations."""

    problems: tuple[ProblemName, ...] = Field(("zdt1", "zdt2", "zdt3"), min_length=1)
    """The front of zdt1 is convex, of zdt2 concave, of zdt3 broken. dtlz2 has three objectives."""
    treatments: tuple[Literal["pareto", "scalarised", "lexicographic"], ...] = Field(
        ("pareto", "scalarised", "lexicographic"), min_length=1
    )
    """Each is a method of the study, under this name."""
    solutions: int = Field(10, ge=2, le=1000)
    """The most that a treatment may offer. Those that find one a search get this many searches."""
    population: int = Field(50, ge=2, le=100_000)
    """Individuals in a generation."""
    generations: int = Field(100, ge=1, le=100_000)
    """For each solution. The Pareto treatment's one search gets `solutions` times as many."""
    runs: int = Field(10, ge=1, le=1000)
    """Independent repeats of it all."""

    @model_validator(mode="after")
    def _lists_each_once(self) -> Self:
        if any(len(set(names)) < len(names) for names in (self.problems, self.treatments)):
            raise ValueError("list each problem and each treatment once")
        return self
