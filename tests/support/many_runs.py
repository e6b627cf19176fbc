"""Experiments of each task with more runs than paper has room for, and the data behind their figures."""

import base64
import json
import zlib
from functools import cache

import engine_data
import experiments
import numpy as np
import pandas as pd

# The cheapest run but for the baseline, and so on the Pareto front, though it is the second worst.
CHEAP = "run_1"


@cache
def of_task(task, runs, rows=240):
    """A later run is better and slower. Each has parameters, a cost and a training log."""
    skills = np.linspace(0.5, 2.5, runs)
    frames = {
        f"run_{index}": engine_data.predictions(task, rows, model=index, skill=skill).assign(
            sex=np.resize(["f", "m"], rows)
        )
        for index, skill in enumerate(skills)
    }

    def details(index, path):
        log = path.with_suffix(".csv")
        steps = np.arange(1, 101)
        pd.DataFrame({"step": steps, "loss": steps ** (-skills[index] / 4)}).to_csv(log, index=False)
        return {
            "params": {"depth": index % 7, "rate": 0.5 ** (index % 11)},
            "cost": {"train_seconds": 1 + index if index < 2 else 100 - index / 2},
            "training_log": str(log),
        }

    slices = [{"column": "sex", "protected": True}]
    return experiments.evaluate(frames, details, task=task, slices=slices, **settings_of(task))


def settings_of(task):
    settings = engine_data.every_setting(task)
    if task == "quantile":
        settings["columns"] = {"y_quantiles": {0.1: "q10", 0.5: "q50", 0.9: "q90"}}
    return settings


def screen_data(figure):
    """What the page's script draws the figure from."""
    return json.loads(zlib.decompress(base64.b64decode(figure.get("data-runs"))))
