"""The partition that each entry of the config's `slices` asks for."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import ROUND_FLOOR, Decimal

import numpy as np

from reportgen.arrays import Floats
from reportgen.config import Slice
from reportgen.config.settings import CROSS
from reportgen.errors import DataError
from reportgen.inputs.columns.roles import slice_role
from reportgen.inputs.dataset import Partition
from reportgen.inputs.limits import MOST_SLICE_VALUES
from reportgen.inputs.pairing.partitions import between_edges, partition
from reportgen.inputs.tables.values import Column, Numbers


def slice_partitions(entries: Sequence[Slice], columns: Mapping[str, Column]) -> tuple[Partition, ...]:
    """`columns` are by role. A crossed column is cut as its own entry says, if it has one."""
    plain = {name: Slice(column=name) for entry in entries for name in entry.cross or ()}
    plain |= {entry.column: entry for entry in entries if not entry.cross}
    parts = {name: _of_column(entry, columns[slice_role(name)]) for name, entry in plain.items()}
    return tuple(
        _crossed(entry.column, [parts[name] for name in entry.cross]) if entry.cross else parts[entry.column]
        for entry in entries
    )


def _of_column(entry: Slice, column: Column) -> Partition:
    if not entry.quantiles:
        return partition(entry.column, column, entry.bins)
    assert isinstance(column, Numbers)
    edges = _quantile_edges(column.values[~column.missing()], entry.quantiles)
    return between_edges(entry.column, column, edges, cuts=edges)


def _quantile_edges(values: Floats, count: int) -> list[float]:
    """Edges that part the rows as `pandas.qcut` does. Equal values stay together, so there may be fewer."""
    distinct = np.unique(values)
    if len(distinct) < 2:
        return []
    quantiles = np.quantile(values, np.arange(1, count) / count)
    # A quantile at the largest value would leave nothing above it, so that value gets a slice of its own.
    firsts = np.unique(np.minimum(np.searchsorted(distinct, quantiles, side="right"), len(distinct) - 1))
    return [_roundest(float(distinct[first - 1]), float(distinct[first])) for first in firsts]


def _roundest(above: float, up_to: float) -> float:
    """The number of the fewest digits in that range."""
    coarsest = math.floor(math.log10(max(abs(above), abs(up_to)))) + 1
    for exponent in range(coarsest, coarsest - 17, -1):
        rounded = float(Decimal(repr(up_to)).quantize(Decimal(1).scaleb(exponent), ROUND_FLOOR))
        if rounded > above:
            return rounded + 0.0  # never a negative zero
    return up_to


def _crossed(name: str, parts: Sequence[Partition]) -> Partition:
    """The combinations that occur."""
    names, codes = list(parts[0].names), parts[0].codes
    for part in parts[1:]:
        size = len(part.names)
        used, codes = np.unique(codes.astype(np.int64) * size + part.codes, return_inverse=True)
        if len(used) > MOST_SLICE_VALUES:
            raise DataError(
                f"The slice {name!r} has over {MOST_SLICE_VALUES:,} combinations. Cross fewer columns, or "
                "list a column of numbers in `slices` with `bins` or `quantiles`."
            )
        names = [names[code // size] + CROSS + part.names[code % size] for code in used]
    commonest, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise DataError(
            f"The slice {name!r} has two combinations that both read {commonest!r}. Take {CROSS.strip()!r} "
            "out of the values."
        )
    return Partition(name, tuple(names), codes.astype(np.int32))
