"""The regression metrics."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.metric import POSITIVE, SIGNED, Family
from reportgen.metrics.nonsmooth import Coarse
from reportgen.metrics.quantity import Quantity, RowValues, UndefinedError, require
from reportgen.tasks.regression.losses import pinball_loss, unit_deviance
from reportgen.tasks.regression.quantiles import (
    around_median,
    excess_pinball_loss,
    median_binning_error,
    reach,
)
from reportgen.tasks.regression.ranks import rank_correlation, rank_correlation_error
from reportgen.tasks.regression.scaled_errors import (
    mean_absolute_scaled_error,
    root_mean_squared_scaled_error,
    series_with_scale,
)
from reportgen.tasks.regression.tally import (
    RegressionRows,
    RegressionTally,
    absolute_error,
    error,
    predicted_value,
    squared_error,
    statistics,
    true_value,
)

errors = Family("Errors")
relative = Family("Relative errors")
fit = Family("Fit and correlation")
deviances = Family("Deviances")
scaled = Family("Scaled errors")
FAMILIES = (errors, relative, scaled, fit, deviances)
unlisted = Family("Only for the tests of other metrics")


@errors(
    "mse",
    "MSE",
    "mean of (predicted − true)²",
    "The mean squared error, in the target's units squared.",
    direction="lower",
    bounds=POSITIVE,
    target_power=2,
    sklearn="mean_squared_error",
)
def mse(t: RegressionTally) -> Quantity:
    return t.mean(squared_error)


@errors(
    "rmse",
    "RMSE",
    "√MSE",
    "The typical error in the target's units, with large errors counting most.",
    direction="lower",
    bounds=POSITIVE,
    target_power=1,
    tested_as=errors.metric("mse"),
    is_root=True,
    sklearn="root_mean_squared_error",
)
def rmse(t: RegressionTally) -> Quantity:
    return t.mean(squared_error).sqrt()


@errors(
    "mae",
    "MAE",
    "mean of |predicted − true|",
    "The mean size of the errors.",
    direction="lower",
    bounds=POSITIVE,
    target_power=1,
    sklearn="mean_absolute_error",
)
def mae(t: RegressionTally) -> Quantity:
    return t.mean(absolute_error)


@errors(
    "median_ae",
    "Median absolute error",
    "median of |predicted − true|",
    "Half of the rows have a smaller error; outliers do not move it.",
    direction="lower",
    bounds=POSITIVE,
    target_power=1,
    binning_error=median_binning_error,
    sklearn="median_absolute_error",
)
def median_ae(t: RegressionTally) -> Quantity:
    # The slope of the quantile function, over the ranks that a 95% interval for a median spans.
    below, median, above = around_median(t)
    slope = (above - below) / (2 * reach(t))
    side = RowValues(lambda rows: np.sign(absolute_error(rows) - median))
    # Two runs' medians differ by a gap between neighbouring errors even if no row changes sides.
    jump = slope / t.rows
    return Coarse(Quantity(median, {side: slope / (2 * t.total)}), (jump, jump))


@errors(
    "max_error",
    "Maximum error",
    "max |predicted − true|",
    "The worst single error.",
    direction="lower",
    bounds=POSITIVE,
    target_power=1,
    no_interval="It rests on one row, and a larger test set would have a larger one.",
    sklearn="max_error",
)
def max_error(t: RegressionTally) -> Quantity:
    return Quantity(t.error_sizes.values[-1])


@errors(
    "bias",
    "Bias",
    "mean of (predicted − true)",
    "Above zero when the predictions run high; ranked by its size.",
    direction="zero",
    bounds=(None, None),
    target_power=1,
)
def bias(t: RegressionTally) -> Quantity:
    return t.mean(error)


@errors(
    "pinball",
    "Pinball loss (q = {quantile})",
    "mean of max(q (true − predicted), (1 − q) (predicted − true))",
    "The error of a predicted {quantile} quantile; at 0.5 it is half the MAE.",
    direction="lower",
    bounds=POSITIVE,
    target_power=1,
    sklearn="mean_pinball_loss(alpha=0.5)",
)
def pinball(t: RegressionTally) -> Quantity:
    # Each row's loss is |error| / 2 + (1/2 − q) error, so it needs no sum of its own.
    half_mae, tilt = t.mean(absolute_error) / 2, 0.5 - t.options.quantile
    return half_mae + tilt * t.mean(error) if tilt else half_mae


@statistics.per_batch()
def true_zeros(rows: RegressionRows) -> int:
    return int(np.count_nonzero(rows.y == 0))


@statistics.per_row()
def relative_error(rows: RegressionRows) -> Floats:
    return np.abs(error(rows) / rows.y)


@relative(
    "mape",
    "MAPE",
    "mean of |predicted − true| / |true|",
    "The mean error as a fraction of the true value.",
    direction="lower",
    bounds=POSITIVE,
    sklearn="mean_absolute_percentage_error",
)
def mape(t: RegressionTally) -> Quantity:
    if t[true_zeros]:
        raise UndefinedError("a true value is zero", by_truth=True)
    return t.mean(relative_error)


@statistics.per_row()
def symmetric_error(rows: RegressionRows) -> Floats:
    size: Floats = np.abs(rows.y) + np.abs(rows.predicted)
    np.divide(2 * absolute_error(rows), size, out=size, where=size > 0)
    return size


@relative(
    "smape",
    "Symmetric MAPE",
    "mean of 2 |predicted − true| / (|predicted| + |true|)",
    "The mean error as a fraction of both values; a row where both are zero counts as 0.",
    direction="lower",
    bounds=(0.0, 2.0),
)
def smape(t: RegressionTally) -> Quantity:
    return t.mean(symmetric_error)


@statistics.per_row()
def true_size(rows: RegressionRows) -> Floats:
    return np.abs(rows.y)


@relative(
    "wape",
    "WAPE",
    "Σ |predicted − true| / Σ |true|",
    "The total error as a fraction of the total size of the true values.",
    direction="lower",
    bounds=POSITIVE,
    tested_as=errors.metric("mae"),
)
def wape(t: RegressionTally) -> Quantity:
    return t.mean(absolute_error) / require(t.mean(true_size), "all true values are zero", by_truth=True)


@statistics.per_row()
def squared_log_error(rows: RegressionRows) -> Floats:
    errors: Floats = np.square(np.log1p(rows.predicted) - np.log1p(rows.y))
    return errors


@relative(
    "msle",
    "MSLE",
    "mean of (ln(1 + predicted) − ln(1 + true))²",
    "MSE on a log scale.",
    direction="lower",
    bounds=POSITIVE,
    sklearn="mean_squared_log_error",
)
def msle(t: RegressionTally) -> Quantity:
    if t.true_range.lowest <= -1:
        raise UndefinedError("a true value is -1 or less", by_truth=True)
    if t.predicted_range.lowest <= -1:
        raise UndefinedError("a prediction is -1 or less")
    return t.mean(squared_log_error)


@relative(
    "rmsle",
    "RMSLE",
    "√ mean of (ln(1 + predicted) − ln(1 + true))²",
    "RMSE on a log scale, which weighs ratios rather than differences.",
    direction="lower",
    bounds=POSITIVE,
    tested_as=relative.metric("msle"),
    is_root=True,
    sklearn="root_mean_squared_log_error",
)
def rmsle(t: RegressionTally) -> Quantity:
    return msle(t).sqrt()


@scaled(
    "mase",
    "MASE",
    "mean over series of MAE / naive MAE",
    "The error against that of the seasonal naive forecast in the training data; below 1 is smaller.",
    direction="lower",
    bounds=POSITIVE,
    only_with="forecast",
    units=series_with_scale,
)
def mase(t: RegressionTally) -> Quantity:
    return mean_absolute_scaled_error(t)


@scaled(
    "rmsse",
    "RMSSE",
    "mean over series of √(MSE / naive MSE)",
    "Like MASE, with large errors counting most.",
    direction="lower",
    bounds=POSITIVE,
    only_with="forecast",
    units=series_with_scale,
)
def rmsse(t: RegressionTally) -> Quantity:
    return root_mean_squared_scaled_error(t)


@statistics.per_row(second_round=True)
def true_variance(rows: RegressionRows, t: RegressionTally) -> Floats:
    return t.centred(true_value, rows) ** 2


@fit(
    "r2",
    "R²",
    "1 − MSE / variance of the true values",
    "The share of the variance that is predicted; 0 is as good as the mean.",
    bounds=(None, 1.0),
    tested_as=errors.metric("mse"),
    sklearn="r2_score",
)
def r2(t: RegressionTally) -> Quantity:
    t.require_varied()
    return 1 - t.mean(squared_error) / t.mean(true_variance)


@statistics.per_row(second_round=True)
def error_variance(rows: RegressionRows, t: RegressionTally) -> Floats:
    return t.centred(error, rows) ** 2


@unlisted(
    "variance_of_errors",
    "Error variance",
    "variance of (predicted − true)",
    "MSE with the bias forgiven.",
    direction="lower",
    bounds=POSITIVE,
    target_power=2,
)
def variance_of_errors(t: RegressionTally) -> Quantity:
    return t.mean(error_variance)


@fit(
    "explained_variance",
    "Explained variance",
    "1 − variance of the errors / variance of the true values",
    "R² with the bias forgiven.",
    bounds=(None, 1.0),
    tested_as=unlisted.metric("variance_of_errors"),
    sklearn="explained_variance_score",
)
def explained_variance(t: RegressionTally) -> Quantity:
    t.require_varied()
    return 1 - t.mean(error_variance) / t.mean(true_variance)


@statistics.per_row(second_round=True)
def predicted_variance(rows: RegressionRows, t: RegressionTally) -> Floats:
    return t.centred(predicted_value, rows) ** 2


@statistics.per_row(second_round=True)
def covariance(rows: RegressionRows, t: RegressionTally) -> Floats:
    return t.centred(true_value, rows) * t.centred(predicted_value, rows)


@fit(
    "pearson",
    "Pearson correlation",
    "covariance / product of the standard deviations",
    "How closely predicted and true values follow a straight line.",
    bounds=SIGNED,
    phrase="Pearson correlation",
)
def pearson(t: RegressionTally) -> Quantity:
    t.require_varied(predictions=True)
    return t.mean(covariance) / (t.mean(true_variance).sqrt() * t.mean(predicted_variance).sqrt())


@fit(
    "spearman",
    "Spearman correlation",
    "Pearson correlation of the ranks",
    "How well the predictions put the rows in order.",
    bounds=SIGNED,
    phrase="Spearman correlation",
    binning_error=rank_correlation_error,
)
def spearman(t: RegressionTally) -> Quantity:
    t.require_varied(predictions=True)
    return rank_correlation(t)


def _require_true_in_domain(t: RegressionTally, power: float) -> None:
    if power >= 1 and t.true_range.lowest < 0:
        raise UndefinedError("a true value is negative", by_truth=True)
    if power >= 2 and t.true_range.lowest == 0:
        raise UndefinedError("a true value is zero", by_truth=True)


def _require_in_domain(t: RegressionTally, power: float) -> None:
    _require_true_in_domain(t, power)
    if power != 0 and t.predicted_range.lowest <= 0:
        raise UndefinedError("a prediction is zero or negative")


@statistics.per_row()
def poisson_loss(rows: RegressionRows) -> Floats:
    return unit_deviance(rows.y, rows.predicted, 1)


@deviances(
    "poisson_deviance",
    "Poisson deviance",
    "mean of 2 (true ln(true / predicted) − true + predicted)",
    "The error for counts, whose variance grows with their mean.",
    direction="lower",
    bounds=POSITIVE,
    target_power=1,
    phrase="Poisson deviance",
    sklearn="mean_poisson_deviance",
)
def poisson_deviance(t: RegressionTally) -> Quantity:
    _require_in_domain(t, 1)
    return t.mean(poisson_loss)


@statistics.per_row()
def gamma_loss(rows: RegressionRows) -> Floats:
    return unit_deviance(rows.y, rows.predicted, 2)


@deviances(
    "gamma_deviance",
    "Gamma deviance",
    "mean of 2 (ln(predicted / true) + true / predicted − 1)",
    "The error for positive amounts, such as the size of a claim; only ratios count.",
    direction="lower",
    bounds=POSITIVE,
    sklearn="mean_gamma_deviance",
)
def gamma_deviance(t: RegressionTally) -> Quantity:
    _require_in_domain(t, 2)
    return t.mean(gamma_loss)


@statistics.per_row()
def tweedie_loss(rows: RegressionRows) -> Floats:
    return unit_deviance(rows.y, rows.predicted, rows.options.power)


@deviances(
    "tweedie_deviance",
    "Tweedie deviance (p = {power})",
    "mean of 2 ∫ (true − x) / x^p dx, from predicted to true",
    "The error for a target whose variance grows as its mean to the power {power}.",
    direction="lower",
    bounds=POSITIVE,
    phrase="Tweedie deviance (p = {power})",
    sklearn="mean_tweedie_deviance(power=1.5)",
)
def tweedie_deviance(t: RegressionTally) -> Quantity:
    _require_in_domain(t, t.options.power)
    return t.mean(tweedie_loss)


@statistics.per_row(second_round=True)
def absolute_error_of_median(rows: RegressionRows, t: RegressionTally) -> Floats:
    distances = rows.y - t.true_median
    return np.abs(distances, out=distances)


def _d2_error(loss: Quantity, of_constant: Quantity, excess: float) -> float:
    """How far a D² score falls if the constant's loss is lower by `excess`."""
    least = max(of_constant.value - excess, of_constant.value * 1e-9)
    return float(loss.value / least - loss.value / of_constant.value)


