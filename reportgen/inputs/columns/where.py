"""Finds the columns that `where` names."""

from collections.abc import Iterator, Sequence

from reportgen.config import Config, Reading, Run
from reportgen.errors import ConfigError
from reportgen.formatting import listed
from reportgen.inputs.columns.header import Header, choose_a_column
from reportgen.inputs.problems import quoted
from reportgen.inputs.tables.table import Table


def where_in(table: Table, reading: Reading) -> dict[str, Sequence[str]]:
    """The entries for the columns that the table has, by its own names for them."""
    header = Header(table)
    return {
        column: values
        for name, values in reading.where.items()
        if values is not None and (column := header.named(name)) is not None
    }


def absent_where_columns(config: Config, run: Run | None, tables: Sequence[Table]) -> Iterator[ConfigError]:
    """Each column of a run's `where`, or with no run of the top-level one, must be in one of the tables."""
    settings = config.settings
    keys = ("runs", settings.runs.index(run)) if run else ()
    for name, values in (run or settings).where.items():
        if values is not None and all(Header(table).named(name) is None for table in tables):
            names = list(dict.fromkeys(column for table in tables for column in table.names if column))
            files = listed(list(dict.fromkeys(table.shown for table in tables)), 5)
            yield ConfigError(
                f"{config.where(*keys, 'where', name)}: there is no column {quoted(name)} in {files}. "
                f"{choose_a_column(name, names)}"
            )
