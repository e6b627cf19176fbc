"""Timestamps, times of day and durations as text, and when two such texts mean the same."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.inputs.spelling import NEEDLESS_IN_TIME, TIMESTAMP
from reportgen.inputs.tables import arrow
from reportgen.inputs.tables.plain_types import texts_by_value

_NANOSECONDS_IN_A_DAY = 86_400 * 10**9
_NANOSECONDS_IN = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def duration_texts(chunk: pa.Array) -> pa.Array:
    """Of durations, or of intervals in months, days and nanoseconds."""
    if pa.types.is_interval(chunk.type):
        return texts_by_value(chunk, lambda interval: _interval_text(*interval))
    unit = _NANOSECONDS_IN[chunk.type.unit]
    return texts_by_value(chunk.cast(pa.int64()), lambda count: _duration_text(count * unit))


def durations_as_seconds(chunk: pa.Array) -> pa.Array:
    """Their texts do not sort. A chunk of another type stays as it is."""
    if not pa.types.is_duration(chunk.type):
        return chunk
    counts_in_a_second = _NANOSECONDS_IN["s"] // _NANOSECONDS_IN[chunk.type.unit]
    return arrow.from_numpy(arrow.to_floats(chunk.cast(pa.int64())) / counts_in_a_second)


def parquet_interval_texts(chunk: pa.Array) -> pa.Array:
    """Arrow gives Parquet's INTERVAL as it is stored: months, days and milliseconds in 12 bytes."""

    def to_text(stored: bytes) -> str:
        months, days, milliseconds = struct.unpack("<3I", stored)
        return _interval_text(months, days, milliseconds * _NANOSECONDS_IN["ms"])

    return texts_by_value(chunk, to_text)


def time_keys(texts: pa.Array) -> pa.Array:
    """Equal for all spellings of one time, whatever its unit and zone. Other texts stay as they are.

    It is to a column what `label_key` is to one label.
    """
    _, content = arrow.text_bytes(texts)
    if ord(":") not in content:
        return texts
    # Most timestamps are written as their keys are, and are spared the slow part.
    is_plain = arrow.to_mask(pc.match_substring_regex(texts, r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$"))
    if not is_plain.all():
        texts = pc.coalesce(_timestamp_keys(arrow.null_where(texts, is_plain)), texts)
    may_shorten = arrow.to_mask(pc.ends_with(texts, "00:00:00")) | arrow.to_mask(
        pc.match_substring(texts, ".")
    )
    if not may_shorten.any():
        return texts
    shortened = arrow.null_where(texts, ~may_shorten)
    for pattern, kept in NEEDLESS_IN_TIME:
        shortened = pc.replace_substring_regex(shortened, pattern, kept)
    return pc.coalesce(shortened, texts)


def _timestamp_keys(texts: pa.Array) -> pa.Array:
    """With a space and seconds, and in UTC if they have a zone. Null for a text that is no timestamp."""
    day, minute, second, fraction, zone = pc.extract_regex(texts, TIMESTAMP).flatten()
    nothing, space, colon, utc = arrow.from_texts(["", " ", ":", "Z"])
    clock = pc.binary_join_element_wise(minute, pc.utf8_lpad(second, 2, "0"), colon)
    local = pc.binary_join_element_wise(day, clock, space)
    keys = pc.binary_join_element_wise(local, fraction, nothing)
    has_zone = arrow.to_codes(pc.binary_length(zone)) > 0
    if not np.any(has_zone):
        return keys
    offset = pc.replace_substring(arrow.null_where(zone, ~has_zone), "UTC", "Z")
    try:
        instants = pc.binary_join_element_wise(local, offset, nothing).cast(pa.timestamp("s", "UTC"))
    except pa.ArrowInvalid:  # such as a 13th month: these only look like timestamps
        return texts
    in_utc = instants.cast(pa.timestamp("s")).cast(arrow.TEXT)
    return pc.coalesce(pc.binary_join_element_wise(in_utc, fraction, utc, nothing), keys)


def _interval_text(months: int, days: int, nanoseconds: int) -> str:
    duration = _duration_text(days * _NANOSECONDS_IN_A_DAY + nanoseconds)
    return f"{months} months {duration}" if months else duration


def _duration_text(nanoseconds: int) -> str:
    """As pandas prints it: 0 days 00:11:00, or -1 days +23:00:00 for an hour less than nothing."""
    days, within_day = divmod(nanoseconds, _NANOSECONDS_IN_A_DAY)
    seconds, fraction = divmod(within_day, 10**9)
    clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if fraction:
        clock += f".{fraction:09}".removesuffix("000")
    return f"{days} days +{clock}" if days < 0 else f"{days} days {clock}"
