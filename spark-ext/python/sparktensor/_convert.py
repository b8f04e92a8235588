"""Moves tensors between DataFrames and NumPy or MLlib."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from sparktensor import _names, _versions
from sparktensor import functions as T
from sparktensor._arguments import Wrapper, operand
from sparktensor._arrays import (
    ARROW_TYPE,
    Array,
    canonical,
    is_number_type,
    is_row_list,
    is_tensor_type,
    objects,
    to_arrow,
    view,
)

Rows = ArrayLike | Sequence[ArrayLike | None]
_One = str | Column | Wrapper

_PIECE_BYTES = 8 << 20


def from_numpy(
    spark: SparkSession,
    data: Rows | Mapping[str, Rows],
    column: str = "tensor",
    *,
    index: str | None = "index",
) -> DataFrame:
    """Returns a DataFrame with a row for each entry of an array's axis 0, or of a list.

    The entries of a list may differ in shape and dtype, and None gives NULL. A dict gives a column
    for each key, and there numbers or strings, such as labels, give a plain SQL column. `index`
    names a first column that counts the rows; None leaves it out.
    """
    if isinstance(data, Mapping):
        columns = {
            name: _plain(rows) if _is_plain(rows) else tensor_column(rows)
            for name, rows in data.items()
        }
    else:
        columns = {column: tensor_column(data)}
    lengths = {name: len(rows) for name, rows in columns.items()}
    if len(set(lengths.values())) != 1:
        raise ValueError(f"from_numpy needs columns of one length, but has {lengths}")
    if index in columns:
        raise ValueError(f"from_numpy: {index!r} is also the index's name; pass index=None")
    count = max(lengths.values())
    if index is not None:
        columns = {index: pa.array(np.arange(count, dtype=np.int64)), **columns}
    return frame(spark, pa.table(columns))


def frame(spark: SparkSession, table: pa.Table) -> DataFrame:
    # Spark computes a projection of local data on the driver, row by row, unless a step lies
    # between the two. This one moves nothing.
    return _versions.from_arrow(spark, table).coalesce(max(table.num_rows, 1))


@overload
def to_numpy(df: DataFrame, column: _One = ..., *, ragged: bool = ...) -> Array: ...
@overload
def to_numpy(df: DataFrame, column: list[str], *, ragged: bool = ...) -> dict[str, Array]: ...
def to_numpy(
    df: DataFrame, column: _One | list[str] = "tensor", *, ragged: bool = False
) -> Array | dict[str, Array]:
    """Collects a column as one array whose axis 0 is the rows, or a list of columns as a dict.

    With `ragged`, tensors may differ in shape and dtype, or be NULL, and come as an object array.
    SQL arrays of numbers are stacked too, if they have one shape and `ragged` is false.
    """
    table = _versions.collect_arrow(_select(df, column))
    return _arrays(table, isinstance(column, list), ragged)


@overload
def iter_numpy(
    df: DataFrame, column: _One = ..., batch_size: int = ..., *, ragged: bool = ...
) -> Iterator[Array]: ...
@overload
def iter_numpy(
    df: DataFrame, column: list[str], batch_size: int = ..., *, ragged: bool = ...
) -> Iterator[dict[str, Array]]: ...
def iter_numpy(
    df: DataFrame,
    column: _One | list[str] = "tensor",
    batch_size: int = 256,
    *,
    ragged: bool = False,
) -> Iterator[Array | dict[str, Array]]:
    """Yields what `to_numpy` gives, in order, in batches of `batch_size` rows and a last rest.

    The first batch runs the whole query and leaves its result on the executors' disks. The driver
    then holds one batch and a few pieces of about 8 MiB, however large a partition is.

    Each batch of SQL arrays is stacked if it can be. With `ragged`, each is an object array.
    """
    if batch_size < 1:
        raise ValueError(f"iter_numpy: batch_size is {batch_size}; use 1 or more")
    tables = _regroup(_stream(_select(df, column)), batch_size)
    return (_arrays(table, isinstance(column, list), ragged) for table in tables)


def from_vector(vector: Column | str, dtype: Literal["float32", "float64"] = "float64") -> Column:
    """Turns a dense or sparse MLlib vector into a tensor of rank 1."""
    from pyspark.ml.functions import vector_to_array  # slow to import

    vector = F.col(vector) if isinstance(vector, str) else vector
    return T.tensor(F.when(vector.isNotNull(), vector_to_array(vector, dtype)))


def to_vector(t: Column | str) -> Column:
    """Turns a tensor's elements, in row-major order, into a dense MLlib vector."""
    from pyspark.ml.functions import array_to_vector

    elements = T.tensor_to_array(t)
    return F.when(elements.isNotNull(), array_to_vector(elements))


