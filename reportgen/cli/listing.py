"""The list of metrics."""

from reportgen.metrics.metric import ALIASES
from reportgen.metrics.rows import Options
from reportgen.own_metrics import with_declared
from reportgen.task_names import TASK_NAMES
from reportgen.tasks import task_named

_BETTER = {"higher": "higher", "lower": "lower", "zero": "near 0", "one": "near 1"}


def show_metrics() -> None:
    for task in TASK_NAMES:
        metrics = with_declared(task_named(task)).metrics
        width = max(map(len, metrics))
        print(f"{task.capitalize():{width + 2}}  Better")
        for key, metric in metrics.items():
            definition = metric.define(Options())
            print(f"  {key:{width}}  {_BETTER[metric.direction]:6}  {definition.name}. {definition.meaning}")
        print()
    print("A multiclass task also has the binary metrics for each class.")
    for alias, key in ALIASES.items():
        print(f"`{alias}` is accepted for `{key}`.")
