"""Which parameters are said to matter, and how a sweep is shown."""

from functools import cache

import numpy as np
import pandas as pd
from report_reading import Page, words

import reportgen

TRIALS = 24
RATES = np.geomspace(1e-4, 1, TRIALS)


@cache
def sweep():
    """The error is least at a rate of 0.01. `twin` only follows the rate, and nothing else has an effect."""
    rng = np.random.default_rng(0)
    y, noise = rng.normal(30, 1, (2, 200))
    runs = []
    for trial, rate in enumerate(RATES):
        error = (noise - 30) * (1 + abs(np.log10(rate) + 2) + 0.05 * rng.random())
        params = {
            "optimiser": {"rate": str(rate)},
            "twin": 2 * rate,
            "depth": [2, 4, None][trial % 3],
            "kernel": ["<b>线性</b>", "$5_$"][trial % 2],
            "seed": trial,
            "epochs": 10,
        }
        frame = pd.DataFrame({"y_true": y, "y_pred": y + error})
        runs.append({"name": f"t{trial}", "predictions": frame, "params": params})
    return runs


def evaluate(runs):
    return reportgen.evaluate({"task": "regression", "primary_metric": "mae", "runs": runs})


def without_twin():
    return [run | {"params": run["params"] | {"twin": 0}} for run in sweep()]


def test_a_peak_in_the_middle_is_found_and_shown():
    results = evaluate(without_twin())
    effects = {parameter.name: parameter.effect for parameter in results.sweep.parameters}
    assert effects == {"optimiser.rate": "matters", "depth": "not_shown", "kernel": "not_shown"}
    assert results.sweep.passed_over == {"seed": "seed_or_id"}
    assert "t12" in results.sweep.parameters[0].best.runs

    page = Page(results)
    assert "optimiser.rate (best at 0.0122 to" in page.first_page
    assert "A: $5_$, B: <b>线性</b>" in page.sections["sweep"]
    rows = page.rows("Parameters that differ")[1:]
    assert [row[0].split()[0] for row in rows] == results.headline.ranking
    assert rows[0][2] in {"0.00819", "0.0122"}


def test_the_key_names_no_run_that_has_no_point():
    baseline, *trials = without_twin()
    figure = Page(evaluate([baseline | {"params": {}}, *trials])).figure("MAE against each parameter")
    numbered = [words(entry) for entry in figure.find("p") if ":" in words(entry)]
    assert [entry.partition(":")[0] for entry in numbered] == ["1"]


def test_neither_of_two_parameters_that_move_together_gets_the_credit():
    rivals = {one.name: (one.effect, one.confounded_with) for one in evaluate(sweep()).sweep.parameters}
    assert rivals["twin"] == ("confounded", "optimiser.rate")
    assert rivals["optimiser.rate"] == ("confounded", "twin")


def test_few_runs_or_constant_parameters_make_no_sweep():
    assert evaluate(sweep()[:7]).sweep is None
    assert evaluate([run | {"params": {"depth": 3}} for run in sweep()[:8]]).sweep is None
