"""Crossings between Arrow and NumPy.

Arrow's own (`pa.array`, `pa.scalar`, `to_numpy`) import pandas, which takes longer than reading a large file.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.arrays import Codes, Floats, Mask

TEXT = pa.large_string()


def from_numpy(values: Codes | Floats, valid: Mask | None = None) -> pa.Array:
    buffers = [_bitmap(valid), pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def from_texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return pa.Array.from_buffers(
        TEXT, len(texts), [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    )


def to_mask(flags: pa.Array) -> Mask:
    """True where the flag is true, and false where it is false or null."""
    return _bits(flags, 1) & _bits(flags, 0) if flags.null_count else _bits(flags, 1)


def to_codes(positions: pa.Array) -> Codes:
    """With -1 for null."""
    return _values(positions, f"i{positions.type.byte_width}", -1)


def to_floats(numbers: pa.Array) -> Floats:
    """With NaN for null. Text that is no number raises ArrowInvalid."""
    return _values(numbers.cast(pa.float64(), safe=False), "f8", np.nan)


def take(values: pa.Array, rows: Codes) -> pa.Array:
    """Row -1 gives null."""
    return values.take(from_numpy(rows, rows >= 0 if len(rows) and rows.min() < 0 else None))


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """Where each text starts (and the last ends), and the bytes that those offsets point into."""
    _, offsets, content = texts.buffers()
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return starts, np.frombuffer(content or b"", np.uint8)[: starts[-1]]


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def decoded(chunk: pa.Array) -> pa.Array:
    return chunk.dictionary_decode() if pa.types.is_dictionary(chunk.type) else chunk


def release_memory() -> None:
    pa.default_memory_pool().release_unused()


def _values(array: pa.Array, dtype: str, null: float) -> NDArray[Any]:
    values = np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]
    return np.where(_bits(array, 0), values, null) if array.null_count else values


def _bits(array: pa.Array, buffer: int) -> Mask:
    skipped, offset = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)[skipped:]
    return np.unpackbits(packed, count=offset + len(array), bitorder="little")[offset:].view(bool)


def _bitmap(valid: Mask | None) -> pa.Buffer | None:
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
