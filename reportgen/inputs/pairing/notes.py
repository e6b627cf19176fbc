"""Sentences on what was inferred rather than told."""

from collections.abc import Iterator, Sequence

from reportgen.config import Settings
from reportgen.formatting import listed
from reportgen.inputs.classes import Classes
from reportgen.inputs.columns.roles import slice_role
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import label_key, loose_name
from reportgen.inputs.tables.row_filter import described


def notes_on(tables: Sequence[Rows], settings: Settings, classes: Classes) -> list[str]:
    """What holds for several tables is said once."""
    files_by_clause: dict[str, list[str]] = {}
    for rows in tables:
        for clause in _clauses(rows, settings, classes):
            files = files_by_clause.setdefault(clause, [])
            if rows.shown not in files:
                files.append(rows.shown)
    notes = list(dict.fromkeys(note for rows in tables for note in rows.table.notes))
    notes += [f"In {listed(files, 3)}, {clause}." for clause, files in files_by_clause.items()]
    return notes


def _clauses(rows: Rows, settings: Settings, classes: Classes) -> Iterator[str]:
    roles = rows.roles
    # A run's own `where` mostly picks its model, and would add a sentence for each run.
    shared = set(map(loose_name, settings.where))
    if where := {name: values for name, values in rows.table.where.items() if loose_name(name) in shared}:
        yield f"only the rows with {described(where)} were read"
    if renames := [f"{quoted(old)} as {quoted(new)}" for old, new in rows.reading.labels.items() if new]:
        yield f"`labels` read {listed(renames, 3)}"
    if roles.recognised:
        yield f"the columns were read in the {roles.recognised} layout"
    guesses = [
        f"{quoted(column)} as {role}" for role, column in roles.described().items() if role in roles.guessed
    ]
    if guesses:
        yield f"these roles were inferred: {listed(guesses)}"
    if rows.list_width() and not settings.classes:
        order = all_quoted(classes.names)
        yield f"each list of scores was taken to be in the order {order}; `classes` sets another"
    for name, column in roles.slices.items():
        if (labels := rows.labels(slice_role(name))) and (twins := _lookalikes(labels.spellings)):
            yield f"{all_quoted(twins)} in {quoted(column)} look alike, but are separate slices"


def _lookalikes(spellings: Sequence[str]) -> list[str]:
    """The first few that differ only in letter case or punctuation, such as EU and eu."""
    alike: dict[str, dict[str, str]] = {}
    for spelling in sorted(spellings):
        alike.setdefault(loose_name(spelling).rstrip("."), {}).setdefault(label_key(spelling), spelling)
    return next((list(group.values()) for group in alike.values() if len(group) > 1), [])
