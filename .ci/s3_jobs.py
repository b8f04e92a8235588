"""Writes 64 MiB in each format to S3, reads it back, and counts the requests. See .ci/s3."""

import http.client
import sys
import time
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from pyspark.sql import DataFrame, SparkSession

BUCKET, METRICS_PORT = sys.argv[1], int(sys.argv[2])
MAX_REQUESTS = 12
TASKS = 4
MIB = 1 << 20

# Noise does not compress, so every file takes 64 MiB.
VALUES = np.random.default_rng(0).integers(-(2**31), 2**31, (4096, 4096), np.int32)
CHECKSUMS = list(map(zlib.crc32, VALUES))


class Query(NamedTuple):
    columns: list[str]
    rows: list[tuple[int, ...]]


TABLE = Query(["id", "crc32(t.data)"], list(enumerate(CHECKSUMS)))
ARRAY = Query(["index", "crc32(tensor.data)"], TABLE.rows)
TENSORS_ALONE = Query(["crc32(t.data)"], [(checksum,) for checksum in CHECKSUMS])
IMAGE = Query(ARRAY.columns, [(0, zlib.crc32(VALUES))])


class Traffic(NamedTuple):
    requests: int
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.requests:>9} {self.mebibytes:>6.1f}"


spark = SparkSession.builder.config("spark.sql.files.minPartitionNum", 1).getOrCreate()
hadoop: Any = spark._jvm
store = hadoop.org.apache.hadoop.fs.Path(BUCKET).getFileSystem(spark._jsc.hadoopConfiguration())


def hadoop_path(path: str) -> Any:
    return hadoop.org.apache.hadoop.fs.Path(path)


def server_counts() -> Traffic:
    server = http.client.HTTPConnection("127.0.0.1", METRICS_PORT)
    server.request("GET", "/metrics")
    lines = server.getresponse().read().decode().splitlines()
    requests, sent = (
        sum(float(line.split()[-1]) for line in lines if line.startswith(f"SeaweedFS_s3_{name}{{"))
        for name in ("request_total", "bucket_traffic_sent_bytes_total")
    )
    return Traffic(round(requests), sent / MIB)


def settled_counts() -> Traffic:
    """The server counts a request when it ends, which may be after the query has."""
    before, after = None, server_counts()
    while before != after:
        time.sleep(0.1)
        before, after = after, server_counts()
    return after


def measure(path: str, query: Query, tasks: int, source: str) -> Traffic:
    """Checks the values, and counts everything: Spark's listing, the schema and the scan."""
    spark.conf.set("spark.sql.files.maxPartitionBytes", 68 * MIB // tasks)
    before = settled_counts()
    reader = spark.read.format(source).options(**({"mode": "RGBA"} if query is IMAGE else {}))
    rows = sorted(map(tuple, reader.load(path).selectExpr(*query.columns).collect()))
    after = settled_counts()
    assert rows == sorted(query.rows), f"{path}: the values are wrong"
    assert after.requests > before.requests, "the server counted no request"
    return Traffic(after.requests - before.requests, after.mebibytes - before.mebibytes)


def check(name: str, path: str, query: Query, source: str = "tensor") -> None:
    """Reads the file in one task and in several, then its first column alone."""
    first_column = Query(query.columns[:1], [row[:1] for row in query.rows])
    counts = [measure(path, query, 1, source), measure(path, query, TASKS, source)]
    if len(query.columns) > 1:
        counts.append(measure(path, first_column, 1, source))
    print(f"{name:<36}{''.join(map(str, counts))}", flush=True)
    requests = counts[0].requests
    assert source != "tensor" or requests <= MAX_REQUESTS, f"{name}: {requests} requests"


def write(rows: DataFrame, source: str = "tensor", **options: str) -> str:
    folder = f"{BUCKET}/{'-'.join([source, *options.values()])}"
    rows.coalesce(1).write.format(source).options(**options).save(folder)
    [file] = store.globStatus(hadoop_path(f"{folder}/part-*"))
    return str(file.getPath().toString())


def upload(name: str) -> str:
    store.moveFromLocalFile(
        hadoop_path(Path(name).absolute().as_uri()), hadoop_path(f"{BUCKET}/{name}")
    )
    return f"{BUCKET}/{name}"


def check_what_spark_writes() -> None:
    np.save("values.npy", VALUES)
    rows = spark.read.format("tensor").load("values.npy").selectExpr("tensor AS t", "index AS id")

    parquet = write(rows, "parquet")
    check("Parquet, by Spark's own reader", parquet, TABLE, "parquet")
    check("Parquet", parquet, TABLE)
    check("Parquet, the tensors alone", parquet, TENSORS_ALONE)
    for format in ["npy", "safetensors", "npz"]:
        check(format, write(rows.select("t"), format=format), ARRAY)
    check("npz, deflate", write(rows.select("t"), format="npz", compression="deflate"), ARRAY)
    for codec in ["none", "lz4", "zstd"]:
        check(f"Arrow file, {codec}", write(rows, format="arrow", compression=codec), TABLE)


def check_what_others_write() -> None:
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(VALUES)
    table = pa.table({"id": np.arange(len(VALUES)), "t": tensors})
    for name, batch_rows in [("256 KiB", 16), ("4 MiB", 256)]:
        with pa.ipc.new_stream("values.arrows", table.schema) as stream:
            stream.write_table(table, batch_rows)
        check(f"Arrow stream, batches of {name}", upload("values.arrows"), TABLE)
    pq.write_table(table, "values.parquet")
    check("PyArrow's Parquet, the tensors alone", upload("values.parquet"), TENSORS_ALONE)
    Image.fromarray(VALUES.view(np.uint8).reshape(*VALUES.shape, 4)).save("values.tiff")
    check("TIFF", upload("values.tiff"), IMAGE)


print(f"{'requests, and MiB sent':<36}{'one task':>16}{f'{TASKS} tasks':>16}{'no tensors':>16}")
check_what_spark_writes()
check_what_others_write()
