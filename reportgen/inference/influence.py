"""The last pass over a sample, which sums the products of influence values. Those are the covariances."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from reportgen.arrays import Floats, dot
from reportgen.inference.design import Design, UnitSizes, sum_by_unit
from reportgen.inference.sample import PairedRows, Sample, first_of
from reportgen.metrics.quantity import CellCounts, Proportion, Quantity
from reportgen.metrics.rows import ModelRows, TrueRows
from reportgen.metrics.sums import Sums

Pair = tuple[str, str]
Model = tuple[str, int]  # a run, and which of its trainings

_SMALL_TABLE = 4


@dataclass(frozen=True, eq=False)
class Request:
    """One metric's quantity for each training of each run, and the pairs of runs that are to be compared."""

    quantities: Mapping[str, Sequence[Quantity]]
    pairs: Sequence[Pair] = ()

    @cached_property
    def by_model(self) -> dict[Model, Quantity]:
        return {
            (run, training): quantity
            for run, own in self.quantities.items()
            for training, quantity in enumerate(own)
        }

    @cached_property
    def indexes(self) -> dict[str, list[int]]:
        """Where each run's trainings stand in the covariance matrix."""
        indexes: dict[str, list[int]] = {}
        for index, (run, _) in enumerate(self.by_model):
            indexes.setdefault(run, []).append(index)
        return indexes

    @cached_property
    def entries(self) -> set[tuple[int, int]]:
        """Those of the matrix's upper half that are wanted. All of them would cost the square of the runs."""
        blocks = [*((run, run) for run in self.quantities), *self.pairs]
        return {
            (min(i, j), max(i, j))
            for run, other in blocks
            for i in self.indexes[run]
            for j in self.indexes[other]
        }

    @cached_property
    def small_table(self) -> CellCounts | None:
        """The table, if every quantity depends on the counts of one as small as 2 x 2 and on nothing else."""
        terms = {term for quantity in self.by_model.values() for term in quantity.terms}
        table = terms.pop() if len(terms) == 1 else None
        return table if isinstance(table, CellCounts) and table.size <= _SMALL_TABLE else None


@dataclass(frozen=True, eq=False)
class Products:
    """Sums of products of several models' influence values, each centred on its mean over the rows summed.

    Adding moves both sides to their common mean, as Chan, Golub and LeVeque do for a variance.
    Products of uncentred values would lose a small variance in the rounding of a large mean.
    """

    weight: float
    means: Floats
    products: Floats  # Σ over units of a centred influence value times another
    with_sizes: Floats  # Σ of a centred influence value times the unit's size
    size_squares: float

    def __add__(self, other: "Products") -> "Products":
        weight = self.weight + other.weight
        means = self.means + (other.means - self.means) * (other.weight / weight)
        first, second = self._centred_on(means), other._centred_on(means)
        return Products(
            weight,
            means,
            first.products + second.products,
            first.with_sizes + second.with_sizes,
            first.size_squares + second.size_squares,
        )

    def _centred_on(self, means: Floats) -> "Products":
        shift = self.means - means  # each unit's value grows by this times the unit's size
        mixed = np.outer(shift, self.with_sizes)
        products = self.products + mixed + mixed.T + self.size_squares * np.outer(shift, shift)
        with_sizes = self.with_sizes + self.size_squares * shift
        return Products(self.weight, means, products, with_sizes, self.size_squares)


