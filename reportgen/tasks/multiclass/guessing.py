"""How `compare` and `init` recognise a multiclass task."""

from reportgen.errors import InputError, Remedy
from reportgen.inputs.guessing.column_preview import task_remedy
from reportgen.inputs.guessing.preview import Preview
from reportgen.inputs.guessing.task_guessing import TaskGuessing
from reportgen.inputs.problems import all_quoted
from reportgen.inputs.spelling import as_number
from reportgen.inputs.tables.numerals import ABSENT


def _recognise(files: Preview) -> str | None:
    if classes := files.given.classes:
        return f"`classes` lists {len(classes):,}" if len(classes) > 2 else None
    if files.given.positive is not None or files.true.is_continuous:
        return None
    if files.predicts_continuous_numbers or files.class_count <= 2:
        return None
    if files.scored_classes <= 2:
        _ask_if_labels_are_doubtful(files)
    return f"there are {files.class_count:,} labels"


def _ask_if_labels_are_doubtful(files: Preview) -> None:
    true, labels = files.true, files.labels
    words = {key for key in labels if as_number(key) is None}
    if words and words != labels and all(word.lower() in ABSENT for word in words):
        raise InputError(
            f"{true.where}: among its labels and the predictions, {all_quoted(sorted(words))} could be a "
            "class or a missing value. Use --task multiclass for a class, or else read.missing_values "
            "in a config.",
            needs_config=True,
        ).mended_by(
            task_remedy("multiclass"),
            Remedy(
                "read.missing_values",
                sorted(words),
                f"{all_quoted(sorted(words))} stands for a missing value",
            ),
        )
    if not words and not true.could_be_classes(labels):
        raise true.unsure(
            f"its whole numbers and the predictions ({len(labels):,} values) could be classes or amounts",
            "multiclass",
            "regression",
        )


GUESSING = TaskGuessing(recognise=_recognise, starter_gate="{metric: f1_macro, min: 0.5}")
