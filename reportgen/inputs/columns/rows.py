"""One table's columns by their roles."""

from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Mask
from reportgen.config import Reading
from reportgen.inputs.columns.ids import Ids
from reportgen.inputs.columns.roles import Roles
from reportgen.inputs.tables.table import Table
from reportgen.inputs.tables.values import Column, Labels, Numbers


def is_slice(role: str) -> bool:
    return role.startswith(slice_role(""))


def slice_role(column: str) -> str:
    return f"slice {column}"


@dataclass(eq=False)
class Rows:
    table: Table
    roles: Roles
    reading: Reading
    size: int
    values: dict[str, Column] = field(default_factory=dict)  # by role; y_score stands for all scores
    ids: Ids | None = None
    possible_ids: list[Ids] = field(default_factory=list)
    first_column: Ids | None = None  # when it has no role, and so may be an id
    gaps: dict[str, Mask] = field(default_factory=dict)  # role: the rows that have no value for it

    @property
    def shown(self) -> str:
        return self.table.shown

    def column(self, role: str) -> str:
        columns = self.roles.columns | {
            slice_role(name): column for name, column in self.roles.slices.items()
        }
        return columns.get(role, self.roles.described().get("y_proba", role))

    def labels(self, role: str) -> Labels | None:
        column = self.values.get(role)
        return column if isinstance(column, Labels) else None

    def numbers(self, role: str) -> Numbers | None:
        column = self.values.get(role)
        return column if isinstance(column, Numbers) else None

    def weighty(self) -> Mask:
        """A row of weight zero is no row, so nothing in it is a fault."""
        weight = self.numbers("weight")
        return np.ones(self.size, dtype=bool) if weight is None else weight.values != 0

    def list_width(self) -> int | None:
        """The length of each row's list of scores, if the scores come as lists."""
        scores = self.numbers("y_score")
        return (
            scores.values.shape[1] if scores and scores.values.ndim == 2 and not self.roles.y_proba else None
        )
