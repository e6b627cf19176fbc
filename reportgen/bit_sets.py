"""A set of labels for each row, as a matrix of bytes with one bit for each label.

100,000 rows of 1,000 labels then take 12 MB. It is a plain array in Fortran order, so it is cut, joined and
sent between processes as a matrix of scores is, and `&`, `|` and `^` are the operations on sets.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, Mask

BitSets = NDArray[Any]  # of uint8. Label k is the bit k % 8, counted from the lowest, in column k // 8


def empty(rows: int, labels: int) -> BitSets:
    return np.zeros((rows, (labels + 7) // 8), np.uint8, order="F")


def add_label(sets: BitSets, label: int, has_it: Mask) -> None:
    sets[:, label // 8] |= has_it.view(np.uint8) << np.uint8(label % 8)


def add_members(sets: BitSets, rows: Codes, labels: Codes) -> None:
    """Gives each of these rows the label beside it."""
    np.bitwise_or.at(sets, (rows, labels // 8), (1 << (labels % 8)).astype(np.uint8))


def from_matrix(has_label: Mask) -> BitSets:
    return np.asfortranarray(np.packbits(has_label, axis=1, bitorder="little"))


def to_matrix(sets: BitSets, labels: int) -> Mask:
    return np.unpackbits(sets, axis=-1, count=labels, bitorder="little").view(np.bool_)


def has_label(sets: BitSets, label: int) -> Mask:
    has_it: Mask = (sets[:, label // 8] & np.uint8(1 << (label % 8))) != 0
    return has_it


def sizes(sets: BitSets) -> Codes:
    counts: Codes = np.bitwise_count(sets).sum(axis=1, dtype=np.int32)
    return counts


def members(sets: BitSets) -> tuple[Codes, Codes]:
    """The row and the label of every bit that is set."""
    by_column = sets.ravel(order="F")
    used = np.flatnonzero(by_column != 0)
    which_byte, bit = np.divmod(np.flatnonzero(to_matrix(by_column[used], 8 * len(used))), 8)
    column, row = np.divmod(used[which_byte], len(sets))
    return row, 8 * column + bit


def labels_of(one_set: BitSets) -> list[int]:
    return list(np.flatnonzero(to_matrix(one_set, 8 * len(one_set))).tolist())


def sum_of_labels(sets: BitSets, values: Floats) -> Floats:
    """For each row, the sum of its labels' values."""
    rows, labels = members(sets)
    return np.bincount(rows, values[labels], len(sets)).astype(np.float64, copy=False)
