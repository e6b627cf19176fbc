"""Finds, for each row of one table, the same row in another."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np

from reportgen.arrays import Codes, Mask
from reportgen.config import Settings
from reportgen.errors import DataError
from reportgen.formatting import counted, listed
from reportgen.inputs.columns.ids import Ids
from reportgen.inputs.columns.layouts import ROW_NUMBERS
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import EXAMPLES, Problems, quoted
from reportgen.inputs.spelling import folded
from reportgen.inputs.tables.values import Texts, differing

_PER_RUN = re.compile("fold|split|batch|worker|run|model|cluster|class|label|pred")  # ids that runs choose
_OTHER_ALIGNS = (
    "Use `align: common` to keep the shared rows, or `align: independent` for different test sets."
)


@dataclass(frozen=True, eq=False)
class Match:
    order: Codes | None = None  # the other table's row, or -1; None when the rows are in the same order
    ours: Ids | None = None  # None when the rows were matched by position
    strays: Texts | None = None  # the ids that only the other table has


def check_unique(rows: Rows) -> None:
    ids = rows.ids
    if ids and ids.repeated is not None:
        raise rows.table.fault(
            ids.repeated,
            ids.column,
            lambda row: f"the id {quoted(ids.texts.text(row))} is repeated",
            "Each row needs its own id: remove the repeats, name another column in columns.id, or use "
            "`align: position`. Rows that belong together go in columns.group.",
        )


def match(reference: Rows, other: Rows, settings: Settings, needed: Mask) -> Match:
    """`needed` marks the reference's rows that a strict match must find."""
    if settings.align == "position":
        return _by_position(reference, other, trusted=True)
    pair = _shared_ids(reference, other)
    if pair is None:
        return _by_first_column(reference, other) or _by_position(reference, other, trusted=False)
    ours, theirs = pair
    if ours.equals(theirs):
        return Match(ours=ours)
    check_unique(other)
    order = ours.rows_in(theirs)
    strays = ~theirs.texts.missing()
    strays[order[order >= 0]] = False
    lacking = (order < 0) & ~ours.texts.missing()
    counts_rows = (_counts_rows(reference, ours), _counts_rows(other, theirs))
    if any(counts_rows) and (lacking.any() or strays.any() or not _truths_agree(reference, other, order)):
        # One index was reset, so it does not say which rows of the other table these are.
        return _by_position(reference, other, trusted=False)
    if settings.align != "common" or (order < 0).all():
        problems = Problems()
        if (lacking & needed).any():
            problems.add(_lacks(other, theirs, reference, ours, lacking & needed))
        if strays.any():
            problems.add(_lacks(reference, ours, other, theirs, strays))
        problems.check()
    return Match(order, ours, theirs.texts.take(np.flatnonzero(strays)) if strays.any() else None)


def _is_index(rows: Rows, ids: Ids) -> bool:
    return ids is not rows.ids and (ids.column == rows.table.index or folded(ids.column) in ROW_NUMBERS)


def _counts_rows(rows: Rows, ids: Ids) -> bool:
    unnamed = not ids.column[:1].isalpha() or folded(ids.column) in (*ROW_NUMBERS, "unnamed:_0")
    return _is_index(rows, ids) and unnamed and ids.count_rows()


def _shared_ids(reference: Rows, other: Rows) -> tuple[Ids, Ids] | None:
    if reference.ids and other.ids:
        return reference.ids, other.ids
    for ours in [reference.ids] if reference.ids else reference.possible_ids:
        for theirs in [other.ids] if other.ids else other.possible_ids:
            alike = folded(ours.column) == folded(theirs.column)
            if not (alike or (_is_index(reference, ours) and _is_index(other, theirs))):
                continue
            if _counts_rows(reference, ours) and _counts_rows(other, theirs):
                continue
            if all(not ids.texts.missing().any() and ids.repeated is None for ids in (ours, theirs)):
                return ours, theirs
    return None


def _truths_agree(reference: Rows, other: Rows, order: Codes) -> bool:
    ours, theirs = reference.values.get("y_true"), other.values.get("y_true")
    return ours is not None and theirs is not None and not differing(ours, theirs.take(order)).any()


def _by_first_column(reference: Rows, other: Rows) -> Match | None:
    """A first column with the same distinct values in both tables is an id, whatever its name."""
    ours, theirs = reference.first_column, other.first_column
    if not (
        ours and theirs and folded(ours.column) == folded(theirs.column) and reference.size == other.size
    ):
        return None
    comparable = all("y_true" in rows.values for rows in (reference, other))
    if (comparable and ours.equals(theirs)) or ours.repeated is not None:
        return None
    if not comparable and (ours.count_rows() or theirs.count_rows()):
        return None
    order = ours.rows_in(theirs)
    if (order < 0).any() or (comparable and not _truths_agree(reference, other, order)):
        return None
    return Match(order, ours)


def _by_position(reference: Rows, other: Rows, *, trusted: bool) -> Match:
    if reference.size != other.size:
        fix = "Give both the same rows" if trusted else "Give both an id column (columns.id)"
        raise DataError(
            f"{other.shown}: has {counted(other.size, 'row')}, but {reference.shown} has {reference.size:,}, "
            f"so they cannot be paired by position. {fix}, or use `align: independent` for different test "
            "sets."
        )
    if not trusted and not all("y_true" in rows.roles.columns for rows in (reference, other)):
        raise DataError(
            f"{other.shown}: shares no id column with {reference.shown}, so nothing shows that their rows "
            "are in the same order. Name the ids in columns.id (`index` is an unnamed index), or set "
            "`align: position` to trust the order."
        )
    if not trusted:
        _refuse_reordered(reference, other)
    return Match()


def _refuse_reordered(reference: Rows, other: Rows) -> None:
    """A column like store_id may repeat, and so pair nothing, and yet show that the rows are not the same."""
    for ours, theirs in product(reference.possible_ids, other.possible_ids):
        name = folded(ours.column)
        if name != folded(theirs.column) or _is_index(reference, ours) or _PER_RUN.search(name):
            continue
        differs = ours.texts.differs(theirs.texts)
        if differs.any() and (theirs.rows_in(ours)[differs] >= 0).any():
            row = int(differs.argmax())
            raise DataError(
                f"{other.table.place(row)}, column {quoted(theirs.column)}: has "
                f"{quoted(theirs.texts.text(row))}, but that row of {reference.shown} has "
                f"{quoted(ours.texts.text(row))}, and no column tells all the rows apart. Give both files "
                "one (columns.id), or set `align: position` to trust the order."
            )


def _lacks(poorer: Rows, its_ids: Ids, richer: Rows, ids: Ids, absent: Mask) -> DataError:
    rows = np.flatnonzero(absent)
    examples = [ids.texts.text(row) for row in rows[:EXAMPLES].tolist()]
    shown = [*map(quoted, examples), *([f"{len(rows) - EXAMPLES:,} more"] if len(rows) > EXAMPLES else [])]
    hint = ""
    if absent.all() or examples[0].startswith("0"):
        hint = f" Ids compare exactly, and those in {poorer.shown} look like {quoted(its_ids.texts.text(0))}."
    return DataError(
        f"{poorer.shown}: lacks {counted(len(rows), 'id')} of {richer.shown}: {listed(shown)} (the first is "
        f"at {richer.table.place(int(rows[0]))}, column {quoted(ids.column)}).{hint} {_OTHER_ALIGNS}"
    )
