"""Times image augmentation as a SQL query, beside mapInArrow with NumPy.

Random uint8 256x256x3 images are padded by 4, cropped to 224, flipped, normalised and transposed to
float32 CHW; the results are discarded. The default input takes 12 GiB in the temporary folder.

    spark-submit --master 'local[*]' --driver-memory 32g \\
        --jars spark-ext/target/spark-tensor-0.1.0.jar examples/bench/augment.py
"""

import argparse
import functools
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

Images = npt.NDArray[np.uint8]
Keys = npt.NDArray[np.int64]
Words = npt.NDArray[np.uint64]

SIDE, PAD, CROP = 256, 4, 224
IMAGE_SHAPE = (SIDE, SIDE, 3)
MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)
SCHEMA = "index bigint, tensor struct<dtype: string, shape: array<int>, data: binary>"
ROWS_IN_ROW_GROUP = 128

QUERY = f"""
    SELECT index,
      tensor_transpose(
        tensor_normalize(
          tensor_random_flip(
            tensor_random_crop(
              tensor_pad(tensor, array(array({PAD}, {PAD}), array({PAD}, {PAD}))),
              array({CROP}, {CROP}), index),
            1, 0.5, index),
          array{MEAN}, array{STD}),
        array(2, 0, 1)) AS tensor
    FROM {{images}}
"""


def absorb(state: Words, word: Words | int) -> Words:
    """One step of the hash in docs/random.md."""
    z = (state ^ word) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> 31), np.uint64)


def uniform(function: str, keys: Keys, axis: int) -> npt.NDArray[np.float64]:
    """The function's draw for each key, with seed 0."""
    name = function.encode()
    state = absorb(np.zeros(1, np.uint64), len(name))
    for start in range(0, len(name), 8):
        state = absorb(state, int.from_bytes(name[start : start + 8], "little"))
    state = absorb(absorb(absorb(state, 0), keys.astype(np.uint64)), axis)
    return np.asarray((state >> 11) / 2**53, np.float64)


def to_batch(keys: Keys, tensors: npt.NDArray[Any]) -> pa.RecordBatch:
    """Wraps contiguous tensors as a tensor column, without copying them."""
    rows = len(keys)
    offsets = np.arange(rows + 1, dtype=np.int32) * tensors[0].nbytes
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(tensors)]
    fields = {
        "dtype": pa.array([tensors.dtype.name] * rows),
        "shape": pa.array([tensors.shape[1:]] * rows, pa.list_(pa.int32())),
        "data": pa.Array.from_buffers(pa.binary(), rows, buffers),
    }
    column = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.record_batch([pa.array(keys), column], ["index", "tensor"])


def augment(batches: Iterable[tuple[Keys, list[Images]]]) -> Iterator[pa.RecordBatch]:
    """The query in NumPy, an image at a time so that it stays in cache, in reused arrays."""
    mean = np.array(MEAN, np.float32).reshape(3, 1, 1)
    std = np.array(STD, np.float32).reshape(3, 1, 1)
    padded = np.zeros((SIDE + 2 * PAD, SIDE + 2 * PAD, 3), np.uint8)
    origins = SIDE + 2 * PAD - CROP + 1
    results = np.empty((0, 3, CROP, CROP), np.float32)
    for keys, images in batches:
        if len(results) < len(keys):
            results = np.empty((len(keys), 3, CROP, CROP), np.float32)
        tops = (uniform("tensor_random_crop", keys, 0) * origins).astype(int)
        lefts = (uniform("tensor_random_crop", keys, 1) * origins).astype(int)
        steps = np.where(uniform("tensor_random_flip", keys, 1) < 0.5, -1, 1)
        for image, top, left, step, result in zip(images, tops, lefts, steps, results):
            padded[PAD:-PAD, PAD:-PAD] = image
            crop = padded[top : top + CROP, left : left + CROP][:, ::step]
            np.copyto(result, crop.transpose(2, 0, 1))
            result -= mean
            result /= std
        # Spark has sent this batch before it asks for the next, which overwrites it.
        yield to_batch(keys, results[: len(keys)])


