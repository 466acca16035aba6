"""A study's networks, as the report's sections read them."""

import json
from dataclasses import dataclass
from functools import cached_property

from evotab.data.encoding import Encoder
from evotab.evaluation.record import Method
from evotab.networks.description import Network
from evotab.networks.fitted import FittedNetworks
from evotab.networks.problem import BOUNDED_OUTPUT_RANGE, TrainingProblem
from evotab.networks.settings import NetworkMethod
from evotab.report.results import StudyResults


@dataclass(frozen=True)
class NetworkResults:
    """One method of a study's `networks`."""

    results: StudyResults
    settings: NetworkMethod
    scored: Method
    search: Method | None
    control: Method | None

    @property
    def name(self) -> str:
        return self.settings.name

    @property
    def label(self) -> str:
        return self.scored.label

    @property
    def has_scores(self) -> bool:
        """Whether at least one run did not diverge."""
        return self.scored.score(self.results.main_metric) is not None

    @property
    def has_example(self) -> bool:
        return "network" in self.scored.files

    @cached_property
    def example(self) -> FittedNetworks:
        """The network that was fitted on the first split, which is saved unless it diverged."""
        stored = self.results.file(self.scored, "network").read_bytes()
        return FittedNetworks.from_dict(json.loads(stored))

    @cached_property
    def network(self) -> Network:
        """Its shape on the first split. Text columns may encode differently on others."""
        return self.example.groups[0].network if self.has_example else self.problem.network

    @property
    def target_span(self) -> tuple[float, float] | None:
        """The range to which numeric targets were scaled, unless they were standardised."""
        bounded = self.network.activations[-1] != "linear"
        return self.settings.target_range or (BOUNDED_OUTPUT_RANGE if bounded else None)

    @property
    def loss_scale(self) -> tuple:
        """Equal for networks whose losses can be compared."""
        span = None if self.results.dataset.classes else self.target_span
        return self.network.loss, self.network.loss_weights, span

    @property
    def encoder(self) -> Encoder:
        return (self.example if self.has_example else self.problem).encoder

    @cached_property
    def problem(self) -> TrainingProblem:
        return TrainingProblem.pose(self.settings, self.results.dataset, self.results.first_split)


def network_results(results: StudyResults) -> list[NetworkResults]:
    scored = {method.name: method for method in results.predictors()}
    searches = {method.name: method for method in results.methods("initialize")}
    return [
        NetworkResults(
            results, one, scored[one.name], searches.get(one.name), scored.get(one.control or "")
        )
        for one in results.study.networks
        if one.name in scored
    ]
