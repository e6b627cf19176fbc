"""What a reviewer should worry about, in plain words."""

from reportgen.evaluation.conclude.findings import about_data, about_runs
from reportgen.evaluation.conclude.findings.evidence import Evidence
from reportgen.results import Finding
from reportgen.results.verdicts import GRAVEST_FIRST


def find_all(evidence: Evidence) -> list[Finding]:
    findings = [finding for check in (*about_runs.CHECKS, *about_data.CHECKS) for finding in check(evidence)]
    return sorted(findings, key=lambda finding: GRAVEST_FIRST.index(finding.severity))


__all__ = ["Evidence", "find_all"]
