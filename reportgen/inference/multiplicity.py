"""The allowance for making many tests at once."""

from collections.abc import Sequence


def holm(p_values: Sequence[float | None], unseen: int = 0) -> list[float | None]:
    """Holm's step-down adjustment. None is no test, and is not counted.

    The family's `unseen` further tests are taken to have the largest p-values, which errs on the safe side.
    """
    tests = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(tests):
        highest = max(highest, min(1.0, (len(tests) + unseen - rank) * p))
        adjusted[index] = highest
    return adjusted
