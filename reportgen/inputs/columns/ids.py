"""Checks that ids are unique, and finds one file's ids in another's.

Sorting 64-bit fingerprints is several times faster and smaller than a hash table of the texts. Fingerprints
only propose: what they suggest is checked against the texts, which decide whenever there is doubt.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Codes, Mask
from reportgen.inputs.tables.arrow import from_numpy, take, text_bytes, to_codes
from reportgen.inputs.tables.values import Texts

_BLOCK = 2**16
_BYTES_USED = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)], dtype=np.uint64)


class Ids:
    def __init__(self, column: str, texts: Texts) -> None:
        self.column, self.texts = column, texts
        self._values = texts.values

    @cached_property
    def repeated(self) -> Mask | None:
        """The rows whose id an earlier row has; None when there are none."""
        if not self._values.null_count and self._by_fingerprint is not None:
            return None
        codes = to_codes(self._values.dictionary_encode().indices)
        highest = np.maximum.accumulate(np.concatenate([[-1], codes[:-1]]))  # codes rise as new ids appear
        repeated: Mask = (codes >= 0) & (codes <= highest)
        return repeated if repeated.any() else None

    def equals(self, other: "Ids") -> bool:
        return bool(self._values.equals(other._values))

    def count_rows(self) -> bool:
        """Whether these are only the numbers of the rows, from 0 or 1."""
        first = self.texts.text(0)
        if first not in ("0", "1"):
            return False
        numbers = from_numpy(np.arange(len(self._values)) + int(first))
        return bool(self._values.equals(numbers.cast(self._values.type)))

    def rows_in(self, other: "Ids") -> Codes:
        """For each of these ids, the row of `other` that has it, or -1."""
        ours, theirs = self._by_fingerprint, other._by_fingerprint
        if (
            ours is not None
            and theirs is not None
            and len(ours) == len(theirs)
            and not self._values.null_count
        ):
            rows = np.empty(len(self._values), dtype=np.int32)
            rows[ours] = theirs
            blocks = (slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK))
            if all(take(other._values, rows[block]).equals(self._values[block]) for block in blocks):
                return rows
        return to_codes(pc.index_in(self._values, other._values, skip_nulls=True))

    @cached_property
    def _by_fingerprint(self) -> Codes | None:
        """The rows in the order of their fingerprints, or None if two have the same."""
        prints = fingerprints(self._values)
        # A plain sort is far quicker than argsort, so each row's number rides in the low bits.
        row_bits = len(prints).bit_length()
        packed = prints >> row_bits << row_bits
        packed |= np.arange(len(prints), dtype=np.uint32)
        packed.sort()
        order = packed.astype(np.int32) & (2**row_bits - 1)
        packed >>= row_bits
        same = np.concatenate([[False], packed[1:] == packed[:-1], [False]])
        tied = np.flatnonzero(same[1:] | same[:-1])
        order[tied] = order[tied][np.argsort(prints[order[tied]])]
        return order if np.diff(prints[order[tied]]).all() else None


def fingerprints(values: pa.Array) -> NDArray[np.uint64]:
    offsets, content = text_bytes(values)
    prints = np.empty(len(values), dtype=np.uint64)
    for first in range(0, len(values), _BLOCK):
        bounds = offsets[first : first + _BLOCK + 1]
        starts, lengths = bounds[:-1] - bounds[0], np.diff(bounds)
        padded = np.concatenate([content[bounds[0] : bounds[-1]], np.zeros(_BYTES_USED + 8, dtype=np.uint8)])
        words = np.ndarray(len(padded) - 7, dtype="<u8", buffer=padded, strides=(1,))  # one at every byte
        mixed = lengths.astype(np.uint64) * _MIXER
        for done in range(0, min(int(lengths.max()), _BYTES_USED), 8):
            left = (lengths - done).clip(0, 8)
            step = (mixed ^ (words[starts + done] & _MASKS[left])) * _MIXER
            np.copyto(mixed, step ^ (step >> np.uint64(29)), where=left > 0)
        prints[first : first + _BLOCK] = mixed
    return prints
