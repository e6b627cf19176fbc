"""Settles the classes, their order and the positive one, from the config and the labels in every table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.config import MAX_CLASSES, Config
from reportgen.errors import ConfigError, DataError
from reportgen.formatting import counted
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.labels.checks import Seen, check_labels
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import folded, in_order, is_boolean, label_key, tidy

_PAIRS = ({"0", "1"}, {"-1", "1"})  # whose positive needs no naming; true and false have the keys 1 and 0
_ROWS_TO_CHECK_ORDER = 1000
_FEWEST_ROWS_TO_DOUBT = 20


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...] = ()
    positive: int | None = None

    @cached_property
    def code_of(self) -> dict[str, int]:
        return {label_key(name): code for code, name in enumerate(self.names)}

    def scored_by(self, rows: Rows) -> list[int]:
        """The class of each column of a table's scores."""
        if not rows.roles.y_proba:
            return list(range(len(self.names)))
        return [self.code_of[key] for key in _header_keys(rows, self.code_of)]


def find_classes(config: Config, tables: Sequence[Rows]) -> Classes:
    settings = config.settings
    seen = [
        Seen(rows, role, labels, labels.in_use())
        for role in ("y_true", "y_pred")
        for rows in tables
        if (labels := rows.labels(role))
    ]
    listed = _listed_classes(config)
    check_labels(seen, settings, listed)
    found = listed or _found_classes(seen)
    labelled = set(found)
    for rows in tables:
        for key, spelling in zip(_header_keys(rows, found), rows.roles.y_proba, strict=True):
            if listed and key not in listed:
                raise DataError(
                    f"{rows.shown}, column {quoted(rows.roles.y_proba[spelling])}: is for the class "
                    f"{quoted(spelling)}, but `classes` lists only {all_quoted(listed.values())}. Add it, or "
                    "correct columns.y_proba."
                )
            found = found if key in found else found | {key: _name(key, spelling)}
    if settings.task == "binary":
        found = _completed_pair(config, found, tables, labelled)
    elif not listed:
        found = _completed_by_lists(found, tables)
    if not 2 <= len(found) <= MAX_CLASSES:
        raise DataError(
            f"{tables[0].shown}: the labels make {counted(len(found), 'class', 'classes')} "
            f"({all_quoted(found.values())}), but there must be from 2 to {MAX_CLASSES:,}. Check the column "
            "of labels, or list them in `classes`."
        )
    names = tuple(found.values() if listed else in_order(found.values()))
    classes = Classes(names, _positive(config, names) if settings.task == "binary" else None)
    for rows in tables:
        _check_coverage(rows, classes, seen)
        _check_one_hot(rows, classes)
        if not listed:
            _check_list_order(rows, classes)
    return classes


def _listed_classes(config: Config) -> dict[str, str]:
    listed: dict[str, str] = {}
    for index, name in enumerate(config.settings.classes or ()):
        if (key := label_key(name)) in listed:
            raise ConfigError(
                f"{config.where('classes', index)}: {quoted(name)} and {quoted(listed[key])} are one label. "
                "Keep one."
            )
        listed[key] = tidy(name)
    return listed


def _name(key: str, spelling: str) -> str:
    return spelling if is_boolean(spelling) else key


def _found_classes(seen: Sequence[Seen]) -> dict[str, str]:
    """The true values come first in `seen`, so their spelling wins."""
    return {key: _name(key, spelling) for one in reversed(seen) for key, spelling in one.spellings.items()}


def _header_keys(rows: Rows, known: dict[str, str] | dict[str, int]) -> list[str]:
    """A header's letter case is free, so PROBA_CAT is for the class cat."""
    loose = {folded(key): key for key in known} if rows.roles.y_proba else {}
    keys = [
        key if key in known else loose.get(folded(key), key) for key in map(label_key, rows.roles.y_proba)
    ]
    columns: dict[str, str] = {}
    for key, column in zip(keys, rows.roles.y_proba.values(), strict=True):
        if columns.setdefault(key, column) != column:
            raise DataError(
                f"{rows.shown}: the columns {quoted(columns[key])} and {quoted(column)} are for the same "
                "class. Remove one, or map classes to columns in columns.y_proba."
            )
    return keys


def _completed_pair(
    config: Config, found: dict[str, str], tables: Sequence[Rows], labelled: set[str]
) -> dict[str, str]:
    if len(found) > 2:
        scored = next((rows for rows in tables if rows.roles.y_proba), tables[0])
        raise DataError(
            f"{scored.shown}: its probability columns are for {all_quoted(scored.roles.y_proba)} and the "
            f"labels are {all_quoted(sorted(labelled))}, but a binary task has two classes. Map each class "
            "to its column in columns.y_proba, name the positive's in columns.y_score, or use `task: "
            "multiclass`."
        )
    if len(found) != 1:
        return found
    ((key, name),) = found.items()
    positive = config.settings.positive
    if positive is not None and folded(label_key(positive)) != folded(key):
        return found | {label_key(positive): _name(label_key(positive), tidy(positive))}
    if key not in ("0", "1", "-1"):
        return found | {label_key(f"not {name}"): f"not {name}"}
    other = "0" if key == "1" else "1"
    word = {"0": "false", "1": "true"}[other]
    word = word.upper() if name.isupper() else word.title() if name.istitle() else word
    return found | {other: word if is_boolean(name) else other}


