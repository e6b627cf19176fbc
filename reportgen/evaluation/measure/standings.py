"""The order of the runs on the primary metric, and which of them may be the best."""

import math
from dataclasses import dataclass
from itertools import combinations

from reportgen.evaluation.measure.comparisons import compare_family
from reportgen.evaluation.measure.scope import Assessment, Scope
from reportgen.evaluation.plan import Plan
from reportgen.inference.influence import Pair
from reportgen.inference.measurement import values_by_run
from reportgen.results import Comparison, merit

_MOST_RUNS_FOR_ALL_PAIRS = 100


@dataclass(frozen=True)
class Standings:
    ranking: list[str]  # the runs that have a value, the best first
    leads: list[Comparison]  # the leader against each of the others, adjusted over all pairs
    contenders: list[str]  # the leader and the runs that it does not clearly beat, the best first


def rank_runs(whole: Scope) -> list[str]:
    """The runs that have a value of the primary metric, the best first."""
    plan, merits = whole.plan, {}
    for sample in dict.fromkeys(whole.samples.values()):
        for run, value in values_by_run(plan.primary, sample).items():
            merits[run] = merit(value, plan.primary.direction)
    # A tie goes to the baseline: a challenger has to lead to be called the leader.
    return sorted(merits, key=lambda run: (-merits[run], run != plan.baseline))


def pairs_to_test(ranking: list[str]) -> list[Pair]:
    """Testing the other pairs only sharpens the leader's tests, and costs the square of the runs."""
    if len(ranking) <= _MOST_RUNS_FOR_ALL_PAIRS:
        return list(combinations(ranking, 2))
    return [(ranking[0], other) for other in ranking[1:]]


def standings(plan: Plan, ranking: list[str], primary: Assessment) -> Standings:
    """Any run could have come first, so the leader's tests are adjusted over all pairs of runs.

    The comparisons with the baseline also rule a run out, or the report would call it both beaten and a
    contender. Each of the two families puts the truly best run behind at most half as often as it errs.
    """
    if not ranking:
        return Standings([], [], [])
    leader = ranking[0]
    tested = pairs_to_test(ranking)
    unseen = math.comb(len(ranking), 2) - len(tested)
    all_pairs = compare_family(plan.primary, {None: primary}, tested, plan.level, unseen)
    with_baseline = compare_family(plan.primary, {None: primary}, plan.against_baseline, plan.level)
    leads = [c for c in all_pairs if c.run == leader]
    beaten = {c.against for c in [*leads, *with_baseline] if c.run == leader and c.verdict == "better"}
    beaten |= {c.run for c in with_baseline if c.against == leader and c.verdict == "worse"}
    return Standings(ranking, leads, [run for run in ranking if run not in beaten])
