"""Decision variables, and a genome that repairs individuals to meet the constraints on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.errors import UserError
from evotab.experiments.optimize.formulas import Columns
from evotab.experiments.optimize.limits import Limit
from evotab.models.columns import Input, as_matrix
from evotab.search.genes import RealGenes

STEPS_IN_A_RANGE = 1000
NEWTON_STEPS, CONVERGED = 8, 1e-9
ROUNDED_IN_TURN = 12
"""Among genes linked by constraints, this many are adjusted to correct the others' rounding."""


@dataclass(frozen=True)
class Variable:
    """The values that one input may take. A category is its position in `categories`."""

    name: str
    low: float
    high: float
    step: float | None = None
    """Values are multiples of it. None for a continuous input."""
    categories: list[str] | None = None

    @classmethod
    def of(cls, column: Input) -> Self:
        if column.categories is not None:
            return cls(column.name, 0, 0).among(column.categories)
        return cls(column.name, column.low, column.high, 1.0 if column.whole else None)

    def among(self, categories: list[str]) -> Self:
        return replace(self, low=0, high=len(categories) - 1, step=1.0, categories=categories)

    def aligned_to_step(self) -> Self:
        """With both ends moved inwards to multiples of the step."""
        if self.step is None:
            return self
        step = Decimal(str(self.step))
        low = math.ceil(Decimal(str(self.low)) / step) * step
        high = math.floor(Decimal(str(self.high)) / step) * step
        if low > high:
            raise UserError(
                f"No multiple of {self.step:g} lies between {self.low:g} and {self.high:g}, the "
                f'range of "{self.name}". Give a smaller --step or a wider --range.'
            )
        return replace(self, low=float(low), high=float(high))

    @cached_property
    def resolution(self) -> float:
        """The step or, without one, a round number near a thousandth of the range."""
        if self.step is not None or self.low == self.high:
            return self.step or 1.0
        return float(f"1e{math.floor(math.log10((self.high - self.low) / STEPS_IN_A_RANGE))}")

    @cached_property
    def decimals(self) -> int:
        return -int(Decimal(str(self.resolution)).as_tuple().exponent)


@dataclass(frozen=True)
class ConditionalRange:
    """A range for `amount` that applies if `cause` is (`among`) or is not one of `values`."""

    text: str
    cause: str
    values: tuple[float, ...]
    among: bool
    amount: str
    low: float
    high: float

    @property
    def names(self) -> tuple[str, ...]:
        return self.cause, self.amount

    def applies(self, causes: np.ndarray) -> np.ndarray:
        return np.isin(causes, self.values) == self.among

    def violation(self, columns: Columns) -> np.ndarray:
        amounts = columns[self.amount]
        outside = np.abs(amounts - amounts.clip(self.low, self.high))
        return outside * self.applies(columns[self.cause])


