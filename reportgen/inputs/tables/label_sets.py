"""The kind of column in which each row has any number of labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from reportgen import bit_sets
from reportgen.arrays import Codes, Mask
from reportgen.bit_sets import BitSets
from reportgen.inputs.spelling import label_key

# How a table names the labels: in its cells, in the names of its columns, or by the places in a list.
NamedBy = Literal["cells", "columns", "places"]


@dataclass(frozen=True, eq=False)
class LabelSets:
    spellings: tuple[str, ...]  # of each bit; several may be one label
    sets: BitSets
    is_missing: Mask  # such a row's set is empty
    named_by: NamedBy

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(map(label_key, self.spellings))

    def missing(self) -> Mask:
        return self.is_missing

    def take(self, rows: Codes) -> "LabelSets":
        sets = np.take(self.sets.T, rows, axis=1).T
        sets[rows < 0] = 0
        return replace(self, sets=sets, is_missing=self.is_missing[rows] | (rows < 0))

    def renamed(self, new_names: Mapping[str, str]) -> "LabelSets":
        """`new_names` is by key. Labels that get one name become one label."""
        return replace(self, spellings=tuple(map(new_names.get, self.keys, self.spellings)))

    def recoded(self, code_of: Mapping[str, int]) -> BitSets:
        """With each label at the bit that its key has there. A label with no code is left out."""
        codes = [code_of.get(key, -1) for key in self.keys]
        if codes == list(range(len(code_of))):
            return self.sets
        sets = bit_sets.empty(len(self.sets), len(code_of))
        for own, code in enumerate(codes):
            if code >= 0:
                bit_sets.add_label(sets, code, bit_sets.has_label(self.sets, own))
        return sets

    def in_use(self) -> dict[str, str]:
        """The key and the spelling of each label that some row has."""
        return self._named(bit_sets.labels_of(np.bitwise_or.reduce(self.sets, axis=0)))

    def known(self) -> dict[str, str]:
        """Those in use, and those that have a column or a place of their own."""
        return self.in_use() if self.named_by == "cells" else self._named(range(len(self.keys)))

    def _named(self, bits: Sequence[int]) -> dict[str, str]:
        return {self.keys[bit]: self.spellings[bit] for bit in bits}

    def rows_with(self, key: str) -> Mask:
        return bit_sets.has_label(self.recoded({key: 0}), 0)

    def set_codes(self) -> Codes:
        """Equal for rows with equal sets."""
        return np.unique(self.sets, axis=0, return_inverse=True)[1].ravel()

    def differs(self, other: Self) -> Mask:
        code_of = {key: code for code, key in enumerate(dict.fromkeys([*self.keys, *other.keys]))}
        differs: Mask = (self.recoded(code_of) != other.recoded(code_of)).any(axis=1)
        return differs

    def text(self, row: int) -> str:
        return "|".join(sorted(self.spellings[bit] for bit in bit_sets.labels_of(self.sets[row])))
