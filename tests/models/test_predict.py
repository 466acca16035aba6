import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics

from evotab.cli.run_folder import find_models
from evotab.cli.scores import score_lines
from evotab.errors import UserError
from evotab.models.new_rows import frame_cells, read_inputs
from evotab.models.prediction import predictions


@pytest.fixture
def predict(evotab, trial_run, tmp_path):
    def call(rows, *options, run=trial_run, **reading):
        text = rows if isinstance(rows, str) else rows.to_csv(index=False)
        (tmp_path / "new.csv").write_text(text, "utf-8")
        said = evotab("predict", run, tmp_path / "new.csv", "--out", tmp_path / "out.csv", *options)
        return pd.read_csv(tmp_path / "out.csv", keep_default_na=False, **reading), said

    return call


def test_new_rows_get_every_target_with_honest_scores_and_intervals(predict, trials):
    table, said = predict(trials(400, seed=1))
    r2 = metrics.r2_score(table.Yield, table["Yield (predicted)"])
    accuracy = metrics.accuracy_score(table.Grade, table["Grade (predicted)"])
    assert r2 > 0.98 and f"Yield, on 400 rows: R² {r2:.4g}" in said
    assert accuracy > 0.9 and f"Accuracy {accuracy:.4g}" in said
    assert 0.8 < table.Cost.between(table["Cost (90% low)"], table["Cost (90% high)"]).mean() < 1
    good, poor = table["Grade (probability of good)"], table["Grade (probability of poor)"]
    assert (good + poor).to_numpy() == pytest.approx(1)
    assert f"AUC {metrics.roc_auc_score(table.Grade == 'good', good):.4g}" in said
    assert "flatters" not in said


@pytest.mark.parametrize("model", ["default", "fuzzy-rules", "class-rules"])
def test_a_score_on_the_models_own_rows_comes_with_a_caution(predict, trials, model):
    said = predict(trials(180, seed=0), "--model", model)[1]
    assert "fitted on the inputs of 180 of these rows" in said
    assert "flatters" not in predict(trials(50, seed=1), "--model", model)[1]


def test_the_printed_level_is_that_of_the_interval_columns(trial_run, trials):
    found = find_models(trial_run, None, None)
    model = next(one.model for one in found if not one.model.targets[0].classes)
    model = model.model_copy(update={"level": 0.999})
    cells = frame_cells(trials(20, seed=1), model.read_options)
    inputs = read_inputs(cells, model.inputs)
    added = predictions(model, inputs)
    assert "Yield (99.9% low)" in added
    assert "The 99.9% intervals" in " ".join(score_lines(model, cells, added))


def test_columns_match_by_name_and_the_others_stay_as_typed(predict):
    plain, said = predict("Temp,Time,Gas,NH3-N\n70.5,12,Ar,1\n")
    text = "id;nh3-n; GAS ;price;TIME;when;temp;warnings\n007;1,0;Ar;1,50;12;1/2/24;70,5;NA\n"
    table, _ = predict(text, dtype=str)
    assert table.iloc[0, :8].tolist() == text.splitlines()[1].split(";")
    assert float(table["Yield (predicted)"][0]) == pytest.approx(plain["Yield (predicted)"][0])
    assert "warnings 2" in table and "R²" not in said


GERMAN = """\
studies:
  - name: guss
    save_models: true
    table: {file: guss.csv, targets: [Dichte]}
    splits: {folds: 2, repeats: 1}
    baselines: [quadratic]
"""


@pytest.fixture(scope="module")
def german_run(rerun, tmp_path_factory):
    """1.200 is twelve hundred here, and Dichte is a thousandth of Druck plus Temp."""
    folder, rng = tmp_path_factory.mktemp("guss"), np.random.default_rng(0)
    lines = ["Druck;Temp;Dichte", "bar;°C;kg/l"]
    for druck, temp in zip(
        rng.integers(1000, 2000, 30), rng.uniform(1, 9, 30).round(1), strict=True
    ):
        numbers = f"{temp};{druck / 1000 + temp:.4f}".replace(".", ",")
        lines.append(f"{druck / 1000:.3f};{numbers}")
    (folder / "guss.csv").write_text("\n".join(lines), "utf-8")
    return rerun(folder, GERMAN)


