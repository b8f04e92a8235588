"""Converts between NumPy arrays and the Arrow form of a tensor column. Needs no Spark."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

TENSOR_TYPE = "struct<dtype: string, shape: array<int>, data: binary>"
"""The type of a tensor column, for the schema of `mapInArrow` or a UDF."""

FIELDS = ("dtype", "shape", "data")
ARROW_TYPE = pa.struct(list(zip(FIELDS, (pa.string(), pa.list_(pa.int32()), pa.binary()))))

_MAX_RANK = 8
_MAX_BYTES = 2**31 - 1
_DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(name).newbyteorder("<")
    for name in "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64"
    " float16 float32 float64".split()
} | {"bfloat16": np.dtype(ml_dtypes.bfloat16)}


def view(tensors: Any, *, ragged: bool = False) -> Array:
    """Returns a tensor column as one array whose axis 0 is the rows; treat it as read-only.

    `tensors` is an Arrow column, as in `mapInArrow`; the pandas form of one; the three arrays
    `(dtype, shape, data)` that `predict_batch_udf` passes; or one value, such as a `Row`, which
    gives that tensor alone. An Arrow array and one value are not copied. Rows that lie apart are
    copied once to stack them.

    With `ragged`, rows may differ in shape and dtype, or be NULL. The result is then an object
    array that holds a view of each row, or None, and nothing is copied.
    """
    if isinstance(tensors, pa.Array | pa.ChunkedArray):
        if not is_tensor_type(tensors.type):
            raise TypeError(f"expected a tensor column, {TENSOR_TYPE}, not {tensors.type}")
        chunks = tensors.chunks if isinstance(tensors, pa.ChunkedArray) else [tensors]
        whole = _view_uniform(chunks[0]) if len(chunks) == 1 and not ragged else None
        if whole is not None:
            return whole
        rows = [row for chunk in chunks for row in _view_rows(chunk)]
    else:
        fields = _fields(tensors)
        if fields is None:
            rows = [
                None if row is None else _view_row(*(row[f] for f in FIELDS)) for row in tensors
            ]
        elif isinstance(fields[0], str):
            rows = [_view_row(*fields)]
            if rows[0] is not None:
                return rows[0]
        else:
            rows = [_view_row(*row) for row in zip(*fields, strict=True)]
    return objects(rows) if ragged else _stack(rows)


def to_arrow(tensors: ArrayLike | Sequence[ArrayLike | None]) -> pa.StructArray:
    """Returns an Arrow tensor column with a row for each entry of axis 0, or of a list.

    A row-major, little-endian array is not copied, so leave it unchanged afterwards. The entries
    of a list may differ in shape and dtype, and None gives NULL.
    """
    if is_row_list(tensors):
        rows = [None if row is None else canonical(row) for row in tensors]  # type: ignore[union-attr]
        _check_bytes(sum(row.nbytes for row in rows if row is not None))
        return pa.array([None if row is None else _struct(row) for row in rows], ARROW_TYPE)
    array = np.asanyarray(tensors)
    if array.ndim == 0:
        raise ValueError("an array of rank 0 has no rows; put it in a list")
    _check_bytes(array.nbytes)
    array = canonical(array, leading=1)
    count, shape = len(array), array.shape[1:]
    steps = np.arange(count + 1)
    offsets = (steps * (math.prod(shape) * array.itemsize)).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(array.reshape(-1).view(np.uint8))]
    shapes = pa.ListArray.from_arrays(
        (steps * len(shape)).astype(np.int32), np.tile(np.array(shape, np.int32), count)
    )
    data = pa.Array.from_buffers(pa.binary(), count, buffers)
    return pa.StructArray.from_arrays([pa.repeat(array.dtype.name, count), shapes, data], FIELDS)


def canonical(values: Any, leading: int = 0) -> Array:
    """Returns `values` row-major and little-endian. `leading` axes do not count as the tensor's."""
    if np.ma.isMaskedArray(values):
        raise TypeError("a tensor has no mask; choose a value for the gaps with array.filled(...)")
    array = np.asarray(values)
    if array.ndim - leading > _MAX_RANK:
        raise ValueError(f"a tensor has at most {_MAX_RANK} axes, not {array.ndim - leading}")
    return array.astype(_dtype(array.dtype.name), order="C", copy=False)


def is_row_list(tensors: object) -> bool:
    """Tells whether each row is an object of its own, and not a slice of one array."""
    return isinstance(tensors, list | tuple) or (
        isinstance(tensors, np.ndarray) and tensors.dtype == object and tensors.ndim == 1
    )


