"""The photo jobs as a careful user would write them for mapInArrow, on the CPU."""

import functools
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image, ImageEnhance, ImageFilter, ImageStat

from . import draws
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


def mapped(image: Image.Image, gain: float, offset: float = 0) -> Image.Image:
    """A table is faster than ImageEnhance's blend."""
    return image.point((np.arange(256) * gain + offset).clip(0, 255).astype(int).tolist() * 3)


def jittered(
    image: Image.Image, brightness: float, contrast: float, saturation: float, hue: float
) -> Image.Image:
    image = mapped(image, brightness)
    image = mapped(image, contrast, (1 - contrast) * ImageStat.Stat(image.convert("L")).mean[0])
    image = ImageEnhance.Color(image).enhance(saturation)
    turned = ((np.arange(256) + round(hue * 255)) % 255).tolist()
    return image.convert("HSV").point([*turned, *range(256), *range(256)]).convert("RGB")


def simclr(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Pillow's blur is three box filters, which are faster than the 23 taps."""
    files = ((each["index"].to_numpy(), each["jpeg"].to_pylist()) for each in batches)
    for keys, jpegs, results in with_results(files, (3, CROP, CROP), "float32"):
        for file, view, result in zip(jpegs, draws.views(keys), results):
            with Image.open(io.BytesIO(file)) as photo:
                image = photo.crop(draws.box(photo.height, photo.width, view.box_draws))
            image = image.resize((CROP, CROP), Image.Resampling.BILINEAR)
            if view.jitter:
                image = jittered(image, *view.jitter)
            if view.grey:
                image = image.convert("L")
            if view.sigma:
                image = image.filter(ImageFilter.GaussianBlur(view.sigma))
            pixels = np.atleast_3d(np.asarray(image))[:, :: -1 if view.flip else 1]
            np.copyto(result, pixels.transpose(2, 0, 1))
            result /= 255
        yield to_batch(keys, tensor=results)
