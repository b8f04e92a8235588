"""Checks and times the ways of doing one job."""

import shutil
import statistics
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from . import session
from .columns import Array
from .data import DataSet, Part, row_bytes
from .options import Options
from .results import Entry, Results, describe

RUNS = 7
SECONDS_OF_RUNS = 3.5
SHORT_RUN = 0.3
LONGEST_RUN = 15.0
CANCEL_AFTER = 90.0
DEVICE = "spark.tensor.device"


def discard(frame: DataFrame) -> None:
    frame.write.format("noop").mode("overwrite").save()


def timed(sink: Callable[[DataFrame], None], frame: DataFrame) -> float:
    start = time.perf_counter()
    sink(frame)
    return time.perf_counter() - start


@dataclass(frozen=True)
class Way:
    name: str
    frame: Callable[[Part], DataFrame]
    settings: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[], None] = lambda: None
    sink: Callable[[DataFrame], None] = discard
    output: Path | None = None
    """Where it writes Arrow files, if it does."""


@dataclass(frozen=True)
class Expected:
    """Each column's values for the sample's rows."""

    columns: Mapping[str, Any]
    tolerance: float
    on_average: bool = False
    """Whether the tolerance is for each row's mean difference, and not for each element's."""

    def require(self, rows: Sequence[Mapping[str, Any]]) -> None:
        rows = sorted(rows, key=lambda row: row.get("index", 0))
        for name, cells in self.columns.items():
            actual = np.array([to_array(row[name]) for row in rows])
            wanted = np.array([to_array(cell) for cell in cells])
            if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
                raise AssertionError(
                    f"{name} is {actual.dtype}{actual.shape}, not {wanted.dtype}{wanted.shape}"
                )
            differences = np.abs(actual.astype(np.float64) - wanted).reshape(len(wanted), -1)
            difference = (differences.mean(axis=1) if self.on_average else differences).max()
            if not difference <= (0 if name == "index" else self.tolerance):
                raise AssertionError(f"{name} differs from the reference by {difference}")


def to_array(cell: Any) -> Array:
    if isinstance(cell, dict):
        return np.frombuffer(cell["data"], cell["dtype"]).reshape(cell["shape"])
    return np.asarray(cell)


def repeat(run: Callable[[], float], runs: int = RUNS) -> list[float]:
    """Times a first run and then as many as there is time for. A slow first run stands alone."""
    seconds = [run()]
    while len(seconds) <= runs and sum(seconds) < SECONDS_OF_RUNS:
        seconds.append(run())
    return seconds[1:] or seconds


def speed(rows: int, seconds: list[float]) -> Entry:
    median = statistics.median(seconds)
    return {
        "rows_per_second": round(rows / median, 1),
        "seconds": round(median, 4),
        "runs": [round(each, 3) for each in seconds],
        "rows": rows,
    }


@dataclass(frozen=True)
class Runner:
    spark: SparkSession
    options: Options
    results: Results
    folder: Path

    def read(self, part: Part, form: str, source: str = "tensor") -> DataFrame:
        rows = self.spark.read.format(source).load(part.paths(form))
        return rows.drop("path", "name")

    def data_set(self, block: Any, forms: Sequence[str], rows: float | None = None) -> DataSet:
        rows = rows or self.options.gb * 1e9 / row_bytes(block)
        count = 0 if self.options.check else int(np.ceil(rows))
        folder = self.folder / "input"
        shutil.rmtree(folder, ignore_errors=True)
        made = DataSet(folder, block, count, forms)
        self.results.say(f"made {made.whole.rows:,} rows as {', '.join(forms)}")
        return made

    def seconds(self, way: Way, frame: DataFrame) -> float:
        if way.output:
            shutil.rmtree(way.output, ignore_errors=True)
        watchdog = threading.Timer(CANCEL_AFTER, self.spark.sparkContext.cancelAllJobs)
        watchdog.start()
        try:
            return timed(way.sink, frame)
        finally:
            watchdog.cancel()

    def check(self, way: Way, inputs: DataSet, expected: Expected) -> None:
        frame = way.frame(inputs.sample)
        if way.output:
            self.seconds(way, frame)
            frame = self.spark.read.format("tensor").load(str(way.output))
        expected.require([row.asDict(recursive=True) for row in frame.collect()])

    def trial(self, way: Way, inputs: DataSet, has_rivals: bool, longest: float) -> float:
        """Warms up on a hundredth, and gives the rows a second on a tenth if that is bearable."""
        part = inputs.hundredth
        seconds = self.seconds(way, way.frame(part))
        if seconds * 10 > longest:
            seconds = self.seconds(way, way.frame(part))
        if seconds * 10 <= longest * 2:
            part = inputs.tenth
            frame = way.frame(part)
            seconds = self.seconds(way, frame)
            # So short a run is mostly Spark's fixed cost, which hides the differences.
            if has_rivals and seconds < SHORT_RUN:
                part = inputs.whole
                frame = way.frame(part)
                seconds = self.seconds(way, frame)
            # The first runs also pay for building and compiling.
            for _ in range(3):
                if seconds < 1.2:
                    seconds = min(seconds, self.seconds(way, frame))
        return part.rows / seconds

    def time(self, way: Way, inputs: DataSet, part: Part, runs: int = RUNS) -> Entry:
        with session.configured(self.spark, way.settings):
            way.prepare()
            frame = way.frame(part)
            entry = speed(part.rows, repeat(lambda: self.seconds(way, frame), runs))
            profile = session.last_profile(self.spark)
            device = session.device(self.spark) if DEVICE in way.settings else None
        return entry | {
            "way": way.name,
            "device": device,
            "cores": self.options.cores,
            "gb": round(part.rows * row_bytes(inputs.block) / 1e9, 3),
            "fraction": round(part.rows / inputs.whole.rows, 3),
            "profile": profile,
        }

    def fastest(
        self,
        ways: Sequence[Way],
        inputs: DataSet,
        expected: Expected | None,
        longest: float = LONGEST_RUN,
    ) -> Entry:
        """Checks and tries each way, and times the best on as much as it does in `longest` s."""
        trials: dict[str, float] = {}
        failures = {}
        for way in ways:
            try:
                with session.configured(self.spark, way.settings):
                    way.prepare()
                    if expected:
                        self.check(way, inputs, expected)
                    if not self.options.check:
                        trials[way.name] = self.trial(way, inputs, len(ways) > 1, longest)
            except Exception as error:
                failures[way.name] = describe(error)
        entry: Entry = {"agrees": True} if expected and not failures else {}
        if trials:
            best = max(ways, key=lambda way: trials.get(way.name, 0))
            part = inputs.largest(trials[best.name] * longest)
            entry = self.time(best, inputs, part) | entry
            entry["trials"] = {name: round(rate) for name, rate in trials.items()}
        if failures:
            entry["error"] = "; ".join(f"{name}: {why}" for name, why in failures.items())
        return entry

    def measure(
        self,
        key: str,
        ways: Sequence[Way],
        inputs: DataSet,
        expected: Expected | None,
        longest: float = LONGEST_RUN,
    ) -> None:
        self.results.measure(key, lambda: self.fastest(ways, inputs, expected, longest))

    def measure_part(
        self, key: str, way: Way, inputs: DataSet, part: Part, expected: Expected, runs: int
    ) -> None:
        def measurement() -> Entry:
            with session.configured(self.spark, way.settings):
                self.check(way, inputs, expected)
            timing = {} if self.options.check else self.time(way, inputs, part, runs)
            return timing | {"agrees": True}

        self.results.measure(key, measurement)
