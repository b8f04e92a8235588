"""torchvision's transforms on a column of images, fused into one operator.

    pipeline = Compose([RandomResizedCrop(224), RandomHorizontalFlip(), ToTensor()])
    photos.select(pipeline("tensor", key="path", seed=epoch).alias("view"))

An image is height, width and bands until `ToTensor` puts the bands first.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from numbers import Integral, Real
from typing import Any

import numpy as np
from pyspark.sql import Column

from sparktensor import _arguments as _a
from sparktensor import functions as T

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "Compose",
    "GaussianBlur",
    "InterpolationMode",
    "Normalize",
    "RandomApply",
    "RandomGrayscale",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "RandomRotation",
    "Resize",
    "ToTensor",
]


class InterpolationMode(Enum):
    """torchvision's own members, their values as text, and Pillow's numbers work too."""

    NEAREST = "nearest"
    NEAREST_EXACT = "nearest-exact"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"


_Mode = Enum | str | int
_Size = int | Sequence[int]
_Range = float | Sequence[float]
_PILLOW_MODES = {0: "nearest", 2: "bilinear", 3: "bicubic"}
_NEAREST = (InterpolationMode.NEAREST, InterpolationMode.NEAREST_EXACT)


@dataclass
class _Run:
    """One use of a pipeline. Every step sees the bands last; they move only in the result."""

    key: Column | None
    seed: Column
    bands_first: bool = False
    draws: Counter[str] = field(default_factory=Counter)

    def keyed(self, step: "_Transform") -> tuple[Column, Column]:
        """The key, and a seed for this step alone. Users' stored results depend on the rule."""
        name = step._name_in_draws()
        if self.key is None:
            raise TypeError(f"{name}: it is random, so give a key, such as key='path'")
        self.draws[name] += 1
        digest = hashlib.sha256(f"{name} {self.draws[name]}".encode()).digest()
        return self.key, self.seed.bitwiseXOR(int.from_bytes(digest[:8], "little", signed=True))

    def uniform(self, step: "_Transform", low: float = 0, high: float = 1) -> Column:
        return T.tensor_random_uniform(*self.keyed(step)) * (high - low) + low


