"""Small networks, really trained from many seeds, and test sets to gate them on."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from reportgen.arrays import Codes, Floats
from reportgen.inputs import Dataset, Partition, Predictions, RunData, Truth

_FEATURES = 8
_TRAINING_ROWS = 3_000
_POPULATION_ROWS = 50_000
_REGIONS = ("north", "east", "south", "west")
_LOST_FEATURE = 2


@dataclass(frozen=True)
class Recipe:
    """Each seed's output for every row of a population."""

    task: str
    y: Floats | Codes
    region: Codes
    sound: Floats  # (seeds, rows)
    broken: Floats  # the same networks, when the feed of one feature gives zeros

    def test_set(self, rng: np.random.Generator, rows: int) -> Codes:
        return rng.choice(len(self.y), rows)

    def dataset(self, rows: Codes, outputs: dict[str, Floats]) -> Dataset:
        """`outputs` holds, for each run, those rows' outputs from each of its trainings."""
        truth = Truth(self.y[rows], slices=(Partition("region", _REGIONS, self.region[rows]),))
        runs = tuple(
            RunData(name, truth, tuple(map(self._predictions, trainings)))
            for name, trainings in outputs.items()
        )
        return Dataset(runs, ("0", "1"), 1) if self.task == "binary" else Dataset(runs)

    def _predictions(self, output: Floats) -> Predictions:
        if self.task == "regression":
            return Predictions(output)
        score = np.ascontiguousarray(output)
        return Predictions((score >= 0.5).astype(np.intp), score, score)


def _rows(task: str, rng: np.random.Generator, count: int) -> tuple[Floats, Floats | Codes]:
    x = rng.standard_normal((count, _FEATURES))
    signal = 1.3 * x[:, 0] + x[:, 1] + 0.8 * x[:, 2] + 0.8 * x[:, 3] * x[:, 4] + 0.7 * np.abs(x[:, 5])
    if task == "regression":
        return x, signal + 1.5 * rng.standard_normal(count)
    return x, (rng.random(count) < expit(signal - 2)).astype(np.intp)


def train(task: str, seeds: int) -> Recipe:
    rng = np.random.default_rng(0)
    training = _rows(task, rng, _TRAINING_ROWS)
    x, y = _rows(task, rng, _POPULATION_ROWS)
    without_feature = x.copy()
    without_feature[:, _LOST_FEATURE] = 0
    network = MLPClassifier if task == "binary" else MLPRegressor
    sound, broken = [], []
    for seed in range(seeds):
        model = network(hidden_layer_sizes=(16,), learning_rate_init=0.02, max_iter=15, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(*training)
        for outputs, features in ((sound, x), (broken, without_feature)):
            outputs.append(
                model.predict_proba(features)[:, 1] if task == "binary" else model.predict(features)
            )
    region = np.digitize(x[:, 5], [-0.67, 0, 0.67])
    return Recipe(task, y, region, np.array(sound), np.array(broken))
