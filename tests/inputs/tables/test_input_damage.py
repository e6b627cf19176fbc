"""A damaged table gives a sound result or an input error, and never a traceback.

Each test also counts its outcomes, since damage that is always refused would check nothing.
"""

import contextlib
import io
import json
import random
import re
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from expected_rows import assert_values

import reportgen
from reportgen.cli import main

ROUNDS = 60
FEWEST_OF_EACH_OUTCOME = 5
SHARED = {"id": list("abcdef"), "w": [1, 2, 0, 1, 1, 3], "g": list("xxyyzz"), "age": [1, 5, 9, 2, 6, 7]}
P = np.array([0.1, 0.8, 0.3, 0.6, 0.5, 0.9])
TABLES = {
    "binary": {"y_true": [0, 1] * 3, "y_score": P},
    "multiclass": {"y_true": list("pqr") * 2, "proba_p": P / 2, "proba_q": P / 2, "proba_r": 1 - P},
    "regression": {"y_true": P * 7, "y_pred": P * 6},
    "lists": {"label": [0, 1] * 3, "probability": [{"type": 1, "values": [1 - p, p]} for p in P]},
}
JUNK = [*',;"\n\r\t []{}:-.\0', "\ufeff", "nan", "inf", "1e999", "é", "y_true", "null", "\\ud800", "9" * 30]
CELLS = [
    None,
    "",
    "x",
    -1,
    2,
    1e308,
    10**30,
    True,
    "1,5",
    "TRUE",
    [],
    [1],
    [[1]],
    ["x", 1],
    {},
    {"values": 1},
]


def damaged_bytes(content, rng):
    for _ in range(rng.randint(1, 3)):
        at, junk = rng.randrange(len(content) + 1), rng.choice(JUNK).encode()
        head, tail = content[:at], content[at:]
        content = rng.choice(
            [
                head + junk + tail,
                head + tail[rng.randint(1, 9) :],
                head + rng.randbytes(1) + tail[1:],
                head,
                content + tail,
            ]
        )
    return content


def overwritten(content, rng, end=None):
    """Keeps the length, so that the offsets in a binary format still lead somewhere."""
    at = rng.randrange(end or len(content))
    return content[:at] + bytes([content[at] ^ rng.randrange(1, 256)]) + content[at + 1 :]


def parquet_pages_end(content):
    """A Parquet file ends with its footer, the footer's length in four bytes, and "PAR1"."""
    return len(content) - 8 - int.from_bytes(content[-8:-4], "little")


