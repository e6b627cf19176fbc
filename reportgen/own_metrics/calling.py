"""Calls a user's function on copies of the rows, and checks what it returns."""

import inspect
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from threading import RLock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.errors import DataError
from reportgen.formatting import counted
from reportgen.metrics.gathering import Columns
from reportgen.metrics.rows import ModelRows, Needs, Options
from reportgen.own_metrics.declaring import WEIGHTS, Declaration
from reportgen.own_metrics.failures import described
from reportgen.tasks.metric_inputs import ConstantInput, Labels, MetricInputs, RowInput

_IF_UNDEFINED = "Where it has no meaning, as it may not in a small slice, return None."
_ROUNDING = 1e-9
_ONE_CALL_AT_A_TIME = RLock()  # runs are tallied in threads, for which a user's function may not be written


@dataclass(frozen=True, eq=False)
class Caller:
    declared: Declaration
    offered: MetricInputs
    labels: Labels
    options: Options

    @property
    def needs(self) -> set[Needs]:
        return {one.needs for one in self._row_inputs.values() if one.needs}

    @property
    def _row_inputs(self) -> Mapping[str, RowInput]:
        asked = self.declared.inputs
        return {
            name: one for name, one in self.offered.items() if name in asked and isinstance(one, RowInput)
        }

    def columns(self, rows: ModelRows, weight_unit: float = 1.0) -> Columns:
        columns = {name: one.read(rows, self.labels) for name, one in self._row_inputs.items()}
        if WEIGHTS in self.declared.inputs:
            weight = rows.truth.weight
            columns[WEIGHTS] = (np.ones(len(rows.truth)) if weight is None else weight) * weight_unit
        return columns

    def call(self, columns: Columns, run: str) -> NDArray[Any] | None:
        """A finite number for each row, or one alone with no axis, or None if the function gives that."""
        rows = len(next(iter(columns.values())))
        place = f"on {counted(rows, 'row')} of {run!r}"
        constants = {
            name: one.read(self.options, self.labels)
            for name, one in self.offered.items()
            if name in self.declared.inputs and isinstance(one, ConstantInput)
        }
        arguments = {name: copy(value) for name, value in (columns | constants).items()}
        try:
            with _ONE_CALL_AT_A_TIME:
                result = self.declared.function(**arguments)
        except (Exception, SystemExit) as error:
            code = getattr(inspect.unwrap(self.declared.function), "__code__", None)
            given = ", ".join(
                f"{name} as {column.dtype.name}{list(column.shape)}" for name, column in columns.items()
            )
            cause = described(error, code and code.co_filename)
            raise self.fault(f"{place} it raised {cause}. It was given {given}. {_IF_UNDEFINED}") from error
        return None if result is None else self._checked(result, rows, place)

    def _checked(self, result: object, rows: int, place: str) -> NDArray[Any]:
        values = _as_numbers(result)
        if values is None:
            raise self.fault(f"{place} it returned {result!r:.60}. Return real numbers.")
        if values.shape not in ((), (rows,)):
            found = counted(len(values), "value") if values.ndim == 1 else f"the shape {values.shape}"
            raise self.fault(f"{place} it returned {found}. Return one number, or one for each row.")
        if not (is_finite := np.isfinite(values)).all():
            kind = "NaN" if np.isnan(values).any() else "an infinite value"
            if values.ndim == 0:
                raise self.fault(f"{place} it returned {kind}. {_IF_UNDEFINED}")
            count = np.count_nonzero(~is_finite)
            raise self.fault(f"{place} it returned {kind} for {count:,} of them. Give each a finite number.")
        low, high = self.declared.bounds
        lowest, highest = float(values.min()), float(values.max())
        if low is not None and lowest < low - _ROUNDING:
            raise self.fault(f"{place} it returned {lowest:.6g}, which is below its `bounds`.")
        if high is not None and highest > high + _ROUNDING:
            raise self.fault(f"{place} it returned {highest:.6g}, which is above its `bounds`.")
        return values

    def fault(self, message: str) -> DataError:
        return DataError(f"The metric {self.declared.key!r}: {message}")


def _as_numbers(result: object) -> NDArray[Any] | None:
    """Booleans stay booleans. A masked value is NaN, or what lies under the mask would be averaged."""
    try:
        values: Any = np.ma.asarray(result)
        if values.dtype.kind not in "biufO":
            return None
        if values.dtype.kind == "b" and not np.ma.is_masked(values):
            return np.array(values)
        return np.array(values.astype(np.float64).filled(np.nan))
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None
