"""A faulty config is refused with the place, the value and the fix, and with nothing spurious."""

import math
from collections import Counter
from itertools import product
from random import Random

import pytest
import yaml

from reportgen.config import load_config
from reportgen.config.settings import Gate, Run, Settings
from reportgen.errors import ConfigError
from reportgen.tasks import reading_of

RUNS = "runs: [{name: old, predictions: a.csv}, {name: new, predictions: b.csv}]\n"
BINARY = "task: binary\n" + RUNS


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("treshold: 0.3", "treshold: unknown key. Did you mean 'threshold'?"),
        ("Title: x", "Did you mean 'title'?"),
        ("y_true: x", "it belongs under `columns`"),
        ("columns: {y_tru: x}", "columns.y_tru: unknown key. Did you mean 'y_true'?"),
        ("columns: {id:key}", "a space after the colon"),
        ("task: regression", "'task' is repeated; it is also on line 1"),
        ("align: strikt", "Did you mean 'strict'?"),
        ("truth: !ENV x", "the tag !ENV is not supported"),
        ("threshold:", "has no value"),
        ("positive: #1", "has no value"),
        ("threshold: 0,5", "got '0,5', but expected a number"),
        ("threshold: nan", "finite"),
        ("threshold: 50", "50 is not a probability"),
        ("confidence_level: 95", "Write 95% as 0.95"),
        ("at: {fpr: 2}", "at most 1"),
        ("baseline: neww", "no run is named 'neww'. Did you mean 'new'?"),
        ("classes: [a, b, c]", "two classes, not 3"),
        ("classes: a, b", "two at least"),
        ("classes: [a, a]", "'a' is given twice"),
        ("metrics: []", "the list is empty"),
        ("slices: [a, {column: a, bins: [1]}]", "'a' is given twice"),
        ("slices: [{column: a, bins: [1, 3, 3]}]", "edges must rise, but 3 follows 3"),
        ("slices: [{column: a, bins: []}]", "the list is empty"),
        ("columns: {y_score: a, y_proba: b}", "Name only one"),
        ("columns: {y_proba: {a: p, b: p}}", "two classes share a column"),
        ("columns: {y_true: y, y_pred: y}", "scored against themselves"),
        ("read: {encoding: base64}", "not a text encoding"),
        ("read: {separator: '::'}", "one character"),
        ("read: {separator: ',', decimal: ','}", "both `separator` and `decimal`"),
        ("read: {skip_rows: 1.5}", "a whole number"),
        ("report: {accent: blue}", "not a colour"),
        ("report: {sections: [summary, summary]}", "given twice"),
        ("gates: [{metric: f1}]", "no limit"),
        ("gates: [{metric: f1, minimum: 1}]", "Did you mean 'min'?"),
        ("gates: [{metric: f1, min: 0.9, max: 0.1}]", "nothing could pass"),
        ("gates: [{metric: f1, max_drop: lots, significant: true}]", "'lots' is not a margin"),
        ("gates: [{metric: f1, max_drop: inf}]", "'inf' is not a margin"),
        ("gates: [{metric: f1, max_drop: -1%}]", "Remove the minus sign"),
        ("gates: [{metric: f1, min: 0, significant: true}]", "only with `max_drop`"),
        ("gates: [{metric: f1, min: 0, against: accepted}]", "only with `max_drop` or `min_gain`"),
        ("gates: [{metric: f1, min: 0, runs: [neew]}]", "Did you mean 'new'?"),
        ("gates: [{metric: f1, min: 0, runs: []}]", "the list is empty"),
        ("gates: [{metric: f1, min: 0, slice: region}]", "Add `slices: [region]`"),
        ("gates: [{metric: f1, min_gain: 0, runs: [old]}]", "'old' is the baseline"),
        ("title:\u00a0x: y: z", "no-break space"),
        ("title: a: b", "not valid YAML"),
        ('truth: "C:\\Users\\x.csv"', "single quotes"),
        ("title: {{ name }}", "a key must be plain text"),
    ],
)
def test_a_fault_is_one_problem_on_its_line(refusal, line, says):
    (problem,) = refusal(BINARY + line + "\n")
    assert problem.startswith("churn.yaml, line 3")
    assert says in problem


@pytest.mark.parametrize(
    ("run", "says"),
    [
        ("{name: a}", "has no predictions"),
        ("{predictions: a.csv}", "runs[0].name: this key is required"),
        ("{name: a, predictons: a.csv}", "Did you mean 'predictions'?"),
        ("{name: a, predictions: a.csv, mlflow: {run_id: 1}}", "has predictions and mlflow"),
        ("{name: a, repeats: [a.csv]}", "two trainings at least"),
        ("{name: a, repeats: [a.csv, a.csv]}", "given twice"),
        ("{name: a, predictions: a.csv, threshold: 0.2, columns: {y_pred: p}}", "both a threshold and"),
        ("{name: a, predictions: a.csv, threshold: 2, score_kind: logit}", "not a probability"),
        ("{name: a, predictions: a.csv, threshold: 2, score_kind: raww}", "Did you mean 'raw'?"),
        ("{name: a, predictions: a.csv, scaling: [{rows: 5}]}", "has no time"),
        ("{name: a, predictions: a.csv, cost: {model_bytes: -1}}", "at least 0"),
        ("{name: a, predictions: a.csv}, {name: a, predictions: b.csv}", "Give each run its own name"),
        ("a.csv", "expected keys with values"),
        ("", "the list is empty"),
    ],
)
def test_a_faulty_run(refusal, run, says):
    (problem,) = refusal(f"task: binary\nruns: [{run}]")
    assert says in problem