def with_a_damaged_sheet(content, rng):
    """Inside the archive, whose checksums would refuse any damage from outside."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as before, zipfile.ZipFile(buffer, "w") as after:
        for name in before.namelist():
            member = before.read(name)
            if name.endswith("sheet1.xml"):
                member = with_a_damaged_value(member, rb"<v>([^<]*)</v>|<t>([^<]*)</t>", rng)
            after.writestr(name, member)
    return buffer.getvalue()


def with_a_damaged_value(text, pattern, rng):
    """Spares the syntax around it."""
    match = rng.choice(list(re.finditer(pattern, text)))
    start, end = match.span(match.lastindex)
    return text[:start] + damaged_bytes(text[start:end], rng) + text[end:]


def damaged_file(frame, suffix, rng):
    content = encoded(frame, suffix)
    if rng.random() < 0.25:
        return damaged_bytes(content, rng)
    if suffix == "parquet":
        return overwritten(content, rng, end=rng.choice([parquet_pages_end(content), len(content)]))
    if suffix == "feather":
        return overwritten(content, rng)
    if suffix == "xlsx":
        return with_a_damaged_sheet(content, rng)
    return with_a_damaged_value(content, rb"([0-9.]+)", rng)


def damaged_records(frame, rng):
    records = frame.to_dict("records")
    for _ in range(rng.randint(1, 3)):
        column, cell = rng.choice(list(frame)), rng.choice(CELLS)
        for record in rng.choice([records, [rng.choice(records)], [rng.choice(records)]]):
            record[column] = cell
    return records


def encoded(frame, suffix):
    if suffix in ("csv", "json", "jsonl"):
        text = frame.to_csv() if suffix == "csv" else frame.to_json(orient="records", lines=suffix == "jsonl")
        return text.encode()
    buffer = io.BytesIO()
    getattr(frame, "to_excel" if suffix == "xlsx" else f"to_{suffix}")(buffer)
    return buffer.getvalue()


def some_config(kind, path, rng):
    paths = rng.sample(["good.json", path], 2)
    optional = {
        "align": rng.choice(["common", "position", "independent"]),
        "missing": "drop",
        "truth": rng.choice(paths),
        "columns": {"weight": "w", rng.choice(["group", "fold"]): "g"},
        "slices": ["g", {"column": "age", "bins": [5]}],
        "example_ids": True,
    }
    chosen = {key: value for key, value in optional.items() if rng.random() < 0.5}
    runs = [{"name": name, "predictions": name} for name in paths]
    return {"task": "binary" if kind == "lists" else kind, "runs": runs} | chosen


def check_sound(results):
    for run in results.runs:
        assert run.rows > 0
        values = [estimate.value for estimate in run.metrics.values() if estimate.value is not None]
        assert values
        assert np.isfinite(values).all()


def evaluated(config, frames):
    if not frames:
        return reportgen.evaluate(config)
    runs = {run["name"]: frames.get(run["name"], run["name"]) for run in config["runs"]}
    settings = {key: value for key, value in config.items() if key not in ("runs", "truth")}
    return reportgen.compare(runs, **settings)


@pytest.mark.parametrize("form", ["csv", "json", "jsonl", "parquet", "feather", "xlsx", "cells", "frame"])
def test_damage_gives_a_sound_result_or_an_input_error(form, write):
    rng, outcomes = random.Random(form), Counter()
    for _ in range(ROUNDS):
        kind = rng.choice(list(TABLES))
        frame, frames = pd.DataFrame(SHARED | TABLES[kind]), {}
        path = "bad.json" if form in ("cells", "frame") else f"bad.{form}"
        if form == "frame":
            frames[path] = pd.DataFrame(damaged_records(frame, rng))
        elif form == "cells":
            write({path: json.dumps(damaged_records(frame, rng))})
        else:
            write({path: damaged_file(frame, form, rng)})
        write({"good.json": encoded(frame, "json")})
        try:
            check_sound(evaluated(some_config(kind, path, rng), frames))
            outcomes["read"] += 1
        except reportgen.InputError:
            outcomes["refused"] += 1
        with contextlib.suppress(reportgen.InputError):
            check_sound(reportgen.compare({"m": frames.get(path, path)}))
    assert min(outcomes["read"], outcomes["refused"]) >= FEWEST_OF_EACH_OUTCOME


def test_parquet_with_checksums_is_read_right_or_refused(evaluate):
    """Spark writes them by default. Without them, a changed digit cannot be told from a true one."""
    table = pd.DataFrame(TABLES["regression"] | {"unused": P})
    table.to_parquet("m.parquet", write_page_checksum=True)
    content = Path("m.parquet").read_bytes()
    rng, outcomes = random.Random(0), Counter()
    for _ in range(ROUNDS):
        damaged = overwritten(content, rng, end=parquet_pages_end(content))
        try:
            (run,) = evaluate(files={"m.parquet": damaged}, path="m.parquet", task="regression").runs
        except reportgen.InputError:
            outcomes["refused"] += 1
        else:
            assert_values(run, table.y_true, table.y_pred)
            outcomes["read"] += 1
    assert min(outcomes["read"], outcomes["refused"]) >= FEWEST_OF_EACH_OUTCOME


@pytest.mark.parametrize("damaged", [["y_true"], ["y_proba"], ["y_true", "y_proba"]], ids=" and ".join)
def test_a_parquet_column_that_ends_early_is_refused(damaged, refusal):
    frame = pd.DataFrame({"y_true": [0, 1] * 3, "y_proba": [[1 - p, p] for p in P]})
    frame.to_parquet("m.parquet", row_group_size=3)
    content = bytearray(Path("m.parquet").read_bytes())
    last_group = pq.read_metadata("m.parquet").row_group(1)
    for name in damaged:
        # The header's second byte is the page's type: 0 for data, and 2 for an index, which readers skip.
        content[last_group.column(list(frame).index(name)).data_page_offset + 1] = 2
    message = refusal(files={"m.parquet": bytes(content)}, path="m.parquet")
    assert "m.parquet: cannot be read as Parquet" in message


def test_damaged_configs_and_tables_exit_with_0_or_2(write):
    rng, statuses = random.Random(1), set()
    for _ in range(ROUNDS):
        kind = rng.choice(["binary", "multiclass", "regression"])
        frame = pd.DataFrame(SHARED | TABLES[kind])
        config = json.dumps(some_config(kind, "bad.csv", rng)).encode()
        files = {"c.yaml": config, "bad.csv": encoded(frame, "csv"), "good.json": encoded(frame, "json")}
        victim = rng.choice(["c.yaml", "bad.csv", "bad.csv"])
        write(files | {victim: damaged_bytes(files[victim], rng)})
        statuses.add(main(["build", "c.yaml", "--out", "out", "--format", "json"]))
    assert statuses == {0, 2}
    assert Path("out/results.json").exists()
