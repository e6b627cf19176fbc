"""Cells of any type as text, so that a label or an id is the same in every format."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes
from reportgen.errors import DataError
from reportgen.inputs.problems import quoted
from reportgen.inputs.spelling import NEEDLESS_IN_TIME
from reportgen.inputs.tables import arrow
from reportgen.inputs.tables.time_texts import duration_texts


def to_texts(chunk: pa.Array, where: str) -> pa.Array:
    """`where` names the file and the column, for a message."""
    if pa.types.is_floating(chunk.type):
        return _floats_to_texts(chunk)
    if pa.types.is_duration(chunk.type) or pa.types.is_interval(chunk.type):
        return duration_texts(chunk)
    try:
        texts = chunk.cast(arrow.TEXT)
    except pa.ArrowException:
        raise DataError(
            f"{where}: holds {quoted(chunk.type)} values that cannot be read as text. Give each row one "
            "word or number."
        ) from None
    if pa.types.is_timestamp(chunk.type):
        return pc.replace_substring_regex(texts, r"( 00:00:00)?(\.0+)?$", "")
    return texts


def to_label_texts(chunk: pa.Array, where: str) -> pa.Array:
    """Without the zeros that only show a type's precision. Ids keep them, since stored fingerprints do."""
    texts = to_texts(chunk, where)
    if pa.types.is_timestamp(chunk.type) or pa.types.is_time(chunk.type):
        for pattern, kept in NEEDLESS_IN_TIME:
            texts = pc.replace_substring_regex(texts, pattern, kept)
    if pa.types.is_decimal(chunk.type):
        return pc.replace_substring_regex(texts, r"^0E-\d+$", "0")
    return texts


def factorize(chunk: pa.Array, where: str) -> tuple[pa.Array, Codes]:
    """The distinct values, and each row's position among them, or -1. Numbers are not yet made text."""
    if pa.types.is_dictionary(chunk.type):
        positions = arrow.to_codes(chunk.indices.cast(pa.int32()))
        is_used = np.zeros(len(chunk.dictionary) + 1, dtype=bool)  # the last is for -1
        is_used[positions] = True
        if is_used[:-1].all():
            return chunk.dictionary, positions
        return factorize(chunk.dictionary_decode(), where)  # it lists categories that no row has
    is_number = pa.types.is_integer(chunk.type) or chunk.type == pa.float64()
    if not (is_number or pa.types.is_temporal(chunk.type)):
        chunk = to_label_texts(chunk, where)
    encoded = chunk.dictionary_encode()
    return encoded.dictionary, arrow.to_codes(encoded.indices)


def trimmed(texts: pa.Array) -> pa.Array:
    """A look at the bytes spares most columns the copy."""
    _, content = arrow.text_bytes(texts)
    # As signed bytes, all that could be white space are at most 32, since those beyond ASCII are negative.
    may_have_spaces = len(content) > 0 and content.view(np.int8).min() <= ord(" ")
    return pc.utf8_trim_whitespace(texts) if may_have_spaces else texts


def may_have_lost_digits(chunk: pa.Array) -> bool:
    if not pa.types.is_floating(chunk.type):
        return False
    exact_bits = np.finfo(f"f{chunk.type.byte_width}").nmant + 1
    return bool((np.abs(arrow.to_floats(chunk)) >= 2.0**exact_bits).any())


def _floats_to_texts(chunk: pa.Array) -> pa.Array:
    """Whole numbers are written as integers, and NaN becomes null."""
    values = arrow.to_floats(chunk)
    is_whole = (np.abs(values) < arrow.EXACT_INTEGER_LIMIT) & (np.trunc(values) == values)
    integers = arrow.from_numpy(np.where(is_whole, values, 0).astype(np.int64), valid=is_whole)
    texts = pc.coalesce(integers.cast(arrow.TEXT), chunk.cast(arrow.TEXT))
    return arrow.null_where(texts, np.isnan(values))
