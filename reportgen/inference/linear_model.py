"""The F-test of some columns of a linear model, given the others."""

from collections.abc import Sequence

import numpy as np
from scipy.special import fdtrc

from reportgen.arrays import Floats

_FEWEST_RESIDUAL_DF = 3
_ROUNDING = 1e-10  # as a share of the response's sum of squares


def f_test(response: Floats, tested: Floats, given: Sequence[Floats] = ()) -> float | None:
    """The p-value. It is 1 if `given` already spans `tested`, and None if too few rows are left over."""
    intercept = np.ones((len(response), 1))
    squares_without, rank_without = _fit(response, np.hstack([intercept, *given]))
    squares_with, rank_with = _fit(response, np.hstack([intercept, *given, tested]))
    tested_df, residual_df = rank_with - rank_without, len(response) - rank_with
    if residual_df < _FEWEST_RESIDUAL_DF:
        return None
    rounding = _ROUNDING * float(response @ response)
    explained = squares_without - squares_with
    if tested_df < 1 or explained <= rounding:
        return 1.0
    statistic = (explained / tested_df) / (max(squares_with, rounding) / residual_df)
    return float(fdtrc(tested_df, residual_df, statistic))


def _fit(response: Floats, design: Floats) -> tuple[float, int]:
    """The residual sum of squares, and the design's rank."""
    coefficients, _, rank, _ = np.linalg.lstsq(design, response, rcond=1e-9)
    residuals = response - design @ coefficients
    return float(residuals @ residuals), int(rank)
