"""Which rows stay together, as the `prepare` stage and the estimators find them."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from evotab.data.averaging import replicate_means
from evotab.data.dataset import Dataset
from evotab.data.groups import find_groups, groups_for_fit
from evotab.data.preparation import prepare
from evotab.data.protocol import make_protocol
from evotab.data.settings import Splitting, TableSettings
from evotab.data.splits import Split, inner_split

CASES, RESOURCES = Path(__file__).parents[1] / "cases", Path(__file__).parents[2] / "resources"


def specimens(count=40, copies=4, inputs=4, scatter=0.01, seed=0):
    rng = np.random.default_rng(seed)
    own = rng.permutation(np.repeat(np.arange(count), copies))
    x = rng.normal(size=(count, inputs))[own] + scatter * rng.normal(size=(len(own), inputs))
    return pd.DataFrame(x).add_prefix("x"), own


def grid(*axes):
    return pd.DataFrame(list(product(*axes)), dtype=float).add_prefix("x")


def units(inputs, **given):
    return find_groups(inputs, **given)[0].units


@pytest.fixture
def run(tmp_path):
    def prepared(frame, splits=None, **table):
        if "Y" not in frame:
            frame = frame.assign(Y=np.random.default_rng(1).normal(size=len(frame)))
        frame.to_csv(tmp_path / "table.csv", index=False)
        splitting = Splitting(**splits or {})
        one = prepare(
            TableSettings(file=str(tmp_path / "table.csv"), targets="Y", **table), splitting
        )
        rng = np.random.default_rng(0)
        return one, make_protocol(one.dataset, splitting, rng, one.key, one.test_rows)

    return prepared


def stay_together(own, protocol):
    sides = [(split.fitting, split.validation, split.test) for split in protocol.splits]
    return all(sum(len(set(own[side])) for side in one) == len(set(own)) for one in sides)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "shape", [(40, 4, 4, 0.01), (12, 2, 5, 0.03), (30, 3, 60, 0.08), (15, 20, 3, 0), (2500, 2, 8)]
)
def test_replicates_are_found(shape, seed):
    inputs, own = specimens(*shape, seed=seed)
    assert adjusted_rand_score(own, units(inputs)) > 0.95


@pytest.mark.parametrize(
    "change",
    [
        lambda t, own: np.exp(2 * t),
        lambda t, own: t.assign(x0=t["x0"].mask(t.index == 3, 1e6)),
        lambda t, own: t.mask(np.random.default_rng(0).random(t.shape) < 0.04),
        lambda t, own: t.assign(gas=pd.Categorical(np.where(own % 2, "Ar", "N2"))),
        lambda t, own: t.assign(Rep=t.groupby(own).cumcount() + 1.0),
    ],
    ids=["long tails", "a typing error", "blanks", "text", "a counter"],
)
def test_replicates_are_found_in_an_untidy_table(change):
    inputs, own = specimens(inputs=5)
    assert adjusted_rand_score(own, units(change(inputs, own))) > 0.95


@pytest.mark.parametrize(
    "inputs",
    [
        specimens(3000, 1, 1)[0],
        specimens(2000, 1, 2)[0],
        np.exp(3 * specimens(300, 1, 2)[0]),
        specimens(500, 1, 3)[0].cumsum(),
        specimens(4, 100, 3, 0.05)[0],
        specimens(10, 30, 8, 0.2)[0],
        grid(*[range(5)] * 3) + 0.03 * specimens(125, 1, 3)[0],
        grid(np.linspace(0, 1, 200), [1, 2, 3]),
        grid(*[np.linspace(0, 1, 40)] * 2),
        grid(10.0 ** np.arange(8), [1, 2, 3]),
        *(pd.read_csv(RESOURCES / f"{name}.csv").iloc[:, :-1] for name in ("yacht", "airfoil")),
    ],
)
def test_dense_and_gridded_rows_are_independent(inputs):
    assert units(inputs).max() + 1 == len(inputs)


def test_classes_that_are_one_group_each_are_still_split():
    inputs, own = specimens(10, 12)
    assert units(inputs, y=own).max() + 1 == len(own)


@pytest.mark.parametrize("dropped", [[], ["Sample ID"]])
def test_the_specimens_of_a_file_stay_together_and_the_user_is_told(run, dropped):
    table = pd.read_csv(CASES / "replicates-noise.csv")
    prepared, protocol = run(table.drop(columns=dropped))
    assert list(prepared.dataset.inputs) == list("ABCD")
    assert stay_together(table["Sample ID"].to_numpy(), protocol)
    assert any("160 rows in 40 groups" in note for note in prepared.notes)


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("Specimen", "{}"), ("patient_id", "{}07"), ("试样编号", "S-{}"), ("Alloy", "heat {}x")],
)
def test_a_recurring_identifier_groups_rows_whose_inputs_differ(run, name, spelling):
    inputs, own = specimens()
    table = inputs.assign(load=np.linspace(0, 1, 160), **{name: [spelling.format(n) for n in own]})
    prepared, protocol = run(table)
    assert name not in prepared.dataset.inputs
    assert stay_together(own, protocol)
    assert stay_together(own, run(table, ignore=name)[1])
    assert not stay_together(own, run(table, {"equal_rows_together": False})[1])


@pytest.mark.parametrize(
    ("name", "values"),
    [("Treatment", [f"T{n}" for n in range(20)]), ("Batch", 2.0 ** np.arange(12)), ("Lot", "ABC")],
)
def test_a_factor_is_no_identifier(run, name, values):
    dataset = run(specimens(120, 1)[0].assign(**{name: np.resize(list(values), 120)}))[0].dataset
    assert name in dataset.inputs
    assert dataset.units.max() == 119


def test_subjects_who_share_their_settings_are_not_chained_into_one():
    inputs, subjects = grid(range(20), [1, 2, 4, 8])[["x1"]], np.repeat(np.arange(20), 4)
    groups = find_groups(inputs, given=subjects)[0]
    assert groups.units.tolist() == subjects.tolist()
    assert groups.replicates.max() == 79


def test_a_design_with_a_repeated_centre_leaves_out_one_run_at_a_time(run):
    table = pd.read_csv(CASES / "central-composite.csv").rename(columns={"Activity": "Y"})
    factors = table.iloc[:, 1:4]
    as_measured = factors * np.random.default_rng(0).normal(1, 0.001, factors.shape)
    for inputs in (factors, as_measured, grid(*[[-1, 0, 1]] * 3)):
        splits = run(inputs, {"repeats": 3})[1].splits[:-1]
        assert [split.test.tolist() for split in splits] == [[row] for row in range(len(inputs))]
    assert len(run(factors, {"folds": 4, "repeats": 1})[1].splits[:-1]) == 4


def test_a_factorial_in_triplicate_holds_out_whole_settings(run):
    settings = np.tile(np.arange(12), 3)
    protocol = run(grid([1, 2, 3], [10, 20], [5, 9]).iloc[settings])[1]
    assert stay_together(settings, protocol)
    assert [len(split.test) for split in protocol.splits[:-1]] == [3] * 12


def test_a_few_replicated_specimens_do_not_make_a_design(run):
    own = np.r_[np.arange(30), np.repeat(np.arange(6), 3)]
    assert stay_together(own, run(specimens(30, 1)[0].iloc[own])[1])


def measured_again(extra, count=30, scatter=0.0, seed=0):
    inputs, own = specimens(count, 4, 3, scatter, seed)
    rng, turn = np.random.default_rng(seed + 100), inputs.groupby(own).cumcount().to_numpy()
    columns = {
        "Rep #": turn + 1.0,
        "Measurement": turn + 1.0,
        "Position": pd.Categorical(np.array(list("abcd"))[turn]),
        "Operator": pd.Categorical(rng.choice(["Ann", "Bo", "Cy"], len(own))),
        "RoomTemp": rng.normal(21, 1, len(own)).round(1),
        "Humidity": rng.normal(50, 5, len(own)),
        "Age": 7.0 * 2**turn,
    }
    return inputs.round(3).assign(**{name: columns[name] for name in extra.split(", ")}), own


@pytest.mark.parametrize("scatter", [0, 0.02])
@pytest.mark.parametrize(
    "extra", ["Rep #", "Measurement", "Position", "Operator, Age", "RoomTemp", "RoomTemp, Humidity"]
)
def test_specimens_are_found_whatever_other_columns_do(extra, scatter):
    inputs, own = measured_again(extra, scatter=scatter)
    assert adjusted_rand_score(own, units(inputs)) > 0.9


def test_blanks_do_not_hide_specimens():
    inputs, own = measured_again("RoomTemp")
    blank = np.random.default_rng(0).random(inputs.shape) < 0.04
    assert adjusted_rand_score(own, units(inputs.mask(blank))) > 0.9


def test_the_ages_of_a_specimen_are_not_averaged():
    inputs, own = measured_again("Age")
    assert adjusted_rand_score(own, units(inputs)) == 1
    assert len(means_of(inputs, np.arange(120.0))) == 120


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("inputs", "scatter"), [(3, 0.08), (3, 0.1), (5, 0.15), (8, 0.15)])
def test_replicates_with_modest_scatter_stay_together(inputs, scatter, seed):
    table, own = specimens(40, 4, inputs, scatter, seed)
    found = pd.Series(units(table))
    assert (found.groupby(own).nunique() == 1).mean() >= 0.9
    assert found.nunique() >= 20


@pytest.mark.parametrize(
    ("name", "count"),
    [("concrete", 851), ("fish-toxicity", 775), ("wisconsin", 449), ("auto-mpg", 392)],
)
def test_public_tables_group_only_their_replicates(name, count):
    inputs = pd.read_csv(RESOURCES / f"{name}.csv").iloc[:, :-1].astype(float)
    assert groups_for_fit(inputs, None, None)[0].units.max() + 1 == count


@pytest.mark.parametrize(
    ("name", "is_input"), [("Mix No.", False), ("Run", False), ("Heat", True), ("pid", True)]
)
def test_numbers_that_fix_the_inputs_are_an_identifier(run, name, is_input):
    own = np.repeat(np.arange(30), 4)
    # With so few levels, only the numbering shows the mixes.
    mixes = pd.DataFrame(np.random.default_rng(0).integers(5, size=(30, 3))[own]).add_prefix("x")
    prepared, protocol = run(mixes.assign(Age=[7, 28, 56, 90] * 30, **{name: own + 1}))
    assert stay_together(own, protocol)
    assert (name in prepared.dataset.inputs) == is_input


def test_a_temperature_that_fixes_other_inputs_is_no_identifier(run):
    table = grid(range(20, 50), [5, 10, 20]).assign(a=lambda t: 1 / t.x0, b=lambda t: t.x0**2)
    dataset = run(table)[0].dataset
    assert (dataset.inputs.shape[1], dataset.units.max()) == (4, 89)


def test_materials_called_samples_are_a_factor(run):
    table = pd.DataFrame(product(["PLA", "ABS", "PETG", "Nylon", "PC"], range(200, 260, 10)))
    prepared, _ = run(table.set_axis(["Sample", "Temp"], axis=1))
    assert list(prepared.dataset.inputs) == ["Sample", "Temp"]
    assert prepared.dataset.units.max() == 29
    assert not any("Sample" in note for note in prepared.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [("Pipe ID", [15, 20, 25, 32, 40, 50, 65, 80, 100, 125, 150, 200]), ("Core", range(1, 17))],
)
def test_a_name_alone_leaves_no_column_out(run, name, values):
    prepared, _ = run(specimens(48, 1)[0].assign(**{name: np.resize(values, 48)}))
    assert name in prepared.dataset.inputs


def test_an_included_identifier_still_groups(run):
    own = np.repeat(np.arange(30), 4)
    prepared, protocol = run(specimens(120, 1)[0].assign(Specimen_ID=own), include="Specimen_ID")
    assert "Specimen_ID" in prepared.dataset.inputs
    assert stay_together(own, protocol)


@pytest.mark.parametrize(
    ("name", "effects", "left_out"),
    [("Trial", (0, 0), 3), ("Shot", (1, 0), 3), ("Passes", (1, 1), 1), ("Passes", (0, 0), 1)],
)
def test_a_counter_in_a_factorial_is_told_from_a_factor(run, name, effects, left_out):
    table = grid([-1, 1], [-1, 1], [-1, 1], [1, 2, 3])
    y = table[["x0", "x3"]] @ effects + np.random.default_rng(0).normal(0, 0.2, 24)
    prepared, protocol = run(table.rename(columns={"x3": name}).assign(Y=y))
    assert {len(split.test) for split in protocol.splits[:-1]} == {left_out}
    assert len(set(prepared.dataset.groups.replicates)) == 24


def test_counted_centre_runs_are_still_left_out_one_at_a_time(run):
    factors = pd.read_csv(CASES / "central-composite.csv").iloc[:, 1:4]
    table = factors.assign(Trial=factors.groupby(list(factors)).cumcount() + 1)
    assert [len(split.test) for split in run(table)[1].splits[:-1]] == [1] * 20


def test_an_order_that_is_not_time_gets_no_warning(run):
    design = grid(*[[-1, 0, 1]] * 3).iloc[np.r_[9:27, :9]]
    inputs, own = specimens(30, 6, scatter=0)
    by_specimen = inputs.assign(Y=np.random.default_rng(0).normal(size=30)[own]).iloc[own.argsort()]
    by_dose = specimens(120, 1)[0].assign(Dose=np.arange(120) // 10, Y=lambda t: t.Dose + 2 * t.x0)
    for table in (design.assign(Y=design.x0**2 + design.x1 / 3), by_specimen, by_dose):
        assert not any("follows" in warning for warning in run(table)[0].data_warnings)
    assert "follows" in run(by_dose.rename(columns={"Dose": "Year"}))[0].data_warnings[0]


def means_of(inputs, y):
    classes = sorted(set(y)) if y.dtype.kind == "U" else []
    rows, groups = np.arange(len(y)), find_groups(inputs)[0]
    dataset = Dataset(inputs, pd.DataFrame({"y": y}), rows, classes, groups=groups)
    return replicate_means(dataset, Split(rows, rows[:0], rows[:0]))[0]


def test_replicates_are_fitted_as_their_means():
    inputs, own = specimens()
    means = means_of(inputs, y := np.arange(160.0))
    expected = inputs.assign(y=y).groupby(own, sort=False).mean()
    np.testing.assert_allclose(np.column_stack([means.inputs, means.y]), expected)
    assert len(means_of(inputs, np.where(own % 2, "a", "b"))) == 40


def test_rows_that_are_outcomes_of_their_own_are_not_averaged():
    rng = np.random.default_rng(0)
    assert len(means_of(specimens()[0], rng.choice(["a", "b"], 160))) == 160
    coarse = pd.DataFrame(rng.integers(2, size=(500, 4)), dtype=float).add_prefix("x")
    assert len(means_of(coarse, rng.normal(size=500))) == 500


@pytest.mark.parametrize("seed", range(5))
def test_an_inner_split_keeps_groups_together_and_every_class_in_fitting(seed):
    inputs, labels = grid(range(20), [0, 0]), np.repeat([0] * 17 + [1, 1, 2], 2)
    targets, groups = pd.DataFrame(labels.astype(str)), find_groups(inputs)[0]
    dataset = Dataset(inputs, targets, np.arange(40), ["0", "1", "2"], groups=groups)
    split = inner_split(dataset, dataset.rows, np.random.default_rng(seed))
    assert len(split.validation) == 6
    assert not set(split.fitting // 2) & set(split.validation // 2)
    assert set(labels[split.fitting]) == {0, 1, 2}


def test_a_chain_of_similar_mixes_is_no_specimen():
    mixes = pd.read_csv(RESOURCES / "slump.csv").iloc[:, :7]
    for seed in range(60):
        some = mixes.sample(frac=0.8, random_state=seed).reset_index(drop=True)
        assert find_groups(some)[0].units.max() > 70
