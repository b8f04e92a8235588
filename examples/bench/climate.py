"""Each cell's monthly means and 90th percentile over ten years of days, beside xarray with Dask."""

import functools
import json
import multiprocessing
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from . import climate_data, session, xarray_peers
from .climate_data import DAYS, NAME, SIDE, Store
from .columns import Array
from .options import Options
from .results import Entry
from .runner import DEVICE, Runner, discard, to_array
from .xarray_peers import Form

RUNS = 3
SCAN_RUNS = 7
SMALL_HEAP = "1g"
SPLITS = {"spark.sql.files.maxPartitionBytes": "128m"}
"""Spark's default."""
CHECKED = slice(None, None, 7)
"""The lines and columns of the cells that NumPy computes too, some of which are in every tile."""


@dataclass(frozen=True)
class Job:
    path: Path
    shape: tuple[int, ...]
    expected: tuple[Array, Array]

    @staticmethod
    def of(path: Path, grids: Array) -> "Job":
        cells = grids[:, CHECKED, CHECKED].astype(np.float64)
        months = climate_data.months(len(grids))
        means = np.stack([cells[months == month].mean(0) for month in range(12)])
        return Job(path, grids.shape, (means, np.quantile(cells, 0.9, 0)))

    def require(self, results: tuple[Array, Array], tolerance: float) -> None:
        for result, wanted in zip(results, self.expected, strict=True):
            actual = result[..., CHECKED, CHECKED]
            np.testing.assert_allclose(actual, wanted[..., : actual.shape[-2], :], tolerance)

    def tiles(self, spark: SparkSession) -> DataFrame:
        reader = spark.read.format("tensor").options(name=NAME, tile=f"-1,{SIDE},{SIDE}")
        return reader.load(str(self.path))

    def run(self, spark: SparkSession) -> tuple[Array, Array]:
        months = climate_data.months(self.shape[0])
        days = (",".join(map(str, np.flatnonzero(months == month))) for month in range(12))
        means = (f"tensor_mean(tensor_take(tensor, array({d})), 0, skip_nan => true)" for d in days)
        rows = self.tiles(spark).selectExpr(
            "origin",
            f"tensor_stack(array({', '.join(means)}))",
            "tensor_quantile(tensor, 0.9, 0, skip_nan => true)",
        )
        maps = np.zeros((12, *self.shape[1:]), np.float32), np.zeros(self.shape[1:], np.float32)
        for (_, top, left), *tiles in rows.collect():
            for whole, tile in zip(maps, tiles):
                whole[..., top : top + SIDE, left : left + SIDE] = to_array(tile.asDict())
        return maps


def seconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return round(time.perf_counter() - start, 3)


def timing(options: Options, job: Job, runs: list[float]) -> Entry:
    if not runs:
        return {}
    gb = round(float(np.prod(job.shape)) * 4e-9, 3)
    return {"seconds": statistics.median(runs), "runs": runs, "gb": gb, "cores": options.cores}


def ours(spark: SparkSession, options: Options, job: Job, device: str) -> Entry:
    with session.configured(spark, {DEVICE: device}):
        first = seconds(lambda: job.require(job.run(spark), float(np.finfo(np.float32).eps)))
        runs = [seconds(lambda: job.run(spark)) for _ in range(RUNS * (not options.check))]
        about = {"device": session.device(spark), "profile": session.last_profile(spark)}
    return timing(options, job, runs) | {"first": first, "agrees": True} | about


