"""Prints the times and ROC AUCs of MLlib and of reportgen in one session, as JSON: on_spark.py CONFIG."""

import json
import sys
import tempfile
import time
from pathlib import Path

from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession

import reportgen
from benchmarks.local_cluster import local_cluster

Found = tuple[dict[str, float], float | None]  # each run's ROC AUC, and the largest bound on its error


def _mllib(session: SparkSession, config: Path, bins: int) -> Found:
    evaluator = BinaryClassificationEvaluator(rawPredictionCol="y_score", labelCol="y_true", numBins=bins)
    files = sorted(config.parent.glob("*.parquet"))
    return {file.stem: evaluator.evaluate(session.read.parquet(str(file))) for file in files}, None


def _ours(config: Path) -> Found:
    found = {run.name: run.metrics["roc_auc"] for run in reportgen.evaluate(config, engine="spark").runs}
    return {run: auc.value for run, auc in found.items()}, max(auc.error_bound for auc in found.values())


def main(config: Path) -> None:
    timed = []
    with tempfile.TemporaryDirectory() as scratch, local_cluster(Path(scratch)) as session:
        _mllib(session, config, 1000)  # untimed, so that neither side pays for starting the executors
        works = {
            "MLlib: ROC AUC alone, from its default of 1,000 bins": lambda: _mllib(session, config, 1000),
            "MLlib: ROC AUC alone, with no bins": lambda: _mllib(session, config, 0),
            "reportgen: every metric, interval and test, and 4 slices": lambda: _ours(config),
        }
        for name, work in works.items():
            start = time.perf_counter()
            values, bound = work()
            seconds = time.perf_counter() - start
            timed.append({"work": name, "seconds": seconds, "roc_auc": values, "error_bound": bound})
    print(json.dumps(timed))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
