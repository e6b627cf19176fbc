"""The findings of a regression task."""

from collections.abc import Iterator
from functools import partial

from reportgen.formatting import listed
from reportgen.inference.sample import total_by_run
from reportgen.results import Finding
from reportgen.tasks.evidence import (
    ROWS_TO_SHOW_SKILL,
    Evidence,
    is_clearly_above,
    shown,
    suspiciously_perfect,
    trivial,
)
from reportgen.tasks.regression.tally import RegressionRows, error, error_size_counts

_ROUNDING = 1e-9
_SOME_R2 = 0.05
_ROWS_TO_SHOW_TAILS = 100
_HEAVY_KURTOSIS = 7.0
_FEWEST_IN_TAIL = 200


def no_better_than_trivial(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        r2 = run.metrics["r2"]
        if r2.value is None:
            continue
        if r2.value < -_ROUNDING:
            outcome = "better"
        elif r2.value <= _ROUNDING:
            outcome = "as well"
        elif r2.value <= _SOME_R2 and run.rows >= ROWS_TO_SHOW_SKILL and not is_clearly_above(r2, 0):
            outcome = "about as well"
        else:
            continue
        message = (
            f"{run.name} has an R² of {shown(r2)}: always predicting the mean does {outcome}. On "
            "this evidence it is useless."
        )
        yield trivial(run, "critical", message, "Do not ship it. Check the target's units and the features.")


def heavy_tails(evidence: Evidence) -> Iterator[Finding]:
    tallies = {run: sample.tallies[run][0] for run, sample in evidence.samples.items()}
    largest = {run: tally[error_size_counts].range.highest or 1.0 for run, tally in tallies.items()}

    def powers(run: str, rows: RegressionRows) -> tuple[float, float]:
        squares = (error(rows) / largest[run]) ** 2  # scaled, or the fourth powers could overflow
        return rows.truth.sum(squares), rows.truth.sum(squares**2)

    heavy = []
    for run, (second, fourth) in total_by_run(evidence.samples, powers).items():
        rows, kurtosis = tallies[run].rows, fourth * tallies[run].total / (second**2 or 1.0)
        if rows >= _ROWS_TO_SHOW_TAILS and kurtosis > max(_HEAVY_KURTOSIS, rows / _FEWEST_IN_TAIL):
            heavy.append(run)
    if heavy:
        yield Finding(
            code="small_sample",
            severity="warning",
            run=heavy[0] if len(heavy) == 1 else None,
            title="A few large errors dominate",
            message=f"The errors of {listed(heavy)} have heavy tails, so MSE, RMSE and R² rest on a few "
            "rows and their intervals are too narrow.",
            advice="Look at those rows, and lean on MAE or the median error.",
        )


CHECKS = (no_better_than_trivial, partial(suspiciously_perfect, ("r2",)), heavy_tails)