def _d2_absolute_error(t: RegressionTally) -> float:
    return _d2_error(
        t.mean(absolute_error), t.mean(absolute_error_of_median), 2 * excess_pinball_loss(t, 0.5)
    )


@deviances(
    "d2_absolute",
    "D² of absolute error",
    "1 − MAE / MAE of the median true value",
    "The share of the absolute error that is removed; 0 is as good as the median.",
    bounds=(None, 1.0),
    tested_as=errors.metric("mae"),
    binning_error=_d2_absolute_error,
    sklearn="d2_absolute_error_score",
)
def d2_absolute(t: RegressionTally) -> Quantity:
    t.require_varied()
    return 1 - t.mean(absolute_error) / t.mean(absolute_error_of_median)


@statistics.per_row(second_round=True)
def pinball_loss_of_quantile(rows: RegressionRows, t: RegressionTally) -> Floats:
    return pinball_loss(t.true_quantile - rows.y, t.options.quantile)


def _d2_pinball_error(t: RegressionTally) -> float:
    return _d2_error(pinball(t), t.mean(pinball_loss_of_quantile), excess_pinball_loss(t, t.options.quantile))


@deviances(
    "d2_pinball",
    "D² of pinball loss (q = {quantile})",
    "1 − pinball loss / that of the true values' quantile",
    "The share of the pinball loss that is removed; 0 is as good as the best constant.",
    bounds=(None, 1.0),
    tested_as=errors.metric("pinball"),
    binning_error=_d2_pinball_error,
    sklearn="d2_pinball_score(alpha=0.5)",
)
def d2_pinball(t: RegressionTally) -> Quantity:
    t.require_varied()
    if t.options.quantile in (0, 1):
        raise UndefinedError("a constant has no loss at a quantile of 0 or 1", by_truth=True)
    return 1 - pinball(t) / t.mean(pinball_loss_of_quantile)


@statistics.per_row(second_round=True)
def tweedie_loss_of_mean(rows: RegressionRows, t: RegressionTally) -> Floats:
    return unit_deviance(rows.y, t.mean(true_value).value, t.options.power)


@deviances(
    "d2_tweedie",
    "D² of Tweedie deviance (p = {power})",
    "1 − Tweedie deviance / that of the mean true value",
    "The share of the deviance that is removed; 0 is as good as the mean.",
    bounds=(None, 1.0),
    tested_as=deviances.metric("tweedie_deviance"),
    sklearn="d2_tweedie_score(power=1.5)",
)
def d2_tweedie(t: RegressionTally) -> Quantity:
    t.require_varied()
    _require_true_in_domain(t, t.options.power)
    if t.options.power != 0 and t.mean(true_value).value <= 0:
        raise UndefinedError("the mean true value is zero or negative", by_truth=True)
    return 1 - tweedie_deviance(t) / t.mean(tweedie_loss_of_mean)
