"""The columns with no role, row for row with the start of a test set."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Codes
from reportgen.config import Settings
from reportgen.inputs.columns.spare import is_telling, spare_codes, spare_names
from reportgen.inputs.dataset import SCREENED_ROWS, SpareColumn
from reportgen.inputs.pairing.testset import PairedTable, TestSet
from reportgen.inputs.spelling import loose_name

_MOST_COLUMNS = 12
_MOST_ROWS_READ = 2 * SCREENED_ROWS  # of one table. A row that lies further down counts as empty


def spare_columns(test_set: TestSet, kept: Codes | None, settings: Settings) -> tuple[SpareColumn, ...]:
    """Of the truth file, if there is one, and of the first run's."""
    screened = (
        np.arange(min(test_set.reference.size, SCREENED_ROWS)) if kept is None else kept[:SCREENED_ROWS]
    )
    tables = test_set.tables[: 2 if settings.truth else 1]
    seen = {loose_name(column) for table in tables for column in table.rows.roles.columns.values()}
    candidates = []
    for table in tables:
        names = [name for name in spare_names(table.rows, settings) if loose_name(name) not in seen]
        seen.update(map(loose_name, names))
        candidates += [(name, table) for name in names]
    chosen = sorted(candidates, key=lambda candidate: not is_telling(candidate[0]))[:_MOST_COLUMNS]
    codes: dict[str, Codes] = {}
    for table in tables:
        if names := [name for name, owner in chosen if owner is table]:
            codes |= _aligned_codes(table, names, screened)
    return tuple(SpareColumn(name, codes[name]) for name, _ in chosen if name in codes)


def _aligned_codes(table: PairedTable, names: Sequence[str], screened: Codes) -> dict[str, Codes]:
    """Without the columns that have one value in these rows."""
    rows = table.rows.stored(screened if table.order is None else table.order[screened])
    aligned = {}
    for name, codes in spare_codes(table.rows, names, min(int(rows.max()) + 1, _MOST_ROWS_READ)):
        own = np.append(codes, np.int32(-1))[np.minimum(rows, len(codes))]
        present = own[own >= 0]
        if len(present) and present.min() < present.max():
            aligned[name] = own
    return aligned
