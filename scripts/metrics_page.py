"""Prints docs/metrics.md from the metric registry: python scripts/metrics_page.py > docs/metrics.md"""

import sys

from reportgen.metrics.rows import Options
from reportgen.task_names import TASK_NAMES
from reportgen.tasks import task_named

INTRODUCTION = """\
# Metrics

<!-- Made by scripts/metrics_page.py. -->

Values are scikit-learn's where it has the metric, and every one takes sample weights. A multiclass
task also has the binary metrics for each class against the rest. `sensitivity` is accepted for
`recall`. The names below assume the default `beta` and `at`. For intervals, see
[statistics](statistics.md).

## Conventions

- A value with no meaning is undefined (`null`, with a `reason`), never 0. Examples: precision with
  nothing predicted positive; ROC AUC, average precision and MCC with one true class; R² of a constant
  target; MAPE with a true zero; top-5 accuracy with five classes or fewer. So is a metric that the
  run's columns do not allow. An undefined value is never ranked, and fails a gate.
- MCC of constant predictions is 0.
- In a macro average, a class that is never predicted counts as 0, and one absent from both the true
  and the predicted labels is left out. The ranking averages cover the classes that have true rows.
- A row is positive when its score is at least the threshold. Scores are never flipped, and never
  guessed to be logits.
- `recall_at_*` is the highest recall at a threshold that meets the condition, with no interpolation,
  and 0 when none does.
- Log loss clips probabilities at 2.2e-16. Calibration bins are closed on the right.
- Between tied scores, the predicted label is the earlier class and top-k takes the later one, as
  NumPy and scikit-learn do. Quadratic kappa uses the order of `classes`.
- `bias` is ranked, compared and gated by its size. MAPE and WAPE are fractions, not percentages.
"""
BETTER = {"higher": "higher", "lower": "lower", "zero": "near 0"}


def page() -> str:
    lines = [INTRODUCTION]
    for task in TASK_NAMES:
        metrics = task_named(task).metrics
        lines += [f"## {task.capitalize()}\n", "| Key | Better | Formula | Meaning |", "|---|---|---|---|"]
        for key, metric in metrics.items():
            definition = metric.define(Options())
            formula = definition.formula.replace("|", r"\|")
            caveat = f" *No interval. {metric.no_interval}*" if metric.no_interval else ""
            if metric.only_with:
                caveat += f" *Only with `{metric.only_with}`.*"
            lines.append(
                f"| `{key}` | {BETTER[metric.direction]} | {formula} | {definition.meaning}{caveat} |"
            )
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
