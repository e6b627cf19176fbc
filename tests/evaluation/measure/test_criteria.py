"""Cost, scaling and stress tests."""

import pytest
from engine_data import predictions, with_errors

import reportgen


def test_criteria_beyond_accuracy(tmp_path):
    frames = {
        name: predictions("regression", skill=skill)
        for name, skill in [("a", 1), ("b", 3), ("c", 2), ("noisy", 0.5)]
    }
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    runs = [
        {"name": name, "predictions": tmp_path / f"{name}.csv", "cost": {"train_seconds": seconds}}
        for name, seconds in [("a", 1), ("b", 5), ("c", 9)]
    ]
    runs[0] |= {
        "stress": {"noise": tmp_path / "noisy.csv"},
        "scaling": [{"rows": n, "train_seconds": 1e-6 * n**1.5} for n in (100, 400, 900)],
    }
    results = reportgen.evaluate({"task": "regression", "primary_metric": "mae", "runs": runs})
    assert [run.cost.pareto for run in results.runs] == [["train_seconds"], ["train_seconds"], []]
    assert results.runs[0].scaling[0].exponent == pytest.approx(1.5)
    (stress,), mae = (
        results.runs[0].stress,
        {k: (f.y_pred - f.y_true).abs().mean() for k, f in frames.items()},
    )
    assert stress.loss == pytest.approx(mae["noisy"] - mae["a"])
    assert 0 < stress.low < stress.loss < stress.high and stress.verdict == "worse"


def test_a_stress_loss_that_the_adjustment_takes_away_says_so(tmp_path):
    """Six rows broken has p = 1/32 alone, and 1/16 as the lesser of two."""
    for name, wrong in [("clean", 10), ("noise", 16), ("gaps", 11)]:
        with_errors(100, range(wrong)).to_csv(tmp_path / f"{name}.csv", index=False)
    stress = {name: tmp_path / f"{name}.csv" for name in ("noise", "gaps")}
    run = {"name": "m", "predictions": tmp_path / "clean.csv", "stress": stress}
    noise, _ = (
        reportgen.evaluate({"task": "binary", "primary_metric": "accuracy", "runs": [run]}).runs[0].stress
    )
    assert (noise.verdict, noise.note) == ("inconclusive", "not after allowing for 2 comparisons")
