"""The kernels that are timed with their data already on the device."""

import math
from collections.abc import Collection
from dataclasses import dataclass

IMAGE = (3, 224, 224)
AWKWARD = ((499, 499, 1), (256, 256, 3), (61, 251, 13), (101, 1009), (3,))
SWEEP_ELEMENTS = 64 << 20
MOST_ROWS = 1 << 22


@dataclass(frozen=True)
class Case:
    key: str
    operation: str
    axes: tuple[int, ...]
    rows: int
    shape: tuple[int, ...]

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


def sweep(scale: float) -> list[Case]:
    cases = []
    for shape in (*AWKWARD, (math.ceil(521 * scale), 523, 521)):
        rows = max(1, int(min(MOST_ROWS, SWEEP_ELEMENTS // math.prod(shape)) * scale))
        name, axes = f"sweep/{rows:,} of {'x'.join(map(str, shape))}", tuple(range(len(shape)))
        cases += [
            Case(f"{name}, sum over axis {axis}", "sum", (axis,), rows, shape) for axis in axes
        ]
        cases.append(Case(f"{name}, flip axis 0", "flip", (0,), rows, shape))
        if len(shape) > 1:
            cases.append(Case(f"{name}, sum of all", "sum", axes, rows, shape))
            cases.append(Case(f"{name}, transpose", "transpose", axes[::-1], rows, shape))
    return cases


def chosen(sections: Collection[str], gb: float) -> list[Case]:
    """The sizes shrink with --gb below its default."""
    scale = min(1, gb / 10)
    return [case for case in table(scale) + sweep(scale) if case.key.split("/")[0] in sections]
