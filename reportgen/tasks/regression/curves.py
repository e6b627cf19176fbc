"""The points behind the regression plots."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Codes, Floats, as_codes
from reportgen.inference.sample import Sample, large_totals_by_run, total_by_run
from reportgen.metrics.histogram import BinCounts, widened
from reportgen.metrics.sums import Range
from reportgen.metrics.thinning import CURVE_POINTS, around, shares
from reportgen.metrics.value_counts import ValueCounts
from reportgen.results import Curves, Line, Scatter
from reportgen.tasks.regression.over_time import Columns, means_over_time
from reportgen.tasks.regression.tally import (
    RegressionRows,
    absolute_error,
    error,
    error_size_counts,
    predicted_counts,
)
from reportgen.tasks.regression.worst_series import true_and_predicted, worst_over_time, worst_series
from reportgen.tasks.task import CurveSettings

_SCATTER_CELLS = 90
_TREND_BINS = 20
_ROWS_PER_TREND_BIN = 40
_TAIL_SEARCH_STEP = 16
# The bulk of the rows, and the outliers on either side of it.
_SKETCH = np.array([0.0, 0.002, 0.998, 1.0])
_SKETCH_CELLS = np.array([0.0, 0.1, 0.9, 1.0]) * (_SCATTER_CELLS - 1)


@dataclass(frozen=True)
class _Axes:
    """Where one run's plots cut its rows. The quantiles are of rows, whatever their weights."""

    predicted_sketch: Floats
    error_sketch: Floats
    bulk_of_errors: Floats
    trend_edges: Floats

    @classmethod
    def of(cls, predicted: ValueCounts, errors: ValueCounts, rows: int) -> "_Axes":
        bins = int(np.clip(rows // _ROWS_PER_TREND_BIN, 1, _TREND_BINS))
        return cls(
            predicted_sketch=predicted.row_quantiles(_SKETCH),
            error_sketch=errors.row_quantiles(_SKETCH),
            bulk_of_errors=errors.row_quantiles(_SKETCH[1:3], nearest=True),
            trend_edges=predicted.row_quantiles(np.arange(1, bins) / bins),
        )


def _rows_at_each_value(
    rows_in_tail: Mapping[str, int], run: str, rows: RegressionRows
) -> tuple[ValueCounts, ValueCounts]:
    """Of the predictions, and of the errors. Only the errors' tails are right, which is all that is read."""
    truth = rows.truth
    if truth.weight is None:
        predicted = predicted_counts(rows)  # already sorted
    else:
        predicted = truth.value_counts(rows.predicted, weighted=False)
    return predicted, _counts_in_tails(error(rows), rows_in_tail[run]).limited_to(truth.most_values)


def _counts_in_tails(values: Floats, rows_in_tail: int) -> ValueCounts:
    """Most rows between the tails are not sorted, and are counted at one value between them."""
    some = np.sort(values[::_TAIL_SEARCH_STEP])
    if len(some) < rows_in_tail:
        return ValueCounts.of(values)
    # All the rows have at least as many beyond each of these as some of them have.
    low, high = some[rows_in_tail - 1], some[-rows_in_tail]
    outer = values[(values <= low) | (values >= high)]
    inner_rows = float(len(values) - len(outer))
    return ValueCounts.of(outer) + ValueCounts(np.array([low]), np.array([inner_rows]))


def trace_curves(samples: Mapping[str, Sample], settings: CurveSettings) -> dict[str, Curves]:
    # With the neighbours that a quantile falls between.
    rows_in_tail = {run: int(_SKETCH[1] * sample.design.rows) + 3 for run, sample in samples.items()}
    axes = {}
    for run, (predicted, errors) in large_totals_by_run(samples, partial(_rows_at_each_value, rows_in_tail)):
        axes[run] = _Axes.of(predicted, errors, samples[run].design.rows)
    # The runs share a range. It leaves out their wildest errors, which would squeeze the rest into one bin.
    limits = widened(Range.of(np.array([own.bulk_of_errors for own in axes.values()])))

    def count(run: str, rows: RegressionRows) -> tuple[_ScatterCells, Floats, BinCounts]:
        residuals = BinCounts.of(error(rows), rows.truth.weight, limits)
        return _ScatterCells.of(rows, axes[run]), _trend_sums(rows, axes[run].trend_edges), residuals

    over_time, worst = means_over_time(samples, _values_and_errors), worst_series(samples)
    by_series = worst_over_time(samples, worst)
    return {
        run: Curves(
            scatter=cells.scatter(),
            residual_trend=_trend(trend_sums),
            residuals=residuals.histogram(limits),
            within_error=_within_error(samples[run], run),
            over_time=over_time.get(run),
            worst_series=worst.get(run),
            series_over_time=by_series.get(run),
        )
        for run, (cells, trend_sums, residuals) in total_by_run(samples, count).items()
    }


def _values_and_errors(rows: RegressionRows) -> Columns:
    return {**true_and_predicted(rows), "error": error(rows), "absolute_error": absolute_error(rows)}


@dataclass(frozen=True, eq=False)
class _ScatterCells:
    """The rows in each cell of a grid, and the first of them."""

    rows: Codes
    first_position: Codes
    first_row: Floats  # its true and its predicted value

    @classmethod
    def of(cls, rows: RegressionRows, axes: _Axes) -> "_ScatterCells":
        # The grid is over prediction and error, which keeps both plots sharp even when the fit is close.
        across = np.interp(rows.predicted, axes.predicted_sketch, _SKETCH_CELLS).astype(np.intp)
        up = np.interp(error(rows), axes.error_sketch, _SKETCH_CELLS).astype(np.intp)
        cell = across * _SCATTER_CELLS + up
        counts = np.bincount(cell, minlength=_SCATTER_CELLS**2)
        first = np.full(len(counts), len(cell) - 1)
        np.minimum.at(first, cell, np.arange(len(cell)))
        position = np.where(counts > 0, as_codes(rows.truth.positions)[first], np.iinfo(np.int64).max)
        return cls(counts, position, np.array([rows.y[first], rows.predicted[first]]))

    def __add__(self, other: "_ScatterCells") -> "_ScatterCells":
        is_earlier = self.first_position < other.first_position
        return _ScatterCells(
            self.rows + other.rows,
            np.minimum(self.first_position, other.first_position),
            np.where(is_earlier, self.first_row, other.first_row),
        )

    def scatter(self) -> Scatter:
        true, predicted = self.first_row[:, self.rows > 0]
        return Scatter(
            true=true.tolist(), predicted=predicted.tolist(), rows=self.rows[self.rows > 0].tolist()
        )


def _trend_sums(rows: RegressionRows, edges: Floats) -> Floats:
    """For each bin of the predictions: its weight, and its weighted sums of predictions and of errors."""
    edges_below = np.zeros(len(rows.predicted), np.uint8)
    for edge in edges:  # with so few, quicker than a search
        edges_below += rows.predicted > edge
    codes, bins = edges_below.astype(np.intp), len(edges) + 1
    return np.array(
        [rows.truth.sum_by(codes, bins, values) for values in (None, rows.predicted, error(rows))]
    )


def _trend(sums: Floats) -> Line:
    weight, predicted, errors = sums[:, sums[0] > 0]
    return Line(x=(predicted / weight).tolist(), y=(errors / weight).tolist())


def _rows_at_each_error_size(run: str, rows: RegressionRows) -> ValueCounts:
    return ValueCounts.of(absolute_error(rows))


def _within_error(sample: Sample, run: str) -> Line:
    """Thinned among the rows in order of error, not the distinct errors, so that a tie is drawn upright."""
    weighted = by_rows = sample.tallies[run][0][error_size_counts]
    if sample.design.sampling.is_weighted:
        if weighted.is_exact:
            by_rows = total_by_run({run: sample}, _rows_at_each_error_size)[run]
        else:  # pooled sizes stand for about equal numbers of rows
            by_rows = ValueCounts(weighted.values, np.ones(len(weighted.values)))
    # Before each distinct size, and after the last.
    rows_before = np.append(0.0, by_rows.counts_up_to())
    share_before = np.append(0.0, weighted.shares_up_to())
    kept = _rows_to_draw(weighted.values, rows_before, share_before)
    x = weighted.values[np.searchsorted(rows_before, kept, side="right") - 1]
    y = np.interp(kept + 1, rows_before, share_before)  # tied rows share their weight evenly
    return Line(x=[0.0, *x.tolist()], y=[0.0, *shares(y)])


def _rows_to_draw(sizes: Floats, rows_before: Floats, share_before: Floats) -> Codes:
    """The ranks of the rows at even steps along each axis."""
    even_shares = np.linspace(np.interp(1, rows_before, share_before), 1, CURVE_POINTS + 1)
    # Rounded first, or a share that falls exactly on a row could be put on either side of it.
    by_share = np.ceil(np.interp(even_shares, share_before, rows_before).round(6)) - 1
    even_sizes = np.linspace(sizes[0], sizes[-1], CURVE_POINTS + 1)
    by_size = rows_before[np.searchsorted(sizes, even_sizes)]
    return around(
        np.append(by_share, by_size).astype(np.intp), last=int(rows_before[-1]) - 1, points=CURVE_POINTS
    )
