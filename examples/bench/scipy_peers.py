"""The filters and spectra as a careful user would write them for mapInArrow, with SciPy.

They take an image or a clip at a time where that keeps it in cache.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from . import data
from .columns import to_batch
from .numpy_peers import DEGREES, HOP, N_FFT, PRIME, SIDE, SIGMA, Batches, with_results

IMAGE = (SIDE, SIDE, 3)


def blur(batches: Batches) -> Iterator[pa.RecordBatch]:
    """Into bytes, SciPy would truncate after each axis."""
    floats = np.empty(IMAGE, np.float32)
    for keys, images, results in with_results(batches, IMAGE, "uint8"):
        for image, result in zip(images, results):
            ndimage.gaussian_filter(image, SIGMA, output=floats, axes=(0, 1))
            np.rint(floats, out=result, casting="unsafe")
        yield to_batch(keys, tensor=results)


def correlation(batches: Batches) -> Iterator[pa.RecordBatch]:
    for keys, images, results in with_results(batches, IMAGE, "float32"):
        for image, result in zip(images, results):
            ndimage.correlate(image, data.weights()[..., None], result)
        yield to_batch(keys, tensor=results)


def rotation(batches: Batches) -> Iterator[pa.RecordBatch]:
    """A border of zeros gives the results of the mode grid-constant, and is faster."""
    padded = np.zeros((SIDE + 2, SIDE + 2, 3), np.uint8)
    for keys, images, results in with_results(batches, IMAGE, "uint8"):
        for image, result in zip(images, results):
            padded[1:-1, 1:-1] = image
            result[:] = ndimage.rotate(padded, DEGREES, reshape=False, order=1)[1:-1, 1:-1]
        yield to_batch(keys, tensor=results)


def rfft(batches: Batches, n: int | None = None) -> Iterator[pa.RecordBatch]:
    for keys, clips in batches:
        yield to_batch(keys, tensor=fft.rfft(clips, n).view(np.float32).reshape(len(keys), -1, 2))


def prime_rfft(batches: Batches) -> Iterator[pa.RecordBatch]:
    return rfft(batches, PRIME)


def spectrogram(batches: Batches) -> Iterator[pa.RecordBatch]:
    """This is faster than scipy.signal's functions."""
    window = np.hanning(N_FFT + 1)[:-1].astype(np.float32)
    shape = (N_FFT // 2 + 1, data.CLIP // HOP + 1)
    for keys, clips, results in with_results(batches, shape, "float32"):
        padded = np.pad(clips, ((0, 0), (N_FFT // 2, N_FFT // 2)), "reflect")
        for frames, result in zip(sliding_window_view(padded, N_FFT, 1)[:, ::HOP], results):
            np.square(np.abs(fft.rfft(frames * window)).T, out=result)
        yield to_batch(keys, tensor=results)
