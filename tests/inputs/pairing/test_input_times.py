"""The roles `time` and `series`."""

import numpy as np
import pandas as pd
import pytest
from expected_rows import assert_runs_agree_row_by_row, assert_values

DAY = {"task": "regression", "columns": {"time": "day"}}
STORE_AND_DAY = {"task": "regression", "columns": {"time": "day", "series": "store"}}


def at_times(*times):
    return "day,y_true,y_pred\n" + "".join(f'"{time}",{row},1.5\n' for row, time in enumerate(times))


@pytest.mark.parametrize(
    "rising",
    [
        ["-1", "9", "10"],
        ["0.5", "9", "1e1"],
        ["0,5", "2,25", "10"],
        ["1700000000000000001", "1700000000000000002", "1700000000000000003"],
        ["2024-01-10", "2024-01-10T00:00:00.5", "2024-01-10 00:00:10"],
        ["2024-01-01T09:00:00+09:00", "2024-01-01T00:00:00.5Z", "2023-12-31 20:00:00-05:00"],
        ["2024-01-01 09:00:00 +0900", "2024-01-01 01:00:00 UTC", "2024-01-01 02:00:00 UTC"],
        ["2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000002", "2024-01-02"],
        ["0900-01-01", "2024-01-01", "9999-12-31"],
        ["02/01/2024", "31/01/2024", "01/02/2024"],
        ["1/2/2024", "1/31/2024", "10/1/2024"],
        ["31.12.2023", "01.02.2024", "02.02.2024"],
        ["2024/1/2", "2024/2/1", "2024/10/1"],
        ["2024-1-2", "2024-2-1", "2024-10-1"],
        ["Jan 5, 2024", "Feb 1, 2024", "Apr 1, 2024"],
        ["May 5, 2024", "Jun 1, 2024", "Aug 1, 2024"],
        ["1/31/2024 9:00 AM", "1/31/2024 11:00 AM", "1/31/2024 1:00 PM"],
        ["1/31/2024 1:00 PM", "1/31/2024 11:00 PM", "2/1/2024 1:00 AM"],
        ["2023-12", "2024-01", "2024-10"],
        ["2023Q4", "2024Q1", "2024Q2"],
    ],
)
def test_times_are_ordered_by_value(dataset, rising):
    first, second, third = rising
    assert dataset(at_times(first, third, second, third), **DAY).runs[0].truth.time.tolist() == [0, 2, 1, 2]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/01/2024", "01/02/2024"], "line 3, column 'day': '01/02/2024' is an ambiguous date"),
        (["2024-01-01", "2024-02-30"], "line 3, column 'day': '2024-02-30' cannot be read as a time"),
        (["Monday", "Tuesday"], "line 2, column 'day': 'Monday' cannot be read as a time"),
        (["1", "2024-01-01"], "line 3, column 'day': '2024-01-01' is not a finite number"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], "'2024-01-01 11:00' has no time zone"),
        (["2024-01-01", "NaT"], "line 3, column 'day': the value is missing"),
        (["NA", "NA"], "line 2, column 'day': the value is missing"),
    ],
)
def test_times_that_cannot_be_ordered_are_refused(refusal, times, message):
    assert message in refusal(at_times(*times), **DAY)


@pytest.mark.parametrize(("unit", "zone"), [("s", None), ("ns", None), ("ms", "Asia/Tokyo")])
def test_series_and_time_pair_rows_across_formats(evaluate, unit, zone):
    hours = pd.date_range("2024-01-01", periods=3, freq="12h", tz=zone, unit=unit)
    rows = pd.DataFrame({"store": [1, 1, 1, 2, 2, 2], "day": [*hours, *hours], "y_true": np.arange(6.0)})
    rows.to_parquet("truth.parquet")
    run = rows.assign(y_pred=rows.y_true**2).drop(columns="y_true").iloc[[4, 0, 5, 2, 1, 3]]
    if zone:
        run["day"] = run.day.dt.tz_convert("America/Lima")
    results = evaluate(run.to_csv(index=False), truth="truth.parquet", **STORE_AND_DAY)
    assert_values(results.runs[0], rows.y_true, rows.y_true**2)
    assert (results.data.series, results.data.times) == (2, 3)
    assert results.runs[0].columns == {"y_true": "y_true", "y_pred": "y_pred", **STORE_AND_DAY["columns"]}


def test_a_time_alone_pairs_rows_unless_it_repeats(evaluate, refusal):
    in_order, turned = "day,y_true,y_pred\n1,1,2\n2,5,3\n", "day,y_true,y_pred\n2.0,5,3\n1.0,1,2\n"
    both = evaluate(in_order, turned, **DAY)
    assert_runs_agree_row_by_row(both)
    assert both.data.fingerprint == evaluate(turned, **DAY).data.fingerprint
    assert evaluate(at_times(1, 1, 2), at_times(1, 1, 2), **DAY).data.times == 2
    assert "paired by position" in refusal(at_times(1, 1, 2), at_times(1, 2, 2), **DAY)


def test_a_time_that_repeats_in_its_series_cannot_pair_rows(refusal):
    text = "store,day,y_true,y_pred\nx,1,1,2\nx,1,5,3\n"
    assert "line 3: the time '1' is repeated in the series 'x'" in refusal(text, text, **STORE_AND_DAY)


def test_the_roles_may_be_in_any_file_and_must_agree(evaluate, refusal):
    plain, dated = "id,y_true,y_pred\na,1,2\nb,5,3\n", "id,store,day,y_true,y_pred\nb,x,2,5,3\na,x,1,1,2\n"
    results = evaluate(plain, dated, slices=["store", "day"], **STORE_AND_DAY)
    assert (results.data.series, results.data.times, len(results.runs[0].slices)) == (1, 2, 3)
    assert "the id 'b' has '3', but '2' in a.csv" in refusal(dated, dated.replace("x,2", "x,3"), **DAY)
    assert "there is no column 'day' in a.csv" in refusal(plain, **DAY)


def test_rows_with_no_time_can_be_dropped(evaluate):
    results = evaluate(at_times(1, "", 3), at_times(1, "", 3), missing="drop", **DAY)
    assert_values(results.runs[1], [0, 2], [1.5, 1.5])
    assert results.data.dropped == {"with no day in a.csv": 1}


def test_each_series_lies_within_one_group(evaluate, refusal):
    text = "town,store,y_true,y_pred\nLyon,x,1,2\nLyon,y,2,2\nNice,z,3,2\n"
    settings = {"task": "regression", "columns": {"series": "store", "group": "town"}}
    assert evaluate(text, **settings).data.groups == 2
    assert "the series 'x' has rows in the groups 'Lyon' and 'Nice'" in refusal(
        text + "Nice,x,4,2\n", **settings
    )
