"""A table reads the same however it was saved, or the message names the cause."""

import datetime as dt
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from evotab import read_table
from evotab.errors import UserError
from evotab.reading import limits
from evotab.reading.cells import read_cells

SAMPLES = Path(__file__).parents[1] / "samples"
HEADER = "site,depth,flow,yield\n"
BODY = "".join(
    f"{['north', 'south', 'east'][i % 3]},{i * 7 % 11}.5,{1000 + 137 * i}.25,{i * 5 % 13}\n"
    for i in range(12)
)
CLEAN = pd.read_csv(io.StringIO(HEADER + BODY))


def one_column(saved, cells, separator="\t", **options):
    lines = [f'row{separator}"{cell}"' for cell in cells]
    return read_table(saved("\n".join([f"name{separator}value", *lines])), **options)["value"]


@pytest.mark.parametrize("twin", sorted(SAMPLES.glob("clean/*")), ids=lambda path: path.stem)
def test_each_sample_reads_as_its_clean_twin(twin):
    assert_frame_equal(read_table(SAMPLES / twin.stem), pd.read_csv(twin))


TEXTS = {
    "windows": (HEADER + BODY).replace("\n", "\r\n"),
    "old mac": (HEADER + BODY).replace("\n", "\r"),
    "doubled line ends": (HEADER + BODY).replace("\n", "\r\r\n"),
    "no last line end": HEADER + BODY.strip(),
    "dos end mark": HEADER + BODY + "\x1a",
    "tabs": (HEADER + BODY).replace(",", "\t"),
    "bars": (HEADER + BODY).replace(",", "|"),
    "aligned": (HEADER + BODY).replace(",", "    ").replace("\n", " \n  "),
    "aligned with title": "Results of May\n\n" + (HEADER + BODY).replace(",", "  "),
    "aligned with note": (HEADER + BODY).replace(",", " ") + "* mean of 3 runs on each day\n",
    "commented header": "# " + (HEADER + BODY).replace(",", " "),
    "padded": (HEADER + BODY).replace(",", ", "),
    "padded and quoted": '"' + (HEADER + BODY).replace(",", '", "').replace("\n", '"\n"')[:-1],
    "full-width commas": (HEADER + BODY).replace(",", "，"),
    "decimal commas": (HEADER + BODY).replace(",", ";").replace(".", ","),
    "tabs and decimal commas": (HEADER + BODY).replace(",", "\t").replace(".", ","),
    "declared separator": "sep=;\n" + (HEADER + BODY).replace(",", ";"),
    "closing separators": (HEADER + BODY).replace("\n", ",\n") + ",,,,\n",
    "title": "Table 2. Yields, by site\n\n" + HEADER + BODY,
    "title just above": "Yields,,,\n" + HEADER + BODY,
    "details": "Operator,Li\nTemperature,25\nDate,2024-01-05\n" + HEADER + BODY,
    "long preamble": "".join(f"setting {i}: on\n" for i in range(8)) + HEADER + BODY,
    "comments": "# made by hand\n" + HEADER + BODY.replace("\n", "\n# checked\n", 1),
    "fence": f"```csv\n{HEADER}{BODY}```\n",
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n"
        for line in (HEADER + "---,---,---,---\n" + BODY).splitlines()
    ),
    "units": HEADER + ",m,m³/d,(t/ha)\n" + BODY,
    "header again": HEADER + BODY.replace("\n", "\n" + HEADER, 1),
    "total": HEADER + BODY + "Total,1,2,3\n",
    "statistics": HEADER + BODY + "\nMean,1,2,3\nSD,1,2,3\nMax,1,2,3\n* in 2024\n",
    "mean and spread": HEADER + BODY + "Mean ± SD,1 ± 2,2 ± 1,3 ± 1\n",
    "range analysis": HEADER + BODY + "K1,1,2,\nR,1,2,\n主次顺序,A>B,,\n优水平,A2,B1,\n",
    "total with no label": HEADER + BODY + ",61,21045,70\n",
    "total with an unknown label": HEADER + BODY + "Totaal,61,21045,\n",
    "total beside a rounded mean": HEADER + BODY + ",5.1,21045,5.8\n* in 2024\n",
    "average": HEADER + BODY + "Average,5.1,1753.8,5.83\n",
    "average set apart": HEADER + BODY + "\nAverage,1,2,3\n",
    "chinese mean": HEADER + BODY + "平均值,1,2,3\n",
    "spellings": HEADER + BODY.replace("south", " South.", 1).replace("east", "ｅａｓｔ", 1),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_reads_the_same_in_any_form(saved, form):
    assert_frame_equal(read_table(saved(TEXTS[form])), CLEAN)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", "window (m²),b,c,d"),
        ("utf-8-sig", "温度,b,c,d"),
        ("utf-16", "温度,b,c,d"),
        ("utf-16-le", "Öl,b,c,d"),
        ("cp1252", "Größe,Öltemperatur °C,c,d"),
        ("cp1252", "site,Température,débit,d"),
        ("cp1252", "site,T (°C),c,d"),
        ("cp1252", "Höhe,x1,area (m²),pH"),
        ("cp1252", "COD,time,tamaño,año"),
        ("cp1252", "site,area (m²),depth,kW·h"),
        ("cp1252", "site,area (m²),size (µm),d"),
        ("gbk", "地点,温度,压力,得率"),
        ("gbk", "site,温度,c,d"),
        ("gbk", "样品,温度/℃,pH值,得率(%)"),
        ("gbk", "序号,硅,锰,硬度"),
        ("gbk", "窗墙比,朝向,遮阳,能耗"),
        ("gbk", "建筑面积㎡,层高,窗墙比,能耗"),
        ("gb18030", "地点,温度,压力,面积 m²"),
        ("utf-16-be", "Öl,price €,c,d"),
        ("utf-16", "место,температура,давление,выход"),
        ("ascii", "BMI,b,c,d"),
        ("utf-32", "温度,b,c,d"),
        ("gbk", "T(℃),pH,COD,d"),
    ],
)
def test_common_encodings(saved, encoding, names):
    assert list(read_table(saved(f"{names}\n{BODY}", encoding))) == names.split(",")


