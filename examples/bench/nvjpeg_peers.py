"""The photo jobs for mapInArrow with nvJPEG and PyTorch, and nvJPEG alone on some folders."""

import functools
import json
import statistics
import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.io import decode_jpeg

from . import draws
from .columns import to_batch
from .numpy_peers import CROP, MEAN, STD
from .photo_peers import resized_and_cropped
from .torch_peers import DEVICE, blurred, download, gaussians, upload

warnings.filterwarnings("ignore", "The given buffer is not writable")


@functools.cache
def loaded(model: Path) -> Any:
    module = torch.load(model.with_suffix(".pt"), weights_only=False)
    return module.to(DEVICE, memory_format=torch.channels_last)


def crop(image: Tensor, dtype: torch.dtype) -> Tensor:
    """On a GPU, interpolate takes only floats."""
    height, width, top, left = resized_and_cropped(*image.shape[1:])
    floats = image[None].to(dtype)
    resized = functional.interpolate(floats, (height, width), mode="bilinear", antialias=True)
    return resized[0, :, top : top + CROP, left : left + CROP]


def run(model: Path | None, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    torch.set_num_threads(1)
    dtype = torch.float16 if model else torch.float32
    mean, std = torch.tensor([MEAN, STD], dtype=dtype, device=DEVICE).view(2, 3, 1, 1)
    for batch in batches:
        files = [torch.frombuffer(each, dtype=torch.uint8) for each in batch["jpeg"].to_pylist()]
        with torch.inference_mode():
            images = torch.stack([crop(each, dtype) for each in decode_jpeg(files, device=DEVICE)])
            results = (images - mean) / std
            if model:
                results = loaded(model)(results.contiguous(memory_format=torch.channels_last))
        yield to_batch(batch["index"].to_numpy(), tensor=download(results))


def resized_crop(image: Tensor, view: draws.View) -> Tensor:
    left, top, right, bottom = draws.box(image.shape[1], image.shape[2], view.box_draws)
    floats = image[None, :, top:bottom, left:right].float()
    return functional.interpolate(floats, (CROP, CROP), mode="bilinear", antialias=True)


def grey(images: Tensor) -> Tensor:
    red, green, blue = images.chunk(3, dim=1)
    return (red * 0.2989).add_(green, alpha=0.587).add_(blue, alpha=0.114)


def turned(images: Tensor, turns: Tensor) -> Tensor:
    """torchvision's adjust_hue, in fewer passes and with a factor for each image."""
    red, green, blue = images.chunk(3, dim=1)
    least, most = images.aminmax(dim=1, keepdim=True)
    chroma = most - least
    others = torch.where(
        most == green, (blue - red).add_(chroma, alpha=2), (red - green).add_(chroma, alpha=4)
    )
    sixths = torch.where(most == red, green - blue, others).div_(chroma.clamp(min=1e-9))
    lags = torch.arange(6, 0, -2, device=images.device).view(3, 1, 1)
    shares = (sixths + (6 * turns + lags)).remainder_(6).sub_(3).abs_().sub_(1).clamp_(0, 1)
    return torch.addcmul(least, chroma, shares)


def augmented(images: Tensor, settings: Tensor, blurs: int) -> Tensor:
    """Each image has a row of `settings`. The first `blurs` images are blurred."""
    brightness, contrast, saturation, hue, flip, to_grey, sigma = settings.T[..., None, None, None]
    images = torch.where(flip > 0, images.flip(3), images).mul_(brightness / 255).clamp_(max=1)
    images = grey(images).mean((2, 3), keepdim=True).lerp(images, contrast).clamp_(0, 1)
    images = turned(grey(images).lerp(images, saturation).clamp_(0, 1), hue)
    images.lerp_(grey(images), to_grey)
    if blurs:
        weights = gaussians(sigma[:blurs, 0, 0].expand(-1, 3).flatten(), draws.TAPS // 2)
        planes = images[:blurs].reshape(1, -1, CROP, CROP)
        images[:blurs] = blurred(planes, weights).reshape(blurs, 3, CROP, CROP)
    return images


def simclr(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """All but the crop works on a whole batch, whose draws go up in one copy."""
    torch.set_num_threads(1)
    for batch in batches:
        keys, jpegs = batch["index"].to_numpy(), batch["jpeg"].to_pylist()
        drawn = draws.views(keys)
        order = np.argsort([view.sigma is None for view in drawn])
        views = [drawn[row] for row in order]
        rows = [[*(v.jitter or (1, 1, 1, 0)), v.flip, v.grey, v.sigma or 0] for v in views]
        settings = upload(np.array(rows, np.float32))
        files = [torch.frombuffer(jpegs[row], dtype=torch.uint8) for row in order]
        with torch.inference_mode():
            images = torch.cat(list(map(resized_crop, decode_jpeg(files, device=DEVICE), views)))
            results = augmented(images, settings, sum(view.sigma is not None for view in views))
        yield to_batch(keys[order], tensor=download(results))


def images_per_second(folder: Path) -> float:
    files = [torch.frombuffer(each.read_bytes(), dtype=torch.uint8) for each in folder.iterdir()]
    seconds = []
    for _ in range(7):
        start = time.perf_counter()
        decode_jpeg(files, device=DEVICE)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return len(files) / statistics.median(seconds)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(json.dumps({"nvJPEG": round(images_per_second(Path(name)), 1)}), flush=True)
