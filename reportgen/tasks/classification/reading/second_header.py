"""Notices a row of units, types or descriptions beneath the header, whose cells would become classes."""

import re
from collections.abc import Iterator, Sequence

from reportgen.errors import DataError
from reportgen.inputs.columns.layouts import COMMON, ROLES
from reportgen.inputs.problems import all_quoted
from reportgen.inputs.spelling import as_number, loose_name
from reportgen.tasks.classification.reading.checks import LabelColumn

_ANNOTATION = re.compile(
    r"[(\[<].*[)\]>]|-+|:-+:?|units?|unitless|str|string|text|object|char|character|varchar.*|factor|category|"
    r"categorical|nominal|discrete|enum|bool|boolean|u?int\d*|integer|float\d*|double|numeric|number"
)
_NAME_WORDS = {*ROLES, *COMMON.y_true, *COMMON.y_pred}
_ROWS_PER_CLASS = 3  # with fewer, many a real class has a single row


def second_header_rows(columns: Sequence[LabelColumn]) -> Iterator[DataError]:
    """A table's first row is one if no other row has its labels, and they read as annotations."""
    for rows in dict.fromkeys(column.rows for column in columns):
        own = [column for column in columns if column.rows is rows]
        if not rows.table.header_is_a_row or not all(
            _is_only_in_first_row(column, columns) for column in own
        ):
            continue
        if all(map(_starts_with_annotation, own)):
            cells = all_quoted(dict.fromkeys(column.labels.text(0) for column in own))
            yield DataError(
                f"{rows.table.place(0)}: seems to be a second row of the header, such as of units or types, "
                f"since no other row has {cells}. Remove it, or pass over both rows with read.skip_rows and "
                "name the columns in read.names. If it is data, list the classes in `classes`.",
                needs_config=True,
            )


def _is_only_in_first_row(column: LabelColumn, columns: Sequence[LabelColumn]) -> bool:
    code = column.labels.codes[0]
    if code < 0 or column.rows.size < _ROWS_PER_CLASS * len(column.spellings):
        return False
    key = column.labels.keys[code]
    for other in columns:
        is_first = other.labels.codes[0] >= 0 and other.labels.keys[other.labels.codes[0]] == key
        if other.labels.count(key) > int(is_first):
            return False
    return True


def _starts_with_annotation(column: LabelColumn) -> bool:
    first = column.labels.text(0)
    words = [key for key in column.spellings if as_number(key) is None]
    is_above_numbers = words == [first] and first.lower() not in ("na", "nan", "null", "none", "?")
    names_a_column = not _NAME_WORDS.isdisjoint(loose_name(first).split("_"))
    return is_above_numbers or names_a_column or bool(_ANNOTATION.fullmatch(first.lower()))
