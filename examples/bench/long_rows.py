"""Queries of one long row, which must be sorted or scanned, beside NumPy on one core."""

import functools
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame

from . import session
from .columns import Array
from .results import Entry
from .runner import DEVICE, Expected, Runner, discard, repeat, speed, timed


@dataclass(frozen=True)
class Case:
    name: str
    shape: tuple[int, ...]
    expression: str
    numpy: Callable[[Array], Array]


def top(values: Array) -> Array:
    best = np.argpartition(values, -1000)[-1000:]
    return values[best[np.argsort(-values[best])]]


CASES = (
    Case("median of a 4K image", (2160, 3840, 3), "tensor_quantile(tensor, 0.5)", np.median),
    Case(
        "median over 365 days",
        (365, 256, 256),
        "tensor_quantile(tensor, 0.5, 0)",
        lambda days: np.median(days, axis=0),
    ),
    Case("top 1,000 of 10 million", (10_000_000,), "tensor_topk(tensor, 1000).values", top),
    Case("cumsum of 25 million", (25_000_000,), "tensor_cumsum(tensor, 0)", np.cumsum),
)


def measure(runner: Runner, case: Case, device: str) -> Entry:
    values = np.random.default_rng(10).standard_normal(case.shape, np.float32)
    file = runner.folder / "row.npy"
    np.save(file, values[None])

    def with_numpy() -> float:
        start = time.perf_counter()
        case.numpy(values)
        return time.perf_counter() - start

    with session.configured(runner.spark, {DEVICE: device}):
        rows = runner.spark.read.format("tensor").load(str(file))
        frame: DataFrame = rows.selectExpr(f"{case.expression} AS tensor")
        wanted = np.asarray(case.numpy(values.astype(np.float64)), np.float32)
        rounding = float(np.spacing(np.abs(wanted).max()))
        Expected({"tensor": [wanted]}, rounding).require([frame.collect()[0].asDict(True)])
        entry = speed(1, repeat(lambda: timed(discard, frame)))
        entry["profile"] = session.last_profile(runner.spark)
        entry["device"] = session.device(runner.spark)
    file.unlink()
    return entry | {"numpy": speed(1, repeat(with_numpy))["seconds"], "agrees": True}


def run(runner: Runner, on_gpu: bool) -> None:
    for case in CASES:
        device, key = (runner.options.device, "gpu") if on_gpu else ("jvm", "no-gpu")
        measurement = functools.partial(measure, runner, case, device)
        runner.results.measure(f"long-rows/{key}/{case.name}", measurement)
