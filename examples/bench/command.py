"""Runs the chosen sections in an order that keeps them from disturbing each other."""

import functools
import os
import shutil
import sys
import tempfile
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path

from . import filters, imagenet, long_rows, nearest, norm, photos, report, sections, session
from .kernels import Kernels
from .options import PHOTOS, Options, parse
from .results import Results
from .runner import Runner

MEMORY_FOLDER = Path("/dev/shm")


def run(runner: Runner, seconds_to_start: float) -> None:
    options, results = runner.options, runner.results
    if "latency" in options.sections and not options.check:
        results.measure("latency", lambda: sections.latency(runner, seconds_to_start))
    if not options.sections.isdisjoint(PHOTOS):
        results.attempt("photos", lambda: photos.run(runner))
    if "decoder" in options.sections and not options.check:
        results.attempt("decoder", lambda: photos.run_decoders(runner))
    if "no-gpu-photos" in options.sections:
        results.attempt("no-gpu-photos", lambda: photos.run_without_gpu(runner))
    with closing(Kernels(runner)) as kernels:
        sections.run_jobs(runner, before_timing=kernels.run)
        kernels.run()
    for name, section in ("nearest", nearest.run), ("long-rows", long_rows.run):
        for each in options.sections & {name, f"no-gpu-{name}"}:
            results.attempt(each, functools.partial(section, runner, each == name))
    if "imagenet" in options.sections:
        results.attempt("imagenet", lambda: imagenet.run(runner))
    if "spectrogram" in options.sections:
        results.attempt("spectrogram", lambda: filters.run_spectrogram(runner))
    if "simclr" in options.sections:
        # Imported late, since it needs torchvision.
        results.attempt("simclr", lambda: import_module("bench.simclr").run(runner))
    if "no-gpu-filters" in options.sections:
        results.attempt("no-gpu-filters", lambda: filters.run_without_gpu(runner))
    if "climate" in options.sections:
        # Imported late, since it needs xarray.
        results.attempt("climate", lambda: import_module("bench.climate").run(runner))
    if "norm" in options.sections:
        results.attempt("norm", lambda: norm.run(runner))


def parent_folder(options: Options) -> Path | None:
    """Memory if there is room, since writing back to a disk would compete with the timed runs."""
    fits = MEMORY_FOLDER.is_dir() and shutil.disk_usage(MEMORY_FOLDER).free > 3e9 * options.gb
    return options.folder or (MEMORY_FOLDER if fits else None)


def main() -> None:
    options = parse()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    results = Results(None if options.check else options.results, options.seconds)
    if options.sections != {"report"}:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        # Or the threads beside the tasks would have the other cores to themselves.
        if sys.platform == "linux":
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
        with tempfile.TemporaryDirectory(prefix="bench-", dir=parent_folder(options)) as name:
            folder, start = Path(name).resolve(), time.perf_counter()
            with session.start(options, folder) as spark:
                run(Runner(spark, options, results, folder), time.perf_counter() - start)
    if not options.check:
        pages = report.write(options.results)
        results.say(f"the tables are in {' and '.join(map(str, pages))}")
    if results.failures:
        raise SystemExit(f"failed: {', '.join(results.failures)}")
    results.say("done")
