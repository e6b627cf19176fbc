"""What the config's checks ask of a task."""

from collections.abc import Callable, Iterator

from reportgen.config.problems import Problem
from reportgen.config.settings import Settings
from reportgen.task_names import TaskName

# The keys that only some tasks take, whether at the top, in a run or under `columns`.
TASK_KEYS = (
    "positive",
    "classes",
    "ordered",
    "beta",
    "at",
    "error_costs",
    "forecast",
    "threshold",
    "score_kind",
    "labels",
    "label_separator",
    "y_score",
    "y_proba",
    "y_classes",
    "y_quantiles",
)


class TaskRules:
    config_keys: frozenset[str] = frozenset()  # those of TASK_KEYS that it takes; the others are refused
    at_keys: tuple[str, ...] = ("fpr", "precision", "top", "recall")  # likewise, if it takes `at`
    has_label_sets = False  # a row has any number of labels, so y_true and y_pred may be several columns

    def config_problems(self, settings: Settings) -> Iterator[Problem]:
        """The faults that are faults for this task alone."""
        return iter(())


RulesOfTask = Callable[[TaskName], TaskRules]
