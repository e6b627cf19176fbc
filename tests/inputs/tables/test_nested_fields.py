"""Fields inside records, and scores that name their classes, in each format that can hold them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from expected_rows import assert_probabilities, assert_scores, assert_values, confusion

FORMATS = ["a.json", "a.jsonl", "long.jsonl", "a.parquet", "a.feather", "frame", "arrow frame"]
CLASSES = ["ant", "bee", "cat"]
PROBABILITIES = [[0.5, 0.125, 0.375], [0.25, 0.625, 0.125], [0.125, 0.5, 0.375]]


def saved(name, records):
    """The settings that read these records, and how often they are repeated to make a long file."""
    copies = 400 if name.startswith("long") else 1  # Arrow reads from 1,000 lines on
    records = records * copies
    if name == "frame":
        return {"path": name, "frames": {name: pd.DataFrame(records)}}, copies
    if name == "arrow frame":
        frame = pa.Table.from_pylist(records).to_pandas(types_mapper=pd.ArrowDtype)
        return {"path": name, "frames": {name: frame}}, copies
    if name.endswith(".json"):
        Path(name).write_text(json.dumps(records))
    elif name.endswith(".jsonl"):
        Path(name).write_text("\n".join(map(json.dumps, records)))
    elif name.endswith(".csv"):
        pd.DataFrame(records).to_csv(name, index=False)
    elif name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(records), name)
    else:
        pyarrow.feather.write_feather(pa.Table.from_pylist(records), name)
    return {"path": name}, copies


@pytest.mark.parametrize("name", FORMATS)
def test_fields_serve_as_roles_slices_and_filters(name, evaluate):
    rows = [(1, 2.5, "n", "test"), (2, 2, "s", "test"), (4, 3, "s", "test"), (0, 9, "s", "train")]
    records = [
        {"doc": {"gold": true, "meta": {"site": site, "split": split}}, "output": {"value": predicted}}
        for true, predicted, site, split in rows
    ]
    source, copies = saved(name, records)
    columns = {"y_true": "doc.gold", "y_pred": "output.value"}
    settings = {"columns": columns, "slices": ["doc.meta.site"], "where": {"doc.meta.split": "test"}}
    (run,) = evaluate(task="regression", **source, **settings).runs
    assert_values(run, [1, 2, 4] * copies, [2.5, 2, 3] * copies)
    assert [(part.value, part.rows) for part in run.slices] == [("n", copies), ("s", 2 * copies)]


@pytest.mark.parametrize("name", FORMATS)
def test_a_column_of_that_very_name_wins(name, evaluate):
    records = [{"doc": {"y": 7, "z": true}, "doc.y": true + 1} for true in (1, 2, 4)]
    source, copies = saved(name, records)
    (run,) = evaluate(task="regression", columns={"y_true": "doc.z", "y_pred": "doc.y"}, **source).runs
    assert_values(run, [1, 2, 4] * copies, [2, 3, 5] * copies)


@pytest.mark.parametrize("name", FORMATS)
def test_a_missing_record_and_a_misspelt_field_are_named(name, refusal):
    source, _ = saved(name, [{"y_true": 1, "out": out} for out in ({"value": 1}, None, {"value": 2})])
    message = refusal(task="regression", columns={"y_pred": "out.value"}, **source)
    assert "column 'out.value': the value is missing" in message
    assert "Did you mean 'out.value'" in refusal(task="regression", columns={"y_pred": "out.valeu"}, **source)


def test_long_ids_in_a_field_keep_their_digits(evaluate):
    ids = [2**60 + row for row in range(1000)]
    saved("a.jsonl", [{"doc": {"id": id_}, "y_pred": id_ % 7} for id_ in ids])
    truth = "doc.id,y_true\n" + "".join(f"{id_},{id_ % 7 + 1}\n" for id_ in reversed(ids))
    settings = {"files": {"t.csv": truth}, "truth": "t.csv", "columns": {"id": "doc.id"}}
    assert evaluate(task="regression", path="a.jsonl", **settings).runs[0].metrics["mse"].value == 1


def test_a_field_may_be_ten_keys_deep(evaluate, refusal):
    for depth in (10, 11):
        cell = 3
        for _ in range(depth - 1):
            cell = {"k": cell}
        saved(f"{depth}.json", [{"y_true": 1, "k": cell}] * 2)
    (run,) = evaluate(task="regression", path="10.json", columns={"y_pred": ".".join("k" * 10)}).runs
    assert run.metrics["mae"].value == 2
    assert "has no column" in refusal(
        task="regression", path="11.json", columns={"y_pred": ".".join("k" * 11)}
    )


SHAPES = {
    "records": lambda names, scores: {
        "out": [{"label": n, "score": s} for n, s in zip(names, scores, strict=True)]
    },
    "other keys": lambda names, scores: {
        "out": [{"p": s, "tag": n} for n, s in zip(names, scores, strict=True)]
    },
    "two lists": lambda names, scores: {"out": {"classes": names, "scores": scores}},
    "classes as keys": lambda names, scores: {"out": dict(zip(names, scores, strict=True))},
    "two columns": lambda names, scores: {"labels": names, "out": scores},
}


def ranked(shape, top=3):
    records = []
    for true, row in zip(CLASSES, PROBABILITIES, strict=True):
        order = np.argsort(row)[::-1][:top]
        records.append(
            {"y_true": true} | SHAPES[shape]([CLASSES[at] for at in order], [row[at] for at in order])
        )
    return records


@pytest.mark.parametrize("name", [*FORMATS, "a.csv"])
@pytest.mark.parametrize("shape", SHAPES)
def test_scores_go_to_the_classes_that_they_name(shape, name, evaluate):
    source, copies = saved(name, ranked(shape))
    (run,) = evaluate(task="multiclass", columns={"y_proba": "out"}, **source).runs
    assert_probabilities(run, [0, 1, 2] * copies, PROBABILITIES * copies)


def test_a_field_of_scores_finds_the_names_beside_it(evaluate):
    source, _ = saved("a.jsonl", ranked("two lists"))
    results = evaluate(task="multiclass", columns={"y_proba": "out.scores"}, **source)
    assert_probabilities(results.runs[0], [0, 1, 2], PROBABILITIES)


def test_a_map_of_scores(evaluate):
    maps = pa.array(
        [record["out"] for record in ranked("classes as keys")], pa.map_(pa.string(), pa.float64())
    )
    pq.write_table(pa.table({"y_true": CLASSES, "y_proba": maps}), "a.parquet")
    assert_probabilities(evaluate(task="multiclass", path="a.parquet").runs[0], [0, 1, 2], PROBABILITIES)


def test_one_hot_labels_are_not_taken_for_the_names_of_classes(evaluate):
    source, _ = saved("a.json", [{"y_true": 0, "labels": [1, 0], "y_proba": [0.75, 0.25]}] * 2)
    assert_scores(evaluate(**source).runs[0], [0, 0], [0.25, 0.25])


@pytest.mark.parametrize("name", ["a.json", "long.jsonl"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_top_few_classes_give_only_labels(shape, name, evaluate):
    source, copies = saved(name, ranked(shape, top=2))
    results = evaluate(task="multiclass", columns={"y_proba": "out"}, **source)
    (run,) = results.runs
    assert confusion(run) == {("ant", "ant"): copies, ("bee", "bee"): copies, ("cat", "bee"): copies}
    assert run.score_kind is None
    (finding,) = (finding for finding in results.findings if finding.code == "scores_unused")
    assert "'out' leaves out some classes" in finding.message


def test_a_row_with_an_empty_score_can_be_dropped(evaluate):
    records = ranked("records")
    records[1]["out"][2]["score"] = None
    source, _ = saved("a.json", records)
    (run,) = evaluate(task="multiclass", columns={"y_proba": "out"}, missing="drop", **source).runs
    assert_probabilities(run, [0, 2], PROBABILITIES[::2])


@pytest.mark.parametrize("wrap", [lambda record: record, lambda record: [record]])
def test_the_top_class_of_two_gives_the_probability_of_both(wrap, evaluate):
    tops = [(0, "0", 0.875), (1, "1", 0.75), (1, "0", 0.625)]
    source, _ = saved(
        "a.json", [{"y_true": y, "y_proba": wrap({"label": top, "score": p})} for y, top, p in tops]
    )
    assert_scores(evaluate(**source).runs[0], [0, 1, 1], [0.125, 0.75, 0.375])


def test_a_single_output_is_the_probability_of_its_one_class(evaluate):
    lines = "\n".join(json.dumps([{"label": "LABEL_0", "score": score}]) for score in (0.25, 0.75))
    files = {"a.jsonl": lines, "t.csv": "y_true\n0\n1\n"}
    (run,) = evaluate(
        files=files, path="a.jsonl", truth="t.csv", align="position", labels={"LABEL_0": 1}
    ).runs
    assert_scores(run, [0, 1], [0.25, 0.75])
    assert run.metrics["accuracy"].value == 1


@pytest.mark.parametrize(
    ("shape", "faulty", "says"),
    [
        ("records", {"out": [{"label": "ant", "score": 0.5}] * 2}, "has two scores for one class"),
        ("records", {"out": [{"label": "ant", "score": None}]}, "the value is missing"),
        ("records", {"out": [{"score": 1.0}]}, "a score with no class"),
        ("records", {"out": []}, "the value is missing"),
        ("records", {"out": "timed out"}, "cannot be read as classes with their scores"),
        ("records", {"out": [{"label": "ant", "score": "high"}]}, "cannot be read as classes"),
        ("two lists", {"out": {"classes": ["ant"], "scores": [0.5, 0.5]}}, "one score for each class"),
        ("two columns", {"labels": "ant"}, "cannot be read as a list of classes"),
        ("classes as keys", {"out": {"ant": 0.5, "bee": 0.5, "cat": 0.5}}, "sum to 1.5"),
    ],
)
def test_a_faulty_cell_is_refused_with_its_line(shape, faulty, says, refusal):
    records = ranked(shape)
    records[1] |= faulty
    message = refusal(task="multiclass", columns={"y_proba": "out"}, **saved("a.jsonl", records)[0])
    assert "a.jsonl, line 2" in message
    assert says in message


def test_too_many_named_classes_are_refused(refusal):
    records = [{"y_true": "a", "y_proba": [{"label": f"c{row}", "score": 1}]} for row in range(5001)]
    assert "more than 5,000 classes" in refusal(task="multiclass", **saved("a.jsonl", records)[0])


def test_y_classes_needs_lists_of_scores(refusal):
    text = 'y_true,names,p_0,p_1\n0,"[0, 1]",.5,.5\n'
    assert "columns.y_proba" in refusal(text, columns={"y_classes": "names"})
    assert "Remove y_classes" in refusal(text, columns={"y_classes": "names", "y_proba": "p_"})
    assert "is not a list of numbers" in refusal(text, columns={"y_classes": "names", "y_proba": "p_0"})
