"""The most important features, from a table of features and their importances."""

import numpy as np

from reportgen.errors import DataError
from reportgen.inputs.details.small_table import SmallTable
from reportgen.inputs.limits import LARGEST_NUMBER
from reportgen.inputs.problems import all_quoted, quoted
from reportgen.results import Importance

_TOP_FEATURES = 20
_FEATURES = ("feature", "feature_name", "features", "variable", "term", "name")
_IMPORTANCES = ("importance", "importances", "importances_mean", "coefficient", "coef", "estimate", "gain")


def top_importances(table: SmallTable) -> list[Importance]:
    feature_name = _feature_column(table)
    importance_name = _importance_column(table, feature_name)
    if feature_name is None or importance_name is None or feature_name == importance_name:
        raise DataError(
            f"{table.shown}: cannot tell the features and their importances among {all_quoted(table.names)}. "
            "Name the two columns `feature` and `importance`."
        )
    values = table.require_numbers(importance_name)
    is_usable = np.abs(values) <= LARGEST_NUMBER
    if not is_usable.all():
        raise DataError(
            f"{table.shown}, row {is_usable.argmin() + 1}, column {quoted(importance_name)}: the importance "
            "is missing or infinite. Give a number, or remove the row."
        )
    if feature_name in table.texts:
        features = table.texts[feature_name]
    else:
        features = [f"{number:.15g}" for number in table.numbers[feature_name]]
    top = np.argsort(-np.abs(values), kind="stable")[:_TOP_FEATURES]
    return [Importance(feature=features[row], importance=values[row]) for row in top]


def _feature_column(table: SmallTable) -> str | None:
    """The one so named, or the first with text, or the first of two."""
    if named := table.find(_FEATURES):
        return named
    if table.texts:
        return next(iter(table.texts))
    return table.names[0] if len(table.names) == 2 else None


def _importance_column(table: SmallTable, feature_name: str | None) -> str | None:
    """The one so named, or the only other that has a name and numbers."""
    if named := table.find(_IMPORTANCES):
        return named
    others = [name for name in table.names if name and name != feature_name and not table.holds_words(name)]
    return others[0] if len(others) == 1 else None
