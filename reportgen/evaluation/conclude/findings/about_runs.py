"""Checks that compare the runs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import as_codes, mix
from reportgen.evaluation.measure.comparisons import gain, gain_interval
from reportgen.evaluation.plan import Plan
from reportgen.formatting import listed, with_interval
from reportgen.inference.sample import PairedRows
from reportgen.results import Comparison, Finding
from reportgen.results.verdicts import clearest_first, lost_slices
from reportgen.tasks.evidence import Evidence


def identical_runs(evidence: Evidence) -> Iterator[Finding]:
    # Only runs with the same values can be identical, which spares most builds a look at the rows.
    values = {run.name: [estimate.value for estimate in run.metrics.values()] for run in evidence.runs}
    suspects = [run for run, own in values.items() if list(values.values()).count(own) > 1]
    first_with: dict[tuple[int, ...], str] = {}
    for run in suspects:
        digest = evidence.samples[run].batches.total(partial(_digest, run))
        twin = first_with.setdefault(tuple(digest.tolist()), run)
        if twin != run:
            yield Finding(
                code="identical_runs",
                severity="warning",
                run=run,
                title="Two runs are identical",
                message=f"{run} predicts exactly what {twin} does, on every row.",
                advice="Check that the config names the right files, and that the change took effect.",
            )


def _digest(run: str, batch: PairedRows) -> NDArray[np.uint64]:
    """For each training, the sum of a hash of each row's position, true value and predictions."""
    sums = []
    for rows in batch[run]:
        hashes = as_codes(rows.truth.positions).astype(np.uint64)
        for values in (rows.y, rows.predicted, rows.score):
            if values is not None:
                for column in values.reshape(len(hashes), -1).T:
                    hashes = mix(hashes, column)
        sums.append(hashes.sum())
    return np.array(sums, np.uint64)


def slice_regression(plan: Plan, comparisons: list[Comparison]) -> Iterator[Finding]:
    won = {(c.run, c.metric) for c in comparisons if c.slice is None and c.verdict == "better"}
    by_run: dict[str, list[Comparison]] = {}
    for c in lost_slices(comparisons):
        if c.metric in (plan.primary.key, *plan.gated):
            by_run.setdefault(c.run, []).append(c)
    for name, own in by_run.items():
        losses = clearest_first(own, plan.primary.key)
        worst, metric = losses[0], plan.metrics[losses[0].metric]
        assert worst.low is not None and worst.high is not None
        size = with_interval(-gain(worst.difference, metric), *gain_interval(-worst.high, -worst.low, metric))
        phrase = plan.definitions[metric.key].phrase
        overall = "better" if (name, worst.metric) in won else "not clearly worse"
        others = [label for label in dict.fromkeys(str(c.slice) for c in losses) if label != worst.slice]
        yield Finding(
            code="slice_regression",
            severity="warning",
            run=name,
            title="Worse in a slice",
            message=f"{name} is worse than {worst.against} in {worst.slice}, on {phrase} "
            f"by {size}, though {overall} overall."
            + (f" It also loses in {listed(others, 3)}." if others else ""),
            advice="Look at those rows before you ship it, or gate the slice.",
        )
