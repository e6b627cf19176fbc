"""Coverage and false alarms, for every metric, when `time`, `series` or `repetition` is named."""

import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.task_names import TASK_NAMES
from simulation.coverage import MOST_FALSE_ALARMS
from simulation.trials import Outcome, Tries, run_trials
from simulation.worlds import World

DESIGNS: dict[str, dict[str, Any]] = {
    "400 steps, correlation 0": {"lasting": 0.0},
    "400 steps, 0.5": {"lasting": 0.5},
    "400 steps, 0.8": {"lasting": 0.8},
    "100 series of 12 steps, 0.8": {"rows": 1_200, "series": 100, "lasting": 0.8, "lasting_shocks": False},
    "8 series of 400 steps, 0.8": {"rows": 3_200, "series": 8, "lasting": 0.8},
    "5 folds × 5 repetitions": {"folds": 5, "repetitions": 5},
}
# Below that of independent rows: at a correlation of 0.8, the cosines see only about 85% of a variance.
LOWEST = 0.91
IN_QUICK_RUN = ("400 steps, 0.8", "100 series of 12 steps, 0.8")
HARD: dict[str, dict[str, Any]] = {
    "400 steps, 0.95": {"lasting": 0.95},
    "100 steps, 0.8": {"rows": 100, "lasting": 0.8},
}


def _by_family(outcome: Outcome, tries: Tries) -> list[float]:
    families = ([np.mean(tries[key]) for key in keys if tries[key]] for keys in outcome.families.values())
    return [float(np.mean(rates)) for rates in families if rates]


def _cell(outcome: Outcome, tries: Tries, *, worst: Any) -> str:
    rates = _by_family(outcome, tries)
    single = worst(np.mean(own) for own in tries.values() if own)
    return f"{100 * min(rates):.1f}–{100 * max(rates):.1f} ({100 * single:.0f})"


def run(quick: bool) -> list[str]:
    trials, rows = (100, 200_000) if quick else (1_000, 1_000_000)
    # So few trials are noisy themselves: allow the quick run two of its own standard errors.
    slack = 2 * math.sqrt(0.05 * 0.95 / trials) if quick else 0.0
    promised = {name: DESIGNS[name] for name in IN_QUICK_RUN} if quick else DESIGNS
    cases = [
        (name, replace(World(task), **changes)) for task in TASK_NAMES for name, changes in promised.items()
    ]
    if not quick:
        cases += [(name, replace(World("regression"), **changes)) for name, changes in HARD.items()]
    print("| Task | Design | Value covered | Difference covered | False alarms | `small_sample` |")
    print("|---|---|---|---|---|---|")
    broken = []
    with ProcessPoolExecutor() as pool:
        pending = [pool.submit(run_trials, world, trials, rows) for _, world in cases]
        for (name, world), future in zip(cases, pending, strict=True):
            found = future.result()
            covered, differences = (
                _cell(found, tries, worst=min) for tries in (found.covered, found.difference_covered)
            )
            alarms, warned = _cell(found, found.false_alarm, worst=max), f"{100 * np.mean(found.warned):.0f}"
            print(f"| {world.task} | {name} | {covered} | {differences} | {alarms} | {warned} |", flush=True)
            least = min(_by_family(found, found.covered) + _by_family(found, found.difference_covered))
            most_alarms = max(_by_family(found, found.false_alarm))
            if name in DESIGNS and (least < LOWEST - slack or most_alarms > MOST_FALSE_ALARMS + slack):
                broken.append(
                    f"{world.task}, {name}: covers {least:.1%}, with {most_alarms:.1%} false alarms"
                )
    print()
    return broken
