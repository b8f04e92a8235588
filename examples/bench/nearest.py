"""The ten nearest stored vectors of each query, by cosine, beside PyTorch or NumPy."""

import functools
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame

from . import data, udfs
from .columns import Array
from .data import Part
from .numpy_peers import NEIGHBOURS
from .results import Entry
from .runner import DEVICE, Expected, Runner, Way, repeat, speed
from .sections import start_torch

PAIRS = "index bigint, match bigint, score double"
ROWS_FOR_A_GB = 100_000
BLOCK = 50_000
# Two tasks keep the GPU busy, and each needs a copy of the stored side there.
PEER_TASKS = 2
# Long enough that each contender gets all the queries.
LONGEST_RUN = 600.0


def write_stored(file: Path, rows: int, length: int) -> Array:
    """They are of unit length, which spares the peers a division."""
    stored: Array = np.lib.format.open_memmap(file, "w+", np.float32, (rows, length))
    random = np.random.default_rng(9)
    for start in range(0, rows, BLOCK):
        block = random.standard_normal(dtype=np.float32, out=stored[start : start + BLOCK])
        block /= np.linalg.norm(block, axis=1, keepdims=True)
    return stored


def with_numpy(queries: Array, stored: Array, step: int = 500) -> tuple[Array, Array]:
    """Returns each query's matches and their scores, in the queries' dtype."""
    unit = queries / np.linalg.norm(queries, axis=1, keepdims=True)
    matches, scores = [], []
    for start in range(0, len(unit), step):
        products = unit[start : start + step] @ stored.T
        best = np.argpartition(products, -NEIGHBOURS)[:, -NEIGHBOURS:]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(products, best, 1)), 1)
        matches.append(best)
        scores.append(np.take_along_axis(products, best, 1))
    return np.concatenate(matches), np.concatenate(scores)


def ours(runner: Runner, file: Path, device: str) -> Way:
    def frame(part: Part) -> DataFrame:
        runner.read(part, "npy").createOrReplaceTempView("queries")
        runner.spark.read.format("tensor").load(str(file)).createOrReplaceTempView("stored")
        return runner.spark.sql(
            f"SELECT query.index * {NEIGHBOURS} + rank AS index, match.index AS match, score"
            f" FROM tensor_nearest(TABLE(queries), TABLE(stored), 'tensor', k => {NEIGHBOURS})"
        )

    return Way("SQL", frame, {DEVICE: device})


def peer(runner: Runner, file: Path, dtype: str) -> Way:
    function = functools.partial(udfs.nearest, file, dtype)
    return Way(
        f"PyTorch, {dtype}",
        lambda part: runner.read(part, "npy").coalesce(PEER_TASKS).mapInArrow(function, PAIRS),
        {"spark.sql.execution.arrow.maxRecordsPerBatch": "1024"},
        prepare=lambda: start_torch(runner),
    )


def time_numpy(queries: Array, stored: Array) -> Entry:
    def seconds() -> float:
        start = time.perf_counter()
        with_numpy(queries, stored)
        return time.perf_counter() - start

    return speed(len(queries), repeat(seconds)) | {"way": "NumPy, outside Spark"}


def run(runner: Runner, on_gpu: bool) -> None:
    options = runner.options
    large = round(options.gb * ROWS_FOR_A_GB)
    rows, stored_rows, length = (large, large, 768) if on_gpu else (2000, 100_000, 384)
    file = runner.folder / "stored.npy"
    stored = write_stored(file, 1000 if options.check else stored_rows, length)
    queries = np.ascontiguousarray(data.queries()[:, :length])
    matches, scores = with_numpy(queries[: data.SAMPLE_ROWS].astype(np.float64), stored)
    exact = Expected({"match": matches.ravel(), "score": scores.ravel()}, 1e-7)
    key = "nearest" if on_gpu else "nearest/no-gpu"
    with closing(runner.data_set(queries, ["npy"], rows)) as inputs:
        way = ours(runner, file, options.device if on_gpu else "jvm")
        if on_gpu:
            runner.measure(f"{key}/ours", [way], inputs, exact, LONGEST_RUN)
        else:
            runner.measure_part(f"{key}/ours", way, inputs, inputs.whole, exact, runs=7)
        if options.peers and on_gpu:
            for dtype, tolerance in ("float32", 1e-6), ("float16", 1e-3):
                close = Expected({"score": scores.ravel()}, tolerance)
                ways = [peer(runner, file, dtype)]
                runner.measure(f"{key}/{dtype}", ways, inputs, close, LONGEST_RUN)
        elif options.peers and not options.check:
            runner.results.measure(f"{key}/numpy", lambda: time_numpy(queries[:rows], stored))
    file.unlink()
