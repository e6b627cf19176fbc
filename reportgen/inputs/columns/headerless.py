"""Notices a file with no header, whose first row of data was taken for the names of its columns."""

from collections.abc import Collection, Iterator, Sequence

from reportgen.config import Settings
from reportgen.errors import DataError, Remedy
from reportgen.inputs.columns.header import looked_for
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import quoted
from reportgen.inputs.spelling import as_number, label_key

_VALUE_ROLES = ("y_true", "y_pred", "y_score")
_NO_NUMBER = ("nan", "na", "null", "none", "inf", "-inf")


def missing_headers(tables: Sequence[Rows], settings: Settings) -> Iterator[DataError]:
    """A table has lost no row if it is as long as one whose header is beyond doubt."""
    columns = [rows.labels(role) for rows in tables for role in ("y_true", "y_pred")]
    labels = {key for column in columns if column for key in column.keys}
    in_doubt = [rows for rows in tables if not _has_sure_header(rows, settings, labels)]
    sure_sizes = {rows.size for rows in tables if rows not in in_doubt}
    for rows in in_doubt:
        for role in filter(rows.roles.columns.__contains__, _VALUE_ROLES):
            name = rows.roles.columns[role]
            if rows.size not in sure_sizes and _could_be_a_value(name, labels):
                example = f", as in `read: {{names: [{role}]}}`" if len(rows.table.names) == 1 else ""
                names = [role if column == name else column for column in rows.table.names]
                remedies = [Remedy("read.names", names, f"{rows.shown} has no header", rows.shown)]
                yield DataError(
                    f"{rows.shown}: seems to have no header, since its first row holds {quoted(name)}, which "
                    f"looks like a value. Name the file's columns in read.names{example}; or, if that row "
                    f"is the header, set columns.{role} to {quoted(name)}.",
                    needs_config=True,
                ).mended_by(*remedies)
                break


def _has_sure_header(rows: Rows, settings: Settings, labels: Collection[str]) -> bool:
    table = rows.table
    if not table.header_is_a_row or table.index is not None:
        return True
    if any(name in table.names for _, name in rows.reading.columns):
        return True
    is_known_name = looked_for(settings, rows.reading)
    if any(is_known_name(name) and not _could_be_a_value(name, labels) for name in table.names):
        return True
    return _is_unnamed_series_of_fractions(rows)


def _is_unnamed_series_of_fractions(rows: Rows) -> bool:
    """pandas calls such a column 0, and would write a value of zero as 0.0."""
    for role in _VALUE_ROLES:
        if rows.table.names == ["0"] and (numbers := rows.numbers(role)):
            return bool((numbers.values % 1 > 0).mean() > 0.9)
    return False


def _could_be_a_value(name: str, labels: Collection[str]) -> bool:
    is_number = as_number(name.removesuffix("%")) is not None or name.lower() in _NO_NUMBER
    return is_number or name.startswith("[") or label_key(name) in labels
