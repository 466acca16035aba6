"""The search, on exact functions whose optimum or front is known."""

import itertools

import numpy as np
import pandas as pd
import pytest

from evotab.data.dataset import Dataset
from evotab.errors import UserError
from evotab.evaluation.quadratic import Quadratic
from evotab.experiments.optimize.distances import DISTANCE, NEAREST
from evotab.experiments.optimize.question import Question
from evotab.experiments.optimize.suggestions import suggest
from evotab.experiments.optimize.ties.mixtures import find_mixtures
from evotab.fitted import FittedModel
from evotab.models.columns import Input, ReadOptions, Target
from evotab.models.saved import SavedModel, open_model, save_model


class Exact(FittedModel):
    """A fitted record that has learnt its functions perfectly."""

    def __init__(self, functions):
        self.functions = functions

    def predict(self, frame):
        return np.column_stack([np.asarray(function(frame), float) for function in self.functions])


def ask(real, functions, skill=0.9, seed=0, **question):
    model = SavedModel(
        family="networks",
        inputs=[Input.of(column) for _, column in real.items()],
        targets=[Target(name=name, skill=skill, margin=0.5) for name in functions],
        level=0.9,
        fitted=Exact(functions.values()),
    )
    found = suggest([model], real, Question(**question), np.random.default_rng(seed))
    return found.table, " ".join(found.notes)


def box(names, low, high, rows=40):
    values = np.random.default_rng(1).uniform(low, high, (rows, len(names)))
    values[:2] = [[low], [high]]
    return pd.DataFrame(values, columns=list(names))


def factorial(**levels):
    return pd.DataFrame(itertools.product(*levels.values()), columns=list(levels))


def test_it_finds_the_global_minimum_among_many_local_ones():
    def rastrigin(rows):
        x = rows.to_numpy() - 1.25
        return (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1)

    table, _ = ask(box("abcd", -5.12, 5.12), {"y": rastrigin}, minimize=["y"])
    assert table[list("abcd")].to_numpy() == pytest.approx(1.25, abs=0.011)
    assert table["y (90% high)"][0] - table["y (90% low)"][0] == pytest.approx(1)


def test_it_sets_every_one_of_many_inputs():
    names = [f"x{number}" for number in range(600)]
    best = np.random.default_rng(0).uniform(-0.5, 1.5, len(names))
    distance = {"y": lambda rows: ((rows.to_numpy() - best) ** 2).sum(axis=1)}
    table, _ = ask(box(names, 0, 1), distance, minimize=["y"])
    assert np.abs(table[names].to_numpy()[0] - best.clip(0, 1)).max() < 0.1


def test_it_stays_in_the_range_of_the_table_unless_told_otherwise():
    real, rising = box("ab", 0.123456, 2.34567), {"y": lambda rows: rows.a - rows.b}
    table, _ = ask(real, rising, maximize=["Y "])
    assert (table.a[0], table.b[0]) == (real.a.max(), real.b.min())
    table, _ = ask(real, rising, maximize=["y"], ranges=["a=:5"], fixed=["b=-1"])
    assert (table.a[0], table.b[0]) == (5, -1)
    assert table.warnings[0] == "out of range: a, b; far from real rows"
    with pytest.raises(UserError, match=r'No setting was found that meets "a>=3".*--range'):
        ask(real, rising, maximize=["y"], limits=["a>=3", "b<2"])


def test_a_linear_programme_gets_its_vertex():
    limits = ["a + b <= 4", "a + 3*b <= 6", "c >= a/2"]
    profit = {"y": lambda rows: 3 * rows.a + 5 * rows.b - rows.c}
    table, _ = ask(box("abc", 0, 10), profit, maximize=["y"], limits=limits)
    assert table.loc[0, ["a", "b", "c"]].tolist() == pytest.approx([3, 1, 1.5], abs=0.02)


