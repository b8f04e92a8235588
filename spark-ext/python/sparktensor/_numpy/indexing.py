"""NumPy's indexing. Axes before `...` count from the start, and those after it from the end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pyspark.sql import Column

from sparktensor import functions as T
from sparktensor._numpy.expression import Expression, apply, elementwise, operand, tensor, with_rank
from sparktensor._numpy.movement import expand_dims, moveaxis
from sparktensor._numpy.registry import Only, along, extent, extents, implements, integer, lacking

_FAR = 2**31 - 1  # no axis is longer


def index(x: Expression, key: object) -> Expression:
    items = [_item(each) for each in (key if isinstance(key, tuple) else (key,))]
    if items.count(...) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    x = _sliced(x, _with_axes([each for each in items if each is not None]))
    placed = _with_axes(items)
    new_axes = [axis for axis, each in placed if each is None]
    return _picked(expand_dims(x, new_axes) if new_axes else x, items)


def _item(item: Any) -> object:
    """Gives a slice, None, ... or the expression of one or many positions."""
    if item is None or item is ... or isinstance(item, slice):
        return item
    if isinstance(item, Column):
        return with_rank(_without_mask(operand(item)), 0)
    if isinstance(item, Expression):
        return _without_mask(item)
    positions = np.asarray(item, int if isinstance(item, list) and not item else None)
    if positions.dtype == bool:
        raise _mask_error()
    if positions.dtype.kind not in "iu":
        raise IndexError(f"an index is an integer, slice, None, ... or integer array, not {item!r}")
    return tensor(positions) if positions.ndim else operand(positions.item())


def _without_mask(positions: Expression) -> Expression:
    if positions.is_bool:
        raise _mask_error()
    # tensor_take would read a mask as positions 0 and 1. This changes no integer, and refuses bool.
    return elementwise(T.tensor_sub, positions, False)


def _mask_error() -> TypeError:
    return TypeError(
        "indexing with a boolean mask is not supported on a column; use np.where(mask, x, 0)"
    )


def _with_axes(items: Sequence[object]) -> list[tuple[int, Any]]:
    gap = items.index(...) if ... in items else len(items)
    return [
        (at if at < gap else at - len(items), each) for at, each in enumerate(items) if at != gap
    ]


def _sliced(x: Expression, placed: list[tuple[int, Any]]) -> Expression:
    """One call names every indexed axis, so it refuses a row that has too few."""
    if not placed:
        return x
    slices = [each if isinstance(each, slice) else slice(None) for _, each in placed]
    starts, ends, steps = zip(*map(_bounds, slices), strict=True)
    return apply(
        T.tensor_slice,
        x,
        gains=0,
        starts=extents(starts),
        ends=extents(ends),
        axes=[axis for axis, _ in placed],
        steps=None if set(steps) == {1} else steps,
    )


def _bounds(part: slice) -> tuple[int | Column, int | Column, int]:
    def bound(name: str, value: object, far: int) -> int | Column:
        given = far if value is None else extent(f"a slice's {name}", value)
        return given if isinstance(given, Column) else max(-_FAR - 1, min(given, _FAR))

    step = 1 if part.step is None else max(-_FAR, min(integer("a slice's step", part.step), _FAR))
    if step == 0:
        raise ValueError("slice step cannot be zero")
    first, last = (0, _FAR) if step > 0 else (-1, -_FAR - 1)
    return bound("start", part.start, first), bound("stop", part.stop, last), step


def _picked(x: Expression, items: list[object]) -> Expression:
    picks = [(axis, each) for axis, each in _with_axes(items) if isinstance(each, Expression)]
    numbers = [(axis, each) for axis, each in picks if each.known_rank() == 0]
    arrays = [(axis, each) for axis, each in picks if each.known_rank() != 0]
    if len(arrays) > 1:
        raise lacking("indexing with arrays on several axes")
    # The innermost go first, which leaves the others' axes as they are.
    for axis, position in sorted(numbers, key=lambda pick: -abs(pick[0])):
        x = _take(x, position, axis)
    if not arrays:
        return x
    axis, positions = arrays[0]
    if axis >= 0:
        axis -= sum(0 <= other < axis for other, _ in numbers)
    else:
        axis += sum(axis < other < 0 for other, _ in numbers)
    # As in NumPy, the array's axes come first if anything parts it from one of the integers.
    places = [at for at, each in enumerate(items) if isinstance(each, Expression)]
    if places[-1] - places[0] >= len(places) and axis != 0:
        x, axis = moveaxis(x, axis, 0), 0
    return _take(x, positions, axis)


@implements("take")
def _take(
    a: object, indices: object, axis: object = None, out: Only = None, mode: Only = "raise"
) -> Expression:
    (x, axis), positions = along(a, axis), operand(indices)
    taken, rank = apply(T.tensor_take, x, positions, gains=None, axis=axis), positions.known_rank()
    if rank is not None:
        taken.ranks = {step: offset + rank - 1 for step, offset in x.ranks.items()}
    return taken


@implements("take_along_axis")
def _take_along_axis(arr: object, indices: object, axis: object = -1) -> Expression:
    x, axis = along(arr, axis)
    return apply(T.tensor_take_along_axis, x, tensor(indices), gains=0, axis=axis)
