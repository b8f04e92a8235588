"""The seeded draws of docs/random.md in NumPy, so that the peers crop and flip as we do."""

import hashlib
from dataclasses import dataclass

import numpy as np

from .columns import Array, Keys

JITTER = (0.8, 0.8, 0.8, 0.2)
JITTER_P, GREY_P, BLUR_P = 0.8, 0.2, 0.5
TAPS, SIGMAS = 23, (0.1, 2.0)


def absorb(state: Array, word: Array | int) -> Array:
    z = (state ^ word) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> 31), np.uint64)


def uniform(function: str, keys: Keys, count: int, seed: int = 0) -> Array:
    """The function's draws 0 to count - 1; a column for each key."""
    name = function.encode()
    state = absorb(np.zeros(1, np.uint64), len(name))
    for start in range(0, len(name), 8):
        state = absorb(state, int.from_bytes(name[start : start + 8], "little"))
    state = absorb(absorb(state, seed), keys.astype(np.uint64))
    return np.asarray((absorb(state, np.arange(count, dtype=np.uint64)[:, None]) >> 11) / 2**53)


def origins(keys: Keys, margin: int) -> Array:
    """The tops and the lefts of tensor_random_crop."""
    return (uniform("tensor_random_crop", keys, 2) * (margin + 1)).astype(np.int64)


def flips(keys: Keys, seed: int = 0) -> Array:
    return np.asarray(uniform("tensor_random_flip", keys, 2, seed)[1] < 0.5)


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


def seed_of(transform: str) -> int:
    """The seed that sparktensor.transforms gives a pipeline's first step of this name."""
    return int.from_bytes(hashlib.sha256(f"{transform} 1".encode()).digest()[:8], "little")


@dataclass(frozen=True)
class View:
    """What SimCLR's augmentation does to one image."""

    box_draws: list[float]
    flip: bool
    jitter: list[float] | None
    """The factors of brightness, contrast, saturation and hue."""
    grey: bool
    sigma: float | None


def views(keys: Keys) -> list[View]:
    def one(transform: str) -> Array:
        return uniform("tensor_random_uniform", keys, 1, seed_of(transform)).ravel()

    boxes = uniform("tensor_random_resized_crop", keys, 22, seed_of("RandomResizedCrop")).T
    shares = uniform("tensor_random_color_jitter", keys, 4, seed_of("ColorJitter")).T
    factors = np.array([1, 1, 1, 0]) + (2 * shares - 1) * JITTER
    sigmas = SIGMAS[0] + (SIGMAS[1] - SIGMAS[0]) * one("GaussianBlur")
    jitters = one("RandomApply(ColorJitter)") < JITTER_P
    blurs = one("RandomApply(GaussianBlur)") < BLUR_P
    return list(
        map(
            View,
            boxes.tolist(),
            flips(keys, seed_of("RandomHorizontalFlip")).tolist(),
            [each if chosen else None for each, chosen in zip(factors.tolist(), jitters)],
            (one("RandomGrayscale") < GREY_P).tolist(),
            [each if chosen else None for each, chosen in zip(sigmas.tolist(), blurs)],
        )
    )
