"""Columns of mapped files, from which a batch takes its rows. Needs no Spark."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparktensor._arrays import Array, is_number_type, is_tensor_type, objects, view

Rows = NDArray[np.intp]

RAGGED = "ragged"
OBJECT = "object"

_FIXED = "arrow.fixed_shape_tensor"
_VARIABLE = "arrow.variable_shape_tensor"
_PERMUTATION = re.compile(r'permutation(?:=|"\s*:\s*)\[([0-9,\s]+)\]')


@dataclass(frozen=True)
class Column:
    """Some rows of one column."""

    dtype: str
    """NumPy's name; or RAGGED, for an array or None in each row; or OBJECT, for other values."""
    shape: tuple[int, ...]
    take: Callable[[Rows], Array]

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"


def of_numpy(values: Array, ragged: bool = False) -> Column:
    """Each entry of axis 0 is a row. With `ragged`, tensors stay apart, but numbers do not."""
    if ragged and values.ndim > 1:
        return Column(RAGGED, (), lambda rows: objects([values[row] for row in rows]))
    return Column(values.dtype.name, values.shape[1:], lambda rows: values[rows])


def of_arrow(field: pa.Field, array: pa.Array, ragged: bool) -> Column:
    """`array` is not empty."""
    metadata = field.metadata or {}
    # PyArrow leaves the name of an extension type that it does not know in the metadata.
    extension = getattr(field.type, "extension_name", None)
    extension = extension or metadata.get(b"ARROW:extension:name", b"").decode()
    if extension in (_FIXED, _VARIABLE):
        return _of_extension(field, array, extension == _FIXED, ragged)
    if is_tensor_type(field.type):
        return _of_struct(field.name, array, ragged)
    if not is_number_type(field.type):
        return Column(OBJECT, (), lambda rows: objects(array.take(rows).to_pylist()))
    if array.null_count:
        raise has_null(field.name)
    return of_numpy(array.to_numpy(zero_copy_only=False))


def _of_struct(name: str, array: pa.Array, ragged: bool) -> Column:
    if ragged:
        return Column(RAGGED, (), lambda rows: view(array.take(rows), ragged=True))
    try:
        return of_numpy(view(array))
    except ValueError:
        tensors = view(array, ragged=True)  # it refuses a damaged row
    if any(tensor is None for tensor in tensors):
        raise has_null(name, is_tensor=True)
    one, other, *_ = dict.fromkeys(f"{t.dtype.name} {list(t.shape)}" for t in tensors)
    raise unlike(name, one, other)


def _of_extension(field: pa.Field, array: pa.Array, is_fixed: bool, ragged: bool) -> Column:
    metadata = field.metadata or {}
    # PyArrow has no class for a variable shape, so only the type's text tells of a permutation.
    found = _PERMUTATION.search(f"{field.type} {metadata.get(b'ARROW:extension:metadata')}")
    permutation = [int(axis) for axis in found[1].split(",")] if found else []
    if permutation != sorted(permutation):
        raise ValueError(f"column {field.name} has permuted axes; read and write it with Spark")
    storage = getattr(array, "storage", array)
    lists, shapes = (storage, None) if is_fixed else (storage.field("data"), storage.field("shape"))

    def elements(values: pa.Array, shape: Sequence[int]) -> Array:
        if values.null_count:
            raise ValueError(f"column {field.name} has a tensor with a NULL element")
        stored: Array = values.to_numpy(zero_copy_only=False).reshape(shape)
        is_bfloat16 = metadata.get(b"sparktensor.dtype") == b"bfloat16"
        return stored.view("bfloat16") if is_bfloat16 else stored

    def tensor(row: int) -> Array | None:
        if not storage[row].is_valid:
            return None
        shape = field.type.shape if shapes is None else shapes[row].as_py()
        return elements(lists[row].values, shape)

    if ragged:
        return Column(RAGGED, (), lambda rows: objects([tensor(row) for row in rows]))
    if array.null_count:
        raise has_null(field.name, is_tensor=True)
    if shapes is None:
        shape = tuple(field.type.shape)
    else:
        shape, *others = dict.fromkeys(map(tuple, shapes.to_pylist()))
        if others:
            raise unlike(field.name, list(shape), list(others[0]))
    if pa.types.is_boolean(lists.type.value_type):  # as bits, which NumPy cannot view
        return Column(
            "bool", shape, lambda rows: elements(lists.take(rows).flatten(), (len(rows), *shape))
        )
    return of_numpy(elements(lists.flatten(), (len(array), *shape)))


def unlike(name: str, one: object, other: object) -> ValueError:
    return ValueError(
        f"column {name} has both {one} and {other}, but a batch needs one dtype and shape;"
        f" for a list of tensors pass ragged=[{name!r}],"
        " use tensor_pad_to, a crop or tensor_cast before writing,"
        " or leave it out with columns=[...]"
    )


def has_null(name: str, is_tensor: bool = False) -> ValueError:
    apart = f" for a list with None pass ragged=[{name!r}]," if is_tensor else ""
    return ValueError(
        f"column {name} has NULL, which a torch tensor cannot hold;{apart}"
        " filter those rows out before writing, or leave it out with columns=[...]"
    )