@pytest.mark.parametrize("seed", range(2))
def test_every_row_meets_every_limit(seed):
    rng = np.random.default_rng(seed)
    real = box("abcd", 0, 10).assign(n=rng.integers(1, 9, 40), kind=rng.choice(list("PQR"), 40))
    best, total = rng.uniform(0, 10, 4), round(rng.uniform(9, 14), 5)
    functions = {
        "y": lambda rows: ((rows[list("abcd")] - best) ** 2).sum(axis=1) + (rows.n - 3.4) ** 2,
        "z": lambda rows: rows.d + (rows.kind == "P"),
    }
    limits = [f"a+b+c={total}", "c/b==0.7", "2<z<=6", "n+d>=7", "kind!=q", "n!=3"]
    table, _ = ask(real, functions, minimize=["y"], limits=limits, steps=["d=0.25"], count=3)
    assert len(table) == 3 and table["y (predicted)"].is_monotonic_increasing
    assert (table.a + table.b + table.c).to_numpy() == pytest.approx(total, abs=1e-9)
    assert (table.c / table.b).to_numpy() == pytest.approx(0.7, abs=1e-9)
    assert functions["z"](table).between(2, 6, "right").all() and (table.n + table.d >= 7).all()
    assert table.n.dtype == "int64" and 3 not in set(table.n) and "Q" not in set(table.kind)
    assert (table.d % 0.25 == 0).all()


def test_a_mixture_gets_the_optimum_that_lagrange_gives():
    best = np.array([0.5, 0.4, 0.3, 0.2, 0.1])
    distance = {"y": lambda rows: ((rows - best) ** 2).sum(axis=1)}
    table, _ = ask(box("abcde", 0, 1), distance, minimize=["y"], limits=["a+b+c+d+e=1"])
    assert table[list("abcde")].to_numpy()[0] == pytest.approx(best - 0.1, abs=0.004)


@pytest.mark.parametrize("total", [1, 100])
def test_a_mixture_in_whole_per_cents_keeps_its_total(total):
    shares = np.random.default_rng(0).dirichlet([2] * 4, 30).round(2) * total
    real = pd.DataFrame(shares.round(2), columns=list("abcd"))
    table, _ = ask(real, {"y": lambda rows: rows.sum(axis=1) + rows.d}, maximize=["y"])
    assert table[list("abcd")].sum(axis=1)[0] == pytest.approx(total)


def test_a_saved_quadratic_gives_the_optimum_of_a_box_behnken_design(tmp_path):
    real = factorial(a=[-1.0, 0, 1], b=[-1.0, 0, 1], c=[-1.0, 0, 1])
    real = real[(real == 0).sum(axis=1).isin([1, 3])].reset_index(drop=True)
    y = 80 - ((real - [0.3, -0.2, 0.5]) ** 2).sum(axis=1)
    dataset = Dataset(real, y.to_frame("y"), rows := np.arange(len(real)))
    fitted = Quadratic.fit(dataset, rows)
    save_model(tmp_path / "m.json", fitted, dataset, [Target(name="y")], 0.9, ReadOptions())
    question, rng = Question(maximize=["y"]), np.random.default_rng(0)
    best = suggest([open_model(tmp_path / "m.json")], real, question, rng).table.iloc[0]
    assert best.iloc[:4].tolist() == pytest.approx([0.3, -0.2, 0.5, 80], abs=0.003)


def test_goals_that_agree_do_not_repeat_one_setting():
    goals = {"y": lambda rows: (rows.a - 5) ** 2, "z": lambda rows: (rows.a - 5.03) ** 2}
    table, _ = ask(box("a", 0, 10), goals, minimize=["y", "z"], count=4)
    assert len(table) == 4 and np.diff(np.sort(table.a)).min() > 0.1