def is_tensor_type(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_struct(arrow_type)) and tuple(f.name for f in arrow_type) == FIELDS


def is_number_type(arrow_type: pa.DataType) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    return any(is_kind(arrow_type) for is_kind in kinds)


def objects(rows: Sequence[object]) -> Array:
    """Returns an object array of rank 1, whatever the shapes of the rows."""
    return np.fromiter(rows, object, len(rows))


def _dtype(name: str) -> np.dtype[Any]:
    if name not in _DTYPES:
        raise TypeError(f"a tensor cannot hold {name}; use one of {', '.join(_DTYPES)}")
    return _DTYPES[name]


def _check_bytes(size: int) -> None:
    if size > _MAX_BYTES:
        raise ValueError(f"a tensor, or a batch of them, holds under 2 GiB, not {size} bytes")


def _struct(array: Array) -> dict[str, object]:
    return {"dtype": array.dtype.name, "shape": array.shape, "data": array.tobytes()}


def _fields(tensors: Any) -> list[Any] | None:
    """Returns dtype, shape and data of one value or of many, or None for a sequence of values."""
    if isinstance(tensors, Mapping) or hasattr(tensors, "columns") or hasattr(tensors, "asDict"):
        return [tensors[field] for field in FIELDS]
    is_triple = isinstance(tensors, tuple) and len(tensors) == len(FIELDS)
    return list(tensors) if is_triple and isinstance(tensors[0], str | np.ndarray) else None


def _binary(data: pa.Array) -> tuple[Array, memoryview]:
    """Returns where each row starts, and the last ends, and the bytes that these index."""
    if data.type not in (pa.binary(), pa.large_binary()):
        raise TypeError(f"a tensor's data is binary, not {data.type}")
    _, offsets, values = data.buffers()
    offset_type = np.int32 if data.type == pa.binary() else np.int64
    bounds = np.frombuffer(offsets, offset_type, data.offset + len(data) + 1)[data.offset :]
    return bounds, memoryview(values or b"")


def _view_uniform(column: pa.StructArray) -> Array | None:
    """Returns one view of all rows, or None if they differ or one is NULL."""
    dtypes, shapes, data = column.flatten()
    count = len(column)
    if count == 0 or any(field.null_count for field in (dtypes, shapes, data)):
        return None
    (first,) = _view_rows(column[:1])
    assert first is not None
    bounds, values = _binary(data)
    lengths = shapes.flatten().to_numpy(zero_copy_only=False)
    if (
        len(dtypes.unique()) > 1
        or np.any(np.diff(bounds) != first.nbytes)
        or np.any(shapes.value_lengths().to_numpy() != first.ndim)
        or np.any(lengths.reshape(count, first.ndim) != first.shape)
    ):
        return None
    return np.frombuffer(values[bounds[0] : bounds[-1]], first.dtype).reshape(count, *first.shape)


def _view_rows(column: pa.StructArray) -> list[Array | None]:
    if len(column) == 0:
        return []
    dtypes, shapes, data = column.flatten()
    bounds, values = _binary(data)
    rows = zip(dtypes.tolist(), shapes.tolist(), data.is_valid().tolist(), bounds, bounds[1:])
    return [
        _view_row(dtype, shape, values[start:end]) if is_valid else None
        for dtype, shape, is_valid, start, end in rows
    ]


def _view_row(dtype: str, shape: Any, data: Any) -> Array | None:
    if data is None or isinstance(data, float):  # pandas may write NULL as NaN
        return None
    if shape is None or any(length is None or length < 0 for length in shape):
        raise ValueError(f"{shape} is not the shape of a tensor")
    lengths = [int(length) for length in shape]
    needed = math.prod(lengths) * _dtype(dtype).itemsize
    if len(data) != needed:
        raise ValueError(f"{dtype}{lengths} needs {needed} bytes of data, but has {len(data)}")
    return np.frombuffer(data, _dtype(dtype)).reshape(lengths)


def _stack(rows: list[Array | None]) -> Array:
    arrays: list[Array] = []
    for index, row in enumerate(rows):
        if row is None:
            raise ValueError(f"row {index} is NULL; filter it out, or pass ragged=True")
        arrays.append(row)
        if (row.dtype, row.shape) != (arrays[0].dtype, arrays[0].shape):
            raise ValueError(
                f"row {index} is {row.dtype.name}{list(row.shape)}, but row 0 is"
                f" {arrays[0].dtype.name}{list(arrays[0].shape)};"
                " use tensor_pad_to or tensor_cast, or pass ragged=True"
            )
    return np.stack(arrays) if arrays else np.empty(0)
