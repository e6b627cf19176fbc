"""`labels` gives new names to a table's labels, and to the classes of its probability columns."""

from collections.abc import Sequence

from reportgen.config import Config
from reportgen.errors import ConfigError, DataError, Remedy
from reportgen.inputs.classes import Classes
from reportgen.inputs.columns.rows import Rows
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.inputs.spelling import in_order, label_key, loose_name, new_names


def rename_classes(rows: Rows) -> None:
    renames = new_names(rows.reading.labels)
    if not renames:
        return
    for role in ("y_true", "y_pred"):
        if labels := rows.labels(role):
            rows.values[role] = labels.renamed(renames)
    if rows.roles.y_proba:
        rows.roles.column_sets["y_proba"] = _renamed_columns(rows, renames)


def _renamed_columns(rows: Rows, renames: dict[str, str]) -> dict[str, str]:
    in_any_case = {loose_name(key): name for key, name in renames.items()}  # as a header's case is free
    columns: dict[str, str] = {}
    for spelling, column in rows.roles.y_proba.items():
        key = label_key(spelling)
        name = renames.get(key) or in_any_case.get(loose_name(key), spelling)
        if columns.setdefault(name, column) != column:
            raise DataError(
                f"{rows.shown}: `labels` makes the columns {quoted(columns[name])} and {quoted(column)} both "
                f"stand for {quoted(name)}. Probabilities are not added up: give each class its own name, or "
                "name only the labels, in columns.y_pred."
            )
    return columns


def check_renames(config: Config, tables: Sequence[Rows]) -> None:
    """Refuses two spellings of one label with different new names."""
    for rows in tables:
        renames = new_names(rows.reading.labels)
        for label, name in rows.reading.labels.items():
            if name is not None and label_key(renames.get(label_key(label), "")) != label_key(name):
                raise ConfigError(
                    f"{config.where('labels')}: {quoted(label)} is listed again in another spelling, with "
                    "another new name. Keep one."
                )


def check_order_of_renamed_lists(rows: Rows, classes: Classes) -> None:
    """A list is taken to be in sorted order, which could be that of the old names or of the new."""
    if not rows.list_width():
        return
    old_names = {label_key(name): key for key, name in new_names(rows.reading.labels).items()}
    as_written = [old_names.get(key, key) for key in classes.code_of]
    if as_written != in_order(as_written):
        new_name_of = dict(zip(as_written, classes.names, strict=True))
        likely = [new_name_of[old] for old in in_order(as_written)]
        raise DataError(
            f"{rows.shown}, column {quoted(rows.column('y_score'))}: the classes sort in another order once "
            "`labels` has renamed them, so the order of these lists is in doubt. Give it in `classes`; by "
            f"the old names it is {all_quoted(likely, 10)}.",
            needs_config=True,
        ).mended_by(Remedy("classes", likely, "the lists follow the old names"))
