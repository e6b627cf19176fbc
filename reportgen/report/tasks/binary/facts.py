"""What page 1 says of the positive class and the threshold."""

from collections.abc import Iterator

from reportgen.formatting import listed, number, percent
from reportgen.report.content.blocks import Fact
from reportgen.report.content.text import clipped
from reportgen.report.content.units import every_digit
from reportgen.results import DataSummary, StoredResults, TunedThreshold

_MOST_RULES = 2
_OUTCOMES = {
    "fp": "A false positive costs",
    "fn": "a false negative",
    "tp": "a true positive",
    "tn": "a true negative",
}


def describe_positive_class(data: DataSummary) -> str:
    if data.positive is None:
        return ""
    share = percent(data.class_shares.get(data.positive, 0))
    whole = "their weight" if data.weighted else "them"
    return f"The positive class, {clipped(data.positive, 60)}, is {share} of {whole}."


def decision_facts(results: StoredResults) -> Iterator[Fact]:
    if any(run.tuning for run in results.runs):
        yield from _tuned_thresholds(results)
    else:
        yield from _shared_threshold(results)
    yield from _costs(results)


def tuning_rule(results: StoredResults, tuning: TunedThreshold) -> str:
    """Such as 'on validation rows for the best F1, with recall ≥ 0.8'."""
    phrases = {key: definition.phrase for key, definition in results.definitions.items()}
    limits = [f"{phrases[key]} ≥ {every_digit(least)}" for key, least in tuning.min.items()]
    limits += [f"{phrases[key]} ≤ {every_digit(most)}" for key, most in tuning.max.items()]
    rows = "the test rows" if tuning.on_test_rows else "validation rows"
    best = "lowest" if results.definitions[tuning.metric].direction == "lower" else "best"
    rule = f"on {rows} for the {best} {phrases[tuning.metric]}"
    return f"{rule}, with {listed(limits)}" if limits else rule


def _tuned_thresholds(results: StoredResults) -> Iterator[Fact]:
    choices_by_rule: dict[str, list[str]] = {}
    for run in results.runs:
        if run.tuning and run.threshold is not None:
            threshold = min(every_digit(run.threshold), _short(run.threshold), key=len)
            choice = f"{threshold} for {clipped(run.name, 40)}"
            choices_by_rule.setdefault(tuning_rule(results, run.tuning), []).append(choice)
    sentences = [
        f"Tuned {rule}. That gives {listed(choices, 4)}." for rule, choices in choices_by_rule.items()
    ]
    if len(sentences) > _MOST_RULES:
        sentences[_MOST_RULES:] = ["Other runs are tuned by other rules."]
    yield "Threshold", " ".join(sentences)


def _short(threshold: float) -> str:
    rounded = float(f"{threshold:.5g}")
    return every_digit(threshold) if rounded == 1 else f"about {every_digit(rounded)}"


def costs_of_flagging(results: StoredResults) -> tuple[float, float]:
    """All of the baseline's rows, and none of them."""
    costs, positive = results.run(results.baseline).constant_costs, results.data.positive
    (of_none,) = (cost for name, cost in costs.items() if name != positive)
    return costs[positive or ""], of_none


def _costs(results: StoredResults) -> Iterator[Fact]:
    given = results.provenance.settings.get("error_costs")
    if not isinstance(given, dict):
        return
    costs = {"fp": 1.0, "fn": 1.0} | given
    each = [
        f"{words} {every_digit(cost)}"
        for key, words in _OUTCOMES.items()
        if isinstance(cost := costs.get(key), float)
    ]
    of_all, of_none = costs_of_flagging(results)
    rows = "row" if results.data.paired else "row of the baseline's"
    yield (
        "Costs",
        f"{listed(each)}. Flagging every {rows} would cost {number(of_all)} a row, and flagging none "
        f"{number(of_none)}.{_costs_of_runs(results)}",
    )


def _costs_of_runs(results: StoredResults) -> str:
    if results.primary_metric == "expected_cost":  # the ranking has them
        return ""
    costs = {
        run.name: cost for run in results.runs if (cost := run.metrics["expected_cost"].value) is not None
    }
    cheapest_first = [
        f"{number(costs[name])} for {clipped(name, 40)}" for name in sorted(costs, key=costs.__getitem__)
    ]
    return f" The expected cost is {listed(cheapest_first, 4)}." if costs else ""


def _shared_threshold(results: StoredResults) -> Iterator[Fact]:
    threshold = results.runs[0].threshold
    if threshold is None or any(run.threshold != threshold for run in results.runs):
        return
    # Logits meet the threshold only after they become probabilities.
    scale = "score" if any(run.score_kind == "raw" for run in results.runs) else "probability"
    yield "Threshold", f"A {scale} of {every_digit(threshold)} or more counts as positive."
