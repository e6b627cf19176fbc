"""Among many runs, sets aside what only says that a losing run is poor."""

from itertools import groupby

from reportgen.evaluation.measure.standings import Standings
from reportgen.evaluation.plan import Plan
from reportgen.results import Finding
from reportgen.results.sweep import MANY_RUNS

# A run with one of these may have lost through a mistake, or casts doubt on the others.
_KEPT_FOR_EVERY_RUN = {
    "scores_inverted",
    "classes_swapped",
    "biased",
    "identical_runs",
    "suspiciously_perfect",
    "rows_not_independent",
}


def focus_on_contenders(
    plan: Plan, standings: Standings, findings: list[Finding]
) -> tuple[list[Finding], list[Finding]]:
    """The findings to report, and those set aside."""
    if len(plan.dataset.runs) < MANY_RUNS:
        return findings, []
    named_by_gates = {name for gate in plan.settings.gates for name in gate.runs or ()}
    losers = set(standings.ranking) - {*standings.contenders, plan.baseline, *named_by_gates}
    reported: list[Finding] = []
    set_aside: list[Finding] = []
    for finding in _best_runs_first(findings, standings.ranking):
        if finding.run in losers and finding.code not in _KEPT_FOR_EVERY_RUN:
            set_aside.append(finding)
        else:
            reported.append(finding)
    return reported, set_aside


def _best_runs_first(findings: list[Finding], ranking: list[str]) -> list[Finding]:
    """Within each kind, since page 1 quotes only the first few."""
    ranks = {run: rank for rank, run in enumerate([None, *ranking])}
    ordered = []
    for _, same_kind in groupby(findings, lambda finding: (finding.severity, finding.code)):
        ordered += sorted(same_kind, key=lambda finding: ranks.get(finding.run, len(ranks)))
    return ordered
