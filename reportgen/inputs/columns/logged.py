"""How a run folder's table is read: as it was logged, unless the config says otherwise."""

from reportgen.config import Columns, Reading
from reportgen.inputs.columns.header import Header
from reportgen.inputs.columns.layouts import DEFAULT_PREFIX
from reportgen.inputs.columns.roles import is_prediction
from reportgen.inputs.problems import quoted
from reportgen.inputs.sources.run_folders import Manifest
from reportgen.inputs.spelling import loose_name
from reportgen.inputs.tables.table import Table

_LOGGED_ROLES = ("id", "y_true", "y_pred", "y_score")  # each is stored under its own name


def logged_reading(manifest: Manifest, table: Table, reading: Reading, top_level: Reading) -> Reading:
    """It adds a note to the table wherever the config and the folder disagree."""
    notes = []
    columns = reading.columns
    for role in _LOGGED_ROLES:
        name = getattr(columns, role)
        is_for_all_files = isinstance(name, str) and name == getattr(top_level.columns, role)
        if is_for_all_files and role in table.names and Header(table).named(name) is None:
            columns = columns.model_copy(update={role: None})
            notes.append(f"A run folder with no column {quoted(name)} was read with its logged {role}.")
    score_kind = reading.score_kind
    # Named, so that none of the other logged columns is ever guessed to be a prediction.
    if not any(name and is_prediction(role) for role, name in columns):
        columns = columns.model_copy(update=_prediction_columns(manifest, score_kind))
    logged_kind = manifest.score_kind if _reads_logged_scores(columns) else None
    if logged_kind and score_kind and score_kind != logged_kind:
        notes.append(
            f"Scores that were logged as {logged_kind} were read as {score_kind}, as score_kind says."
        )
    table.score_is_margin = isinstance(columns.y_proba, dict) and [*columns.y_proba.values()] == ["y_score"]
    table.notes = tuple(dict.fromkeys([*table.notes, *notes]))
    return reading.model_copy(update={"columns": columns, "score_kind": score_kind or logged_kind})


def _reads_logged_scores(columns: Columns) -> bool:
    """The config may name one of the other logged columns, whose kind is its own."""
    named = columns.y_proba or columns.y_score or "y_score"
    names = named.values() if isinstance(named, dict) else [named]
    return all(loose_name(name) == "y_score" or loose_name(name).startswith(DEFAULT_PREFIX) for name in names)


def _prediction_columns(manifest: Manifest, score_kind: str | None) -> dict[str, str | dict[str, str]]:
    columns = {role: name for role, name in manifest.predictions.items() if is_prediction(role)}
    is_of_one_class = "confidence" not in (score_kind, manifest.score_kind)
    if manifest.positive and is_of_one_class and "y_score" in columns:
        # Tied to its class, so that a config with the other positive class does not turn it upside down.
        columns["y_proba"] = {manifest.positive: str(columns.pop("y_score"))}
    return columns
