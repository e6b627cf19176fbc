"""A run for each column of predictions, in a wide file."""

from reportgen.config.patterns import NAME, column_patterns
from reportgen.inputs.columns.header import Header, all_columns, named_columns
from reportgen.inputs.columns.layouts import COMMON, names_of
from reportgen.inputs.columns.opening import Opener
from reportgen.inputs.patterns.entry import Entry, Matches, name_in
from reportgen.inputs.spelling import loose_name


def runs_of_columns(entry: Entry, opener: Opener) -> Matches:
    table = entry.first_table(opener)
    (role, pattern), *others = column_patterns(entry.run)
    taken = _with_other_uses(entry, opener, Header(table), matches_any=pattern == NAME)
    fields = table.fields if "." in pattern else ()
    free = [column for column in (*Header(table).free, *fields) if loose_name(column) not in taken]
    column_of = {name: column for column in free if (name := name_in(column, pattern))}
    if not column_of and role == "y_proba":  # then it is a prefix, before the classes
        column_of = {name: column for column in free if (name := name_in(column, pattern, rest=".+"))}
    # With y_pred "{name}" and y_score "{name}_score", a_score is a's and no run of its own.
    of_a_match = {loose_name(other.replace(NAME, name)) for name in column_of for _, other in others}
    names = [name for name, column in column_of.items() if loose_name(column) not in of_a_match]
    if not names:
        raise entry.fault(
            ("columns", role),
            f"no column of {table.shown} matches {pattern!r} and has no other use. Its columns are "
            f"{all_columns(table.names)}.",
        )
    return Matches(entry.runs_named(names))


def _with_other_uses(entry: Entry, opener: Opener, header: Header, *, matches_any: bool) -> set[str]:
    """As loose names. A column of true values that became a run would be a perfect one."""
    settings = entry.config.settings
    reading = settings.reading_for(entry.run)
    layout = names_of(reading.layout, header.table.names)
    names = ["id", "y_true", *layout.id, *layout.y_true, *layout.resamples, *reading.where]
    names += [*named_columns(reading), *(one.column for one in settings.slices)]
    for run in settings.runs:
        if run.name and run.predictions == entry.run.predictions:
            names += named_columns(settings.reading_for(run))
    if not reading.columns.y_true:
        names += COMMON.y_true
    if matches_any:
        names += header.possible_ids()
        if settings.truth and settings.truth != entry.run.predictions:
            names += opener.table(settings.truth, settings).names
    return set(map(loose_name, names))