def test_count_gives_the_best_untried_settings_on_the_steps_as_brute_force_does():
    real = factorial(a=[20.0, 50.0, 80.0], n=[1.0, 3.0, 6.0], kind=["P", "Q"])

    def height(rows):
        return -(((rows.a - 52) / 10) ** 2) - (rows.n - 3.3) ** 2 + 0.7 * (rows.kind == "Q")

    grid = factorial(a=np.arange(20.0, 81, 10), n=np.arange(1.0, 7), kind=["P", "Q"])
    untried = pd.concat([grid, real]).drop_duplicates(keep=False)
    table, _ = ask(real, {"y": height}, maximize=["y"], steps=["a=10"], count=12)
    assert table["y (predicted)"].tolist() == pytest.approx(height(untried).nlargest(12).tolist())
    table, notes = ask(real, {"y": height}, maximize=["y"], steps=["a=10"], count=100)
    assert len(table.drop_duplicates(["a", "n", "kind"])) == len(table) == len(untried)
    assert f"Only {len(untried)} of 100" in notes
    table, _ = ask(real, {"y": height}, maximize=["y"], steps=["a=10"])
    assert table.loc[0, ["a", "n", "kind", DISTANCE, "warnings"]].tolist() == [
        50,
        3,
        "Q",
        0,
        "tried",
    ]
    with pytest.raises(UserError, match="No untried setting"):
        ask(real, {"y": height}, maximize=["y"], fixed=["a=50", "n=3"], count=1)


def test_suggestions_are_not_near_copies_and_coded_levels_are_continuous():
    real = factorial(a=[-1.0, 0.0, 1.0], b=[-1.0, 0.0, 1.0])
    bowl = {"y": lambda rows: (rows.a - 0.4) ** 2 + (rows.b + 0.3) ** 2}
    table, _ = ask(real, bowl, minimize=["y"], count=6)
    points = table[["a", "b"]].to_numpy()
    assert points[0] == pytest.approx([0.4, -0.3], abs=0.003)
    assert min(np.abs(p - q).max() for p, q in itertools.combinations(points, 2)) > 0.099
    assert table["y (predicted)"].max() < 0.05
    assert table[DISTANCE][0] == pytest.approx(0.25, abs=0.003)
    assert real.loc[table[NEAREST][0]].tolist() == [0, 0]


@pytest.mark.parametrize("steps", [[], ["a=1", "idle=1"]])
def test_suggestions_differ_in_an_input_that_matters(steps):
    real = box(["a", "idle"], 0, 10).assign(kind=["P", "Q"] * 20)
    peak = {"y": lambda rows: (rows.a - 5) ** 2 + 0.01 * rows.idle}
    table, _ = ask(real, peak, minimize=["y"], steps=steps, count=5)
    assert np.diff(np.sort(table.a)).min() > 0.49 and table.a[0] == pytest.approx(5, abs=0.02)


def test_an_input_that_moves_only_a_limited_target_matters():
    functions = {"y": lambda rows: rows.a, "z": lambda rows: rows.b}
    table, _ = ask(box("ab", 0, 10), functions, maximize=["y"], limits=["z<8"], count=3)
    assert (table.a > 9.9).all() and np.diff(np.sort(table.b)).min() > 0.49


def test_within_keeps_near_real_rows():
    real = pd.DataFrame({"a": np.linspace(0, 1, 21), "b": np.linspace(0, -1, 21)})
    height = {"y": lambda rows: np.minimum(rows.a, rows.b + 1)}
    table, notes = ask(real, height, maximize=["y"], untied=["b"])
    assert table[DISTANCE][0] == pytest.approx(0.5**0.5) and "--within 0.071" in notes
    table, _ = ask(real, height, maximize=["y"], untied=["b"], within=0.1)
    assert table[DISTANCE][0] <= 0.1
    assert table["y (predicted)"][0] == pytest.approx(0.5 + 0.1 / 2**0.5, abs=0.002)


def test_an_aim_is_met_or_said_to_be_out_of_reach():
    real, product = box("ab", 1, 5), {"y": lambda rows: rows.a * rows.b}
    table, notes = ask(real, product, aims=["y=7.7"], count=2)
    assert table["y (predicted)"].to_numpy() == pytest.approx(7.7, abs=0.01)
    assert "No setting" not in notes
    assert (
        'No setting reached "y=40". The nearest gives 25.' in ask(real, product, aims=["y=40"])[1]
    )


def test_it_finds_the_front_of_zdt1():
    def second(rows):
        g = 1 + 9 * rows[list("bcde")].mean(axis=1)
        return g * (1 - np.sqrt(rows.a / g))

    functions = {"f": lambda rows: -rows.a, "g": second}
    table, _ = ask(box("abcde", 0, 1), functions, maximize=["f"], minimize=["g"], count=15)
    assert len(table) == 15
    assert table["g (predicted)"].to_numpy() == pytest.approx(1 - np.sqrt(table.a), abs=0.02)
    assert table.a.min() < 0.01 and table.a.max() > 0.99 and np.diff(np.sort(table.a)).max() < 0.2
    # a + 1 - √a is least there.
    assert table.a[0] == pytest.approx(0.25, abs=0.03)


