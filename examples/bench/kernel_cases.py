"""The kernels that are timed with their data already on the device."""

import math
from collections.abc import Collection
from dataclasses import dataclass

IMAGE = (3, 224, 224)
AWKWARD = ((499, 499, 1), (256, 256, 3), (61, 251, 13), (101, 1009), (3,))
SWEEP_ELEMENTS = 64 << 20
MOST_ROWS = 1 << 22
LANES = {"cumsum along": "cumsum", "median over": "median", "top 100 along": "topk"}
COLUMNS = 12
VECTORS = 4096
FFT_LENGTHS = (400, 1009, 1024, 16_000)


@dataclass(frozen=True)
class Case:
    key: str
    operation: str
    axes: tuple[int, ...]
    rows: int
    shape: tuple[int, ...]

    @property
    def section(self) -> str:
        return self.key.split("/")[0]

    @property
    def on_gpu(self) -> bool:
        return not self.section.startswith("no-gpu")

    def argument(self) -> str:
        """As KernelBenchmark takes it."""
        axes, shape = (",".join(map(str, numbers)) for numbers in (self.axes, self.shape))
        return f"{self.operation}:{axes}:{self.rows}:{shape}"


def table(scale: float) -> list[Case]:
    rows = math.ceil(1024 * scale)
    return [
        Case("kernels/copy (add 1)", "add", (), rows, IMAGE),
        Case("kernels/sum over H, W", "sum", (1, 2), rows, IMAGE),
        Case("kernels/sum over C", "sum", (0,), rows, IMAGE),
        Case("kernels/variance over H, W", "var", (1, 2), rows, IMAGE),
        Case("kernels/argmax over W", "argmax", (2,), rows, IMAGE),
        Case("kernels/pad by 4", "pad", (), rows, IMAGE),
        Case("kernels/flip W", "flip", (2,), rows, IMAGE),
        Case("kernels/transpose H, W", "transpose", (0, 2, 1), rows, IMAGE),
        Case("kernels/augment", "augment", (), rows, (256, 256, 3)),
    ]


def sweep(section: str, scale: float) -> list[Case]:
    """Each primitive on each awkward shape."""
    cases = []
    for shape in (*AWKWARD, (math.ceil(521 * scale), 523, 521)):
        rows = max(1, int(min(MOST_ROWS, SWEEP_ELEMENTS // math.prod(shape)) * scale))
        axes = tuple(range(len(shape)))
        operations = [(f"sum over axis {axis}", "sum", (axis,)) for axis in axes]
        operations += [
            (f"{name} axis {axis}", operation, (axis,))
            for name, operation in LANES.items()
            for axis in {0, axes[-1]}
            if shape[axis] > 1
        ]
        others: list[tuple[str, str, tuple[int, ...]]] = [
            ("flip axis 0", "flip", (0,)),
            ("bincount", "bincount", ()),
            (f"product with {COLUMNS} columns", "matmul", ()),
        ]
        if len(shape) > 1:
            others += [("sum of all", "sum", axes), ("transpose", "transpose", axes[::-1])]
        name = f"{section}/{rows:,} of {'x'.join(map(str, shape))}"
        cases += [
            Case(f"{name}, {what}", operation, along, rows, shape)
            for what, operation, along in (*operations, *others)
            if operation != "matmul" or shape[-1] * 4 >= COLUMNS
        ]
    return cases


def heavy(scale: float) -> list[Case]:
    """Long rows, and products with a constant of VECTORS vectors."""
    queries = math.ceil(16_384 * scale)
    return [
        Case("heavy/median of a 4K image", "median", (0,), 1, (2160 * 3840 * 3,)),
        Case("heavy/top 1,000 of 10 million", "top1000", (0,), 1, (10_000_000,)),
        Case("heavy/cumsum of 25 million", "cumsum", (0,), 1, (25_000_000,)),
        Case("heavy/product in float16", "halves", (), queries, (768,)),
        Case("heavy/top 10 of a product in float32", "search", (), queries, (768,)),
        Case("heavy/cosines in float32", "cosine", (), queries, (768,)),
    ]


def filters(scale: float) -> list[Case]:
    rows, image = math.ceil(512 * scale), (224, 224, 3)
    return [
        Case("filters/blur", "blur", (), rows, image),
        Case("filters/rotation", "rotate", (), rows, image),
        *(
            Case(f"filters/rfft of {length:,}", "rfft", (), rows, (65_536 // length, length))
            for length in FFT_LENGTHS
        ),
    ]


def chosen(sections: Collection[str], gb: float) -> list[Case]:
    """The sizes shrink with --gb below its default."""
    scale = min(1, gb / 10)
    cases = table(scale) + heavy(scale) + filters(scale)
    cases += sweep("sweep", scale) + sweep("no-gpu-sweep", scale / 2)
    return [case for case in cases if case.section in sections]
