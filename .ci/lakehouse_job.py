"""Runs the examples of docs/lakehouse.md on rows of 600 KB and 50 MB, and checks what is stored."""

import random
import re
import sys
import zlib
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

SETTINGS = {
    "spark.sql.extensions": "io.sparktensor.spark.TensorExtensions,"
    "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.catalog.iceberg": "org.apache.iceberg.spark.SparkCatalog",
    "spark.sql.catalog.iceberg.type": "hadoop",
    "spark.sql.catalog.iceberg.warehouse": "iceberg",
    "spark.databricks.delta.snapshotPartitions": "2",
    "spark.sql.shuffle.partitions": "2",
    "spark.tensor.device": "jvm",
    "spark.ui.enabled": "false",
}
# The rows of each width together are larger than the heap.
SHAPES = {(3, 448, 448): 2000, (500, 400, 250): 24}


def check(spark: SparkSession, example: str, table: str, shape: tuple[int, ...], rows: int) -> None:
    row_bytes = shape[0] * shape[1] * shape[2]
    # Noise, too long for a codec to find the repeats, to which each row adds its id.
    noise = random.Random(0).randbytes(row_bytes // shape[0])
    data = F.repeat(F.lit(noise), shape[0]).cast("binary")
    tensor = F.call_function("tensor_from_bytes", data, F.lit("uint8"), F.lit(list(shape)))
    image = F.call_function("tensor_add", tensor, F.col("id") % 256)
    images = spark.range(0, rows, 1, 2).select("id", image.alias("image"))

    exec(example, {"spark": spark, "images": images, "table": table, "row_bytes": row_bytes})

    stored = spark.table(table).selectExpr("id", "image.shape", "crc32(image.data)").collect()
    checksums = [
        zlib.crc32(noise.translate(bytes((x + id) % 256 for x in range(256))) * shape[0])
        for id in range(min(rows, 256))
    ]
    assert sorted(map(tuple, stored)) == [(i, list(shape), checksums[i % 256]) for i in range(rows)]
    spark.sql(f"DROP TABLE {table} PURGE")
    print(f"{table}: {rows} rows of {row_bytes} bytes came back")


def main(page: str, formats: list[str]) -> None:
    spark = SparkSession.builder.config(map=dict(SETTINGS)).getOrCreate()
    for name in formats:
        found = re.search(rf"(?is)## {name}\n.*?```python\n(.*?)```", Path(page).read_text())
        assert found, f"{page} has no example for {name}"
        for shape, rows in SHAPES.items():
            table = "iceberg.db.images" if name == "iceberg" else "images"
            check(spark.newSession(), found[1], table, shape, rows)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
