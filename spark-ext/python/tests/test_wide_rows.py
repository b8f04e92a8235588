"""Wide rows in a JVM of its own, with a heap of 1 GiB and two tasks."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import sparktensor

SCRIPT = """
import hashlib
import zlib
from pyspark.sql import SparkSession
import sparktensor

spark = sparktensor.session(SparkSession.builder.master("local[2]").config(map={
    "spark.driver.memory": "1g",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.tensor.device": "jvm",
}))
assert spark._jvm.Runtime.getRuntime().maxMemory() <= 2**30

def save(folder, name, count, dtype, shape, size, codec):
    "A row repeats the digest of its id. Returns each row's checksum."
    data = f"binary(repeat(md5(string(id)), {size // 32}))"
    rows = spark.range(0, count, 1, 2).selectExpr(
        "id", f"tensor_from_bytes({data}, '{dtype}', array{shape}) AS `{name}`"
    )
    rows.write.parquet(folder, compression=codec)
    digests = (hashlib.md5(b"%d" % id).hexdigest().encode() for id in range(count))
    return [(id, zlib.crc32(digest * (size // 32))) for id, digest in enumerate(digests)]

def checksums(rows, name):
    return sorted(map(tuple, rows.selectExpr("id", f"crc32(`{name}`.data)").collect()))

expected = save("images", "image", 5000, "float32", (3, 224, 224), 602_112, "snappy")
assert checksums(spark.read.format("tensor").load("images"), "image") == expected
images = spark.read.parquet("images")
assert checksums(images, "image") == expected
middle = images.where("id BETWEEN 2300 AND 2699").repartition(2, "id")
assert checksums(middle, "image") == expected[2300:2700]

# Without compression a row fills a row group, and with it many rows share one.
for codec, count in (("none", 20), ("snappy", 10)):
    expected = save(codec, "CT scan", count, "uint8", (500, 400, 250), 50_000_000, codec)
    assert checksums(spark.read.format("tensor").load(codec), "CT scan") == expected
    assert checksums(spark.read.parquet(codec).repartition(2, "id"), "CT scan") == expected
"""


def test_wide_rows_survive_parquet_and_shuffles():
    environment = os.environ | {
        "PYTHONPATH": str(Path(sparktensor.__file__).parents[1]),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    # pytest would keep the gigabyte.
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", SCRIPT]
        subprocess.run(command, cwd=folder, env=environment, check=True, timeout=500)
