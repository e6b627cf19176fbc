"""The files in format_1/ are what users have stored. Never regenerate them: every version must open them."""

import json
import shutil
from pathlib import Path

import pytest
from command_data import read_results, write_config, write_run

import reportgen
from reportgen.cli import main

FROZEN = Path(__file__).parent / "format_1"
TASKS = ["binary", "multiclass", "regression"]


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("task", TASKS)
def test_results_open_with_every_value(task):
    stored = dict(leaves(read_results(FROZEN / task)))
    opened = dict(leaves(reportgen.load(FROZEN / task / "results.json").to_dict()))
    assert stored.pop(("format",)) == 1
    assert {path: opened.get(path, "lost") for path in stored} == stored


@pytest.mark.parametrize("task", TASKS)
def test_results_render(task, tmp_path):
    flags = ["--out", str(tmp_path), "--format", "html,md,junit"]
    assert main(["render", str(FROZEN / task / "results.json"), *flags]) == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert read_results(FROZEN / task)["headline"]["text"] in page
    assert ("Signed for 40 rows." in page) == (task == "binary")  # from its stored template


@pytest.mark.parametrize(("wrong", "status"), [(10, 0), (20, 1)])
def test_a_record_serves_as_the_accepted_build(wrong, status, tmp_path):
    """It was made with 10 wrong rows of 100, all among the 50 of region e."""
    history = shutil.copytree(FROZEN / "history", tmp_path / "history")
    assert [json.loads(path.read_bytes())["format"] for path in history.iterdir()] == [1]
    write_run(tmp_path / "model.csv", wrong)
    rule = {"max_drop": 0.03, "against": "accepted"}
    gates = [
        rule | {"metric": "accuracy"},
        rule | {"metric": "accuracy", "slice": "region"},
        rule | {"metric": "recall", "slice": "region", "class": "0"},
    ]
    config = write_config(tmp_path, slices=["region"], gates=gates)
    flags = ["--out", str(tmp_path), "--format", "json", "--history", str(history)]
    assert main(["build", config, *flags]) == status
    results = read_results(tmp_path)
    assert [gate["reference"] for gate in results["gates"]] == [0.9, 0.8, 1, 0.8, 1]
    before, now = results["trend"]["points"]
    assert before["accepted"]
    assert not now["test_set_changed"]
    assert not now["settings_changed"]
