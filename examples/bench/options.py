"""The command line."""

import argparse
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = ROOT / "docs" / "benchmark.json"
OWN = ROOT / "examples" / "target" / "benchmark.json"
JOBS = ("augment", "stats", "pool", "resize", "search")
PHOTOS = ("photos", "photos-scale")
ALONE = ("decoder", "kernels", "sweep", "heavy", "filters", "link")
SEARCHES = ("nearest", "long-rows")
QUERIES = ("scale", "jobs", "parquet", "auto", *SEARCHES, "imagenet", "spectrogram", "simclr")
WITH_GPU = ("latency", *PHOTOS, *ALONE, *QUERIES)
WITHOUT_GPU = (
    "no-gpu",
    "no-gpu-photos",
    *(f"no-gpu-{each}" for each in (*SEARCHES, "sweep", "filters")),
    "norm",
)
CLIMATE_CASES = ("zarr", "netcdf", "daily", "century")
SECTIONS = (*WITH_GPU, *WITHOUT_GPU, "climate", "report")


@dataclass(frozen=True)
class Options:
    sections: frozenset[str]
    jobs: frozenset[str]
    gb: float
    climate_cases: tuple[str, ...]
    climate_gb: float
    has_gpu: bool
    peers: bool
    check: bool
    device: str
    cores: int
    conf: dict[str, str]
    classpath: str
    folder: Path | None
    results: Path
    seconds: float
    spark42: Path | None


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not KEY=VALUE")
    return key, value


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="examples/run bench",
        description="Times spark-tensor beside its peers, and checks that their results agree.",
    )
    add = parser.add_argument
    add(
        "--only",
        default="",
        help=f"sections and jobs, with commas between. Sections: {', '.join(SECTIONS)}. Jobs:"
        f" {', '.join(JOBS)}. The section auto times the GPU beside the JVM."
        f" Parts of the section climate: {', '.join(CLIMATE_CASES)}."
        " By default, the sections that suit this machine",
    )
    add(
        "--gb",
        type=positive,
        help="input of each job; by default 10, or 2 without a GPU, and 4 for climate",
    )
    add("--no-peers", action="store_true", help="time spark-tensor alone")
    add("--check", action="store_true", help="compare results on a sample; time and save nothing")
    add("--device", default="gpu", help="what stands for the GPU, as spark.tensor.device")
    add("--cores", type=int, help="by default all, or 2 without a GPU")
    add(
        "--conf",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a Spark setting for every contender",
    )
    add("--classpath", default="", help="spark-tensor and the examples, unless Spark has them")
    add(
        "--folder",
        type=Path,
        help="for the input, three times --gb; by default /dev/shm if it fits",
    )
    add(
        "--results",
        type=Path,
        default=OWN,
        help="the JSON file whose entries are updated;"
        " docs/benchmark.json also rewrites the page and chart in docs and"
        " examples/bench/RESULTS.md, and any other gets its own beside it",
    )
    add("--seconds", type=positive, default=3600, help="start no measurement after this long")
    add(
        "--spark42",
        type=Path,
        help="for vector_norm: a Python with PySpark 4.2, or a folder of Spark 4.2's jars",
    )
    given = parser.parse_args()

    names = set(filter(None, given.only.split(",")))
    if unknown := names - {*SECTIONS, *JOBS, *CLIMATE_CASES}:
        parser.error(f"--only: {', '.join(sorted(unknown))} is neither a section nor a job")
    if given.cores is not None and given.cores < 1:
        parser.error(f"--cores: {given.cores} is not positive")
    has_gpu = Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi") is not None
    climate_cases = tuple(case for case in CLIMATE_CASES if case in names)
    sections = names & set(SECTIONS) | ({"climate"} if climate_cases else set())
    if not names:
        sections = {*(WITH_GPU if has_gpu else WITHOUT_GPU), "climate"}
    elif not sections:
        sections = {"jobs" if has_gpu else "no-gpu"}
    uses_gpu = not sections.isdisjoint(WITH_GPU) or (has_gpu and "climate" in sections)
    return Options(
        sections=frozenset(sections),
        jobs=frozenset(names & set(JOBS) or JOBS),
        gb=given.gb or (10 if uses_gpu else 2),
        climate_cases=climate_cases or CLIMATE_CASES,
        climate_gb=0.06 if given.check else given.gb or 4,
        has_gpu=has_gpu or given.device not in ("gpu", "jvm"),
        peers=not given.no_peers,
        check=given.check,
        device=given.device,
        cores=given.cores or ((os.cpu_count() or 1) if uses_gpu else 2),
        conf=dict(given.conf),
        classpath=given.classpath,
        folder=given.folder,
        results=given.results,
        seconds=given.seconds,
        spark42=given.spark42,
    )
