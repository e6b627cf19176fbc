"""Tells the task from the true and the predicted values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.config import MAX_CLASSES
from reportgen.errors import InputError
from reportgen.formatting import counted
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import as_number, in_order, is_fraction
from reportgen.inputs.tables.cells import TooManyLabelsError
from reportgen.inputs.tables.numerals import ABSENT
from reportgen.inputs.tables.table import Table
from reportgen.inputs.tables.values import Labels
from reportgen.task_names import TaskName

_MOST_PLAIN_CLASSES = 20  # more whole numbers than these are as likely to be counts
_ROWS_PER_CLASS = 2


@dataclass(frozen=True)
class Target:
    """A column of true or predicted values."""

    where: str
    labels: Labels | None  # None for numbers that are too many to be labels

    @classmethod
    def read(cls, table: Table, column: str) -> "Target":
        where, cells = f"{table.shown}, column {quoted(column)}", table.read([(column, "label")])
        try:
            return cls(where, cells.labels(column, MAX_CLASSES, "Check that this is the right column."))
        except TooManyLabelsError as error:
            if not _mostly_numbers(error.examples):
                raise
            return cls(where, None)

    @property
    def keys(self) -> set[str]:
        return set(self.labels.keys) if self.labels else set()

    @property
    def is_numeric(self) -> bool:
        return self.labels is None or _mostly_numbers(self.labels.keys)

    @property
    def is_continuous(self) -> bool:
        return self.labels is None or (self.is_numeric and any(map(is_fraction, self.keys)))

    def unsure(self, doubt: str) -> InputError:
        return InputError(
            f"{self.where}: {doubt}. Say which with --task (in Python, task=): binary, multiclass or "
            "regression."
        )


def infer_task(true: Target, predicted: Target | None, scored_classes: int) -> tuple[TaskName, str]:
    """The task, and the reason for it."""
    if true.is_continuous:
        if (
            predicted
            and predicted.labels
            and predicted.keys <= true.keys
            and _could_be_classes(true, true.keys)
        ):
            raise true.unsure(f"its {len(true.keys)} values could be classes or amounts")
        return "regression", "the true values are continuous"
    if predicted and predicted.is_continuous and true.is_numeric and scored_classes <= 2:
        if len(true.keys) > 2:
            return "regression", "the true values are numbers and the predictions are continuous"
        if not true.keys <= {"0", "1", "-1"} or not all(
            0 <= (as_number(key) or 0) <= 1 for key in predicted.keys
        ):
            raise true.unsure(
                f"has {counted(len(true.keys), 'value')}, so the predictions could be scores or amounts"
            )
    keys = true.keys | (predicted.keys if predicted and not predicted.is_continuous else set())
    count = max(len(keys), scored_classes)
    if count <= 2:
        return "binary", f"the labels are {all_quoted(in_order(keys))}"
    if scored_classes <= 2:
        words = {key for key in keys if as_number(key) is None}
        if words and words != keys and all(word.lower() in ABSENT for word in words):
            raise InputError(
                f"{true.where}: among its labels and the predictions, {all_quoted(sorted(words))} could be a "
                "class or a missing value. Use --task multiclass for a class, or else read.missing_values "
                "in a config."
            )
        if not words and not _could_be_classes(true, keys):
            raise true.unsure(
                f"its whole numbers and the predictions ({len(keys):,} values) could be classes or amounts"
            )
    return "multiclass", f"there are {count:,} labels"


def _could_be_classes(true: Target, keys: set[str]) -> bool:
    if true.labels is None or len(keys) > _MOST_PLAIN_CLASSES or len(keys) >= 2 * len(true.keys):
        return False
    are_indexes = keys == set(map(str, range(len(keys))))
    return are_indexes or len(keys) * _ROWS_PER_CLASS <= len(true.labels.codes)


def _mostly_numbers(spellings: Sequence[str]) -> bool:
    """A stray word among measurements is a fault for the reader to name."""
    words = sum(not re.fullmatch(r"[-+−]?[.,]?\d[-+\d.,eE\s']*", spelling) for spelling in spellings)
    return 2 * words < max(len(spellings), 1)
