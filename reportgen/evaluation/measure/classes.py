"""Each class against the rest."""

from functools import partial
from statistics import fmean

from reportgen.evaluation.measure.scope import Assessment, Scope, estimates_of
from reportgen.progress import Progress
from reportgen.results import ClassResult, Curves

_CLASSES_WITH_CURVES = 12


def class_results(
    whole: Scope, overall: dict[str, Assessment], progress: Progress
) -> dict[str, list[ClassResult]]:
    """By run. A class's tallies are let go once it is measured, which bounds the memory."""
    plan, per_class = whole.plan, whole.plan.task.per_class
    if per_class is None:
        return {}
    metrics = [metric for metric in plan.class_metrics.values() if metric.needs in per_class.tabled]
    results: dict[str, list[ClassResult]] = {run: [] for run in whole.samples}
    hardest = _HardestClasses()

    def measure_class(index: int) -> tuple[Scope | None, dict[str, Assessment]]:
        if index == per_class.overall_class(plan.options):
            return None, overall
        scope = whole.of_class(index, per_class.tabled)
        return scope, scope.assess(dict.fromkeys(metrics, ()))

    names = plan.dataset.classes
    jobs = (partial(measure_class, index) for index in range(len(names)))
    for index, (scope, assessed) in enumerate(whole.side_by_side(jobs)):
        progress("Computing classes", index, len(names))
        if scope is not None:
            hardest.consider(index, scope, assessed)
        for run, own in results.items():
            rows = int(whole.samples[run].design.counts.class_rows[index])
            own.append(ClassResult(name=names[index], rows=rows, metrics=estimates_of(run, assessed)))
    for index, by_run in hardest.curves.items():
        for run, curves in by_run.items():
            results[run][index] = results[run][index].model_copy(update={"curves": curves})
    return results


class _HardestClasses:
    """The curves of the hardest classes so far. They are traced while a class's tallies are at hand."""

    def __init__(self) -> None:
        self.curves: dict[int, dict[str, Curves]] = {}
        self._values: dict[int, float] = {}  # the mean over the runs; lower is harder

    def consider(self, index: int, scope: Scope, assessed: dict[str, Assessment]) -> None:
        per_class = scope.plan.task.per_class
        if per_class is None or per_class.curves is None or per_class.curves.hardest_by not in assessed:
            return
        estimates = assessed[per_class.curves.hardest_by].estimates.values()
        values = [estimate.value for estimate in estimates if estimate.value is not None]
        if not values:
            return
        if len(self._values) == _CLASSES_WITH_CURVES:
            easiest = max(self._values, key=self._values.__getitem__)
            if fmean(values) >= self._values[easiest]:
                return
            del self._values[easiest], self.curves[easiest]
        self._values[index] = fmean(values)
        self.curves[index] = per_class.curves.trace(scope.samples)
