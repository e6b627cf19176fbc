"""Arrow has several ways to store the same values. Past this file, each kind of value has few."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes
from reportgen.inputs.tables import arrow

_UUID = pa.binary(16)
_UUID_DASHES = [8, 12, 16, 20]  # before these of its 32 digits


def plain(chunk: pa.Array) -> pa.Array:
    """With no extension, view or run-end type, on which most of Arrow's functions do not work."""
    data_type = chunk.type
    if pa.types.is_dictionary(data_type):
        return pa.DictionaryArray.from_arrays(chunk.indices, plain(chunk.dictionary), safe=False)
    if isinstance(data_type, pa.BaseExtensionType):
        is_uuid = data_type.extension_name == "arrow.uuid"
        return _uuid_texts(chunk.storage) if is_uuid else plain(chunk.storage)
    if pa.types.is_run_end_encoded(data_type):
        return plain(pc.run_end_decode(chunk))
    if pa.types.is_string_view(data_type):
        return chunk.cast(arrow.TEXT)
    if pa.types.is_binary_view(data_type):
        return chunk.cast(pa.large_binary())
    if data_type == _UUID and not _is_utf8(chunk):  # a UUID from a writer or reader without that type
        return _uuid_texts(chunk)
    return chunk


def as_pandas_prints(chunk: pa.Array, field: pa.Field) -> pa.Array:
    """A file stores pandas' periods as counts since 1970, and its intervals as two ends."""
    name, details = _extension_of(field)
    if name not in ("pandas.period", "pandas.interval"):
        return chunk
    if pa.types.is_dictionary(chunk.type):
        return arrow.take(as_pandas_prints(chunk.dictionary, field), _positions(chunk))
    import pandas as pd

    stored = chunk.storage if isinstance(chunk.type, pa.BaseExtensionType) else chunk
    options = json.loads(details)
    if name == "pandas.period":
        return texts_by_value(stored, lambda count: str(pd.Period(ordinal=count, freq=options["freq"])))
    return pa.array(
        [
            None if ends is None else str(pd.Interval(ends["left"], ends["right"], options["closed"]))
            for ends in stored.to_pylist()
        ],
        arrow.TEXT,
    )


def texts_by_value(chunk: pa.Array, to_text: Callable[[Any], str]) -> pa.Array:
    """For the types that Arrow cannot print. Python sees each distinct value once."""
    encoded = chunk.dictionary_encode()
    texts = arrow.from_texts([to_text(value) for value in encoded.dictionary.to_pylist()])
    return arrow.take(texts, _positions(encoded))


def _positions(encoded: pa.Array) -> Codes:
    return arrow.to_codes(encoded.indices.cast(pa.int64()))


def _extension_of(field: pa.Field) -> tuple[str, bytes]:
    """Arrow leaves an extension type in the field's metadata until pandas has registered it."""
    data_type = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    if isinstance(data_type, pa.ExtensionType):
        return data_type.extension_name, data_type.__arrow_ext_serialize__()
    metadata = field.metadata or {}
    return metadata.get(b"ARROW:extension:name", b"").decode(), metadata.get(b"ARROW:extension:metadata", b"")


def _is_utf8(chunk: pa.Array) -> bool:
    try:
        chunk.cast(arrow.TEXT)
    except pa.ArrowInvalid:
        return False
    return True


def _uuid_texts(chunk: pa.Array) -> pa.Array:
    """In lower case and with dashes, as every tool writes them to text."""
    if not len(chunk):
        return arrow.from_texts([])
    content = chunk.buffers()[1].slice(chunk.offset * _UUID.byte_width, len(chunk) * _UUID.byte_width)
    digits = np.frombuffer(content.to_pybytes().hex().encode(), np.uint8).reshape(len(chunk), -1)
    letters = np.ascontiguousarray(np.insert(digits, _UUID_DASHES, ord("-"), axis=1))
    texts = pa.Array.from_buffers(pa.binary(letters.shape[1]), len(chunk), [None, pa.py_buffer(letters)])
    return arrow.null_where(texts.cast(arrow.TEXT), arrow.to_mask(chunk.is_null()))
