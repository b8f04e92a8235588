"""The application that .ci/cluster submits: `cluster_jobs.py DIGITS PHOTOS SCRATCH`.

`cluster_jobs.py without-plugin` checks only that tasks keep to their GPUs.
"""

import json
import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.resource import ResourceProfileBuilder, TaskResourceRequests
from pyspark.sql import SparkSession

PROCESS = "reflect('java.lang.ProcessHandle', 'current')"
UUID = re.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TASKS_PER_EXECUTOR = 2
PARTITIONS = 8
GROUPS = 256
ROWS_PER_FILE = 4


def device(spark: SparkSession, setting: str) -> str:
    spark.conf.set("spark.tensor.device", setting)
    jvm: Any = spark._jvm
    return str(jvm.io.sparktensor.spark.Tensors.device(spark._jsparkSession))


def run_examples(spark: SparkSession, digits: str, photos: str, scratch: Path) -> None:
    jvm: Any = spark._jvm
    jvm.io.sparktensor.examples.AllExamples.run(spark._jsparkSession, digits, photos, str(scratch))
    augmented = pq.read_table(scratch / "augment")
    assert sorted(augmented["index"].to_pylist()) == list(range(len(np.load(digits)["labels"])))


def check_made_up_gpus(spark: SparkSession, scratch: Path) -> None:
    assert device(spark, "auto") == "JVM"
    logs = [log.read_text() for log in scratch.glob("work/*/*/stderr")]
    assert [log.count("computed on the JVM") for log in logs] == [1, 1]
    check_tasks_keep_to_made_up_gpus(spark)
    print("A GPU that OpenCL does not list fails under gpu, and leaves auto on the JVM")


def check_tasks_keep_to_made_up_gpus(spark: SparkSession) -> None:
    spark.conf.set("spark.tensor.device", "gpu")
    rows = spark.range(0, 1, 1, 1).selectExpr("tensor_item(tensor_sum(array(id)))")
    # A task that asks for no GPU keeps to those of its executor.
    cores_only = ResourceProfileBuilder().require(TaskResourceRequests().cpus(1)).build
    for query in (rows, rows.mapInArrow(lambda batches: batches, rows.schema, profile=cores_only)):
        try:
            found = query.collect()
        except Exception as error:
            assert "spark.tensor.device: cannot use device 'gpu'" in str(error), error
            assert "Spark gave this task GPU GPU-00000000-" in str(error), error
        else:
            raise AssertionError(f"a made-up GPU gave {found}")


def check_devices(spark: SparkSession, setting: str) -> None:
    chosen = spark.sql("SELECT * FROM tensor_devices() WHERE chosen ORDER BY executor").collect()
    assert [(row.executor, row.self_check) for row in chosen] == [("0", "passed"), ("1", "passed")]
    for row in chosen:
        print(f"Executor {row.executor} uses {row.device}, because {row.reason}")
        assert row.kind != "JVM"
        assert setting != "gpu" or "Spark gave this task GPU" in row.reason


def write_crops(spark: SparkSession, digits: str, output: Path, halting: int = 0) -> None:
    """In the process `halting`, a task stops for good once it has written some of its files."""
    spark.read.format("tensor").load(digits).createOrReplaceTempView("digits")
    spark.sql(f"""
        SELECT batch, tensor_sum_agg(crop) AS total,
               tensor_div(tensor_stack_agg(crop, index), 7) AS crops
        FROM (SELECT index, index % {GROUPS} AS batch,
                     tensor_random_flip(
                       tensor_random_crop(tensor, array(5, 5), index, seed => 3), 1, 0.5, index
                     ) AS crop
              FROM (SELECT /*+ REPARTITION({PARTITIONS}, index) */ * FROM digits
                    WHERE name = 'images'))
        GROUP BY batch SORT BY batch
    """).where(
        f"IF(batch >= {GROUPS * 3 // 4} AND {PROCESS} = '{halting}',"
        f" reflect('java.lang.Thread', 'sleep', {10**9}L), '') IS NOT NULL"
    ).write.format("tensor").option("maxRecordsPerFile", ROWS_PER_FILE).save(str(output))


def executor_process(spark: SparkSession, scratch: Path) -> int:
    rows = spark.range(0, PARTITIONS, 1, PARTITIONS).selectExpr(PROCESS).collect()
    processes = {int(row[0]) for row in rows}
    assert len(processes) == 2, processes
    process = min(processes)
    assert Path(f"/proc/{process}/cwd").resolve().is_relative_to(scratch.resolve())
    return process


