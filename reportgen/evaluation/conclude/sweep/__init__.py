"""Which parameters of a sweep seem to matter."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median
from typing import get_args

from reportgen.evaluation.conclude.sweep.effects import effect_test
from reportgen.evaluation.conclude.sweep.parameters import Parameter, varied_parameters
from reportgen.evaluation.measure.comparisons import compare_family
from reportgen.evaluation.measure.scope import Scope
from reportgen.evaluation.plan import Plan
from reportgen.inference.multiplicity import holm
from reportgen.results import Estimate, merit
from reportgen.results.sweep import MANY_RUNS, Effect, ParameterGroup, Sweep, SweptParameter

_FEWEST_RANGES, _MOST_RANGES = 3, 5
_RUNS_IN_A_RANGE = 6


def study_sweep(whole: Scope, estimates: Mapping[str, Estimate]) -> Sweep | None:
    """From each run's estimate of the primary metric. None with few runs, or if no parameter varied."""
    plan = whole.plan
    direction = plan.primary.direction
    merits = {run: merit(e.value, direction) for run, e in estimates.items() if e.value is not None}
    if len(merits) < MANY_RUNS:
        return None
    params = {run.name: run.details.params for run in plan.dataset.runs if run.name in merits}
    parameters, passed_over = varied_parameters(params, plan.baseline)
    if not parameters:
        return None
    tests = [
        effect_test(one, [other for other in parameters if other is not one], merits) for one in parameters
    ]
    given_others = holm([test.p_given_others for test in tests])
    alone = holm([test.p_alone for test in tests])

    def is_clear(p: float | None) -> bool:
        return p is not None and p < 1 - plan.level

    swept = []
    for parameter, test, p_adjusted, p_alone in zip(parameters, tests, given_others, alone, strict=True):
        best, worst = _best_and_worst(parameter, merits)
        effect: Effect = "untested" if p_adjusted is None else "not_shown"
        if is_clear(p_adjusted):
            effect = "matters" if _typical_runs_differ(whole, best, worst) else "slight"
        elif is_clear(p_alone) and not is_clear(test.p_given_others):
            effect = "confounded"
        swept.append(
            SweptParameter(
                name=parameter.name,
                numbers=parameter.numbers,
                categories=parameter.categories,
                effect=effect,
                p_adjusted=p_adjusted,
                confounded_with=test.closest_rival if effect == "confounded" else None,
                best=_stored(plan, best, merits),
                worst=_stored(plan, worst, merits),
            )
        )
    swept.sort(key=lambda one: (get_args(Effect).index(one.effect), one.p_adjusted or 0.0))
    return Sweep(parameters=swept, passed_over=passed_over)


def _groups(parameter: Parameter) -> list[list[str]]:
    """The runs of each value or, where numbers are many, of ranges that hold about as many runs each."""
    numbers = sorted(parameter.numbers.values())
    ranges = min(max(len(numbers) // _RUNS_IN_A_RANGE, _FEWEST_RANGES), _MOST_RANGES)
    is_cut = len(set(numbers)) > _MOST_RANGES
    groups: dict[float | str, list[str]] = defaultdict(list)
    for run, value in parameter.numbers.items():
        groups[numbers.index(value) * ranges // len(numbers) if is_cut else value].append(run)
    for run, category in parameter.categories.items():
        groups[category].append(run)
    return list(groups.values())


def _best_and_worst(parameter: Parameter, merits: Mapping[str, float]) -> tuple[list[str], list[str]]:
    """The two groups by their medians, each with its runs in order. Lone runs count only for want of more."""
    groups = [sorted(runs, key=merits.__getitem__) for runs in _groups(parameter)]
    of_several_runs = [runs for runs in groups if len(runs) > 1]
    if len(of_several_runs) > 1:
        groups = of_several_runs
    groups.sort(key=lambda runs: median(merits[run] for run in runs))
    return groups[-1], groups[0]


def _typical_runs_differ(whole: Scope, best: list[str], worst: list[str]) -> bool:
    """All runs share the luck of the test rows, which can put them in a smooth order that means nothing."""
    pair = best[len(best) // 2], worst[(len(worst) - 1) // 2]
    plan = whole.plan
    assessed = whole.assess({plan.primary: [pair]})[plan.primary.key]
    comparisons = compare_family(plan.primary, {None: assessed}, [pair], plan.level)
    return any(comparison.verdict == "better" for comparison in comparisons)


def _stored(plan: Plan, runs: list[str], merits: Mapping[str, float]) -> ParameterGroup:
    middle = median(merits[run] for run in runs)
    return ParameterGroup(runs=runs, median=middle if plan.primary.direction == "higher" else -middle)
