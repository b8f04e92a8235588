"""From JPEG bytes to written Arrow files: decode, crop and resize, flip, normalise, to CHW."""

import functools
import shutil
from contextlib import closing
from dataclasses import replace

from . import data, numpy_peers, udfs
from .jobs import flipped_and_normalized, select
from .runner import Expected, Runner, Way
from .sections import on_device

FORM = "binaries.parquet"
IMAGES_FOR_A_GB = 1000
DECODED = "tensor_decode_image(jpeg)"
CROPPED = f"tensor_random_resized_crop({DECODED}, {numpy_peers.CROP}, index)"
# Resizing may differ by a level for each axis, and JPEG decoders by two more.
TOLERANCE = 4 / min(numpy_peers.STD)


def run(runner: Runner) -> None:
    output = runner.folder / "output"
    sample = data.repeats(data.jpegs(), data.SAMPLE_ROWS)
    expected = Expected(next(numpy_peers.imagenet(sample)).to_pydict(), TOLERANCE)

    def ours(expression: str) -> Way:
        return on_device(runner, "SQL", select(expression), runner.options.device, FORM, "parquet")

    unwritten = ours(flipped_and_normalized(CROPPED))
    written = replace(
        unwritten, sink=lambda rows: rows.write.format("tensor").save(str(output)), output=output
    )
    write = functools.partial(udfs.write_imagenet, output)
    pillow = Way(
        "Pillow",
        lambda part: runner.read(part, FORM, "parquet").mapInArrow(write, "index bigint"),
        {"spark.sql.execution.arrow.maxRecordsPerBatch": "16"},
        output=output,
    )
    rows = runner.options.gb * IMAGES_FOR_A_GB
    with closing(runner.data_set(data.jpegs(), [FORM], rows)) as inputs:
        runner.measure("imagenet/written", [written], inputs, expected)
        if runner.options.peers:
            runner.measure("imagenet/udf", [pillow], inputs, expected)
        shutil.rmtree(output, ignore_errors=True)
        if not runner.options.check:
            runner.measure("imagenet/unwritten", [unwritten], inputs, expected)
            runner.measure("imagenet/decoded", [ours(DECODED)], inputs, None)
