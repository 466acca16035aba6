"""What an individual is made of, and how two make a child. A population is one a row."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator

from evotab.search.settings import Mixing

# Deb's distribution indices: the larger, the nearer a child stays to its parents.
SBX_INDEX = 15
MUTATION_INDEX = 20
# How far beyond its parents a blended gene may land, as a fraction of the gap between them.
BLEND_REACH = 0.5


class Genome(Protocol):
    """Each method returns a new array and leaves its arguments as they were."""

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        """That many random individuals."""

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        """One child a pair."""

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        """The individuals, slightly changed."""


@dataclass(frozen=True)
class RealGenes:
    """Numbers between bounds. They are float32 if both bounds are, and otherwise float64."""

    low: np.ndarray
    high: np.ndarray
    mutation: float | None = None
    """The chance that a gene mutates. Without it, one does in an average child."""
    mixing: Mixing = "sbx"

    def __post_init__(self) -> None:
        low, high = np.broadcast_arrays(np.atleast_1d(self.low), self.high)
        if low.ndim != 1 or not low.size or not (np.isfinite(high - low) & (low <= high)).all():
            raise ValueError("Each gene needs finite bounds, with low <= high.")
        kind = np.float32 if low.dtype == high.dtype == np.float32 else np.float64
        object.__setattr__(self, "low", low.astype(kind))
        object.__setattr__(self, "high", high.astype(kind))

    def scale(self, fractions: np.ndarray) -> np.ndarray:
        """From [0, 1] to the bounds."""
        return self.clip((self.low + fractions * (self.high - self.low)).astype(self.low.dtype))

    def clip(self, genes: np.ndarray) -> np.ndarray:
        return np.minimum(np.maximum(genes, self.low), self.high)

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        return self.scale(rng.random((count, len(self.low))))

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        if self.mixing == "sbx":
            steps = _simulated_binary_steps(mothers.shape, rng)
        elif self.mixing == "blend":
            steps = rng.random(mothers.shape, np.float32) * (1 + 2 * BLEND_REACH) - BLEND_REACH
        else:
            return swap_genes(mothers, fathers, self.mixing, rng)
        return self.clip(mothers + steps * (fathers - mothers))

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        """Deb's polynomial mutation."""
        rows, columns = mutation_sites(genes.shape, self.mutation, rng)
        draws = rng.uniform(-1, 1, len(rows))
        steps = np.copysign(1 - np.abs(draws) ** (1 / (MUTATION_INDEX + 1)), draws)
        low, high, mutants = self.low[columns], self.high[columns], genes.copy()
        moved = genes[rows, columns] + steps * (high - low)
        mutants[rows, columns] = np.minimum(np.maximum(moved, low), high)
        return mutants


@dataclass(frozen=True)
class BitGenes:
    """A string of booleans."""

    length: int
    mutation: float | None = None
    """The chance that a bit flips. Without it, one does in an average child."""
    mixing: Mixing = "uniform"

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        return rng.random((count, self.length)) < 0.5

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        return swap_genes(mothers, fathers, self.mixing, rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        mutants = genes.copy()
        mutants[mutation_sites(genes.shape, self.mutation, rng)] ^= True
        return mutants


@dataclass(frozen=True)
class ChoiceGenes:
    """Whole numbers with no order: gene i is one of range(choices[i])."""

    choices: np.ndarray
    mutation: float | None = None
    """The chance that a gene changes. Without it, one does in an average child."""
    mixing: Mixing = "uniform"

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        return rng.integers(self.choices, size=(count, len(self.choices)))

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        return swap_genes(mothers, fathers, self.mixing, rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        rows, columns = mutation_sites(genes.shape, self.mutation, rng)
        choices = np.asarray(self.choices)[columns]
        shifts = 1 + (rng.random(len(rows)) * (choices - 1)).astype(int)
        mutants = genes.copy()
        mutants[rows, columns] = (genes[rows, columns] + shifts) % choices
        return mutants


def swap_genes(
    mothers: np.ndarray, fathers: np.ndarray, mixing: Mixing, rng: Generator
) -> np.ndarray:
    """Children whose every gene is one parent's: by the toss of a coin, or on a side of a cut."""
    count, length = mothers.shape
    if mixing == "uniform":
        maternal = rng.random((count, length), np.float32) < 0.5
    elif mixing == "one-point":
        maternal = np.arange(length) < rng.integers(1, max(length, 2), (count, 1))
    else:
        raise ValueError(f"Only real genes can mix by {mixing}.")
    return np.where(maternal, mothers, fathers)


def mutation_sites(
    shape: tuple[int, ...], chance: float | None, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the genes that mutate. The cost grows only with their number."""
    count, length = shape
    if chance is None:
        # At most 1/2, or a genome of one gene would mutate in every child.
        chance = 1 / max(length, 2)
    size = count * length
    sites = rng.choice(size, rng.binomial(size, chance), replace=False, shuffle=False)
    return np.divmod(sites, length)


def _simulated_binary_steps(shape: tuple[int, ...], rng: Generator) -> np.ndarray:
    """How far each gene moves from mother to father. Half stay; the rest land near either."""
    draws = 2 * rng.random(shape, np.float32) - 1
    spread = (1 - np.abs(draws) + 1e-12) ** np.copysign(1 / (SBX_INDEX + 1), draws)
    sides = 2 * rng.random(shape, np.float32) - 1
    return (np.abs(sides) < 0.5) * (1 + np.copysign(spread, sides)) / 2
