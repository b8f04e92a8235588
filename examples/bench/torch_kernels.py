"""Times PyTorch's kernels: `python -m bench.torch_kernels GB SECTION...`.

It compiles, prints a line, and waits for one before it times anything. Then it prints a line of
JSON for each measurement.
"""

import functools
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import kernel_cases
from .kernel_cases import Case
from .numpy_peers import DEGREES, SIGMA
from .torch_peers import DEVICE, augment_arguments, augment_images, blurred, gaussians

Kernel = Callable[..., Tensor]
LAUNCHES = 10
BINS = 4


def bincount(rows: Tensor) -> Tensor:
    """PyTorch counts over a whole tensor, so each row gets bins of its own."""
    first = BINS * torch.arange(len(rows), device=rows.device)[:, None]
    return ((rows.flatten(1) * BINS).int() + first).flatten().bincount(minlength=BINS * len(rows))


def median(rows: Tensor, axis: int) -> Tensor:
    """Along an axis, PyTorch gives each lane only one block of threads."""
    return rows.median() if rows.numel() == rows.shape[axis] else rows.median(axis).values


def rotation(rows: int, side: int) -> Tensor:
    """The grid of grid_sample, which all images share."""
    cos, sin = math.cos(math.radians(DEGREES)), math.sin(math.radians(DEGREES))
    matrix = torch.tensor([[[cos, -sin, 0], [sin, cos, 0]]], device=DEVICE)
    grid = torch.nn.functional.affine_grid(matrix, [1, 1, side, side], align_corners=False)
    return grid.expand(rows, -1, -1, -1)


def eager(case: Case) -> Kernel:
    axes = [axis + 1 for axis in case.axes]
    kernels: dict[str, Kernel] = {
        "halves": lambda rows, vectors: rows @ vectors.T,
        "search": lambda rows, vectors: (rows @ vectors.T).topk(10).values,
        "cosine": lambda rows, vectors: torch.nn.functional.normalize(rows) @ vectors.T,
        "top1000": lambda rows: rows.topk(1000).values,
        "add": lambda rows: rows + 1,
        "sum": lambda rows: rows.sum(axes),
        "var": lambda rows: rows.var(axes, correction=0),
        "argmax": lambda rows: rows.argmax(axes[0]),
        "pad": lambda rows: torch.nn.functional.pad(rows, (4, 4, 4, 4)),
        "flip": lambda rows: rows.flip(axes),
        "transpose": lambda rows: rows.permute(0, *axes).contiguous(),
        "augment": augment_images,
        "cumsum": lambda rows: rows.cumsum(axes[0]),
        "median": lambda rows: median(rows, axes[0]),
        "topk": lambda rows: rows.topk(min(100, rows.shape[axes[0]]), axes[0]).values,
        "bincount": bincount,
        "blur": blurred,
        "rotate": functools.partial(torch.nn.functional.grid_sample, align_corners=False),
        "rfft": torch.fft.rfft,
        "matmul": lambda rows: rows @ rows.new_ones(rows.shape[-1], kernel_cases.COLUMNS),
    }
    return kernels[case.operation]


def arguments(case: Case) -> list[Tensor]:
    shape = (case.rows, *case.shape)
    if case.operation in ("halves", "search", "cosine"):
        dtype = torch.float16 if case.operation == "halves" else torch.float32
        shapes = shape, (kernel_cases.VECTORS, *case.shape)
        return [torch.randn(each, dtype=dtype, device=DEVICE) for each in shapes]
    if case.operation in ("blur", "rotate"):
        height, width, bands = case.shape
        planes = torch.rand((case.rows, bands, height, width), device=DEVICE)
        if case.operation == "rotate":
            return [planes, rotation(case.rows, width)]
        return [planes, gaussians(planes.new_full((bands,), SIGMA), 4 * SIGMA)]
    if case.operation != "augment":
        return [torch.rand(shape, device=DEVICE if case.on_gpu else "cpu")]
    images = torch.randint(256, shape, dtype=torch.uint8, device=DEVICE)
    return [images, *augment_arguments(np.arange(case.rows))]


def seconds(launch: Callable[[], Tensor], on_gpu: bool = True) -> float:
    """Launches follow each other without a wait, which hides Python's share."""
    if DEVICE != "cuda" or not on_gpu:
        began = time.perf_counter()
        launch()
        return time.perf_counter() - began
    cuda: Any = torch.cuda
    start, end = (cuda.Event(enable_timing=True) for _ in range(2))
    launch()
    start.record()
    for _ in range(LAUNCHES):
        launch()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000 / LAUNCHES


def measure(case: Case, kernel: Kernel) -> dict[str, object]:
    inputs = arguments(case)
    launch = functools.partial(kernel, *inputs)
    return {
        "bytes": inputs[0].nbytes + launch().nbytes,
        "seconds": statistics.median(seconds(launch, case.on_gpu) for _ in range(5)),
        "device": torch.cuda.get_device_name() if inputs[0].is_cuda else "CPU",
        "way": f"PyTorch {torch.__version__}",
    }


def link() -> dict[str, object]:
    """What a plain copy of pinned memory reaches on this host."""
    host = torch.empty(1 << 28, dtype=torch.uint8, pin_memory=True)
    device = torch.empty_like(host, device=DEVICE)
    copies = {
        "upload_gbps": lambda: device.copy_(host, non_blocking=True),
        "download_gbps": lambda: host.copy_(device, non_blocking=True),
    }
    return {way: round(host.nbytes / seconds(copy) / 1e9, 2) for way, copy in copies.items()}


def main() -> None:
    torch.set_num_threads(1)
    cases = kernel_cases.chosen(sys.argv[2:], float(sys.argv[1]))
    kernels = {(case, "eager"): eager(case) for case in cases}
    failures = {}
    for case in cases:
        if case.key.startswith("kernels/"):
            kernels[case, "compiled"] = compiled = torch.compile(eager(case), dynamic=False)
            try:
                compiled(*arguments(case))
            except Exception as error:
                failures[case, "compiled"] = repr(error)[:300]
    print("compiled", flush=True)
    sys.stdin.readline()
    for (case, mode), kernel in kernels.items():
        entry: dict[str, object]
        try:
            failure = failures.get((case, mode))
            entry = {"error": failure} if failure else measure(case, kernel)
        except Exception as error:
            entry = {"error": repr(error)[:300]}
        print(json.dumps({"key": f"{case.key}/{mode}"} | entry), flush=True)
    if "link" in sys.argv[2:] and DEVICE == "cuda":
        print(json.dumps({"key": "pinned"} | link()), flush=True)


if __name__ == "__main__":
    main()