@pytest.mark.parametrize(("encoding", "word"), [("utf-8", "é"), ("cp1252", "Größe")])
def test_the_encoding_is_told_from_one_late_word(saved, encoding, word):
    path = saved(HEADER + BODY * 1_500 + f"{word},1,2,3\n", encoding)
    assert read_table(path)["site"].iloc[-1] == word


def test_a_guessed_encoding_is_told_and_explains_a_missing_name(saved, caplog):
    path = saved("site,wydajność,c,d\n" + BODY, "cp1250")
    assert f'which gives "{read_table(path).columns[1]}"' in caplog.text
    with pytest.raises(UserError, match=r'no column "wydajność".*\(--encoding\), such as cp1250'):
        read_cells(path).find("wydajność")


def test_aligned_columns_keep_the_spaces_within_quotes(saved):
    rows = "".join(f'  "lot  {row}"\t {row}.5   {row * 2} \r\n' for row in range(12))
    table = read_table(saved(f"lot   x  y\r\n{rows}"))
    assert table.iloc[3].tolist() == ["lot  3", 3.5, 6]


@pytest.mark.parametrize(
    ("setting", "said"),
    [({"decimal": ";"}, "read_table: decimal"), ({"blank": "x"}, 'Did you mean "blanks"')],
)
def test_a_bad_keyword_is_named(saved, setting, said):
    with pytest.raises(UserError, match=said):
        read_table(saved("a,b,c,d\n" + BODY), **setting)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1250", "łąka"),
        ("cp1251", "место"),
        ("big5", "溫度"),
        ("cp932", "収率"),
        ("cp949", "온도"),
    ],
)
def test_a_named_encoding_is_obeyed(saved, encoding, name):
    path = saved(f"{name},b,c,d\n" + BODY, encoding)
    assert read_table(path, encoding=encoding).columns[0] == name
    with pytest.raises(UserError, match="cannot be read as utf-8"):
        read_table(path, encoding="utf-8")


@pytest.mark.parametrize("ending", ["xlsx", "ods", "parquet"])
def test_other_formats(tmp_path, ending):
    path = tmp_path / f"table.{ending}"
    if ending == "parquet":
        CLEAN.astype({"site": "category"}).set_axis(np.arange(12) ** 2).to_parquet(path)
    else:
        CLEAN.to_excel(path, index=False, engine="odf" if ending == "ods" else None)
    assert_frame_equal(read_table(path), CLEAN)


