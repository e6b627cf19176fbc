"""Which columns may hold the true values and the predictions, when their names are unusual.

These guesses are only ever put to the user, and never used to make a report.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.inputs.guessing.column_sample import ColumnSample
from reportgen.inputs.spelling import loose_name

_NAME_WEIGHT = 0.5  # beside an agreement from 0 to 1
_LEAST_LIKELIHOOD = 0.1
_SCORES_BONUS = 0.2  # scores tell more than the labels that were cut from them
_CLASS_COLUMNS_BONUS = 1  # for names and sums that are hardly chance
_UNPAIRED_AGREEMENT = 0.3
_SUM_TOLERANCE = 0.05


@dataclass(frozen=True)
class Pairing:
    true: str
    role: str
    predicted: str  # a column or, for y_proba, a prefix
    likelihood: float


def likely_pairings(
    true_columns: Sequence[ColumnSample], columns: Sequence[ColumnSample], *, same_rows: bool
) -> list[Pairing]:
    """The likeliest first. Between equals, the true values are the earlier column."""
    pairings = []
    for true in true_columns:
        if len(true.labels) < 2:
            continue
        others = [column for column in columns if column is not true]
        for prefix, scores in _class_columns(true, others):
            agreement = (
                _kappa(true.keys, _likeliest_labels(true, scores)) if same_rows else _UNPAIRED_AGREEMENT
            )
            likelihood = agreement + _CLASS_COLUMNS_BONUS + _NAME_WEIGHT * true.leaning
            pairings.append(Pairing(true.name, "y_proba", prefix, likelihood))
        for column in others:
            if role := _role_beside(true, column):
                agreement = _agreement(true, column, role) if same_rows else _resemblance(true, column, role)
                likelihood = agreement + _NAME_WEIGHT * (true.leaning - column.leaning)
                pairings.append(Pairing(true.name, role, column.name, round(likelihood, 6)))
    likely = [pairing for pairing in pairings if pairing.likelihood >= _LEAST_LIKELIHOOD]
    return sorted(likely, key=lambda pairing: -pairing.likelihood)


def _class_columns(true: ColumnSample, columns: Sequence[ColumnSample]) -> Iterator[tuple[str, Floats]]:
    """Each prefix that stands before all the labels, as in conf_cat and conf_dog, and its probabilities."""
    if not true.is_discrete:
        return
    numbers = {loose_name(column.name): column.numbers for column in columns if column.numbers is not None}
    for column in columns:
        if not column.name.casefold().endswith(true.labels[0].casefold()):
            continue
        prefix = column.name[: -len(true.labels[0])]
        names = [loose_name(prefix + label) for label in true.labels]
        if prefix and all(name in numbers for name in names):
            scores = np.column_stack([numbers[name] for name in names])
            # Neither feature_0 and feature_1, nor a one-hot copy of the labels.
            if abs(np.nanmedian(scores.sum(axis=1)) - 1) < _SUM_TOLERANCE and (scores % 1 > 0).any():
                yield prefix, scores


def _likeliest_labels(true: ColumnSample, scores: Floats) -> list[str]:
    return [true.labels[at] for at in scores.argmax(axis=1)]


def _role_beside(true: ColumnSample, column: ColumnSample) -> str | None:
    if true.is_discrete and column.is_discrete:
        shared = set(true.labels) & set(column.labels)
        return "y_pred" if 2 * len(shared) > len(column.labels) else None
    if column.numbers is None:
        return None
    if true.is_discrete and len(true.labels) == 2:
        return "y_score"
    return None if true.numbers is None else "y_pred"


def _agreement(true: ColumnSample, column: ColumnSample, role: str) -> float:
    """About 0 for unrelated columns, and 1 for a perfect prediction."""
    if true.is_discrete and column.is_discrete:
        return _kappa(true.keys, column.keys)
    assert column.numbers is not None
    if role == "y_score":
        correlation = _correlation(np.array([key == true.labels[1] for key in true.keys]), column.numbers)
        if true.numbers is None:  # either word may be the positive class
            correlation = abs(correlation)
        return correlation + _SCORES_BONUS if _is_probability(column) else correlation / 2
    assert true.numbers is not None
    spread = np.nanvar(true.numbers) + np.nanvar(column.numbers)
    return max(0.0, float(1 - np.nanmean((true.numbers - column.numbers) ** 2) / spread))


def _resemblance(true: ColumnSample, column: ColumnSample, role: str) -> float:
    """For columns of two files, whose rows cannot be paired, only the range of the values can tell."""
    if role == "y_score":
        return _UNPAIRED_AGREEMENT + _SCORES_BONUS if _is_probability(column) else 0
    if true.is_discrete and column.is_discrete:
        return _UNPAIRED_AGREEMENT
    assert true.numbers is not None
    assert column.numbers is not None
    is_near = abs(np.nanmean(true.numbers) - np.nanmean(column.numbers)) < np.nanstd(true.numbers)
    return _UNPAIRED_AGREEMENT if is_near else 0


def _is_probability(column: ColumnSample) -> bool:
    return column.numbers is not None and not ((column.numbers < 0) | (column.numbers > 1)).any()


def _kappa(true: Sequence[str], predicted: Sequence[str]) -> float:
    """Cohen's: the share of equal labels, beyond that which chance would give."""
    equal = sum(one == other for one, other in zip(true, predicted, strict=True)) / len(true)
    counts = Counter(predicted)
    by_chance = sum(counts[key] for key in true) / len(true) ** 2
    return (equal - by_chance) / (1 - by_chance)


def _correlation(first: Mask, second: Floats) -> float:
    known = ~np.isnan(second)
    if known.sum() < 2 or not (first[known].std() and second[known].std()):
        return 0.0
    return float(np.corrcoef(first[known], second[known])[0, 1])
