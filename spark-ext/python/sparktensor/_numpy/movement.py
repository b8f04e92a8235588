"""Functions that reshape, reorder, repeat and join."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from pyspark.sql import Column

from sparktensor import functions as T
from sparktensor._arguments import Wrapper
from sparktensor._numpy.expression import (
    Expression,
    apply,
    by_rank,
    derive,
    elementwise,
    flat,
    tensor,
    with_rank,
)
from sparktensor._numpy.registry import (
    Only,
    along,
    entries,
    extent,
    extents,
    implements,
    integer,
    integers,
    lacking,
    number,
)

_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def _shaping(function: Callable[..., Column], x: Expression, shape: object) -> Expression:
    """`shape` may be another array's, which is a Column."""
    if isinstance(shape, Column):
        return derive(function(x.column, shape), x)
    lengths = [extent("a length", each) for each in entries(shape)]
    return derive(function(x.column, extents(lengths)), x, rank=len(lengths))


@implements("reshape")
def _reshape(a: Expression, shape: object, order: Only = "C") -> Expression:
    return _shaping(T.tensor_reshape, a, shape)


@implements("broadcast_to")
def _broadcast_to(array: Expression, shape: object) -> Expression:
    return _shaping(T.tensor_broadcast_to, array, shape)


@implements("ravel")
def _ravel(a: Expression, order: Only = "C") -> Expression:
    return flat(a)


@implements("squeeze")
def _squeeze(a: Expression, axis: object = None) -> Expression:
    axes = None if axis is None else integers("axis", axis)
    return apply(T.tensor_squeeze, a, gains=None if axes is None else -len(axes), axes=axes)


@implements("expand_dims")
def expand_dims(a: Expression, axis: object) -> Expression:
    axes = integers("axis", axis)
    return apply(T.tensor_unsqueeze, a, gains=len(axes), axes=axes)


def _at_least(rank: int, a: object) -> Expression:
    return elementwise(T.tensor_where, np.ones((1,) * rank, bool), tensor(a), False)


@implements("atleast_1d")
def _atleast_1d(a: Expression) -> Expression:
    return _at_least(1, a)


@implements("atleast_2d")
def _atleast_2d(a: Expression) -> Expression:
    return _at_least(2, a)


@implements("transpose")
def _transpose(a: Expression, axes: object = None) -> Expression:
    if axes is None:
        return apply(T.tensor_transpose, a, gains=0)
    order = integers("axes", axes)
    return derive(T.tensor_transpose(a.column, order), a, rank=len(order))


@implements("moveaxis")
def moveaxis(a: Expression, source: object, destination: object) -> Expression:
    sources, places = integers("source", source), integers("destination", destination)
    if len(sources) != len(places):
        raise ValueError(f"np.moveaxis: source {source} and destination {destination} differ")

    def order(rank: int) -> list[int]:
        for axes in (sources, places):
            if len({axis % rank for axis in axes if -rank <= axis < rank}) < len(axes):
                return axes  # the transposition says what is wrong with them
        moved = {place % rank: axis % rank for axis, place in zip(sources, places, strict=True)}
        others = (axis for axis in range(rank) if axis not in moved.values())
        return [moved[place] if place in moved else next(others) for place in range(rank)]

    return apply(T.tensor_transpose, a, gains=0, axes=by_rank(a, order))


@implements("swapaxes")
def _swapaxes(a: Expression, axis1: int, axis2: int) -> Expression:
    first, second = integer("axis1", axis1), integer("axis2", axis2)

    def order(rank: int) -> list[int]:
        axes = list(range(rank))
        for axis in (first, second):
            if not -rank <= axis < rank:
                return [axis]  # the transposition says what is wrong with it
        axes[first], axes[second] = axes[second], axes[first]
        return axes

    return apply(T.tensor_transpose, a, gains=0, axes=by_rank(a, order))


@implements("matrix_transpose")
def _matrix_transpose(x: Expression) -> Expression:
    return _swapaxes(x, -1, -2)


@implements("flip")
def _flip(m: Expression, axis: object = None) -> Expression:
    return elementwise(T.tensor_flip, m, axes=None if axis is None else integers("axis", axis))


@implements("flipud")
def _flipud(m: Expression) -> Expression:
    return _flip(m, 0)


@implements("fliplr")
def _fliplr(m: Expression) -> Expression:
    return _flip(m, 1)


@implements("rot90")
def _rot90(m: Expression, k: int = 1, axes: object = (0, 1)) -> Expression:
    first, second = integers("axes", axes)
    turns = integer("k", k) % 4
    both = _flip(m, axes)  # it refuses axes that are no plane
    if turns % 2 == 0:
        return both if turns else _flip(both, axes)
    return _swapaxes(_flip(both, first if turns == 1 else second), first, second)


