from pathlib import Path

import pytest

import reportgen
from reportgen.config import load_config
from reportgen.inputs import load_dataset
from reportgen.tasks import reading_of


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files, given as text or bytes, into a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, content in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write_files


@pytest.fixture
def evaluate(write):
    """The results of the runs a.csv, b.csv and so on, given by their contents, with any further settings.

    `files` are written as well. `path` names the only run's file. `frames` stand in for the runs of the
    same names. See `expected_rows` for checks on what was read.
    """

    def evaluate_runs(*contents, files=None, task="binary", frames=None, path=None, **settings):
        runs = {f"{name}.csv": content for name, content in zip("abcd", contents, strict=False)}
        write(runs | (files or {}))
        paths = {name: name for name in ([path] if path else runs)}
        if frames:
            return reportgen.compare(paths | frames, task=task, **settings)
        entries = [{"name": name, "predictions": name} for name in paths]
        return reportgen.evaluate({"task": task, "runs": entries} | settings)

    return evaluate_runs


@pytest.fixture
def refusal(evaluate):
    """The message with which `evaluate` refuses."""

    def message(*contents, **settings):
        with pytest.raises(reportgen.InputError) as caught:
            evaluate(*contents, **settings)
        return str(caught.value)

    return message


@pytest.fixture
def dataset(write):
    """What the input layer makes of the same arguments, for the columns that results do not hold."""

    def load(*contents, files=None, task="binary", **settings):
        runs = {f"{name}.csv": content for name, content in zip("abcd", contents, strict=False)}
        write(runs | (files or {}))
        entries = [{"name": name, "predictions": name} for name in runs]
        config = load_config({"task": task, "runs": entries} | settings, reading_of)
        return load_dataset(config, reading_of(task))

    return load
