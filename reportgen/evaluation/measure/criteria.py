"""What a run costs, how it scales, and how it bears stress."""

from dataclasses import replace

import numpy as np

from reportgen.config.settings import Run
from reportgen.evaluation.conclude.comparisons import compare_family, gain, gain_interval
from reportgen.evaluation.measure.scope import Assessment, Scope
from reportgen.evaluation.plan import Plan
from reportgen.inputs import RunData
from reportgen.results import Cost, Line, Scaling, StressResult, merit


def costs(plan: Plan, primary: Assessment) -> dict[str, Cost]:
    given = {run.name: run.cost.model_dump(exclude_none=True) for run in plan.settings.runs if run.cost}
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


def stress(plan: Plan, run: RunData) -> list[StressResult]:
    """Each perturbation against the clean inputs, adjusted across the run's perturbations."""
    if not run.stress:
        return []
    metric = plan.primary
    # Numbered, so that no perturbation's name can collide with the run's.
    names = {str(index): name for index, name in enumerate(run.stress)}
    variants = [
        replace(run, name=key, trainings=(run.stress[name],), fold=None) for key, name in names.items()
    ]
    pairs = [(key, "clean") for key in names]
    assessment = Scope.of(plan, [replace(run, name="clean", fold=None), *variants]).assess(metric, pairs)
    compared = {c.run: c for c in compare_family(metric, {None: assessment}, pairs, plan.level)}
    results = []
    for key, name in names.items():
        if key not in assessment.estimates:
            continue
        c = compared.get(key)
        bounds = (
            gain_interval(-c.high, -c.low, metric)
            if c and c.low is not None and c.high is not None
            else (None, None)
        )
        results.append(
            StressResult(
                name=name,
                metric=metric.key,
                estimate=assessment.estimates[key],
                loss=0.0 - gain(c.difference, metric) if c else None,
                low=bounds[0],
                high=bounds[1],
                p_value=c.p_value if c else None,
                verdict=c.verdict if c else "inconclusive",
                note=c.note if c else None,
            )
        )
    return results
