"""Which keys a user may have meant by a name that is none, such as scikit-learn's."""

from collections.abc import Mapping
from difflib import get_close_matches

from reportgen.formatting import alternatives
from reportgen.metrics.metric import ALIASES, Metric

_NEGATED = "neg_"  # how scikit-learn's scorers turn a loss into something to maximise


def bare_name(name: str) -> str:
    """`sklearn.metrics.f1_score(average="macro")` is f1_score, and `neg_log_loss` is log_loss."""
    function = name.partition("(")[0].rpartition(".")[2]
    return function.strip().lower().removeprefix(_NEGATED)


def did_you_mean(name: str, metrics: Mapping[str, Metric]) -> str:
    """A question with a space before it, or nothing if no key is near."""
    keys = _keys_meant_by(name, metrics)
    if not keys:
        return ""
    question = f" Did you mean {alternatives(keys)}?"
    if name.lower().startswith(_NEGATED):  # a gate that kept its negative limit would always pass
        return f"{question} Values are not negated here, so lower is better."
    return question


def _sklearn_names(metric: Metric) -> set[str]:
    """Its function's name, and its scorer's, which is mostly that without the last word."""
    if metric.sklearn is None:
        return set()
    function = bare_name(metric.sklearn)
    return {function, function.removesuffix("_score").removesuffix("_loss"), metric.scorer or function}


def _keys_meant_by(name: str, metrics: Mapping[str, Metric]) -> list[str]:
    """Those that scikit-learn has under that name, or else the nearest in spelling."""
    bare = bare_name(name)
    key = ALIASES.get(bare, bare)
    named = [metric for metric in metrics.values() if bare in _sklearn_names(metric)]
    if same_call := [metric.key for metric in named if metric.sklearn == name.replace("'", '"')]:
        return same_call
    if key in metrics:
        return [key]
    without_arguments = [metric for metric in named if "(" not in (metric.sklearn or "")]
    return [metric.key for metric in without_arguments or named] or get_close_matches(key, metrics, n=2)
