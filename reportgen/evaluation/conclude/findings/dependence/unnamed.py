"""The finding `rows_not_independent`, with the key that would allow for what it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Codes
from reportgen.evaluation.conclude.findings.dependence import signs
from reportgen.evaluation.conclude.findings.dependence.screened import Screened, screen
from reportgen.formatting import percent
from reportgen.inputs import Dataset, RunData, Truth
from reportgen.inputs.columns.telling_names import (
    is_named_like_group,
    is_named_like_repetition,
    is_named_like_time,
)
from reportgen.inputs.dataset import SpareColumn
from reportgen.results import Finding
from reportgen.tasks.evidence import Evidence, about

_MOST_P = 1e-4
_LEAST_DESIGN_EFFECT = 1.3
_LEAST_CORRELATION = 0.02
_FEWEST_VALUES = 5
# Errors also depend on ordinary features, so a column with an ordinary name must show much more.
_FEWEST_VALUES_OF_ANY_COLUMN = 30
_LEAST_CORRELATION_OF_ANY_COLUMN = 0.15


@dataclass(frozen=True)
class _Cause:
    evidence: str
    advice: str


def rows_not_independent(dataset: Dataset, evidence: Evidence) -> Iterator[Finding]:
    for owner, sample in evidence.test_sets().items():
        runs = [run for run in dataset.runs if run.name in sample.tallies]
        truth = runs[0].truth
        if truth.group is not None or (truth.series is not None and truth.time is not None):
            continue  # which the user has thought about
        screened = screen(sample, [run.name for run in runs])
        if cause := next(_causes(runs[0], screened, sample.design.rows), None):
            yield Finding(
                code="rows_not_independent",
                severity="warning",
                run=owner,
                title="The rows do not look independent",
                message=about(
                    owner, f"{cause.evidence}. Intervals are then too narrow, and p-values too small."
                ),
                advice=cause.advice,
            )


def _causes(run: RunData, screened: Sequence[Screened], all_rows: int) -> Iterator[_Cause]:
    """The most telling first: repetitions and groups also make duplicates and like neighbours."""
    truth = run.truth
    if truth.series is not None:
        for column in truth.spare_columns:
            if is_named_like_time(column.name):
                yield from _grouped(_once_for_each_series(column, truth.series), truth, screened, all_rows)
        return
    if truth.repetitions > 1:  # each row's repeats would pass for any of the causes
        for column in truth.spare_columns:
            yield from _grouped(_in_one_repetition(column, run), truth, screened, all_rows)
        return
    if truth.time is None:
        for column in truth.spare_columns:
            yield from _repeated(column, screened[:1])
    for column in sorted(truth.spare_columns, key=lambda column: not is_named_like_group(column.name)):
        yield from _grouped(column, truth, screened, all_rows)
    if truth.time is None:
        yield from _duplicated(screened)
        yield from _lasting(
            screened, [*(column.name for column in truth.spare_columns), run.columns.get("id", "")]
        )
        for column in truth.spare_columns:
            # The file may be shuffled, or sorted by something else.
            if is_named_like_time(column.name) and (order := _in_order_of_time(column)) is not None:
                yield from _lasting([rows.take(order) for rows in screened], [column.name])


def _in_order_of_time(column: SpareColumn) -> Codes | None:
    """None unless each row has a time of its own: the file's order would show through among ties."""
    dated = np.flatnonzero(column.codes >= 0)
    times, first_rows = np.unique(column.codes[dated], return_index=True)
    return dated[first_rows] if 0 < len(times) == len(dated) else None


def _once_for_each_series(column: SpareColumn, series: Codes) -> SpareColumn:
    """With the other cells empty, since what the rows of one series share is already allowed for."""
    pairs = np.column_stack([column.codes, series[: len(column.codes)]])
    _, first_rows = np.unique(pairs, axis=0, return_index=True)
    codes = np.full_like(column.codes, -1)
    codes[first_rows] = column.codes[first_rows]
    return replace(column, codes=codes)


def _in_one_repetition(column: SpareColumn, run: RunData) -> SpareColumn:
    """With the other cells empty. Folds are numbered through one repetition after another."""
    if run.fold is None:  # only another run names the folds
        return replace(column, codes=np.full_like(column.codes, -1))
    folds_in_each = len(run.fold.names) // run.truth.repetitions
    repetition = run.fold.codes[: len(column.codes)] // folds_in_each
    return replace(column, codes=np.where(repetition == repetition[0], column.codes, -1))


def _repeated(column: SpareColumn, screened: Sequence[Screened]) -> Iterator[_Cause]:
    for rows in screened:
        if count := signs.repetitions(rows, column.codes, is_named_so=is_named_like_repetition(column.name)):
            yield _Cause(
                f"each of the {count:,} values of “{column.name}” seems to hold the same rows again",
                f"For repeated cross-validation, set `columns.repetition: {column.name}` and `columns.fold`. "
                "Otherwise name the rows' id as `columns.group`.",
            )


def _grouped(
    column: SpareColumn, truth: Truth, screened: Sequence[Screened], all_rows: int
) -> Iterator[_Cause]:
    is_time = is_named_like_time(column.name)
    if is_time and truth.time is not None:
        return
    is_named = is_time or is_named_like_group(column.name)
    for rows in screened:
        found = signs.likeness(rows, column.codes)
        if found and _matters(found, all_rows / len(rows), is_named=is_named):
            role = "time" if is_time else "group" if truth.time is None else "series"
            yield _Cause(
                f"rows with the same “{column.name}” err alike (a correlation of {found.correlation:.2f} "
                f"for {rows.run})",
                f"Set `columns.{role}: {column.name}`. If new data will have these same "
                f"{found.values:,} values, list the column under `slices` instead.",
            )


def _matters(found: signs.Likeness, rows_per_screened_row: float, *, is_named: bool) -> bool:
    design_effect = 1 + found.correlation * found.others_alike * rows_per_screened_row
    if found.p_value > _MOST_P or design_effect < _LEAST_DESIGN_EFFECT:
        return False
    if is_named:
        return found.values >= _FEWEST_VALUES and found.correlation >= _LEAST_CORRELATION
    own_correlation = found.correlation - max(found.next_correlation, 0.0)
    return (
        found.values >= _FEWEST_VALUES_OF_ANY_COLUMN and own_correlation >= _LEAST_CORRELATION_OF_ANY_COLUMN
    )


def _duplicated(screened: Sequence[Screened]) -> Iterator[_Cause]:
    for rows in screened:
        if share := signs.duplicated_share(rows):
            yield _Cause(
                f"{percent(share)} of the rows repeat the true value and the prediction of another",
                "Remove the copies, which often come from a join or from oversampling, or name the id "
                "of the original row as `columns.group`.",
            )


def _lasting(screened: Sequence[Screened], columns: Sequence[str]) -> Iterator[_Cause]:
    if any(map(signs.is_sorted_by_outcome, screened)):
        return
    time = next((name for name in columns if is_named_like_time(name)), None)
    key = f"`columns.time: {time}`" if time else "`columns.time` to the column that orders them"
    for rows in screened:
        if correlation := signs.lasting_correlation(rows):
            yield _Cause(
                f"the errors of {rows.run} last from row to row (a correlation of {correlation:.2f})",
                f"If the rows follow each other in time, set {key}. If neighbours share a subject, set "
                "`columns.group`.",
            )
