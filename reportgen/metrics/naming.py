"""Which keys a user may have meant by a name that is none, such as scikit-learn's."""

from collections.abc import Mapping
from difflib import get_close_matches

from reportgen.metrics.metric import ALIASES, Metric


def bare_name(name: str) -> str:
    """`sklearn.metrics.f1_score(average="macro")` is f1_score, and `neg_log_loss` is log_loss."""
    function = name.partition("(")[0].rpartition(".")[2]
    return function.strip().lower().removeprefix("neg_")


def _sklearn_names(metric: Metric) -> set[str]:
    """Its function's name, and its scorer's, which is mostly that without the last word."""
    if metric.sklearn is None:
        return set()
    function = bare_name(metric.sklearn)
    return {function, metric.scorer or function.removesuffix("_score").removesuffix("_loss")}


def keys_meant_by(name: str, metrics: Mapping[str, Metric]) -> list[str]:
    """Those that scikit-learn has under that name, or else the nearest in spelling."""
    bare = bare_name(name)
    key = ALIASES.get(bare, bare)
    if key in metrics:
        return [key]
    named = [metric for metric in metrics.values() if bare in _sklearn_names(metric)]
    without_arguments = [metric for metric in named if metric.sklearn == bare_name(metric.sklearn or "")]
    return [metric.key for metric in without_arguments or named] or get_close_matches(key, metrics, n=2)
