"""Weights that give every part of the rows a slice's mix of classes, so that base rates explain nothing."""

import numpy as np

from reportgen.arrays import Floats

_PRIOR_ROWS = 10  # pull a small cell's mix towards that of its side, or a lone row would weigh as many
_NEXT_TO_NOTHING = 1e-9  # a weight must be above zero


def levelling_factors(weights: Floats, rows: int) -> Floats:
    """Both arrays are by side (outside the slice, inside), cell and class.

    Levelling the two sides as wholes is not enough. Where the other rows span several base rates, a model
    that knows them ranks those rows better together than it does within any one of them.
    """
    counts = weights * (rows / weights.sum())
    by_side = counts.sum(axis=1, keepdims=True)
    target = np.where(by_side.min(axis=0) > 0, by_side[1], 0.0)  # a class on one side only has no match
    side_mix = by_side / by_side.sum(axis=2, keepdims=True)
    cell_mix = (counts + _PRIOR_ROWS * side_mix) / (counts.sum(axis=2, keepdims=True) + _PRIOR_ROWS)
    factors = np.divide(1.0, cell_mix, out=np.zeros_like(counts), where=cell_mix > 0)
    levelled = (counts * factors).sum(axis=1, keepdims=True)
    factors *= np.divide(target, levelled, out=np.zeros_like(levelled), where=levelled > 0)
    above_zero: Floats = np.maximum(factors, _NEXT_TO_NOTHING)
    return above_zero
