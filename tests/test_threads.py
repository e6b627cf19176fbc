"""Large runs are tallied in threads, which no result may show."""

import numpy as np
import pytest
from engine_data import TASKS, compare, predictions

from reportgen import threads


@pytest.fixture
def always_in_threads(monkeypatch):
    def start():
        monkeypatch.setattr(threads, "_FEWEST_ROWS", 0)
        monkeypatch.setattr(threads.os, "cpu_count", lambda: 4)

    return start


@pytest.mark.parametrize("task", TASKS)
def test_threads_give_the_very_same_numbers(task, always_in_threads):
    frames = [predictions(task, model=model) for model in range(3)]
    in_turn = compare(task, *frames, columns={"weight": "w"})
    always_in_threads()
    in_threads = compare(task, *frames, columns={"weight": "w"})
    assert in_threads.runs == in_turn.runs
    assert in_threads.comparisons == in_turn.comparisons


def test_the_first_error_is_raised_and_numpys_settings_hold(always_in_threads):
    always_in_threads()
    with np.errstate(all="ignore"):
        assert threads.map_in_threads(lambda x: np.float64(x) / 0, [1, -1], rows=1) == [np.inf, -np.inf]
    with pytest.raises(ValueError, match="first"):
        threads.map_in_threads(int, ["1", "first", "second"], rows=1)
