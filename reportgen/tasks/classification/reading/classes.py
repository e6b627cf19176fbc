"""Gathers the classes from the config, the labels and the names of the probability columns."""

from collections.abc import Collection, Sequence

from reportgen.config import MAX_CLASSES, Config
from reportgen.errors import ConfigError, DataError
from reportgen.formatting import counted
from reportgen.inputs.classes import Classes
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import is_boolean, label_key, loose_name, tidy
from reportgen.tasks.classification.reading.checks import LabelColumn

NamesByKey = dict[str, str]  # the key of each class's label, and the name that it is shown by


def listed_classes(config: Config) -> NamesByKey:
    listed: dict[str, str] = {}
    for index, name in enumerate(config.settings.classes or ()):
        if (key := label_key(name)) in listed:
            raise ConfigError(
                f"{config.where('classes', index)}: {quoted(name)} and {quoted(listed[key])} are one label. "
                "Keep one."
            )
        listed[key] = tidy(name)
    return listed


def class_name(key: str, spelling: str) -> str:
    """TRUE is shown as it is written, but 1.0 as 1."""
    return spelling if is_boolean(spelling) else key


def labelled_classes(columns: Sequence[LabelColumn]) -> NamesByKey:
    """The true values come first in `columns`, so their spelling wins."""
    found: NamesByKey = {}
    for column in reversed(columns):
        found |= {key: class_name(key, spelling) for key, spelling in column.spellings.items()}
    return found


def with_scored_classes(labelled: NamesByKey, tables: Sequence[Rows], listed: NamesByKey) -> NamesByKey:
    """Adds the classes that have a column of probabilities, though no row has their label."""
    found = dict(labelled)
    for rows in tables:
        for key, spelling in zip(_header_keys(rows, found), rows.roles.y_proba, strict=True):
            if listed and key not in listed:
                raise DataError(
                    f"{rows.shown}, column {quoted(rows.roles.y_proba[spelling])}: is for the class "
                    f"{quoted(spelling)}, but `classes` lists only {all_quoted(listed.values())}. Add it, or "
                    "correct columns.y_proba.",
                    needs_config=True,
                )
            found.setdefault(key, class_name(key, spelling))
    return found


def check_class_count(found: NamesByKey, rows: Rows) -> None:
    if not 2 <= len(found) <= MAX_CLASSES:
        raise DataError(
            f"{rows.shown}: the labels make {counted(len(found), 'class', 'classes')} "
            f"({all_quoted(found.values())}), but there must be from 2 to {MAX_CLASSES:,}. Check the column "
            "of labels, or list them in `classes`.",
            needs_config=True,
        )


def scored_classes(rows: Rows, classes: Classes) -> list[int]:
    """The code of the class of each column of a table's scores."""
    if not rows.roles.y_proba:
        return list(range(len(classes.names)))
    return [classes.code_of[key] for key in _header_keys(rows, classes.code_of)]


def _header_keys(rows: Rows, known: Collection[str]) -> list[str]:
    """A header's letter case is free, so PROBA_CAT is for the class cat."""
    loose = {loose_name(key): key for key in known} if rows.roles.y_proba else {}
    keys = [
        key if key in known else loose.get(loose_name(key), key) for key in map(label_key, rows.roles.y_proba)
    ]
    columns: dict[str, str] = {}
    for key, column in zip(keys, rows.roles.y_proba.values(), strict=True):
        if columns.setdefault(key, column) != column:
            raise DataError(
                f"{rows.shown}: the columns {quoted(columns[key])} and {quoted(column)} are for the same "
                "class. Remove one, or map classes to columns in columns.y_proba.",
                needs_config=True,
            )
    return keys
