"""Coverage and false alarms of a user's own metrics: one with a value for each row, and resampled ones."""

import math
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import reportgen
from reportgen.engines import in_memory
from reportgen.evaluation.measure.measurements import whole_scope
from simulation import dependent_rows
from simulation.trials import EQUAL, UNEQUAL, Outcome, plan_of, score, true_values
from simulation.worlds import World, draw, population

DESIGNS = {
    "plain": World("regression"),
    "weights": World("regression", weighted=True),
    "40 groups": World("regression", groups=40),
    "400 steps, correlation 0.5": World("regression", lasting=0.5),
}
LOWEST, MOST_FALSE_ALARMS = 0.92, 0.075


def shortfall(y_true, y_pred):
    return np.maximum(y_true - y_pred, 0)


def relative_error(y_true, y_pred, sample_weight):
    return np.abs(y_true - y_pred) @ sample_weight / (y_true @ sample_weight)


def p90_error(y_true, y_pred, sample_weight):
    sizes = np.abs(y_true - y_pred)
    order = np.argsort(sizes)
    weight_up_to = np.cumsum(sample_weight[order])
    return sizes[order[np.searchsorted(weight_up_to, 0.9 * weight_up_to[-1])]]


FUNCTIONS = {"Each row's shortfall": shortfall, "One ratio": relative_error, "One percentile": p90_error}


def _trials(design: str, trials: int) -> Outcome:
    """It declares the metrics, which lasts, so it runs in a process of its own."""
    keys = [function.__name__ for function in FUNCTIONS.values()]
    for key, function in zip(keys, FUNCTIONS.values(), strict=True):
        reportgen.metric(key, task="regression", direction="lower")(function)
    world, rng = DESIGNS[design], np.random.default_rng(list(DESIGNS).index(design))
    plan = plan_of(world, population(world, rng, 400_000))
    true = true_values(plan, [plan.metrics[key] for key in keys])
    outcome = Outcome({})
    for _ in range(trials):
        plan = plan_of(world, draw(world, rng))
        metrics = [plan.metrics[key] for key in keys]
        assessed = whole_scope(plan, in_memory).assess(dict.fromkeys(metrics, (EQUAL, UNEQUAL)))
        for metric in metrics:
            score(outcome, metric, assessed[metric.key], true[metric.key])
    return outcome


def run(quick: bool) -> list[str]:
    trials, designs = (40, ["plain", "40 groups"]) if quick else (400, list(DESIGNS))
    slack = 2 * math.sqrt(0.05 * 0.95 / trials) if quick else 0.0
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(_trials, designs, [trials] * len(designs)))
    print("| Function | Design | Value covered | Difference covered | Equal runs called different |")
    print("|---|---|---|---|---|")
    broken = []
    for name, function in FUNCTIONS.items():
        for design, outcome in zip(designs, outcomes, strict=True):
            covered, differences, alarms = (
                np.mean(tries[function.__name__])
                for tries in (outcome.covered, outcome.difference_covered, outcome.false_alarm)
            )
            row = (
                f"| {name} | {design} | {100 * covered:.1f} | {100 * differences:.1f} | {100 * alarms:.1f} |"
            )
            print(row)
            lowest = dependent_rows.LOWEST if DESIGNS[design].lasting else LOWEST
            if min(covered, differences) < lowest - slack or alarms > MOST_FALSE_ALARMS + slack:
                broken.append(row)
    print()
    return broken
