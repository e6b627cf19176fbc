"""Each run's worst series: by MASE where there is one, or else by MAE."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Floats
from reportgen.inference.sample import Sample, total_by_run
from reportgen.inference.timeline import Timeline
from reportgen.inputs.tables import arrow
from reportgen.results import WorstSeries
from reportgen.tasks.regression.over_time import Columns, TimeSums
from reportgen.tasks.regression.scaled_errors import SeriesErrors, series_sums
from reportgen.tasks.regression.tally import RegressionRows, absolute_error, error

_LISTED = 5
_DRAWN = 3  # between the runs


def true_and_predicted(rows: RegressionRows) -> Columns:
    return {"true": rows.y, "predicted": rows.predicted}


@dataclass(frozen=True)
class _Worst:
    series: list[WorstSeries]
    among: int  # how many series were looked at

    def __add__(self, other: "_Worst") -> "_Worst":
        both = sorted([*self.series, *other.series], key=_worst_first)
        return _Worst(both[:_LISTED], self.among + other.among)


def _worst_first(series: WorstSeries) -> tuple[float, str]:
    return -(series.mae if series.mase is None else series.mase), series.name


def worst_series(samples: Mapping[str, Sample]) -> dict[str, list[WorstSeries]]:
    """By run, for those with several series. Only the very worst keep their values over time."""
    timelines = {run: sample.design.sampling.timeline for run, sample in samples.items()}
    is_scaled = {run: _has_scales(sample, run) for run, sample in samples.items()}
    drawn = max(_DRAWN // len(samples), 1)
    totals = total_by_run(samples, lambda run, rows: _of_batch(rows, timelines[run], is_scaled[run], drawn))
    return {
        run: worst.series[:drawn]
        + [one.model_copy(update={"over_time": None}) for one in worst.series[drawn:]]
        for run, worst in totals.items()
        if worst and worst.among > 1
    }


def _has_scales(sample: Sample, run: str) -> bool:
    sums = sample.tallies[run][0][series_sums]
    return sums is not None and sums.count > 0


def _of_batch(rows: RegressionRows, timeline: Timeline | None, is_scaled: bool, drawn: int) -> _Worst | None:
    truth = rows.truth
    if truth.series is None:
        return None
    codes, names = truth.series.codes, truth.series.names
    row_counts, weight = np.bincount(codes), truth.sum_by(codes, len(names))
    mae = truth.sum_by(codes, len(names), absolute_error(rows)) / weight
    bias = truth.sum_by(codes, len(names), error(rows)) / weight
    if is_scaled:
        scaled = SeriesErrors.of(rows)
        sizes, candidates = scaled.mase, np.flatnonzero(scaled.has_scale)
    else:
        sizes, candidates = mae, np.arange(len(names))
    worst = []
    for rank, code in enumerate(_largest(sizes, names, candidates).tolist()):
        sums = TimeSums.of(timeline, truth, true_and_predicted(rows), codes == code) if rank < drawn else None
        worst.append(
            WorstSeries(
                name=names[code].as_py(),
                rows=int(row_counts[code]),
                mae=float(mae[code]),
                bias=float(bias[code]),
                mase=float(sizes[code]) if is_scaled else None,
                over_time=sums.means() if sums else None,
            )
        )
    return _Worst(worst, len(names))


def _largest(sizes: Floats, names: pa.Array, candidates: Codes) -> Codes:
    """Ties go by name, so that the order of the rows plays no part."""
    name_ranks = arrow.to_codes(pc.rank(names).cast(pa.int32()))
    order = np.lexsort((name_ranks[candidates], -sizes[candidates]))
    return candidates[order[:_LISTED]]
