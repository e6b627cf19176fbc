"""Reads a table's columns by their roles, and checks all that needs no other table."""

import numpy as np
import pyarrow.compute as pc

from reportgen.config import MAX_CLASSES, Reading, Settings
from reportgen.errors import DataError
from reportgen.inputs.columns.ids import Ids
from reportgen.inputs.columns.roles import Roles
from reportgen.inputs.columns.rows import Rows, is_slice, slice_role
from reportgen.inputs.columns.scores import read_scores
from reportgen.inputs.limits import MOST_FOLDS, MOST_SLICE_VALUES
from reportgen.inputs.problems import Problems
from reportgen.inputs.spelling import folded, is_fraction
from reportgen.inputs.tables.arrow import to_mask
from reportgen.inputs.tables.cells import Cells, TooManyLabelsError
from reportgen.inputs.tables.formats.header import repeated_header
from reportgen.inputs.tables.formats.part import ReadAs
from reportgen.inputs.tables.table import Table
from reportgen.inputs.tables.values import Column, Labels, Texts

_TOTALS = ("total", "totals", "grand_total", "sum")
_FEWEST_SUMMED = 5  # fewer values add up to the next too often by chance


class RowReader:
    def __init__(self, table: Table, roles: Roles, settings: Settings, reading: Reading) -> None:
        self._table, self._roles, self._settings, self._reading = table, roles, settings, reading
        self._binned = {entry.column for entry in settings.slices if entry.bins}

    def read(self, problems: Problems, *, pairs: bool) -> Rows:
        """Raises if the table cannot be read. A faulty column only goes to `problems`."""
        roles, settings = self._roles, self._settings
        if settings.align == "position" and not settings.example_ids:
            roles.columns.pop("id", None)
        uses_ids = settings.example_ids or (pairs and settings.align != "position")
        if "id" in roles.columns or not uses_ids:
            roles.possible_ids, roles.first_column = [], None
        self._settle_predictions()
        cells = self._table.read(self._requests())
        rows = Rows(self._table, roles, self._reading, cells.size)
        for role in ("id", "weight", "group", "fold", "y_true", "y_pred"):
            with problems.gathered():
                if role in roles.columns:
                    self._read_role(cells, rows, role)
        with problems.gathered():
            if roles.has_scores:
                read_scores(cells, rows, settings)
        for name, column in roles.slices.items():
            with problems.gathered():
                fix = "Give the slice `bins`, or slice by another column."
                sliced = (
                    cells.numbers(column)
                    if name in self._binned
                    else cells.labels(column, MOST_SLICE_VALUES, fix)
                )
                rows.values[slice_role(name)] = sliced
        for column in roles.possible_ids:
            with Problems().gathered():  # a column that cannot be read is no id
                rows.possible_ids.append(Ids(column, cells.ids(column)))
        with Problems().gathered():
            if roles.first_column:
                rows.first_column = Ids(roles.first_column, cells.ids(roles.first_column))
        self._find_gaps(rows, problems)
        with problems.gathered():
            _refuse_totals(rows)
            _refuse_names_as_labels(rows)
        return rows

    def _settle_predictions(self) -> None:
        roles, shown = self._roles, self._table.shown
        if self._reading.threshold is not None and roles.has_scores and roles.score_kind != "confidence":
            roles.columns.pop("y_pred", None)
        if roles.score_kind == "confidence" and roles.has_scores and "y_pred" not in roles.columns:
            raise DataError(
                f"{shown}: score_kind is confidence, which is in the predicted class, but no column gives "
                "that class. Name it in columns.y_pred."
            )

    def _requests(self) -> list[tuple[str, ReadAs]]:
        roles = self._roles
        target: ReadAs = "number" if self._settings.task == "regression" else "label"
        kinds: dict[str, ReadAs] = {
            "y_true": target,
            "y_pred": target,
            "fold": "label",
            "id": "text",
            "group": "text",
        }
        requests: list[tuple[str, ReadAs]] = [
            (name, kinds.get(role, "number")) for role, name in roles.columns.items()
        ]
        requests += [(column, "number") for column in roles.y_proba.values()]
        requests += [
            (column, "number" if name in self._binned else "label") for name, column in roles.slices.items()
        ]
        requests += [(column, "text") for column in roles.possible_ids]
        requests += [(roles.first_column, "text")] if roles.first_column else []
        return requests

    def _read_role(self, cells: Cells, rows: Rows, role: str) -> None:
        column = self._roles.columns[role]
        if role == "id":
            rows.ids = Ids(column, cells.ids(column))
        elif role == "group":
            rows.values[role] = _groups(cells.ids(column))
        elif role == "fold":
            rows.values[role] = cells.labels(column, MOST_FOLDS, "Name the column of folds in columns.fold.")
        elif role == "weight":
            rows.values[role] = weight = cells.numbers(column)
            if (negative := weight.values < 0).any():
                fix = "Weights must be zero or more."
                raise self._table.fault(negative, column, lambda row: f"{weight.text(row)} is negative", fix)
        elif self._settings.task == "regression":
            rows.values[role] = cells.numbers(column)
        elif (labels := self._read_labels(cells, role)) is not None:
            rows.values[role] = labels

    def _read_labels(self, cells: Cells, role: str) -> Labels | None:
        """None for a column that was only guessed to hold labels, and holds scores."""
        roles, column = self._roles, self._roles.columns[role]
        may_be_scores = role == "y_pred" and role in roles.guessed and not roles.has_scores
        may_be_scores &= self._settings.task == "binary" and not any(
            map(is_fraction, self._settings.classes or ())
        )
        try:
            labels = cells.labels(column, MAX_CLASSES, continuous_fix(self._settings, role))
            if not (may_be_scores and any(map(is_fraction, labels.spellings))):
                return labels
        except TooManyLabelsError:
            if not may_be_scores:
                raise
        roles.columns["y_score"] = roles.columns.pop("y_pred")
        roles.guessed ^= {"y_pred", "y_score"}
        cells.expect_numbers(column)
        return None

    def _find_gaps(self, rows: Rows, problems: Problems) -> None:
        columns: dict[str, Column] = {
            role: column for role, column in rows.values.items() if not is_slice(role)
        }
        if rows.ids and self._settings.align != "position":
            columns["id"] = rows.ids.texts
        for role, column in columns.items():
            if (gap := column.missing() & rows.weighty()).any():
                rows.gaps[role] = gap
                if self._settings.missing == "error":
                    fix = "Fill it in, or set `missing: drop` to leave such rows out."
                    name = _gap_column(rows, role, int(gap.argmax()))
                    problems.add(rows.table.fault(gap, name, lambda _: "the value is missing", fix))


