"""A config to results: the one path that every command takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.config.located import Config
from reportgen.errors import ConfigError, InputError
from reportgen.evaluation.conclude import gates
from reportgen.evaluation.conclude.comparisons import compare_family
from reportgen.evaluation.conclude.findings import Evidence, find_all
from reportgen.evaluation.conclude.findings.evidence import class_shares
from reportgen.evaluation.conclude.headline import headline
from reportgen.evaluation.conclude.references import References
from reportgen.evaluation.measure.folds import same_folds
from reportgen.evaluation.measure.runs import run_results
from reportgen.evaluation.measure.survey import Survey, class_metrics, survey
from reportgen.evaluation.plan import Plan, make_plan, naming_problems
from reportgen.evaluation.progress import Progress, silent
from reportgen.evaluation.records import tracking
from reportgen.evaluation.records.look import read_look
from reportgen.evaluation.records.provenance import created, provenance
from reportgen.history import History, Record
from reportgen.inputs import load_dataset
from reportgen.results import Comparison, DataSummary, Look, StoredResults
from reportgen.tasks import reading_of


@dataclass(frozen=True)
class Prepared:
    """A config whose files have been read and found sound."""

    config: Config
    plan: Plan
    look: Look


def prepare(config: Config, frames: Mapping[str, Any] | None = None) -> Prepared:
    """Raises one error with every problem that it can find."""
    misnamed = naming_problems(config)
    errors: list[InputError] = [ConfigError(*misnamed)] if misnamed else []
    try:
        look = read_look(config)
    except InputError as error:
        errors.append(error)
    try:
        dataset = load_dataset(config, reading_of(config.settings.task), frames)
        if not misnamed:
            plan = make_plan(config, dataset)
    except InputError as error:
        errors.append(error)
    if errors:
        raise type(errors[0])(*(problem for error in errors for problem in error.problems))
    return Prepared(config, plan, look)


def require_history(config: Config) -> None:
    for index, gate in enumerate(config.settings.gates):
        if gate.against == "accepted":
            raise ConfigError(
                f"{config.where('gates', index, 'against')}: `against: accepted` needs past builds. Add "
                "--history DIR."
            )


def build(
    prepared: Prepared,
    *,
    history: History | None = None,
    accept: bool = False,
    notes: Sequence[str] = (),
    progress: Progress = silent,
) -> tuple[StoredResults, Record]:
    """The results, and the record that the caller may add to the history."""
    config, plan, settings = prepared.config, prepared.plan, prepared.plan.settings
    moment, origin = created(), provenance(config, plan)
    # A value that overflows or divides by zero is caught as undefined where it is used.
    with np.errstate(all="ignore"):
        found = survey(plan, progress)
        progress("Tracing curves", 0, 0)
        runs = run_results(plan, found)
        overall, sliced = _comparisons(plan, found)
        findings = find_all(Evidence(plan, found.whole, runs, overall + sliced))
    now = tracking.summarise(
        plan, runs, name=config.name, created=moment, commit=origin.commit, accept=accept
    )
    decided = gates.decide(plan, found.for_gates, References(plan, history, now))
    now = now.model_copy(update={"gates_passed": all(gate.passed for gate in decided)})
    results = StoredResults(
        name=config.name,
        title=settings.title or config.name,
        description=settings.description,
        task=settings.task,
        baseline=plan.baseline,
        primary_metric=plan.primary.key,
        main_metrics=list(plan.main),
        confidence_level=plan.level,
        created=moment,
        headline=headline(plan, found, overall, findings),
        data=_data(plan, found, notes),
        runs=runs,
        comparisons=overall + sliced,
        findings=findings,
        gates=decided,
        trend=tracking.trend(plan, history, now) if history else None,
        definitions={key: metric.define(plan.options) for key, metric in plan.metrics.items()},
        class_definitions={key: metric.define(plan.options) for key, metric in class_metrics(plan).items()},
        provenance=origin,
        look=prepared.look,
    )
    return results, tracking.record_of(plan, found, now)


def _comparisons(plan: Plan, found: Survey) -> tuple[list[Comparison], list[Comparison]]:
    """Slices are a family of their own, so that adding one never changes an overall verdict."""
    overall, sliced = [], []
    for key, metric in plan.metrics.items():
        if not metric.no_interval or key in found.in_slices:
            overall += compare_family(metric, {None: found.overall[key]}, plan.against_baseline, plan.level)
            sliced += compare_family(metric, found.in_slices.get(key, {}), plan.against_baseline, plan.level)
    return overall, sliced


def _data(plan: Plan, found: Survey, notes: Sequence[str]) -> DataSummary:
    dataset, baseline = plan.dataset, found.whole.runs[plan.baseline]
    truth, classes = baseline.truth, dataset.classes
    return DataSummary(
        rows=len(truth.y),
        paired=all(run.truth is truth for run in dataset.runs),
        class_shares=dict(zip(classes, class_shares(truth, len(classes)).tolist(), strict=True))
        if classes
        else {},
        positive=None if dataset.positive is None else classes[dataset.positive],
        weighted=truth.weight is not None,
        groups=None if truth.group is None else found.whole.samples[plan.baseline].design.units,
        folds=len(baseline.fold.names) if baseline.fold else None,
        same_folds=same_folds(dataset.runs),
        dropped=dataset.dropped,
        notes=[*notes, *dataset.notes],
        fingerprint=truth.fingerprint,
    )
