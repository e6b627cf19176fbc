"""A slip in declaring a metric or a task is refused, and never becomes a plausible number."""

from dataclasses import replace

import pytest
from engine_data import predictions

import reportgen
from reportgen.metrics.metric import UNIT
from reportgen.tasks import task_named

REGRESSION = task_named("regression")


@pytest.mark.parametrize(
    ("slip", "says"),
    [({"bounds": UNIT}, "outside its declared bounds"), ({"method": "proportion"}, "Proportion")],
)
def test_traits_that_the_formula_belies(slip, says, monkeypatch):
    family = REGRESSION.families[0]
    metrics = [replace(metric, **slip) if metric.key == "mse" else metric for metric in family.metrics]
    monkeypatch.setattr(family, "metrics", metrics)
    with pytest.raises((ValueError, TypeError), match=f"mse.*{says}"):
        reportgen.compare({"m": predictions("regression", skill=0.2)}, task="regression")


@pytest.mark.parametrize(
    ("slip", "says"), [({"main": ("rsme",)}, "rsme"), ({"families": REGRESSION.families * 2}, "twice")]
)
def test_keys_that_are_unknown_or_repeated(slip, says):
    with pytest.raises(ValueError, match=says):
        replace(REGRESSION, **slip)
