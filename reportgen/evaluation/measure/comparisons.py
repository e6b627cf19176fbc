"""Differences to adjusted comparisons with a verdict."""

from collections.abc import Iterable, Mapping

from reportgen.evaluation.measure.scope import Assessment
from reportgen.inference.influence import Pair
from reportgen.inference.multiplicity import holm
from reportgen.metrics.metric import Metric
from reportgen.results import Comparison, Verdict


def gain(difference: float, metric: Metric) -> float:
    """A difference on the scale where more is better."""
    return difference if metric.direction == "higher" else -difference


def gain_interval(low: float, high: float, metric: Metric) -> tuple[float, float]:
    return (low, high) if metric.direction == "higher" else (-high, -low)


def compare_family(
    metric: Metric,
    scopes: Mapping[str | None, Assessment],
    pairs: Iterable[Pair],
    level: float,
    unseen: int = 0,
) -> list[Comparison]:
    """The pairs in every scope, keyed by slice, adjusted as one family with `unseen` further tests."""
    members = [
        (label, pair, assessment)
        for pair in pairs
        for label, assessment in scopes.items()
        if pair in assessment.differences
    ]
    p_values = [assessment.differences[pair].p_value() for _, pair, assessment in members]
    family = sum(p is not None for p in p_values) + unseen
    comparisons = []
    for (label, pair, assessment), p, adjusted in zip(members, p_values, holm(p_values, unseen), strict=True):
        difference = assessment.differences[pair]
        low, high = difference.interval(level) or (None, None)
        verdict: Verdict = "inconclusive"
        note = None
        # The interval also has a say: it spans zero when the folds and the pooled rows disagree.
        # And what bins alone could have caused is no difference.
        slack = sum(assessment.estimates[run].error_bound or 0.0 for run in pair)
        if adjusted is not None and low is not None and high is not None and (low > slack or high < -slack):
            if adjusted < 1 - level:
                verdict = "better" if gain(difference.value, metric) > 0 else "worse"
            elif family > 1:
                note = f"not after allowing for {family:,} comparisons"
        method = difference.method
        if pair in assessment.fallback_reasons:
            method += f", on the rows because {assessment.fallback_reasons[pair]}"
        comparisons.append(
            Comparison(
                run=pair[0],
                against=pair[1],
                metric=metric.key,
                slice=label,
                difference=difference.value,
                low=low,
                high=high,
                p_value=p,
                p_adjusted=adjusted,
                family=family,
                method=method,
                verdict=verdict,
                note=note,
            )
        )
    return comparisons