def peer(options: Options, job: Job, processes: ProcessPoolExecutor, is_daily: bool) -> Entry:
    """Changes one choice at a time, on a part of the grid, and times the best form on all of it."""
    height = job.shape[1]
    part = height if is_daily else min(height, max(4 * SIDE, height * options.cores // 16))
    trials: dict[Form, float] = {}
    with ThreadPoolExecutor(options.cores) as threads:

        def run(form: Form, lines: int) -> float:
            workers = processes if form.scheduler == "processes" else threads
            # NumPy adds float32 along a leading axis in float32.
            return seconds(
                lambda: job.require(xarray_peers.run(job.path, form, lines, workers), 1e-5)
            )

        # A block of a daily store would unpack all of the store.
        best = Form(by_block=not is_daily)
        workers = [] if is_daily else [Form.with_other_workers]
        for others in *workers, Form.with_other_libraries, Form.with_other_blocks:
            for form in others(best):
                if form not in trials:
                    # The first run starts the workers, and compiles numbagg's functions.
                    trials[form] = min(run(form, part) for _ in range(1 if options.check else 2))
            best = min(trials, key=trials.__getitem__)
        runs = [run(best, height) for _ in range(RUNS * (not options.check))]
    tried = {str(form): each for form, each in trials.items()}
    return timing(options, job, runs) | {"way": str(best), "trials": tried, "agrees": True}


def scan(runner: Runner, job: Job, store: Store) -> Entry:
    """Takes one element of each tile, so that every chunk is read and unpacked."""

    def query() -> None:
        corner = "tensor_slice(tensor, array(0, 0, 0), array(1, 1, 1))"
        discard(job.tiles(runner.spark).selectExpr(corner))

    def turn() -> tuple[float, float]:
        return seconds(query), seconds(lambda: store.unpack_all(runner.options.cores))

    with session.configured(runner.spark, {DEVICE: "jvm"}):
        turn()
        turns = [turn() for _ in range(1 if runner.options.check else SCAN_RUNS)]
    return timing(runner.options, job, [each[0] for each in turns]) | {
        "loop": statistics.median(each[1] for each in turns),
        "codec": str(store.codec),
        "packed_gb": round(sum(length for *_, length in store.chunks) / 1e9, 3),
        "profile": session.last_profile(runner.spark),
    }


def make(options: Options, days: int) -> Array:
    side = (options.climate_gb * 1e9 / 4 / days) ** 0.5
    return climate_data.temperatures(days, max(1, round(side / SIDE)) * SIDE, options.cores)


def compare(runner: Runner, key: str, case: str, folder: Path, pool: ProcessPoolExecutor) -> None:
    options, measure = runner.options, runner.results.measure
    grids = make(options, DAYS)
    if case == "netcdf":
        store = climate_data.write_netcdf(folder / "days.nc", grids, options.cores)
    else:
        chunk = (1, *grids.shape[1:]) if case == "daily" else climate_data.CHUNK
        store = climate_data.write_zarr(folder / "days.zarr", grids, options.cores, chunk)
    job = Job.of(store.path, grids)
    del grids
    runner.results.say(f"made {job.shape} as {case}")
    measure(f"{key}/jvm", lambda: ours(runner.spark, options, job, "jvm"))
    if options.has_gpu:
        measure(f"{key}/gpu", lambda: ours(runner.spark, options, job, options.device))
    measure(f"{key}/scan", lambda: scan(runner, job, store))
    if options.peers:
        measure(f"{key}/xarray", lambda: peer(options, job, pool, case == "daily"))


def century(options: Options, folder: Path) -> Entry:
    """Ten times the days beside the first tenth of them, in a JVM of their own."""
    grids = make(options, 10 * DAYS)
    jobs = [
        Job.of(climate_data.write_zarr(folder / name, part, options.cores).path, part)
        for name, part in (("long.zarr", grids), ("short.zarr", grids[:DAYS]))
    ]
    del grids
    small = replace(options, conf=options.conf | {"spark.driver.memory": SMALL_HEAP})
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYSPARK_GATEWAY")}
    output = subprocess.check_output(
        [sys.executable, "-c", "from bench import climate; climate.in_small_heap()"],
        input=pickle.dumps((small, folder, jobs)),
        env=environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    entry: Entry = json.loads(output.splitlines()[-1])
    return entry


def in_small_heap() -> None:
    options, folder, jobs = pickle.load(sys.stdin.buffer)
    with session.start(options, folder) as spark, session.configured(spark, SPLITS):
        long, short = (ours(spark, options, job, "jvm") for job in jobs)
        heap = session.java(spark).Runtime.getRuntime().maxMemory()
    print(json.dumps(long | {"tenth": short, "heap_bytes": heap}))


def run(runner: Runner) -> None:
    options, results = runner.options, runner.results
    spawn = multiprocessing.get_context("spawn")
    with (
        ProcessPoolExecutor(options.cores, spawn) as pool,
        session.configured(runner.spark, SPLITS),
    ):
        for case in options.climate_cases:
            key = f"climate/{'gpu' if options.has_gpu else 'no-gpu'}/{case}"
            with tempfile.TemporaryDirectory(dir=runner.folder) as name:
                if case == "century":
                    results.measure(key, functools.partial(century, options, Path(name)))
                else:
                    step = functools.partial(compare, runner, key, case, Path(name), pool)
                    results.attempt(key, step)