def test_goals_that_agree_give_one_row_unless_more_are_asked_for():
    real, both = box("ab", 0, 1), {"y": lambda rows: rows.a + rows.b}
    assert len(ask(real, both, maximize=["y", "2*a+b"])[0]) == 1
    table, notes = ask(real, both, minimize=["y", "2*a+b"], count=4)
    assert len(table.drop_duplicates(["a", "b"])) == 4 and "behind" in notes
    assert table["2*a+b"].to_numpy() == pytest.approx(2 * table.a + table.b)


def test_limits_that_clash_are_named():
    with pytest.raises(UserError, match=r'meets "y>=1\.5" along with the other'):
        ask(
            box("ab", 0, 1), {"y": lambda r: r.a + r.b}, maximize=["y"], limits=["a+b<=1", "y>=1.5"]
        )


@pytest.mark.parametrize(("skill", "said"), [(0.1, "barely beats"), (-0.2, "no better than")])
def test_a_weak_model_is_warned_of(skill, said):
    assert said in ask(box("a", 0, 1), {"y": lambda rows: rows.a}, skill, maximize=["y"])[1]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ({"maximize": []}, "Give a goal"),
        ({"maximize": ["yeild"]}, 'Did you mean "Yield"'),
        ({"minimize": ["yield"]}, "two goals"),
        ({"maximize": ["kind"]}, "holds categories"),
        ({"limits": ["a"]}, "Write a comparison"),
        ({"limits": ["a<="]}, "Write a comparison"),
        ({"limits": ["1<2"]}, "two numbers"),
        ({"limits": ["NH3-N+a<2"]}, "backticks: `NH3-N`"),
        ({"limits": ["2a<1"]}, r"as 2\*a"),
        ({"limits": ["a<1,a>0"]}, "one limit in each"),
        ({"limits": ["a+*a<2"]}, "Cannot read"),
        ({"limits": ["a(2)<2"]}, "Cannot read"),
        ({"limits": ["print(1)<2"]}, 'no column "print"'),
        ({"limits": ["Yield=3"]}, "--aim"),
        ({"limits": ["kind=R"]}, 'never had "R"'),
        ({"limits": ["kind=P", "kind=Q"]}, "rule out every"),
        ({"limits": ["a=0.2", "a=0.3"]}, "No setting was found"),
        ({"limits": ["a/0<1"]}, "No setting was found"),
        ({"fixed": ["Yield=3"]}, "needs an input"),
        ({"fixed": ["a=nan"]}, "not a number"),
        ({"steps": ["a=0"]}, "above 0"),
        ({"steps": ["a=5"]}, "No multiple of 5"),
        ({"steps": ["kind=1"]}, "does not apply"),
        ({"ranges": ["a=3:2"]}, "backwards"),
        ({"ranges": ["a=-1e308:1e308"]}, "too wide"),
        ({"ranges": ["a=3"]}, "Cannot read --range"),
        ({"aims": ["Yield"]}, "Cannot read the aim"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(question, said):
    real = box(["a", "NH3-N"], 0.1, 0.9).assign(kind=["P", "Q"] * 20)
    with pytest.raises(UserError, match=said):
        ask(real, {"Yield": lambda rows: rows.a}, **{"maximize": ["Yield"]} | question)


@pytest.mark.parametrize("seed", range(5))
def test_mixtures_are_found_beside_other_inputs_and_nowhere_else(seed):
    rng = np.random.default_rng(seed)
    parts = (100 * rng.dirichlet([8, 4, 1], 30)).round(1), rng.dirichlet([1, 1], 30)
    others = rng.uniform(0, [1000, 1, 0.001], (30, 3))
    table = pd.DataFrame(np.hstack([*parts, others]), columns=list("abcdefgh"))
    assert find_mixtures(table) == pytest.approx({("a", "b", "c"): 100, ("d", "e"): 1})
    assert not find_mixtures(table[list("acdfgh")].assign(twin=2 * table.f, flip=3 - 2 * table.g))


def mixes(rows=60):
    """w/c, binder and K follow from the rest, and Dose is 0 just where there is no catalyst."""
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.uniform([140, 250, 0, 20], [220, 500, 99, 80], (rows, 4)).round(1))
    real.columns = ["water", "cement", "slag", "C"]
    return real.assign(
        binder=(real.cement + real.slag).round(1),
        ratio=(real.water / (real.cement + real.slag)).round(3),
        K=real.C + 273.15,
        catalyst=(catalyst := rng.choice(["none", "Pd", "Ni"], rows)),
        dose=rng.uniform(1, 5, rows).round(2) * (catalyst != "none"),
    )


