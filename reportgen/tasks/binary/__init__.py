"""Two classes, of which one is the positive one."""

from reportgen.tasks.binary.checks import CHECKS
from reportgen.tasks.binary.curves import trace_curves
from reportgen.tasks.binary.guessing import GUESSING
from reportgen.tasks.binary.metrics import FAMILIES
from reportgen.tasks.binary.reading import BinaryReading
from reportgen.tasks.binary.tally import BinaryRows, BinaryTally
from reportgen.tasks.classification.scarcity import scarce_classes
from reportgen.tasks.task import PerClass, Task, by_key

TASK = Task(
    name="binary",
    reading=BinaryReading(),
    guessing=GUESSING,
    rows=BinaryRows,
    tally=BinaryTally,
    families=FAMILIES,
    primary=("roc_auc", "mcc"),
    main=(
        "roc_auc",
        "average_precision",
        "log_loss",
        "mcc",
        "f1",
        "precision",
        "recall",
        "specificity",
        "accuracy",
    ),
    settings=("beta", "at"),
    curves=trace_curves,
    checks=CHECKS,
    shortfalls=scarce_classes,
    per_class=PerClass(
        rows=BinaryRows.with_positive,
        tally=BinaryTally,
        metrics=by_key(FAMILIES),
        tabled=frozenset({"labels"}),  # the other class's ranking is only the positive one's reversed
        overall_class=lambda options: options.positive,
    ),
)
