"""When `compare` and `init` offer a config to start from."""

import pickle
from pathlib import Path

import pytest

import reportgen
from reportgen.cli import main

OFFER = "Start from:\n  task: binary  # or multiclass, or regression\n  runs:\n"
SOUND = "y_true,y_pred\n0,0\n1,1\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", ["compare", "init"])
@pytest.mark.parametrize(
    ("content", "flags", "is_offered"),
    [
        ("y_true,y_pred\n0,0\n1,\n", [], True),
        ("y_true,prediction,forecast\n0,0,0\n1,1,1\n", [], True),
        ("y_true,y_pred\n0,0\n1,1,1\n", [], True),
        ("y_true,y_pred\n0,0\n1\n", [], False),
        ("label,target,y_pred\n0,0,0\n1,1,1\n", [], False),
        (SOUND, ["--y-true", "absent"], False),
        ("only\n0\n1\n", ["--y-true", "absent"], True),
    ],
)
def test_a_config_is_offered_only_when_the_fix_needs_one(command, content, flags, is_offered, capsys):
    Path("a.csv").write_text(content)
    assert main([command, "a.csv", *flags]) == 2
    assert (OFFER in capsys.readouterr().err) is is_offered


def test_one_such_fault_among_others_is_enough(capsys):
    Path("a.csv").write_text(SOUND)
    Path("b.csv").write_text("y_true,y_pred\n0,0\n1\n")
    Path("c.csv").write_text("y_true,y_pred\n0,0\n1,\n")
    assert main(["compare", "a.csv", "b.csv", "c.csv"]) == 2
    shown = capsys.readouterr().err
    assert "b.csv, line 3" in shown
    assert OFFER in shown


def test_a_file_name_that_looks_like_a_config_key_brings_no_offer(capsys):
    assert main(["compare", "spread.csv"]) == 2
    assert OFFER not in capsys.readouterr().err


def test_an_error_is_whole_after_pickling():
    error = pickle.loads(pickle.dumps(reportgen.DataError("one", "two", needs_config=True)))
    assert (type(error), error.problems, error.needs_config) == (reportgen.DataError, ("one", "two"), True)
