"""The findings of a multiclass task."""

from functools import partial

from reportgen.tasks.classification import checks
from reportgen.tasks.evidence import suspiciously_perfect

CHECKS = (
    partial(checks.scores_inverted, "roc_auc_macro"),
    partial(checks.no_better_than_trivial, "roc_auc_macro"),
    partial(suspiciously_perfect, ("mcc",)),
    checks.class_never_predicted,
    partial(checks.miscalibrated, "it is right", lambda class_shares: 0.05),
    partial(checks.class_imbalance, "Macro F1, MCC and each class's precision-recall (PR) curve tell more."),
)
