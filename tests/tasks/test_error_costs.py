"""The expected cost, against each row's own cost."""

import numpy as np
import pytest
from engine_data import codes, compare, comparison, labelled, predictions
from scipy import stats

import reportgen

COSTS = {"fp": 2, "fn": 20, "tp": -3}


def row_costs(frame):
    return np.array([[0, 2], [20, -3]])[frame.y_true, (frame.y_score >= 0.5).astype(int)]


def test_the_value_its_error_and_the_slices_are_those_of_each_rows_cost():
    a, b = (predictions("binary", 2_000, model=model, skill=1.2 + model / 2) for model in range(2))
    results = compare("binary", a, b, error_costs=COSTS, slices=["w"])
    cost = results.run("a").metrics["expected_cost"]
    assert (cost.value, cost.se) == pytest.approx((row_costs(a).mean(), stats.sem(row_costs(a))))
    assert results.run("a").slices[0].metrics["expected_cost"].value == pytest.approx(
        row_costs(a[a.w == 1]).mean()
    )
    found, paired = comparison(results, "expected_cost"), stats.ttest_rel(row_costs(b), row_costs(a))
    assert found.verdict == "better"
    assert (found.low, found.high) == pytest.approx(tuple(paired.confidence_interval()), abs=0.01)
    assert "expected_cost" in results.main_metrics


@pytest.mark.parametrize(
    ("positive", "expected", "of_all", "of_none"), [(1, 0.64, 0.9, 2.0), (0, 0.83, 0.1, 18.0)]
)
def test_the_costs_follow_the_positive_class(positive, expected, of_all, of_none):
    frame = labelled(tp=7, fp=4, fn=3, tn=86)
    run = compare("binary", frame, error_costs={"fn": 20}, positive=positive).runs[0]
    assert run.metrics["expected_cost"].value == pytest.approx(expected)
    assert run.constant_costs == pytest.approx({str(positive): of_all, str(1 - positive): of_none})


def test_a_dear_error_that_never_occurred_is_allowed_for():
    run = compare("binary", labelled(tp=5, fp=10, tn=985), error_costs={"fn": 100}).runs[0]
    assert run.metrics["expected_cost"].high > 3 * 100 / 1_000  # the rule of three


@pytest.mark.parametrize(("miss", "is_costlier"), [(2, False), (100, True)])
def test_a_run_that_costs_more_than_flagging_every_row_is_named(miss, is_costlier):
    results = compare("binary", labelled(70, 40, 30, 860), error_costs={"fn": miss})
    assert ("costlier_than_trivial" in codes(results)) == is_costlier


def test_multiclass_costs_with_weights():
    frame = predictions("multiclass")
    costs = 1 - np.eye(6)
    costs[0, 1], costs[2, 2] = 9, 0.25
    each = costs[frame.y_true, frame.filter(like="proba_").to_numpy().argmax(axis=1)]
    results = compare("multiclass", frame, error_costs={0: {1: 9}, 2: {2: 0.25}}, columns={"weight": "w"})
    run = results.runs[0]
    assert run.metrics["expected_cost"].value == pytest.approx(np.average(each, weights=frame.w))
    assert run.constant_costs["1"] == pytest.approx(np.average(costs[frame.y_true, 1], weights=frame.w))
    assert "expected_cost" not in run.classes[0].metrics


@pytest.mark.parametrize(("most", "passed"), [(0.65, True), (0.63, False)])
def test_a_gate_on_the_cost(most, passed):
    gates = [{"metric": "expected_cost", "max": most}]
    assert compare("binary", labelled(7, 4, 3, 86), error_costs={"fn": 20}, gates=gates).passed == passed


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_no_costs_leave_no_trace(task, tmp_path):
    reportgen.write(compare(task, predictions(task)), tmp_path, formats=["html", "json"])
    for file in tmp_path.iterdir():
        text = file.read_text().lower()
        assert not [
            words
            for words in ("expected_cost", "expected cost", "error_costs", "net benefit")
            if words in text
        ]


@pytest.mark.parametrize(
    ("task", "settings", "says"),
    [
        ("multiclass", {"error_costs": {"cat": {"1": 2}}}, "no class 'cat'"),
        ("multiclass", {"error_costs": {"1": {"dog": 2}}}, "no class 'dog'"),
        ("multiclass", {"error_costs": {"fp": 2}}, "true class"),
        ("multiclass", {"error_costs": {"1": {"2": 2}, "1.0": {"2": 3}}}, "another spelling"),
        ("binary", {"error_costs": {"miss": 2}}, "fp, fn, tp and tn"),
        ("binary", {"error_costs": {"fn": -2}}, "reward an error"),
        ("binary", {"error_costs": {"fn": "high"}}, "a number"),
        ("binary", {"error_costs": {"fn": 0, "fp": 0}}, "nothing to weigh"),
        ("binary", {"primary_metric": "expected_cost"}, "needs `error_costs`"),
        ("regression", {"error_costs": {"fn": 2}}, "no meaning for a regression"),
    ],
)
def test_faulty_costs(task, settings, says):
    with pytest.raises(reportgen.ConfigError, match=says):
        compare(task, predictions(task), **settings)
