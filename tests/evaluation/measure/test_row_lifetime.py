"""Row arrays are freed when they are done with, or memory would grow with the classes and slices."""

import gc

import pytest
from engine_data import TASKS, predictions

import reportgen


@pytest.fixture
def uncollected():
    """The objects that only the cycle collector could free."""
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    yield gc.garbage
    gc.set_debug(0)
    gc.garbage.clear()


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("columns", [{}, {"weight": "w", "group": "g"}, {"fold": "g"}])
def test_no_tally_waits_for_the_cycle_collector(task, columns, uncollected):
    runs = {name: predictions(task, model=index) for index, name in enumerate("ab")}
    reportgen.compare(runs, task=task, columns=columns, slices=["w"])
    gc.collect()
    kinds = {f"{type(held).__module__}.{type(held).__name__}" for held in uncollected}
    assert not {kind for kind in kinds if kind.startswith("reportgen.")}
