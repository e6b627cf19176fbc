"""Gathers each run's results."""

import statistics

import numpy as np

from reportgen.arrays import Mask
from reportgen.evaluation.measure import criteria
from reportgen.evaluation.measure.folds import MOST_FOLDS
from reportgen.evaluation.measure.plotting import run_curves
from reportgen.evaluation.measure.survey import Survey
from reportgen.evaluation.plan import LACKS, Plan, offers
from reportgen.inputs import RunData
from reportgen.metrics.binary_tally import BinaryTally
from reportgen.metrics.multiclass_tally import MulticlassTally
from reportgen.metrics.registry import METRICS
from reportgen.results import Changes, Confusion, Estimate, FoldResult, Repeated, RunResult

_EXAMPLE_IDS = 20


def run_results(plan: Plan, survey: Survey) -> list[RunResult]:
    curves = run_curves(survey.whole)
    costs = criteria.costs(plan, survey.overall[plan.primary.key])
    results = []
    for run, settings in zip(plan.dataset.runs, plan.settings.runs, strict=True):
        has = offers(run)
        results.append(
            RunResult(
                name=run.name,
                description=settings.description,
                rows=len(run.truth.y),
                threshold=run.threshold,
                score_kind="probability" if "probabilities" in has else "raw" if "scores" in has else None,
                metrics=_metrics(plan, survey, run),
                confusion=_confusion(plan, survey, run),
                classes=survey.classes.get(run.name, []),
                slices=survey.slices[run.name],
                curves=curves[run.name],
                folds=_folds(plan, survey, run),
                repeats=_repeats(survey, run),
                changes=_changes(plan, run, survey.whole.runs[plan.baseline]),
                stress=criteria.stress(plan, run),
                cost=costs.get(run.name),
                scaling=criteria.scaling(settings),
                interpretability=settings.interpretability.note if settings.interpretability else None,
                columns=run.columns,
                sources=list(run.sources),
                **dict(run.details),
            )
        )
    return results


def _metrics(plan: Plan, survey: Survey, run: RunData) -> dict[str, Estimate]:
    return {
        key: survey.overall[key].estimates[run.name]
        if metric.needs in offers(run)
        else Estimate(value=None, reason=f"the run has no {LACKS[metric.needs]}")
        for key, metric in METRICS[plan.settings.task].items()
    }


def _confusion(plan: Plan, survey: Survey, run: RunData) -> Confusion | None:
    tally = survey.whole.tallies[run.name][0]
    if isinstance(tally, MulticlassTally):
        counts = tally.confusion()
    elif isinstance(tally, BinaryTally) and tally.label is not None:
        counts = np.array([[tally.tn.value, tally.fp.value], [tally.fn.value, tally.tp.value]])
        counts = counts if plan.dataset.positive == 1 else counts[::-1, ::-1]
    else:
        return None
    counts = (
        counts.astype(np.int64) if run.truth.weight is None else counts * survey.whole.samples[run.name].unit
    )
    return Confusion(labels=list(plan.dataset.classes), counts=counts.tolist())


def _folds(plan: Plan, survey: Survey, run: RunData) -> list[FoldResult]:
    if run.fold is None or len(run.fold.names) > MOST_FOLDS:
        return []
    values = {
        key: survey.whole.folds.values(run, m) for key, m in plan.metrics.items() if m.needs in offers(run)
    }
    rows = np.bincount(run.fold.codes).tolist()
    return [
        FoldResult(name=name, rows=rows[index], values={key: own[index] for key, own in values.items()})
        for index, name in enumerate(run.fold.names)
    ]


def _repeats(survey: Survey, run: RunData) -> dict[str, Repeated]:
    return {
        key: Repeated(values=list(values), sd=statistics.stdev(values))
        for key, assessment in survey.overall.items()
        if len(values := assessment.trainings.get(run.name, [])) > 1
    }


def _changes(plan: Plan, run: RunData, baseline: RunData) -> Changes | None:
    own, other, truth = run.trainings[0].predicted, baseline.trainings[0].predicted, run.truth
    if run is baseline or truth is not baseline.truth or own is None or other is None:
        return None
    if plan.settings.task == "regression":
        error, before = np.abs(own - truth.y), np.abs(other - truth.y)
    else:
        error, before = own != truth.y, other != truth.y
    fixed, broken = error < before, error > before

    def examples(rows: Mask) -> list[str] | None:
        if truth.ids is None:
            return None
        return [str(truth.ids[row].as_py()) for row in np.flatnonzero(rows)[:_EXAMPLE_IDS].tolist()]

    return Changes(
        fixed=int(fixed.sum()),
        broken=int(broken.sum()),
        fixed_ids=examples(fixed),
        broken_ids=examples(broken),
    )
