"""Runs every metric over the whole test set, each class and each slice."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations

from reportgen.arrays import Codes
from reportgen.evaluation.measure.plotting import class_curves
from reportgen.evaluation.measure.scope import Assessment, Scope
from reportgen.evaluation.measure.tallying import split
from reportgen.evaluation.plan import Plan, offers
from reportgen.evaluation.progress import Progress
from reportgen.inputs import Truth
from reportgen.metrics.binary_tally import BinaryTally
from reportgen.metrics.metric import Metric
from reportgen.metrics.registry import METRICS
from reportgen.results import ClassResult, Curves, Estimate, SliceResult, merit

_CLASSES_WITH_CURVES = 12


@dataclass
class Survey:
    whole: Scope
    overall: dict[str, Assessment] = field(default_factory=dict)
    ranking: list[str] = field(default_factory=list)
    classes: dict[str, list[ClassResult]] = field(default_factory=dict)  # by run
    slices: dict[str, list[SliceResult]] = field(default_factory=dict)  # by run
    in_slices: dict[str, dict[str | None, Assessment]] = field(default_factory=dict)  # metric: slice label
    for_gates: list[dict[str | None, Assessment]] = field(default_factory=list)  # each gate: slice label


def class_metrics(plan: Plan) -> dict[str, Metric]:
    offered = frozenset().union(*map(offers, plan.dataset.runs)) if plan.dataset.classes else frozenset()
    return {key: metric for key, metric in METRICS["binary"].items() if metric.needs in offered}


def survey(plan: Plan, progress: Progress) -> Survey:
    result = Survey(Scope.of(plan, plan.dataset.runs), for_gates=[{} for _ in plan.gates])
    # Before the overall metrics, whose averages then reuse each class's sort.
    if plan.settings.task == "multiclass":
        result.classes = _multiclass(plan, result.whole, progress)
    _overall(plan, result, progress)
    if plan.settings.task == "binary":
        result.classes = _both_classes(plan, result)
    _for_gates(plan, result, result.whole, result.overall, None, None)
    _slices(plan, result, progress)
    return result


def _overall(plan: Plan, result: Survey, progress: Progress) -> None:
    names = list(result.whole.runs)
    every_pair = [pair for a, b in combinations(names, 2) for pair in ((a, b), (b, a))]
    for done, (key, metric) in enumerate(plan.metrics.items()):
        progress("Computing metrics", done, len(plan.metrics))
        result.overall[key] = result.whole.assess(
            metric, every_pair if metric is plan.primary else plan.against_baseline
        )
    values = {
        name: e.value for name, e in result.overall[plan.primary.key].estimates.items() if e.value is not None
    }
    # A tie goes to the baseline: a challenger has to lead to be called the leader.
    result.ranking = sorted(
        values, key=lambda name: (-merit(values[name], plan.primary.direction), name != plan.baseline)
    )


def _estimates_of(name: str, assessed: dict[str, Assessment]) -> dict[str, Estimate]:
    return {
        key: assessment.estimates[name]
        for key, assessment in assessed.items()
        if name in assessment.estimates
    }


def _class_result(scope: Scope, name: str, index: int, assessed: dict[str, Assessment]) -> ClassResult:
    tally = scope.tallies[name][0]
    assert isinstance(tally, BinaryTally)
    label = scope.plan.dataset.classes[index]
    return ClassResult(name=label, rows=tally.positive_rows, metrics=_estimates_of(name, assessed))


def _both_classes(plan: Plan, result: Survey) -> dict[str, list[ClassResult]]:
    """The other class gets the label metrics alone, as its ranking is the positive one's reversed."""
    classes: dict[str, list[ClassResult]] = {name: [] for name in result.whole.runs}
    for index in range(2):
        scope = result.whole.of_class(index, labels_only=True)
        assessed = result.overall
        if index != plan.dataset.positive:
            assessed = {key: scope.assess(m) for key, m in plan.metrics.items() if m.needs == "labels"}
        for name, own in classes.items():
            own.append(_class_result(scope, name, index, assessed))
    return classes


def _multiclass(plan: Plan, whole: Scope, progress: Progress) -> dict[str, list[ClassResult]]:
    classes: dict[str, list[ClassResult]] = {name: [] for name in whole.runs}
    metrics = class_metrics(plan)
    hardest: dict[int, tuple[float, dict[str, Curves | None]]] = {}
    for index, scope in enumerate(whole.each_class()):
        progress("Computing classes", index, len(plan.dataset.classes))
        assessed = {key: scope.assess(metric) for key, metric in metrics.items()}
        for name, own in classes.items():
            own.append(_class_result(scope, name, index, assessed))
        ranked = assessed["average_precision"].estimates.values() if "average_precision" in assessed else ()
        if values := [e.value for e in ranked if e.value is not None]:
            ease = sum(values) / len(values)
            if len(hardest) < _CLASSES_WITH_CURVES or ease < max(known for known, _ in hardest.values()):
                hardest[index] = ease, {name: class_curves(own[0]) for name, own in scope.tallies.items()}
            if len(hardest) > _CLASSES_WITH_CURVES:
                del hardest[max(hardest, key=lambda kept: hardest[kept][0])]
    for index, (_, curves) in hardest.items():
        for name, own in classes.items():
            own[index] = own[index].model_copy(update={"curves": curves[name]})
    return classes


def _slice_rows(plan: Plan) -> Iterator[tuple[str, str, dict[Truth, Codes]]]:
    truths = list(dict.fromkeys(run.truth for run in plan.dataset.runs))
    for position, entry in enumerate(plan.settings.slices):
        by_value: dict[str, dict[Truth, Codes]] = {}
        for truth in truths:
            partition = truth.slices[position]
            for value, rows in zip(
                partition.names, split(partition.codes, len(partition.names)), strict=True
            ):
                by_value.setdefault(value, {})[truth] = rows
        for value, rows_by_truth in by_value.items():
            yield entry.column, value, rows_by_truth


def _slices(plan: Plan, result: Survey, progress: Progress) -> None:
    compared = list(dict.fromkeys([*plan.main, *plan.gated]))
    result.in_slices = {key: {} for key in compared}
    result.slices = {name: [] for name in result.whole.runs}
    total = sum(len(partition.names) for partition in plan.dataset.runs[0].truth.slices)
    for done, (column, value, rows) in enumerate(_slice_rows(plan)):
        progress("Computing slices", done, total)
        scope = Scope.of(plan, plan.dataset.runs, rows)
        assessed = {
            key: scope.assess(m, plan.against_baseline if key in compared else ())
            for key, m in plan.metrics.items()
        }
        label = f"{column}={value}"
        for key in compared:
            result.in_slices[key][label] = assessed[key]
        for name, sample in scope.samples.items():
            metrics = _estimates_of(name, assessed)
            result.slices[name].append(
                SliceResult(column=column, value=value, rows=sample.design.rows, metrics=metrics)
            )
        _for_gates(plan, result, scope, assessed, column, label)


def _for_gates(
    plan: Plan,
    result: Survey,
    scope: Scope,
    assessed: dict[str, Assessment],
    column: str | None,
    label: str | None,
) -> None:
    for planned, evidence in zip(plan.gates, result.for_gates, strict=True):
        if planned.gate.slice != column:
            continue
        if planned.class_index is None:
            evidence[label] = assessed[planned.metric.key]
        else:
            evidence[label] = scope.of_class(planned.class_index).assess(
                planned.metric, plan.against_baseline
            )
