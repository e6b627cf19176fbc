"""Where `{name}` may stand in an entry of `runs`, and what makes the entry a pattern for several runs."""

import re
from collections.abc import Iterator

from reportgen.config.settings import Run

NAME = "{name}"
WILDCARD = re.compile(r"[*?\[]")
_PREDICTION_ROLES = ("y_pred", "y_score", "y_proba", "y_quantiles")


def path_pattern(run: Run) -> str | None:
    return next((path for path in (run.predictions or "", *run.repeats) if NAME in path), None)


def where_pattern(run: Run) -> tuple[str, str] | None:
    """The column, and the value that has `{name}`."""
    entries = ((column, value) for column, values in run.where.items() for value in values or ())
    return next(((column, value) for column, value in entries if NAME in value), None)


def column_patterns(run: Run) -> Iterator[tuple[str, str]]:
    """Each role, and its column that has `{name}`."""
    for role in _PREDICTION_ROLES:
        named = getattr(run.columns, role)
        for column in named.values() if isinstance(named, dict) else [named or ""]:
            if NAME in column:
                yield role, column


def says_what_to_match(run: Run) -> bool:
    if run.mlflow:
        return run.mlflow.run_id is None
    return bool(path_pattern(run) or where_pattern(run) or any(column_patterns(run)))


def has_glob_of_repeats(run: Run) -> bool:
    """In a list of several, each glob is one training in parts."""
    return len(run.repeats) == 1 and WILDCARD.search(run.repeats[0]) is not None
