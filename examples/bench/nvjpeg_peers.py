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

import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.io import decode_jpeg

from .columns import to_batch
from .numpy_peers import CROP, MEAN, STD
from .photo_peers import resized_and_cropped
from .torch_peers import DEVICE, download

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
