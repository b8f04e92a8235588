"""SimCLR's augmentation, from JPEGs in Parquet to float32 CHW."""

import functools
import io
from contextlib import closing

import numpy as np
import torch
from PIL import Image
from pyspark.sql import DataFrame
from sparktensor import transforms
from torchvision.transforms import functional

from . import data, draws, photo_data, photos, udfs
from .columns import Array
from .imagenet import DECODED, FORM
from .numpy_peers import CROP
from .runner import Expected, Runner
from .sections import on_device

PIPELINE = transforms.Compose(
    [
        transforms.RandomResizedCrop(CROP),
        transforms.RandomHorizontalFlip(),
        transforms.RandomApply([transforms.ColorJitter(*draws.JITTER)], draws.JITTER_P),
        transforms.RandomGrayscale(draws.GREY_P),
        transforms.RandomApply([transforms.GaussianBlur(draws.TAPS, draws.SIGMAS)], draws.BLUR_P),
        transforms.ToTensor(),
    ]
)
# An image's mean difference, in levels of 255. The jitter multiplies a decoder's or a resizer's
# error by up to six. Pillow also holds hues in bytes, and nvJPEG's chroma is another.
LEVELS = {"ours": 0.5, "Pillow": 2, "nvJPEG": 8}
# The two on the GPU get all the rows, even after a slow trial.
LONGEST_RUNS = {"ours": 30.0, "Pillow": photos.LONGEST_RUN, "nvJPEG": 30.0}


def query(rows: DataFrame) -> DataFrame:
    images = rows.selectExpr("index", f"{DECODED} AS image")
    return images.select("index", PIPELINE("image", key="index").alias("tensor"))


def reference(file: Array, view: draws.View) -> Array:
    """Pillow's pixels through torchvision's functions."""
    with Image.open(io.BytesIO(file.tobytes())) as photo:
        crop = photo.crop(draws.box(photo.height, photo.width, view.box_draws))
    image = functional.resize(functional.pil_to_tensor(crop), [CROP, CROP])
    if view.flip:
        image = functional.hflip(image)
    for step, factor in zip(("brightness", "contrast", "saturation", "hue"), view.jitter or ()):
        image = getattr(functional, f"adjust_{step}")(image, factor)
    if view.grey:
        image = functional.rgb_to_grayscale(image, 3)
    if view.sigma:
        image = functional.gaussian_blur(image, draws.TAPS, view.sigma)
    return np.asarray(functional.convert_image_dtype(image, torch.float32).numpy())


def run(runner: Runner) -> None:
    options, files = runner.options, photo_data.photos()
    sample = {"tensor": list(map(reference, files, draws.views(np.arange(data.SAMPLE_ROWS))))}
    ways = {"ours": on_device(runner, "transforms", query, options.device, FORM, "parquet")}
    for library, rows in (("nvJPEG", 48), ("Pillow", 8)) if options.peers else ():
        ways[library] = photos.udf(runner, library, functools.partial(udfs.simclr, library), rows)
    with closing(runner.data_set(files, [FORM], options.gb * photos.PHOTOS_FOR_A_GB)) as inputs:
        for name, way in ways.items():
            expected = Expected(sample, LEVELS[name] / 255, on_average=True)
            runner.measure(f"simclr/{name}", [way], inputs, expected, LONGEST_RUNS[name])