def _select(df: DataFrame, column: _One | list[str]) -> DataFrame:
    given: Sequence[_One] = column if isinstance(column, list | tuple) else [column]
    return df.select(*(_names.quoted(df, c) if isinstance(c, str) else operand(c) for c in given))


def _is_plain(rows: Any) -> bool:
    if is_row_list(rows):
        return all(np.ndim(row) == 0 for row in rows)
    return np.ndim(rows) == 1


def _plain(rows: Any) -> pa.Array:
    if is_row_list(rows) or np.asarray(rows).dtype.kind in "OSTUM":
        values = pa.array(rows if isinstance(rows, np.ndarray) else list(rows))
    else:
        array = canonical(rows)
        values = pa.array(array.astype(np.float32) if array.dtype.name == "bfloat16" else array)
    wider = {  # for the types that Spark lacks
        pa.uint8(): pa.int16(),
        pa.uint16(): pa.int32(),
        pa.uint32(): pa.int64(),
        pa.uint64(): pa.decimal128(20, 0),
        pa.float16(): pa.float32(),
    }
    return values.cast(wider.get(values.type, values.type))


def tensor_column(rows: Any) -> pa.ChunkedArray:
    """Converts in pieces, because one Arrow array holds under 2 GiB and one task takes a piece."""
    if is_row_list(rows):
        largest = max((np.asarray(row).nbytes for row in rows), default=0)
    else:
        rows = np.asanyarray(rows)
        if rows.ndim == 0:
            raise ValueError("from_numpy: an array of rank 0 has no rows; put it in a list")
        largest = rows[:1].nbytes
    step = max(1, _PIECE_BYTES // max(1, largest))
    pieces = [to_arrow(rows[start : start + step]) for start in range(0, len(rows), step)]
    return pa.chunked_array(pieces or [to_arrow([])], ARROW_TYPE)


def _arrays(table: pa.Table, as_dict: bool, ragged: bool) -> Array | dict[str, Array]:
    arrays = {}
    for name, column in zip(table.column_names, table.columns):
        try:
            arrays[name] = _array(column, ragged)
        except ValueError as error:
            raise ValueError(f"column {name}: {error}") from None
    if as_dict:
        return arrays
    if table.num_columns != 1:
        raise ValueError(f"expected one column, but got {table.column_names}; pass them as a list")
    return arrays[table.column_names[0]]


def _array(column: pa.ChunkedArray, ragged: bool) -> Array:
    """Returns an array that the caller owns and may write to."""
    if _holds_numbers(column.type):
        whole = None if ragged else _stacked(column)
        return _apart(column) if whole is None else whole
    if not is_tensor_type(column.type):
        if column.null_count and pa.types.is_integer(column.type):
            raise ValueError("NumPy's integers have no NULL; filter it out, or use coalesce")
        return np.array(column.to_numpy())
    if ragged:
        rows = view(column, ragged=True)
        for index, row in enumerate(rows):
            rows[index] = None if row is None else row.copy()
        return rows
    try:
        pieces = [view(chunk) for chunk in column.chunks if len(chunk)]
    except ValueError:
        pieces = []
    if len({(piece.dtype, piece.shape[1:]) for piece in pieces}) == 1:
        return np.concatenate(pieces)
    return view(column)  # it is empty, or this names the row that differs


def _is_list(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_list(arrow_type) or pa.types.is_large_list(arrow_type))


def _holds_numbers(arrow_type: pa.DataType) -> bool:
    """Tells whether this is an array of numbers, at any depth."""
    return _is_list(arrow_type) and (
        is_number_type(arrow_type.value_type) or _holds_numbers(arrow_type.value_type)
    )


def _stacked(values: pa.Array | pa.ChunkedArray) -> Array | None:
    """Gives each depth of SQL arrays an axis, or returns None if they have no one shape."""
    shape = [len(values)]
    while _is_list(values.type):
        lengths = pc.list_value_length(values).unique().to_pylist() or [0]
        if len(lengths) > 1 or values.null_count:
            return None
        shape += lengths
        values = pc.list_flatten(values)
    if values.null_count and not pa.types.is_floating(values.type):
        return None
    return np.array(values.to_numpy(zero_copy_only=False)).reshape(shape)


def _apart(column: pa.ChunkedArray) -> Array:
    def row(values: pa.Array) -> Array:
        whole = _stacked(values)
        return np.array(values.to_numpy(zero_copy_only=False)) if whole is None else whole

    return objects([row(each.values) if each.is_valid else None for each in column])


def _stream(df: DataFrame) -> Iterator[pa.Table]:
    """Yields the rows in order. Spark hands over whole partitions, so each becomes a small one."""
    piece_bytes = _PIECE_BYTES

    # Nested, so that it travels by value and the executors need not have this package.
    def pack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        offset = 0
        for batch in batches:
            step = max(1, batch.num_rows * piece_bytes // max(1, batch.nbytes))
            for start in range(0, batch.num_rows, step):
                sink = pa.BufferOutputStream()
                with pa.ipc.new_stream(sink, batch.schema) as writer:
                    writer.write_batch(batch.slice(start, step))
                piece = sink.getvalue().to_pybytes()
                yield pa.record_batch({"offset": [offset], "piece": [piece]})
                offset += len(piece)

    # mapInArrow looks its columns up by name, and takes a dot for a struct's field.
    numbered = df.toDF(*(f"c{position}" for position in range(len(df.columns))))
    packed = numbered.mapInArrow(pack, "offset long, piece binary")
    pieces = _versions.checkpoint(packed.withColumn("part", F.spark_partition_id()))
    totals = pieces.groupBy("part").agg(F.sum(F.length("piece")), F.count("piece")).collect()
    sizes = {row[0]: row[1] for row in totals}
    if not sizes:
        return
    starts = [0, *itertools.accumulate(sizes.get(part, 0) for part in range(max(sizes) + 1))]
    position = F.from_json(F.lit(json.dumps(starts)), "array<long>")[F.col("part")] + F.col(
        "offset"
    )
    small = _versions.partition_by(
        pieces.select(position.alias("position"), "piece"),
        F.floor(F.col("position") / piece_bytes).cast("int"),
        numbers=starts[-1] // piece_bytes + 1,
        rows=sum(row[2] for row in totals),
    ).sortWithinPartitions("position")
    for row in small.toLocalIterator(prefetchPartitions=True):
        yield pa.ipc.open_stream(row.piece).read_all().rename_columns(df.columns)


def _regroup(tables: Iterable[pa.Table], size: int) -> Iterator[pa.Table]:
    waiting: list[pa.Table] = []
    count = 0
    for table in tables:
        while count + table.num_rows >= size:
            yield pa.concat_tables([*waiting, table.slice(0, size - count)])
            table, waiting, count = table.slice(size - count), [], 0
        if table.num_rows:
            waiting.append(table)
            count += table.num_rows
    if waiting:
        yield pa.concat_tables(waiting)