class _Transform:
    _keeps_shape = True
    _moves_pixels = False

    def __call__(
        self, img: _a.Operand, key: Column | str | None = None, seed: Column | str | int = 0
    ) -> Column:
        """Transforms a column of images.

        A row's draws depend only on its `key` (an id or a path) and on `seed`. A string names a
        column. Only a pipeline with a random step needs a key.
        """
        if not isinstance(seed, Column | str | Integral):
            raise self._error("seed", seed, "give an integer or a column")
        run = _Run(None if key is None else _a.value(key), _a.value(seed))
        column = _a.operand(img)
        if "_bands_first" in vars(column):
            raise TypeError(
                f"{type(self).__name__}: the image has been through ToTensor, but a pipeline starts"
                " with the bands last; put all of the steps in one Compose"
            )
        image = self._apply(_internal("pipeline", column), run)
        if run.bands_first:
            image = T.tensor_transpose(image, [2, 0, 1])
            vars(image)["_bands_first"] = True  # its shape may not show it
        return image

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({arguments})"

    def _apply(self, image: Column, run: _Run) -> Column:
        raise NotImplementedError

    def _name_in_draws(self) -> str:
        """A subclass of a user's draws as ours does."""
        return next(each.__name__ for each in type(self).__mro__ if each.__module__ == __name__)

    def _error(self, name: str, value: object, advice: str) -> ValueError:
        return ValueError(f"{type(self).__name__}: {name} is {value!r}; {advice}")

    def _numbers(self, name: str, given: Any, kind: Any = Real) -> list[Any]:
        """One number or several, as a list."""
        plain = given.tolist() if hasattr(type(given), "tolist") else given
        values: list[Any] = list(plain) if isinstance(plain, Sequence) else [plain]
        if not values or not all(isinstance(each, kind) and math.isfinite(each) for each in values):
            raise self._error(name, given, "use integers" if kind is Integral else "use numbers")
        return [int(each) if kind is Integral else float(each) for each in values]

    def _sides(self, name: str, given: _Size) -> list[int]:
        sides = self._numbers(name, given, Integral)
        if len(sides) > 2 or min(sides) < 1:
            raise self._error(name, given, "give one length or two, of at least 1")
        return sides

    def _pair(self, name: str, given: _Size) -> tuple[int, int]:
        sides = self._sides(name, given)
        return sides[0], sides[-1]

    def _bounds(
        self, name: str, given: _Range, least: float = -math.inf, most: float = math.inf
    ) -> tuple[float, float]:
        bounds = self._numbers(name, given)
        if len(bounds) != 2 or bounds[0] > bounds[1]:
            raise self._error(name, given, "give two numbers, the lower first")
        if bounds[0] < least or bounds[1] > most:
            raise self._error(name, given, f"stay within {least} to {most}")
        return bounds[0], bounds[1]

    def _spread(
        self, name: str, given: _Range, centre: float, least: float, most: float
    ) -> tuple[float, float]:
        """Two bounds, or one distance from the centre."""
        distance, *more = self._numbers(name, given)
        if more:
            return self._bounds(name, given, least, most)
        if not 0 <= distance <= most - centre:
            raise self._error(name, given, f"one number must be from 0 to {most - centre}")
        return max(least, centre - distance), centre + distance

    def _probability(self, p: float) -> float:
        if not isinstance(p, Real) or not 0 <= float(p) <= 1:
            raise self._error("p", p, "a probability is from 0 to 1")
        return float(p)

    def _mode(self, given: _Mode, *modes: InterpolationMode) -> InterpolationMode:
        value = given.value if isinstance(given, Enum) else given
        for mode in modes:
            if mode.value == (_PILLOW_MODES.get(value) if isinstance(value, int) else value):
                return mode
        raise self._error("interpolation", given, f"use {', '.join(m.name for m in modes)}")

    def _resizing(self, mode: InterpolationMode, run: _Run) -> str:
        if mode is InterpolationMode.NEAREST and run.bands_first:
            raise self._error(
                "interpolation",
                mode.name,
                "on a tensor torchvision shifts it by half a pixel, which is not supported;"
                " use NEAREST_EXACT, or resize before ToTensor",
            )
        return "nearest" if mode in _NEAREST else mode.value

    def _steps(self, transforms: Iterable["_Transform"]) -> list["_Transform"]:
        steps = list(transforms) if isinstance(transforms, Iterable) else None
        if steps is None or not all(isinstance(step, _Transform) for step in steps):
            raise TypeError(
                f"{type(self).__name__}: transforms is {transforms!r};"
                " give a list of those in sparktensor.transforms"
            )
        return steps


def _internal(name: str, image: Column, *arguments: _a.Value) -> Column:
    return _a.step(f"transforms_{name}", image, *map(_a.value, arguments))


def _held(step: _Transform) -> Iterator[_Transform]:
    """The steps that change the image, at any depth."""
    if isinstance(step, Compose | RandomApply):
        for each in step.transforms:
            yield from _held(each)
    else:
        yield step


class Compose(_Transform):
    """Applies transforms one after another."""

    def __init__(self, transforms: Iterable[_Transform]) -> None:
        self.transforms = self._steps(transforms)

    def _apply(self, image: Column, run: _Run) -> Column:
        for step in self.transforms:
            image = step._apply(image, run)
        return image


