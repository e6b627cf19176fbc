"""The share of the true values that lie under a quantile, or within a band."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Mask
from reportgen.inference.sample import Sample, total_by_run
from reportgen.metrics.quantity import Proportion, Quantity, RowValues
from reportgen.tasks.quantile.tally import QuantileRows


@dataclass(frozen=True)
class Span:
    """From one quantile to another, by the indexes of their levels."""

    low: int | None  # None for all that lies under `high`
    high: int
    has_ends: bool = True

    def nominal(self, levels: Sequence[float]) -> float:
        return round(levels[self.high] - (0.0 if self.low is None else levels[self.low]), 12)

    def holds(self, rows: QuantileRows) -> Mask:
        is_under = np.less_equal if self.has_ends else np.less
        held: Mask = is_under(rows.y, rows.quantile(self.high))
        return held if self.low is None else held & is_under(rows.quantile(self.low), rows.y)


def shares_held(samples: Mapping[str, Sample], spans: Sequence[Span]) -> dict[str, dict[Span, Proportion]]:
    """For each run's first training, in one pass."""

    def weight_held(run: str, rows: QuantileRows) -> list[float]:
        return [rows.truth.sum(span.holds(rows)) for span in spans]

    shares = {}
    for run, weights in total_by_run(samples, weight_held).items():
        total = samples[run].tallies[run][0].total
        shares[run] = {
            span: Proportion(Quantity(min(weight, total), {RowValues(span.holds): 1.0}), Quantity(total))
            for span, weight in zip(spans, weights, strict=True)
        }
    return shares


def levels_of(samples: Mapping[str, Sample]) -> tuple[float, ...]:
    run, sample = next(iter(samples.items()))
    return sample.tallies[run][0].options.levels
