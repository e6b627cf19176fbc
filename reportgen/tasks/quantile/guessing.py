"""How `compare` and `init` recognise quantiles."""

from typing import Any

from reportgen.formatting import listed
from reportgen.inputs.guessing.preview import Preview
from reportgen.inputs.guessing.task_guessing import TaskGuessing
from reportgen.inputs.problems import quoted
from reportgen.inputs.spelling import label_key
from reportgen.inputs.tables.table import Table
from reportgen.tasks.quantile.levels import plainly_named


def _recognise(files: Preview) -> str | None:
    if files.given.columns.y_quantiles:
        return "columns.y_quantiles is given"
    if files.given.classes or files.given.positive is not None:
        return None
    are_amounts = files.true.is_continuous or (files.true.is_numeric and len(files.true.keys) > 2)
    if are_amounts and all(_has_quantiles_alone(files, table) for table in files.tables):
        return "the columns are named like quantiles"
    return None


def _has_quantiles_alone(files: Preview, table: Table) -> bool:
    """Beside a plain prediction they may be features, and 0.1 or p90 may name a class."""
    named = plainly_named(table.names)
    if not named or files.roles_in(table).has("y_pred"):
        return False
    as_written, as_percents = set(map(label_key, named)), {f"{float(level) * 100:g}" for level in named}
    return not files.true.labels or not (files.true.keys <= as_written or files.true.keys <= as_percents)


def _complete(files: Preview, settings: dict[str, Any]) -> list[str]:
    by_run = [plainly_named(table.names) for table in files.tables]
    if files.given.columns.y_quantiles or not all(by_run):
        return []
    first = by_run[0]
    settings["columns"] = {**(settings.get("columns") or {}), "y_quantiles": first}
    for run, own in zip(settings["runs"], by_run, strict=True):
        if own != first:
            run["columns"] = {"y_quantiles": own, **run.get("columns", {})}
    levels = listed([f"{quoted(column)} as {level}" for level, column in first.items()])
    return [f"The levels of the quantiles were inferred: {levels}."]


GUESSING = TaskGuessing(
    recognise=_recognise, complete=_complete, starter_gate="{metric: coverage_bias, max: 0.05}"
)
