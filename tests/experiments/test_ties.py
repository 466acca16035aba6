"""Ties are found where a table was built with them, and nowhere else."""

import itertools

import numpy as np
import pandas as pd
import pytest

from evotab.experiments.optimize.ties.finding import find_relations
from evotab.experiments.optimize.ties.switches import find_switches


def independent(rows, seed, others=2):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform([140, 250, 5, -2], [220, 500, 200, 2], (rows, 4)).round(1))
    table.columns = list("wcsu")
    table.loc[::4, "s"] = 0
    return table.join(pd.DataFrame(rng.uniform(1, 9, (rows, others)).round(2)).add_prefix("x"))


def found(table):
    return sorted(map(str, find_relations(table)))


@pytest.mark.parametrize("rows", [16, 400])
@pytest.mark.parametrize(
    ("formula", "decimals"),
    [
        ("w / c", 2),
        ("w / c", 16),
        ("s / c", 3),
        ("w / (c + s)", 3),
        ("100 * s / (c + s)", 1),
        ("w * u", 1),
        ("w * c", 0),
        ("c + s", 1),
        ("c - w", 0),
        ("w + 273.15", 2),
        ("10000 * c / w^2", 1),
    ],
)
def test_a_rounded_formula_is_found_as_it_was_written(formula, decimals, rows):
    table = independent(rows, seed=0)
    table["z"] = table.eval(formula.replace("^", "**")).round(decimals)
    assert found(table) == [f"z = {formula}"]


def test_a_formula_is_found_in_significant_digits_among_blanks_and_many_columns():
    table = independent(60, seed=0, others=300)
    table["z"] = (table.w * table.c).map("{:.3g}".format).astype(float)
    assert found(table.mask(np.random.default_rng(0).random(table.shape) < 0.03)) == ["z = w * c"]


def test_ties_that_share_columns_are_each_found_once():
    table = independent(50, seed=0)
    table = table.assign(b=table.c + table.s, kg=table.w / 1000, lb=(table.w / 453.6).round(4))
    relations = find_relations(table.assign(z=(table.w / table.b).round(3)))
    assert len(relations) == 4
    assert {name for one in relations for name in one.names} == {*"wcsbz", "kg", "lb"}


def test_a_ratio_of_designed_factors_is_found():
    table = pd.DataFrame(itertools.product([160, 180], [300, 350, 400], [1, 2]), columns=[*"wct"])
    assert found(table.assign(z=(table.w / table.c).round(2))) == ["z = w / c"]


def test_a_close_correlation_is_no_tie():
    table, noise = independent(200, seed=0), np.random.default_rng(1).normal(size=(2, 200))
    assert not found(
        table.assign(z=(table.c + noise[0]).round(1), y=(table.w / table.c + noise[1] / 99))
    )


@pytest.mark.parametrize("seed", range(20))
def test_small_tables_of_independent_inputs_have_no_tie(seed):
    table = independent(5 + seed % 8, seed)
    rng = np.random.default_rng(seed + 100)
    table[["k", "m", "n"]] = rng.integers(0, [2, 3, 9], (len(table), 3))
    table["kind"] = rng.choice(["A", "B", "C"], len(table))
    # Measuring the same few specimens again adds no evidence.
    repeated = pd.concat([table.assign(time=time) for time in (1, 2, 5, 9)])
    assert not found(table) and not find_switches(table) and not found(repeated)


def cube(factors, levels=(-1, 1)):
    return np.array(list(itertools.product(levels, repeat=factors)), dtype=float)


@pytest.mark.parametrize(
    "design",
    [
        np.c_[cube(2), cube(2).prod(axis=1)],
        np.c_[cube(3), cube(3)[:, :2].prod(axis=1), cube(3).prod(axis=1)],
        np.r_[cube(3), 1.682 * np.eye(3), -1.682 * np.eye(3)],
        cube(3, (-1, 0, 1))[(cube(3, (-1, 0, 1)) == 0).sum(axis=1) == 1],
        np.c_[cube(2, range(3)), cube(2, range(3)) @ [[1, 1], [1, 2]] % 3] - 1,
    ],
    ids=["half fraction", "quarter fraction", "central composite", "Box-Behnken", "L9"],
)
def test_a_designs_factors_are_free(design):
    coded = np.r_[design, np.zeros((3, design.shape[1]))]
    for levels in (coded, coded - coded.min(), 10 * (coded + 3) * np.arange(1, coded.shape[1] + 1)):
        table = pd.DataFrame(levels).add_prefix("x")
        crossed = pd.concat([table.assign(time=time) for time in (1, 2, 5)])
        assert not found(table) and not found(crossed) and not find_switches(table)


@pytest.mark.parametrize(
    ("zeros", "expected"),
    [
        (lambda t: t.kind == "A", ("kind", ("A",), True, True)),
        (lambda t: t.kind != "C", ("kind", ("A", "B"), True, True)),
        (lambda t: (t.kind == "A") | (t.index % 7 == 0), ("kind", ("A",), True, False)),
        (lambda t: (t.kind == "A") & (t.index > 20), ("kind", ("A",), False, True)),
        (lambda t: t.s == 0, ("s", (None,), True, True)),
    ],
)
def test_an_amount_that_another_input_switches_is_found(zeros, expected):
    table = independent(60, seed=0).assign(kind=["A", "B", "C"] * 20)
    switches = find_switches(table.assign(dose=table.x0.mask(zeros(table), 0)))
    own = [(one.cause, one.off, one.always, one.only) for one in switches if one.amount == "dose"]
    assert own == [expected]


def test_one_control_is_enough_only_if_its_name_says_so():
    table = pd.DataFrame({"dose": range(10), "kind": ["None", *["Pd", "Ni", "Pt"] * 3]})
    assert find_switches(table) and not find_switches(table.replace("None", "Cu"))
