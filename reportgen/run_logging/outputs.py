"""A model's outputs before they are checked."""

from dataclasses import dataclass
from typing import Any

from reportgen.config import ScoreKind


@dataclass(frozen=True, eq=False)
class Outputs:
    """The arguments of `log` with these names, or what a model gave in their place."""

    y_pred: Any
    y_score: Any
    y_proba: Any
    classes: Any
    positive: Any
    score_kind: ScoreKind | None
    scored_classes: Any = None  # of the scores' columns, where a model knows fewer than `classes` lists
    is_regression: bool = False  # False if it is not known
    predict_seconds: float | None = None
