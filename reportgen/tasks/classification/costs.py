"""What the expected cost of binary and multiclass tasks share."""

from collections.abc import Callable, Iterator

import numpy as np

from reportgen.arrays import Floats
from reportgen.config import Config, Problem
from reportgen.config.document import KeyPath
from reportgen.errors import ConfigError
from reportgen.formatting import number
from reportgen.metrics.metric import Bounds, Family, Formula
from reportgen.metrics.nonsmooth import Coarse
from reportgen.metrics.quantity import Quantity
from reportgen.metrics.rows import Options
from reportgen.metrics.tally import Tally
from reportgen.results import Finding
from reportgen.tasks.evidence import Evidence, is_clearly_above, quoted, shown

# The score interval of a small count k reaches about z √(k + 2²) above it, where its spread alone gives z √k.
_UNSEEN_ERRORS = 2.0
_LARGEST_COST = 1e15


def declare_expected_cost(family: Family, formula: str) -> Callable[[Formula], Formula]:
    return family(
        "expected_cost",
        "Expected cost",
        formula,
        "The mean cost of a row, at the costs given in error_costs.",
        direction="lower",
        bounds=(None, None),
        only_with="error_costs",
        bounds_from=_cheapest_and_dearest,
    )


def _cheapest_and_dearest(options: Options) -> Bounds:
    assert options.error_costs is not None
    return float(options.error_costs.min()), float(options.error_costs.max())


def allowing_for_unseen_errors(cost: Quantity, t: Tally) -> Coarse:
    """A dear error that is rare may occur once or not at all, and its spread then says too little."""
    costs = t.options.error_costs
    assert costs is not None
    dearest_error = float((costs.max(axis=1) - costs.diagonal()).max())
    return Coarse(cost, (0.0, _UNSEEN_ERRORS * dearest_error / t.rows))


def default_costs(classes: int) -> Floats:
    """An error costs 1, and a right answer 0."""
    return 1 - np.eye(classes)


def cost_problems(keys: KeyPath, cost: float, *, is_error: bool) -> Iterator[Problem]:
    if is_error and cost < 0:
        message = f"{cost:g} would reward an error. Give 0 or more; only a right answer may have a gain."
        yield Problem(keys, message)
    elif abs(cost) > _LARGEST_COST:
        yield Problem(keys, f"{cost:g} is beyond the limit of {_LARGEST_COST:g}. Use a larger unit.")


def refuse_costs_that_decide_nothing(costs: Floats, config: Config) -> None:
    if not (costs > costs.diagonal()[:, np.newaxis]).any():
        raise ConfigError(
            f"{config.where('error_costs')}: no error costs more than the right answer, so there is "
            "nothing to weigh. Raise the cost of an error."
        )


def costlier_than_trivial(evidence: Evidence) -> Iterator[Finding]:
    for run in evidence.runs:
        if not run.constant_costs:
            continue
        name = min(run.constant_costs, key=run.constant_costs.__getitem__)
        cost, of_guess = run.metrics["expected_cost"], run.constant_costs[name]
        if is_clearly_above(cost, of_guess):
            yield Finding(
                code="costlier_than_trivial",
                severity="warning",
                run=run.name,
                title="Costs more than using no model",
                message=f"{run.name} costs {shown(cost)} a row. Calling every row {quoted(name)} would "
                f"cost {number(of_guess)}.",
                advice="Make the labels with these costs in mind; for two classes, tune the `threshold`.",
            )
