"""The pinball loss and the Tweedie deviances of each row."""

import numpy as np

from reportgen.arrays import Floats


def pinball_loss(error: Floats, quantile: float) -> Floats:
    """`error` is predicted − true. Too low a prediction costs `quantile` a unit, and too high the rest."""
    losses = error * (1 - quantile)
    return np.maximum(losses, error * -quantile, out=losses)


def unit_deviance(true: Floats, predicted: Floats | float, power: float) -> Floats:
    """Tweedie's. It has no meaning for values outside the domain of that power.

    The formulas are written in the ratio true / predicted. Expanded, as in textbooks, they are differences
    of large terms, and lose every digit when the predictions are close.
    """
    if power == 0:
        return np.square(true - predicted)
    ratio = true / predicted
    if power == 1:
        deviance = _half_poisson(ratio)
        deviance *= predicted
    elif power == 2:
        deviance = _half_gamma(ratio)
    else:
        deviance = _half_tweedie(ratio, power)
        deviance *= predicted ** (2 - power)
    deviance *= 2
    return deviance


def _half_poisson(ratio: Floats) -> Floats:
    """r ln r − (r − 1), where 0 ln 0 is 0."""
    half = np.maximum(ratio, np.finfo(np.float64).tiny)
    np.log(half, out=half)
    half *= ratio
    half -= ratio - 1
    return half


def _half_gamma(ratio: Floats) -> Floats:
    """(r − 1) − ln r."""
    half = ratio - 1
    half -= np.log(ratio)
    return half


def _half_tweedie(ratio: Floats, power: float) -> Floats:
    """(r^k − 1 − k (r − 1)) / (k (k − 1)), with k = 2 − power. A negative r counts as 0 in r^k."""
    if power == 1.5:  # the default, which comes to 2 (√r − 1)² and needs no logarithm
        half = np.sqrt(ratio)
        half -= 1
        half *= half
        half *= 2
        return half
    exponent = 2 - power
    half = np.expm1(exponent * np.log(np.maximum(ratio, 0)))
    half -= exponent * (ratio - 1)
    half /= exponent * (exponent - 1)
    return np.maximum(half, 0, out=half)  # rounding can leave it just below
