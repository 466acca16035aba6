"""The settings that the search may try: a genome whose every individual is one of them."""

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
NEWTON_STEPS, SETTLED = 8, 1e-9
ROUNDED_IN_TURN = 12
"""Of the genes that limits link, so many make up for the rounding of the others."""


@dataclass(frozen=True)
class Lever:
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

    def on_its_steps(self) -> Self:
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
    def grain(self) -> float:
        """The step or, without one, a round number near a thousandth of the range."""
        if self.step is not None or self.low == self.high:
            return self.step or 1.0
        return float(f"1e{math.floor(math.log10((self.high - self.low) / STEPS_IN_A_RANGE))}")

    @cached_property
    def decimals(self) -> int:
        return -int(Decimal(str(self.grain)).as_tuple().exponent)


@dataclass(frozen=True)
class Gate:
    """A narrower range for `amount`, while `cause` has one of some values, or while it has none."""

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

    def breach(self, columns: Columns) -> np.ndarray:
        amounts = columns[self.amount]
        outside = np.abs(amounts - amounts.clip(self.low, self.high))
        return outside * self.applies(columns[self.cause])


class Levers:
    """genes: (individuals, levers). Each is on its steps and, where that can be, within `limits`.

    Chance alone would never hit a limit such as a + b + c = 1, so individuals are moved onto it.
    """

    def __init__(
        self, levers: Sequence[Lever], limits: Sequence[Limit], gates: Sequence[Gate]
    ) -> None:
        self.levers, self.gates = levers, gates
        self.names = [lever.name for lever in levers]
        self.low = np.array([lever.low for lever in levers], dtype=float)
        self.high = np.array([lever.high for lever in levers], dtype=float)
        self.grains = np.array([lever.grain for lever in levers])
        self._tens = 10.0 ** np.array([lever.decimals for lever in levers])
        self.text = np.array([lever.categories is not None for lever in levers])
        free = np.flatnonzero(self.high > self.low)
        self._real = RealGenes(self.low, self.high, mutation=1 / max(len(free), 2))
        self._places = {name: place for place, name in enumerate(self.names)}
        # The coarsest come first, so that finer ones can make up for their rounding.
        order = sorted(free.tolist(), key=lambda i: (levers[i].step is None, -levers[i].grain))
        self._linked = [
            ([place for place in order if self.names[place] in names], group)
            for names, group in _connected(limits)
        ]

    def frame(self, genes: np.ndarray) -> pd.DataFrame:
        """The individuals as rows of inputs."""
        frame = pd.DataFrame(genes, columns=self.names)
        for place, lever in enumerate(self.levers):
            if lever.categories is not None:
                codes = genes[:, place].astype(int)
                frame[lever.name] = pd.Categorical.from_codes(codes, lever.categories)
        return frame

    def genes(self, frame: pd.DataFrame) -> np.ndarray:
        """Those rows of inputs that have no blank and no category that is ruled out."""
        genes = as_matrix(frame, {lever.name: lever.categories for lever in self.levers})
        return genes[np.isfinite(genes).all(axis=1) & (genes[:, self.text] >= 0).all(axis=1)]

    def sample(self, count: int, rng: Generator) -> np.ndarray:
        # Half a step beyond each end gives the ends their fair share.
        wider = RealGenes(self.low - self.grains / 2, self.high + self.grains / 2)
        return self.repair(wider.sample(count, rng))

    def crossover(self, mothers: np.ndarray, fathers: np.ndarray, rng: Generator) -> np.ndarray:
        """The children are repaired when they mutate."""
        return self._real.crossover(mothers, fathers, rng)

    def mutate(self, genes: np.ndarray, rng: Generator) -> np.ndarray:
        moves = self._real.mutate(genes, rng) - genes
        mutants = genes + np.sign(moves) * np.maximum(np.abs(moves), self.grains)
        rows, places = np.nonzero((moves != 0) & self.text)
        mutants[rows, places] = rng.integers(self.high[places].astype(int) + 1)
        return self.repair(mutants)

    def repair(self, genes: np.ndarray) -> np.ndarray:
        genes = self._real.clip(genes)
        ends = self._ends(genes)
        genes = genes.clip(*ends)
        for places, limits in self._linked:
            for done, place in enumerate(places):
                if not done or len(places) - done <= ROUNDED_IN_TURN:
                    self._project(genes, ends, places[done:], limits, exactly=True)
                genes[:, place] = self._snap(genes, place)
        genes = self._snap(genes)
        # An equality can need more decimals than a continuous input is usually given.
        for places, limits in self._linked:
            continuous = [place for place in places if self.levers[place].step is None]
            equalities = [limit for limit in limits if limit.sign == "="]
            if continuous and equalities:
                self._project(genes, ends, continuous, equalities, exactly=False)
                for place in continuous:
                    genes[:, place] = genes[:, place].round(self.levers[place].decimals + 10)
        return self._real.clip(genes)

    def _ends(self, genes: np.ndarray) -> np.ndarray:
        """(2, individuals, levers): the low and high ends of each one's ranges, under the gates."""
        ends = np.broadcast_to(np.array([self.low, self.high])[:, None], (2, *genes.shape))
        ends = ends.copy() if self.gates else ends
        for gate in self.gates:
            cause, amount = self._places[gate.cause], self._places[gate.amount]
            rows = gate.applies(self._snap(genes, cause).clip(*ends[:, :, cause]))
            own = ends[:, rows, amount]
            ends[:, rows, amount] = own.clip(gate.low, gate.high).clip(*own)
        return ends

    def _snap(self, genes: np.ndarray, at: int | slice = slice(None)) -> np.ndarray:
        """Those genes at the nearest multiples of their grains, with no stray last digit."""
        grains, tens = self.grains[at], self._tens[at]
        snapped = np.rint(np.rint(genes[:, at] / grains) * grains * tens) / tens
        # Adding zero turns -0.0 into 0.0.
        return snapped.clip(self.low[at], self.high[at]) + 0.0

    def _project(
        self,
        genes: np.ndarray,
        ends: np.ndarray,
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
        nudges = np.zeros((len(movable) + 1, 1, len(self.levers)))
        nudges[np.arange(len(movable)) + 1, 0, movable] = nudge * widths
        equality = np.array([limit.sign == "=" for limit in limits])
        for _ in range(NEWTON_STEPS):
            columns = {name: genes[:, place] for name, place in places.items()}
            broken = np.stack([limit.breach(columns) > 0 for limit in limits], axis=1)
            if not (rows := np.flatnonzero(broken.any(axis=1))).size:
                return
            columns = {name: genes[rows, p] + nudges[..., p] for name, p in places.items()}
            gaps = np.nan_to_num([limit.gap(columns) for limit in limits], posinf=0, neginf=0).T
            gaps *= (broken[rows] | equality)[:, None]
            # slopes: (rows, movable, limits), against each gene's share of its range.
            gap, slopes = gaps[:, 0], (gaps[:, 1:] - gaps[:, :1]) / nudge
            now, (low, high) = genes[rows[:, None], movable], ends[:, rows[:, None], movable]
            moves = _shortest_moves(slopes, gap)
            blocked = ((now <= low) & (moves < 0)) | ((now >= high) & (moves > 0))
            if blocked.any():
                moves = _shortest_moves(slopes * ~blocked[..., None], gap)
            moved = np.clip(now + moves * widths, low, high)
            genes[rows[:, None], movable] = moved
            if (np.abs(moved - now) <= SETTLED * widths).all():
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
