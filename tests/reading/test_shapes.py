"""Tables that lie sideways, hold their own totals, or have a stray cell."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from odf import opendocument, table, text
from pandas.testing import assert_frame_equal

from evotab import read_table
from evotab.errors import UserError
from evotab.reading import strays
from evotab.reading.cells import read_cells

LOW, HIGH = [300, 1, 3, 20], [700, 5, 9, 50]
RUNS = pd.DataFrame(
    np.random.default_rng(0).uniform(LOW, HIGH, (12, 4)).round(2),
    columns=["Heat", "Soak", "pH", "Uptake"],
)
SITES = RUNS.assign(Site=np.repeat(["N", "SE", "W"], 4))[["Site", *RUNS]]
WORDS = [f"{first}{second}" for first in ("al", "be", "co", "da") for second in "nrstlmkp"]


def turned(frame):
    return frame.T.to_csv(header=False)


@pytest.mark.parametrize(
    "frame",
    [
        RUNS,
        SITES,
        RUNS.assign(Run=range(1, 13))[["Run", *RUNS]],
        RUNS.assign(Sample=[f"S{n}" for n in range(1, 13)])[["Sample", *RUNS]],
        RUNS.assign(Name=WORDS[:12])[["Name", *RUNS]],
        RUNS.sort_values("Heat", ignore_index=True),
        (RUNS / RUNS.max()).round(3).set_axis(["x1", "x2", "x3", "y"], axis=1),
        RUNS.mask(np.eye(12, 4, -2, dtype=bool)),
    ],
)
def test_a_sideways_table_is_turned(saved, tmp_path, frame):
    assert_frame_equal(read_table(saved("Table 1\n\n" + turned(frame))), frame)
    frame.T.to_excel(tmp_path / "a.xlsx", header=False, startrow=2, startcol=1)
    assert_frame_equal(read_table(tmp_path / "a.xlsx"), frame)


def test_a_column_of_units_turns_with_the_table(saved):
    units = pd.DataFrame([["°C", "h", "-", "%"]], columns=RUNS.columns)
    cells = read_cells(saved(turned(pd.concat([units, RUNS]))))
    assert (len(cells.rows), cells.units["Soak"]) == (12, "h")


def test_the_names_that_are_asked_for_tell_which_way_a_table_lies(saved):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 32)), columns=WORDS)
    path = saved(frame.set_axis([f"S{n}" for n in range(12)]).T.to_csv())
    assert len(read_cells(path).rows) == 32
    assert (
        read_cells(path, targets=["DAP"]).as_numbers("dap").checked().values.tolist()
        == frame.dap.tolist()
    )
    assert read_cells(saved(turned(RUNS[:1])), names=["pH", "Heat"]).names == list(RUNS)


@pytest.mark.parametrize("rows", [6, 15])
@pytest.mark.parametrize("names", [range(400, 440, 2), [f"q{n}" for n in range(1, 21)], WORDS[:20]])
def test_a_wide_table_stays_upright(saved, rows, names):
    values = np.random.default_rng(0).uniform(1, 9, (rows, 20))
    assert read_table(saved(pd.DataFrame(values, WORDS[-rows:], names).to_csv())).shape[0] == rows


def test_numbers_that_could_lie_either_way_are_asked_about(saved):
    values = np.random.default_rng(0).uniform(1, 9, (15, 20))
    path = saved(pd.DataFrame(values, WORDS[:15]).to_csv(header=False))
    with pytest.raises(UserError, match="--sideways"):
        read_table(path)
    assert read_table(path, sideways=True).shape == (20, 15)
    assert read_table(path, sideways=False).shape == (15, 21)


def with_summaries(labels, on_top=False):
    """labels: by the label of each row that follows a site's runs, what it holds."""
    lines = []
    for site, runs in SITES.groupby("Site"):
        added = [
            [label.format(site), *runs[list(RUNS)].agg(how).round(2)]
            for label, how in labels.items()
        ]
        lines += [*added, *runs.values] if on_top else [*runs.values, *added]
    return pd.DataFrame(lines, columns=SITES.columns)


