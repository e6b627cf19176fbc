"""A first pass over each table, which counts its rows and finds one with each label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Codes
from reportgen.config import MAX_CLASSES, Reading, Settings
from reportgen.config.limits import MAX_RUNS
from reportgen.errors import DataError, InputError
from reportgen.inputs.columns.finding import find_roles, find_true_column
from reportgen.inputs.columns.header import Header
from reportgen.inputs.columns.opening import Opener
from reportgen.inputs.columns.reader import RowReader
from reportgen.inputs.columns.role_search import Purpose, RoleSearch, TruthColumn
from reportgen.inputs.columns.roles import Roles
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.columns.stacked_models import check_one_model, columns_named_like_models
from reportgen.inputs.columns.task_reading import TaskReading
from reportgen.inputs.dataset import SCREENED_ROWS
from reportgen.inputs.problems import Problems, all_quoted
from reportgen.inputs.sharded.excerpts import Excerpt, no_rows
from reportgen.inputs.sharded.scans import Count, Scan, Split, Wanted
from reportgen.inputs.sharded.workers import DistributedFrame, Workers
from reportgen.inputs.tables.formats.part import Chunks, EmptyError, ReadAs
from reportgen.inputs.tables.numerals import shown_decimal_mark
from reportgen.inputs.tables.row_filter import Matches
from reportgen.inputs.tables.table import Table, as_wanted
from reportgen.inputs.tables.texts import factorize, to_label_texts

_MOST_LABELS = 2 * MAX_CLASSES + 1  # of one column: enough to show that it has too many
_LABEL_ROLES = ("y_true", "y_pred")

_FirstRows = dict[str | None, tuple[int, int]]  # by label: a split, and a position in it


@dataclass(frozen=True, eq=False)
class Surveyed:
    """One of a config's tables, and how to read any of its rows."""

    scan: Scan
    reading: Reading
    roles: Roles  # as they are before any cell is read
    wanted: Wanted  # the columns that evaluation needs
    sample: Rows  # its first rows, and one with each label


@dataclass(frozen=True)
class _Survey:
    counts: dict[int, Count]  # by split
    labels: dict[str, _FirstRows]  # by column
    matches: Matches | None

    def __add__(self, other: "_Survey") -> "_Survey":
        labels = {name: _earliest(own, other.labels[name]) for name, own in self.labels.items()}
        matches = self.matches + other.matches if self.matches and other.matches else None
        return _Survey(self.counts | other.counts, labels, matches or self.matches or other.matches)

    def first_positions(self, scan: Scan) -> Codes:
        """Of each label of each column."""
        starts = scan.starts
        firsts = [starts[split].kept + row for own in self.labels.values() for split, row in own.values()]
        return np.array(firsts, np.intp)


class Surveyor:
    def __init__(
        self,
        settings: Settings,
        task: TaskReading,
        opener: Opener,
        frames: Mapping[str, DistributedFrame],
        workers: Workers,
    ) -> None:
        self._settings, self._task, self._opener = settings, task, opener
        self._frames, self._workers = frames, workers
        self._truth = TruthColumn()

    def survey(self, name: str, reading: Reading, purpose: Purpose) -> Surveyed:
        """The truth file comes first, since a run's columns may be named after its labels."""
        table = self._opener.table(name, reading)
        scan, reading = (
            Scan(table, self._workers, self._frames.get(name)),
            self._opener.reading_of(table, reading),
        )
        search = partial(
            RoleSearch, settings=self._settings, reading=reading, purpose=purpose, truth=self._truth
        )

        columns = self._label_columns_in_header(Excerpt(table, no_rows()), search)
        sample = _sample_with_each_label(scan, columns)
        roles = self._roles(search(sample))
        if not self._label_columns(roles) <= columns:
            sample = _sample_with_each_label(scan, self._label_columns(roles))
            roles = self._roles(search(sample))

        # Faulty cells are left to the pass over all the rows, which can count them.
        reader = RowReader(sample, deepcopy(roles), self._settings, reading, self._task)
        requests = reader.requests()
        rows = reader.read(Problems())
        if rows.roles.unpacked:
            raise DataError(
                f"{name}: the scores in {all_quoted(rows.roles.unpacked)} name their classes row by row, "
                "which only the memory engine reads. Give each class a column, or each row a plain list."
            )
        if mark := _decimal_mark_in(sample, requests):  # a piece by itself might not show it
            read = reading.read.model_copy(update={"decimal": mark})
            scan = scan.with_table(self._opener.table(name, reading.model_copy(update={"read": read})))
        if purpose == "truth":
            labels = rows.labels("y_true")
            self._truth = TruthColumn(roles.columns.get("y_true"), labels.spellings if labels else ())
        elif not sample.is_whole:
            for column in columns_named_like_models(rows):
                if starts := _start_of_each_model(scan, column):
                    reader = RowReader(starts, deepcopy(roles), self._settings, reading, self._task)
                    check_one_model(reader.read(Problems()))
        requests += [(column, "text") for column in self._shown_columns(table)]
        return Surveyed(scan, reading, roles, as_wanted(requests), rows)

    def _roles(self, search: RoleSearch) -> Roles:
        roles = find_roles(search, self._task)
        self._task.settle_roles(search)
        return roles

    def _label_columns(self, roles: Roles) -> set[str]:
        with_labels = (role for role in _LABEL_ROLES if self._task.read_as.get(role) == "label")
        return {roles.columns[role] for role in with_labels if role in roles.columns}

    def _label_columns_in_header(self, header: Table, search: "partial[RoleSearch]") -> set[str]:
        """A misnamed column is refused here, before any row is read."""
        with suppress(InputError):  # predictions may be named after labels that are not known yet
            return self._label_columns(self._roles(search(header)))
        for_truth = search(header)
        if for_truth.reads_true_values:
            find_true_column(for_truth, self._task)
        return self._label_columns(for_truth.roles)

    def _shown_columns(self, table: Table) -> Iterator[str]:
        shown = self._settings.worst_rows.show if self._settings.worst_rows else ()
        return filter(None, map(Header(table).named, shown))


