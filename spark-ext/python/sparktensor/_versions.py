"""All that differs between versions of PySpark."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyspark
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession

SUPPORTED = ("3.5", "4.0", "4.1", "4.2")
DEFAULT = "4.1"  # whose jar has no suffix, and needs no profile

SPARK = ".".join(pyspark.__version__.split(".")[:2])


def check_jar(jar: str) -> None:
    """Refuses the jar of another Spark, before a JVM starts with it."""
    built_for = Path(jar).stem.removeprefix("spark-tensor").partition("-spark")[2] or DEFAULT
    if built_for == SPARK:
        return
    fix = (
        f"install it again with SPARKTENSOR_SPARK={SPARK} in the environment"
        if SPARK in SUPPORTED
        else f"there are builds only for {', '.join(SUPPORTED)}"
    )
    raise RuntimeError(
        f"this sparktensor holds the jar for Spark {built_for},"
        f" but PySpark is {pyspark.__version__}; {fix}"
    )


def from_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    if SPARK != "3.5":
        return spark.createDataFrame(table)
    from pyspark.sql.pandas.serializers import ArrowStreamSerializer
    from pyspark.sql.pandas.types import from_arrow_schema

    # What createDataFrame does with a pandas frame, once that is in Arrow batches.
    classic = _classic(spark)
    jvm = classic._jvm
    rows = int(spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch") or 0)
    batches = classic._sc._serialize_to_jvm(
        table.to_batches(rows if rows > 0 else None),
        ArrowStreamSerializer(),
        jvm.PythonSQLUtils.readArrowStreamFromFile,
        jvm.ArrowIteratorServer,
    )
    schema = from_arrow_schema(table.schema).json()
    return DataFrame(jvm.PythonSQLUtils.toDataFrame(batches, schema, classic._jsparkSession), spark)


def collect_arrow(df: DataFrame) -> pa.Table:
    if SPARK != "3.5":
        return df.toArrow()
    from pyspark.sql.pandas.types import to_arrow_schema

    batches = _classic(df)._collect_as_arrow()
    return pa.Table.from_batches(batches) if batches else to_arrow_schema(df.schema).empty_table()


def explain(df: Any) -> str:
    """Returns what `df.explain(True)` prints."""
    if _is_remote(df):
        return str(df._explain_string(True))
    return str(df._jdf.queryExecution().toString())


def checkpoint(df: DataFrame) -> DataFrame:
    """Keeps the rows on the executors once they are computed: on disk, where Spark can be told."""
    if SPARK == "3.5":
        classic: DataFrame = _classic(df)
        return classic.localCheckpoint(eager=False)
    return df.localCheckpoint(eager=False, storageLevel=StorageLevel.DISK_ONLY)


def partition_by(df: DataFrame, number: Column, numbers: int, rows: int) -> DataFrame:
    """Gives each value of `number`, which is below `numbers`, a partition of its own, in order."""
    if SPARK in ("3.5", "4.0"):
        # Asked for a range for each row, Spark samples them all and drops the bounds that repeat.
        return df.repartitionByRange(rows, number)
    return df.repartitionById(numbers, number)


def _is_remote(owner: SparkSession | DataFrame) -> bool:
    return type(owner).__module__.startswith("pyspark.sql.connect")


def _classic(owner: SparkSession | DataFrame) -> Any:
    if _is_remote(owner):
        raise RuntimeError("sparktensor needs PySpark 4 to move arrays through Spark Connect")
    return owner
