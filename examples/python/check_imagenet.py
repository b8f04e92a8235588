"""Checks what ``examples/run imagenet PHOTOS OUTPUT`` wrote against Pillow and PyTorch.

    python examples/python/check_imagenet.py PHOTOS OUTPUT

It needs no Spark. The crops and flips are drawn again, as docs/random.md describes.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps

SIDE = 224
BATCH_SIZE = 32
LEAST_DEVIATION = 1e-3
MASK = 2**64 - 1


def absorb(state: int, word: int) -> int:
    z = ((state ^ word) + 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK
    return z ^ (z >> 31)


def digest(text: str) -> int:
    data = text.encode()
    state = absorb(0, len(data))
    for start in range(0, len(data), 8):
        state = absorb(state, int.from_bytes(data[start : start + 8], "little"))
    return state


def uniform(function: str, key: str, axis: int) -> float:
    return (absorb(absorb(absorb(digest(function), 0), digest(key)), axis) >> 11) / 2**53


def box(height: int, width: int, key: str) -> tuple[int, int, int, int]:
    """Returns the crop's top, left, height and width."""
    u = [uniform("tensor_random_resized_crop", key, draw) for draw in range(22)]
    low, high = 3 / 4, 4 / 3
    for attempt in range(10):
        area = height * width * (0.08 + (1 - 0.08) * u[2 * attempt])
        aspect = math.exp(math.log(low) + (math.log(high) - math.log(low)) * u[2 * attempt + 1])
        h, w = round(math.sqrt(area / aspect)), round(math.sqrt(area * aspect))
        if 0 < h <= height and 0 < w <= width:
            return int(u[20] * (height - h + 1)), int(u[21] * (width - w + 1)), h, w
    h = round(width / low) if width / height < low else height
    w = round(height * high) if width / height > high else width
    return (height - h) // 2, (width - w) // 2, h, w


def decode(file: Path) -> NDArray[np.uint8]:
    with Image.open(file) as image:
        return np.array(ImageOps.exif_transpose(image).convert("RGB"))


def augment(image: NDArray[np.uint8], key: str) -> NDArray[np.uint8]:
    """Crops, resizes and flips an HWC image into a CHW one."""
    top, left, height, width = box(image.shape[0], image.shape[1], key)
    crop = torch.from_numpy(image[top : top + height, left : left + width]).permute(2, 0, 1)
    resized = torch.nn.functional.interpolate(
        crop[None], (SIDE, SIDE), mode="bilinear", antialias=True
    )[0]
    flips = uniform("tensor_random_flip", key, 1) < 0.5
    return np.asarray(resized.flip(-1).numpy() if flips else resized.numpy())


def statistics(files: list[Path]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns each channel's mean and deviation, from how often each level occurs."""
    counts = np.zeros((3, 256))
    for file in files:
        counts += [np.bincount(band, minlength=256) for band in decode(file).reshape(-1, 3).T]
    shares = counts / counts.sum(axis=1, keepdims=True)
    levels = np.arange(256.0)
    mean = shares @ levels
    return mean, np.sqrt((shares * (levels - mean[:, None]) ** 2).sum(axis=1))


def value(cell: Any) -> Any:
    """Returns an Arrow cell as a NumPy array if it is a tensor, else as a Python value."""
    if isinstance(cell.type, pa.FixedShapeTensorType):
        return cell.to_numpy()
    if isinstance(cell, pa.ExtensionScalar):
        cell = cell.value
    if isinstance(cell, pa.StructScalar):
        return cell["data"].values.to_numpy().reshape(cell["shape"].as_py())
    return cell.as_py()


def rows(folder: Path) -> Iterator[dict[str, Any]]:
    for file in sorted(folder.glob("*.arrow")):
        table = pa.ipc.open_file(pa.memory_map(str(file))).read_all()
        for row in range(len(table)):
            yield {name: value(table[name][row]) for name in table.column_names}


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks the imagenet example's output.")
    parser.add_argument("photos", type=Path, help="the folder of label=NAME folders")
    parser.add_argument("output", type=Path, help="the folder that the example wrote")
    options = parser.parse_args()

    files = sorted(options.photos.glob("label=*/[!._]*"))
    names = {file.parent.name.removeprefix("label=") for file in files}
    # Spark reads labels as numbers if all of them are.
    classes = sorted(names, key=int) if all(map(str.isdecimal, names)) else sorted(names)
    mean, std = statistics(files)
    (written,) = rows(options.output / "statistics")
    np.testing.assert_equal(written["photos"], len(files))
    np.testing.assert_allclose(written["mean"], mean, rtol=1e-9)
    np.testing.assert_allclose(written["std"], std, rtol=1e-9, atol=1e-9)

    divisor = np.maximum(std, LEAST_DEVIATION)
    seen: list[Path] = []
    for batch in rows(options.output / "batches"):
        size = min(BATCH_SIZE, len(files) - BATCH_SIZE * batch["batch"])
        keys = batch["files"]
        photos = [options.photos / key for key in keys]
        labels = [classes.index(photo.parent.name.removeprefix("label=")) for photo in photos]
        crops = np.stack([augment(decode(p), key) for p, key in zip(photos, keys, strict=True)])
        images = (crops - mean[:, None, None]) / divisor[:, None, None]
        np.testing.assert_equal(len(keys), size)
        np.testing.assert_array_equal(batch["labels"], np.array(labels, np.int64), strict=True)
        np.testing.assert_allclose(
            batch["images"], images.astype(np.float32), atol=1e-4, strict=True
        )
        seen += photos
    np.testing.assert_equal(sorted(seen), files)
    print(f"{len(files)} images, their labels and their statistics agree with Pillow and PyTorch")


if __name__ == "__main__":
    main()
