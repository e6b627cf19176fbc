"""Cells that each hold a list of numbers: Arrow lists, Spark vectors, or text such as [0.1, 0.9]."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Codes, Floats, Mask
from reportgen.inputs.tables.arrow import TEXT, decoded, is_text, take, to_codes, to_mask
from reportgen.inputs.tables.numerals import to_numbers


@dataclass(frozen=True)
class Lists:
    lengths: Codes  # -1 for a missing cell
    values: Floats  # those of all the cells, end to end
    bad: Mask  # cells that are not lists of numbers


def holds_lists(chunk: pa.Array) -> bool:
    chunk = decoded(chunk)
    if is_text(chunk.type):
        return bool(to_mask(pc.match_substring_regex(chunk.cast(TEXT)[:1000], r"^\s*\[")).any())
    return _is_list(chunk.type) or _is_spark_vector(chunk.type)


def lengths_in(chunk: pa.Array) -> Codes:
    return to_codes(pc.list_value_length(chunk)) if _is_list(chunk.type) else to_lists(chunk).lengths


def to_lists(chunk: pa.Array) -> Lists:
    chunk = decoded(chunk)
    bad = np.zeros(len(chunk), dtype=bool)
    if _is_spark_vector(chunk.type):
        return _spark_vectors(chunk)
    if is_text(chunk.type):
        texts = pc.utf8_trim_whitespace(chunk.cast(TEXT))
        sound = to_mask(pc.match_substring_regex(texts, r"(?s)^\[.*\]$"))
        bad = ~sound & to_mask(pc.match_substring_regex(texts, "."))
        inner = pc.utf8_trim(take(texts, np.where(sound, np.arange(len(texts)), -1)), "[] \r\n")
        if to_mask(pc.starts_with(inner, "np.")).any():  # as NumPy 2 prints a list of its numbers
            inner = pc.replace_substring_regex(inner, r"np\.float\d+\(([^()]*)\)", r"\1")
        chunk = pc.split_pattern_regex(inner, r"\s*,\s*|\s+")
    elif not _is_list(chunk.type):
        return Lists(np.full(len(chunk), -1), np.empty(0), to_mask(chunk.is_valid()))
    lengths = to_codes(pc.list_value_length(chunk))
    values, bad_values = to_numbers(chunk.flatten(), ".", ())
    if bad_values is not None:
        bad[np.repeat(np.arange(len(chunk)), lengths.clip(0))[bad_values]] = True
    return Lists(lengths, values, bad)


def _spark_vectors(chunk: pa.Array) -> Lists:
    """A sparse vector has a `size`, and `values` only at its `indices`."""
    fields = dict(zip(chunk.type.names, chunk.flatten(), strict=True))
    stored = to_lists(fields["values"])
    if "size" not in fields or "indices" not in fields or fields["size"].null_count == len(chunk):
        return stored
    sizes, _ = to_numbers(fields["size"], ".", ())
    indices, sparse = to_lists(fields["indices"]), ~np.isnan(sizes)
    bad = stored.bad | indices.bad | np.where(sparse, indices.lengths != stored.lengths, indices.lengths > 0)
    bad |= sparse & ~((sizes > 0) & (sizes < 2**15))
    lengths = np.where(sparse & ~bad, sizes, stored.lengths).astype(np.int64)
    if bad.any():
        return Lists(lengths, stored.values, bad)
    counts = stored.lengths.clip(0)
    rows = np.repeat(np.arange(len(chunk)), counts)
    positions = np.arange(len(rows), dtype=np.float64) - (np.cumsum(counts) - counts)[rows]
    positions[sparse[rows]] = indices.values
    bad[rows[~((positions >= 0) & (positions < lengths[rows]))]] = True
    values = np.zeros(lengths.clip(0).sum())
    if not bad.any():
        values[(np.cumsum(lengths.clip(0)) - lengths.clip(0))[rows] + positions.astype(np.int64)] = (
            stored.values
        )
    return Lists(lengths, values, bad)


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _is_spark_vector(kind: pa.DataType) -> bool:
    return bool(pa.types.is_struct(kind)) and "values" in kind.names
