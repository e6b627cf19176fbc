"""What a run costs, how it scales, and how it bears stress."""

from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.config.settings import Run
from reportgen.engines import Batch
from reportgen.evaluation.measure.comparisons import compare_family, gain, gain_interval
from reportgen.evaluation.measure.folds import FoldLayout
from reportgen.evaluation.measure.scope import Assessment, Scope
from reportgen.evaluation.plan import Plan
from reportgen.inputs import RunData
from reportgen.metrics.metric import Metric
from reportgen.results import Comparison, Cost, Estimate, Line, Scaling, StressResult, merit

_CLEAN = "clean"


def costs(plan: Plan, primary: Assessment) -> dict[str, Cost]:
    given = {run.name: dict(run.logged.cost) for run in plan.dataset.runs if run.logged.cost}
    for run in plan.settings.runs:
        if run.cost:
            given.setdefault(run.name, {}).update(run.cost.model_dump(exclude_none=True))
    quality = {
        name: merit(e.value, plan.primary.direction)
        for name, e in primary.estimates.items()
        if e.value is not None
    }

    def is_on_front(name: str, measure: str) -> bool:
        points = {
            other: (given[other][measure], -quality[other])
            for other in given
            if measure in given[other] and other in quality
        }
        own = points.get(name)
        return own is not None and not any(
            p != own and p[0] <= own[0] and p[1] <= own[1] for p in points.values()
        )

    return {name: Cost(**own, pareto=[m for m in own if is_on_front(name, m)]) for name, own in given.items()}


def scaling(run: Run) -> list[Scaling]:
    curves = []
    for measure in ("train_seconds", "predict_seconds"):
        points = sorted((p.rows, getattr(p, measure)) for p in run.scaling if getattr(p, measure) is not None)
        timed = np.log([point for point in points if point[1] > 0]).reshape(-1, 2)
        exponent = float(np.polyfit(timed[:, 0], timed[:, 1], 1)[0]) if len(set(timed[:, 0])) > 1 else None
        if points:
            line = Line(x=[rows for rows, _ in points], y=[seconds for _, seconds in points])
            curves.append(Scaling(measure=measure, points=line, exponent=exponent))
    return curves


def stress(whole: Scope, run: RunData) -> list[StressResult]:
    """Each perturbation against the clean inputs, adjusted across the run's perturbations."""
    if not run.stress:
        return []
    plan, metric = whole.plan, whole.plan.primary
    batches = whole.batches[run.name].map(partial(_perturbed_as_runs, run.name))
    pairs = [(str(index), _CLEAN) for index in range(len(run.stress))]
    assessment = Scope.of(plan, [batches], FoldLayout({})).assess({metric: pairs})[metric.key]
    compared = {c.run: c for c in compare_family(metric, {None: assessment}, pairs, plan.level)}
    return [
        _stress_result(name, metric, assessment.estimates[key], compared.get(key))
        for (key, _), name in zip(pairs, run.stress, strict=True)
        if key in assessment.estimates
    ]


def _perturbed_as_runs(name: str, batch: Batch) -> Batch:
    """They are numbered, so that no perturbation's name can collide with that of the clean inputs."""
    run = batch.runs[name]
    runs = {_CLEAN: run}
    for index, predictions in enumerate(run.stress.values()):
        runs[str(index)] = replace(run, trainings=(predictions,))
    return replace(batch, runs=runs)


def _stress_result(name: str, metric: Metric, estimate: Estimate, found: Comparison | None) -> StressResult:
    low = high = None
    if found and found.low is not None and found.high is not None:
        low, high = gain_interval(-found.high, -found.low, metric)
    return StressResult(
        name=name,
        metric=metric.key,
        estimate=estimate,
        loss=0.0 - gain(found.difference, metric) if found else None,  # 0 - 0 is not -0
        low=low,
        high=high,
        p_value=found.p_value if found else None,
        verdict=found.verdict if found else "inconclusive",
        note=found.note if found else None,
    )
