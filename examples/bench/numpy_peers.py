"""The jobs as a careful user would write them for mapInArrow, with NumPy and Pillow.

Each turns batches of keys and tensors into record batches. Spark has sent a batch before it asks
for the next, so results lie in reused arrays.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image

from . import data, draws
from .columns import Array, Keys, to_batch

Batches = Iterable[tuple[Keys, Any]]
Peer = Callable[[Batches], Iterator[pa.RecordBatch]]

SIDE, PAD, CROP = 256, 4, 224
MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)
NEIGHBOURS = 10
N_FFT, HOP = 400, 160
PRIME = 15_991
SIGMA, DEGREES = 2, 30
CHANNEL_MEAN, CHANNEL_STD = np.array([MEAN, STD], np.float32).reshape(2, 3, 1, 1)


def with_results(
    batches: Batches, shape: tuple[int, ...], dtype: str
) -> Iterator[tuple[Keys, Any, Array]]:
    results = np.empty((0, *shape), dtype)
    for keys, tensors in batches:
        if len(results) < len(keys):
            results = np.empty((len(keys), *shape), dtype)
        yield keys, tensors, results[: len(keys)]


def normalize(image: Array, flip: bool, result: Array) -> None:
    np.copyto(result, image[:, :: -1 if flip else 1].transpose(2, 0, 1))
    result -= CHANNEL_MEAN
    result /= CHANNEL_STD


def augment(batches: Batches) -> Iterator[pa.RecordBatch]:
    """An image at a time, so that it stays in cache."""
    padded = np.zeros((SIDE + 2 * PAD, SIDE + 2 * PAD, 3), np.uint8)
    for keys, images, results in with_results(batches, (3, CROP, CROP), "float32"):
        tops, lefts = draws.origins(keys, len(padded) - CROP)
        for image, top, left, flip, result in zip(images, tops, lefts, draws.flips(keys), results):
            padded[PAD:-PAD, PAD:-PAD] = image
            normalize(padded[top : top + CROP, left : left + CROP], flip, result)
        yield to_batch(keys, tensor=results)


def sums_batch(pixels: int, sums: Array) -> pa.RecordBatch:
    """From the sums of the values and of their squares, with the channels innermost."""
    total, squares = sums.reshape(2, -1, 3).sum(axis=1).tolist()
    return pa.record_batch({"pixels": [pixels], "total": [total], "squares": [squares]})


def stats(batches: Batches) -> Iterator[pa.RecordBatch]:
    """BLAS sums each image's columns; 256 squares of bytes are exact in float32."""
    ones, floats = np.ones(SIDE, np.float32), np.empty((SIDE, SIDE * 3), np.float32)
    pixels, sums = 0, np.zeros((2, SIDE * 3))
    for _, images in batches:
        for image in images:
            np.copyto(floats, image.reshape(floats.shape))
            sums[0] += ones @ floats
            sums[1] += np.einsum("ij,ij->j", floats, floats)
        pixels += images.size // 3
    yield sums_batch(pixels, sums)


def pool(batches: Batches) -> Iterator[pa.RecordBatch]:
    """BLAS takes the mean faster than numpy.mean does."""
    for keys, tokens in batches:
        means = np.full(tokens.shape[1], 1 / tokens.shape[1], np.float32) @ tokens
        yield to_batch(keys, tensor=means / np.linalg.norm(means, axis=1, keepdims=True))


def resize(batches: Batches) -> Iterator[pa.RecordBatch]:
    for keys, images, results in with_results(batches, (CROP, CROP, 3), "uint8"):
        for image, result in zip(images, results):
            result[:] = Image.fromarray(image).resize((CROP, CROP), Image.Resampling.BILINEAR)
        yield to_batch(keys, tensor=results)


def search(batches: Batches) -> Iterator[pa.RecordBatch]:
    stored = data.stored_vectors()
    for keys, queries, scores in with_results(batches, stored.shape[1:], "float32"):
        np.matmul(queries, stored, out=scores)
        best = np.argpartition(scores, -NEIGHBOURS, axis=1)[:, -NEIGHBOURS:]
        order = np.argsort(-np.take_along_axis(scores, best, 1), axis=1)
        best = np.take_along_axis(best, order, 1)
        yield to_batch(keys, indices=best, scores=np.take_along_axis(scores, best, 1))


def imagenet(batches: Batches) -> Iterator[pa.RecordBatch]:
    for keys, files, results in with_results(batches, (3, CROP, CROP), "float32"):
        boxes = draws.uniform("tensor_random_resized_crop", keys, 22).T.tolist()
        for file, box, flip, result in zip(files, boxes, draws.flips(keys), results):
            with Image.open(io.BytesIO(file)) as image:
                crop = image.crop(draws.box(image.height, image.width, box))
            resized = crop.resize((CROP, CROP), Image.Resampling.BILINEAR)
            normalize(np.asarray(resized), flip, result)
        yield to_batch(keys, tensor=results)
