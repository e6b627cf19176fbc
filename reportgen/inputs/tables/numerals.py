"""Cells to numbers, exactly, in whichever notation a table uses."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, Mask
from reportgen.inputs.tables.arrow import TEXT, decoded, from_texts, is_text, take, to_floats, to_mask

# No number is spelt like these, so in a column of numbers they can only mean that one is missing.
ABSENT = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "\\n")
_SPACES = " \u00a0\u202f'’"
_COULD_GROUP = r"^\s*[-+−]?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*$"
_OTHER = {".": ",", ",": "."}


def _notation(mark: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}([{_OTHER[mark]}{_SPACES}]\d{{3}})+"
    return rf"^[-+]?(({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


def decimal_mark(chunks: Iterable[pa.Array], *, points_may_group: bool) -> str | None:
    """The mark that the first number to settle the matter uses. None when 1,234 or 1.234 could be either."""
    unsettled = False
    for chunk in map(decoded, chunks):
        if not is_text(chunk.type):
            continue
        texts = chunk.cast(TEXT)
        for mark in ".,":
            marked = texts.filter(pc.match_substring(texts, mark))
            for some in (marked[:100], marked[100:]):
                doubtful = to_mask(pc.match_substring_regex(some, _COULD_GROUP.format(mark=mark)))
                if (to_mask(pc.match_substring_regex(_trimmed(some), _notation(mark))) & ~doubtful).any():
                    return mark
                unsettled |= bool(doubtful.any()) and (mark == "," or points_may_group)
    return None if unsettled else "."


def could_group(chunk: pa.Array) -> Mask:
    chunk = decoded(chunk)
    if not is_text(chunk.type):
        return np.zeros(len(chunk), dtype=bool)
    return to_mask(pc.match_substring_regex(chunk.cast(TEXT), _COULD_GROUP.format(mark=".,")))


def to_numbers(chunk: pa.Array, mark: str, missing: Sequence[str]) -> tuple[Floats, Mask | None]:
    """The numbers, with NaN for those missing, and the cells that are neither (None when there are none)."""
    chunk, bad = decoded(chunk), None
    if pa.types.is_decimal(chunk.type):
        chunk, mark = chunk.cast(TEXT), "."  # Arrow's direct cast does not round to the nearest float
    if is_text(chunk.type):
        values, bad = _parse(chunk.cast(TEXT), mark, missing)
    elif any(test(chunk.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean)):
        values = to_floats(chunk)
    else:
        values, bad = np.full(len(chunk), np.nan), to_mask(chunk.is_valid())
    if missing:
        markers, _ = _parse(from_texts(missing), mark, ())
        values = np.where(np.isin(values, markers), np.nan, values)
    return values, bad


def _parse(texts: pa.Array, mark: str, missing: Sequence[str]) -> tuple[Floats, Mask | None]:
    if mark == "." or not to_mask(pc.match_substring(texts, ".")).any():
        try:
            return to_floats(texts if mark == "." else pc.replace_substring(texts, ",", ".")), None
        except pa.ArrowInvalid:
            pass
    texts = _trimmed(texts)
    sound = to_mask(pc.match_substring_regex(texts, _notation(mark)))
    digits = pc.replace_substring_regex(take(texts, np.flatnonzero(sound)), f"[{_OTHER[mark]}{_SPACES}]", "")
    values = np.full(len(texts), np.nan)
    values[sound] = to_floats(pc.replace_substring(digits, mark, "."))
    absent = from_texts([*ABSENT, *(word.strip().lower() for word in missing)])
    return values, ~sound & to_mask(texts.is_valid()) & ~to_mask(pc.is_in(pc.utf8_lower(texts), absent))


def _trimmed(texts: pa.Array) -> pa.Array:
    return pc.replace_substring(pc.utf8_trim_whitespace(texts), "−", "-")