def augment_column(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Takes the images from a tensor column, where they lie."""

    def images(batch: pa.RecordBatch) -> list[Images]:
        cells = batch["tensor"].field("data")
        return [np.frombuffer(cell.as_buffer(), np.uint8).reshape(IMAGE_SHAPE) for cell in cells]

    return augment((batch["index"].to_numpy(), images(batch)) for batch in batches)


def augment_file(npy: Path, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Takes only indices from Spark, and the images from the mapped file."""
    images = np.asarray(np.load(npy, mmap_mode="r"))
    indices = (batch["index"].to_numpy() for batch in batches)
    return augment((keys, [images[key] for key in keys]) for keys in indices)


def make_input(npy: Path, parquet: Path, rows: int, files: int) -> None:
    """Writes the same random images as one .npy and as uncompressed Parquet files."""
    offset = np.lib.format.open_memmap(npy, "w+", np.uint8, (rows, *IMAGE_SHAPE)).offset
    parquet.mkdir()
    schema = to_batch(np.zeros(1, np.int64), np.zeros((1, *IMAGE_SHAPE), np.uint8)).schema
    image_bytes = int(np.prod(IMAGE_SHAPE))

    def write(part: int) -> None:
        first, end = rows * part // files, rows * (part + 1) // files
        random = np.random.PCG64(part)
        with (
            npy.open("r+b") as array,
            pq.ParquetWriter(
                parquet / f"part-{part:03}.parquet",
                schema,
                compression="none",
                use_dictionary=False,
                write_statistics=["index"],
                write_batch_size=4,
            ) as table,
        ):
            array.seek(offset + first * image_bytes)
            for start in range(first, end, ROWS_IN_ROW_GROUP):
                keys = np.arange(start, min(start + ROWS_IN_ROW_GROUP, end))
                images = random.random_raw(len(keys) * image_bytes // 8).view(np.uint8)
                array.write(images.data)
                table.write_batch(to_batch(keys, images.reshape(-1, *IMAGE_SHAPE)))

    with ThreadPoolExecutor(files) as threads:
        list(threads.map(write, range(files)))


def check_agreement(ways: dict[str, Callable[[str], DataFrame]], rows: int) -> int:
    """Exits unless all ways give the same bytes for the first and last rows; returns how many."""
    samples = {
        name: sorted(way(f"index < 16 OR index >= {rows - 16}").collect())
        for name, way in ways.items()
    }
    (first, expected), *others = samples.items()
    if len(expected) != min(rows, 32):
        raise SystemExit(f"'{first}' gave {len(expected)} rows of the sample")
    for name, sample in others:
        if sample != expected:
            raise SystemExit(f"'{name}' and '{first}' give different results")
    return len(expected)


def seconds_of_runs(frame: DataFrame, runs: int) -> list[float]:
    """Times a first run and then as many as asked for."""
    seconds = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        frame.write.format("noop").mode("overwrite").save()
        seconds.append(time.perf_counter() - start)
    return seconds


def last_metrics(spark: SparkSession) -> dict[str, str]:
    """TensorExec's metrics in the last query, as the SQL tab shows their totals."""
    spark._jsparkSession.sparkContext().listenerBus().waitUntilEmpty()
    store = spark._jsparkSession.sharedState().statusStore()
    execution = store.executionsList().last().executionId()
    values = {pair._1(): pair._2() for pair in elements(store.executionMetrics(execution))}
    return {
        metric.name(): values[metric.accumulatorId()].splitlines()[-1].split(" (")[0]
        for node in elements(store.planGraph(execution).allNodes())
        if node.name().startswith("Tensor")
        for metric in elements(node.metrics())
        if metric.accumulatorId() in values
    }


def elements(scala_collection: Any) -> Iterator[Any]:
    iterator = scala_collection.iterator()
    while iterator.hasNext():
        yield iterator.next()


def start_spark(batch_rows: int) -> SparkSession:
    return (
        SparkSession.builder.appName("augment benchmark")
        .config("spark.sql.extensions", "io.sparktensor.spark.TensorExtensions")
        .config("spark.ui.enabled", False)
        .config("spark.log.level", "WARN")
        # These help mapInArrow: batches that fit a cache, and a faster pipe to its workers.
        .config("spark.sql.parquet.columnarReaderBatchSize", batch_rows)
        .config("spark.sql.execution.arrow.maxRecordsPerBatch", batch_rows)
        .config("spark.python.unix.domain.socket.enabled", True)
        .config("spark.buffer.size", 1 << 20)
        .getOrCreate()
    )


def benchmark(spark: SparkSession, folder: Path, rows: int, runs: int) -> None:
    cores = spark.sparkContext.defaultParallelism
    npy, parquet = folder / "images.npy", folder / "images.parquet"
    make_input(npy, parquet, rows, min(cores, rows))
    # Writing the files back to disk would otherwise compete with the first timed runs.
    os.sync()

    from_npy = spark.read.format("tensor").load(str(npy))
    from_parquet = spark.read.parquet(str(parquet))
    indices = spark.range(rows, numPartitions=cores).toDF("index")
    ways: dict[str, Callable[[str], DataFrame]] = {
        "SQL, from the .npy": lambda where: spark.sql(QUERY, images=from_npy.where(where)),
        "SQL, from Parquet": lambda where: spark.sql(QUERY, images=from_parquet.where(where)),
        "mapInArrow + NumPy, mapping the .npy": lambda where: indices.where(where).mapInArrow(
            functools.partial(augment_file, npy), SCHEMA
        ),
        "mapInArrow + NumPy, from Parquet": lambda where: from_parquet.where(where).mapInArrow(
            augment_column, SCHEMA
        ),
    }
    jvm: Any = spark._jvm
    print(f"device: {jvm.io.sparktensor.spark.Tensors.device(spark._jsparkSession)}")
    print(f"Spark {spark.version}, {spark.sparkContext.master}, {cores} cores, {rows:,} rows")
    print(f"all ways give the same bytes for a sample of {check_agreement(ways, rows)} rows")

    speeds = {}
    for name, way in ways.items():
        first, *later = seconds_of_runs(way("true"), runs)
        speeds[name] = rows / statistics.median(later)
        each = " ".join(f"{seconds:.2f}" for seconds in later)
        print(f"{name:38}{speeds[name]:10,.0f} rows a second (first {first:.2f} s, then {each})")
        for metric, value in sorted(last_metrics(spark).items()):
            print(f"    {metric}: {value}")
    (ours, speed), *others = speeds.items()
    for name, other in others:
        print(f"'{ours}' is {speed / other:.2f} times '{name}'")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not positive")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=positive, default=32_768, help="how many images")
    parser.add_argument("--runs", type=positive, default=3, help="timed runs after the first")
    parser.add_argument("--batch-rows", type=positive, default=16, help="mapInArrow's batch size")
    parser.add_argument("--folder", type=Path, help="where to put the input while this runs")
    options = parser.parse_args()
    spark = start_spark(options.batch_rows)
    try:
        with tempfile.TemporaryDirectory(prefix="augment-", dir=options.folder) as folder:
            benchmark(spark, Path(folder).resolve(), options.rows, options.runs)
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
