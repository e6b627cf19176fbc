"""Whole columns, for the one kind of metric that sums cannot give. Only the memory engine allows it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Codes, as_codes
from reportgen.metrics.rows import TrueRows

Columns = dict[str, NDArray[Any]]  # by name. The first axis of each is the rows


@dataclass(frozen=True, eq=False)
class Gathered:
    """Batches add by standing one below the other."""

    positions: tuple[Codes, ...]
    parts: tuple[Columns, ...]

    @classmethod
    def of(cls, truth: TrueRows, columns: Columns) -> "Gathered":
        return cls((as_codes(truth.positions),), (columns,))

    def __add__(self, other: "Gathered") -> "Gathered":
        return Gathered(self.positions + other.positions, self.parts + other.parts)

    def in_order(self) -> Columns:
        """That of the test set."""
        if len(self.parts) == 1:
            return self.parts[0]
        order = np.argsort(np.concatenate(self.positions))
        return {name: np.concatenate([part[name] for part in self.parts])[order] for name in self.parts[0]}
