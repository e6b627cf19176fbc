"""Settles once what pairs the tables' rows, from their samples, since no bucket can tell by itself."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Codes
from reportgen.config import Settings
from reportgen.errors import DataError
from reportgen.inputs.columns.ids import Ids
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.dataset import SCREENED_ROWS
from reportgen.inputs.pairing.matching import check_unique, is_default_index, shared_ids
from reportgen.inputs.spelling import loose_name
from reportgen.inputs.tables.values import differing

_MOSTLY = 0.9

_Pair = tuple[Ids, Ids]  # the reference's, and another table's


def key_columns(samples: Sequence[Rows], settings: Settings) -> list[list[str]] | None:
    """Of each table. None if rows pair by position. The others are paired with the first."""
    if settings.align == "position":
        return None
    reference, *others = samples
    if not others:
        return [_columns_of(reference, reference.ids)] if reference.ids else None
    pairs = [pair for other in others if (pair := _pair(reference, other))]
    if len(pairs) < len(others) or len({ours.column for ours, _ in pairs}) > 1:
        return None
    ids = [pairs[0][0], *(theirs for _, theirs in pairs)]
    return [_columns_of(rows, own) for rows, own in zip(samples, ids, strict=True)]


def refuse_mostly_repeated(samples: Sequence[Rows]) -> None:
    """All rows with one id would go to one bucket. A few repeats are left to the pass that can count them."""
    for rows in samples:
        if rows.ids and rows.ids.repeated is not None and rows.ids.repeated.mean() > _MOSTLY:
            check_unique(rows)


def require_one_order(samples: Sequence[Rows], settings: Settings) -> None:
    """Buckets by position would part the rows of two tables that share ids, in different orders."""
    reference, *others = samples
    pairs = {other: pair for other in others if (pair := _pair(reference, other))}
    for other, (ours, theirs) in pairs.items():
        top = _top(reference, other)
        if settings.align == "common" or ours.texts.take(top).differs(theirs.texts.take(top)).any():
            odd = next(one for one in others if one not in pairs or pairs[one][0].column != ours.column)
            raise DataError(
                f"{odd.shown}: has no ids like those that pair {other.shown} with {reference.shown}, and the "
                f"{settings.engine} engine pairs all files in one way. Give every file the same id column "
                "(columns.id), or use `engine: memory`.",
                needs_config=True,
            )


def _columns_of(rows: Rows, ids: Ids) -> list[str]:
    return rows.column_set("id") or [ids.column]


def _pair(reference: Rows, other: Rows) -> _Pair | None:
    pair = shared_ids(reference, other)
    if pair is None:
        return _first_columns(reference, other)
    ours, theirs = pair
    may_be_reset = is_default_index(reference, ours) or is_default_index(other, theirs)
    if may_be_reset and not _truths_confirm(reference, other, pair) and _tops_agree(reference, other):
        return None
    return pair


def _first_columns(reference: Rows, other: Rows) -> _Pair | None:
    """They are ids, whatever their name, if they tell the rows apart and have shared values in other rows."""
    ours, theirs = reference.first_column, other.first_column
    if ours is None or theirs is None or loose_name(ours.column) != loose_name(theirs.column):
        return None
    if ours.repeated is not None or theirs.repeated is not None:
        return None
    top = _top(reference, other)
    their_rows = ours.rows_in(theirs)[top]
    is_reordered = ((their_rows >= 0) & (their_rows != top)).any()
    has_truths = "y_true" in reference.values and "y_true" in other.values
    if is_reordered and (not has_truths or _truths_confirm(reference, other, (ours, theirs))):
        return ours, theirs
    return None


def _truths_confirm(reference: Rows, other: Rows, pair: _Pair) -> bool:
    """Whether the samples share some ids, and have the same true value for each."""
    ours, theirs = reference.values.get("y_true"), other.values.get("y_true")
    their_rows = pair[0].rows_in(pair[1])
    is_shared = their_rows >= 0
    if ours is None or theirs is None or not is_shared.any():
        return False
    return not differing(ours, theirs.take(their_rows))[is_shared].any()


def _tops_agree(reference: Rows, other: Rows) -> bool:
    ours, theirs, top = reference.values.get("y_true"), other.values.get("y_true"), _top(reference, other)
    return ours is not None and theirs is not None and not differing(ours.take(top), theirs.take(top)).any()


def _top(reference: Rows, other: Rows) -> Codes:
    """The rows that both samples have. Each has further rows of its own."""
    return np.arange(min(reference.size, other.size, SCREENED_ROWS))
