"""Gathers each run's results."""

import statistics

import numpy as np

from reportgen.arrays import Floats
from reportgen.evaluation.measure import criteria
from reportgen.evaluation.measure.changes import changes
from reportgen.evaluation.measure.folds import MOST_FOLDS
from reportgen.evaluation.measure.measurements import Measurements
from reportgen.evaluation.measure.scope import Scope
from reportgen.evaluation.measure.worst_rows import worst_rows
from reportgen.evaluation.plan import LACKS, Plan, offers
from reportgen.inference.sample import total_by_run
from reportgen.inputs import RunData
from reportgen.metrics.rows import ModelRows
from reportgen.results import Confusion, Curves, Estimate, FoldResult, Repeated, RunResult
from reportgen.tasks.task import CurveSettings


def run_results(plan: Plan, measured: Measurements) -> list[RunResult]:
    whole = measured.whole
    curves = plan.task.curves(whole.samples, _curve_settings(plan)) if plan.task.curves else {}
    matrices = confusions(whole)
    changed = changes(whole)
    worst = worst_rows(whole, measured.examined)
    costs = criteria.costs(plan, measured.overall[plan.primary.key])
    return [
        RunResult(
            name=run.name,
            description=settings.description or run.logged.description,
            rows=whole.samples[run.name].design.rows,
            threshold=run.threshold,
            tuning=run.tuning,
            score_kind=_score_kind(run) if plan.dataset.classes else None,
            metrics=_metrics(plan, measured, run),
            constant_costs=_constant_costs(whole, run),
            confusion=matrices[run.name],
            classes=measured.classes.get(run.name, []),
            slices=measured.slices[run.name],
            curves=curves.get(run.name, Curves()),
            folds=_folds(whole, run),
            repeats=_repeats(measured, run),
            changes=changed.get(run.name),
            weak_slices=measured.discovered.weak_slices.get(run.name, []),
            worst_rows=worst[run.name].rows if run.name in worst else [],
            row_loss=worst[run.name].loss if run.name in worst else None,
            stress=criteria.stress(whole, run),
            cost=costs.get(run.name),
            scaling=criteria.scaling(settings),
            interpretability=settings.interpretability.note if settings.interpretability else None,
            columns=run.columns,
            sources=list(run.sources),
            **dict(run.details),
        )
        for run, settings in zip(plan.dataset.runs, plan.settings.runs, strict=True)
    ]


def _curve_settings(plan: Plan) -> CurveSettings:
    runs = plan.dataset.runs
    with_logits = frozenset(run.name for run in runs if run.trainings[0].has_logits)
    thresholds = {run.name: run.threshold for run in runs}
    return CurveSettings(plan.level, thresholds, with_logits, plan.dataset.classes)


def _score_kind(run: RunData) -> str | None:
    if "probabilities" in offers(run):
        return "probability"
    return "raw" if "scores" in offers(run) else None


def _metrics(plan: Plan, measured: Measurements, run: RunData) -> dict[str, Estimate]:
    metrics = {}
    for key, metric in plan.task.metrics_for(plan.settings).items():
        if lacking := metric.unmet(plan.options):
            metrics[key] = Estimate(value=None, reason=f"it needs {lacking}")
        elif metric.needs in offers(run):
            metrics[key] = measured.overall[key].estimates[run.name]
        else:
            metrics[key] = Estimate(value=None, reason=f"the run has no {LACKS[metric.needs]}")
    return metrics


def _constant_costs(whole: Scope, run: RunData) -> dict[str, float]:
    costs = whole.plan.options.error_costs
    if costs is None:
        return {}
    by_predicted_class = whole.samples[run.name].design.class_shares @ costs
    return dict(zip(whole.plan.dataset.classes, by_predicted_class.tolist(), strict=True))


def confusions(whole: Scope) -> dict[str, Confusion | None]:
    counts = total_by_run(whole.samples, _confusion_counts)
    return {run.name: _confusion(whole, run, counts[run.name]) for run in whole.plan.dataset.runs}


def _confusion_counts(run: str, rows: ModelRows) -> Floats | None:
    true, predicted, classes = rows.true_class, rows.predicted_class, rows.class_count
    if true is None or predicted is None:
        return None
    return rows.truth.sum_by(true.astype(np.intp) * classes + predicted, classes**2).reshape(classes, classes)


def _confusion(whole: Scope, run: RunData, counts: Floats | None) -> Confusion | None:
    if counts is None:
        return None
    labels, sampling = list(whole.plan.dataset.classes), whole.samples[run.name].design.sampling
    if sampling.weights is None:
        return Confusion(labels=labels, counts=counts.astype(np.int64).tolist())
    return Confusion(labels=labels, counts=(counts * sampling.weight_unit).tolist())


def _folds(whole: Scope, run: RunData) -> list[FoldResult]:
    if run.fold is None or len(run.fold.names) > MOST_FOLDS:
        return []
    metrics = [metric for metric in whole.plan.metrics.values() if metric.needs in offers(run)]
    values = {metric.key: whole.folds.values(run.name, metric) for metric in metrics}
    rows = whole.folds.rows(run.name)
    return [
        FoldResult(name=name, rows=rows[index], values={key: own[index] for key, own in values.items()})
        for index, name in enumerate(run.fold.names)
    ]


def _repeats(measured: Measurements, run: RunData) -> dict[str, Repeated]:
    repeats = {}
    for key, assessment in measured.overall.items():
        values = assessment.trainings.get(run.name, [])
        if len(values) > 1:
            repeats[key] = Repeated(values=list(values), sd=statistics.stdev(values))
    return repeats