class RandomApply(_Transform):
    """Applies all of the transforms, with probability `p`. They must keep the image's shape."""

    def __init__(self, transforms: Iterable[_Transform], p: float = 0.5) -> None:
        self.transforms = self._steps(transforms)
        self.p = self._probability(p)
        for step in _held(self):
            if not step._keeps_shape:
                raise self._error("a transform", step, "one that changes shapes is not supported")

    def _name_in_draws(self) -> str:
        """A mask's pipeline may leave out colour steps, and its geometry still draws the same."""
        held = list(_held(self))
        named = [step for step in held if step._moves_pixels] or held
        return f"RandomApply({','.join(step._name_in_draws() for step in named)})"

    def _apply(self, image: Column, run: _Run) -> Column:
        chosen = run.uniform(self) < self.p
        return T.tensor_where(chosen, Compose(self.transforms)._apply(image, run), image)


class ToTensor(_Transform):
    """Puts the bands first. uint8 becomes float32 from 0 to 1, and other dtypes stay."""

    _keeps_shape = False

    def _apply(self, image: Column, run: _Run) -> Column:
        if run.bands_first:
            raise TypeError("ToTensor: the image has been through ToTensor already")
        run.bands_first = True
        return _internal("scale", image)


class Normalize(_Transform):
    """Gives (image - mean) / std for each band of a float image. `inplace` changes nothing."""

    def __init__(self, mean: _Range, std: _Range, inplace: bool = False) -> None:
        self.mean = self._numbers("mean", mean)
        self.std = self._numbers("std", std)
        if 0 in self.std:
            raise self._error("std", std, "it would divide by zero")

    def _apply(self, image: Column, run: _Run) -> Column:
        return _internal("normalize", image, self.mean, self.std)


class Resize(_Transform):
    """Resizes to a height and width, or the shorter side to `size` and the longer in proportion.

    If the longer side would pass `max_size`, both shrink until it does not.
    """

    _keeps_shape = False

    def __init__(
        self,
        size: _Size,
        interpolation: _Mode = InterpolationMode.BILINEAR,
        max_size: int | None = None,
        antialias: bool | None = True,
    ) -> None:
        self.size = self._sides("size", size)
        self.interpolation = self._mode(interpolation, *InterpolationMode)
        self.max_size = max_size
        self.antialias = bool(antialias)
        if max_size is not None and (
            len(self.size) > 1 or not isinstance(max_size, Integral) or max_size <= self.size[0]
        ):
            raise self._error("max_size", max_size, f"it needs one size below it, not {size!r}")

    def _apply(self, image: Column, run: _Run) -> Column:
        method = self._resizing(self.interpolation, run)
        if self.max_size is None:
            return T.tensor_resize(image, self.size, method, antialias=self.antialias)
        sizes = self.size[0], self.max_size
        return _internal("resize", image, *sizes, _a.text(method), self.antialias)


class CenterCrop(_Transform):
    """Crops the centre. An image that is too small is padded with zeros."""

    _keeps_shape = False

    def __init__(self, size: _Size) -> None:
        self.size = self._pair("size", size)

    def _apply(self, image: Column, run: _Run) -> Column:
        return _internal("center_crop", image, self.size)


class RandomResizedCrop(_Transform):
    """Crops a random box, and resizes it.

    `scale` bounds the box's share of the area, and `ratio` its width over its height.
    """

    _keeps_shape = False

    def __init__(
        self,
        size: _Size,
        scale: Sequence[float] = (0.08, 1.0),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        interpolation: _Mode = InterpolationMode.BILINEAR,
        antialias: bool | None = True,
    ) -> None:
        self.size = self._pair("size", size)
        self.scale = self._bounds("scale", scale, 0)
        self.ratio = self._bounds("ratio", ratio, 0)
        self.interpolation = self._mode(interpolation, *InterpolationMode)
        if not antialias and self.interpolation not in _NEAREST:
            raise self._error("antialias", antialias, "only True is supported")

    def _apply(self, image: Column, run: _Run) -> Column:
        method = self._resizing(self.interpolation, run)
        key, seed = run.keyed(self)
        return T.tensor_random_resized_crop(
            image, self.size, key, seed, self.scale, self.ratio, method
        )


