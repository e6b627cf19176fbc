"""A damaged table gives a result or an input error, and never a traceback."""

import contextlib
import io
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.cli import main
from reportgen.config import load_config
from reportgen.errors import InputError
from reportgen.inputs import infer_settings, load_dataset
from reportgen.tasks import all_tasks, reading_of

ROUNDS = 60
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


def check_sound(dataset):
    for run in dataset.runs:
        for values in (run.truth.y, run.truth.weight, run.trainings[0].predicted, run.trainings[0].score):
            assert values is None or (len(values) == len(run.truth.y) > 0 and np.isfinite(values).all())
        assert not dataset.classes or min(run.truth.y.min(), run.trainings[0].predicted.min()) >= 0


@pytest.mark.parametrize("form", ["csv", "json", "jsonl", "parquet", "feather", "xlsx", "cells", "frame"])
def test_damage_gives_sound_arrays_or_an_input_error(form, write):
    rng = random.Random(form)
    for _ in range(ROUNDS):
        kind = rng.choice(list(TABLES))
        frame, frames = pd.DataFrame(SHARED | TABLES[kind]), {}
        path = "bad.json" if form in ("cells", "frame") else f"bad.{form}"
        if form == "frame":
            frames[path] = pd.DataFrame(damaged_records(frame, rng))
        elif form == "cells":
            write({path: json.dumps(damaged_records(frame, rng))})
        else:
            write({path: damaged_bytes(encoded(frame, form), rng)})
        write({"good.json": encoded(frame, "json")})
        with contextlib.suppress(InputError):
            config = load_config(some_config(kind, path, rng), reading_of)
            check_sound(load_dataset(config, reading_of(config.settings.task), frames))
        with contextlib.suppress(InputError):
            load_config(infer_settings({"m": path}, {}, all_tasks(), frames)[0], reading_of)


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
