"""From JPEGs in Parquet to prepared images, and on to a model's embeddings in Parquet."""

import functools
import shutil
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from . import data, kernels, memory, photo_data, photo_peers, session, udfs
from .columns import Array
from .data import DataSet, Part
from .imagenet import DECODED, FORM
from .jobs import KEYED, select
from .numpy_peers import CROP, MEAN, SIDE, STD
from .results import Entry
from .runner import Expected, Runner, Way
from .sections import on_device, start_torch

CROPPED = f"tensor_center_crop(tensor_resize({DECODED}, {SIDE}), array({CROP}, {CROP}))"
PREPARED = f"tensor_transpose(tensor_normalize({CROPPED}, array{MEAN}, array{STD}), array(2, 0, 1))"
PHOTOS_FOR_A_GB = 3200
PHOTOS_WITHOUT_GPU = 512
LONGEST_RUN = 7.0
# In levels of 255: resizing may differ by one for each axis, and nvJPEG's chroma by far more.
OUR_LEVELS, NVJPEG_LEVELS = 2.01, 64
# Embeddings are near 1. These allow for those levels, and for float16.
OUR_EMBEDDINGS, NVJPEG_EMBEDDINGS = 0.02, 0.2
# For each size: width, height, quality, and the pictures in a batch.
DECODER_CASES = {"500x375": (500, 375, 95, 192), "1080p": (1920, 1080, 90, 32)}
DECODER_CASES["12 megapixels"] = (4000, 3000, 92, 8)


def writing(runner: Runner, way: Way) -> Way:
    output = runner.folder / "output"
    return replace(way, sink=lambda rows: rows.write.parquet(str(output)), output=output)


def ours(runner: Runner, device: str, model: Path | None) -> Way:
    expression = f"tensor_predict('{model}.onnx', {PREPARED})" if model else PREPARED
    way = on_device(runner, "SQL", select(expression), device, FORM, "parquet")
    return writing(runner, way) if model else way


def udf(runner: Runner, library: str, function: udfs.Udf, rows: int) -> Way:
    return Way(
        f"{library}, batches of {rows}",
        lambda part: runner.read(part, FORM, "parquet").mapInArrow(function, KEYED),
        {"spark.sql.execution.arrow.maxRecordsPerBatch": str(rows)},
        prepare=lambda: start_torch(runner) if library == "nvJPEG" else None,
    )


def peers(runner: Runner, library: str, model: Path | None, batches: Sequence[int]) -> list[Way]:
    function = functools.partial(udfs.over_jpegs, library, model)
    ways = [udf(runner, library, function, rows) for rows in batches]
    return [writing(runner, way) for way in ways] if model else ways


def prepared_sample() -> Array:
    files = [each.tobytes() for each in photo_data.photos()[: data.SAMPLE_ROWS]]
    batch = pa.record_batch({"index": np.arange(len(files)), "jpeg": files})
    return next(photo_peers.prepared([batch]))[1]


def make_model(runner: Runner, name: str, dtype: str) -> dict[str, Array]:
    """Imports late, since only these jobs need torchvision."""
    make = import_module("bench.resnets").make
    return {"tensor": make(name, prepared_sample(), runner.folder, dtype)}


def scale(runner: Runner, way: Way, inputs: DataSet) -> None:
    """Each task reads its files once, and then ten times."""
    part = replace(inputs.whole, files=min(runner.options.cores, data.FILES))

    def measurement(times: int) -> Entry:
        def frame(part: Part) -> DataFrame:
            files = functools.reduce(DataFrame.union, [runner.read(part, FORM, "parquet")] * times)
            expression = f"tensor_predict('{runner.folder}/resnet18.onnx', {PREPARED})"
            return select(expression)(files.coalesce(runner.options.cores))

        session.java(runner.spark).System.gc()
        run = functools.partial(runner.time, replace(way, frame=frame), inputs, part, 0)
        peak = memory.with_peak(session.pid(runner.spark), run)
        return {"rows": part.rows * times, "peak_bytes": peak["peak_bytes"]}

    for name, times in ("once", 1), ("ten times", 10):
        runner.results.measure(f"photos/memory/{name}", functools.partial(measurement, times))


def run(runner: Runner) -> None:
    options = runner.options
    with closing(
        runner.data_set(photo_data.photos(), [FORM], options.gb * PHOTOS_FOR_A_GB)
    ) as rows:

        def measure(key: str, ways: list[Way], wanted: dict[str, Array], tolerance: float) -> None:
            expected = Expected(wanted, tolerance)
            runner.measure(f"photos/{options.cores}/{key}", ways, rows, expected, LONGEST_RUN)

        # Spark cannot give a value's length without reading the value.
        scan = Way("scan", lambda part: select("length(jpeg)")(runner.read(part, FORM, "parquet")))
        if not options.check:
            runner.measure(f"photos/{options.cores}/scan", [scan], rows, None)
        images = {"tensor": prepared_sample()}
        models = {name: make_model(runner, name, "float16") for name in ("resnet18", "resnet50")}
        measure("prepare/ours", [ours(runner, options.device, None)], images, OUR_LEVELS / min(STD))
        for name, wanted in models.items():
            way = ours(runner, options.device, runner.folder / name)
            measure(f"{name}/ours", [way], wanted, OUR_EMBEDDINGS)
            if name == "resnet18" and "photos-scale" in options.sections and not options.check:
                scale(runner, way, rows)
        if options.peers:
            pillow, nvjpeg = peers(runner, "Pillow", None, [8]), peers(runner, "nvJPEG", None, [48])
            measure("prepare/Pillow", pillow, images, OUR_LEVELS / min(STD))
            measure("prepare/nvJPEG", nvjpeg, images, NVJPEG_LEVELS / min(STD))
            for name, wanted in models.items():
                ways = peers(runner, "nvJPEG", runner.folder / name, [64, 192])
                measure(f"{name}/nvJPEG", ways, wanted, NVJPEG_EMBEDDINGS)
    shutil.rmtree(runner.folder / "output", ignore_errors=True)


def run_without_gpu(runner: Runner) -> None:
    model = runner.folder / "resnet18"
    expected = Expected(make_model(runner, model.name, "float32"), OUR_EMBEDDINGS)
    with closing(runner.data_set(photo_data.photos(), [FORM], PHOTOS_WITHOUT_GPU)) as rows:
        runner.measure("photos/no-gpu/ours", [ours(runner, "jvm", model)], rows, expected)
        if runner.options.peers:
            runner.measure(
                "photos/no-gpu/udf", peers(runner, "Pillow", model, [1, 8]), rows, expected
            )
    shutil.rmtree(runner.folder / "output", ignore_errors=True)


def run_decoders(runner: Runner) -> None:
    folders = []
    for name, (width, height, quality, batch) in DECODER_CASES.items():
        folders.append(runner.folder / name)
        folders[-1].mkdir()
        for number, file in enumerate(photo_data.jpegs([(width, height)] * batch, quality)):
            file.tofile(folders[-1] / f"{number}.jpg")
    java = [*session.java_command(runner.spark), "io.sparktensor.examples.DecoderBenchmark"]
    commands = [[*java, runner.options.device], [sys.executable, "-m", "bench.nvjpeg_peers"]]
    rates = [list(kernels.entries(kernels.start([*each, *map(str, folders)]))) for each in commands]
    for name, our_rates, peer_rate in zip(DECODER_CASES, *rates):
        runner.results.record(f"decoder/{name}", our_rates | peer_rate)
