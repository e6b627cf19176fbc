"""The Python functions."""

from pathlib import Path

import pandas as pd
import pytest
from command_data import write_config, write_run

import reportgen


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "old.csv", 10)
    write_run(tmp_path / "new.csv", 30)
    return tmp_path


def test_source_date_epoch_sets_the_date(folder, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert reportgen.evaluate(write_config(folder, runs=["old"])).created == "1970-01-02T00:00:00Z"


def test_python_interface():
    results = reportgen.compare({"old": pd.read_csv("old.csv"), "new": Path("new.csv")}, slices=["region"])
    table = results.to_frame().query("metric == 'accuracy' and `class`.isna() and run == 'new'")
    assert table.value.tolist() == [0.7, 0.4, 1.0]
    assert results.comparisons_frame().query("metric == 'accuracy'").difference.tolist() == pytest.approx(
        [-0.2, -0.4, 0]
    )
    assert results._repr_html_().startswith("<iframe")
    (path,) = reportgen.write(results, "out", formats=["json"])
    assert reportgen.load(path).to_dict() == results.to_dict()
    with pytest.raises(reportgen.InputError, match="DataFrame or a path"):
        reportgen.compare({"old": [1, 0]})
