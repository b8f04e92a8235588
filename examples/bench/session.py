"""Starts Spark, and reads what it and its JVM can tell about a query."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from .options import ROOT, Options


def builder(cores: int, folder: Path) -> SparkSession.Builder:
    """The settings that all contenders share."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    return (
        SparkSession.Builder()
        .appName("benchmark")
        .master(f"local[{cores}]")
        .config("spark.driver.memory", f"{min(memory // 4, 32 << 30) >> 20}m")
        .config("spark.local.dir", str(folder))
        .config("spark.ui.enabled", False)
        .config("spark.ui.showConsoleProgress", False)
        .config("spark.log.level", "ERROR")
        # About one task for each core.
        .config("spark.sql.files.maxPartitionBytes", "1g")
        # These help mapInArrow: batches that fit a cache, and a faster pipe to its workers.
        .config("spark.sql.parquet.columnarReaderBatchSize", 16)
        .config("spark.python.unix.domain.socket.enabled", True)
        .config("spark.buffer.size", 1 << 20)
    )


def start(options: Options, folder: Path) -> SparkSession:
    settings = (
        builder(options.cores, folder)
        .config("spark.sql.extensions", "io.sparktensor.spark.TensorExtensions")
        .config("spark.executorEnv.PYTHONPATH", str(ROOT / "examples"))
    )
    if options.classpath:
        settings = settings.config("spark.driver.extraClassPath", options.classpath)
    return settings.config(map=dict(options.conf)).getOrCreate()


@contextmanager
def configured(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, old in before.items():
            if old is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, old)


def java(spark: SparkSession) -> Any:
    return spark._jvm


def device(spark: SparkSession) -> str:
    return str(java(spark).io.sparktensor.spark.Tensors.device(spark._jsparkSession))


def java_command(spark: SparkSession) -> list[str]:
    """Starts another JVM with this one's classes."""
    system = java(spark).System
    jars = (spark.sparkContext.getConf().get("spark.jars") or "").split(",")
    paths = [system.getProperty("java.class.path"), *(jar.removeprefix("file:") for jar in jars)]
    binary = Path(system.getProperty("java.home"), "bin", "java")
    classpath = os.pathsep.join(filter(None, paths))
    return [str(binary), f"@{ROOT}/conf/jvm.options", "-Xmx8g", "-cp", classpath]


def elements(scala_collection: Any) -> Iterator[Any]:
    iterator = scala_collection.iterator()
    while iterator.hasNext():
        yield iterator.next()


def last_profile(spark: SparkSession) -> dict[str, str]:
    """Totals over the last query's tasks: their time, and our operators' metrics."""
    context = spark._jsparkSession.sparkContext()
    context.listenerBus().waitUntilEmpty()
    store = spark._jsparkSession.sharedState().statusStore()
    execution = store.executionsList().last()
    stages = [context.statusStore().lastStageAttempt(each) for each in elements(execution.stages())]
    profile = {
        "tasks": str(sum(stage.numCompleteTasks() for stage in stages)),
        "task time": f"{sum(stage.executorRunTime() for stage in stages) / 1000:.2f} s",
        "GC time": f"{sum(stage.jvmGcTime() for stage in stages) / 1000:.2f} s",
    }
    metrics = store.executionMetrics(execution.executionId())
    values = {pair._1(): pair._2() for pair in elements(metrics)}
    for node in elements(store.planGraph(execution.executionId()).allNodes()):
        if node.name().startswith("Tensor"):
            for metric in elements(node.metrics()):
                text = values.get(metric.accumulatorId(), "0").splitlines()[-1].split(" (")[0]
                if text not in ("0", "0 ms", "0.0 B"):
                    earlier = profile.get(metric.name())
                    profile[metric.name()] = f"{earlier} + {text}" if earlier else text
    return profile


def pid(spark: SparkSession) -> int:
    return int(java(spark).org.apache.spark.util.Utils.getProcessName().split("@")[0])
