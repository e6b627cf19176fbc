"""What a user meets around a build beyond memory: the spill folder, progress, and the limits of memory."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from doc_pages import blocks_of, follow
from same_answer import config_of, shuffled_runs

import reportgen
from reportgen.cli import main
from reportgen.errors import DataError, MissingDependencyError
from reportgen.inputs.columns import capacity

# It signals itself from within a pass, or while DuckDB pulls the rows.
INTERRUPTED = """
import os, sys, time, reportgen
from reportgen.engines import streamed
from reportgen.inputs.sharded import buckets

module, name = {"sort": (buckets, "_keys"), "pass": (streamed, "_sum_shard")}[sys.argv[1]]
original = getattr(module, name)

def signalling(*arguments):
    assert os.listdir(os.environ["TMPDIR"])
    setattr(module, name, original)
    os.kill(os.getpid(), int(sys.argv[2]))
    time.sleep(0.3)
    return original(*arguments)

setattr(module, name, signalling)
reportgen.evaluate("config.yaml", engine="duckdb")
"""


@pytest.fixture
def spill(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "spill"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    Path("config.yaml").write_text(yaml.safe_dump(config_of(shuffled_runs("binary"), tmp_path, "binary")))
    return folder


def test_a_build_names_its_spill_folder_shows_progress_and_cleans_up(spill, capfd):
    assert main(["build", "config.yaml", "--engine", "duckdb", "--format", "json"]) == 0
    progress = capfd.readouterr().err
    assert f"Spilling to {spill}/reportgen-spill-" in progress
    assert "Sorting table 2 of 2" in progress and "Computing metrics, pass 4" in progress
    assert not list(spill.iterdir())


def test_validate_counts_all_the_rows(spill, capfd):
    assert main(["validate", "config.yaml", "--engine", "duckdb"]) == 0
    assert "2 runs, 600 rows" in capfd.readouterr().out
    assert not list(spill.iterdir())


def test_an_error_leaves_no_spill(spill, tmp_path):
    first, second = shuffled_runs("binary")
    with pytest.raises(DataError, match="lacks 1 id"):
        reportgen.evaluate(config_of([first, second[1:]], tmp_path, "binary"), engine="duckdb")
    assert not list(spill.iterdir())


@pytest.mark.parametrize(
    ("moment", "number", "status"),
    [("sort", signal.SIGINT, -signal.SIGINT), ("sort", signal.SIGTERM, 143), ("pass", signal.SIGTERM, 143)],
)
def test_a_signal_leaves_no_spill(spill, moment, number, status):
    def with_default_handling():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell ignores it in a background job

    command = [sys.executable, "-c", INTERRUPTED, moment, str(number.value)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=with_default_handling)
    assert done.returncode == status, done.stderr
    assert not list(spill.iterdir())


@pytest.mark.parametrize(("engine", "library"), [("duckdb", "duckdb"), ("spark", "pyspark")])
def test_an_engine_names_its_extra_and_memory_needs_none(spill, monkeypatch, engine, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(MissingDependencyError, match=rf"ml-reportgen\[{engine}\]"):
        reportgen.evaluate("config.yaml", engine=engine)
    assert reportgen.evaluate("config.yaml").data.rows == 600


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".jsonl"])
def test_memory_refuses_rows_that_clearly_will_not_fit(tmp_path, monkeypatch, suffix):
    config = config_of(shuffled_runs("binary"), tmp_path, "binary", suffix)
    monkeypatch.setattr(capacity, "_memory_limits", lambda: [2**40, 30_000])
    with pytest.raises(DataError, match=r"about 1,200 rows in all.*--engine duckdb"):
        reportgen.evaluate(config)
    with pytest.raises(DataError, match="--engine duckdb"):
        reportgen.compare({run["name"]: run["predictions"] for run in config["runs"]})
    monkeypatch.setattr(capacity, "_memory_limits", lambda: [60_000])
    assert reportgen.evaluate(config).data.rows == 600


@pytest.mark.parametrize(
    ("runs", "note", "keys", "memory"),
    [
        (1, "a\nlong\nprompt\n" * 5, {}, 30_000),
        (2, "", {"where": {"region": "north"}}, 30_000),
        (8, "", {}, 100_000),
    ],
    ids=["cells that span lines", "where", "many runs"],
)
def test_memory_does_not_refuse_rows_that_may_fit(tmp_path, monkeypatch, runs, note, keys, memory):
    frames = [one.assign(note=note) for one in shuffled_runs("binary", runs=runs)]
    monkeypatch.setattr(capacity, "_memory_limits", lambda: [memory])
    assert len(reportgen.evaluate(config_of(frames, tmp_path, "binary", ".csv", **keys)).runs) == runs


def test_the_example_in_the_docs(spill):
    follow(blocks_of("docs/engines.md")[:2])
    assert reportgen.load("reports/comparison/results.json").headline.ranking == ["new", "old"]
