"""The jobs for mapInArrow with PyTorch on the GPU. Transfers go through reused pinned memory."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional

from . import data, draws
from .columns import Array, Keys, to_batch
from .numpy_peers import CROP, HOP, MEAN, N_FFT, NEIGHBOURS, PAD, SIDE, STD, Batches, sums_batch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PINNED_BYTES = 32 << 20


@functools.cache
def pinned(use: str) -> Tensor:
    return torch.empty(PINNED_BYTES, dtype=torch.uint8, pin_memory=DEVICE == "cuda")


def staging(use: str, dtype: torch.dtype, shape: tuple[int, ...]) -> Tensor:
    return pinned(use).view(dtype)[: int(np.prod(shape))].view(shape)


def upload(array: Array) -> Tensor:
    host = staging("upload", getattr(torch, array.dtype.name), array.shape)
    np.copyto(host.numpy(), array)
    return host.to(DEVICE, copy=True)


def download(tensor: Tensor, use: str = "download") -> Array:
    return np.asarray(staging(use, tensor.dtype, tuple(tensor.shape)).copy_(tensor).numpy())


@functools.cache
def stored_vectors() -> Tensor:
    return torch.from_numpy(data.stored_vectors()).to(DEVICE)


def augment_arguments(keys: Keys) -> list[Tensor]:
    arrays = [*draws.origins(keys, SIDE + 2 * PAD - CROP), draws.flips(keys)]
    constants = np.array([MEAN, STD], np.float32).reshape(2, 3, 1, 1)
    return [torch.from_numpy(array).to(DEVICE) for array in (*arrays, *constants)]


def augment_images(
    images: Tensor, tops: Tensor, lefts: Tensor, flips: Tensor, mean: Tensor, std: Tensor
) -> Tensor:
    steps = torch.arange(CROP, device=images.device)
    each = torch.arange(len(images), device=images.device)[:, None, None]
    rows = tops[:, None] + steps
    columns = lefts[:, None] + torch.where(flips[:, None], CROP - 1 - steps, steps)
    padded = functional.pad(images, (0, 0, PAD, PAD, PAD, PAD))
    crops = padded[each, rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2)
    return (crops.contiguous() - mean) / std


def augment(batches: Batches) -> Iterator[pa.RecordBatch]:
    for keys, images in batches:
        results = augment_images(upload(images), *augment_arguments(keys))
        yield to_batch(keys, tensor=download(results))


def stats(batches: Batches) -> Iterator[pa.RecordBatch]:
    pixels, sums = 0, torch.zeros((2, SIDE, 3), dtype=torch.float64, device=DEVICE)
    for _, images in batches:
        floats = upload(images).float()
        sums += torch.stack([floats.sum(1), floats.square().sum(1)]).sum(1, dtype=torch.float64)
        pixels += images.size // 3
    yield sums_batch(pixels, download(sums))


def pool(batches: Batches) -> Iterator[pa.RecordBatch]:
    for keys, tokens in batches:
        yield to_batch(keys, tensor=download(functional.normalize(upload(tokens).mean(1))))


def resize(batches: Batches) -> Iterator[pa.RecordBatch]:
    """One upload for the batch. On a GPU, interpolate takes only floats."""
    for keys, images in batches:
        sizes = [image.size for image in images]
        host = staging("upload", torch.uint8, (sum(sizes),))
        np.concatenate([image.ravel() for image in images], out=host.numpy())
        resized = [
            functional.interpolate(
                flat.view(1, *image.shape).permute(0, 3, 1, 2),
                (CROP, CROP),
                mode="bilinear",
                antialias=True,
            )
            for flat, image in zip(torch.split(host.to(DEVICE).float(), sizes), images)
        ]
        results = torch.cat(resized).round().byte().permute(0, 2, 3, 1).contiguous()
        yield to_batch(keys, tensor=download(results))


def search(batches: Batches) -> Iterator[pa.RecordBatch]:
    for keys, queries in batches:
        scores, indices = torch.topk(upload(queries) @ stored_vectors(), NEIGHBOURS)
        yield to_batch(keys, indices=download(indices), scores=download(scores, "scores"))


def spectrogram(batches: Batches) -> Iterator[pa.RecordBatch]:
    window = torch.hann_window(N_FFT, device=DEVICE)
    for keys, clips in batches:
        spectra = torch.stft(upload(clips), N_FFT, HOP, window=window, return_complex=True)
        yield to_batch(keys, tensor=download(spectra.abs().square_()))


def blurred(planes: Tensor, weights: Tensor) -> Tensor:
    """Two depthwise convolutions. `weights` has a row for each entry of axis 1."""
    groups, taps = weights.shape
    padded = functional.pad(planes, (taps // 2,) * 4, "reflect")
    across = functional.conv2d(padded, weights.view(groups, 1, 1, taps), groups=groups)
    return functional.conv2d(across, weights.view(groups, 1, taps, 1), groups=groups)


def gaussians(sigmas: Tensor, radius: int) -> Tensor:
    """A row of weights for each sigma."""
    offsets = torch.arange(-radius, radius + 1, device=sigmas.device)
    return (-0.5 * (offsets / sigmas[:, None]).square()).softmax(1)


@contextmanager
def searching(file: Path, dtype: str) -> Iterator[Callable[[Array], tuple[Array, Array]]]:
    """Frees the GPU afterwards, since the next task may get another worker."""
    held = [torch.from_numpy(np.load(file, "c")).to(DEVICE).to(getattr(torch, dtype))]
    yield lambda queries: nearest(queries, held[0])
    held.clear()
    torch.cuda.empty_cache()


def nearest(queries: Array, stored: Tensor) -> tuple[Array, Array]:
    unit = functional.normalize(upload(queries)).to(stored.dtype)
    best = (unit @ stored.T).topk(NEIGHBOURS)
    return best.indices.cpu().numpy(), best.values.double().cpu().numpy()
