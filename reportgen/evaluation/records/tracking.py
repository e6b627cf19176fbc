"""This build as a history record, and the trend that it ends."""

from reportgen.evaluation.measure.measurements import Measurements
from reportgen.evaluation.plan import Plan
from reportgen.evaluation.records.provenance import settings_fingerprint
from reportgen.history import GatedValue, History, Record, RunSummary, Summary
from reportgen.results import RunResult, Trend, TrendPoint

_MOST_POINTS = 365


def summarise(
    plan: Plan,
    runs: list[RunResult],
    *,
    name: str,
    created: str,
    commit: str | None,
    config: str | None,
    accept: bool,
) -> Summary:
    return Summary(
        name=name,
        created=created,
        commit=commit,
        config=config,
        task=plan.settings.task,
        confidence_level=plan.level,
        accepted=accept,
        runs={
            run.name: RunSummary(
                rows=run.rows,
                test_set=data.truth.fingerprint,
                settings=settings_fingerprint(plan, settings),
                metrics=run.metrics,
            )
            for run, data, settings in zip(runs, plan.dataset.runs, plan.settings.runs, strict=True)
        },
    )


def record_of(plan: Plan, measured: Measurements, summary: Summary) -> Record:
    return Record(
        summary=summary,
        classes={run: {c.name: c.metrics for c in own} for run, own in measured.classes.items()},
        slices={run: {s.label: s.metrics for s in own} for run, own in measured.slices.items()},
        gated=[
            GatedValue(
                run=run,
                metric=planned.metric.key,
                slice=label,
                class_name=plan.dataset.classes[planned.class_index],
                estimate=estimate,
            )
            for planned, scopes in zip(plan.gates, measured.for_gates, strict=True)
            if planned.class_index is not None
            for label, found in scopes.items()
            for run, estimate in found.estimates.items()
        ],
    )


def trend(plan: Plan, history: History, now: Summary) -> Trend:
    gated = [g.metric.key for g in plan.gates if g.gate.against == "accepted" and g.class_index is None]
    keys = list(dict.fromkeys([plan.primary.key, *gated]))
    pinned = {record.summary.recorded_ns for name in now.runs for record in history.accepted(name)}
    builds = [
        e.summary
        for e in history.entries
        if e.path.name not in history.damaged and e.summary.runs.keys() & now.runs.keys()
    ]
    builds.append(now)
    latest: dict[str, RunSummary] = {}
    points = []
    for position, build in enumerate(builds):
        runs = {name: build.runs[name] for name in now.runs if name in build.runs}
        before = [(latest[name], run) for name, run in runs.items() if name in latest]
        latest |= runs
        if position >= len(builds) - _MOST_POINTS:
            points.append(
                TrendPoint(
                    created=build.created,
                    commit=build.commit,
                    gates_passed=build.gates_passed,
                    gates_checked=build.gates_checked,
                    other_config=build.config_unlike(now),
                    accepted=build is now if now.accepted else build.recorded_ns in pinned,
                    test_set_changed=any(old.test_set != new.test_set for old, new in before),
                    settings_changed=any(old.settings != new.settings for old, new in before),
                    runs={
                        name: {key: run.metrics[key] for key in keys if key in run.metrics}
                        for name, run in runs.items()
                    },
                )
            )
    return Trend(metrics=keys, points=points, earlier=len(builds) - len(points), damaged=history.damaged)
