"""Wide rows in a JVM of its own, with a heap of 1 GiB and two tasks."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import sparktensor

START = """
import hashlib
import re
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
"""

PARQUET_AND_SHUFFLES = """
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


WINDOWS_AND_LARGE_RESULTS = """
spark.sql(
    "SELECT id AS day,"
    " tensor_pad_to(tensor(array(array(id)), 'float32'), array(1000, 1000), id) AS t"
    " FROM range(0, 300, 1, 1)"
).createTempView("grids")
means = spark.sql(
    "SELECT day, tensor_item(tensor_max(tensor_mean_agg(t) OVER (ORDER BY day ROWS 2 PRECEDING)))"
    " FROM grids"
)
expected = [(0, 0), (1, 0.5)] + [(day, day - 1) for day in range(2, 300)]
assert sorted(map(tuple, means.collect())) == expected

def ones(length, dtype="uint8"):
    return f"tensor_pad_to(tensor(array(array(id)), '{dtype}'), array({length}, {length}), 1)"

for function, expression in {
    "tensor_to_array": f"tensor_to_array({ones(10_000)})",
    "tensor_nonzero": f"tensor_nonzero({ones(6000)})",
    "tensor_tiles": f"tensor_tiles({ones(1000)}, array(40, 40), 1)",
    "tensor_pad": f"tensor_pad({ones(4)}, 20000)",
    "tensor_pad_to": f"length({ones(30_000)}.data)",
    "tensor_flip": f"IF(id > 0, tensor_flip({ones(30_000)}), NULL)",
    "tensor_var_agg": f"tensor_var_agg({ones(6000)})",
    "tensor_concat": f"tensor_concat(transform(array({ones(6000)}, {ones(1, 'int64')}),"
    " t -> tensor_reshape(t, -1)))",
}.items():
    try:
        spark.sql(f"SELECT {expression} FROM range(1, 2)").collect()
    except Exception as error:
        refusal = function + r": .* takes \\d+ MiB, .* heap, which has \\d+ MiB"
        assert re.search(refusal, str(error)), error
    else:
        raise AssertionError(expression)
fitting = spark.sql(f"SELECT length({ones(12_000)}.data) FROM range(1, 2)")
assert fitting.first()[0] == 144_000_000
"""


@pytest.mark.parametrize(
    "script", [PARQUET_AND_SHUFFLES, WINDOWS_AND_LARGE_RESULTS], ids=["io", "query"]
)
def test_wide_rows_give_their_answer_or_an_error(script):
    environment = os.environ | {
        "PYTHONPATH": str(Path(sparktensor.__file__).parents[1]),
        "SPARK_LOCAL_IP": "127.0.0.1",
        # CI turns the optimising compiler off, which these long loops need.
        "JAVA_TOOL_OPTIONS": "",
    }
    # pytest would keep the gigabyte.
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", START + script]
        subprocess.run(command, cwd=folder, env=environment, check=True, timeout=500)
