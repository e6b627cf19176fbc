"""Which of a table's rows `where` keeps."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from reportgen.arrays import Codes
from reportgen.errors import DataError
from reportgen.formatting import alternatives, listed
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import in_order, label_key, loose_name
from reportgen.inputs.tables import arrow
from reportgen.inputs.tables.cells import Cells
from reportgen.inputs.tables.formats.part import Chunks
from reportgen.results import Finding


class RowFilter:
    def __init__(self, shown: str, where: Mapping[str, Sequence[str]], cells: Cells) -> None:
        """`where` has the values to keep, by the columns of `cells`."""
        self.findings: list[Finding] = []
        is_kept = np.ones(cells.size, dtype=bool)
        for column, values in where.items():
            labels = cells.labels(column, most=cells.size, fix="")
            keys, present = set(map(label_key, values)), labels.in_use()
            matches = labels.rows_of(keys)
            if "" in keys:
                matches |= labels.missing()
            if not matches.any():
                raise DataError(
                    f"{shown}: no row has {described({column: values})}, so `where` keeps none. The column "
                    f"has {all_quoted(in_order(present.values()), 10) or 'only empty cells'}."
                )
            self.findings += _near_misses(shown, column, values, present)
            is_kept &= matches
        if not is_kept.any():
            raise DataError(
                f"{shown}: no row has both {described(where)}, so `where` keeps none. Correct it."
            )
        self.rows: Codes = np.flatnonzero(is_kept)

    def apply(self, chunks: Chunks) -> Chunks:
        return [
            arrow.take(chunk, rows)
            for chunk, rows in zip(chunks, self._rows_of(chunks), strict=True)
            if len(rows)
        ]

    def _rows_of(self, chunks: Chunks) -> Iterator[Codes]:
        """The rows to keep, counted within each chunk."""
        start = 0
        for chunk in chunks:
            first, end = np.searchsorted(self.rows, [start, start + len(chunk)])
            yield self.rows[first:end] - start
            start += len(chunk)


def _near_misses(
    shown: str, column: str, values: Sequence[str], present: Mapping[str, str]
) -> Iterator[Finding]:
    """`present` has the column's labels, by key."""
    keys = set(map(label_key, values))
    loose_keys = {loose_name(key).rstrip(".") for key in keys}
    lookalikes = [
        label
        for key, label in present.items()
        if key not in keys and loose_name(key).rstrip(".") in loose_keys
    ]
    absent = [value for value in values if value and label_key(value) not in present]
    if lookalikes:
        message = f"In {shown}, `where` left out the rows with {described({column: lookalikes})}."
    elif absent:
        message = f"No row of {shown} has {described({column: absent})}, which `where` lists."
    else:
        return
    yield Finding(
        code="where_near_miss",
        severity="warning",
        run=None,
        title="Rows may be left out by their spelling",
        message=message,
        advice="List each spelling of the rows that you mean to keep.",
    )


def described(where: Mapping[str, Sequence[str]]) -> str:
    return listed(
        [f"{column} = {alternatives(list(map(quoted, values)))}" for column, values in where.items()]
    )
