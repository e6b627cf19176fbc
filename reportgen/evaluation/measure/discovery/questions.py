"""What is searched for: where a run does worst, and where it loses most to the baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.evaluation.measure.scope import Scope
from reportgen.metrics.metric import Metric


@dataclass(frozen=True)
class Question:
    run: str
    against: str | None  # the baseline, or None for where the run does worse than on the other rows
    metrics: tuple[Metric, ...]  # the first is searched and shown, and all must confirm a slice

    @property
    def runs(self) -> tuple[str, ...]:
        return (self.run,) if self.against is None else (self.run, self.against)


def questions(whole: Scope, runs: Sequence[str]) -> Iterator[Question]:
    baseline = whole.plan.baseline
    for run in runs:
        if metrics := _metrics(whole, [run]):
            yield Question(run, None, metrics)
        is_paired_challenger = run != baseline and whole.samples[run] is whole.samples[baseline]
        if is_paired_challenger and (metrics := _metrics(whole, [run, baseline])):
            yield Question(run, baseline, metrics)


def _metrics(whole: Scope, runs: Sequence[str]) -> tuple[Metric, ...]:
    """The task's first choice that all these runs have the predictions for."""
    task = whole.plan.task
    offers = [whole.samples[run].tallies[run][0].offers for run in runs]
    for keys in task.weak_slice_metrics:
        metrics = tuple(task.metrics[key] for key in keys)
        if all(metric.needs in own for metric in metrics for own in offers):
            return metrics
    return ()
