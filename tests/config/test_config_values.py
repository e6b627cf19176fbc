"""Values mean what was typed."""

from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from reportgen.config import Margin, Slice, load_config
from reportgen.tasks import reading_of

BINARY = "task: binary\nruns: [{name: a, predictions: a.csv}, {name: b, predictions: b.csv}]\n"


@pytest.mark.parametrize(
    "text", ["no", "Yes", "1.10", "007", "1e3", "0x1F", "12:30", "2024-01-02", "null", "~"]
)
def test_names_and_labels_keep_their_text(load, text):
    settings = load(
        f"task: binary\npositive: {text}\nclasses: [other, {text}]\nbaseline: {text}\n"
        f"runs: [{{name: a, predictions: a.csv}}, {{name: {text}, predictions: b.csv}}]\n"
        f"gates: [{{metric: recall, min: 0, class: {text}, runs: [{text}]}}]"
    ).settings
    gate = settings.gates[0]
    found = [settings.positive, settings.classes[1], settings.baseline, settings.runs[1].name, gate.class_]
    assert [*found, *gate.runs] == [text] * 6


def test_numbers_are_read_in_any_notation(load):
    settings = load(
        "task: binary\nthreshold: 1e-3\nbeta: .5\n"
        "runs: [{name: a, predictions: a.csv, scaling: [{rows: 1e6, train_seconds: 1_200}]}]"
    ).settings
    point = settings.runs[0].scaling[0]
    assert (settings.threshold, settings.beta, point.rows, point.train_seconds) == (0.001, 0.5, 10**6, 1200)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("3", 3), ("0.1", 0.1), ("true", True), ("null", None), ("", None), ("[1, a]", [1, "a"])],
        *[("'3'", "3"), ("1.10", "1.10"), ("007", "007"), ("no", "no"), ("1e-3", "1e-3"), ("NaN", "NaN")],
    ],
)
def test_a_parameter_takes_a_type_only_if_its_text_survives(load, text, value):
    config = load(f"task: binary\nruns:\n- name: a\n  predictions: a.csv\n  params:\n    p: {text}\n")
    found = config.settings.runs[0].params["p"]
    assert (found, type(found)) == (value, type(value))


def test_shorthands(load):
    settings = load(
        BINARY + "slices: [region, 2024, {column: age, bins: [18, 65]}]\nmetrics: f1\n"
        "gates: [{metric: f1, max_drop: 2%, runs: b}, {metric: f1, min_gain: -1e-2}]"
    ).settings
    assert settings.slices == (
        Slice(column="region"),
        Slice(column="2024"),
        Slice(column="age", bins=(18, 65)),
    )
    assert (settings.metrics, settings.gates[0].runs) == (("f1",), ("b",))
    assert settings.gates[0].max_drop == Margin(amount=0.02, relative=True)
    assert settings.gates[1].min_gain == Margin(amount=-0.01)


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("sheet: 1", "sheet", 1),
        ("sheet: '2024'", "sheet", "2024"),
        (r"separator: '\t'", "separator", "\t"),
        ("separator: ' '", "separator", " "),
        ("missing_values: [NULL, -999, '']", "missing_values", ("NULL", "-999", "")),
    ],
)
def test_read_options(load, text, key, value):
    assert getattr(load(BINARY + f"read: {{{text}}}").settings.read, key) == value


def test_fixed_words_take_any_letter_case(load):
    settings = load(BINARY.replace("binary", "Binary") + "report: {paper: a4, sections: [Summary]}").settings
    assert (settings.task, settings.report.paper, settings.report.sections) == ("binary", "A4", ("summary",))


def test_null_and_an_emptied_list_mean_the_default(load):
    settings = load(BINARY + "baseline: null\nbeta: ~\npositive: null\nslices: []\ngates:\n#- a\n").settings
    assert settings.model_dump() == load(BINARY).settings.model_dump()


def test_a_run_s_keys_merge_over_the_top_level(load):
    settings = load("""
task: binary
threshold: 0.3
columns: {id: key, weight: w, y_score: p}
read: {encoding: gbk, separator: ";"}
runs:
  - {name: a, predictions: a.csv, threshold: 0, columns: {weight: null, y_proba: p_}, read: {separator: "|"}}
""").settings
    reading = settings.reading_for(settings.runs[0])
    assert reading.columns.model_dump(exclude_none=True) == {"id": "key", "y_proba": "p_"}
    assert (reading.threshold, reading.read.encoding, reading.read.separator) == (0, "gbk", "|")


def test_anchors_and_merge_keys(load):
    runs = load("""
task: binary
runs:
  - &first {name: a, predictions: a.csv, threshold: 0.2}
  - {name: b, <<: *first}
""").settings.runs
    assert (runs[1].name, runs[1].predictions, runs[1].threshold) == ("b", "a.csv", 0.2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(load, encoding):
    text = f"---\n{BINARY}title: 地震\n".replace("\n", "\r\n")
    assert load(text.encode(encoding)).settings.title == "地震"


def test_a_dict_takes_python_and_numpy_values():
    params = {"C": np.float32(0.5), "missing": float("nan"), "layers": (8, 4), 1: range(2), "of": float}
    run = {"name": 1, "predictions": Path("a.csv"), "params": params}
    settings = load_config(
        {"task": "binary", "positive": np.True_, "classes": np.array([0, 1]), "truth": None, "runs": [run]},
        reading_of,
    ).settings
    assert (settings.positive, settings.classes, settings.baseline_name) == ("true", ("0", "1"), "1")
    expected = {"C": 0.5, "missing": "nan", "layers": [8, 4], "1": [0, 1], "of": "<class 'float'>"}
    assert settings.runs[0].params == expected


def test_name_paths_and_places_come_from_the_file(tmp_path):
    (tmp_path / "churn.yaml").write_text(BINARY + "gates:\n  - min: 0\n    metric: f1\n")
    config = load_config(tmp_path / "churn.yaml", reading_of)
    assert (config.name, config.resolve("a.csv")) == ("churn", tmp_path / "a.csv")
    assert config.where("gates", 0, "metric") == f"{tmp_path / 'churn.yaml'}, line 5, gates[0].metric"
    with pytest.raises(ValidationError, match="frozen"):
        config.settings.task = "regression"
