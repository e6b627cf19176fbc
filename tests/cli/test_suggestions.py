"""When `compare` and `init` cannot tell, they end with a command or a config. Each is run here."""

import json
import pickle
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen
from reportgen.cli import main
from reportgen.errors import Remedy

ROWS = 120
rng = np.random.default_rng(3)
Y, KIND, AMOUNT = rng.integers(2, size=ROWS), rng.integers(3, size=ROWS), rng.gamma(4, 5, ROWS)
MARGIN = 2 * Y - 1 + rng.normal(size=ROWS)
RISK = 1 / (1 + np.exp(-MARGIN))
WORDS, ANIMALS = np.array(["stayed", "left"])[Y], np.array(["cat", "dog", "emu"])
SHARES = (rng.dirichlet([1, 1, 1], ROWS) * 2 + np.eye(3)[KIND]) / 3
CHOSEN, FITTED = ANIMALS[SHARES.argmax(axis=1)], AMOUNT + rng.normal(size=ROWS)
FEATURES = {f"x{at}": rng.random(ROWS) if at % 2 else rng.integers(2, size=ROWS) for at in range(14)}
KEYS = [f"k{row}" for row in range(ROWS)]

AUC = ("binary", "roc_auc", metrics.roc_auc_score(Y, RISK))
ACCURACY = ("multiclass", "accuracy", metrics.accuracy_score(ANIMALS[KIND], CHOSEN))
MAE = ("regression", "mae", metrics.mean_absolute_error(AMOUNT, FITTED))
JSON_OUT = ["--out", "made here", "--format", "json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, columns):
    pd.DataFrame(columns).to_csv(path, index=False)


def refusal(capsys, *words):
    assert main(words) == 2
    return capsys.readouterr().err


def follow(message, capsys):
    """The results of doing just what the indented lines at the end of the message say."""
    lines = message.splitlines()
    start = max(at for at, line in enumerate(lines) if not line.startswith("  ")) + 1
    config = "\n".join(lines[start:])
    if lines[start].startswith("  reportgen "):
        _, command, *words = shlex.split(lines[start])
        assert main([command, *words]) == 0
        if command == "compare":
            return json.loads(Path("made here/results.json").read_text())
        config = capsys.readouterr().out
    Path("suggested.yaml").write_text(config)
    return reportgen.evaluate("suggested.yaml").to_dict()


CASES = {
    "among features": ({"a.csv": FEATURES | {"Churn": WORDS, "it's risk": RISK}}, [], AUC),
    "the other positive class": ({"a.csv": {"ist": np.array(["b", "a"])[1 - Y], "wert": 1 - RISK}}, [], AUC),
    "no English": ({"a.csv": {"wert": RISK, "ist": Y}}, [], AUC),
    "two usual names": ({"a.csv": {"label": FEATURES["x0"], "target": Y, "y_score": RISK}}, [], AUC),
    "margins": ({"a.csv": {"y_true": Y, "margin": MARGIN}}, [], AUC),
    "scores as labels": ({"a.csv": {"y_true": Y, "out": RISK}}, ["--y-pred", "out"], AUC),
    "typing slips": ({"a.csv": {"ist": Y, "wert": RISK}}, ["--y-true", "isst", "--y-pred", "zzz"], AUC),
    "files that differ": ({"a.csv": {"y_true": Y, "lr": RISK}, "b.csv": {"y_true": Y, "xgb": RISK}}, [], AUC),
    "a truth file": (
        {
            "a.csv": {"lr": RISK[::-1], "k": KEYS[::-1]},
            "key.csv": {"site": FEATURES["x0"], "k": KEYS, "died": Y},
        },
        ["--truth", "key.csv"],
        AUC,
    ),
    "no header": ({"a.csv": {str(Y[0]): Y[1:], str(RISK[0]): RISK[1:]}}, [], AUC),
    "stacked models": (
        {
            "a.csv": {
                "id": KEYS * 2,
                "model": np.repeat(["m", "n"], ROWS),
                "ist": [*Y, *Y],
                "p": [*RISK, *RISK],
            }
        },
        ["--y-true", "ist", "--y-score", "p"],
        AUC,
    ),
    "a gap": ({"a.csv": {"y_true": [*AMOUNT, 1], "y_pred": [*FITTED, None]}}, [], MAE),
    "amounts": (
        {"a.csv": FEATURES | {"area": 40 * AMOUNT, "lgbm": FITTED, "SalePriceActual": AMOUNT}},
        [],
        MAE,
    ),
    "a compound id": (
        {
            "a.csv": {
                "shop": np.arange(ROWS)[::-1] % 4,
                "day": np.arange(ROWS)[::-1] // 4,
                "fit": FITTED[::-1],
                "age": RISK,
            },
            "key.csv": {"shop": np.arange(ROWS) % 4, "day": np.arange(ROWS) // 4, "sold": AMOUNT, "y": RISK},
        },
        ["--truth", "key.csv", "--id", "shop", "--id", "day", "--y-true", "sold", "--y-pred", "fitt"],
        MAE,
    ),
    "words": ({"a.csv": {"file": KEYS, "species": ANIMALS[KIND], "cnn": CHOSEN}}, [], ACCURACY),
    "a column for each class": (
        {
            "a.csv": {"animal": ANIMALS[KIND]}
            | dict(zip("conf_" + ANIMALS.astype(object), SHARES.T, strict=True))
        },
        [],
        ACCURACY,
    ),
    "confidence": (
        {"a.csv": {"y_true": ANIMALS[KIND], "y_pred": CHOSEN, "sure": SHARES.max(axis=1)}},
        ["--y-score", "sure"],
        ACCURACY,
    ),
}


@pytest.mark.parametrize("command", ["compare", "init"])
@pytest.mark.parametrize("case", CASES)
def test_the_suggestion_runs_and_gives_the_right_value(command, case, capsys):
    files, flags, (task, metric, value) = CASES[case]
    for path, columns in files.items():
        save(path, columns)
    runs = [path for path in files if path not in flags]
    output = JSON_OUT if command == "compare" else []
    results = follow(refusal(capsys, command, *runs, *flags, "--metric", metric, *output), capsys)
    assert (results["task"], results["primary_metric"]) == (task, metric)
    for run in results["runs"]:
        assert run["metrics"][metric]["value"] == pytest.approx(value)


@pytest.mark.parametrize("scores", [RISK, MARGIN], ids=["a command", "a config"])
def test_the_suggestion_keeps_every_flag(scores, capsys):
    save("key.csv", {"k": KEYS, "ist": WORDS, "site": FEATURES["x0"], "ward": np.arange(ROWS) // 2})
    for path in ("a.csv", "b c.csv"):
        save(path, {"k": KEYS, "wert": scores, "age": AMOUNT})
    flags = "--truth key.csv --id k --y-true ist --positive left --group ward --slice site --metric ks"
    message = refusal(
        capsys, "compare", "a.csv", "b c.csv", *flags.split(), "--baseline", "b c.csv", *JSON_OUT
    )
    results = follow(message, capsys)
    assert (results["baseline"], results["primary_metric"]) == ("b c", "ks")
    assert (results["data"]["positive"], results["data"]["groups"]) == ("left", ROWS // 2)
    assert len(results["runs"][0]["slices"]) == 2


def test_nested_fields_are_suggested_too(capsys):
    records = [
        {"doc": {"gold": int(y)}, "out": {"v": risk}, "tags": [1]} for y, risk in zip(Y, RISK, strict=True)
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    message = refusal(capsys, "compare", "a.jsonl", *JSON_OUT)
    assert "--y-true doc.gold --y-score out.v" in message
    assert follow(message, capsys)["runs"][0]["metrics"]["roc_auc"]["value"] == pytest.approx(AUC[2])


def test_there_is_a_command_for_each_task_that_it_may_be(capsys):
    save("a.csv", {"y_true": AMOUNT.round(), "y_pred": FITTED.round()})
    lines = refusal(capsys, "compare", "a.csv", *JSON_OUT).splitlines()
    tasks = [follow(f"\n{line}", capsys)["task"] for line in lines if line.startswith("  ")]
    assert tasks == ["multiclass", "regression"]


def test_with_no_likely_column_the_user_fills_one_in(capsys):
    save("a.csv", {"u": RISK, "v": KEYS})
    assert refusal(capsys, "init", "a.csv", "--slice", "v").endswith("init a.csv --y-true COLUMN --slice v\n")


def test_a_config_to_edit_names_no_task_that_is_not_known(capsys):
    Path("a.csv").write_text("y_true,y_pred\n0,0\n1,1,1\n")
    assert "\n  task:  # " in refusal(capsys, "compare", "a.csv")
    assert "\n  task: regression\n" in refusal(capsys, "compare", "a.csv", "--task", "regression")


@pytest.mark.parametrize("path", ["a.csv", "spread.csv"])
def test_nothing_is_offered_for_a_fault_that_no_setting_mends(path, capsys):
    Path("a.csv").write_text("y_true,y_pred\n0,0\n1\n")
    assert len(refusal(capsys, "compare", path).splitlines()) == 1


@pytest.mark.parametrize("keys", [{}, {"columns": {"y_true": "x11"}}, {"where": {"x": 1}}, {"slices": "x"}])
def test_an_error_lists_up_to_300_columns(keys):
    columns = {f"x{at}_": [0, 1] for at in range(302)} | {"y_pred": [0, 1]}
    save("a.csv", columns | ({"y_true": [0, 1]} if keys else {}))
    with pytest.raises(reportgen.InputError, match=r"'x298_', 'x299_' and \d more"):
        reportgen.evaluate({"task": "binary", "runs": [{"name": "a", "predictions": "a.csv"}]} | keys)


def test_init_writes_the_flags_into_its_config_and_checks_them(capsys):
    save("a.csv", {"day": np.arange(ROWS), "sold": AMOUNT, "fit": FITTED})
    words = ["init", "a.csv", "--y-true", "sold", "--y-pred", "fit", "--time", "day", "--metric"]
    results = follow("\n  " + shlex.join(["reportgen", *words, "mae", "--metric", "r2"]), capsys)
    assert (results["data"]["times"], results["main_metrics"]) == (ROWS, ["mae", "r2"])
    assert "'auc' is not a regression metric" in refusal(capsys, *words, "auc")


def test_an_error_is_whole_after_pickling():
    remedy = Remedy("missing", "drop")
    error = pickle.loads(pickle.dumps(reportgen.DataError("one", "two", needs_config=True).mended_by(remedy)))
    assert (type(error), error.problems) == (reportgen.DataError, ("one", "two"))
    assert (error.needs_config, error.remedies) == (True, (remedy,))


def test_a_bare_array_of_truth_is_suggested_as_the_true_values(capsys):
    np.save("a.npy", np.c_[1 - RISK, RISK])
    np.save("y.npy", Y)
    message = refusal(capsys, "compare", "a.npy", "--truth", "y.npy", *JSON_OUT)
    assert "y.npy holds y_true" in message
    (run,) = follow(message, capsys)["runs"]
    assert run["metrics"]["roc_auc"]["value"] == pytest.approx(AUC[2])
