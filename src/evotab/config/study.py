"""A study: one table, one way to split it, and some named methods."""

from collections import Counter
from typing import Any, Self

from pydantic import Field, model_validator

from evotab.clustering.settings import ClusterMethod
from evotab.config.claims import Claim
from evotab.config.figures import FigureChoice
from evotab.config.variants import variant_names
from evotab.control.settings import Control
from evotab.data.settings import Splitting, TableSettings
from evotab.evaluation.settings import Baseline
from evotab.models.settings import DEFAULT_MODEL, ModelSettings
from evotab.networks.settings import NetworkMethod
from evotab.networks.structure.settings import StructureMethod
from evotab.rules.settings import RuleMethod
from evotab.search.settings import Comparison
from evotab.settings import Name, Settings

# These are folders of results/ already.
RESERVED_NAMES = ("papers", "report")


class Sweep(Settings):
    """Run the study once for each value of one setting, on the same splits and seeds."""

    setting: str
    """Its dotted path, with methods by name or `*` for all: `networks.pso.search.population`."""
    values: tuple[Any, ...] = Field(min_length=2, max_length=100)
    """One variant of the study for each."""
    metric: str | None = None
    """The metric to plot against the setting. Without it, the one that ranks the methods."""


class Study(Settings):
    """One table, one way to split it, and some named methods."""

    name: Name
    """Its folder under results/, and its experiment in MLflow."""
    title: str = ""
    """Its heading in the report."""
    paper: Name | None = None
    """The first author of the paper that it reproduces. This is also a Snakemake target."""
    caveat: str = ""
    """Shown beside every figure: that the data is a stand-in, or which values are ours."""
    extends: Name | None = None
    """An earlier study whose settings this one starts from."""
    sweep: Sweep | None = None
    """A setting to vary."""
    seed: int = Field(0, ge=0)
    """Every split and every random choice derives from it."""
    jobs: int = Field(1, ge=1, le=1000)
    """Divide each stage's work into this many jobs (shards). The results stay the same."""
    save_models: bool = False
    """Also fit each method on all rows, and save it for `evotab predict`."""
    table: TableSettings | None = None
    """The data."""
    splits: Splitting = Splitting()
    """The training and test rows that all methods share."""
    baselines: tuple[Baseline, ...] = ()
    """The standard models to compare with."""
    networks: tuple[NetworkMethod, ...] = ()
    """Networks, started at random or by a search, and trained or not."""
    model: ModelSettings | None = None
    """The default network, with its intervals and response curves."""
    structure: tuple[StructureMethod, ...] = ()
    """Searches over a network's size and shape."""
    rules: tuple[RuleMethod, ...] = ()
    """Class rules and fuzzy rule sets."""
    clusters: tuple[ClusterMethod, ...] = ()
    """Clusterings of the rows."""
    objectives: Comparison | None = None
    """Ways to treat several objectives, compared on test problems. It needs no table."""
    control: Control | None = None
    """Controllers for a simulated plant. It needs no table."""
    claims: tuple[Claim, ...] = ()
    """The claims to test."""
    figures: tuple[FigureChoice, ...] | None = None
    """The figures to draw, in order. Without it, all that apply."""

    @property
    def variants(self) -> list[str]:
        """The names of the studies that its sweep makes."""
        return variant_names(self.name, self.sweep.values) if self.sweep else []

    def method_names(self) -> list[str]:
        """Those that the config spells out. A stage may derive more, as NAME-SOMETHING."""
        named = (*self.networks, *self.structure, *self.rules, *self.clusters)
        default = [DEFAULT_MODEL] if self.model else []
        return [*self.baselines, *default, *(method.name for method in named)]

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        names = self.method_names()
        if self.name in RESERVED_NAMES:
            raise ValueError(f'"{self.name}" is a folder of results/; give the study another name')
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f'two methods are named "{repeated[0]}"')
        if not (self.table or self.objectives or self.control) or (names and not self.table):
            raise ValueError("it needs a `table`")
        return self
