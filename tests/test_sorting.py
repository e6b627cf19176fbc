import numpy as np
import pytest

from reportgen.sorting import sorted_with_order

ROWS = 20_000
KINDS = {
    "either sign": lambda random: random.standard_normal(ROWS),
    "ties": lambda random: random.integers(-3, 4, ROWS) / 2,
    "last bits only": lambda random: 1 + random.integers(5_000, size=ROWS) * np.finfo(float).eps,
    "edges": lambda random: random.choice([0.0, -0.0, np.inf, -np.inf, 5e-324, -5e-324, np.nan], ROWS),
    "single precision": lambda random: random.random(ROWS, np.float32),
    "whole numbers that floats cannot tell apart": lambda random: 2**60 + random.integers(500, size=ROWS),
    "hashes": lambda random: random.integers(2**64, size=ROWS, dtype=np.uint64),
    "a column of a matrix": lambda random: random.random((ROWS, 3))[:, 1],
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_order_is_that_of_numpys_stable_sort(kind):
    values = KINDS[kind](np.random.default_rng(0))
    given = values.copy()
    ordered, order = sorted_with_order(values)
    np.testing.assert_array_equal(order, np.argsort(given, kind="stable"))
    np.testing.assert_array_equal(ordered, np.sort(given))
    np.testing.assert_array_equal(values, given)
