"""Each label's F1 and average precision is a little biased. A mean of many loses only the noise."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
from scipy.special import expit, logit

from reportgen import bit_sets
from reportgen.config import load_config
from reportgen.engines import in_memory
from reportgen.evaluation.conclude.findings import find_all
from reportgen.evaluation.measure.measurements import whole_scope
from reportgen.evaluation.measure.scope import Scope
from reportgen.evaluation.plan import make_plan
from reportgen.inputs import Dataset, Predictions, RunData, Truth
from reportgen.tasks import reading_of
from simulation.coverage import LOWEST

KEYS = ("f1_micro", "recall_macro", "roc_auc_macro", "f1_macro", "average_precision_macro")
CASES = [(10, 40), (20, 40), (40, 40), (100, 25)]  # labels, and the rows that have each
_SHARE, _SEPARATION = 0.05, 2.5


def _test_set(labels: int, rows: int, rng: np.random.Generator) -> Scope:
    has_label = rng.random((rows, labels)) < _SHARE
    seen = _SEPARATION * (has_label - 0.5) + rng.standard_normal(has_label.shape)
    scores = np.asfortranarray(expit(_SEPARATION * seen + logit(_SHARE)))
    predictions = Predictions(bit_sets.from_matrix(scores >= 0.5), scores, scores)
    run = RunData("a", Truth(bit_sets.from_matrix(has_label)), (predictions,))
    config = load_config({"task": "multilabel", "runs": [{"name": "a", "predictions": "a"}]}, reading_of)
    return whole_scope(make_plan(config, Dataset((run,), tuple(map(str, range(labels))))), in_memory)


def _rates(case: tuple[int, int], trials: int) -> list[float]:
    """How often each metric's interval covers the truth, and then how often `small_sample` is raised."""
    (labels, rows_of_each), rng = case, np.random.default_rng(case)
    # All labels are alike, so every average has the true value that two labels have in very many rows.
    tally = _test_set(2, 1_000_000, rng).samples["a"].tallies["a"][0]
    outcomes = []
    for _ in range(trials):
        scope = _test_set(labels, round(rows_of_each / _SHARE), rng)
        metrics = [scope.plan.metrics[key] for key in KEYS]
        assessed = scope.assess(dict.fromkeys(metrics, ()))
        covered = []
        for metric in metrics:
            found = assessed[metric.key].estimates["a"]
            assert found.low is not None and found.high is not None
            covered.append(found.low <= metric.compute(tally).value <= found.high)
        is_warned = any(finding.code == "small_sample" for finding in find_all(scope, [], []))
        outcomes.append([*covered, is_warned])
    return list(np.mean(outcomes, axis=0))


def run(quick: bool) -> list[str]:
    cases, trials, slack = (CASES[::3], 40, 0.12) if quick else (CASES, 300, 0.0)
    print(f"| Labels | Rows with each | {' | '.join(f'`{key}`' for key in (*KEYS, 'small_sample'))} |")
    print("|---" * (3 + len(KEYS)) + "|")
    broken = []
    with ProcessPoolExecutor() as pool:
        for case, rates in zip(cases, pool.map(_rates, cases, [trials] * len(cases)), strict=True):
            print(f"| {case[0]} | {case[1]} | {' | '.join(f'{100 * rate:.0f}' for rate in rates)} |")
            *covered, warned = rates
            if min(covered) < LOWEST - slack and warned < 0.9:
                broken.append(f"{case[0]} labels: an interval covers {min(covered):.1%}, with no warning")
    print()
    return broken
