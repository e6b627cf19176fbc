"""Tells class names that are sets of labels, such as news|sport, from names that merely hold a separator."""

from collections.abc import Sequence

_SEPARATORS = "|;,+"
_LIST_MARKS = "[](){}'\" "


def sets_of_labels(classes: Sequence[str]) -> list[str]:
    """The classes that combine labels, or none."""
    return max((_sets(classes, separator) for separator in _SEPARATORS), key=len)


def _sets(classes: Sequence[str], separator: str) -> list[str]:
    parts = {name: _parts(name, separator) for name in classes}
    joined = {name: own for name, own in parts.items() if len(own) > 1}
    if separator == "," and all(name.endswith(",5") for name in joined):  # half stars, with a decimal comma
        return []
    alone = {own[0] for own in parts.values() if len(own) == 1}
    of_other_classes = [name for name, own in joined.items() if alone.issuperset(own)]
    if of_other_classes and 2 * len(of_other_classes) >= len(joined):
        return of_other_classes
    # In a path such as animal|cat each part keeps its place, and in a grade such as 3+3 a part can repeat.
    if any(len(set(own)) < len(own) for own in joined.values()):
        return []
    first_parts = {own[0] for own in parts.values() if own}
    mixed = [name for name, own in joined.items() if first_parts.intersection(own[1:])]
    return mixed if len(mixed) > 1 and 3 * len(mixed) >= len(joined) else []


def _parts(name: str, separator: str) -> list[str]:
    parts = [part.strip(_LIST_MARKS) for part in name.split(separator)]
    return [part for part in parts if part]
