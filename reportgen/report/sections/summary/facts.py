"""What was compared on which data, in sentences."""

from reportgen.formatting import counted, listed
from reportgen.report.content.blocks import Fact
from reportgen.report.content.text import capital, sentence
from reportgen.report.sections.summary.sweep import sweep_facts
from reportgen.report.tasks import task_report
from reportgen.results import RunResult, StoredResults

# Any other role goes by its key in the config.
_ROLES = {
    "y_true": "true value",
    "y_pred": "prediction",
    "y_score": "score",
    "y_proba": "probabilities",
    "y_classes": "their classes",
    "y_quantiles": "quantiles",
}


def scope(results: StoredResults) -> str:
    if results.test_sets:
        test_sets = counted(len(results.test_sets), "test set")
        return f"{task_report(results).title} · {counted(len(results.runs), 'run')} · {test_sets}"
    sizes = sorted({run.rows for run in results.runs})
    rows = counted(sizes[0], "row") if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,} rows"
    return f"{task_report(results).title} · {counted(len(results.runs), 'run')} · {rows}"


def columns_read(run: RunResult) -> str:
    roles = sorted(run.columns, key=lambda role: role not in _ROLES)
    return ", ".join(f"{_ROLES.get(role, role)} from {run.columns[role]}" for role in roles)


def _test_set(results: StoredResults) -> str:
    data = results.data
    text = counted(data.rows, "weighted row" if data.weighted else "row")
    if data.series:
        text += f" of {data.series:,} series"
    if data.groups:
        text += f" in {counted(data.groups, 'group')}"
    if data.times:
        text += f" at {counted(data.times, 'point')} in time"
    if data.folds:
        text += f", pooled over {counted(data.folds, 'fold')}"
    if data.repetitions:
        text += f" × {data.repetitions:,} repetitions of {counted(data.rows // data.repetitions, 'row')}"
    if len(results.runs) > 1 and data.paired:
        text += ", the same for every run"
    elif len(results.runs) > 1:
        text = f"Each run has its own. The baseline's has {text}"
    return f"{text}. {task_report(results).describe_truth(data)}".rstrip()


def _facts_of_test_sets(results: StoredResults) -> list[Fact]:
    """The section on test sets has each one's facts in full."""
    sizes = [f"{own.name} ({counted(own.data.rows, 'row')})" for own in results.test_sets]
    facts = [("Test sets", f"{listed(sizes, 10)}.")]
    noted_on: dict[str, list[str]] = {}
    for own in results.test_sets:
        for note in own.data.notes:
            noted_on.setdefault(sentence(note), []).append(own.name)
    notes = [
        note if len(names) == len(sizes) else f"On {listed(names)}: {note}"
        for note, names in noted_on.items()
    ]
    if notes:
        facts.append(("Inferred", " ".join(notes)))
    return facts


def data_facts(results: StoredResults) -> list[Fact]:
    if results.test_sets:
        return _facts_of_test_sets(results)
    facts = [*sweep_facts(results), ("Test set", _test_set(results))]
    dropped = [f"{counted(rows, 'row')} {cause}" for cause, rows in results.data.dropped.items() if rows]
    if dropped and not any(finding.code == "rows_dropped" for finding in results.findings):
        facts.append(("Left out", sentence(listed(dropped))))
    facts += task_report(results).facts(results)
    baseline = results.run(results.baseline)
    if baseline.columns:
        text = capital(columns_read(baseline))
        if any(run.columns != baseline.columns for run in results.runs):
            text += ", in the baseline's file"
        facts.append(("Columns", sentence(text)))
    if results.data.notes:
        facts.append(("Inferred", " ".join(map(sentence, results.data.notes))))
    return facts
