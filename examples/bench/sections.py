"""The measurements of the five jobs: beside their peers, on each device, and at two sizes."""

import functools
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from pyspark.sql import DataFrame

from . import data, memory, session, udfs
from .data import DataSet, Part
from .jobs import JOBS, Job, Query, select
from .results import Entry
from .runner import DEVICE, LONGEST_RUN, Expected, Runner, Way, discard

LONGEST_RUN_ON_JVM = 6.0
SHORT_QUERY_RUNS = 11
JOB_SECTIONS = frozenset({"scale", "jobs", "parquet", "auto", "no-gpu"})


def on_device(
    runner: Runner, name: str, query: Query, device: str, form: str, source: str = "tensor"
) -> Way:
    return Way(name, lambda part: query(runner.read(part, form, source)), {DEVICE: device})


def ours(
    runner: Runner, job: Job, device: str, form: str = "", source: str = "tensor"
) -> list[Way]:
    return [
        on_device(runner, name, query, device, form or job.form, source)
        for name, query in job.queries.items()
    ]


def start_torch(runner: Runner) -> None:
    cores = runner.options.cores
    function = functools.partial(udfs.start_torch, runner.options.device == "gpu")
    if not runner.options.check:
        discard(runner.spark.range(cores, numPartitions=cores).mapInArrow(function, "id long"))


def udf(runner: Runner, job: Job, library: str, form: str, source: str) -> Way:
    with_torch = library == "PyTorch"
    function = functools.partial(udfs.over_column, library, job.name)
    rows = job.torch_batch_rows if with_torch else job.numpy_batch_rows
    return Way(
        f"{'Pillow' if job.name == 'resize' and not with_torch else library}, from {form}",
        lambda part: job.finish(runner.read(part, form, source).mapInArrow(function, job.schema)),
        {"spark.sql.execution.arrow.maxRecordsPerBatch": str(rows)},
        prepare=lambda: start_torch(runner) if with_torch else None,
    )


def column_udfs(runner: Runner, job: Job, libraries: Sequence[str]) -> list[Way]:
    """The UDF may use our reader or Spark's, whichever feeds it faster."""
    ways = [udf(runner, job, library, job.form, "tensor") for library in libraries]
    return ways + [udf(runner, job, "NumPy", "parquet", "parquet")] * job.has_parquet


def mapping_udf(runner: Runner, job: Job) -> Way:
    def frame(part: Part) -> DataFrame:
        function = functools.partial(udfs.over_files, job.name, part, 64)
        files = runner.spark.range(part.files, numPartitions=min(part.files, runner.options.cores))
        return job.finish(files.mapInArrow(function, job.schema))

    return Way("NumPy, mapping the files", frame)


def latency(runner: Runner, seconds_to_start: float) -> Entry:
    """Must come before any other query."""
    entry: Entry = {"session": round(seconds_to_start, 2), "rows": data.SAMPLE_ROWS}
    with closing(DataSet(runner.folder / "first", data.images(), 0, ["npy"])) as inputs:
        (way,) = ours(runner, JOBS[0], "auto")
        with session.configured(runner.spark, way.settings):
            for turn in "first", "second":
                start = time.perf_counter()
                discard(way.frame(inputs.sample))
                entry[f"auto {turn}"] = round(time.perf_counter() - start, 3)
                entry[f"auto {turn} profile"] = session.last_profile(runner.spark)
            entry["device"] = session.device(runner.spark)
    return entry


def scale(runner: Runner, job: Job, inputs: DataSet) -> None:
    """Comes before the other large runs, since a JVM keeps the memory that they take."""
    (way,) = ours(runner, job, runner.options.device)
    pid = session.pid(runner.spark)

    def measurement(part: Part) -> Entry:
        session.java(runner.spark).System.gc()
        return memory.with_peak(pid, lambda: runner.time(way, inputs, part))

    runner.results.attempt("warming up", lambda: runner.time(way, inputs, inputs.tenth, 3))
    for name, part in ("tenth", inputs.tenth), ("whole", inputs.whole):
        runner.results.measure(f"scale/{name}", functools.partial(measurement, part))


