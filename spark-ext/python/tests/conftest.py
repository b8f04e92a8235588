"""One Spark session for all tests. They need the jar: mvn package -DskipTests."""

import os
import sys
from pathlib import Path

import pytest
import sparktensor
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["PYTHONPATH"] = str(Path(sparktensor.__file__).parents[1])
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.tensor.device": "jvm",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": "0",
    }
    session = sparktensor.session(SparkSession.builder.master("local[2]").config(map=settings))
    yield session
    session.stop()


@pytest.fixture(scope="session")
def connect_port(spark):
    scala_object = getattr(spark._jvm, "org.apache.spark.sql.connect.service.SparkConnectService$")
    service = getattr(scala_object, "MODULE$")
    service.start(spark._jsc.sc())
    return service.localPort()


@pytest.fixture
def remote(connect_port, monkeypatch):
    """A new Spark Connect session, served by the tests' own Spark."""
    from pyspark.sql.connect.session import SparkSession as RemoteSession

    monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    session = RemoteSession.builder.remote(f"sc://127.0.0.1:{connect_port}").create()
    yield session
    session.stop()
