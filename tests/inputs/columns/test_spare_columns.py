"""The columns with no role, which are kept so that a forgotten group can be noticed."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pytest

from reportgen.inputs.dataset import SCREENED_ROWS

ROWS = pd.DataFrame(
    {
        "id": list("abcd"),
        "colour": ["red", "blue", None, "red"],
        "height": [1.5, 1.7, 1.6, 1.5],
        "region": list("nnss"),
        "constant": 1,
        "patientId": [10, 9, 10, 100],
        "day": [datetime.date(2024, month, 1) for month in (3, 1, 2, 1)],
        "label": [1, 2, 3, 4],
        "y_true": [1, 2, 3, 4],
        "y_pred": 2.5,
    }
)
WRITERS = {
    "t.csv": lambda path: ROWS.to_csv(path),
    "t.csv.gz": lambda path: ROWS.to_csv(path, sep=";", decimal=","),
    "t.parquet": lambda path: ROWS.assign(parts=[[1], [2], [3], [4]]).to_parquet(path, row_group_size=3),
    "t.feather": lambda path: ROWS.astype({"colour": "category"}).to_feather(path, chunksize=3),
    "t.json": lambda path: ROWS.to_json(path, orient="records", date_format="iso"),
    "t.jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True, date_format="iso"),
    "t.xlsx": lambda path: ROWS.to_excel(path, index=False),
}


def spare(loaded):
    return {column.name: column.codes.tolist() for column in loaded.runs[0].truth.spare_columns}


@pytest.mark.parametrize("path", WRITERS)
def test_discrete_columns_of_both_files_follow_the_rows(dataset, path):
    WRITERS[path](path)
    run = "id,y_pred,shift\nd,1,7\nc,1,5\nb,1,6\na,1,5\n"
    found = spare(dataset(run, task="regression", truth=path, slices="region"))
    assert list(found.items()) == [
        ("patientId", [1, 0, 1, 2]),
        ("day", [2, 0, 1, 0]),
        ("colour", [0, 1, -1, 0]),
        ("shift", [0, 1, 0, 2]),
    ]


def test_parts_and_their_folders_count(dataset):
    files = {"t/site=x/0.csv": "id,y_true,age\na,1,40\nb,2,30\n", "t/site=y/0.csv": "id,y_true,age\nc,1,30\n"}
    loaded = dataset("id,y_pred\na,1\nb,1\nc,1\n", task="regression", files=files, truth="t")
    assert spare(loaded) == {"site": [0, 0, 1], "age": [1, 0, 0]}


def test_only_the_first_kept_rows_of_a_few_columns_count(dataset):
    numbers = np.arange(SCREENED_ROWS + 10)
    rows = pd.DataFrame({f"x{at}": numbers % 2 for at in range(20)}).assign(subject=numbers // 5, y_true=1)
    text = rows.assign(y_pred=np.where(numbers < 3, np.nan, 1)).to_csv(index=False)
    found = spare(dataset(text, task="regression", missing="drop"))
    assert list(found) == ["subject", *(f"x{at}" for at in range(11))]
    assert found["subject"] == (numbers // 5)[3 : SCREENED_ROWS + 3].tolist()


def test_rows_that_where_leaves_out_do_not_count(dataset):
    text = "split,user,y_true,y_pred\ntrain,1,1,2\ntest,9,1,2\ntrain,2,1,2\ntest,8,1,2\n"
    assert spare(dataset(text, task="regression", where={"split": "test"})) == {"user": [1, 0]}


def test_a_faulty_unused_column_is_no_error(dataset):
    text = "y_true,y_pred,twice,twice,day,step\n1,2,a,b,01/02/2024,1\n\n2,2,c,d,02/01/2024,x\n"
    assert spare(dataset(text, task="regression")) == {"day": [0, 1], "step": [0, 1]}


@pytest.mark.parametrize(
    ("column", "codes"),
    [
        (
            pa.DictionaryArray.from_arrays(
                pa.array([1, 0], pa.uint32()), pa.array(["a", "b"], pa.string_view())
            ),
            [0, 1],
        ),
        (pa.array([b"\xff" * 16, b"\xfe" * 16], pa.uuid()), [0, 1]),
        (pa.array([2**64 - 1, 3], pa.uint64()), [1, 0]),
        (pa.array([Decimal(10), Decimal(9)]), [1, 0]),
        (pa.array([2**62, 0], pa.timestamp("s")), [0, 1]),
        (pa.array([1, 0], pa.timestamp("s", "No/Where")), None),
        (pa.array([b"\xff", b"\xfe"]), None),
        (pa.array([1.5, 2], pa.float32()).cast(pa.float16()), None),
        (pa.array([1e300, float("inf")]), None),
        (pa.array([{"a": 1}, {"a": 2}]), None),
        (pa.nulls(2), None),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_an_unused_column_may_have_any_type(dataset, column, codes):
    pa.feather.write_feather(pa.table({"id": [1, 2], "y_true": [1, 2], "user": column}), "t.feather")
    assert spare(dataset("id,y_pred\n1,1\n2,1\n", task="regression", truth="t.feather")).get("user") == codes


def test_odd_cells_of_an_unused_column_in_a_frame_are_no_error(evaluate):
    odd = {
        "user": [object(), {1}],
        "site": [1j, 2j],
        "key": [10**30, "\ud800"],
        "day": pd.period_range("2024", periods=2),
    }
    frame = pd.DataFrame({"y_true": [1, 2], "y_pred": [2, 2], **odd})
    assert evaluate(frames={"a": frame}, task="regression").runs[0].metrics["mae"].value == 0.5
