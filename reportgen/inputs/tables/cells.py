"""The columns that were read from a table, turned into numbers, labels or ids."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Floats, Mask
from reportgen.config import MAX_CLASSES
from reportgen.errors import DataError
from reportgen.formatting import counted
from reportgen.inputs.limits import LARGEST_NUMBER
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import label_key, tidy
from reportgen.inputs.tables import arrow, numerals, vectors
from reportgen.inputs.tables.formats.part import Chunks
from reportgen.inputs.tables.values import Labels, Numbers, Texts

if TYPE_CHECKING:
    from reportgen.inputs.tables.table import Table


class TooManyLabelsError(DataError):
    examples: Sequence[str] = ()


class Cells:
    def __init__(self, table: "Table", columns: dict[str, Chunks], size: int, numeric: Sequence[str]) -> None:
        self.size = size
        self._table, self._columns, self._numeric = table, columns, numeric
        self._missing = [tidy(value) for value in table.options.missing_values]

    def numbers(self, name: str) -> Numbers:
        values = np.empty(self.size)
        self._fill(values, name)
        return Numbers(values)

    def expect_numbers(self, name: str) -> None:
        """Lets a column that was read as labels have a say in the table's decimal mark."""
        self._numeric = [*self._numeric, name]
        self.__dict__.pop("_mark", None)

    def numbers_if_all(self, name: str) -> Floats | None:
        """Infinite values are let through: a training log may well hold them."""
        values = np.empty(self.size)
        return None if self._convert(values, name).any() else values

    def matrix(self, names: Sequence[str]) -> Numbers:
        values = np.empty((self.size, len(names)), order="F")
        for at, name in enumerate(names):
            self._fill(values[:, at], name)
        return Numbers(values)

    def holds_lists(self, name: str) -> bool:
        return any(map(vectors.holds_lists, self._columns[name][:3]))

    def lists(self, name: str) -> Numbers:
        lengths = np.concatenate([vectors.lengths_in(chunk) for chunk in self._columns[name]])
        width = int(np.median(lengths[lengths > 0])) if (lengths > 0).any() else 1
        if width > MAX_CLASSES:
            fix = f"The limit is {MAX_CLASSES:,} classes: check that this column holds the probabilities."
            raise self._fault(lengths > MAX_CLASSES, name, f"has {width:,} values", fix)
        if (odd := (lengths >= 0) & (lengths != width)).any():
            what = f"is not a list of {counted(width, 'number')}, as the other rows are"
            raise self._fault(odd, name, what, "Give each row one value for each class.")
        values, bad, start = np.empty((self.size, width), order="F"), np.zeros(self.size, dtype=bool), 0
        for chunk in self._columns[name]:
            lists, rows = vectors.to_lists(chunk), slice(start, start + len(chunk))
            bad[rows], start = lists.bad, rows.stop
            if not lists.bad.any():
                block, present = lists.values.reshape(-1, width), lists.lengths >= 0
                values[rows][slice(None) if present.all() else present] = block
                values[rows][~present] = np.nan
                bad[rows][present] = (np.abs(block) > LARGEST_NUMBER).any(axis=1)
        if bad.any():
            raise self._fault(bad, name, "is not a list of finite numbers", "Write it as in [0.1, 0.9].")
        return Numbers(values)

    def labels(self, name: str, most: int, fix: str) -> Labels:
        codes, start = np.empty(self.size, dtype=np.int32), 0
        code_of: dict[str, int] = {}
        absent = {"", *map(label_key, self._missing)}
        known: dict[str | None, int] = {None: -1}
        for chunk in self._columns[name]:
            distinct, positions = self._distinct(chunk, name)
            for text in self._as_text(distinct[: 2 * most], name).to_pylist():
                if text not in known:
                    known[text] = (
                        -1 if label_key(text) in absent else code_of.setdefault(tidy(text), len(code_of))
                    )
            if len(code_of) > most or len(distinct) > 2 * most:
                error = TooManyLabelsError(
                    f"{self._table.shown}, column {quoted(name)}: has more than {most:,} different values, "
                    f"which is the limit (such as {all_quoted(list(code_of)[:3])}). {fix}"
                )
                error.examples = list(code_of)[:100]
                raise error
            lookup = [known[text] for text in self._as_text(distinct, name).to_pylist()]
            codes[start : start + len(chunk)] = np.array([*lookup, -1], dtype=np.int32)[positions]
            start += len(chunk)
        return Labels(tuple(code_of), codes)

    def texts(self, name: str) -> Texts:
        values = pa.concat_arrays(
            [self._as_text(arrow.decoded(chunk), name) for chunk in self._columns[name]]
        )
        starts, content = arrow.text_bytes(values)
        if len(content) and content.view(np.int8).min() <= ord(" "):  # negative beyond ASCII
            values = pc.utf8_trim_whitespace(values)
            starts, _ = arrow.text_bytes(values)
        absent = starts[1:] == starts[:-1]
        if self._missing:
            absent |= arrow.to_mask(pc.is_in(values, arrow.from_texts(self._missing)))
        return Texts(
            arrow.take(values, np.where(absent, -1, np.arange(self.size))) if absent.any() else values
        )

    def ids(self, name: str) -> Texts:
        for chunk in self._columns[name]:
            if pa.types.is_floating(chunk.type):
                exact_bits = np.finfo(f"f{chunk.type.byte_width}").nmant + 1
                if (np.abs(arrow.to_floats(chunk)) >= 2.0**exact_bits).any():
                    raise DataError(
                        f"{self._table.shown}, column {quoted(name)}: its values are stored as "
                        "floating-point numbers, and are long enough to have lost digits. Store them as "
                        "text or integers."
                    )
        return self.texts(name)

    def _distinct(self, chunk: pa.Array, name: str) -> tuple[pa.Array, Codes]:
        if not pa.types.is_dictionary(chunk.type):
            plain = pa.types.is_integer(chunk.type) or chunk.type == pa.float64()
            encoded = (chunk if plain else self._as_text(chunk, name)).dictionary_encode()
            return encoded.dictionary, arrow.to_codes(encoded.indices)
        # A categorical column may list values that no row has.
        positions = arrow.to_codes(chunk.indices.cast(pa.int32()))
        used = np.zeros(len(chunk.dictionary) + 1, dtype=bool)
        used[positions] = True
        if used[:-1].all():
            return chunk.dictionary, positions
        return self._distinct(arrow.decoded(chunk), name)

    def _as_text(self, chunk: pa.Array, name: str) -> pa.Array:
        if pa.types.is_floating(chunk.type):
            values = arrow.to_floats(chunk)
            whole = (np.abs(values) < 2**53) & (np.trunc(values) == values)
            digits = arrow.from_numpy(np.where(whole, values, 0).astype(np.int64), whole).cast(arrow.TEXT)
            texts = pc.coalesce(digits, chunk.cast(arrow.TEXT))
            return arrow.take(texts, np.where(np.isnan(values), -1, np.arange(len(values))))
        try:
            texts = chunk.cast(arrow.TEXT)
        except pa.ArrowException:
            raise DataError(
                f"{self._table.shown}, column {quoted(name)}: holds {quoted(chunk.type)} values that cannot "
                "be read as text. Give each row one word or number."
            ) from None
        if pa.types.is_timestamp(chunk.type):
            return pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "")
        return texts

    @cached_property
    def _mark(self) -> str:
        if self._table.options.decimal:
            return self._table.options.decimal
        chunks = (chunk for name in self._numeric for chunk in self._columns[name])
        if mark := numerals.decimal_mark(chunks, points_may_group=self._table.points_may_group):
            return mark
        masks = (
            (n, np.concatenate([numerals.could_group(c) for c in self._columns[n]])) for n in self._numeric
        )
        name, doubtful = next((name, mask) for name, mask in masks if mask.any())
        what = "could have a decimal mark or a thousands separator"
        raise self._fault(
            doubtful, name, what, 'Set read.decimal to "." or ",", whichever marks the decimals.'
        )

    def _convert(self, values: Floats, name: str) -> Mask:
        bad, start = np.zeros(self.size, dtype=bool), 0
        for chunk in self._columns[name]:
            rows = slice(start, start + len(chunk))
            values[rows], wrong = numerals.to_numbers(chunk, self._mark, self._missing)
            start = rows.stop
            if wrong is not None:
                bad[rows] = wrong
        return bad

    def _fill(self, values: Floats, name: str) -> None:
        if (bad := self._convert(values, name)).any():
            fix = (
                f"Write a plain number, with {self._mark!r} as the decimal mark (read.decimal), or list the "
                "value in read.missing_values."
            )
            raise self._fault(bad, name, "is not a finite number", fix)
        if (huge := (values > LARGEST_NUMBER) | (values < -LARGEST_NUMBER)).any():
            what = (
                "is infinite" if np.isinf(values[huge][0]) else f"is beyond the limit of {LARGEST_NUMBER:g}"
            )
            raise self._fault(huge, name, what, "Correct it, or list it in read.missing_values.")

    def _fault(self, faulty: Mask, name: str, what: str, fix: str) -> DataError:
        return self._table.fault(faulty, name, lambda row: f"{quoted(self._cell(name, row))} {what}", fix)

    def _cell(self, name: str, row: int) -> object:
        for chunk in self._columns[name]:
            if row < len(chunk):
                break
            row -= len(chunk)
        return chunk[row].as_py()
