"""A study's networks, as the report's sections read them."""

import json
from dataclasses import dataclass
from functools import cached_property

from evotab.evaluation.record import Method
from evotab.networks.fitted import FittedNetworks
from evotab.networks.settings import NetworkMethod
from evotab.report.results import StudyResults
from evotab.tables.splits import Split, open_splits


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
        return self.settings.label or self.settings.name

    @cached_property
    def example(self) -> FittedNetworks:
        """The network that was fitted on the first split."""
        stored = self.results.file(self.scored, "network").read_bytes()
        return FittedNetworks.from_dict(json.loads(stored))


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


def with_examples(results: StudyResults) -> list[NetworkResults]:
    """Those whose first network did not diverge."""
    return [one for one in network_results(results) if "network" in one.scored.files]


def first_split(results: StudyResults) -> Split:
    return open_splits(results.folder / "prepare")[0]


def lists_figures(results: StudyResults) -> bool:
    """A chart of each single method would crowd a report, so it is drawn on request only."""
    return results.study.figures is not None
