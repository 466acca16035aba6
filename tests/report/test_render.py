import warnings

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from evotab.config.figures import Style
from evotab.errors import UserError
from evotab.report.blocks import Chart
from evotab.report.downloads import as_latex, shown, shown_rows
from evotab.report.render import draw
from evotab.report.style import styled


def chart(label):
    def draw(figure):
        figure.subplots().set(xlabel=label)

    return Chart("chart", "A chart", "", pd.DataFrame({label: [1.5]}), draw)


@pytest.mark.parametrize("label", ["得率(%) 温度/℃", "ひずみ・応力", "cost $x_1^$ {d}"])
def test_a_users_name_is_drawn_with_no_missing_glyph(label, tmp_path):
    with warnings.catch_warnings(action="error"), styled(Style()):
        draw(chart(label), Style(), tmp_path.joinpath)
    assert list(pd.read_csv(tmp_path / "chart.csv")) == [label]
    assert (tmp_path / "chart.pdf").read_bytes().startswith(b"%PDF")


def test_size_resolution_and_format_are_settings(tmp_path):
    style = Style(width=7.62, aspect=0.5, dpi=100, formats=("svg", "tiff", "eps"))
    with styled(style):
        draw(chart("x"), style, tmp_path.joinpath)
    assert {file.suffix for file in tmp_path.iterdir()} == {".csv", ".png", ".svg", ".tiff", ".eps"}
    assert Image.open(tmp_path / "chart.png").size == (300, 150)


def test_a_font_that_is_not_installed_is_named():
    with pytest.raises(UserError, match='Did you mean "DejaVu Serif"'):
        styled(Style(font="Dejavu Serf"))


def test_a_column_shares_its_decimals_and_hides_no_small_number():
    table = pd.DataFrame({"x": [12.3456, 0.5, 0.00012, -3e-17, np.nan]})
    assert [row[0] for row in shown_rows(table)] == ["12.35", "0.50", "0.00012", "0.00", ""]


def test_rounding_neither_flatters_nor_switches_to_powers():
    assert [shown(value, 3) for value in (0.9996, 1.0, 999.7)] == ["0.9996", "1", "1000"]


def test_latex_runs_no_command_of_a_users():
    latex = as_latex(pd.DataFrame({r"\input{x}": ["[a] 5% & #1"]}), "a_b")
    assert r"\textbackslash{}input\{x\} \\" in latex
    assert r"{[}a{]} 5\% \& \#1 \\" in latex
    assert r"\caption{a\_b}" in latex
