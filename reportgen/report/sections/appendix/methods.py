"""How the intervals and the tests were made."""

from collections import defaultdict
from collections.abc import Sequence

from reportgen.formatting import listed
from reportgen.report.content.blocks import Facts
from reportgen.report.content.text import capital, sentence
from reportgen.report.content.view import ResultsView
from reportgen.results import Definition


def methods(view: ResultsView, metrics: Sequence[Definition]) -> Facts:
    items = [("Intervals", _intervals(view, metrics)), ("No interval", _why_no_interval(metrics))]
    if tests := _tests(view):
        verdicts = (
            f"Better or worse means an adjusted p below {1 - view.results.confidence_level:.3g}. "
            "Holm's method adjusts across the runs within each metric, and for slices across runs and "
            "slices together."
        )
        items += [("Tests", tests), ("Verdicts", verdicts)]
    items.append(("Bins", _error_bounds(view)))
    return Facts("Methods", [(label, text) for label, text in items if text])


def _account_of(metrics_by_method: dict[str, list[str]]) -> str:
    """Names the metrics of each method but the commonest, which takes the rest."""
    *rarer, commonest = sorted(metrics_by_method, key=lambda method: len(metrics_by_method[method]))
    if not rarer:
        return f"{capital(commonest)}."
    sentences = [f"{capital(method)}, for {listed(metrics_by_method[method], 12)}." for method in rarer]
    return " ".join([*sentences, f"{capital(commonest)}, for the others."])


def _intervals(view: ResultsView, metrics: Sequence[Definition]) -> str:
    metrics_by_method = defaultdict(list)
    for metric in metrics:
        if metric.interval:
            metrics_by_method[metric.interval].append(metric.phrase)
    if not metrics_by_method:
        return ""
    allowed_for = []
    if view.results.data.weighted:
        allowed_for.append("the sampling weights")
    if view.results.data.groups:
        allowed_for.append("the groups (cluster-robust)")
    if any(run.repeats for run in view.runs):
        allowed_for.append("the spread over retrainings")
    text = f"All are {view.level}, and not adjusted for multiple comparisons."
    if allowed_for:
        text += f" They allow for {listed(allowed_for)}."
    return f"{text} {_account_of(metrics_by_method)}"


def _error_bounds(view: ResultsView) -> str:
    tables = [run.metrics for run in view.runs]
    tables += [one.metrics for run in view.runs for one in run.classes]
    tables += [one.metrics for run in view.runs for one in run.slices]
    bounds = [one.error_bound for table in tables for one in table.values() if one.error_bound is not None]
    if not bounds:
        return ""
    return (
        "The rows were not held in memory, so ranks come from bins where there are many distinct values. "
        f"No value is further than {max(bounds):.2g} from the exact one; results.json has each `error_bound`."
    )


def _why_no_interval(metrics: Sequence[Definition]) -> str:
    metrics_by_reason = defaultdict(list)
    for metric in metrics:
        if metric.no_interval:
            metrics_by_reason[metric.no_interval].append(metric.phrase)
    return " ".join(f"{capital(listed(names))}: {sentence(why)}" for why, names in metrics_by_reason.items())


def _tests(view: ResultsView) -> str:
    """Runs can differ in their tests, as when only one of them has retrainings."""
    runs_by_account = defaultdict(list)
    for run in view.challengers:
        metrics_by_method = defaultdict(list)
        for metric in view.results.definitions.values():
            comparison = view.comparison(run, metric.key)
            if comparison and comparison.p_value is not None:
                metrics_by_method[comparison.method].append(metric.phrase)
        if metrics_by_method:
            runs_by_account[_account_of(metrics_by_method)].append(run.name)
    if len(runs_by_account) == 1:
        return next(iter(runs_by_account))
    return " ".join(f"Of {listed(runs)}: {account}" for account, runs in runs_by_account.items())
