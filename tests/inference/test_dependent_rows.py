"""`time`, `series` and `repetition`, against their formulas written out row by row."""

import numpy as np
import pandas as pd
import pytest
from engine_data import TASKS, comparison, predictions, values
from scipy import stats

import reportgen


def cosine_variance(by_step, cosines):
    """Of the sum of the steps (Lazarus, Lewis, Stock and Watson, 2018)."""
    steps = len(by_step)
    middles = (np.arange(1, steps + 1) - 0.5) / steps
    terms = [np.sqrt(2 / steps) * np.cos(np.pi * j * middles) @ by_step for j in range(1, cosines + 1)]
    return steps * np.mean(np.square(terms))


def lasting(rng, correlation, shape):
    noise = rng.normal(size=shape)
    for step in range(1, len(noise)):
        noise[step] = correlation * noise[step - 1] + np.sqrt(1 - correlation**2) * noise[step]
    return noise


def forecasts(errors, **columns):
    truth = np.random.default_rng(9).normal(10, 3, len(errors["a"]))
    return {
        run: pd.DataFrame({"y_true": truth, "y_pred": truth + own, **columns}) for run, own in errors.items()
    }


def titles(results):
    return {finding.title for finding in results.findings}


def test_one_series_gets_the_diebold_mariano_test_whatever_the_order_of_its_rows():
    rng = np.random.default_rng(0)
    errors = {run: lasting(rng, 0.8, 400) for run in "ab"}
    runs = forecasts(errors, day=np.arange(400) * 7)
    shuffled = {
        run: frame.sample(frac=1, random_state=1).reset_index(drop=True) for run, frame in runs.items()
    }
    results = reportgen.compare(shuffled, task="regression", columns={"time": "day"})

    gaps = errors["b"] ** 2 - errors["a"] ** 2
    se = np.sqrt(cosine_variance(gaps, 21)) / 400  # 0.4 × 400^(2/3) = 21.7
    assert comparison(results, "mse").p_value == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / se, 21))
    bias = results.run("a").metrics["bias"]
    assert bias.high - bias.value == pytest.approx(
        stats.t.ppf(0.975, 21) * np.sqrt(cosine_variance(errors["a"], 21)) / 400
    )


def test_a_panel_allows_for_each_series_and_for_what_they_share():
    rng, steps, stores = np.random.default_rng(1), 10, 30
    errors = rng.normal(size=(steps, stores)) + rng.normal(size=(steps, 1)) + rng.normal(size=(1, stores))
    day, store = np.divmod(np.arange(steps * stores), stores)
    runs = forecasts({"a": errors.ravel()}, day=day, store=store)
    results = reportgen.compare(runs, task="regression", columns={"time": "day", "series": "store"})

    centred = errors - errors.mean()
    by_series = (centred.sum(axis=0) ** 2).sum() * stores / (stores - 1)
    shared = cosine_variance(centred.sum(axis=1), 7) - sum(cosine_variance(own, 7) for own in centred.T)
    assert shared > by_series / 2
    assert results.run("a").metrics["bias"].se == pytest.approx(np.sqrt(by_series + shared) / errors.size)


def test_a_slice_of_time_is_a_series_of_its_own():
    errors = lasting(np.random.default_rng(2), 0.5, 250)
    runs = forecasts({"a": errors}, day=np.arange(250), half=np.arange(250) >= 122)
    results = reportgen.compare(runs, task="regression", columns={"time": "day"}, slices=["half"])
    (late,) = [part for part in results.run("a").slices if part.rows == 128]
    assert late.metrics["bias"].se == pytest.approx(np.sqrt(cosine_variance(errors[122:], 10)) / 128)


@pytest.mark.parametrize("task", TASKS)
def test_the_roles_change_no_value_and_series_alone_are_groups(task):
    runs = {run: predictions(task, model=index).assign(day=np.arange(240)) for index, run in enumerate("ab")}

    def evaluated(**columns):
        return reportgen.compare(runs, task=task, columns={"weight": "w", **columns}).run("b")

    assert values(evaluated(time="day", series="g")) == pytest.approx(values(evaluated()))
    assert evaluated(series="g").metrics == evaluated(group="g").metrics


@pytest.mark.parametrize(("correlation", "is_warned"), [(0.5, False), (0.97, True)])
def test_a_series_too_short_for_its_correlation(correlation, is_warned):
    runs = forecasts({"a": lasting(np.random.default_rng(3), correlation, 300)}, day=np.arange(300))
    results = reportgen.compare(runs, task="regression", columns={"time": "day"})
    assert ("The series is too short for its correlation" in titles(results)) == is_warned


def test_repeated_cross_validation_gets_nadeau_and_bengios_test_over_all_folds():
    rng, rows, folds, repetitions = np.random.default_rng(4), 150, 5, 4
    table = pd.DataFrame(
        {
            "id": np.tile(np.arange(rows), repetitions),
            "repeat": np.repeat(np.arange(repetitions), rows),
            "fold": np.concatenate([rng.permutation(rows) % folds for _ in range(repetitions)]),
            "y_true": np.tile(np.arange(rows) % 2, repetitions),
        }
    )
    right = {run: rng.random(len(table)) < skill for run, skill in (("a", 0.7), ("b", 0.8))}
    runs = {
        run: table.assign(y_pred=np.where(hit, table.y_true, 1 - table.y_true)) for run, hit in right.items()
    }
    results = reportgen.compare(runs, task="binary", columns={"fold": "fold", "repetition": "repeat"})

    gaps = table.assign(gap=right["b"] * 1.0 - right["a"]).groupby(["repeat", "fold"]).gap.mean()
    statistic = gaps.mean() / np.sqrt((1 / 20 + 1 / 4) * gaps.var())
    assert comparison(results, "accuracy").p_value == pytest.approx(2 * stats.t.sf(abs(statistic), 19))
    accuracy = right["b"].mean()
    once = np.sqrt(accuracy * (1 - accuracy) / rows)
    assert results.run("b").metrics["accuracy"].se == pytest.approx(once, rel=0.01)


def test_a_few_long_series_can_still_give_a_verdict():
    rng, (day, store) = np.random.default_rng(6), np.divmod(np.arange(1_200), 4)
    runs = forecasts({"a": 2 * rng.normal(size=1_200), "b": rng.normal(size=1_200)}, day=day, store=store)
    results = reportgen.compare(runs, task="regression", columns={"time": "day", "series": "store"})
    assert comparison(results, "mse").verdict == "better"
