"""The bounded sample that is searched: each row's columns, and how much it harms each run's metric."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Codes, Floats, as_codes
from reportgen.engines import Batch
from reportgen.evaluation.measure.discovery.questions import Question
from reportgen.evaluation.measure.discovery.split import Split
from reportgen.evaluation.plan import Plan
from reportgen.inference.measurement import compute
from reportgen.inference.sample import PairedRows, Sample, first_of
from reportgen.inputs import Feature
from reportgen.metrics.metric import Metric
from reportgen.metrics.quantity import Quantity, UndefinedError
from reportgen.metrics.sums import Batches

_Quantities = Mapping[Question, Mapping[str, Sequence[Quantity]]]  # by run, for each training


@dataclass(frozen=True, eq=False)
class _Gathered:
    """Columns of numbers, which add by standing one below the other."""

    positions: Codes
    columns: list[Floats]

    def __add__(self, other: "_Gathered") -> "_Gathered":
        columns = [np.concatenate(pair) for pair in zip(self.columns, other.columns, strict=True)]
        return _Gathered(np.concatenate([self.positions, other.positions]), columns)

    def in_order(self) -> list[Floats]:
        order = np.argsort(self.positions)
        return [column[order] for column in self.columns]


@dataclass(frozen=True, eq=False)
class SearchRows:
    features: list[Feature]
    weight: Floats
    true_class: Codes  # all 0 where the task has no classes
    losses: dict[Question, Floats]  # without those whose metric is undefined on these rows

    @classmethod
    def of(cls, plan: Plan, batches: Batches[Batch], split: Split, asked: Sequence[Question]) -> "SearchRows":
        runs = {run for question in asked for run in question.runs}
        sample = plan.sample(batches.map(lambda batch: batch.only(split.searched(batch), runs)))
        quantities = {}
        for question in asked:
            with suppress(UndefinedError):
                quantities[question] = _quantities(sample, question)
        weight, true_class, *losses = sample.batches.total(partial(_gather_losses, quantities)).in_order()
        values = batches.total(partial(_gather_features, split)).in_order()
        described = next(run.truth.features for run in plan.dataset.runs if run.name in runs)
        assert described
        features = [
            replace(column, values=own) for column, own in zip(described.columns, values, strict=True)
        ]
        return cls(features, weight, true_class.astype(np.intp), dict(zip(quantities, losses, strict=True)))


def _quantities(sample: Sample, question: Question) -> dict[str, list[Quantity]]:
    metric = question.metrics[0]
    return {run: [compute(metric, tally) for tally in sample.tallies[run]] for run in question.runs}


def _gather_features(split: Split, batch: Batch) -> _Gathered:
    assert batch.truth.features
    chosen = split.searched(batch)
    columns = [column.values[chosen] for column in batch.truth.features.columns]
    return _Gathered(as_codes(batch.positions)[chosen], columns)


def _gather_losses(quantities: _Quantities, batch: PairedRows) -> _Gathered:
    rows = first_of(batch)
    truth = rows.truth
    columns = [
        np.ones(len(truth)) if truth.weight is None else truth.weight,
        np.zeros(len(truth)) if rows.true_class is None else rows.true_class.astype(np.float64),
    ]
    for question, by_run in quantities.items():
        harm = {run: _harm(question.metrics[0], own, batch, run) for run, own in by_run.items()}
        columns.append(
            harm[question.run] - harm[question.against] if question.against else harm[question.run]
        )
    return _Gathered(as_codes(truth.positions), columns)


def _harm(metric: Metric, trainings: Sequence[Quantity], batch: PairedRows, run: str) -> Floats:
    """Each row's influence on the metric, signed so that more is worse."""
    influences = [quantity.influence(rows) for quantity, rows in zip(trainings, batch[run], strict=True)]
    mean: Floats = np.mean(influences, axis=0)
    return -mean if metric.direction == "higher" else mean
