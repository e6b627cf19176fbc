"""Slices, and the rows on which two runs differ."""

import numpy as np
import pytest
from engine_data import TASKS, predictions, values, with_errors
from statsmodels.stats.multitest import multipletests

import reportgen
from reportgen.tasks import task_named


@pytest.mark.parametrize("task", TASKS)
def test_slices_equal_their_rows_alone_and_leave_the_overall_verdict(task):
    frames = {
        name: predictions(task, model=m).assign(part=np.arange(240) % 3) for m, name in enumerate("abc")
    }
    plain, sliced = (reportgen.compare(frames, task=task, **extra) for extra in ({}, {"slices": ["part"]}))
    assert [c for c in sliced.comparisons if c.slice is None] == plain.comparisons
    alone = reportgen.compare({"a": frames["a"].iloc[1::3]}, task=task).runs[0]
    declared = task_named(task).metrics
    but_extras = {key: value for key, value in values(alone).items() if not declared[key].is_extra}
    assert values(sliced.runs[0].slices[1]) == pytest.approx(but_extras)
    family = [c for c in sliced.comparisons if c.slice and c.metric == sliced.primary_metric]
    assert len(family) == 6
    assert [c.p_adjusted for c in family] == pytest.approx(
        multipletests([c.p_value for c in family], method="holm")[1]
    )


def test_example_ids_only_when_asked():
    frames = {"a": with_errors(10, [1, 2]), "b": with_errors(10, [2, 7])}
    frames = {name: frame.assign(id=[f"row-{i}" for i in range(10)]) for name, frame in frames.items()}
    changes = reportgen.compare(frames, task="binary", example_ids=True).runs[1].changes
    assert (changes.fixed_ids, changes.broken_ids) == (["row-1"], ["row-7"])
    assert "row-" not in reportgen.compare(frames, task="binary").model_dump_json()
