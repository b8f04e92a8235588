"""Moves tensors between NumPy and Arrow without copying them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa

Array = npt.NDArray[Any]
Keys = npt.NDArray[np.int64]
TENSOR = "struct<dtype: string, shape: array<int>, data: binary>"


def to_column(tensors: Array) -> pa.StructArray:
    """Wraps a contiguous array as a tensor column, with a row for each entry of axis 0."""
    rows, shape = len(tensors), np.array(tensors.shape[1:], np.int32)
    steps = np.arange(rows + 1, dtype=np.int32)
    buffers = [None, pa.py_buffer(steps * tensors[0].nbytes), pa.py_buffer(tensors)]
    fields = [
        pa.repeat(tensors.dtype.name, rows),
        pa.ListArray.from_arrays(steps * len(shape), np.tile(shape, rows)),
        pa.Array.from_buffers(pa.binary(), rows, buffers),
    ]
    return pa.StructArray.from_arrays(fields, ["dtype", "shape", "data"])


def to_batch(keys: Keys, **tensors: Array) -> pa.RecordBatch:
    columns = [pa.array(keys), *map(to_column, tensors.values())]
    return pa.record_batch(columns, ["index", *tensors])


def stacked(column: pa.StructArray) -> Array:
    """Views a column whose rows have one dtype and shape."""
    data = column.field("data")
    _, offsets, values = data.buffers()
    bounds = np.frombuffer(offsets, np.int32, data.offset + len(data) + 1)[data.offset :]
    elements = np.frombuffer(values[bounds[0] : bounds[-1]], column.field("dtype")[0].as_py())
    return elements.reshape(len(column), *column.field("shape")[0].as_py())


def ragged(column: pa.StructArray) -> Sequence[Array]:
    dtypes, shapes = column.field("dtype").to_pylist(), column.field("shape").to_pylist()
    return [
        np.frombuffer(cell.as_buffer(), dtype).reshape(shape)
        for dtype, shape, cell in zip(dtypes, shapes, column.field("data"))
    ]