class RandomHorizontalFlip(_Transform):
    """Swaps left and right, with probability `p`."""

    _moves_pixels = True

    def __init__(self, p: float = 0.5) -> None:
        self.p = self._probability(p)

    def _apply(self, image: Column, run: _Run) -> Column:
        return T.tensor_random_flip(image, 1, self.p, *run.keyed(self))


class RandomRotation(_Transform):
    """Turns anticlockwise about the centre, by an angle between two `degrees`, or within ± one."""

    _moves_pixels = True

    def __init__(
        self,
        degrees: _Range,
        interpolation: _Mode = InterpolationMode.NEAREST,
        expand: bool = False,
        center: Sequence[float] | None = None,
        fill: _Range | None = 0,
    ) -> None:
        self.degrees = self._spread("degrees", degrees, 0, -math.inf, math.inf)
        self.interpolation = self._mode(
            interpolation, InterpolationMode.NEAREST, InterpolationMode.BILINEAR
        )
        if expand:
            raise self._error("expand", expand, "only False is supported; pad the image first")
        if center is not None:
            raise self._error("center", center, "only None is supported; see tensor_affine")
        self.fill, *others = set(self._numbers("fill", 0 if fill is None else fill))
        if others:
            raise self._error("fill", fill, "only one value for all bands is supported")

    def _apply(self, image: Column, run: _Run) -> Column:
        degrees = run.uniform(self, *self.degrees)
        return T.tensor_rotate(image, degrees, self.interpolation.value, self.fill)


class ColorJitter(_Transform):
    """Changes brightness, contrast, saturation and hue at random, always in that order.

    Each is the lowest and highest factor, or one distance from the factor that changes nothing.
    """

    def __init__(
        self, brightness: _Range = 0, contrast: _Range = 0, saturation: _Range = 0, hue: _Range = 0
    ) -> None:
        self.brightness = self._spread("brightness", brightness, 1, 0, math.inf)
        self.contrast = self._spread("contrast", contrast, 1, 0, math.inf)
        self.saturation = self._spread("saturation", saturation, 1, 0, math.inf)
        self.hue = self._spread("hue", hue, 0, -0.5, 0.5)

    def _apply(self, image: Column, run: _Run) -> Column:
        key, seed = run.keyed(self)
        return T.tensor_random_color_jitter(
            image, key, seed, self.brightness, self.contrast, self.saturation, self.hue
        )


class RandomGrayscale(_Transform):
    """Makes every band the pixel's grey, with probability `p`."""

    def __init__(self, p: float = 0.1) -> None:
        self.p = self._probability(p)

    def _apply(self, image: Column, run: _Run) -> Column:
        return _internal("grey", image, run.uniform(self) < self.p)


class GaussianBlur(_Transform):
    """Blurs with a kernel of odd width and height, and a `sigma` that is drawn between two."""

    def __init__(self, kernel_size: _Size, sigma: _Range = (0.1, 2.0)) -> None:
        self.kernel_size = self._pair("kernel_size", kernel_size)
        if any(length % 2 == 0 for length in self.kernel_size):
            raise self._error("kernel_size", kernel_size, "use odd lengths")
        sigmas = self._numbers("sigma", sigma)
        self.sigma = self._bounds("sigma", sigmas * 2 if len(sigmas) == 1 else sigma)
        if self.sigma[0] <= 0:
            raise self._error("sigma", sigma, "it must be above 0")

    def _apply(self, image: Column, run: _Run) -> Column:
        low, high = self.sigma
        sigma = low if low == high else run.uniform(self, low, high)
        blurred = image
        for axis, length in zip((1, 0), self.kernel_size):
            exponents = -0.5 * (np.arange(length) - length // 2) ** 2
            kernel = T.tensor_softmax(T.tensor_div(exponents, sigma * sigma))
            blurred = T.tensor_correlate(blurred, kernel, "reflect", 0, axis)
        return _internal("round", blurred, image)
