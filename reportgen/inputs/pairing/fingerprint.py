"""A short name for a test set, whatever the order of its rows. History records store it: keep it stable."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats
from reportgen.inputs.columns.hashing import text_hashes

_BLOCK = 2**16
_MIXER = np.uint64(0xD6E8FEB86659FD93)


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
        hashes = _mixed_with(hashes, as_numbers(y[start:stop]))
        if weight is not None:
            hashes = _mixed_with(hashes, weight[start:stop])
        total += int(hashes.sum())
    return f"{total % 2**64:016x}"


def _mixed_with(hashes: NDArray[np.uint64], values: Floats) -> NDArray[np.uint64]:
    bits = (values + 0.0).view(np.uint64)  # adding zero turns -0.0 into 0.0
    mixed: NDArray[np.uint64] = hashes * _MIXER + bits
    for _ in range(2):
        mixed = (mixed ^ (mixed >> np.uint64(32))) * _MIXER
    return mixed