# Each tied input pulls against those that it follows from.
TORN = {
    "y": lambda r: r.water / 80 - 3 * r.ratio - r.cement / 250 + (r.C - r.K / 2) / 60 + r.dose / 5,
    "z": lambda r: r.binder / 300 + r.dose + 9 * (r.catalyst != "none"),
}


@pytest.mark.parametrize(
    "question",
    [
        {"count": 4},
        {"minimize": ["z"]},
        {"fixed": ["ratio=0.4", "catalyst=none"], "count": 2},
        {"fixed": ["water=300", "cement=250", "slag=0", "dose=0.2"]},
        {"fixed": ["dose=0"], "ranges": ["C=100:120"]},
        {"fixed": ["K=400"], "ranges": ["dose=0:0.5"]},
        {"steps": ["water=5", "cement=10", "slag=5", "C=5", "dose=2"], "count": 3},
        {"steps": ["ratio=0.05", "binder=25", "water=1"], "count": 3},
        {"limits": ["ratio>=0.5", "cement+water<=480", "z<5"]},
    ],
    ids=lambda question: " ".join(map(str, question.values())),
)
def test_tied_inputs_stay_tied(question):
    table, notes = ask(mixes(), TORN, maximize=["y"], **question)
    assert len(table) == question.get("count", len(table))
    assert np.allclose(table.binder, table.cement + table.slag, 0, 0.0501)
    assert np.allclose(table.ratio, table.water / table.binder, 0, 0.000501)
    assert np.allclose(table.K, table.C + 273.15, 0, 0.00501)
    assert ((table.dose == 0) == (table.catalyst == "none")).all()
    assert "ratio = water / binder" in notes and 'only where, catalyst is "none"' in notes


def test_the_optimum_under_ties_is_the_true_one():
    real = mixes()
    least = {"y": lambda rows: rows.dose + 2 * (rows.catalyst == "none") + rows.water - rows.cement}
    best = ask(real, least, minimize=["y"], fixed=["ratio=0.4", "slag=50"])[0].iloc[0]
    assert best.cement == pytest.approx(min(real.cement.max(), real.water.max() / 0.4 - 50), abs=1)
    assert best.dose == real.dose[real.dose > 0].min()


def test_a_clash_with_a_tie_is_refused_unless_it_is_untied():
    clash = {"maximize": ["y"], "fixed": ["C=50", "K=300"]}
    with pytest.raises(UserError, match=r'meets "K = C \+ 273.15"'):
        ask(mixes(), TORN, **clash)
    assert ask(mixes(), TORN, untied=["k"], **clash)[0].K[0] == 300


@pytest.mark.parametrize("goals", [["y"], ["y", "z"]])
def test_of_equally_good_settings_new_ones_lie_between_the_real_rows(goals):
    real = box("abc", 0, 1, rows=12)
    flat = {name: lambda rows: np.minimum(rows.a + rows.b, 0.9) for name in "yz"}
    table, _ = ask(real, flat, maximize=goals, count=5)
    assert (table["y (predicted)"] == 0.9).all() and (table[DISTANCE] > 0.15).all()
    assert not table.warnings.str.contains("far").any()
    points = table[["a", "b"]].to_numpy()
    assert min(np.abs(p - q).max() for p, q in itertools.combinations(points, 2)) > 0.045
    assert ask(real, flat, maximize=goals)[0][DISTANCE][0] < 0.002
