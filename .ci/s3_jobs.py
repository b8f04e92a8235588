"""Writes 64 MiB in each format to S3, reads it back, and counts the requests. See .ci/s3.

Then it summarises daily grids from Zarr and NetCDF into a Zarr store.
"""

import http.client
import sys
import time
import warnings
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xarray as xr
from PIL import Image
from pyspark.sql import DataFrame, SparkSession

BUCKET, METRICS_PORT = sys.argv[1], int(sys.argv[2])
MAX_REQUESTS = 12
TASKS = 4
MIB = 1 << 20
CHUNK, CHUNKS = (366, 32, 32), 48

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


def traffic(step: Callable[[], object]) -> Traffic:
    before = settled_counts()
    step()
    after = settled_counts()
    assert after.requests > before.requests, "the server counted no request"
    return Traffic(after.requests - before.requests, after.mebibytes - before.mebibytes)


def measure(path: str, query: Query, tasks: int, source: str) -> Traffic:
    """Checks the values, and counts everything: Spark's listing, the schema and the scan."""
    spark.conf.set("spark.sql.files.maxPartitionBytes", 68 * MIB // tasks)
    reader = spark.read.format(source).options(**({"mode": "RGBA"} if query is IMAGE else {}))

    def read() -> None:
        rows = sorted(map(tuple, reader.load(path).selectExpr(*query.columns).collect()))
        assert rows == sorted(query.rows), f"{path}: the values are wrong"

    return traffic(read)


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


def daily_grids() -> xr.DataArray:
    """Four years in 48 chunks. A corner has no data, and a hundredth of the rest is missing."""
    random = np.random.default_rng(1)
    values = 280 + random.standard_normal((1461, 96, 128), np.float32)
    values[random.random(values.shape) < 0.01] = values[:, :20, :20] = np.nan
    days = xr.date_range("2000-01-01", periods=len(values))
    return xr.DataArray(values, {"time": days}, ("time", "y", "x"), name="temperature")


def summarize(tiles: DataFrame, grids: xr.DataArray, output: str) -> None:
    days = (np.flatnonzero(grids.time.dt.month == month) for month in range(1, 13))
    taken = (f"tensor_take(tensor, array({','.join(map(str, each))}))" for each in days)
    means = ", ".join(f"tensor_mean({each}, 0, skip_nan => true)" for each in taken)
    tiles.selectExpr(
        "origin",
        f"tensor_stack(array({means})) AS means",
        "tensor_quantile(tensor, 0.9, 0, skip_nan => true) AS high",
    ).write.format("tensor").options(format="zarr", dimensions="month,y,x").save(output)


def check_grids(name: str, file: str, grids: xr.DataArray, expected: xr.Dataset) -> None:
    """Scans the grids in one task and in several, then one tile, and then does the whole job."""
    local = Path(file)
    size = sum(each.stat().st_size for each in [local, *local.rglob("*")] if each.is_file())
    path = upload(file)

    def tiles(tasks: int) -> DataFrame:
        spark.conf.set("spark.sql.files.maxPartitionBytes", 68 * MIB)
        spark.conf.set("spark.sql.files.minPartitionNum", tasks)
        spark.conf.set("spark.sql.files.openCostInBytes", 0)
        return spark.read.format("tensor").options(name="temperature", tile="-1,32,32").load(path)

    def scan(tasks: int, wanted: str, count: int) -> Traffic:
        def read() -> None:
            rows = tiles(tasks).where(wanted).selectExpr("origin", "crc32(tensor.data)").collect()
            assert len(rows) == count, f"{path}: {len(rows)} tiles"
            for (_, y, x), checksum in rows:
                tile = grids.values[:, y : y + 32, x : x + 32]
                assert checksum == zlib.crc32(tile.tobytes()), f"{path}: the values are wrong"

        return traffic(read)

    counts = [scan(1, "true", 12), scan(TASKS, "true", 12), scan(1, "index = 5", 1)]
    counts.append(traffic(lambda: summarize(tiles(TASKS), grids, f"{path}-summary")))
    print(f"{f'{name}, {size / MIB:.0f} MiB':<36}{''.join(map(str, counts))}", flush=True)
    # S3A asks for a file's length before it reads.
    assert counts[0].requests <= 2 * CHUNKS + MAX_REQUESTS, f"{name}: {counts[0].requests} requests"

    copy = Path(f"{file}-summary").absolute()
    store.copyToLocalFile(False, hadoop_path(f"{path}-summary"), hadoop_path(copy.as_uri()), True)
    xr.testing.assert_allclose(xr.load_dataset(copy, engine="zarr"), expected, rtol=1e-7, atol=0)


def check_stores() -> None:
    grids = daily_grids()
    exact = grids.astype(np.float64)
    with warnings.catch_warnings(action="ignore"):  # cells without data; consolidated metadata
        means, high = exact.groupby("time.month").mean(), exact.quantile(0.9, "time")
        expected = xr.Dataset({"means": means, "high": high}).drop_vars(["month", "quantile"])
        grids.to_zarr("days.zarr", encoding={"temperature": {"chunks": CHUNK}})
        shards = {"chunks": CHUNK, "shards": (4 * CHUNK[0], 32, 128)}
        grids.to_zarr("shards.zarr", encoding={"temperature": shards})
    grids.to_netcdf("days.nc", encoding={"temperature": {"chunksizes": CHUNK, "zlib": True}})
    check_grids("Zarr", "days.zarr", grids, expected)
    check_grids("Zarr, in 3 shards", "shards.zarr", grids, expected)
    check_grids("NetCDF 4", "days.nc", grids, expected)


print(f"{'requests, and MiB sent':<36}{'one task':>16}{f'{TASKS} tasks':>16}{'no tensors':>16}")
check_what_spark_writes()
check_what_others_write()
print(f"\n{'':<36}{'one task':>16}{f'{TASKS} tasks':>16}{'one tile':>16}{'the job':>16}")
check_stores()
