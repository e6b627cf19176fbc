"""How `compare` and `init` recognise a regression."""

from reportgen.inputs.guessing.preview import Preview
from reportgen.inputs.guessing.task_guessing import TaskGuessing


def _recognise(files: Preview) -> str | None:
    if files.given.classes or files.given.positive is not None:
        return None
    true, predicted = files.true, files.predicted
    if true.is_continuous:
        predicts_only_true_values = predicted and predicted.labels and predicted.keys <= true.keys
        if predicts_only_true_values and true.could_be_classes(true.keys):
            raise true.unsure(
                f"its {len(true.keys)} values could be classes or amounts", "regression", "multiclass"
            )
        return "the true values are continuous"
    if files.predicts_continuous_numbers and len(true.keys) > 2:
        return "the true values are numbers and the predictions are continuous"
    return None


GUESSING = TaskGuessing(recognise=_recognise, starter_gate="{metric: r2, min: 0.5}")