def _sample_with_each_label(scan: Scan, columns: set[str]) -> Excerpt:
    table = scan.table
    survey = _surveyed(scan, columns)
    if survey is None or not any(count.stored for count in survey.counts.values()):
        raise EmptyError.of(table.shown)
    if survey.matches:
        table.findings = survey.matches.check(table.shown)
    scan.counts = survey.counts
    top = np.arange(min(scan.size, SCREENED_ROWS))
    return _excerpt(scan, np.union1d(top, survey.first_positions(scan)), columns)


def _decimal_mark_in(sample: Table, requests: Sequence[tuple[str, ReadAs]]) -> str | None:
    if sample.options.decimal:
        return None
    cells = sample.read(requests)
    numeric = (name for name, read_as in requests if read_as == "number")
    return shown_decimal_mark(chunk for name in numeric for chunk in cells.chunks(name))


def _start_of_each_model(scan: Scan, column: str) -> Excerpt | None:
    """A table's top holds only the first of the models that follow each other in it."""
    with suppress(InputError):  # its values could not be names
        firsts = _surveyed(scan, {column}).first_positions(scan)
        if 2 <= len(firsts) <= MAX_RUNS:
            positions = np.unique(np.add.outer(firsts, np.arange(max(SCREENED_ROWS // len(firsts), 1))))
            return _excerpt(scan, positions[positions < scan.size], {column})
    return None


def _surveyed(scan: Scan, columns: set[str]) -> _Survey:
    splits = scan.splits(dict.fromkeys(sorted(columns), "label"))
    return splits.total(partial(_survey, columns), _Survey.__add__, f"Reading {scan.table.shown}")


def _excerpt(scan: Scan, positions: Codes, columns: set[str]) -> Excerpt:
    fetch = partial(scan.rows_at, positions)
    rows = fetch(dict.fromkeys(sorted(columns), "label"))
    rows.columns.clear()
    return Excerpt(scan.table, rows, fetch, scan.part_sizes(), is_whole=len(positions) == scan.size)


def _survey(columns: set[str], split: Split) -> _Survey:
    labels: dict[str, _FirstRows] = {name: {} for name in columns}
    for piece in split.pieces():
        for name, known in labels.items():
            if len(known) < _MOST_LABELS:
                found = _first_rows(piece.columns[name], f"{split.shown}, column {name!r}")
                own = {label: (split.number, int(piece.positions[row])) for label, row in found.items()}
                labels[name] = _earliest(known, own)
    return _Survey({split.number: split.count}, labels, split.matches)


def _first_rows(chunks: Chunks, where: str) -> dict[str | None, int]:
    found: dict[str | None, int] = {}
    start = 0
    for chunk in chunks:
        distinct, codes = factorize(chunk, where)
        labels = to_label_texts(distinct[:_MOST_LABELS], where).to_pylist()
        for label, row in zip(labels, first_of_each(codes, len(distinct)).tolist(), strict=False):
            found.setdefault(label, start + row)
        start += len(chunk)
    return found


def first_of_each(codes: Codes, count: int) -> Codes:
    """The first row with each code from 0 to `count`, or the number of rows if none has it."""
    first = np.full(count + 1, len(codes))  # the last is for code -1
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[:-1]


def _earliest(first: _FirstRows, second: _FirstRows) -> _FirstRows:
    joined: _FirstRows = {}
    for label, row in sorted([*first.items(), *second.items()], key=lambda item: item[1]):
        if len(joined) < _MOST_LABELS:
            joined.setdefault(label, row)
    return joined
