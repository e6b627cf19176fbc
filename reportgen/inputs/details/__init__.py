"""What the user tells of a run apart from its predictions: parameters, training curves, importances."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from pydantic import JsonValue

from reportgen.arrays import Floats
from reportgen.config import Config, Read, Run
from reportgen.config.document import from_object, read_bytes, read_yaml
from reportgen.config.values import as_parameter
from reportgen.errors import ConfigError, DataError
from reportgen.inputs.limits import LARGEST_NUMBER
from reportgen.inputs.problems import Problems, all_quoted, quoted
from reportgen.inputs.sources.files import describe
from reportgen.inputs.sources.training_curves import training_curve
from reportgen.inputs.spelling import as_number, folded
from reportgen.inputs.tables.table import read_small_table
from reportgen.results import Importance, Line, RunDetails, Source

SmallTable = Mapping[str, list[str] | Floats]

_TOP_FEATURES = 20
_STEPS = ("step", "global_step", "iteration", "iter", "round", "epoch", "steps", "iterations", "epochs")
_FEATURES = ("feature", "feature_name", "features", "variable", "term", "name")
_IMPORTANCES = ("importance", "importances", "importances_mean", "coefficient", "coef", "estimate", "gain")


def read_details(config: Config, run: Run) -> tuple[RunDetails, tuple[Source, ...]]:
    """The run's details, and the files that they came from."""
    sources, problems, found = [], Problems(), dict[str, object]()
    # The other `read` options describe the predictions file, which another tool has often written.
    read = Read(encoding=config.settings.reading_for(run).read.encoding)

    def table(path: str, role: str) -> SmallTable:
        columns = read_small_table(config.resolve(path), path, read)
        sources.append(describe(config.resolve(path), path, role))
        return columns

    with problems.gathered():
        if isinstance(run.params, str):
            sources.append(describe(config.resolve(run.params), run.params, "params"))
            found["params"] = _flat(_params_in(config.resolve(run.params)), run.params)
        elif run.params:
            found["params"] = _flat(
                run.params, config.where("runs", config.settings.runs.index(run), "params")
            )
    with problems.gathered():
        if path := run.training_log:
            found["training_log"] = _training_log(table(path, "training_log"), path)
    with problems.gathered():
        if path := run.interpretability.importances if run.interpretability else None:
            found["importances"] = _importances(table(path, "importances"), path)
    problems.check()
    return RunDetails.model_validate(found), tuple(sources)


def _params_in(file: Path) -> dict[str, JsonValue]:
    if file.suffix.lower() == ".json":
        try:
            document = from_object(json.loads(read_bytes(file)), file)
        except ConfigError:
            raise
        except (ValueError, RecursionError) as error:
            raise DataError(f"{file}: not valid JSON ({error}). Correct it.") from None
    else:
        document = read_yaml(file)  # tags such as !!python/tuple are passed over, and never acted on
    if document.repeated_keys:
        raise DataError(*document.repeated_keys)
    params = as_parameter({} if document.data is None else document.data)
    if not isinstance(params, dict):
        raise DataError(f"{file}: holds no parameters. Write them as keys with values, such as `depth: 3`.")
    return params


def _leaves(params: Mapping[str, JsonValue], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    for key, value in params.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _flat(params: Mapping[str, JsonValue], where: str) -> dict[str, JsonValue]:
    leaves = list(_leaves(params))
    if twice := [key for key, count in Counter(key for key, _ in leaves).items() if count > 1]:
        raise ConfigError(f"{where}: {all_quoted(twice)} is given both nested and with dots. Keep one.")
    return dict(leaves)


def _named(table: SmallTable, names: tuple[str, ...]) -> str | None:
    columns = {folded(column): column for column in table}
    return next((columns[name] for name in names if name in columns), None)


def _numbers(table: SmallTable, column: str, shown: str) -> Floats:
    cells = table[column]
    if isinstance(cells, list):
        row = next((row for row, cell in enumerate(cells) if cell and as_number(cell.strip()) is None), 0)
        raise DataError(
            f"{shown}, row {row + 1}, column {quoted(column)}: {quoted(cells[row])} is not a number. "
            "Correct it."
        )
    return cells


def _is_words(cells: list[str] | Floats) -> bool:
    """Text throughout, unlike a column of numbers with a faulty cell."""
    return isinstance(cells, list) and all(as_number(cell.strip()) is None for cell in cells)


def _counts_up(cells: list[str] | Floats) -> bool:
    return not isinstance(cells, list) and bool(
        np.all(cells == np.round(cells)) and np.all(cells[1:] > cells[:-1])
    )


def _training_log(table: SmallTable, shown: str) -> dict[str, Line]:
    first = next(iter(table))
    step = _named(table, _STEPS) or first
    if folded(step) not in _STEPS and not _counts_up(table[first]):
        raise DataError(f"{shown}: has no step column among {all_quoted(table)}. Name one `step` or `epoch`.")
    steps = _numbers(table, step, shown)
    words = [column for column, cells in table.items() if _is_words(cells)]
    for column in words:
        kinds, pairs = set(table[column]), set(zip(steps, table[column], strict=True))
        if len(kinds) < len(steps) and len(pairs) > len(set(steps)):  # unlike a timestamp, its values recur
            raise DataError(
                f"{shown}: a step has several rows, told apart by {quoted(column)}. "
                "Give each series its own column."
            )
    series = [
        name for name in table if name.strip() and name not in (step, *words) and folded(name) not in _STEPS
    ]
    curves = {name: training_curve(steps, _numbers(table, name, shown)) for name in series}
    if not any(curve.x for curve in curves.values()):
        raise DataError(f"{shown}: has no numbers beside {quoted(step)}. Add a column for each series.")
    return {name: curve for name, curve in curves.items() if curve.x}


def _importances(table: SmallTable, shown: str) -> list[Importance]:
    words = [column for column, cells in table.items() if isinstance(cells, list)]
    feature = _named(table, _FEATURES) or next(iter(table if len(table) == 2 and not words else words), None)
    others = [
        column for column in table if column != feature and column.strip() and not _is_words(table[column])
    ]
    column = _named(table, _IMPORTANCES) or (others[0] if len(others) == 1 else None)
    if feature is None or column is None or feature == column:
        raise DataError(
            f"{shown}: cannot tell the features and their importances among {all_quoted(table)}. "
            "Name the two columns `feature` and `importance`."
        )
    values = _numbers(table, column, shown)
    if len(faulty := np.flatnonzero(~(np.abs(values) <= LARGEST_NUMBER))):
        raise DataError(
            f"{shown}, row {faulty[0] + 1}, column {quoted(column)}: the importance is missing or infinite. "
            "Give a number, or remove the row."
        )
    names = [name if isinstance(name, str) else f"{name:.15g}" for name in table[feature]]
    top = np.argsort(-np.abs(values), kind="stable")[:_TOP_FEATURES]
    return [Importance(feature=names[row], importance=values[row]) for row in top]