def _completed_by_lists(found: dict[str, str], tables: Sequence[Rows]) -> dict[str, str]:
    """Labels that index a list of probabilities imply the classes that no row has."""
    width = max((rows.list_width() or 0 for rows in tables), default=0)
    indexes = {str(index): str(index) for index in range(width)}
    return indexes | found if "0" in found and found.keys() <= indexes.keys() else found


def _positive(config: Config, names: tuple[str, ...]) -> int:
    keys, positive = [label_key(name) for name in names], config.settings.positive
    if positive is None:
        if set(keys) in _PAIRS:
            return keys.index("1")
        raise ConfigError(
            f"{config.where('positive')}: say which of the labels {all_quoted(names)} is the positive class, "
            f"as in `positive: {names[-1]}`."
        )
    if label_key(positive) not in keys:
        raise ConfigError(
            f"{config.where('positive')}: {quoted(positive)} is not one of the labels, which are "
            f"{all_quoted(names)}. Name one of them, in the same letter case."
        )
    return keys.index(label_key(positive))


def _check_coverage(rows: Rows, classes: Classes, seen: Sequence[Seen]) -> None:
    width, names = rows.list_width(), classes.names
    if width is not None and width != len(names):
        raise DataError(
            f"{rows.shown}, column {quoted(rows.column('y_score'))}: has {width:,} values in each row, but "
            f"there are {len(names):,} classes ({all_quoted(names)}). List all the classes in `classes`, in "
            "the lists' order."
        )
    if not rows.roles.y_proba or "y_score" not in rows.values:
        return
    scored = set(classes.scored_by(rows))
    has = f"{rows.shown} has {all_quoted(rows.roles.y_proba.values())}"
    fix = "Add one, correct the label, or map classes to columns in columns.y_proba."
    if classes.positive is None:
        own = [one for one in seen if one.rows is rows]
        for one in own if any(one.role == "y_true" for one in own) else [*own, *seen[:1]]:
            if unscored := {key for key in one.spellings if classes.code_of[key] not in scored}:
                raise one.fault(unscored, f"has no probability column; {has}", fix)
    elif classes.positive not in scored and rows.roles.score_kind != "probability":
        raise DataError(f"The positive class {quoted(names[classes.positive])} has no scores; {has}. {fix}")


def _check_one_hot(rows: Rows, classes: Classes) -> None:
    """Columns named after the classes may spell out the true class, and would score perfectly."""
    true, predicted, scores = rows.labels("y_true"), rows.labels("y_pred"), rows.numbers("y_score")
    if "y_proba" not in rows.roles.guessed or not (true and predicted and scores) or scores.values.ndim < 2:
        return
    y = true.recoded(classes.code_of)
    is_truth = all(
        np.array_equal(scores.values[:, at], y == code) for at, code in enumerate(classes.scored_by(rows))
    )
    if is_truth and not np.array_equal(y, predicted.recoded(classes.code_of)):
        raise DataError(
            f"{rows.shown}: the columns {all_quoted(rows.roles.y_proba.values())} are named like "
            "probabilities, but only repeat the true class. Name the predictions in columns.y_pred, and "
            "any real probabilities in columns.y_proba."
        )


def _check_list_order(rows: Rows, classes: Classes) -> None:
    """Sorted order is only assumed, and Spark, for one, orders classes by how common they are."""
    labels, scores = rows.labels("y_pred"), rows.numbers("y_score")
    if not (labels and scores and rows.list_width()) or rows.size < _FEWEST_ROWS_TO_DOUBT:
        return
    some = np.arange(0, rows.size, max(1, rows.size // _ROWS_TO_CHECK_ORDER))
    lists, predicted = scores.values[some], labels.take(some).recoded(classes.code_of)
    clear = (predicted >= 0) & ((lists == lists.max(axis=1, keepdims=True)).sum(axis=1) == 1)
    pairs = set(zip(lists[clear].argmax(axis=1).tolist(), predicted[clear].tolist(), strict=True))
    class_at = dict(pairs)
    # An unusual threshold would give one position two classes, or two positions one.
    one_to_one = 1 < len(pairs) == len(class_at) == len(set(class_at.values()))
    if one_to_one and (moved := sorted((at, code) for at, code in pairs if at != code)):
        at, code = moved[0]
        raise DataError(
            f"{rows.shown}, column {quoted(rows.column('y_score'))}: rows whose highest score is number "
            f"{at + 1} in the list are predicted as {quoted(classes.names[code])}, so the lists are not in "
            f"sorted order ({all_quoted(classes.names)}). Give their order in `classes`."
        )
