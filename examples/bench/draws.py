"""The seeded draws of docs/random.md in NumPy, so that the peers crop and flip as we do."""

import numpy as np

from .columns import Array, Keys


def absorb(state: Array, word: Array | int) -> Array:
    z = (state ^ word) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> 31), np.uint64)


def uniform(function: str, keys: Keys, count: int) -> Array:
    """The function's draws 0 to count - 1, with seed 0; a column for each key."""
    name = function.encode()
    state = absorb(np.zeros(1, np.uint64), len(name))
    for start in range(0, len(name), 8):
        state = absorb(state, int.from_bytes(name[start : start + 8], "little"))
    state = absorb(absorb(state, 0), keys.astype(np.uint64))
    return np.asarray((absorb(state, np.arange(count, dtype=np.uint64)[:, None]) >> 11) / 2**53)


def origins(keys: Keys, margin: int) -> Array:
    """The tops and the lefts of tensor_random_crop."""
    return (uniform("tensor_random_crop", keys, 2) * (margin + 1)).astype(np.int64)


def flips(keys: Keys) -> Array:
    return np.asarray(uniform("tensor_random_flip", keys, 2)[1] < 0.5)


def box(height: int, width: int, draws: list[float]) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of tensor_random_resized_crop, from its 22 draws."""
    low, high = 3 / 4, 4 / 3
    for attempt in range(10):
        area = height * width * (0.08 + (1 - 0.08) * draws[2 * attempt])
        aspect = low * (high / low) ** draws[2 * attempt + 1]
        rows, columns = round((area / aspect) ** 0.5), round((area * aspect) ** 0.5)
        if 0 < rows <= height and 0 < columns <= width:
            top, left = int(draws[20] * (height - rows + 1)), int(draws[21] * (width - columns + 1))
            return left, top, left + columns, top + rows
    rows = round(width / low) if width / height < low else height
    columns = round(height * high) if width / height > high else width
    top, left = (height - rows) // 2, (width - columns) // 2
    return left, top, left + columns, top + rows
