"""One Spark cluster on loopback, whose two executors are processes of their own."""

import os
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
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import pyspark
        from pyspark.sql import SparkSession

        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        patch.setenv("SPARK_SCALA_VERSION", "2.13")  # a pip install lacks the folder that tells it
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        patch.setenv("SPARK_LOCAL_DIRS", str(tmp_path_factory.mktemp("spark")))
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "3",
            "spark.task.maxFailures": "1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # short jobs gain nothing from more
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        }
        session = SparkSession.builder.master("local-cluster[2,1,2048]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture(autouse=True)
def small_buckets(monkeypatch):
    monkeypatch.setattr(buckets, "MOST_ROWS", 250)
    monkeypatch.setattr(columnar, "SECTION_ROWS", 300)