def test_new_rows_keep_the_tables_decimal_mark_unless_they_show_their_own(
    predict, german_run, tmp_path
):
    _, said = predict("Druck;Temp\n1.200;3\n1.350;4\n", run=german_run)
    assert 'In "Druck", 1.200 was read as 1200' in said
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["Druck"].tolist() == [1200, 1350]
    assert written["Dichte (predicted)"].tolist() == pytest.approx([4.2, 5.35])
    table, _ = predict("Druck;Temp\n1200;3.5\n", run=german_run)
    assert table["Dichte (predicted)"][0] == pytest.approx(4.7)


def test_other_units_are_refused_by_name(predict, german_run):
    rows = "1200,3\n1300,4\n1400,5\n"
    assert len(predict(f"Druck,Temp\n[bar],℃\n{rows}", run=german_run)[0]) == 3
    with pytest.raises(UserError, match='"Temp" is in °F, not °C'):
        predict(f"Druck,Temp\nbar,°F\n{rows}", run=german_run)


def test_doubtful_rows_are_flagged_and_still_predicted(predict):
    table, said = predict(
        "Temp,Time,Gas,NH3-N\n70,12,Ar,1\n,12,,1\n70,12,He,1\n200,1,Ar,1\n-999,12,Ar,9\n"
    )
    assert table.warnings.tolist() == [
        "",
        "blank: Temp, Gas",
        "unseen category: Gas",
        "out of range: Temp, Time",
        "blank: Temp; out of range: NH3-N",
    ]
    assert np.isfinite(table["Yield (predicted)"]).all() and "rows 3, 4, 5, 6" in said


def test_a_target_that_is_partly_unknown_is_scored_where_it_is_known(predict):
    text = "Temp,Time,Gas,NH3-N,Yield,Grade\n70,12,Ar,0,0,good\n60,9,N2,1,TBD,\n50,9,N2,1,70,odd\n"
    said = predict(text)[1]
    assert "Yield, on 2 rows" in said and "MAPE is left out" in said
    assert "Grade, on 2 rows: Accuracy 0.5" in said and 'never saw the class "odd"' in said


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("Tmep,Time,Gas,NH3-N\n70,12,Ar,1\n", [], 'no column "Temp".*Did you mean "Tmep"'),
        ("Temp,Time\n70,12\n", [], 'no column "Gas", "NH3-N"'),
        ("Temp,Time,Gas,NH3-N\n70,12,Ar,1\n70,12,Ar,<0.5\n", [], 'row 3, column "NH3-N"'),
        ("Temp\n1\n", ["--model", "fuzy-rules"], 'Did you mean "fuzzy-rules"'),
        ("Temp\n1\n", ["--study", "grade"], 'Did you mean "grades"'),
    ],
)
def test_bad_input_is_refused(predict, text, options, said):
    with pytest.raises(UserError, match=said):
        predict(text, *options)


def test_other_models_are_named_by_name_label_or_stage(predict, trials):
    rows = trials(60, seed=2)
    default, swarm = predict(rows)[0], predict(rows, "--model", "swarm ONLY")[0]
    assert swarm.equals(predict(rows, "--model", "pso")[0]) and "Grade (predicted)" not in swarm
    assert not np.allclose(swarm["Yield (predicted)"], default["Yield (predicted)"])
    assert "Yield (predicted)" not in predict(rows, "--study", "grades")[0]
    for name in ("fuzzy-rules", "class-rules", "rules"):
        table, said = predict(rows, "--model", name)
        assert table["Grade (rule)"].str.contains("Temp").any()
        assert f"Accuracy {(table.Grade == table['Grade (predicted)']).mean():.4g}" in said
    assert predict(rows, "--model", "bands")[0]["Cost (rule)"].str.contains("Time").any()
    assert len(predict(rows, "--model", "clusters")[0]["cluster"]) == 60


def test_a_workbook_gives_a_workbook_in_the_runs_folder(evotab, copied_run, trials, tmp_path):
    rows = trials(5, seed=3).assign(day=pd.Timestamp("2024-02-01"), note="=1+1 ")
    with pd.ExcelWriter(tmp_path / "新 rows.xlsx", engine="xlsxwriter") as writer:
        writer.book.strings_to_formulas = False
        rows.to_excel(writer, index=False)
    evotab("predict", copied_run, tmp_path / "新 rows.xlsx")
    table = pd.read_excel(
        copied_run / "新 rows-predicted.xlsx", dtype={"Run": str}, engine="openpyxl"
    )
    pd.testing.assert_frame_equal(table[list(rows)], rows, check_dtype=False)


