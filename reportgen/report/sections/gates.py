"""Each rule, the runs that it covered, and how its checks came out."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reportgen.formatting import counted, listed
from reportgen.report.content.blocks import Block, Cell, Row, RowGroup, Table, text_column
from reportgen.report.content.view import ResultsView
from reportgen.results import GateResult

_MOST_ROWS = 60
_MOST_PASSES = 6  # a rule with more lists none of them
_TONES = {"failed": "worse", "passed": "better", "skipped": "muted"}


def blocks(view: ResultsView) -> Iterator[Block]:
    rules = checks_by_rule(view.results.gates)
    if not rules:
        return
    rows_per_rule = max(_MOST_ROWS // len(rules), 10)
    groups = [
        RowGroup(_rows(checks, rows_per_rule), Cell(rule, f"covers {_coverage(view, checks)}"))
        for rule, checks in rules.items()
    ]
    caption = f"One for each rule, run and slice. Brackets hold {view.level} intervals."
    columns = [text_column("Result"), text_column("Evidence")]
    yield Table("Gate checks", caption, columns, groups, sortable=False)


def _outcome(check: GateResult) -> str:
    if check.skipped:
        return "skipped"
    return "passed" if check.passed else "failed"


def checks_by_rule(checks: Sequence[GateResult]) -> dict[str, list[GateResult]]:
    """Failed rules first."""
    rules: dict[str, list[GateResult]] = {}
    for check in sorted(checks, key=lambda check: check.passed):
        rules.setdefault(check.rule, []).append(check)
    return rules


def outcome_counts(checks: Sequence[GateResult]) -> str:
    counts = Counter(map(_outcome, checks))
    return ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in _TONES if counts[outcome])


def checked_runs(checks: Sequence[GateResult], most: int) -> str:
    return listed(list(dict.fromkeys(check.run for check in checks)), most)


def gates_in_a_sentence(checks: Sequence[GateResult]) -> str:
    if not checks:
        return ""
    runs = {check.run for check in checks}
    few_and_short = len(runs) <= 3 and sum(map(len, runs)) < 70
    names = checked_runs(checks, 3) if few_and_short else counted(len(runs), "run")
    rules = counted(len(checks_by_rule(checks)), "rule")
    return f"{rules} on {names}, in {counted(len(checks), 'check')}: {outcome_counts(checks)}."


def _coverage(view: ResultsView, checks: Sequence[GateResult]) -> str:
    names = {check.run for check in checks}
    if len(names) > 3 and len(names) == len(view.runs):
        return "every run"
    if len(names) > 3 and names == {run.name for run in view.challengers}:
        return "every run but the baseline"
    return checked_runs(checks, 20)


def _rows(checks: Sequence[GateResult], most: int) -> list[Row]:
    passes = [check for check in checks if check.passed and not check.skipped]
    others = [check for check in checks if check.skipped or not check.passed]
    shown, hidden = others[:most], others[most:]
    if len(passes) <= _MOST_PASSES:
        shown += passes
    else:
        hidden += passes
    rows: list[Row] = []
    for check in shown:
        outcome = _outcome(check)
        rows.append([Cell(outcome, tone=_TONES[outcome]), Cell(check.message)])
    if hidden:
        remark = f"Not listed: {outcome_counts(hidden)}. results.json has every check."
        rows.append([Cell(), Cell(remark, tone="muted")])
    return rows
