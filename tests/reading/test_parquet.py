"""Each of Parquet's types reads right, and still does after `evotab predict` wrote it out."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evotab import read_table
from evotab.errors import UserError
from evotab.reading.cells import read_cells
from evotab.writing import write_table

DAY, NOON, KEY = dt.date(2024, 1, 31), dt.datetime(2024, 1, 31, 12, 30), uuid.UUID(int=2**100)
TYPES = {
    "date": (pa.array([DAY, None]), "2024-01-31"),
    "old date": (pa.array([dt.date(1850, 3, 1), None]), "1850-03-01"),
    "single": (pa.array([2.1, None], pa.float32()), 2.1),
    "long date": (pa.array([DAY, None], pa.date64()), "2024-01-31"),
    "moment": (pa.array([NOON, None], pa.timestamp("ns")), "2024-01-31 12:30:00"),
    "zoned": (pa.array([NOON, None], pa.timestamp("us", "Asia/Tokyo")), "2024-01-31 12:30:00"),
    "time": (pa.array([dt.time(12, 30), None]), "12:30:00"),
    "duration": (pa.array([dt.timedelta(minutes=1.5), None]), 90),
    "period": (pa.array(pd.PeriodIndex(["2024-03", None], freq="M")), "2024-03-01"),
    "quarter": (pa.array(pd.PeriodIndex(["2024Q2", None], freq="Q")), "2024Q2"),
    "interval": (pa.array(pd.cut([1, np.nan], [0, 5]).astype("interval[float64]")), "(0.0, 5.0]"),
    "uuid": (pa.array([KEY.bytes, None], pa.uuid()), str(KEY)),
    "text as bytes": (pa.array(["温度".encode(), None], pa.large_binary()), "温度"),
    "bytes": (pa.array([b"\x12\xe4", None], pa.binary(2)), "0x12e4"),
    "string view": (pa.array(["north", None], pa.string_view()), "north"),
    "binary view": (pa.array([b"north", None], pa.binary_view()), "north"),
    "category": (pa.array(["north", None]).dictionary_encode(), "north"),
    "decimal": (pa.array([Decimal("1.250"), None]), 1.25),
    "half": (pa.array(np.float16([1.5, np.nan]), from_pandas=True), 1.5),
    "flag": (pa.array([True, None]), "True"),
    "list": (pa.array([[1, 2], None]), "[1, 2]"),
    "struct": (pa.array([{"a": 1}, None]), "{'a': 1}"),
    "map": (pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())), "[('a', 1)]"),
}


@pytest.mark.parametrize("ending", ["parquet", "csv", "xlsx"])
@pytest.mark.parametrize("kind", TYPES)
def test_a_type_reads_right_and_can_be_written(tmp_path, kind, ending):
    cells, first = TYPES[kind]
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"x": [1.5, 2.5], "value": cells, "nothing": pa.nulls(2)}), path)
    if ending != "parquet":
        write_table(read_cells(path).typed, path := path.with_suffix(f".{ending}"))
    values = read_table(path)["value"]
    assert values[0] == first
    assert values.isna().tolist() == [False, True]


def test_a_long_decimal_keeps_its_digits_in_a_workbook(tmp_path):
    pq.write_table(pa.table({"key": [Decimal("1" * 30)]}), tmp_path / "a.parquet")
    write_table(read_cells(tmp_path / "a.parquet").typed, tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["key"][0] == "1" * 30


def test_a_date_beyond_every_calendar_is_refused(tmp_path):
    pq.write_table(pa.table({"end": pa.array([2**31 - 1], pa.date32())}), tmp_path / "a.parquet")
    with pytest.raises(UserError, match='column "end"'):
        read_table(tmp_path / "a.parquet")
