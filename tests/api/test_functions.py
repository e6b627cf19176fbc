"""The Python functions."""

import pandas as pd
import pytest
from command_data import write_config, write_run

import reportgen


def test_source_date_epoch_sets_the_date(tmp_path, monkeypatch):
    write_run(tmp_path / "old.csv", 10)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert reportgen.evaluate(write_config(tmp_path, runs=["old"])).created == "1970-01-02T00:00:00Z"


def test_python_interface(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    write_run(old, 10)
    write_run(new, 30)
    results = reportgen.compare({"old": pd.read_csv(old), "new": new}, slices=["region"])
    table = results.to_frame().query("metric == 'accuracy' and `class`.isna() and run == 'new'")
    assert table.value.tolist() == [0.7, 0.4, 1.0]
    assert results.comparisons_frame().query("metric == 'accuracy'").difference.tolist() == pytest.approx(
        [-0.2, -0.4, 0]
    )
    assert results._repr_html_().startswith("<iframe")
    (path,) = reportgen.write(results, tmp_path / "out", formats=["json"])
    assert reportgen.load(path).to_dict() == results.to_dict()
    with pytest.raises(reportgen.InputError, match="DataFrame or a path"):
        reportgen.compare({"old": [1, 0]})
