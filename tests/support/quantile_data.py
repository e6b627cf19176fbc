"""Seeded quantile forecasts of a normal target."""

import numpy as np
import pandas as pd
from scipy.stats import norm


def forecasts(levels=(0.1, 0.5, 0.9), rows=400, *, spread=1.0, shift=0.0, jitter=0.0, model=0):
    """The defaults give the true quantiles, in columns such as q0.1. All share their true values."""
    shared, own = np.random.default_rng(0), np.random.default_rng([model, 1])
    centre = 20 + 3 * shared.normal(size=rows)
    frame = pd.DataFrame({"y_true": centre + shared.normal(size=rows), "w": shared.gamma(2, size=rows)})
    for level in levels:
        frame[f"q{level}"] = centre + shift + spread * norm.ppf(level) + jitter * own.normal(size=rows)
    return frame


def named(levels):
    return {"y_quantiles": {level: f"q{level}" for level in levels}}
