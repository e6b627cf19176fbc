"""Which rows are searched, and which are held back to confirm what the search finds."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Mask, mix
from reportgen.engines import Batch
from reportgen.inference.design import Design
from reportgen.metrics.sums import Sums

_MOST_SEARCHED_ROWS = 50_000
_SEED = 1


@dataclass(frozen=True, eq=False)
class Sizes(Sums):
    searched: int
    held_back: int


@dataclass(frozen=True)
class Split:
    """The two sides share no group, series or time, since rows that err alike would confirm each other."""

    by_units: bool  # half of the groups or, with none, of the rows
    first_late_time: float | None  # earlier times are searched
    share_searched: float = 1.0  # of that side's rows

    @classmethod
    def of(cls, design: Design) -> "Split":
        timeline = design.sampling.timeline
        if timeline is None:
            return cls(by_units=True, first_late_time=None)
        return cls(timeline.is_panel, float(timeline.times.values[timeline.steps // 2]))

    def thinned(self, rows: int) -> "Split":
        return replace(self, share_searched=min(_MOST_SEARCHED_ROWS / rows, 1.0))

    def searched(self, batch: Batch) -> Mask:
        assert batch.truth.features
        draws = mix(batch.truth.features.row_hashes, _SEED) / 2.0**64
        return self._side(batch, held_back=False) & (draws <= self.share_searched)

    def held_back(self, batch: Batch) -> Mask:
        return self._side(batch, held_back=True)

    def sizes(self, batch: Batch) -> Sizes:
        return Sizes(int(self.searched(batch).sum()), int(self.held_back(batch).sum()))

    def _side(self, batch: Batch, *, held_back: bool) -> Mask:
        features, time = batch.truth.features, batch.truth.time
        assert features
        chosen = np.ones(len(batch.positions), dtype=bool)
        if self.by_units:
            chosen &= features.in_second_half == held_back
        if self.first_late_time is not None and time is not None:
            chosen &= (time >= self.first_late_time) == held_back
        return chosen