def test_text_to_a_workbook_stores_the_models_numbers_as_numbers(evotab, trial_run, tmp_path):
    (new := tmp_path / "new.csv").write_text("id;Temp;Time;Gas;NH3-N;Yield\n007;70,5;12;Ar;?;TBD\n")
    evotab("predict", trial_run, new, "--out", tmp_path / "out.xlsx")
    row = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[1]
    assert row[:6] == ("007", 70.5, 12, "Ar", "?", "TBD")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_dropped_unit_and_an_earlier_prediction_are_pointed_out(predict):
    table, said = predict("Temp,Time,Gas,NH3-N,Yield (predicted)\n1e300,2 h,Ar,1,3\n")
    assert '"Time" was read without its "h"' in said
    assert 'own "Yield (predicted)" was kept' in said and table["Yield (predicted)"][0] == 3


def test_only_our_own_unedited_output_is_replaced(predict, evotab, copied_run, trials, tmp_path):
    rows, new, out = trials(5, seed=3), tmp_path / "new.csv", tmp_path / "out.csv"
    predict(rows)
    assert len(predict(rows[:4])[0]) == 4
    with pytest.raises(UserError, match="is being read"):
        evotab("predict", copied_run, out, "--out", tmp_path / "copied" / ".." / "out.csv")
    out.write_bytes(edited := out.read_bytes() + b"measured later\n")
    with pytest.raises(UserError, match="edited since"):
        predict(rows)
    (theirs := copied_run / "new-predicted.csv").write_bytes(edited)
    for _ in range(2):
        assert "new-predicted-2.csv" in evotab("predict", copied_run, new)
    assert out.read_bytes() == theirs.read_bytes() == edited


def test_an_altered_or_missing_model_is_refused(predict, copied_run, rerun, trials, tmp_path):
    rows, config = trials(5, seed=3), (copied_run / "config.yaml").read_text("utf-8")
    with pytest.raises(UserError, match="holds no results"):
        predict(rows, run=tmp_path)
    file = copied_run / "results/grades/model/default.model.json"
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(UserError, match="has changed since it was saved"):
        predict(rows, run=copied_run)
    (copied_run / "results/numbers/model/record.json").unlink()
    with pytest.raises(UserError, match='"model" of "numbers" has not finished'):
        predict(rows, run=copied_run)
    assert "cluster" in predict(rows, "--model", "clusters", run=copied_run)[0]
    lines = [line for line in config.splitlines() if not line.startswith("    model:")]
    rerun(copied_run, "\n".join(lines), only=[])
    with pytest.raises(UserError, match="no default network"):
        predict(rows, run=copied_run)


def test_a_run_with_no_target_gives_clusters(predict, copied_run, rerun, trials):
    config = """\
studies:
  - name: rows
    save_models: true
    table: {file: trials.csv, ignore: [Run, Yield, Cost, Grade]}
    clusters: [{name: clusters, kind: pareto, resamples: 2}]
"""
    table, _ = predict(trials(180, seed=0), run=rerun(copied_run, config))
    found = pd.read_csv(copied_run / "results/rows/clusters/clusters.labels.csv")
    assert table["cluster"].tolist() == found["cluster"].tolist()
    assert "Yield (predicted)" not in table


def test_it_imports_no_heavy_library(trial_run, tmp_path):
    script = """
import sys
from pathlib import Path
from evotab.cli.predict import predict
run, out = map(Path, sys.argv[1:])
for model in (None, "class-rules", "fuzzy-rules", "clusters"):
    predict(run, run / "trials.csv", model, out=out)
print({"tensorflow", "keras", "sklearn", "mlflow", "matplotlib", "snakemake"} & set(sys.modules))
"""
    command = [sys.executable, "-X", "utf8", "-c", script, trial_run, tmp_path / "out.csv"]
    said = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert said.stdout.splitlines()[-1] == "set()", said.stderr
