"""A short name for a test set, whatever the order of its rows. History records store it: keep it stable."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from reportgen.arrays import Codes, Floats, mix
from reportgen.inputs.columns.hashing import text_hashes

_BLOCK = 2**16


def fingerprint(
    ids: pa.Array | None,
    y: Codes | Floats,
    weight: Floats | None,
    as_numbers: Callable[[Codes | Floats], Floats],
) -> str:
    """The sum of a hash of each row's id, true value and weight. With no ids, its position is its id."""
    total = 0
    for start in range(0, len(y), _BLOCK):
        stop = min(start + _BLOCK, len(y))
        hashes = np.arange(start, stop, dtype=np.uint64) if ids is None else text_hashes(ids[start:stop])
        hashes = mix(hashes, as_numbers(y[start:stop]))
        if weight is not None:
            hashes = mix(hashes, weight[start:stop])
        total += int(hashes.sum())
    return f"{total % 2**64:016x}"
