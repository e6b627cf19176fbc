"""The weakest slice that `discover` confirmed for each run."""

from collections.abc import Iterator, Sequence

from reportgen.formatting import counted, percent
from reportgen.results import Finding, RunResult, WeakSlice
from reportgen.tasks.evidence import Evidence, shown


def weak_slice(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        own = [weak for weak in run.weak_slices if weak.against is None]
        lost = [weak for weak in run.weak_slices if weak.against is not None]
        if run.weak_slices:
            yield Finding(
                code="weak_slice",
                severity="warning",
                run=run.name,
                title="A weak slice was found",
                message=" ".join(_sentence(evidence, run, slices) for slices in (own, lost) if slices),
                advice="Look at those rows before you ship it.",
            )


def _sentence(evidence: Evidence, run: RunResult, slices: Sequence[WeakSlice]) -> str:
    weak, *others = slices
    place = f"where {weak.rule} ({percent(weak.rows / run.rows)} of rows)"
    values = (
        f"{evidence.definitions[weak.metric].phrase} {shown(weak.estimate)} against {shown(weak.reference)}"
    )
    more = f", and in {counted(len(others), 'more slice')}" if others else ""
    if weak.against:
        return f"{run.name} loses to {weak.against} {place}, with {values}{more}."
    return f"{run.name} is weak {place}, with {values} elsewhere{more}."
