"""Single rows of the test set. They may be private, so they stay out of history and of every summary."""

from reportgen.results.base import Stored


class WorstRow(Stored):
    id: str  # with no ids, the row's number from 1
    y_true: str | float
    y_pred: str | float | None  # None for raw scores with no threshold
    score: float | None = None  # binary: of the positive class. Multiclass: of the true class
    loss: float
    shown: dict[str, str] = {}  # the cells of `worst_rows.show`


class SharedMistakes(Stored):
    """The rows that every run gets confidently wrong."""

    rows: int
    run: str  # whose predictions and losses are listed
    loss: str  # what kind of loss those are
    worst_rows: list[WorstRow]
