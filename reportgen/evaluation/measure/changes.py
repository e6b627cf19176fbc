"""The rows that each run fixed and broke, against the baseline."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Mask
from reportgen.engines import Batch
from reportgen.evaluation.measure.scope import Scope
from reportgen.metrics.rows import ModelRows, Options
from reportgen.results import Changes

_EXAMPLE_IDS = 20


@dataclass(frozen=True)
class _Counted:
    rows: int
    examples: list[tuple[int, str]] | None  # the first few, as position and id, if ids are kept

    @classmethod
    def of(cls, batch: Batch, chosen: Mask) -> "_Counted":
        ids, examples = batch.truth.ids, None
        if ids is not None:
            first = np.flatnonzero(chosen)[:_EXAMPLE_IDS].tolist()
            examples = [(int(batch.positions[row]), str(ids[row].as_py())) for row in first]
        return cls(int(np.count_nonzero(chosen)), examples)

    def __add__(self, other: "_Counted") -> "_Counted":
        if self.examples is None or other.examples is None:
            return _Counted(self.rows + other.rows, None)
        return _Counted(self.rows + other.rows, sorted(self.examples + other.examples)[:_EXAMPLE_IDS])

    @property
    def ids(self) -> list[str] | None:
        return None if self.examples is None else [row_id for _, row_id in self.examples]


def changes(whole: Scope) -> dict[str, Changes]:
    """For the runs that are paired with the baseline, where both have predictions."""
    plan = whole.plan
    counted = whole.batches[plan.baseline].total(partial(_count, plan.task.rows, plan.options, plan.baseline))
    return {
        run: Changes(fixed=fixed.rows, broken=broken.rows, fixed_ids=fixed.ids, broken_ids=broken.ids)
        for run, (fixed, broken) in counted.items()
    }


def _count(
    kind: type[ModelRows], options: Options, baseline: str, batch: Batch
) -> dict[str, tuple[_Counted, _Counted]]:
    runs = batch.as_rows(kind, options)
    before = runs.pop(baseline)[0].error_size
    counted = {}
    for run, trainings in runs.items():
        after = trainings[0].error_size
        if before is not None and after is not None:
            counted[run] = _Counted.of(batch, after < before), _Counted.of(batch, after > before)
    return counted