def test_text_saved_under_a_workbooks_name(saved):
    assert_frame_equal(read_table(saved(TEXTS["tabs"], name="export.xls")), CLEAN)


def test_the_sheet_with_the_table_is_found_or_named(workbook):
    path = workbook(about=[["Read me"], ["by", "Li"]], runs=[list(CLEAN), *CLEAN.values.tolist()])
    assert_frame_equal(read_table(path), CLEAN)
    assert read_cells(path).grid.sheet == "runs"
    assert_frame_equal(read_table(path, "RUNS"), CLEAN)
    with pytest.raises(UserError, match=r'no sheet "run"\. Did you mean "runs"'):
        read_table(path, "run")


def test_merged_cells(workbook):
    rows = [["site", "inlet", None, "outlet"], [None, "T", "p", "T"], *CLEAN.values.tolist()]
    cells = read_cells(workbook(["A1:A2", "B1:C1", "A3:A4"], runs=rows))
    assert cells.names == ["site", "inlet T", "inlet p", "outlet T"]
    assert cells.as_labels("site").values.tolist()[:3] == ["north", "north", "east"]
    assert cells.find("P") == "inlet p"
    with pytest.raises(UserError, match='could be "inlet T", "outlet T"'):
        cells.find("T")


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("site,inlet,,outlet\n,T,p,T\n", ["site", "inlet T", "inlet p", "outlet T"]),
        ("site,size,,mass\n,min,max,\n", ["site", "size min", "size max", "mass"]),
        (",inputs,,output\nsite,a,b,c\n", ["site", "inputs a", "inputs b", "output c"]),
        ("site,COD,COD,COD (2)\n", ["site", "COD", "COD (3)", "COD (2)"]),
        (",a,b,c\n", ["x1", "a", "b", "c"]),
        ("site,2021,2022,total\n", ["site", "2021", "2022", "total"]),
        ("site,1h,2h,3h\n", ["site", "1h", "2h", "3h"]),
        ("g,h,k,m\n", ["g", "h", "k", "m"]),
        ('site,"depth\n(m)",b,c\n', ["site", "depth (m)", "b", "c"]),
        ("", ["x1", "x2", "x3", "x4"]),
    ],
)
def test_headers(saved, header, names):
    assert_frame_equal(read_table(saved(header + BODY)), CLEAN.set_axis(names, axis=1))


def test_wavelengths_are_names(saved):
    table = pd.DataFrame(np.random.default_rng(0).random((12, 6)), columns=range(400, 412, 2))
    assert list(read_table(saved(table.to_csv(index=False)))) == list(map(str, table))


def test_the_header_can_be_named(saved):
    path = saved("site,1,5,2\n" + BODY)
    assert list(read_table(path, header=1)) == ["site", "1", "5", "2"]
    assert len(read_table(saved(HEADER + BODY), header=0, text=["x2", "x3", "x4"])) == 13


def test_row_names_without_a_header_cell(saved):
    lines = [f"{number},{line}" for number, line in enumerate(BODY.splitlines(True), start=1)]
    assert_frame_equal(read_table(saved(HEADER + "".join(lines)))[list(CLEAN)], CLEAN)


@pytest.mark.parametrize(
    "text",
    [
        "dose\n1.5\n2.5\n4.0\n",
        "COD in\n1.5\n2.5\n4.0\n",
        "colour,size\nred,small\nblue,large\nred,large\n",
        "a,b\n1,2\n",
        "name,a\nfirst one,2\nsecond one,3\n",
        "a,b,c\n,,1\n1,2,3\n4,5,6\n7,8,\n",
        "a,b,c\n1,2,3\n4,5,6\n7,8,9\n7,,\n",
        "grade,a\nGood,1\nAverage,2\nGood,3\nAverage,4\n",
        "name,a\nAnn,1\nBo,2\nMax,4\n",
        "name,a,b\nS1,1,2\nS2,3,4\nS3,,\n",
        "size,a\nM,\nL,2\nS,4\nXL,5\n",
    ],
)
def test_small_and_sparse_tables_lose_no_row(saved, text):
    assert_frame_equal(read_table(saved(text)), pd.read_csv(io.StringIO(text)))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12,25", "1.000"], [1234.5, 12.25, 1000]),
        (["1\u00a0234,5", "2'500", "0,125"], [1234.5, 2500, 0.125]),
        (["45%", "7.5 %", "0"], [45, 7.5, 0]),
        (["$1,200.50", "-$3", "$4"], [1200.5, -3, 4]),
        (["12 kg", "3.5kg", "4"], [12, 3.5, 4]),
        (["10分钟", "20 分钟"], [10, 20]),
        (["−1.5", "１２．５", "+1E3"], [-1.5, 12.5, 1000]),
        (["1", "n/a", "/", "NULL", "—", "2"], [1, *[np.nan] * 4, 2]),
    ],
)
def test_spellings_of_numbers(saved, cells, values):
    np.testing.assert_array_equal(one_column(saved, cells), values)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=3, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
