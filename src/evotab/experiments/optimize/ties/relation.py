"""A formula that gives one input from others."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from evotab.experiments.optimize.formulas import Columns

Term = tuple[str, ...]
"""A product of columns. The empty product is 1."""
Sum = Mapping[Term, float]
"""Each term's coefficient."""


@dataclass(frozen=True)
class Relation:
    """column = top / bottom. With `logs`, both read the columns' logarithms."""

    column: str
    top: Sum
    bottom: Sum
    logs: bool = False
    power: bool = False
    """Whether it gives the column's logarithm, which with `logs` makes it a product of powers."""

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in (*self.top, *self.bottom) for name in term))

    @property
    def names(self) -> tuple[str, ...]:
        return (self.column, *self.sources)

    @property
    def is_linear(self) -> bool:
        return not self.logs and not any(self.bottom) and max(map(len, self.top)) == 1

    @cached_property
    def fitted_numbers(self) -> int:
        """How many of its coefficients are not powers of ten."""
        numbers = [np.exp(c) if self.power and not term else c for term, c in self.top.items()]
        exponents = np.log10(np.abs([*numbers, *self.bottom.values()]))
        return int(np.sum(np.abs(exponents - exponents.round()) > 1e-9))

    def value(self, columns: Columns) -> np.ndarray:
        read = {name: np.log(columns[name]) for name in self.sources} if self.logs else columns
        top, bottom = (
            np.asarray(sum(c * prod(read[name] for name in term) for term, c in part.items()))
            for part in (self.top, self.bottom)
        )
        return np.exp(top / bottom) if self.power else top / bottom

    def __str__(self) -> str:
        return f"{_named(self.column)} = {self._product() if self.power else self._quotient()}"

    def _product(self) -> str:
        powers = sorted(((t[0], c) for t, c in self.top.items() if t), key=lambda one: one[1] < 0)
        text = f"{np.exp(self.top.get((), 0)):g}"
        for name, power in powers:
            text += f" {'/' if power < 0 else '*'} {_named(name)}"
            text += f"^{abs(power):g}" if abs(power) != 1 else ""
        return text.removeprefix("1 * ")

    def _quotient(self) -> str:
        top, bottom = self._sum(self.top), self._sum(self.bottom)
        if bottom == "1":
            return top
        top = f"({top})" if len(self.top) > 1 else top
        return f"{top} / ({bottom})" if len(self.bottom) > 1 else f"{top} / {bottom}"

    def _sum(self, terms: Sum) -> str:
        text = ""
        for term, coefficient in sorted(terms.items(), key=lambda one: one[1] < 0):
            factors = [f"ln({name})" if self.logs else name for name in map(_named, term)]
            product = " * ".join([f"{abs(coefficient):g}", *factors]).removeprefix("1 * ")
            text += f" {'-' if coefficient < 0 else '+'} {product}"
        return text.removeprefix(" + ").strip()


def _named(name: str) -> str:
    return f"`{name}`" if set(name) & set("+-*/^()") else name
