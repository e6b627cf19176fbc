"""How `compare` and `init` recognise a multilabel task."""

from contextlib import suppress

from reportgen import bit_sets
from reportgen.errors import InputError
from reportgen.inputs.guessing.preview import Preview
from reportgen.inputs.guessing.task_guessing import TaskGuessing
from reportgen.inputs.tables.label_sets import LabelSets
from reportgen.tasks.multiclass.label_sets import sets_of_labels
from reportgen.tasks.multilabel.reading import columns, printed_lists
from reportgen.tasks.multilabel.reading.cells import DEFAULT_SEPARATOR, SetsInColumn, sets_in_columns


def _recognise(files: Preview) -> str | None:
    given = files.given
    if given.label_separator:
        return "label_separator is set"
    if isinstance(given.columns.y_true, dict) or isinstance(given.columns.y_pred, dict):
        return "`columns` gives each label a column"
    if given.positive is not None or not _may_hold_sets(files):
        return None
    with suppress(InputError):  # the other tasks say what is wrong
        sets = _true_sets(files)
        if (bit_sets.sizes(sets.sets)[~sets.is_missing] != 1).any():  # unlike one-hot classes
            return "a row can have several true labels"
    return None


def _may_hold_sets(files: Preview) -> bool:
    """From the look at the true values that the other tasks take anyway."""
    try:
        labels = files.true.labels
    except InputError:  # as for lists, for more sets than there can be classes, or with no one column
        return True
    if labels is None or set(labels.spellings) & set(files.given.classes or ()) == set(labels.spellings):
        return False
    texts = labels.spellings
    if all(map(printed_lists.is_bracketed, texts)):
        are_ranges = all(text.count(",") == 1 and text.strip("[](){}01, ") for text in texts)  # as [10, 19]
        return any(map(printed_lists.is_surely_a_list, texts)) or not are_ranges
    return any(DEFAULT_SEPARATOR in text for text in texts) and any(
        DEFAULT_SEPARATOR in text for text in sets_of_labels(texts)
    )


def _true_sets(files: Preview) -> LabelSets:
    search = files.search_of_truth()
    columns.find_named(search)
    search.find_y_true()
    table, roles = search.header.table, search.roles
    if by_label := roles.column_sets.get("y_true"):
        return sets_in_columns(
            table.read([(column, "label") for column in by_label.values()]), table, by_label
        )
    column = roles.columns["y_true"]
    return SetsInColumn(table.read([(column, "text")]), table, column, None).read()


GUESSING = TaskGuessing(recognise=_recognise, starter_gate="{metric: f1_micro, min: 0.5}")