@settings(max_examples=40, derandomize=True, deadline=None)
def test_any_formatted_number_comes_back(tmp_path_factory, cents, marks):
    path = tmp_path_factory.mktemp("numbers") / "table.csv"
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    pd.DataFrame({"name": "row", "value": cells}).to_csv(path, index=False)
    assert read_table(path)["value"].tolist() == [cent / 100 for cent in cents]


def test_an_ambiguous_comma_is_settled_by_the_file_or_the_user(saved):
    cells = ["1,234", "2,500", "7,125"]
    with pytest.raises(UserError, match=r'row 2, column "value": "1,234" could .* `decimal`'):
        one_column(saved, cells)
    assert one_column(saved, cells, decimal=",")[0] == one_column(saved, cells, ";")[0] == 1.234
    assert one_column(saved, cells, decimal=".")[0] == one_column(saved, cells, ",")[0] == 1234
    assert read_table(saved("a;b\n1.234;0,5\n2.500;1,5\n"))["a"].tolist() == [1234, 2500]


def test_decimal_commas_do_not_split_a_lone_column(saved):
    table = read_table(saved("dose (mg)\n1,5\n-2,25\n3\n1.004,1\n"))
    assert table.to_dict("list") == {"dose (mg)": [1.5, -2.25, 3, 1004.1]}
    assert read_table(saved("a,b\n1,5\n2,25\n")).shape == (2, 2)


def test_a_total_is_set_aside_with_its_label_on_the_right(saved):
    table = CLEAN[CLEAN.columns[::-1]]
    assert_frame_equal(read_table(saved(table.to_csv(index=False) + "70,9,60,Total\n")), table)


@pytest.mark.parametrize(
    "last", ["Average,9.5,1200,1", "Std,9.5,1200,1", ",5.08,1753.75,", ",61,21045,3"]
)
def test_a_last_row_that_sums_up_nothing_is_data(saved, caplog, last):
    text = f"{HEADER}{BODY}{last}\n"
    assert_frame_equal(read_table(saved(text)), pd.read_csv(io.StringIO(text)))
    assert ("Row 14 was kept as data" in caplog.text) == last.startswith("Average")


@pytest.mark.parametrize("first", ["Total,66,165", "SD,3.6,9.0"])
def test_an_average_under_another_summary_is_set_aside_too(saved, first):
    rows = "".join(f"g{row},{row},{row * 2.5}\n" for row in range(12))
    assert len(read_table(saved(f"grade,x,y\n{rows}{first}\nAverage,5.5,13.75\n"))) == 12


@pytest.mark.parametrize("label", ["2024-01-{:02}", "plot {}", "70"])
def test_a_last_count_that_happens_to_be_the_sum_stays(saved, caplog, label):
    counts = [0, 1, 0, 2, 0, 0, 1, 0, 2, 0, 1, 7]
    rows = "".join(f"{label.format(row + 1)},{count}\n" for row, count in enumerate(counts))
    assert read_table(saved(f"where,count\n{rows}"))["count"].tolist() == counts
    assert "Row 13 was kept as data" in caplog.text


def test_a_total_with_no_label_is_found_in_any_spelling(saved, workbook, caplog):
    rows = [list(CLEAN), *CLEAN.values.tolist(), [None, None, 21045, None]]
    assert_frame_equal(read_table(workbook(runs=rows)), CLEAN)
    assert_frame_equal(read_table(saved(TEXTS["decimal commas"] + ";61;21.045,0;70\n")), CLEAN)
    assert caplog.text.count("a summary of the rows above: row 14") == 2


