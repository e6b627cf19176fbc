"""The pinball loss, the deviances and their D² scores, at every kind of parameter and domain."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from engine_data import compare, comparison, predictions, values
from sklearn import metrics as sk

import reportgen

POWERS = (-2, -0.5, 0, 1, 1.01, 1.5, 1.9, 2, 3.5)


def metrics_of(true, predicted, **at):
    frame = pd.DataFrame({"y_true": true, "y_pred": predicted})
    return compare("regression", frame, at=at).runs[0].metrics


@pytest.mark.parametrize("power", POWERS)
def test_every_kind_of_power_on_all_of_its_domain(power):
    frame = predictions("regression")
    if power < 2:
        frame.loc[:30, "y_true"] = 0.0
    if power <= 0:
        frame.loc[:10, "y_true"] = -3.5
    found = values(compare("regression", frame, at={"power": power}, columns={"weight": "w"}).runs[0])
    given = {"y_true": frame.y_true, "y_pred": frame.y_pred, "sample_weight": frame.w, "power": power}
    assert found["tweedie_deviance"] == pytest.approx(sk.mean_tweedie_deviance(**given), rel=1e-10)
    assert found["d2_tweedie"] == pytest.approx(sk.d2_tweedie_score(**given), rel=1e-10)


@pytest.mark.parametrize("quantile", [0.05, 0.25, 0.9])
@pytest.mark.parametrize("ties", [False, True])
def test_other_quantiles(quantile, ties):
    frame = predictions("regression", ties=ties)
    found = values(compare("regression", frame, at={"quantile": quantile}, columns={"weight": "w"}).runs[0])
    given = {"y_true": frame.y_true, "y_pred": frame.y_pred, "sample_weight": frame.w, "alpha": quantile}
    assert found["pinball"] == pytest.approx(sk.mean_pinball_loss(**given), rel=1e-10)
    assert found["d2_pinball"] == pytest.approx(sk.d2_pinball_score(**given), rel=1e-10)


@pytest.mark.parametrize(
    ("true", "predicted", "at", "key", "reason"),
    [
        ([-1, 2], [1, 2], {}, "poisson_deviance", "a true value is negative"),
        ([0, 2], [0, 2], {}, "poisson_deviance", "a prediction is zero or negative"),
        ([0, 2], [1, 2], {}, "gamma_deviance", "a true value is zero"),
        ([0, 2], [1, 2], {"power": 3}, "d2_tweedie", "a true value is zero"),
        ([1, 2], [-1, 2], {"power": -1}, "tweedie_deviance", "a prediction is zero or negative"),
        ([-5, 2], [1, 2], {"power": -1}, "d2_tweedie", "the mean true value is zero or negative"),
        ([2, 2], [1, 2], {}, "d2_absolute", "the true values are constant"),
        ([1, 2], [1, 3], {"quantile": 1}, "d2_pinball", "a constant has no loss at a quantile of 0 or 1"),
        ([1, 2], [-1, 2], {}, "msle", "a prediction is -1 or less"),
    ],
)
def test_outside_its_domain_a_metric_is_undefined(true, predicted, at, key, reason):
    estimate = metrics_of(true, predicted, **at)[key]
    assert (estimate.value, estimate.reason) == (None, reason)


@pytest.mark.parametrize("power", [-1, 1.2, 1.5, 3])
def test_close_predictions_of_large_values_keep_their_digits(power):
    true, predicted = [10**9, 2 * 10**9], [10**9 + 7, 2 * 10**9 - 30]
    p = Decimal(power)
    by_hand = [
        2 * (y ** (2 - p) / ((1 - p) * (2 - p)) - y * mu ** (1 - p) / (1 - p) + mu ** (2 - p) / (2 - p))
        for y, mu in zip(map(Decimal, true), map(Decimal, predicted), strict=True)
    ]
    found = metrics_of(true, predicted, power=power)["tweedie_deviance"].value
    assert found == pytest.approx(float(sum(by_hand) / 2), rel=1e-6, abs=0)


def test_a_d2_score_has_the_test_of_its_loss():
    frames = [predictions("regression", model=model) for model in range(2)]
    results = compare("regression", *frames, at={"quantile": 0.8})
    losses = {"d2_absolute": "mae", "d2_pinball": "pinball", "d2_tweedie": "tweedie_deviance"}
    for score, loss in losses.items():
        assert comparison(results, score).p_value == pytest.approx(comparison(results, loss).p_value)


def test_the_standard_error_of_the_pinball_loss_is_that_of_a_mean():
    frame = predictions("regression")
    shortfall = frame.y_true - frame.y_pred
    losses = pd.Series(np.where(shortfall > 0, 0.9 * shortfall, -0.1 * shortfall))
    assert metrics_of(frame.y_true, frame.y_pred, quantile=0.9)["pinball"].se == pytest.approx(losses.sem())


@pytest.mark.parametrize(
    ("task", "at", "says"),
    [
        ("regression", {"power": 0.5}, "no Tweedie distribution has the power 0.5"),
        ("regression", {"quantile": 90}, "at.quantile"),
        ("regression", {"fpr": 0.1}, "at.fpr: has no meaning for a regression task"),
        ("binary", {"power": 1}, "at.power: has no meaning for a binary task"),
    ],
)
def test_parameters_that_make_no_sense(task, at, says):
    with pytest.raises(reportgen.ConfigError, match=says):
        compare(task, predictions(task), at=at)
