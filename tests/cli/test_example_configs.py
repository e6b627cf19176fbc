"""Each example builds as it is, and its figures are scikit-learn's on the same files."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

import experiments
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen

ROOT = Path(__file__).parents[2]


def cost_at_the_tuned_threshold(rows, folder):
    validation = pd.read_csv(folder / "validation.csv.gz")
    frequent = validation.y_true == "frequent"
    fpr, recall, thresholds = metrics.roc_curve(frequent, validation.y_score, drop_intermediate=False)
    costs = (fpr * (~frequent).sum() + 10 * (1 - recall) * frequent.sum()).round()
    threshold = thresholds[np.where(fpr <= 0.15, costs, np.inf).argmin()]
    _, fp, fn, _ = metrics.confusion_matrix(rows.y_true == "frequent", rows.y_score >= threshold).ravel()
    return (fp + 10 * fn) / len(rows)


ORACLES = {
    "binary": cost_at_the_tuned_threshold,
    "multiclass": lambda rows, _: metrics.f1_score(
        rows.y_true, rows.filter(like="proba_").to_numpy().argmax(axis=1), average="macro"
    ),
    "regression": lambda rows, _: metrics.root_mean_squared_error(rows.y_true, rows.y_pred),
}


@pytest.mark.parametrize("task", ORACLES)
def test_an_example_passes_its_gates_with_the_right_values(task):
    results = reportgen.evaluate(ROOT / "configs" / f"{task}.yaml")
    assert results.passed
    assert len(results.runs) == 3
    folder = ROOT / "sample_runs" / task
    truth = pd.read_csv(folder / "truth.csv")
    for run in results.runs:
        files = [*folder.glob(f"{run.name}/predictions.csv"), *folder.glob(f"{run.name}/seed_*.csv")]
        expected = mean(ORACLES[task](truth.merge(pd.read_csv(file), on="id"), file.parent) for file in files)
        assert run.metrics[results.primary_metric].value == pytest.approx(expected, rel=1e-9)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The replayed nights, beside another report."""
    folder = tmp_path_factory.mktemp("demo")
    reportgen.write(experiments.one_run(), folder / "other", formats=["html", "json"])
    replay = [sys.executable, ROOT / "sample_runs" / "replay_nights.py", folder / "trend", "--index"]
    subprocess.run(replay, check=True)
    return folder


def test_the_demos_index_and_the_replayed_trend_link_to_each_other(demo):
    index = (demo / "index.html").read_text(encoding="utf-8")
    assert 'href="./other/report.html"' in index
    assert 'href="./trend/report.html"' in index
    assert 'href="../index.html"' in (demo / "trend/report.html").read_text(encoding="utf-8")


def test_only_the_broken_night_fails_in_the_replayed_trend(demo):
    points = json.loads((demo / "trend/results.json").read_text(encoding="utf-8"))["trend"]["points"]
    assert [point["gates_passed"] for point in points] == [night != 7 for night in range(1, 11)]
    assert len({point["created"][:10] for point in points}) == 10