@pytest.mark.parametrize(
    ("task", "line"),
    [
        *[("regression", line) for line in ("positive: 1", "classes: [a, b]", "beta: 2", "at: {fpr: 0.1}")],
        *[("regression", line) for line in ("threshold: 0.5", "score_kind: raw", "columns: {y_score: p}")],
        ("regression", "gates: [{metric: mae, max: 1, class: a}]"),
        ("multiclass", "positive: a"),
        ("multiclass", "threshold: 0.5"),
    ],
)
def test_a_key_of_another_task_is_refused_not_ignored(refusal, task, line):
    (problem,) = refusal(f"task: {task}\n{RUNS}{line}")
    assert f"a {task} task" in problem


def test_a_lone_run_can_be_compared_only_with_history(load, refusal):
    config = "task: binary\nruns: [{name: a, predictions: a.csv}]\ngates: [{metric: f1, max_drop: 0%s}]"
    assert "the only run" in refusal(config % "")[0]
    assert load(config % ", against: accepted").settings.gates[0].against == "accepted"


def test_all_problems_come_in_one_pass(refusal):
    problems = refusal(
        "task: binary\nbeta: 0\nbeta: 0\nbaseline: gone\nruns:\n- {name: a, predictions: a.csv, cots: 1}\n"
        "- {name: b}\nmetrics: [acuracy]\n",
        also_check=lambda config: [f"{config.where('metrics', 0)}: no such metric"],
    )
    assert [problem.split(":")[0].removeprefix("churn.yaml, ") for problem in problems] == [
        *("line 3", "line 2, beta", "line 4, baseline"),
        *("line 6, runs[0].cots", "line 7, runs[1]", "line 8, metrics[0]"),
    ]


def _alias_bomb(pattern):
    levels = [f"k{n}: &k{n} " + pattern % ", ".join([f"*k{n - 1}"] * 9) for n in range(1, 10)]
    return "\n".join(["k0: &k0 {a: b}", *levels])


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "not a config"),
        ("y_true,y_pred\n1,0\n", "not a config"),
        ("title: x", "Add `task: binary`"),
        ("title: café".encode("cp1252"), "UTF-8"),
        ("runs:\n\t- a", "spaces, not tabs"),
        (BINARY + "---\n" + BINARY, "one config in a file"),
        ("#" * 2_000_001, "limit of 2,000,000 bytes"),
        ("a: " + "[" * 40 + "]" * 40, "30 levels"),
        ("a: " + "[" * 100_000, "30 levels"),
        ("a: &a [*a]", "30 levels"),
        ("a: &a {<<: *a}", "30 levels"),
        (_alias_bomb("[%s]"), "200,000 values"),
        (_alias_bomb("{<<: [%s]}"), "200,000 values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 200}]", "10,000,000 characters"),
        ("runs: [" + "a," * 501 + "]", "501 items, and the limit is 500"),
        ("classes: [" + "a," * 5001 + "]", "5,001 items, and the limit is 5,000"),
    ],
    ids=lambda value: str(value[:25]),
)
def test_a_file_that_is_no_config_or_is_past_a_limit(refusal, content, says):
    assert says in refusal(content)[0]


def test_a_missing_file(tmp_path):
    with pytest.raises(ConfigError, match=r"gone\.yaml: cannot be read"):
        load_config(tmp_path / "gone.yaml", reading_of)


def test_a_dict_that_holds_itself():
    config = {"task": "binary"}
    config["runs"] = [config]
    with pytest.raises(ConfigError, match="30 levels"):
        load_config(config, reading_of)


ODD_VALUES = [None, True, 0, -1, 0.5, 10**400, math.nan, math.inf, "", "old", "2%", "null", "raw"]
ODD_VALUES += [[], [None], ["a", "b"], [[1]], [{"a": 1}], {}, {"a": None}, {0: 1}]


@pytest.mark.parametrize(("place", "model"), [("top", Settings), ("run", Run), ("gate", Gate)])
def test_any_value_of_a_valid_key_loads_or_is_refused_with_its_place(place, model):
    outcomes = Counter()
    keys = [field.alias or name for name, field in model.model_fields.items()]
    for key, value in product(keys, ODD_VALUES):
        run, gate = {"name": "old", "predictions": "a.csv"}, {"metric": "f1", "min": 0}
        config = {"task": "binary", "runs": [run], "gates": [gate]}
        {"top": config, "run": run, "gate": gate}[place][key] = value
        try:
            load_config(config, reading_of)
        except ConfigError as error:
            where = {"top": key, "run": "runs[0]", "gate": "gates[0]"}[place]
            assert where in str(error) and "unknown key here" not in str(error), (key, value)
            outcomes["refused"] += 1
        else:
            outcomes["loaded"] += 1
    assert min(outcomes["loaded"], outcomes["refused"]) >= 20


def test_damaged_yaml_loads_or_is_refused_with_the_file_s_name(load):
    text = BINARY + "slices:\n  - {column: a, bins: [1, 2]}\ngates:\n  - metric: f1\n    max_drop: 2%\n"
    random, outcomes = Random(0), Counter()
    for _ in range(300):
        start, removed = random.randrange(len(text)), random.randrange(4)
        inserted = "".join(random.choices("{}[]:,-&*!#?%|>'\"\\\n\t <a1é\0", k=random.randrange(3)))
        damaged = text[:start] + inserted + text[start + removed :]
        try:
            settings = load(damaged).settings
        except ConfigError as error:
            assert all(problem.startswith("churn.yaml") for problem in error.problems), damaged
            outcomes["refused"] += 1
        else:
            as_written = yaml.load(damaged, yaml.CBaseLoader)
            assert [run.name for run in settings.runs] == [run["name"] for run in as_written["runs"]], damaged
            outcomes["loaded"] += 1
    assert min(outcomes["loaded"], outcomes["refused"]) >= 30
