"""How often intervals cover the truth, and equal runs are called different, for every metric."""

import math
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.task_names import TASK_NAMES
from simulation.trials import CAUTIOUS, Outcome, Tries, run_trials, slice_false_alarms
from simulation.worlds import World

DESIGNS: dict[str, dict[str, Any]] = {
    "plain": {},
    "weights": {"weighted": True},
    "40 groups": {"groups": 40},
    "5 folds": {"folds": 5},
    "3 repeats": {"repeats": 3},
    "unpaired": {"independent": True},
}
PROMISED = [
    (name, replace(World(task), **changes)) for task in TASK_NAMES for name, changes in DESIGNS.items()
]
HARD = [
    ("2% positives", World("binary", rarest=0.02)),
    ("5% positives", World("binary", rarest=0.05)),
    ("40 rows", World("binary", rows=40)),
    ("5 groups", World("binary", groups=5)),
    ("2 repeats", World("binary", repeats=2)),
    ("a 2% class", World("multiclass", rarest=0.02)),
    ("a 2% label", World("multilabel", rarest=0.02)),
    ("30 rows", World("regression", rows=30)),
    ("5 groups", World("regression", groups=5)),
    ("heavy tails", World("regression", heavy_tails=True)),
]
SLICED = [(World(task, rows=rows * 20), 20) for task in TASK_NAMES for rows in (20, 100)]
LOWEST, HIGHEST, MOST_FALSE_ALARMS = 0.92, 0.98, 0.075


def _rates(tries: Tries, keys: list[str]) -> list[float]:
    return [float(np.mean(tries[key])) for key in keys if tries[key]]


def _cell(rates: list[float]) -> str:
    return f"{100 * np.mean(rates):.1f} ({100 * min(rates):.0f}–{100 * max(rates):.0f})"


def _table(cases: list[tuple[str, World]], outcomes: list[Outcome]) -> None:
    print("| Task | Design | Family | Value covered | Difference covered | False alarms | `small_sample` |")
    print("|---|---|---|---|---|---|---|")
    for (name, world), outcome in zip(cases, outcomes, strict=True):
        for family, keys in outcome.families.items():
            cells = [
                _cell(_rates(t, keys))
                for t in (outcome.covered, outcome.difference_covered, outcome.false_alarm)
            ]
            print(
                f"| {world.task} | {name} | {family} | {' | '.join(cells)} | "
                f"{100 * np.mean(outcome.warned):.0f} |"
            )
    print()


def _broken_promises(outcomes: list[Outcome], slack: float) -> list[str]:
    broken = []
    for (name, world), outcome in zip(PROMISED, outcomes, strict=True):
        for family, keys in outcome.families.items():
            covered, differences, alarms = (
                np.mean(_rates(t, keys))
                for t in (outcome.covered, outcome.difference_covered, outcome.false_alarm)
            )
            # The fold test is cautious by design, so only its floor is held.
            ceiling = 1.0 if family == CAUTIOUS else HIGHEST + slack
            ceiling_of_differences = 1.0 if world.folds else ceiling
            if not (
                LOWEST - slack <= covered <= ceiling
                and LOWEST - slack <= differences <= ceiling_of_differences
                and alarms <= MOST_FALSE_ALARMS + slack
            ):
                broken.append(
                    f"{world.task}, {name}, {family}: {covered:.1%}, {differences:.1%}, {alarms:.1%}"
                )
    return broken


def run(quick: bool) -> list[str]:
    trials, rows = (200, 200_000) if quick else (2_000, 1_000_000)
    hard, sliced = ([], []) if quick else (HARD, SLICED)
    with ProcessPoolExecutor() as pool:
        pending = [pool.submit(run_trials, world, trials, rows) for _, world in PROMISED + hard]
        by_slice = [pool.submit(slice_false_alarms, world, slices, trials // 4) for world, slices in sliced]
        outcomes = [future.result() for future in pending]
    _table(PROMISED, outcomes[: len(PROMISED)])
    if not quick:
        _table(hard, outcomes[len(PROMISED) :])
        print("| Task | Slices | False alarm in any slice |\n|---|---|---|")
        for (world, slices), future in zip(sliced, by_slice, strict=True):
            print(
                f"| {world.task} | {slices} of {world.rows // slices} rows | "
                f"{_cell(list(future.result().values()))} |"
            )
    # So few trials are noisy themselves: allow the quick run two of its own standard errors.
    slack = 2 * math.sqrt(0.05 * 0.95 / trials) if quick else 0.0
    return _broken_promises(outcomes[: len(PROMISED)], slack)
