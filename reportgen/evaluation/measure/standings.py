"""The order of the runs on the primary metric, and which of them may be the best."""

from dataclasses import dataclass
from itertools import combinations

from reportgen.evaluation.measure.comparisons import compare_family
from reportgen.evaluation.measure.scope import Assessment
from reportgen.evaluation.plan import Plan
from reportgen.results import Comparison, merit


@dataclass(frozen=True)
class Standings:
    ranking: list[str]  # the runs that have a value, the best first
    leads: list[Comparison]  # the leader against each of the others, adjusted over all pairs
    contenders: list[str]  # the leader and the runs that it does not clearly beat, the best first


def standings(plan: Plan, primary: Assessment) -> Standings:
    """Any run could have come first, so the leader's tests are adjusted over all pairs of runs.

    The comparisons with the baseline also rule a run out, or the report would call it both beaten and a
    contender. Each of the two families puts the truly best run behind at most half as often as it errs.
    """
    ranking = _ranking(plan, primary)
    if not ranking:
        return Standings([], [], [])
    leader = ranking[0]
    all_pairs = compare_family(plan.primary, {None: primary}, combinations(ranking, 2), plan.level)
    with_baseline = compare_family(plan.primary, {None: primary}, plan.against_baseline, plan.level)
    leads = [c for c in all_pairs if c.run == leader]
    beaten = {c.against for c in [*leads, *with_baseline] if c.run == leader and c.verdict == "better"}
    beaten |= {c.run for c in with_baseline if c.against == leader and c.verdict == "worse"}
    return Standings(ranking, leads, [run for run in ranking if run not in beaten])


def _ranking(plan: Plan, primary: Assessment) -> list[str]:
    merits = {
        run: merit(estimate.value, plan.primary.direction)
        for run, estimate in primary.estimates.items()
        if estimate.value is not None
    }
    # A tie goes to the baseline: a challenger has to lead to be called the leader.
    return sorted(merits, key=lambda run: (-merits[run], run != plan.baseline))
