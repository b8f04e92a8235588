"""The photo jobs as a careful user would write them for mapInArrow, on the CPU."""

import functools
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from .columns import Array, Keys, to_batch
from .numpy_peers import CROP, SIDE, normalize, with_results


def resized_and_cropped(height: int, width: int) -> tuple[int, int, int, int]:
    """Returns the height and width once the shorter is 256, and the centre crop's top and left."""
    height, width = (side * SIDE // min(height, width) for side in (height, width))
    return height, width, (height - CROP) // 2, (width - CROP) // 2


def prepared(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Keys, Array]]:
    """Pillow resizes only the part that the crop keeps."""
    files = ((each["index"].to_numpy(), each["jpeg"].to_pylist()) for each in batches)
    for keys, jpegs, results in with_results(files, (3, CROP, CROP), "float32"):
        for file, result in zip(jpegs, results):
            with Image.open(io.BytesIO(file)) as image:
                height, width, top, left = resized_and_cropped(image.height, image.width)
                x, y = image.width / width, image.height / height
                box = (left * x, top * y, (left + CROP) * x, (top + CROP) * y)
                crop = image.resize((CROP, CROP), Image.Resampling.BILINEAR, box)
            normalize(np.asarray(crop), False, result)
        yield keys, results


@functools.cache
def onnx_session(model: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.with_suffix(".onnx"), options)


def run(model: Path | None, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for keys, images in prepared(batches):
        results = onnx_session(model).run(None, {"image": images})[0] if model else images
        yield to_batch(keys, tensor=results)
