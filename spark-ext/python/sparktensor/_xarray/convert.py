"""The public functions. They import xarray when they are called, since it is optional."""

import itertools
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any
from zlib import crc32

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparktensor._arrays import Array
from sparktensor._convert import frame, tensor_column

if TYPE_CHECKING:
    import xarray as xr

    from sparktensor._xarray.result import Dims, Like


def from_xarray(
    spark: SparkSession,
    data: "xr.DataArray | xr.Dataset",
    tile: Sequence[int] | Mapping[str, int] | None = None,
) -> DataFrame:
    """Returns the rows that the reader would give of these arrays, and keeps their labels.

    There is a row for each entry of axis 0, or for each `tile`. That has a length for each axis, or
    for some dimensions by name. -1, or a dimension that is left out, is a whole axis.
    """
    import xarray as xr

    from sparktensor._xarray import history, labels

    if not isinstance(data, xr.DataArray | xr.Dataset):
        raise TypeError(f"from_xarray takes a DataArray or a Dataset, not {type(data).__name__}")
    if isinstance(tile, Mapping) and not set(tile) <= set(data.dims):
        raise ValueError(f"from_xarray: tile is {tile}, but the dimensions are {list(data.dims)}")
    known, variables = labels.of_xarray(data)
    if not variables:
        raise ValueError("from_xarray: the Dataset has no data variables")
    text = known.to_json()
    path = f"{labels.PATH_PREFIX}{crc32(text.encode()):08x}"
    tables = []
    for name, variable in variables.items():
        try:
            columns = _cut(variable.values, _tile_shape(tile, known.variables[name].dims))
        except (TypeError, ValueError) as e:
            raise type(e)(f"from_xarray: array {name}: {e}") from None
        count = len(columns["tensor"])
        first = {"path": pa.repeat(path, count), "name": pa.repeat(name, count)}
        tables.append(pa.table(first | {"index": np.arange(count)} | columns))
    table = pa.concat_tables(tables)
    names = table.column_names
    df = frame(spark, table.rename_columns([*names[:-1], history.LEAF]))
    # Whichever of these a query keeps will carry the labels.
    carriers = ("name", "index" if tile is None else "origin", "tensor")
    return df.select(
        *(
            F.col(old).alias(name, metadata={labels.METADATA: text}) if name in carriers else name
            for old, name in zip(df.columns, names)
        )
    )


def to_xarray(
    df: DataFrame,
    dims: "Dims | None" = None,
    *,
    coords: Mapping[str, Any] | None = None,
    like: "Like | None" = None,
) -> "xr.DataArray | xr.Dataset":
    """Collects rows or tiles, with the labels of the store or xarray object that they came from.

    One array gives a DataArray. Several, or the rows of a Dataset, give a Dataset.

    `dims` names the axes, with that of the rows: for all arrays, or in a dict by array or column.
    An axis gets its coordinates if it keeps its name and the query is known to keep its places.
    Otherwise give them with `coords`, in any form that `xarray.Dataset` takes, or with `like`: a
    store's path or an xarray object whose labels you know to hold.
    """
    from sparktensor._xarray.assembly import assemble
    from sparktensor._xarray.result import Result

    return assemble(Result(df, dims, like), coords or {})


def to_zarr(
    df: DataFrame,
    path: str | os.PathLike[str],
    dims: "Dims | None" = None,
    *,
    coords: Mapping[str, Any] | None = None,
    like: "Like | None" = None,
    mode: str = "error",
    **options: Any,
) -> None:
    """Writes a Zarr store with the labels that `to_xarray` finds. The executors write the data.

    `mode` and `options` are those of the write; a dict stands for JSON. `chunks` may also give
    lengths by dimension.
    """
    from sparktensor._xarray import labels, writing
    from sparktensor._xarray.result import Result

    result = Result(df, dims, like)
    if "chunks" in options:
        options["chunks"] = writing.chunks(result, options["chunks"])
    merged = _merged(writing.options(result, coords or {}), options)
    texts = {k: labels.dumps(v) if isinstance(v, dict) else v for k, v in merged.items()}
    writer = result.rows().write.format("tensor").options(**texts).option("format", "zarr")
    writer.mode(mode).save(os.fspath(path))


def _merged(found: Any, given: Any) -> Any:
    """What is given wins, but two dicts are joined."""
    if not isinstance(found, dict) or not isinstance(given, dict):
        return given
    return found | {key: _merged(found.get(key), value) for key, value in given.items()}


def _tile_shape(
    tile: Sequence[int] | Mapping[str, int] | None, dims: Sequence[str]
) -> list[int] | None:
    if tile is None:
        return None
    lengths = [tile.get(dim, -1) for dim in dims] if isinstance(tile, Mapping) else list(tile)
    if len(lengths) != len(dims) or any(length < 1 and length != -1 for length in lengths):
        raise ValueError(
            f"tile is {tile}, but needs a length or -1 for each of {list(dims)};"
            " a dict gives lengths by name"
        )
    return lengths


def _cut(array: Array, tile: list[int] | None) -> dict[str, Any]:
    if tile is None:
        return {"tensor": tensor_column(array if array.ndim else array[None])}
    steps = [max(length, 1) if step == -1 else step for step, length in zip(tile, array.shape)]
    origins = list(itertools.product(*(range(0, n, step) for n, step in zip(array.shape, steps))))
    boxes = (tuple(slice(at, at + step) for at, step in zip(start, steps)) for start in origins)
    tiles = [array[box] for box in boxes]
    return {"origin": pa.array(origins, pa.list_(pa.int64())), "tensor": tensor_column(tiles)}