def _gap_column(rows: Rows, role: str, row: int) -> str:
    scores = rows.numbers(role)
    if role == "y_score" and scores and rows.roles.y_proba:
        return list(rows.roles.y_proba.values())[int(np.isnan(scores.values[row]).argmax())]
    return rows.column(role)


def _groups(texts: Texts) -> Texts:
    """One empty cell makes pandas write every whole number with a point."""
    if not to_mask(pc.ends_with(texts.values, ".0")).any():
        return texts
    return Texts(pc.replace_substring_regex(texts.values, r"^(\d+)\.0$", r"\1"))


def _refuse_names_as_labels(rows: Rows) -> None:
    """A header from files that were joined, and then reordered, indexed or saved in another format."""
    true, predicted = rows.labels("y_true"), rows.labels("y_pred")
    names = {rows.column("y_true"), rows.column("y_pred")}
    if true and predicted and names <= {*true.keys, *predicted.keys}:
        faulty = true.rows_of(names) & predicted.rows_of(names) & true.differs(predicted)
        if faulty.any():
            raise repeated_header(*rows.table.places([int(faulty.argmax())])[0])


def _refuse_totals(rows: Rows) -> None:
    """Among labels, a total is refused as a stray label. Among numbers, it would pass for a row."""
    columns = [column.values for role in ("y_true", "y_pred") if (column := rows.numbers(role))]
    sums = [values for values in columns if values[-1] and np.isclose(values[:-1].sum(), values[-1], 1e-6, 0)]
    if rows.ids and folded(rows.ids.texts.text(rows.size - 1)) in _TOTALS:
        is_total = bool(sums)
    else:
        is_total = len(sums) == 2 and int(np.count_nonzero(sums[0][:-1])) >= _FEWEST_SUMMED
    if is_total:
        raise DataError(
            f"{rows.table.place(rows.size - 1)}: is a row of totals, not a prediction. Remove it."
        )


def continuous_fix(settings: Settings, role: str) -> str:
    fix = "For continuous values, use `task: regression`."
    if settings.task == "binary" and role == "y_pred":
        return f"If they are scores, name the column in columns.y_score. {fix}"
    return fix
