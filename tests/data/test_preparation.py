"""Roles, splits and data warnings, through the `prepare` stage."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.data.targets import resolve_targets
from evotab.errors import UserError
from evotab.reading.cells import read_cells
from evotab.stages.job import Job

SAMPLES = Path(__file__).parents[1] / "samples"


def trials(rows=60, **columns):
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows)).round(3)
    return pd.DataFrame({"a": a, "b": b, "y": a + b + noise}).assign(**columns)


@pytest.fixture
def run(tmp_path):
    def prepared(frame, splits=None, **table):
        path = frame if isinstance(frame, Path) else tmp_path / "trials.csv"
        if path is not frame:
            frame.to_csv(path, index=False)
        settings = {"table": {"file": str(path), "targets": "y", **table}, "splits": splits or {}}
        job = Job("study", "prepare", 0, settings, tmp_path)
        return job, job.run()

    return prepared


def data_warnings(outcome):
    return " ".join(outcome.facts.data_warnings)


def sides(split):
    return split.fitting, split.validation, split.test


def test_a_real_sample(run):
    path = SAMPLES / "wastewater.xlsx"
    job, outcome = run(path, targets=" cod OUT")
    clean = pd.read_csv(SAMPLES / "clean/wastewater.xlsx.csv").dropna(subset="COD out")
    np.testing.assert_array_equal(job.dataset.inputs, clean.iloc[:, 1:5])
    np.testing.assert_array_equal(job.dataset.y, clean[["COD out"]])
    np.testing.assert_array_equal(job.dataset.rows, clean.index + 2)
    assert outcome.facts.checksum == hashlib.sha256(path.read_bytes()).hexdigest()
    assert "5 of the 120 rows" in data_warnings(outcome)


@pytest.mark.parametrize(
    ("name", "target"), [("enzyme.xlsx", "得率(%)"), ("water-gbk.csv", "水质类别")]
)
def test_sixteen_rows_and_a_class_of_three_work(run, name, target):
    job, _ = run(SAMPLES / name, targets=target)
    for split in job.splits:
        assert all(map(len, sides(split)))
        if job.dataset.classes:
            assert set(job.dataset.y[split.fitting]) == set(job.dataset.y)


def test_sums_beside_the_table_are_no_inputs(run):
    sparse = [1.5, 2.5, *[None] * 58]
    job, outcome = run(trials(**{"x1": sparse, "": sparse}))
    assert list(job.dataset.inputs) == ["a", "b", "x1"]
    assert any('Left out: "x5" (no name' in note for note in outcome.notes)


def test_no_target_is_ever_guessed(run):
    job, outcome = run(trials(), targets=[])
    assert list(job.dataset.inputs) == ["a", "b", "y"]
    assert outcome.facts.task == "clusters"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Run", np.arange(1, 61)),
        ("n", np.delete(np.arange(1, 63), [5, 20])),
        ("StdOrder", np.random.default_rng(0).permutation(60) + 1),
        ("patientID", np.random.default_rng(0).integers(1000, 1030, 60)),
        ("code", [f"S-{i * 7}" for i in range(60)]),
        ("when", pd.date_range("2024-01-01", periods=60)),
        ("Date", 45_000 + np.arange(60) // 3),
        ("Notes", ["redo", "redo", "spilt", *[None] * 57]),
        ("batch", [5] * 60),
        ("PtType", [2] * 50 + [0] * 10),
        ("Mix No.", np.arange(1, 61)),
        ("Versuch", np.arange(101, 161)),
        ("试验号", np.random.default_rng(0).permutation(500)[:60]),
        ("Unnamed: 0", np.random.default_rng(0).permutation(500)[:60]),
        ("Total", [100, 100.00000000000003, 99.99999999999999] * 20),
        ("Sum", [1, 1, 0.99999994, 1.0000001] * 15),
        ("Rest", [0, 1.42109e-14, -7.10543e-15] * 20),
        ("y_predict", trials().a),
        ("Predicted Y (MPa)", trials().a),
        ("y预测值", trials().a),
        ("y (90% low)", trials().y - 2),
        ("GA-BP prediction", trials().a + trials().b),
        ("FITS1", trials().a + trials().b),
        ("y_calc", trials().a + trials().b),
        ("Residual", trials().y - trials().a - trials().b),
    ],
)
def test_what_is_left_out_is_said_and_can_be_put_back(run, name, values):
    job, outcome = run(trials(**{name: values}))
    assert list(job.dataset.inputs) == ["a", "b"]
    assert any(f'Left out: "{name}"' in note and "`include`" in note for note in outcome.notes)
    assert name in run(trials(**{name: values}), include=name.upper())[0].dataset.inputs


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("NO", np.random.default_rng(0).permutation(500)[:60]),
        ("temperature", np.arange(60) * 5 + 100),
        ("ID", np.tile([12.5, 15.5, 20], 20)),
        ("level", np.tile([1, 2, 3], 20)),
        ("Temperature", np.arange(20, 80)),
        ("Day", np.arange(1, 61)),
        ("Run (min)", np.arange(1, 61)),
        ("Body mass index", np.random.default_rng(0).permutation(60) + 15),
        ("Inlet NO", np.random.default_rng(0).permutation(500)[:60]),
        ("Reynolds No.", np.arange(60) * 100 + 2000),
        ("Test", np.random.default_rng(0).permutation(100)[:60]),
        ("信号", np.random.default_rng(0).permutation(500)[:60]),
        ("Pipe ID (mm)", np.arange(60) * 2 + 10),
        ("Diffusivity", np.linspace(1.1e-14, 9e-14, 60)),
        ("Wavelength", 1550 + np.arange(60) * 1e-5),
        ("Total", [99.9, 100, 100, 100.1] * 15),
        ("Predicted rain", 500 + 40 * trials().a),
        ("Predictor 1", trials().a + trials().b),
        ("Predicted inflow", trials().a + trials().b),
        ("Day 1 high", trials().a + trials().b),
        ("Error", trials().a),
        ("Residual sugar", trials().a),
        ("Estimated age", trials().a + trials().b),
        ("y before", trials().a + trials().b),
        ("Model", np.tile(["A", "B", "C"], 20)),
        ("alloy", np.tile(["A", "B", "C"], 20)),
    ],
)
def test_measurements_stay(run, name, values):
    assert name in run(trials(**{name: values}))[0].dataset.inputs


def test_a_count_is_the_input_when_there_is_no_other(run):
    assert list(run(trials(x1=range(60)))[0].dataset.inputs) == ["a", "b"]
    assert list(run(trials(x1=range(60)), ignore=["a", "b"])[0].dataset.inputs) == ["x1"]


@pytest.mark.parametrize("name", ["Pred. conv.", "conversion_pred_RF", "Predicted", "ANN"])
def test_a_prediction_under_a_short_name_is_left_out(run, name):
    table = trials(**{name: lambda t: t.a + t.b}).rename(columns={"y": "Conversion (%)"})
    assert list(run(table, targets="Conversion (%)")[0].dataset.inputs) == ["a", "b"]


def test_predicted_classes_are_left_out(run):
    table = trials(Prediction=lambda t: np.where(t.a + t.b > 0, "u", "v"))
    job, _ = run(table.assign(y=np.where(table.y > 0, "u", "v")))
    assert list(job.dataset.inputs) == ["a", "b"]


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(10)])
def test_training_rows_are_no_test_table(run, tmp_path, rows):
    table = trials(a=lambda t: t.a / 3, site=["u", "v"] * 30)
    table[rows].to_excel(tmp_path / "copy.xlsx", index=False)
    with pytest.raises(UserError, match=r"are training rows.*--test-sheet"):
        run(table, {"test_file": str(tmp_path / "copy.xlsx")})


def test_twins_that_few_levels_make_certain_can_be_tested_on(run, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(80, 3)), columns=list("aby"))
    table[60:].to_csv(tmp_path / "test.csv", index=False)
    job, _ = run(table[:60], {"test_file": str(tmp_path / "test.csv")})
    assert len(job.splits[0].test) == 20


def test_the_same_workbook_needs_its_test_sheet(run, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "both.xlsx") as book:
        trials()[:45].to_excel(book, sheet_name="fit", index=False)
        trials()[45:].to_excel(book, sheet_name="check", index=False)
    with pytest.raises(UserError, match="--test-sheet"):
        run(path, {"test_file": str(path)})
    job, _ = run(path, {"test_file": str(path), "test_sheet": "check"})
    np.testing.assert_allclose(job.dataset.y[job.splits[0].test, 0], trials().y[45:])


def test_a_bad_cell_matters_only_in_a_column_that_is_used(run):
    table = trials(Run=["1a", *range(2, 61)], c=["<0.5", *np.linspace(1, 2, 59)])
    with pytest.raises(UserError, match='row 2, column "c"'):
        run(table)
    assert list(run(table, ignore="c")[0].dataset.inputs) == ["a", "b"]


def test_tasks_are_assumed_and_can_be_overruled(run, tmp_path):
    table = trials(y=np.tile([1, 2, 10, 2], 15), grade=np.tile([1, 2, 3], 20))
    assert run(table, task="classes")[0].dataset.classes == ["1", "2", "10"]
    assert run(table, targets="grade")[0].dataset.classes == ["1", "2", "3"]
    assert run(table, targets="grade", task="numbers")[0].dataset.y.shape == (60, 1)
    assert run(table, targets=["y", "grade"])[0].dataset.y.shape == (60, 2)
    found = resolve_targets(read_cells(tmp_path / "trials.csv"), ["A", "GRADE", "a"])
    assert [(target.name, target.task) for target in found] == [
        ("a", "numbers"),
        ("grade", "classes"),
    ]


def test_a_blank_among_numbered_classes_is_no_class(run):
    job, _ = run(trials(y=["NA", "null", "1.0", *np.tile([0, 1, 1], 19)]))
    assert (job.dataset.classes, len(job.dataset)) == (["0", "1"], 58)


def test_skewed_classes_are_balanced(run):
    assert run(trials(y=["rare"] * 4 + ["usual"] * 56))[0].dataset.balanced
    assert not run(trials(y=["rare"] * 20 + ["usual"] * 40))[0].dataset.balanced


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (trials(Yield=1), {"targets": "Yeild"}, 'Did you mean "Yield"'),
        (trials(6), {}, "too few rows"),
        (trials(y=3), {}, "nothing to predict"),
        (trials(y=[f"s{i}" for i in range(60)]), {}, "60 classes in 60 rows"),
        (trials(c=["u", "v"] * 30), {"targets": ["y", "c"]}, "study of its own"),
        (trials(y=["u", "v"] * 30), {"task": "numbers"}, 'row 2, column "y"'),
        (trials(), {"ignore": ["a", "b"]}, "no column to use as an input"),
        (trials(), {"ignore": "y"}, "both used and ignored"),
        (trials(g=[1, 2] * 30), {"splits": {"group": "g"}}, "at least 3 different"),
        (trials(g=[None, *range(59)]), {"splits": {"group": "g"}}, "blank in row 2"),
    ],
)
def test_refusals(run, table, settings, message):
    with pytest.raises(UserError, match=message):
        run(table, **settings)


def test_an_ordinary_table_gets_no_data_warning(run):
    assert not data_warnings(run(trials())[1])
    assert not data_warnings(
        run(trials(y=lambda t: np.where(t.y > 0, "u", "v")).sort_values("y"))[1]
    )


@pytest.mark.parametrize(
    ("table", "warning"),
    [
        (trials(old=lambda t: t.y + 0.2 * t.a), 'leak: "old"'),
        (trials(old=lambda t: 32 + 1.8 * t.y), 'leak: "old"'),
        (trials(old=lambda t: t.y, y=lambda t: t.y > 0), 'leak: "old"'),
        (
            trials(y=lambda t: t.y > 0, old=lambda t: t.y.map({True: "p", False: "q"})),
            'leak: "old"',
        ),
        (trials(y=lambda t: t.y + np.arange(60) / 5), "`time: true`"),
        (
            trials(y=lambda t: t.y.cumsum(), day=pd.date_range("2024", periods=60)).sample(
                frac=1, random_state=0
            ),
            '`time: "day"`',
        ),
        (trials(a=lambda t: t.a.mask(t.index == 7, 99)), 'row 9 ("a" = 99)'),
    ],
)
def test_data_warnings(run, table, warning):
    job, outcome = run(table)
    assert warning in data_warnings(outcome)
    assert len(job.dataset) == len(table)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "rule", [{}, {"holdout": 0.3}, {"group": "g"}, {"group": "g", "holdout": 0.3}]
)
def test_equal_rows_and_groups_stay_on_one_side(run, rule, seed):
    rng = np.random.default_rng(seed)
    table = trials(g=rng.integers(25, size=60), y=rng.choice(["u", "v", "w"], 60))
    table.loc[:5, ["a", "b"]] = table.loc[6:11, ["a", "b"]].to_numpy()
    job, _ = run(table, rule, ignore=[] if "group" in rule else "g")
    units = [table["a"].astype(str) + table["b"].astype(str), *([table["g"]] * ("group" in rule))]
    for split in [*job.splits, job.whole]:
        assert sorted(np.concatenate(sides(split))) == list(range(60))
        for unit in units:
            assert sum(unit[side].nunique() for side in sides(split)) == unit.nunique()


def test_folds_are_stratified_and_test_each_row_once_a_repeat(run):
    job, _ = run(trials(y=["u"] * 10 + ["v"] * 50), {"folds": 5, "repeats": 2})
    assert [np.bincount(job.dataset.y[s.test]).tolist() for s in job.splits] == [[2, 10]] * 10
    first, second = (np.concatenate([s.test for s in job.splits if s.repeat == r]) for r in (0, 1))
    assert sorted(first) == sorted(second) == list(range(60))
    assert first.tolist() != second.tolist()


def test_too_few_different_inputs_are_split_by_row(run):
    job, outcome = run(trials(a=[1, 2] * 30), ignore="b")
    assert [len(split.test) for split in job.splits[:5]] == [12] * 5
    assert "cannot stay on one side" in outcome.notes[-1]


@pytest.mark.parametrize(
    "rule", [{"time": "day"}, {"time": "day", "holdout": 0.25}, {"time": True}]
)
def test_time_splits_never_look_ahead(run, rule):
    days = np.random.default_rng(0).permutation(60) // 2
    job, _ = run(trials(day=pd.Timestamp("2024") + pd.to_timedelta(days, "D")), rule)
    time = np.arange(60) if rule["time"] is True else days
    for split in job.splits:
        fitting, validation, test = (time[side] for side in sides(split))
        assert fitting.max() < validation.min() <= validation.max() < test.min()


def test_a_test_file_is_read_like_the_training_file(run, tmp_path):
    test = trials(4, site=["NA", "NA", "new", "NA"], y=[1, 2, None, 4])
    test.iloc[:, ::-1].rename(columns=str.upper).to_excel(tmp_path / "test.xlsx", index=False)
    job, _ = run(trials(site=["NA", "EU"] * 30), {"test_file": str(tmp_path / "test.xlsx")})
    (split,) = job.splits
    assert split.train.tolist() == list(range(60))
    assert job.dataset.y[split.test, 0].tolist() == [1, 2, 4]
    assert job.dataset.inputs["site"][split.test].tolist() == ["NA"] * 3
    assert job.dataset.rows[split.test].tolist() == [2, 3, 5]


def test_repeats_keep_a_test_table_and_draw_new_validation_rows(run, tmp_path):
    trials(5).to_csv(tmp_path / "test.csv", index=False)
    first, second = run(trials(), {"test_file": str(tmp_path / "test.csv"), "repeats": 2})[0].splits
    assert first.test.tolist() == second.test.tolist() == list(range(60, 65))
    assert first.validation.tolist() != second.validation.tolist()


def test_a_test_table_does_not_decide_whether_classes_are_balanced(run, tmp_path):
    trials(5, y=["u", "v", "u", "v", "new"]).to_csv(tmp_path / "test.csv", index=False)
    job, _ = run(trials(y=["u", "v"] * 30), {"test_file": str(tmp_path / "test.csv")})
    assert not job.dataset.balanced


def test_a_sparse_target_is_named(run):
    told = data_warnings(
        run(trials(z=[*np.linspace(0, 1, 20), *[None] * 40]), targets=["y", "z"])[1]
    )
    assert "40 of the 60 rows" in told
    assert 'no value in "z" (40)' in told
    assert "study of its own" in told


def test_a_test_file_takes_the_training_files_decimal_mark(run, tmp_path):
    trials().to_csv(tmp_path / "train.csv", index=False, sep=";", decimal=",")
    (tmp_path / "test.csv").write_text("a;b;y\n1.200;2;3\n")
    job, _ = run(tmp_path / "train.csv", {"test_file": str(tmp_path / "test.csv")})
    assert job.dataset.inputs["a"].iloc[-1] == 1200
