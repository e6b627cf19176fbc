"""The summary, within limits on its length. What exceeds them follows it, so nothing is lost."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.formatting import counted, listed
from reportgen.report.content.blocks import Fact, Table
from reportgen.report.content.text import clipped
from reportgen.report.content.view import ResultsView
from reportgen.report.sections.gates import gates_in_a_sentence, unchecked_lines
from reportgen.report.sections.summary.facts import data_facts
from reportgen.report.sections.summary.findings import MergedFinding, merge_findings
from reportgen.report.sections.summary.ranking import verdict_details
from reportgen.report.sections.summary.test_sets import MOST_ACROSS_PAGE_1, leading_table, verdict_in_each

LONGEST_TITLE = 140
_SHORT_LIST = 70  # characters of run names that are worth listing


@dataclass(frozen=True)
class SummaryLimits:
    runs: int = 10  # in the ranking
    failures: int = 5  # of gates
    findings: int = 12
    messages: int = 4  # of each finding
    characters: int = 700  # of a paragraph; the more important ones get a few hundred more
    title: int = LONGEST_TITLE  # characters
    verdicts: int = 3  # of test sets
    test_sets: int = MOST_ACROSS_PAGE_1  # in the ranking


_ANY = sys.maxsize // 2
# For the screen. Failures stay bounded, since there can be one for each run in each of a thousand slices.
WHOLE = SummaryLimits(
    runs=_ANY,
    failures=200,
    findings=_ANY,
    messages=_ANY,
    characters=_ANY,
    title=_ANY,
    verdicts=_ANY,
    test_sets=_ANY,
)


@dataclass(frozen=True)
class Summary:
    title: str
    description: str
    headline: str
    details: str
    ranking: Table | None
    gates: str
    failures: Sequence[str]
    unchecked: Sequence[str]
    findings: Sequence[tuple[MergedFinding, str]]  # each with a sentence on the runs that it does not quote
    facts: Sequence[Fact]
    # Beyond the limits:
    later_titles: str  # of the findings that are left out altogether
    later_findings: Sequence[MergedFinding]
    later_facts: Sequence[Fact]


def compose_summary(view: ResultsView, limits: SummaryLimits) -> Summary:
    results = view.results
    later_facts = []

    def shortened(label: str, text: str, most: int) -> str:
        short = clipped(text, most)
        if short != text:
            later_facts.append((label, text))
        return short

    details = " ".join(verdict_in_each(results) or verdict_details(view))
    if len(results.test_sets) > limits.verdicts:
        details = ""  # they would crowd out the table, and the section on test sets has them
    failures = [gate.message for gate in results.gates if not gate.passed][: limits.failures]
    unchecked = unchecked_lines(results.gates, with_reason=True)[: limits.failures]
    findings = merge_findings(results.all_findings)
    quoted, left_out = findings[: limits.findings], findings[limits.findings :]
    has_ranking = limits.runs > 0 and bool(view.challengers)
    return Summary(
        title=shortened("Title", results.title, limits.title),
        description=shortened("Description", results.description or "", limits.characters),
        headline=shortened("Verdict", results.verdict, limits.characters + 200),
        details=shortened("Detail", details, limits.characters + 300),
        ranking=leading_table(view, limits.runs, limits.test_sets) if has_ranking else None,
        gates=gates_in_a_sentence(results.gates),
        failures=[clipped(message, limits.characters + 100) for message in failures],
        unchecked=[clipped(line, limits.characters + 100) for line in unchecked],
        findings=[(_first_part(one, limits), _likewise(one.runs[limits.messages :])) for one in quoted],
        facts=[(label, shortened(label, text, limits.characters)) for label, text in data_facts(results)],
        later_titles=" ".join(dict.fromkeys(f"{finding.title}." for finding in left_out)),
        later_findings=[rest for one in quoted if (rest := _remainder(one, limits)).messages] + left_out,
        later_facts=later_facts,
    )


def _first_part(finding: MergedFinding, limits: SummaryLimits) -> MergedFinding:
    messages = [clipped(message, limits.characters + 100) for message in finding.messages[: limits.messages]]
    return replace(finding, messages=messages)


def _remainder(finding: MergedFinding, limits: SummaryLimits) -> MergedFinding:
    """The messages that the first part leaves out or cuts short."""
    shown = _first_part(finding, limits).messages
    return replace(finding, messages=[text for text in finding.messages if text not in shown], advice="")


def _likewise(runs: Sequence[str | None]) -> str:
    if not runs:
        return ""
    runs = list(dict.fromkeys(runs))  # a run can have the finding on several test sets
    names = [run for run in runs if run]
    if len(names) == len(runs) and sum(map(len, names[:3])) < _SHORT_LIST:
        return f"Likewise {listed(names, 3)}."
    return f"Likewise {counted(len(runs), 'more run')}."
