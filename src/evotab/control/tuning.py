"""Controllers that trade undershoot against speed (after Park, Nam and Park)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from evotab.control.loop import respond
from evotab.control.plant import SampledPlant
from evotab.control.settings import Control
from evotab.networks.description import Network
from evotab.search.genes import BLEND_REACH, RealGenes
from evotab.search.nsga2 import nsga2
from evotab.search.pareto import hypervolume
from evotab.search.results import Front

# A network is not linear, so it is tuned on its worst of several steps, and tested on others.
TUNING_STEPS = np.array([0.5, 0.75, 1.0])
TEST_STEPS = np.array([0.6, 0.9])
LARGEST_WEIGHT = 20
# Most large gains make a loop swing between the actuator's limits, so the search starts small.
FIRST_GENES = 0.4
# The rise ends at this fraction of the step. Steady state begins at this fraction of the time.
RISEN, STEADY_FROM = 0.9, 2 / 3


class Gains(RealGenes):
    """Good gains lie along narrow ridges, so half the children lie on the line of their parents."""

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        steps = rng.uniform(-BLEND_REACH, 1 + BLEND_REACH, (len(mothers), 1))
        in_line = self.clip(mothers + steps * (fathers - mothers))
        gene_by_gene = super().crossover(mothers, fathers, rng)
        return np.where(rng.random(steps.shape) < 0.5, in_line, gene_by_gene)


@dataclass(frozen=True)
class Performance:
    """Of each controller, on its worst step. All but the time are fractions of the step."""

    undershoot: np.ndarray
    time: np.ndarray
    overshoot: np.ndarray
    steady_error: np.ndarray

    @property
    def objectives(self) -> np.ndarray:
        return np.column_stack((self.undershoot, self.time))

    def violation(self, settings: Control) -> np.ndarray:
        return (
            np.maximum(self.steady_error - settings.band, 0)
            + np.maximum(self.overshoot - settings.overshoot, 0)
            + np.maximum(self.undershoot - settings.undershoot, 0)
        )


def perform(
    plant: SampledPlant, network: Network, weights: np.ndarray, steps: np.ndarray, settings: Control
) -> Performance:
    outputs = respond(plant, network, weights, steps, settings.effort).outputs
    with np.errstate(all="ignore"):
        return measure(outputs / steps[:, None], plant.times, settings)


def measure(outputs: np.ndarray, times: np.ndarray, settings: Control) -> Performance:
    """outputs: (controllers, steps, samples + 1), each a fraction of its step, starting at 0."""
    errors = np.abs(outputs - 1)
    if settings.speed == "settling":
        excess = errors - settings.band
        last = len(times) - 1 - (excess > 0)[..., ::-1].argmax(axis=2)
    else:
        excess = RISEN - outputs
        last = np.where((excess <= 0).any(axis=2), (excess <= 0).argmax(axis=2), len(times)) - 1
    # Between samples the crossing is interpolated, or the search would see only plateaus.
    around = np.minimum(last[..., None] + np.arange(2), len(times) - 1)
    before, after = np.moveaxis(np.take_along_axis(excess, around, axis=2), 2, 0)
    fraction = np.divide(before, before - after, out=np.zeros_like(before), where=before > after)
    return Performance(
        undershoot=np.abs(outputs.min(axis=(1, 2))),
        time=((last + fraction) * times[1]).max(axis=1),
        overshoot=np.maximum(outputs.max(axis=(1, 2)) - 1, 0),
        steady_error=errors[..., int(STEADY_FROM * len(times)) :].max(axis=(1, 2)),
    )


def tune(plant: SampledPlant, network: Network, settings: Control, rng: Generator) -> Front:
    """The front of undershoot against time. Its genes are the controllers' weights."""

    def decode(genes: np.ndarray) -> np.ndarray:
        # Cubes reach small and large gains alike. Biases stay 0, so a loop at rest stays at rest.
        weights = np.zeros((len(genes), network.size), dtype=np.float32)
        weights[:, network.connections] = LARGEST_WEIGHT * genes**3
        return weights

    latest = None

    def fitness(genes: np.ndarray) -> np.ndarray:
        nonlocal latest
        latest = perform(plant, network, decode(genes), TUNING_STEPS, settings)
        return latest.objectives

    def violation(_: np.ndarray) -> np.ndarray:
        assert latest is not None
        return latest.violation(settings)

    bound = np.ones(network.connections.sum())
    genome = Gains(-bound, bound)
    start = genome.sample(settings.search.population, rng) * FIRST_GENES
    front = nsga2(fitness, genome, settings.search, rng, start, violation)
    return replace(front, genes=decode(front.genes))


def covered(performance: Performance, plant: SampledPlant, settings: Control) -> float:
    """The hypervolume of the controllers that keep to the limits, as a fraction of all allowed."""
    worst = np.array([settings.undershoot, STEADY_FROM * plant.times[-1]])
    allowed = performance.objectives[performance.violation(settings) == 0]
    return hypervolume(allowed / worst, (1, 1))
