"""The regression metrics."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.metrics.metric import POSITIVE, SIGNED, Family
from reportgen.metrics.nonsmooth import Coarse
from reportgen.metrics.quantity import Quantity, RowValues, UndefinedError, require
from reportgen.tasks.regression.ranks import rank_correlation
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
FAMILIES = (errors, relative, fit)
unlisted = Family("Only for the tests of other metrics")


@errors(
    "mse",
    "MSE",
    "mean of (predicted − true)²",
    "The mean squared error, in the target's units squared.",
    direction="lower",
    bounds=POSITIVE,
    target_power=2,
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
)
def median_ae(t: RegressionTally) -> Quantity:
    # The slope of the quantile function, over the ranks that a 95% interval for a median spans.
    reach = min(0.98 / np.sqrt(t.rows), 0.5)
    below, median, above = t.error_sizes.quantiles([0.5 - reach, 0.5, 0.5 + reach])
    slope = (above - below) / (2 * reach)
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


@unlisted("msle", "MSLE", "RMSLE²", "The mean squared log error.", direction="lower", bounds=POSITIVE)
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
    tested_as=unlisted.metric("msle"),
    is_root=True,
)
def rmsle(t: RegressionTally) -> Quantity:
    return msle(t).sqrt()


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
)
def spearman(t: RegressionTally) -> Quantity:
    t.require_varied(predictions=True)
    return rank_correlation(t)
