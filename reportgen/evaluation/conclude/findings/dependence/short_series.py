"""Warns when errors last so long that the series cannot show how much they vary."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Floats, dot
from reportgen.formatting import counted
from reportgen.inference.sample import total_by_run
from reportgen.inference.timeline import Timeline
from reportgen.metrics.rows import ModelRows
from reportgen.metrics.sums import Sums
from reportgen.results import Finding
from reportgen.tasks.evidence import Evidence, about

_LEAST_SHARE_SEEN = 0.75  # of the variance. At this, a 5% test errs about 9% of the time
_LEAST_Z = 2.8
_LEAST_COMMON_RATIO = 2.0


@dataclass(frozen=True, eq=False)
class _ByPeriod(Sums):
    """Unweighted sums over the rows of each period."""

    rows: Floats
    errors: Floats
    squares: float

    def correlation(self, timeline: Timeline) -> float:
        """From one period to the next, or 0 if it could be chance or is already allowed for."""
        mean = self.errors.sum() / self.rows.sum()
        sums = self.errors - mean * self.rows
        squares, periods = dot(sums, sums), len(sums)
        of_rows = self.squares - mean**2 * self.rows.sum()
        if not squares > 1e-12 * self.squares:
            return 0.0
        if timeline.is_panel and squares < _LEAST_COMMON_RATIO * of_rows:
            return 0.0  # the series share little, and what lasts within each is allowed for
        correlation = dot(sums[1:], sums[:-1]) / squares
        if correlation * math.sqrt(periods) < _LEAST_Z:
            return 0.0
        return min(correlation + (1 + 3 * correlation) / periods, 0.99)  # Kendall's correction of its bias


def _by_period(periods: int, run: str, rows: ModelRows) -> list[_ByPeriod]:
    """Of the signed errors, and of their sizes."""
    residual, time = rows.residual, rows.truth.time
    if residual is None or time is None:
        return []
    counts = np.bincount(time, minlength=periods).astype(np.float64)
    signed = np.asarray(residual, np.float64)
    return [
        _ByPeriod(counts, np.bincount(time, errors, periods).astype(np.float64), dot(errors, errors))
        for errors in (signed, np.abs(signed))
    ]


def series_too_short(evidence: Evidence) -> Iterator[Finding]:
    for owner, sample in evidence.test_sets().items():
        timeline = sample.design.sampling.timeline
        if timeline is None:
            continue
        totals = total_by_run(dict.fromkeys(sample.tallies, sample), partial(_by_period, timeline.periods))
        correlations = {
            run: max((sums.correlation(timeline) for sums in own), default=0.0) for run, own in totals.items()
        }
        run = max(correlations, key=correlations.__getitem__)
        if timeline.share_seen(correlations[run]) < _LEAST_SHARE_SEEN:
            yield Finding(
                code="small_sample",
                severity="warning",
                run=owner,
                title="The series is too short for its correlation",
                message=about(
                    owner,
                    f"the errors of {run} last so long (a correlation of {correlations[run]:.2f}) that "
                    f"{counted(timeline.steps, 'time step')} cannot show how much they vary. Intervals are "
                    "then too narrow, and p-values too small.",
                ),
                advice="Test on a longer period before a close call.",
            )
