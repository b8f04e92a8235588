"""JPEGs with the detail of real photos: mosaics of the photographs that scikit-image ships."""

import functools
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

from .columns import Array

TILE_WIDTH, TILE_HEIGHT = 500, 430


@functools.cache
def originals() -> Sequence[Image.Image]:
    from skimage import data

    pictures = (data.astronaut(), data.chelsea(), data.coffee(), data.rocket())
    return [Image.fromarray(each) for each in pictures]


def jpeg(seed: int, width: int, height: int, quality: int) -> Array:
    """Each tile is another cut of a photograph, and each picture has a sensor's grain."""
    random = np.random.default_rng(seed)
    picture = Image.new("RGB", (width, height))
    for top in range(0, height, TILE_HEIGHT):
        for left in range(0, width, TILE_WIDTH):
            source = originals()[int(random.integers(len(originals())))]
            x, y = random.integers(0, 60, 2).tolist()
            tile = source.resize((TILE_WIDTH, TILE_HEIGHT), box=(x, y, *source.size))
            picture.paste(tile, (left, top))
    pixels = np.asarray(picture) + 3 * random.standard_normal((height, width, 1), np.float32)
    file = io.BytesIO()
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.frombuffer(file.getvalue(), np.uint8)


def jpegs(sizes: Sequence[Sequence[int]], quality: int) -> Sequence[Array]:
    originals()
    with ThreadPoolExecutor() as threads:
        made = [threads.submit(jpeg, seed, w, h, quality) for seed, (w, h) in enumerate(sizes)]
    return [each.result() for each in made]


@functools.cache
def photos() -> Sequence[Array]:
    """About 500x375, and nearly each of its own size."""
    return jpegs(np.random.default_rng(8).integers((470, 350), (531, 401), (256, 2)).tolist(), 95)
