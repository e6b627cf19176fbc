"""The `error_costs` of a binary task, which has one for each of the four outcomes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.config import Config, Problem, Settings
from reportgen.metrics.rows import Options
from reportgen.tasks.classification.costs import (
    cost_problems,
    default_costs,
    refuse_costs_that_decide_nothing,
)

# Whether the true class is the positive one, and whether the predicted class is.
_OUTCOMES = {"fp": (False, True), "fn": (True, False), "tp": (True, True), "tn": (False, False)}


def cell_of(outcome: str, options: Options) -> tuple[int, int]:
    """Its place in `options.error_costs`."""
    assert options.positive is not None
    true, predicted = (
        options.positive if is_positive else 1 - options.positive for is_positive in _OUTCOMES[outcome]
    )
    return true, predicted


def error_cost_problems(settings: Settings) -> Iterator[Problem]:
    for outcome, cost in (settings.error_costs or {}).items():
        keys = ("error_costs", outcome)
        if outcome not in _OUTCOMES or isinstance(cost, dict):
            message = "a binary task takes a number for any of fp, fn, tp and tn, such as {fp: 1, fn: 20}."
            yield Problem(keys, message, "task")
        else:
            yield from cost_problems(keys, cost, is_error=outcome in ("fp", "fn"))


def with_error_costs(options: Options, config: Config, classes: Sequence[str]) -> Options:
    if config.settings.error_costs is None:
        return options
    costs = default_costs(2)
    for outcome, cost in config.settings.error_costs.items():
        assert not isinstance(cost, dict)
        costs[cell_of(outcome, options)] = cost
    refuse_costs_that_decide_nothing(costs, config)
    return replace(options, error_costs=costs)
