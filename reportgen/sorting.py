"""A stable argsort, several times quicker than NumPy's on long arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Codes

_FEWEST_ROWS = 4_000
_SIGN_BIT = np.int64(-(2**63))


def sorted_with_order(values: NDArray[Any]) -> tuple[NDArray[Any], Codes]:
    """The values, rising, and the row that each came from.

    A plain sort is far quicker than one that carries the rows along. So each value becomes a key whose low
    bits are its row, and the few values that differ only in those bits are put in order afterwards.
    """
    if len(values) < _FEWEST_ROWS:
        order = np.argsort(values, kind="stable")
        return values[order], order
    row_bits = np.uint64(2 ** len(values).bit_length() - 1)
    keys = _rising_keys(values)
    keys &= ~row_bits
    keys |= np.arange(len(values), dtype=np.uint64)
    keys.sort()
    keys &= row_bits
    order = keys.view(np.int64)
    ordered = values.take(order)
    if (ordered[:-1] <= ordered[1:]).all():
        return ordered, order
    mended = np.argsort(ordered, kind="stable")  # which takes linear time where nearly all is in order
    return ordered.take(mended), order.take(mended)


def _rising_keys(values: NDArray[Any]) -> NDArray[np.uint64]:
    """A new array of whole numbers in the values' order."""
    if values.dtype == np.uint64:
        return values.copy()
    bits = np.add(values, 0.0, dtype=np.float64).view(np.int64)  # + 0 turns -0 into 0
    # A float's bits rise with its size, so those of a negative one are all flipped, and else only the sign.
    flipped = bits >> 63
    flipped |= _SIGN_BIT
    bits ^= flipped
    keys: NDArray[np.uint64] = bits.view(np.uint64)
    return keys