def test_lines_of_any_length_keep_their_order_and_quoted_text(saved):
    text = 'Title\na，b，c\n1，"x，y"，2\n3，"two\nlines"\n\n5，z，6，，\n7，z，8\n'
    cells = read_cells(saved(text))
    assert cells.rows.tolist() == [3, 4, 6, 7]
    assert cells.typed.to_dict("list") == {
        "a": ["1", "3", "5", "7"],
        "b": ["x，y", "two\nlines", "z", "z"],
        "c": ["2", "", "6", "8"],
    }


def test_a_parquet_files_own_numbers(tmp_path):
    stored = {"short": np.float32([0.1, 0.2]), "gap": [1.234, -999], "code": [2**60 + 1, 7]}
    pd.DataFrame(stored).to_parquet(tmp_path / "table.parquet")
    table = read_table(tmp_path / "table.parquet", blanks=["-999"], text=["code"], decimal=",")
    assert table.fillna(0).to_dict("list") == {
        "short": [0.1, 0.2],
        "gap": [1.234, 0],
        "code": [str(2**60 + 1), "7"],
    }


def test_a_line_end_is_no_separator(saved):
    with pytest.raises(UserError, match="cannot separate cells"):
        read_table(saved(HEADER + BODY), separator="\n")


@pytest.mark.parametrize("labels", [["A", "B"], ["TRUE", "FALSE"], ["YES", "NO"], ["low", "high"]])
def test_na_is_a_blank_unless_it_stands_among_places(saved, labels):
    assert one_column(saved, [*labels, "NA"] * 2).isna().tolist() == [False, False, True] * 2


def test_a_workbooks_own_numbers_keep_their_point(workbook):
    rows = [["a", "b", "c"], [1.234, "0,5", 0.4], ["2,5", "1,5", "45%"], [3.125, "7", 0.5]]
    table = read_table(workbook(runs=rows))
    assert table.to_dict("list") == {
        "a": [1.234, 2.5, 3.125],
        "b": [0.5, 1.5, 7],
        "c": [0.4, 0.45, 0.5],
    }


@pytest.mark.parametrize("cell", ["0.12(2)", "<0.5", "inf", "1e999", "#REF!", "ND", "5k", "1.2.3"])
@pytest.mark.parametrize("row", [2, 7, 13])
def test_a_bad_cell_is_named(saved, cell, row):
    table = CLEAN[["site", "depth"]].astype(str)
    table.loc[row - 2, "depth"] = cell
    path = saved(table.to_csv(index=False))
    with pytest.raises(UserError) as error:
        read_table(path)
    assert f'table.csv, row {row}, column "depth": "{cell}"' in str(error.value)
    assert read_table(path, blanks=[cell])["depth"].isna().sum() == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["0.12(2)", "0.15(3)", "0.2(1)"],
        ["1.5 ± 0.1", "2 ± 0.3", "4 ± 1"],
        ["<0.5"] * 6 + ["0.7"],
        ["ND"] * 9 + ["0.7", "0.9", "1.4"],
        ["45%", "60%", "0.5"],
        ["5 kg", "6 kg", "300 g"],
        [f"{dose}.5 mg/dL" for dose in range(12)],
    ],
)
def test_numbers_never_silently_become_categories(saved, cells):
    with pytest.raises(UserError, match='column "value"'):
        one_column(saved, cells)


def test_words_in_the_first_row_of_data_do_not_join_the_header(saved):
    with pytest.raises(UserError, match='row 2, column "depth"'):
        read_table(saved(HEADER + "west,lost,spilt,3\n" + BODY))


@pytest.mark.parametrize(
    "first",
    [
        "blank,ND,ND,",
        "control,n.d.,<LOD,BDL",
        "空白,未检出,未检出,未检出",
        "ref,lost,spilt,",
        "ref,NT,NM,ND",
    ],
)
def test_a_first_sample_without_results_is_data(saved, first):
    cells = read_cells(saved(f"{HEADER}{first}\n{BODY}"))
    assert (cells.names, len(cells.rows)) == (list(CLEAN), 13)