class VariableGenome:
    """genes: (individuals, variables). Each is on its steps and, if possible, within `limits`.

    A random point never meets an equality such as a + b + c = 1, so points are projected onto it.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        limits: Sequence[Limit],
        conditionals: Sequence[ConditionalRange],
    ) -> None:
        self.variables, self.conditionals = variables, conditionals
        self.names = [variable.name for variable in variables]
        self.low = np.array([variable.low for variable in variables], dtype=float)
        self.high = np.array([variable.high for variable in variables], dtype=float)
        self.resolutions = np.array([variable.resolution for variable in variables])
        self._tens = 10.0 ** np.array([variable.decimals for variable in variables])
        self.text = np.array([variable.categories is not None for variable in variables])
        free = np.flatnonzero(self.high > self.low)
        self._real = RealGenes(self.low, self.high, mutation=1 / max(len(free), 2))
        self._places = {name: place for place, name in enumerate(self.names)}
        # The coarsest come first, so that finer ones can make up for their rounding.
        order = sorted(
            free.tolist(), key=lambda i: (variables[i].step is None, -variables[i].resolution)
        )
        self._linked = [
            ([place for place in order if self.names[place] in names], group)
            for names, group in _connected(limits)
        ]

    def frame(self, genes: np.ndarray) -> pd.DataFrame:
        """The individuals as rows of inputs."""
        frame = pd.DataFrame(genes, columns=self.names)
        for place, variable in enumerate(self.variables):
            if variable.categories is not None:
                codes = genes[:, place].astype(int)
                frame[variable.name] = pd.Categorical.from_codes(codes, variable.categories)
        return frame

    def genes(self, frame: pd.DataFrame) -> np.ndarray:
        """Those rows of inputs that have no blank and no category that is ruled out."""
        genes = as_matrix(frame, {one.name: one.categories for one in self.variables})
        return genes[np.isfinite(genes).all(axis=1) & (genes[:, self.text] >= 0).all(axis=1)]

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        # Half a step beyond each end makes the ends as likely as the other steps.
        wider = RealGenes(self.low - self.resolutions / 2, self.high + self.resolutions / 2)
        return self.repair(wider.sample(count, rng))

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        """The children are repaired when they mutate."""
        return self._real.crossover(mothers, fathers, rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        moves = self._real.mutate(genes, rng) - genes
        mutants = genes + np.sign(moves) * np.maximum(np.abs(moves), self.resolutions)
        rows, places = np.nonzero((moves != 0) & self.text)
        mutants[rows, places] = rng.integers(self.high[places].astype(int) + 1)
        return self.repair(mutants)

    def repair(self, genes: np.ndarray) -> np.ndarray:
        genes = self._real.clip(genes)
        bounds = self._bounds(genes)
        genes = genes.clip(*bounds)
        for places, limits in self._linked:
            for done, place in enumerate(places):
                if not done or len(places) - done <= ROUNDED_IN_TURN:
                    self._project(genes, bounds, places[done:], limits, exactly=True)
                genes[:, place] = self._round(genes, place)
        genes = self._round(genes)
        # An equality can need more decimals than a continuous input is usually given.
        for places, limits in self._linked:
            continuous = [place for place in places if self.variables[place].step is None]
            equalities = [limit for limit in limits if limit.sign == "="]
            if continuous and equalities:
                self._project(genes, bounds, continuous, equalities, exactly=False)
                for place in continuous:
                    genes[:, place] = genes[:, place].round(self.variables[place].decimals + 10)
        return self._real.clip(genes)

    def _bounds(self, genes: np.ndarray) -> np.ndarray:
        """(2, individuals, variables): lower and upper bounds, after the conditional ranges."""
        bounds = np.broadcast_to(np.array([self.low, self.high])[:, None], (2, *genes.shape))
        bounds = bounds.copy() if self.conditionals else bounds
        for rule in self.conditionals:
            cause, amount = self._places[rule.cause], self._places[rule.amount]
            rows = rule.applies(self._round(genes, cause).clip(*bounds[:, :, cause]))
            own = bounds[:, rows, amount]
            bounds[:, rows, amount] = own.clip(rule.low, rule.high).clip(*own)
        return bounds

    def _round(self, genes: np.ndarray, at: int | slice = slice(None)) -> np.ndarray:
        """Round to multiples of the resolutions, with no floating-point error in the last digit."""
        resolutions, tens = self.resolutions[at], self._tens[at]
        rounded = np.rint(np.rint(genes[:, at] / resolutions) * resolutions * tens) / tens
        # Adding zero turns -0.0 into 0.0.
        return rounded.clip(self.low[at], self.high[at]) + 0.0

    def _project(
        self,
        genes: np.ndarray,
        bounds: np.ndarray,
        movable: list[int],
        limits: Sequence[Limit],
        exactly: bool,
    ) -> None:
        """Newton's method, in place: the shortest move of those genes that meets the limits.

        `exactly` also moves individuals that are within a limit's slack.
        """
        limits = [replace(limit, slack=0) for limit in limits] if exactly else limits
        places = {name: self._places[name] for limit in limits for name in limit.names}
        nudge, widths = 1e-6, (self.high - self.low)[movable]
        nudges = np.zeros((len(movable) + 1, 1, len(self.variables)))
        nudges[np.arange(len(movable)) + 1, 0, movable] = nudge * widths
        equality = np.array([limit.sign == "=" for limit in limits])
        for _ in range(NEWTON_STEPS):
            columns = {name: genes[:, place] for name, place in places.items()}
            broken = np.stack([limit.violation(columns) > 0 for limit in limits], axis=1)
            if not (rows := np.flatnonzero(broken.any(axis=1))).size:
                return
            columns = {name: genes[rows, p] + nudges[..., p] for name, p in places.items()}
            gaps = np.nan_to_num([limit.gap(columns) for limit in limits], posinf=0, neginf=0).T
            gaps *= (broken[rows] | equality)[:, None]
            # slopes: (rows, movable, limits), with each gene scaled by its range.
            gap, slopes = gaps[:, 0], (gaps[:, 1:] - gaps[:, :1]) / nudge
            now, (low, high) = genes[rows[:, None], movable], bounds[:, rows[:, None], movable]
            moves = _shortest_moves(slopes, gap)
            blocked = ((now <= low) & (moves < 0)) | ((now >= high) & (moves > 0))
            if blocked.any():
                moves = _shortest_moves(slopes * ~blocked[..., None], gap)
            moved = np.clip(now + moves * widths, low, high)
            genes[rows[:, None], movable] = moved
            if (np.abs(moved - now) <= CONVERGED * widths).all():
                return


def _connected(limits: Sequence[Limit]) -> list[tuple[set[str], list[Limit]]]:
    """The limits in groups that share no column, each with its columns."""
    groups: list[tuple[set[str], list[Limit]]] = []
    for limit in limits:
        joined = [group for group in groups if not group[0].isdisjoint(limit.names)]
        names = set(limit.names).union(*(names for names, _ in joined))
        groups = [group for group in groups if group[0].isdisjoint(names)]
        groups.append((names, [*(one for _, group in joined for one in group), limit]))
    return groups


def _shortest_moves(slopes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """slopes: (rows, genes, limits); gaps: (rows, limits). Returns (rows, genes)."""
    lengths = np.linalg.norm(slopes, axis=1)
    lengths[lengths == 0] = 1
    normals = slopes / lengths[:, None]
    # The small ridge copes with limits that say the same, or that no gene can move.
    overlaps = normals.mT @ normals + 1e-9 * np.eye(gaps.shape[1])
    return np.nan_to_num(-normals @ np.linalg.solve(overlaps, (gaps / lengths)[..., None]))[..., 0]
