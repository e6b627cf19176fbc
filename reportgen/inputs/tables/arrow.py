"""Crossings between Arrow and NumPy.

Arrow's own (`pa.array`, `pa.scalar`, `to_numpy`) import pandas, which adds 0.3 s and 40 MiB to every build.
Buffers and DLPack do not.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, Mask

TEXT = pa.large_string()
EXACT_INTEGER_LIMIT = 2**53  # a float64 holds every whole number below it


def from_numpy(values: Codes | Floats, valid: Mask | None = None) -> pa.Array:
    """With null where `valid` is false."""
    validity = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Sequence[str]) -> pa.Array:
    joined = "".join(texts)
    sized = texts if joined.isascii() else [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, sized)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode(errors="replace"))]
    return pa.Array.from_buffers(TEXT, len(texts), buffers)


def to_mask(flags: pa.Array) -> Mask:
    """With False for null."""
    return _to_numpy(flags.cast(pa.int8()), null=0).astype(bool)


def to_codes(positions: pa.Array) -> Codes:
    """With -1 for null."""
    return _to_numpy(positions, null=-1)


def to_floats(numbers: pa.Array) -> Floats:
    """With NaN for null. Text that is no number raises ArrowInvalid."""
    return _to_numpy(numbers.cast(pa.float64(), safe=False), null=np.nan)


def take(values: pa.Array, rows: Codes) -> pa.Array:
    """Row -1 gives null."""
    has_nulls = len(rows) > 0 and rows.min() < 0
    return values.take(from_numpy(rows, rows >= 0 if has_nulls else None))


def null_where(values: pa.Array, rows: Mask) -> pa.Array:
    return take(values, np.where(rows, -1, np.arange(len(values)))) if rows.any() else values


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Where each text starts (and the last ends), and the bytes that those offsets point into."""
    _, offsets, content = texts.buffers()
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return starts, np.frombuffer(content or b"", np.uint8)[: starts[-1]]


def is_text(data_type: pa.DataType) -> bool:
    return data_type in (pa.string(), pa.large_string(), pa.string_view())


def decoded(chunk: pa.Array) -> pa.Array:
    return chunk.dictionary_decode() if pa.types.is_dictionary(chunk.type) else chunk


def release_memory() -> None:
    pa.default_memory_pool().release_unused()


def _to_numpy(numbers: pa.Array, null: float) -> NDArray[Any]:
    """The result shares Arrow's memory, and is not to be written to."""
    if numbers.null_count:
        filler = from_numpy(np.array([null])).cast(numbers.type)[0]
        numbers = pc.coalesce(numbers, filler)
    return np.from_dlpack(numbers)