@pytest.mark.parametrize(
    "cells",
    [
        ["304", "304L", "316", "316L"],
        ["4140", "4140H", "A36"],
        ["304L", "304H"],
        ["316", "316L", "316Ti", "321"],
    ],
)
def test_grades_are_categories(saved, cells):
    assert one_column(saved, cells * 3).tolist() == cells * 3


def test_a_columns_name_tells_grades_from_litres(saved):
    table = read_table(saved("Steel grade,Tank\n" + "304L,5L\n316L,10L\n" * 3))
    assert table.iloc[1].tolist() == ["316L", 10]


@pytest.mark.parametrize(
    ("cells", "separator", "said"),
    [
        (["304", "316L", "430", "904L"], ",", '"316L" could be a code'),
        (["5 mW", "7 MW", "9 mW"], ",", '"7 MW" is not in mW'),
        (["1.5MPa", "2mPa", "3MPa"], ",", '"2mPa" is not in MPa'),
        (["5 mΩ", "7 MΩ", "9 mΩ"], ",", '"7 MΩ" is not in mΩ'),
        (["5 nM", "7 nm", "9 nM"], ",", '"7 nm" is not in nM'),
        (["5 mA", "7 µA", "9 mA"], ",", '"7 µA" is not in mA'),
        (["1.200", "2.100", "3.500"], ";", '"1.200" could have a decimal mark'),
        (["850", "1.200", "990"], "\t", '"1.200" could have a decimal mark'),
        (["850 €", "1.200 €", "990 €"], ",", '"1.200 €" could have a decimal mark'),
        (["850", "1,200", "990"], ";", '"1,200" could have a decimal mark'),
        (["1.512", "1,250", "2.2"], ",", '"1,250" could have a decimal mark'),
        (["41.5", "45,250", "52"], "\t", '"45,250" could have a decimal mark'),
        (["1,512", "1.250", "2,2"], ";", '"1.250" could have a decimal mark'),
        (["5", "None", "10", "20"], ",", '"None" could mean 0 or no value'),
        (["5 mg", "无", "10 mg", "20 mg"], ",", '"无" could mean 0 or no value'),
    ],
)
def test_a_cell_with_two_readings_is_asked_about(saved, cells, separator, said):
    with pytest.raises(UserError, match=f'row 3, column "value": {said}|row 2, .*{said}'):
        one_column(saved, cells * 2, separator)


def test_a_typed_mark_among_a_workbooks_numbers_is_asked_about(workbook):
    with pytest.raises(UserError, match='row 3, column "a": "1,250"'):
        read_table(workbook(runs=[["a", "b"], [1.5, "0.5"], ["1,250", "2.5"], [2.2, "3.5"]]))


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["5 ml", "7 mL", "9ml"], ",", [5, 7, 9]),
        (["5 MPa", "7 Mpa", "9MPA"], ",", [5, 7, 9]),
        (["5 Min", "7 min"], ",", [5, 7]),
        (["0", "5L", "10L"], ",", [0, 5, 10]),
        (["850.5", "1,250", "990.25"], ",", [850.5, 1250, 990.25]),
        (["12", "1,250", "3,400"], ",", [12, 1250, 3400]),
        (["1.125", "2", "3.375"], ",", [1.125, 2, 3.375]),
        (["1.200", "0.5", "850"], ";", [1.2, 0.5, 850]),
        (["125.375", "130", "127.625"], "\t", [125.375, 130, 127.625]),
    ],
)
def test_cells_with_one_sensible_reading_are_not(saved, cells, separator, values):
    assert one_column(saved, cells, separator).tolist() == values


def test_an_answer_settles_the_cell(saved):
    assert one_column(saved, ["850", "1.200"], ";", decimal=",").tolist() == [850, 1200]
    assert one_column(saved, ["850", "1.200"], ";", decimal=".").tolist() == [850, 1.2]
    assert one_column(saved, ["5", "none", "7"], blanks="none").isna().sum() == 1


def test_an_error_in_a_workbook_is_not_a_blank(workbook):
    with pytest.raises(UserError, match='row 3, column "b": "#REF!"'):
        read_table(workbook(runs=[["a", "b"], [1, 2], [3, "#REF!"], [5, 6], [7, 8]]))