def small_work(runner: Runner, pool: Job, inputs: DataSet, expected: Expected) -> None:
    """Queries for which the trip to a GPU may cost more than it saves."""
    plus_one = Expected({"tensor": data.tokens()[: data.SAMPLE_ROWS] + 1}, 0)
    (pooled,) = pool.queries.values()
    devices = {"gpu": runner.options.device, "jvm": "jvm"}

    def compare(
        key: str, query: Query, form: str, source: str, part: Part, wanted: Expected
    ) -> None:
        ways = {
            name: on_device(runner, "SQL", query, device, form, source)
            for name, device in devices.items()
        }
        # Without a round to warm up, the JIT would favour whichever device comes last.
        for way in [] if runner.options.check else ways.values():
            runner.results.attempt(key, functools.partial(runner.time, way, inputs, part, 3))
        for name, way in ways.items():
            runner.measure_part(f"{key}/{name}", way, inputs, part, wanted, SHORT_QUERY_RUNS)

    compare("tiny", pooled, "npy", "tensor", inputs.sample, expected)
    compare("cheap", select("tensor_add(tensor, 1)"), "parquet", "parquet", inputs.tenth, plus_one)


def run_job(runner: Runner, job: Job, inputs: DataSet) -> None:
    sections, peers, gpu = runner.options.sections, runner.options.peers, runner.options.device
    expected = Expected(job.expected(), job.tolerance)

    def measure(name: str, ways: list[Way], longest: float = LONGEST_RUN) -> None:
        runner.measure(f"{job.name}/{name}", ways, inputs, expected, longest)

    if "scale" in sections and job.name == "augment" and not runner.options.check:
        scale(runner, job, inputs)
    if sections & {"jobs", "auto"}:
        measure("gpu", ours(runner, job, gpu))
    if "auto" in sections:
        measure("jvm", ours(runner, job, "jvm"), LONGEST_RUN_ON_JVM)
        if job.name == "pool":
            small_work(runner, job, inputs, expected)
    if "jobs" in sections and peers:
        measure("udf", column_udfs(runner, job, ["NumPy", "PyTorch"]))
        if job.has_mapping_peer:
            measure("mapping-udf", [mapping_udf(runner, job)])
    if "parquet" in sections and job.has_parquet:
        measure("our-parquet", ours(runner, job, gpu, "parquet"))
        measure("spark-parquet", ours(runner, job, gpu, "parquet", "parquet"))
        if peers and not runner.options.check:
            # Spark cannot give a value's length without reading the value.
            lengths = select("length(tensor.data)")
            scan = Way("scan", lambda part: lengths(runner.read(part, "parquet", "parquet")))
            runner.measure(f"{job.name}/spark-scan", [scan], inputs, None)
    if "no-gpu" in sections and job.name != "search":
        measure("no-gpu", ours(runner, job, "jvm"))
        if peers:
            measure("no-gpu-udf", column_udfs(runner, job, ["NumPy"]))


def is_wanted(runner: Runner, job: Job) -> bool:
    suits = {"scale": job.name == "augment", "parquet": job.has_parquet}
    suits["no-gpu"] = job.name != "search"
    sections = runner.options.sections & JOB_SECTIONS
    return job.name in runner.options.jobs and any(suits.get(each, True) for each in sections)


def run_jobs(runner: Runner, before_timing: Callable[[], None]) -> None:
    """Makes one data set at a time, for all the jobs that read it."""
    wanted = [job for job in JOBS if is_wanted(runner, job)]
    options = runner.options
    reads_parquet = options.peers or bool(options.sections & {"parquet", "auto"})

    def run(jobs: list[Job]) -> None:
        forms = [jobs[0].form]
        if reads_parquet and any(job.has_parquet for job in jobs):
            forms.append("parquet")
        with closing(runner.data_set(jobs[0].block(), forms)) as inputs:
            before_timing()
            for job in jobs:
                runner.results.attempt(job.name, functools.partial(run_job, runner, job, inputs))

    for block in dict.fromkeys(job.block for job in wanted):
        jobs = [job for job in wanted if job.block is block]
        runner.results.attempt(block.__name__, functools.partial(run, jobs))
