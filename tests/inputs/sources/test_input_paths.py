"""Which files a folder or a glob stands for, and which version of each is scored."""

import hashlib
import os
from pathlib import Path

import pytest
from expected_rows import assert_values

import reportgen

FIRST, SECOND = "y_true,y_pred\n1,2\n2,2\n", "y_true,y_pred\n3,7\n4,1\n"
ICEBERG_VERSION = "00001-9c12d441-03fe-4693-9a96-a0705ddf69c1.metadata.json"


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (f"metadata/{ICEBERG_VERSION}", "Iceberg"),
    ],
)
@pytest.mark.parametrize(
    "path", ["lake", "lake/t", "lake/t/data/day=1", "lake/t/*/*/*.csv", "lake/**/*.csv", "linked"]
)
def test_no_way_leads_to_the_old_parts_of_a_versioned_table(write, refusal, log, name, path):
    write({f"lake/t/{log}": "{}", "lake/t/data/day=1/0.csv": FIRST, "lake/t/data/day=1/1.csv": SECOND})
    Path("linked").symlink_to("lake/t/data")
    assert f"{name} table" in refusal(path=path, task="regression")


def test_a_folder_of_other_metadata_is_no_table(evaluate):
    files = {"metadata/model.metadata.json": "{}", "data/0.csv": FIRST}
    assert evaluate(files=files, path="data", task="regression").runs[0].rows == 2


@pytest.mark.parametrize("path", ["parts", "parts/**/*.csv", "parts/**", "parts/**/**/0.csv"])
@pytest.mark.parametrize(
    "links",
    [
        {},
        {"parts/current": "parts/day=1", "parts/latest": "parts/day=2"},
        {"parts/day=1/copy.csv": "parts/day=1/0.csv"},
        {"parts/again": "parts", "parts/day=1/up": ".", "elsewhere/back": "parts"},
    ],
)
def test_linked_parts_count_once(write, evaluate, path, links):
    write({"parts/day=1/0.csv": FIRST, "elsewhere/0.csv": SECOND, "other/0.csv": "y_true,y_pred\n9,0\n"})
    for link, target in ({"parts/day=2": "elsewhere"} | links).items():
        Path(link).symlink_to(Path(target).absolute())
    (run,) = evaluate(path=path, task="regression", slices=["day"]).runs
    assert_values(run, [1, 2, 3, 4], [2, 2, 7, 1])
    assert {entry.value: entry.metrics["mae"].value for entry in run.slices} == {"1": 0.5, "2": 3.5}


@pytest.mark.parametrize("path", ["parts", "parts/*"])
@pytest.mark.parametrize(
    ("target", "says"), [("day=1", "same file as parts/day=1/0.csv"), ("gone", "broken")]
)
def test_a_link_that_doubles_or_loses_a_partition_is_refused(write, refusal, path, target, says):
    write({"parts/day=1/0.csv": FIRST})
    Path("parts/day=2").symlink_to(target)
    assert says in refusal(path=path, task="regression")


BUILD = {
    "c.yaml": "task: regression\ntruth: truth.csv\nruns:\n"
    "- {name: a, predictions: a.csv, params: params.json, training_log: log.csv}\n",
    "truth.csv": "id,y_true\na,1\nb,2\n",
    "a.csv": "id,y_pred\na,1\nb,2\n",
    "params.json": '{"depth": 2}',
    "log.csv": "step,loss\n1,5\n2,4\n",
}


def replace(path, content):
    Path("new").write_bytes(content)
    Path("new").replace(path)


def rewrite_keeping_size_and_time(path, content):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # the file system's clock moves in ticks
        path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("change", [replace, rewrite_keeping_size_and_time])
@pytest.mark.parametrize("name", ["truth.csv", "a.csv", "params.json", "log.csv"])
def test_a_file_that_changes_as_it_is_hashed_is_refused(write, monkeypatch, name, change):
    write(BUILD)
    file_digest = hashlib.file_digest

    def change_and_hash(stream, algorithm):
        if Path(stream.name).name == name:
            change(Path(name), BUILD[name].replace("2", "3").encode())
        return file_digest(stream, algorithm)

    monkeypatch.setattr(hashlib, "file_digest", change_and_hash)
    with pytest.raises(reportgen.DataError, match=f"{name}: changed while it was being read"):
        reportgen.evaluate("c.yaml")


def test_the_config_s_hash_is_that_of_the_settings_that_were_used(write, monkeypatch):
    write(BUILD)
    file_digest = hashlib.file_digest

    def edit_and_hash(stream, algorithm):
        Path("c.yaml").write_text("task: binary")
        return file_digest(stream, algorithm)

    monkeypatch.setattr(hashlib, "file_digest", edit_and_hash)
    source = reportgen.evaluate("c.yaml").provenance.config
    assert Path("c.yaml").read_text() == "task: binary"
    assert source.sha256 == hashlib.sha256(BUILD["c.yaml"].encode()).hexdigest()