@pytest.mark.parametrize(
    "cells",
    [
        ["01", "02", "10"],
        ["NA", "EU", "APAC"],
        ["None", "Mild", "Severe"],
        ["+", "-", "+"],
        ["AA", "Aa", "aa"],
        ["<30", "30-50", ">50"],
        ["1:10", "1:20", "1:30"],
        ["1st", "2nd", "3rd"],
    ],
)
def test_categories_stay_as_typed(saved, cells):
    assert one_column(saved, cells * 2).tolist() == cells * 2


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%m/%d/%y",
    ],
)
def test_spellings_of_dates(saved, spelling):
    days = [dt.date(2024, 1, 2), dt.date(2024, 3, 25), dt.date(2023, 12, 1)]
    assert one_column(saved, [day.strftime(spelling) for day in days]).tolist() == list(
        map(str, days)
    )


def test_times_and_chinese_dates(saved):
    assert one_column(saved, ["2024年1月2日", "2024年11月25日"]).tolist() == [
        "2024-01-02",
        "2024-11-25",
    ]
    cells = ["1/2/2024 1:30 PM", "1/25/2024 9:05 AM"]
    assert one_column(saved, cells).tolist() == ["2024-01-02 13:30:00", "2024-01-25 09:05:00"]


def test_ambiguous_dates_are_not_guessed(saved):
    cells = ["01/02/2024", "03/04/2024"]
    assert one_column(saved, cells, day_first=True)[0] == "2024-02-01"
    assert one_column(saved, cells).tolist() == cells
    with pytest.raises(UserError, match="day_first"):
        read_cells(saved("when,a\n01/02/2024,1\n03/04/2024,2\n")).as_numbers("when").checked()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        (HEADER, "no rows of data"),
        (HEADER + BODY + "north,1,5,2,3\n" + BODY, "row 14 has 5 cells"),
        (HEADER + BODY + '"north,1,2,3\n' + BODY, "row 14: a quotation mark"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n1 2 3\n", "row 3 has 2 cells"),
        ("<html><table></table></html>", "is not delimited text"),
        ("PK\x03\x04 cut short", "cannot be read as a workbook"),
    ],
)
def test_what_is_no_table_is_refused(saved, text, message):
    with pytest.raises(UserError, match=message):
        read_table(saved(text))


def test_a_missing_file_gets_a_suggestion(saved):
    with pytest.raises(UserError, match=r'Did you mean "table\.csv"'):
        read_table(saved(BODY).with_name("tabel.csv"))


@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_COLUMNS", "MOST_CELLS"])
def test_limits(saved, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(UserError, match="beyond the limit of 3 "):
        read_table(saved(HEADER + BODY * 10))


def test_cells_come_as_typed_and_only_used_columns_are_parsed(saved):
    cells = read_cells(saved("Title\n\nid;class;x;other\n007;NA; 1,50;<5\n"), names=["X", "class"])
    assert cells.typed.iloc[0].tolist() == ["007", "NA", " 1,50", "<5"]
    assert cells.rows.tolist() == [4]
    assert cells.as_numbers("X").checked().values.tolist() == [1.5]
    assert cells.as_labels("class", known=["NA", "other"]).values.tolist() == ["NA"]


def test_known_labels_survive_a_spreadsheet(workbook):
    cells = read_cells(workbook(runs=[["code", "x"], [1, 2], ["b", 3], ["new", 4]]))
    assert cells.as_labels("code", known=["01", "B", "02"]).values.tolist()[::2] == ["01", "new"]


def test_a_row_of_units_is_kept_by_name(saved):
    cells = read_cells(saved(HEADER + "Unit,m,-,(t/ha)\n" + BODY))
    assert cells.units == {"depth": "m", "yield": "t/ha"}


def test_an_earlier_files_decimal_mark_yields_to_this_ones(saved):
    def first(text, mark):
        return read_cells(saved(text), usual_decimal=mark).as_numbers("a").checked().values[0]

    assert first("a;b\n1.200;5\n", ",") == 1200
    assert first("a;b\n1.200;0.5\n", ",") == 1.2
    assert first("a,b\n1.200,5\n", ",") == 1.2
    assert first("a;b\n1,200;5\n", ".") == 1.2