def only_halted_tasks_remain(spark: SparkSession, output: Path) -> bool:
    tracker = spark.sparkContext.statusTracker()
    stages = [tracker.getStageInfo(stage) for stage in tracker.getActiveStageIds()]
    begun = {file.parent for file in output.glob("_temporary-*/_temporary/*/*.arrow")}
    return len(begun) == TASKS_PER_EXECUTOR and any(
        stage is not None and stage.numCompletedTasks == PARTITIONS - TASKS_PER_EXECUTOR
        for stage in stages
    )


def contents(folder: Path) -> dict[str, bytes]:
    """Gives everything in a folder by name, less the job's UUID."""
    return {UUID.sub("", file.name): file.read_bytes() for file in folder.iterdir()}


def check_kill(spark: SparkSession, digits: str, scratch: Path) -> None:
    spark.conf.set("spark.sql.shuffle.partitions", PARTITIONS)
    spark.conf.set("spark.sql.adaptive.coalescePartitions.enabled", False)
    calm, disturbed = scratch / "calm", scratch / "disturbed"
    write_crops(spark, digits, calm)
    victim = executor_process(spark, scratch)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(write_crops, spark, digits, disturbed, victim)
        while not only_halted_tasks_remain(spark, disturbed):
            assert not job.done(), f"the job did not halt: {job.exception()}"
            time.sleep(0.1)
        os.kill(victim, signal.SIGKILL)
        job.result()

    files = list(calm.glob("*.arrow"))
    assert sum(len(pa.ipc.open_file(file).read_all()) for file in files) == GROUPS
    assert len(contents(disturbed)) == len(list(disturbed.iterdir()))
    differing = {name for name, _ in contents(disturbed).items() ^ contents(calm).items()}
    assert not differing, sorted(differing)
    print(f"With an executor killed, all {len(files)} files are the same, byte for byte")


def check_events(scratch: Path) -> None:
    (log,) = scratch.glob("events/app-*")
    events = [json.loads(line) for line in log.read_text().splitlines()]

    def of_kind(kind: str) -> list[Any]:
        return [event for event in events if event["Event"] == f"SparkListener{kind}"]

    gpus = [
        event["Executor Info"]["Resources"]["gpu"]["addresses"]
        for event in of_kind("ExecutorAdded")
    ]
    assert len(gpus) >= 2 and all(len(own) == 1 and not own[0].isdigit() for own in gpus), gpus

    reasons = [(end, end["Task End Reason"]["Reason"]) for end in of_kind("TaskEnd")]
    lost = [end for end, reason in reasons if reason == "ExecutorLostFailure"]
    assert len(lost) == TASKS_PER_EXECUTOR, lost
    after = [
        end
        for end, reason in reasons
        if reason == "Success" and end["Task Info"]["Task ID"] > lost[0]["Task Info"]["Task ID"]
    ]

    def work(end: Any) -> tuple[int, int]:
        return end["Stage ID"], end["Task Info"]["Partition ID"]

    assert set(map(work, lost)) <= set(map(work, after))
    maps = [end for end in after if end["Task Type"] == "ShuffleMapTask"]
    assert maps, "the executor's shuffle files were not computed again"
    print(f"On {gpus[0]} and {gpus[1]}, {len(lost)} lost tasks and {len(maps)} map tasks ran again")


def main(digits: str, photos: str, scratch: Path) -> None:
    with SparkSession.Builder().getOrCreate() as spark:
        setting = str(spark.conf.get("spark.tensor.device"))
        run_examples(spark, digits, photos, scratch)
        check_devices(spark, setting)
        if setting == "opencl":
            check_made_up_gpus(spark, scratch)
            spark.conf.set("spark.tensor.device", setting)
        check_kill(spark, digits, scratch)
    check_events(scratch)


def main_without_plugin() -> None:
    with SparkSession.Builder().getOrCreate() as spark:
        assert not spark.conf.get("spark.plugins")
        check_tasks_keep_to_made_up_gpus(spark)
    print("Without the plugin too, a task keeps to its executor's GPU")


if __name__ == "__main__":
    if sys.argv[1:] == ["without-plugin"]:
        main_without_plugin()
    else:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