@pytest.mark.parametrize(
    "frame",
    [
        with_summaries({"Total": "sum"}),
        with_summaries({"{} subtotal": "sum"}),
        with_summaries({"小计": "sum"}),
        with_summaries({"Razem": "sum"}),
        with_summaries({"": "sum"}),
        with_summaries({"Total": "sum"}, on_top=True),
        with_summaries({"Total": "sum"}).pipe(lambda t: t.assign(pH=t.pH.mask(t.Site == "Total"))),
        with_summaries({"Average": "mean"}),
        with_summaries({"Min": "min", "Mean": "mean", "SD": "std"}),
    ],
)
@pytest.mark.parametrize("grand_total", [False, True])
def test_subtotals_are_set_aside(saved, workbook, frame, grand_total):
    if grand_total:
        frame = pd.concat([frame, pd.DataFrame([{"Site": "Total", **RUNS.sum().round(2)}])])
    assert_frame_equal(read_table(saved(frame.to_csv(index=False, sep=";", decimal=","))), SITES)
    rows = frame.astype(object).where(frame.notna(), None).values.tolist()
    assert_frame_equal(read_table(workbook(runs=[list(frame), *rows])), SITES)


@pytest.mark.parametrize("label", ["Total", "Average", "Total N"])
def test_a_category_named_like_a_summary_stays(saved, label):
    frame = SITES.assign(Site=["Free", "Free", "Bound", label] * 3)
    assert_frame_equal(read_table(saved(frame.to_csv(index=False))), frame)


@pytest.mark.parametrize("rows", [1, 3, 12])
@pytest.mark.parametrize("labels", [["Min", "Mean", "Max"], ["Median"], ["Low", "Average"]])
def test_cases_named_like_summaries_are_new_rows(saved, rows, labels):
    frame = pd.concat([SITES[:rows], SITES[-len(labels) :].assign(Site=labels)])
    assert len(read_cells(saved(frame.to_csv(index=False)), new_rows=True).rows) == len(frame)


def test_a_few_new_rows_are_all_kept_but_for_a_real_total(saved):
    rows = "Case,a,b\nBase,5,3\nMin,1,\nMax,9,4\n"
    assert len(read_cells(saved(rows), names=["a", "b"], new_rows=True).rows) == 3
    rows = "Case,a,b\nBase,5,3\nNew,1,2\nTotal,6,5\n"
    assert len(read_cells(saved(rows), names=["a", "b"], new_rows=True).rows) == 2


def test_a_subtotal_need_not_add_up(saved):
    frame = with_summaries({"Subtotal": "max"})
    assert_frame_equal(read_table(saved(frame.to_csv(index=False))), SITES)


def test_a_real_mean_under_new_rows_is_set_aside(saved):
    frame = pd.concat([SITES, pd.DataFrame([{"Site": "Mean", **RUNS.mean().round(2)}])])
    assert len(read_cells(saved(frame.to_csv(index=False)), new_rows=True).rows) == 12


def with_cell(workbook, place, value):
    path = workbook(runs=[list(RUNS), *RUNS.values.tolist()])
    book = openpyxl.load_workbook(path)
    book.active[place].value, book.active[place].number_format = value, "0.0"
    book.save(path)
    return path


@pytest.mark.parametrize("place", ["XFD1048576", "A1048576", "XFD900"])
def test_a_far_cell_is_named_unless_it_is_only_formatted(workbook, monkeypatch, place):
    monkeypatch.setattr(strays, "CHUNK_BYTES", 100)
    with pytest.raises(UserError, match=f"the cell {place} lies far"):
        read_table(with_cell(workbook, place, 3))
    assert_frame_equal(read_table(with_cell(workbook, place, None)), RUNS)


@pytest.mark.parametrize("place", ["K300", "B300", "G14"])
@pytest.mark.parametrize("value", ["x", 3])
def test_a_near_cell_is_set_aside(workbook, place, value):
    assert_frame_equal(read_table(with_cell(workbook, place, value)), RUNS)


def test_a_far_cell_of_an_open_document_is_named(tmp_path):
    RUNS.to_excel(tmp_path / "a.ods", index=False, engine="odf")
    document = opendocument.load(tmp_path / "a.ods")
    (sheet,) = document.getElementsByType(table.Table)
    gap, last = table.TableRow(numberrowsrepeated=900_000), table.TableRow()
    gap.addElement(table.TableCell())
    last.addElement(table.TableCell(numbercolumnsrepeated=25))
    last.addElement(stray := table.TableCell(valuetype="string"))
    stray.addElement(text.P(text="x"))
    sheet.addElement(gap)
    sheet.addElement(last)
    document.save(tmp_path / "a.ods")
    with pytest.raises(UserError, match="the cell Z900014 lies far"):
        read_table(tmp_path / "a.ods")
