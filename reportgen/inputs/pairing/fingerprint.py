"""A short name for a test set, whatever the order of its rows. History records store it: keep it stable."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes, Floats, mix
from reportgen.inputs.columns.hashing import text_hashes

_BLOCK = 2**16


AsNumbers = Callable[[Codes | Floats], Floats]


def fingerprint(ids: pa.Array | None, y: Codes | Floats, weight: Floats | None, as_numbers: AsNumbers) -> str:
    return as_fingerprint(row_hashes(ids, y, weight, as_numbers))


def as_fingerprint(hashes: int) -> str:
    return f"{hashes % 2**64:016x}"


def row_hashes(
    ids: pa.Array | None, y: Codes | Floats, weight: Floats | None, as_numbers: AsNumbers, first_row: int = 0
) -> int:
    """The sum of a hash of each row's id, true value and weight. With no ids, its position is its id."""
    total = 0
    for start in range(0, len(y), _BLOCK):
        stop = min(start + _BLOCK, len(y))
        if ids is None:
            hashes = np.arange(first_row + start, first_row + stop, dtype=np.uint64)
        else:
            hashes = text_hashes(ids[start:stop])
        hashes = mix(hashes, as_numbers(y[start:stop]))
        if weight is not None:
            hashes = mix(hashes, weight[start:stop])
        total += int(hashes.sum())
    return total