@implements("roll")
def _roll(a: Expression, shift: object, axis: object = None) -> Expression:
    shifts = [extent("shift", each) for each in entries(shift)]
    if axis is None:
        rolled = T.tensor_roll(flat(a).column, sum(shifts), 0)
        return elementwise(lambda _, shape: T.tensor_reshape(rolled, shape), a, shape=a.shape())
    for at, rolled_axis in np.broadcast(range(len(shifts)), integers("axis", axis)):
        a = elementwise(T.tensor_roll, a, shift=shifts[at], axis=rolled_axis)
    return a


@implements("repeat")
def _repeat(a: object, repeats: int, axis: object = None) -> Expression:
    x, axis = along(a, axis)
    return apply(T.tensor_repeat, x, gains=0, count=integer("repeats", repeats), axis=axis)


@implements("tile")
def _tile(A: object, reps: object) -> Expression:
    counts = integers("reps", reps)
    if min(counts, default=0) < 0:
        raise ValueError(f"np.tile: reps {reps} has a negative count")

    def tiled(x: Expression, count: int, axis: int) -> Expression:
        if count < 2:
            return x if count else apply(T.tensor_slice, x, gains=0, starts=0, ends=0, axes=axis)
        return _concatenate([tiled(x, count // 2, axis)] * 2 + [x] * (count % 2), axis)

    x = _at_least(len(counts), A)
    for axis, count in enumerate(counts, -len(counts)):
        x = tiled(x, count, axis)
    return x


def _differs_by_row(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return any(map(_differs_by_row, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, Expression | Column | Wrapper)


@implements("pad")
def _pad(
    array: Expression,
    pad_width: Any,
    mode: object = "constant",
    *,
    constant_values: object = 0,
    reflect_type: Only = "even",
) -> Expression:
    if mode not in _PAD_MODES:
        raise lacking(f"mode={mode!r}")
    if _differs_by_row(pad_width):
        raise TypeError(
            "pad_width must be the same for all rows; to pad each to a length,"
            " use sparktensor.functions.tensor_pad_to"
        )
    axes, widths = None, pad_width
    if isinstance(pad_width, Mapping):
        axes = integers("an axis", list(pad_width))
        widths = [np.broadcast_to(each, 2) for each in pad_width.values()]
    pairs = np.atleast_2d(widths)
    if pairs.dtype.kind not in "iu" or pairs.ndim > 2 or pairs.shape[1] > 2:
        raise TypeError(f"pad_width must be integers, or pairs of them, not {pad_width!r}")
    widths = np.broadcast_to(pairs, (len(pairs), 2)).tolist()
    if axes is None and len(widths) == 1:  # one pair is for every axis
        before, after = widths[0]
        widths = before if before == after else by_rank(array, lambda n: [[before, after]] * n)
    elif axes is None:
        array = with_rank(array, len(widths))
    value = number("constant_values", constant_values)
    return apply(T.tensor_pad, array, gains=0, widths=widths, mode=mode, value=value, axes=axes)


@implements("lib.stride_tricks.sliding_window_view")
def _windows(x: Expression, window_shape: object, axis: object = None) -> Expression:
    size = integers("window_shape", window_shape)
    if axis is None:
        x, axis = with_rank(x, len(size)), range(len(size))
    return apply(T.tensor_windows, x, gains=len(size), size=size, axes=integers("axis", axis))


def _join(function: Callable[..., Column], arrays: object, axis: object, gains: int) -> Expression:
    if not isinstance(arrays, Sequence):
        raise lacking("one array in place of a list of arrays")
    return apply(lambda *each: function(each, axis), *map(tensor, arrays), gains=gains)


@implements("concatenate")
def _concatenate(arrays: Any, axis: object = 0, out: Only = None) -> Expression:
    if axis is None:
        arrays, axis = [flat(tensor(each)) for each in arrays], 0
    return _join(T.tensor_concat, arrays, integer("axis", axis), 0)


@implements("append")
def _append(arr: object, values: object, axis: object = None) -> Expression:
    return _concatenate([arr, values], axis)


@implements("stack")
def _stack(arrays: object, axis: int = 0, out: Only = None) -> Expression:
    return _join(T.tensor_stack, arrays, integer("axis", axis), 1)


@implements("vstack")
def _vstack(tup: Sequence[object]) -> Expression:
    return _concatenate([_at_least(2, each) for each in tup])


@implements("hstack")
def _hstack(tup: Sequence[object]) -> Expression:
    arrays = [_at_least(1, each) for each in tup]
    return _join(T.tensor_concat, arrays, by_rank(arrays[0], lambda rank: int(rank > 1)), 0)


@implements("column_stack")
def _column_stack(tup: Sequence[object]) -> Expression:
    return _concatenate([_transpose(_at_least(2, _transpose(tensor(each)))) for each in tup], 1)


@implements("packbits")
def _packbits(a: Expression, axis: object = None, bitorder: Only = "big") -> Expression:
    x, axis = along(a, axis)
    return apply(T.tensor_packbits, x, gains=0, axis=axis)


@implements("unpackbits")
def _unpackbits(
    a: Expression, axis: object = None, count: Only = None, bitorder: Only = "big"
) -> Expression:
    x, axis = along(a, axis)
    return apply(T.tensor_unpackbits, x, gains=0, axis=axis)
