import openpyxl
import pandas as pd
import pytest

from evotab import read_table, writing
from evotab.errors import UserError
from evotab.writing import write_table


@pytest.mark.parametrize("ending", ["csv", "tsv", "XLSX"])
def test_a_written_table_reads_back(tmp_path, ending):
    table = pd.DataFrame({"温度, ℃": [1.5, None, -3], "code": ["007", "-5", "甲"], "n": [1, 2, 3]})
    write_table(table, tmp_path / f"新 table.{ending}")
    pd.testing.assert_frame_equal(read_table(tmp_path / f"新 table.{ending}", text="code"), table)


def test_text_never_becomes_a_formula(tmp_path):
    table = pd.DataFrame({"=1+1": ["=2+2", "{=A1}", "-SUM(A1)", "-5"]})
    write_table(table, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (text, "s") for text in ["=1+1", *table["=1+1"]]
    ]
    write_table(table, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf'=1+1\n'=2+2\n{=A1}\n'-SUM(A1)\n-5\n"


def test_batches_of_rows_give_what_pandas_writes(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "BATCH_CELLS", 8)
    columns = {"a": [0.1, None, 1e-20], "b": [1, 2, 2**60], "c": ['x,"y', None, "a\nb"], "d": True}
    write_table(table := pd.DataFrame(columns), tmp_path / "a.csv")
    expected = table.to_csv(index=False, lineterminator="\n")
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == expected


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_what_excel_cannot_hold_is_stored_as_text(tmp_path, backend):
    table = pd.DataFrame({"when": [pd.Timestamp("2024-01-31", tz="UTC")], "id": 2**60 + 1, "n": 3})
    write_table(table.convert_dtypes(dtype_backend=backend), tmp_path / "a.xlsx")
    when, *others = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1]
    assert pd.Timestamp(when) == table.when[0] and others == [str(2**60 + 1), 3]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(UserError, match="end its name in"):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "a.xls")
