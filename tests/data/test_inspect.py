from pathlib import Path

from evotab.cli.inspect import inspect
from evotab.reading.settings import Reading

SAMPLES = Path(__file__).parents[1] / "samples"


def test_it_shows_the_sheet_and_each_columns_kind_and_blanks(capsys):
    inspect(SAMPLES / "wastewater.xlsx", Reading())
    shown = " ".join(capsys.readouterr().out.split())
    assert 'sheet "Sheet1": 120 rows, 6 columns' in shown
    assert "NH3-N number 12" in shown
    assert "left out: dates" in shown


def test_text_is_no_markup_and_a_bad_cell_is_named(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("[/bold],:smile:\n1,2\n<0.5,3\n4,6\n")
    inspect(tmp_path / "a.csv", Reading())
    shown = capsys.readouterr().out
    assert ":smile:" in shown
    assert 'row 3, column "[/bold]": "<0.5"' in shown
