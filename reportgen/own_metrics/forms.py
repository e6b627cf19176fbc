"""The two forms of a user's metric: a value for each row, and one number for all of them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.errors import DataError
from reportgen.metrics.gathering import Columns, Gathered
from reportgen.metrics.nonsmooth import Resampled
from reportgen.metrics.quantity import Proportion, Quantity, RowValues, UndefinedError
from reportgen.metrics.rows import ModelRows
from reportgen.own_metrics.calling import Caller

NO_VALUE = "its function gives no value for these rows"


@dataclass(frozen=True)
class Place:
    """Which rows are being summed."""

    run: str
    weight_unit: float  # the user's weight that a weight of 1 stands for
    holds_all_rows: bool  # or the function is given a part of them at a time


@dataclass(frozen=True, eq=False)
class Form(ABC):
    caller: Caller

    @abstractmethod
    def of_batch(self, rows: ModelRows, place: Place) -> Any:
        """Something that adds."""

    @abstractmethod
    def quantity(self, total: Any, total_weight: float, place: Place) -> Quantity:
        """From the total of `of_batch`. It holds no rows."""

    def _changed_form(self, place: Place) -> DataError:
        return self.caller.fault(
            f"it returned one number for some rows of {place.run!r}, and a value for each row elsewhere. "
            "Always return the same one of these."
        )


@dataclass(frozen=True, eq=False)
class PerRow(Form):
    is_share: bool  # it gives a yes or no for each row, which has exact intervals and tests

    def of_batch(self, rows: ModelRows, place: Place) -> float:
        values = self._values(place, rows)
        if values is None:
            return math.nan
        if not place.holds_all_rows and len(values) > 1:
            self._require_own_row_alone(values, rows, place)
        return rows.truth.sum(values)

    def _require_own_row_alone(self, values: NDArray[Any], rows: ModelRows, place: Place) -> None:
        """Otherwise the result would depend on how the engine happens to part the rows."""
        half = len(values) // 2
        first_rows = {name: column[:half] for name, column in self.caller.columns(rows).items()}
        again = self.caller.call(first_rows, place.run)
        if again is not None and not np.allclose(again, values[:half], atol=1e-12 * float(abs(values).max())):
            raise self.caller.fault(
                "a row's value changes with the other rows that it is given, and only the memory engine "
                "gives it all of them at once. Use that engine, or only each row's own values."
            )

    def quantity(self, total: float, total_weight: float, place: Place) -> Quantity:
        if math.isnan(total):
            raise UndefinedError(NO_VALUE)
        summed = Quantity(total, {RowValues(partial(self._values, place)): 1.0})
        return Proportion(summed, Quantity(total_weight)) if self.is_share else summed / total_weight

    def _values(self, place: Place, rows: ModelRows) -> NDArray[Any] | None:
        values = self.caller.call(self.caller.columns(rows), place.run)
        if values is not None and values.ndim == 0:
            raise self._changed_form(place)
        if values is not None and self.is_share and values.dtype != bool:
            raise self.caller.fault(
                "it returned booleans for some rows, and numbers for others. Keep to one."
            )
        return values


class OneNumber(Form):
    def of_batch(self, rows: ModelRows, place: Place) -> Gathered:
        return Gathered.of(rows.truth, self.caller.columns(rows, place.weight_unit))

    def quantity(self, total: Gathered, total_weight: float, place: Place) -> Quantity:
        value = self.caller.call(total.in_order(), place.run)
        if value is None:
            raise UndefinedError(NO_VALUE)
        if value.ndim:
            raise self._changed_form(place)
        columns_of = partial(self.caller.columns, weight_unit=place.weight_unit)
        return Resampled(float(value), columns_of, partial(self._of_resample, place))

    def _of_resample(self, place: Place, columns: Columns) -> float:
        """A resample can lack a whole class. Failing on rows that the user never gave is no fault."""
        try:
            value = self.caller.call(columns, place.run)
        except DataError:
            return math.nan
        return math.nan if value is None or value.ndim else float(value)