@dataclass(frozen=True, eq=False)
class InfluenceSums(Sums):
    """Requests are known by their place in the list."""

    products: dict[int, Products] = field(default_factory=dict)
    joint_counts: dict[tuple[CellCounts, Model, Model], Floats] = field(default_factory=dict)
    trials: dict[tuple[int, str], UnitSizes] = field(default_factory=dict)
    changed_rows: dict[Pair, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Spread:
    """The answer to one request."""

    covariance: Floats  # right in the request's entries. A plain design's has no n / (n - 1) in it
    trials: dict[str, float]  # of a proportion: Kish's count of the units that are trials
    changed_rows: dict[Pair, int]  # that two runs of one training each give different classes


def spreads(sample: Sample, requests: Sequence[Request]) -> list[Spread]:
    design = sample.design
    sums = sample.batches.total(partial(_sum_batch, design, requests))
    answers = []
    for number, request in enumerate(requests):
        if number in sums.products:
            covariance = sums.products[number].products
        else:
            covariance = _covariance_from_counts(request, sums, design)
        trials = {}
        for run, (first, *_) in request.quantities.items():
            if (number, run) in sums.trials:
                trials[run] = sums.trials[number, run].effective_count
            elif isinstance(first, Proportion):
                trials[run] = float(first.trials.value) if design.is_plain else design.effective_units
        answers.append(Spread(covariance, trials, sums.changed_rows))
    return answers


def _sum_batch(design: Design, requests: Sequence[Request], batch: PairedRows) -> InfluenceSums:
    truth = first_of(batch).truth
    units = _Units(design, truth)
    pairs = {pair for request in requests for pair in request.pairs}
    sums = InfluenceSums(changed_rows=_changed_rows(batch, pairs))
    for number, request in enumerate(requests):
        if design.is_plain and request.small_table:
            _count_jointly(request, request.small_table, batch, sums)
        else:
            sums.products[number] = _products(request, batch, units)
        for run, (first, *_) in request.quantities.items():
            if not design.is_plain and isinstance(first, Proportion) and first.trials.terms:
                is_trial = first.trials.influence(batch[run][0])
                sums.trials[number, run] = UnitSizes.of(sum_by_unit(truth, is_trial))
    return sums


class _Units:
    """One batch's independent units."""

    def __init__(self, design: Design, truth: TrueRows) -> None:
        self.truth = truth
        self.sizes: Floats | None = None  # with the leverage in them; None when every one is 1
        self.size_squares = float(len(truth))
        if not design.is_plain:
            sizes = sum_by_unit(truth, np.ones(len(truth)))
            self._leverage = design.leverage(sizes)
            self.sizes = sizes * self._leverage
            self.size_squares = dot(self.sizes, self.sizes)

    def centred(self, quantity: Quantity, rows: ModelRows) -> tuple[float, Floats]:
        """The mean influence value of the batch's rows, and each unit's value about that mean."""
        truth, values = self.truth, quantity.influence(rows)
        total = float(values.sum()) if truth.weight is None else dot(values, truth.weight)
        mean = total / truth.total_weight
        values -= mean
        if self.sizes is not None:
            values = sum_by_unit(truth, values)
            values *= self._leverage
        return mean, values


def _products(request: Request, batch: PairedRows, units: _Units) -> Products:
    size = len(request.by_model)
    means, with_sizes, influences = np.zeros(size), np.zeros(size), []
    for index, ((run, training), quantity) in enumerate(request.by_model.items()):
        means[index], values = units.centred(quantity, batch[run][training])
        influences.append(values)
        if units.sizes is not None:
            with_sizes[index] = dot(values, units.sizes)
    products = np.zeros((size, size))
    for i, j in request.entries:
        products[i, j] = products[j, i] = dot(influences[i], influences[j])
    return Products(units.truth.total_weight, means, products, with_sizes, units.size_squares)


def _count_jointly(request: Request, table: CellCounts, batch: PairedRows, sums: InfluenceSums) -> None:
    """How two models' cells go together. One count then serves every metric of a confusion matrix."""
    models = list(request.by_model)
    for i, j in request.entries:
        if (table, models[i], models[j]) not in sums.joint_counts:
            first, second = (table.codes_of(batch[run][training]) for run, training in (models[i], models[j]))
            size = table.size + 1  # the rows that are in no cell come first
            counts = np.bincount((first + 1) * size + (second + 1), minlength=size**2)
            sums.joint_counts[table, models[i], models[j]] = counts.reshape(size, size).astype(np.float64)


def _covariance_from_counts(request: Request, sums: InfluenceSums, design: Design) -> Floats:
    table, models = request.small_table, list(request.by_model)
    assert table is not None
    centred = []
    for model, quantity in request.by_model.items():
        slopes = np.zeros(table.size + 1)
        slopes[1:] = quantity.terms.get(table, 0.0)
        counts = sums.joint_counts[table, model, model].diagonal()
        centred.append(slopes - slopes @ counts / design.rows)
    covariance = np.zeros((len(models), len(models)))
    for i, j in request.entries:
        joint = sums.joint_counts[table, models[i], models[j]]
        covariance[i, j] = covariance[j, i] = centred[i] @ joint @ centred[j]
    return covariance


def _changed_rows(batch: PairedRows, pairs: Iterable[Pair]) -> dict[Pair, int]:
    changed = {}
    for pair in pairs:
        classes = [rows.predicted_class for run in pair for rows in batch[run]]
        if len(classes) == 2 and classes[0] is not None and classes[1] is not None:
            changed[pair] = int(np.count_nonzero(classes[0] != classes[1]))
    return changed
