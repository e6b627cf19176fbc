"""Notices labels that are joined by another separator than the one that they were split at."""

from collections.abc import Collection

_SEPARATORS = (";", ",", "+", " ")


def likely_separator(labels: Collection[str]) -> tuple[str, str] | None:
    """A separator and a label that has it, if most such labels are made of labels that also stand alone."""
    for separator in _SEPARATORS:
        joined = [label for label in labels if separator in label]
        alone = set(labels).difference(joined)
        combinations = [label for label in joined if alone.issuperset(_parts(label, separator))]
        if combinations and 2 * len(combinations) >= len(joined):
            return separator, combinations[0]
    return None


def _parts(label: str, separator: str) -> list[str]:
    return [part.strip() for part in label.split(separator)]
