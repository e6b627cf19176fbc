"""Prints the seconds that each of some calls of `reportgen.log` takes: log_call.py KIND ROWS CALLS."""

import sys
import tempfile
import time

import numpy as np

from reportgen import log


def arguments(kind: str, rows: int) -> dict[str, object]:
    random = np.random.default_rng(0)
    ids, region = np.arange(rows), random.choice(["north", "south", "east", "west"], rows)
    if kind == "multiclass":
        outputs = {"y_true": random.integers(10, size=rows), "y_proba": random.dirichlet(np.ones(10), rows)}
    else:
        outputs = {"y_true": random.integers(2, size=rows), "y_score": random.random(rows)}
    if kind == "lists":
        outputs = {name: values.tolist() for name, values in outputs.items()}
        ids, region = [f"customer-{number}" for number in range(rows)], region.tolist()
    return outputs | {"id": ids, "columns": {"region": region}, "params": {"depth": 6}}


def main(kind: str, rows: str, calls: str) -> None:
    given = arguments(kind, int(rows))
    with tempfile.TemporaryDirectory() as folder:
        for call in range(int(calls)):
            start = time.perf_counter()
            log(f"{folder}/run-{call}", **given)
            print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
