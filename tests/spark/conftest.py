"""One Spark cluster on loopback, whose two executors are processes of their own."""

import warnings
from pathlib import Path

import pytest

from reportgen.inputs.sharded import buckets
from reportgen.inputs.tables.formats import columnar

# pyspark warns of pandas 3 on the driver, and leaves the sockets of its results to the garbage collector.
_OF_PYSPARK = (
    "ignore:PySpark does not yet fully support pandas:FutureWarning",
    "ignore:unclosed <socket:ResourceWarning",
    "ignore:Exception ignored in. <socket:pytest.PytestUnraisableExceptionWarning",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.filterwarnings(*_OF_PYSPARK))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from benchmarks.local_cluster import local_cluster

        quick_start = "-XX:TieredStopAtLevel=1"  # short jobs gain nothing from more compiling
        settings = {f"spark.{side}.extraJavaOptions": quick_start for side in ("driver", "executor")}
        with local_cluster(tmp_path_factory.mktemp("spark"), **settings) as session:
            yield session


@pytest.fixture(autouse=True)
def small_buckets(monkeypatch):
    monkeypatch.setattr(buckets, "MOST_ROWS", 250)
    monkeypatch.setattr(columnar, "SECTION_ROWS", 300)
