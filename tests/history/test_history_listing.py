import csv
import io
import json
import shutil
from pathlib import Path

import pytest
from command_data import write_run

import reportgen
from reportgen.cli import main

FROZEN = Path(__file__).parents[1] / "results" / "format_1" / "history"


@pytest.fixture
def night(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def build(wrong, params, run="model", **settings):
        write_run(tmp_path / "model.csv", wrong)
        config = {
            "name": "nightly",
            "task": "binary",
            "primary_metric": "accuracy",
            "runs": [{"name": run, "predictions": "model.csv", "params": params}],
        }
        return reportgen.evaluate(config | settings, history="history")

    return build


def listing(capsys, *flags):
    assert main(["history", "history", *flags]) == 0
    return capsys.readouterr().out


def test_each_format_has_the_values_the_failed_gates_and_the_params_that_changed(night, capsys):
    gates = [{"metric": "accuracy", "min": 0.85}]
    night(10, {"depth": 3, "rate": 0.1}, gates=gates)
    [failure] = night(20, {"depth": 6, "rate": 0.1, "loss": "l1"}, gates=gates).gates
    expected = {
        "value": [0.9, 0.8],
        "gates": ["passed", "failed"],
        "failed_gates": [[], [failure.message]],
        "changed_params": [{}, {"depth": [3, 6], "loss": [None, "l1"]}],
    }
    assert reportgen.load_history("history")[list(expected)].to_dict("list") == expected
    rows = json.loads(listing(capsys, "--format", "json"))
    assert {key: [row[key] for row in rows] for key in expected} == expected
    last = list(csv.DictReader(io.StringIO(listing(capsys, "--format", "csv"))))[-1]
    assert (last["value"], json.loads(last["params"])) == ("0.8", {"depth": 6, "rate": 0.1, "loss": "l1"})
    table = listing(capsys)
    assert "depth: 3 -> 6" in table
    assert "rate" not in table
    assert failure.message in table


def test_name_and_metric_choose_what_is_listed(night):
    night(10, {"depth": 1}, name="fraud")
    night(20, {"depth": 2})
    frame = reportgen.load_history("history", name="nightly", metric="recall")
    assert frame[["name", "metric", "value", "changed_params"]].to_numpy().tolist() == [
        ["nightly", "recall", 0.8, {}]
    ]
    assert frame["gates"].isna().all()


def test_a_format_1_record_is_listed_with_no_claim_about_its_params(night):
    shutil.copytree(FROZEN, "history")
    assert reportgen.load_history("history")[["metric", "value"]].to_numpy().tolist() == [
        ["mcc", pytest.approx(0.8)]
    ]
    night(20, {"depth": 2})
    frame = reportgen.load_history("history")
    assert frame["value"].tolist() == [0.9, 0.8]
    assert frame["changed_params"].tolist() == [{}, {}]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)"])
def test_a_name_is_no_formula_in_the_csv(night, capsys, text):
    night(80, {}, run=text, name=text, primary_metric="mcc")
    [row] = csv.DictReader(io.StringIO(listing(capsys, "--format", "csv")))
    assert row["run"] == row["name"] == f"'{text}"
    assert float(row["value"]) == pytest.approx(-0.6)


def test_a_damaged_record_is_named_and_skipped(night):
    night(10, {})
    Path("history/cut.json").write_text('{"format":1,')
    with pytest.warns(reportgen.ReportgenWarning, match="cut.json"):
        assert len(reportgen.load_history("history")) == 1


def test_an_empty_history_has_the_columns_and_no_row(tmp_path):
    assert reportgen.load_history(tmp_path)["value"].tolist() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no such folder"),
        (["model.csv"], "this is a file"),
        (["history", "--name", "nighty"], "It has nightly."),
        (["history", "--metric", "acuracy"], "no build has a value of 'acuracy'"),
    ],
)
def test_bad_input_is_refused(night, capsys, arguments, cause):
    night(10, {})
    assert main(["history", *arguments]) == 2
    assert cause in capsys.readouterr().err
