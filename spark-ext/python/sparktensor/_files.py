"""Maps files of tables and arrays into memory, as columns. Needs no Spark."""

import itertools
import json
import math
import shutil
import struct
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparktensor import _columns, _listing
from sparktensor._arrays import Array
from sparktensor._columns import Column

_BLOCK_BYTES = 16 << 20
_MAX_DECODED_ROWS = 1024
_VERSION = "sparktensor.format.version"
_ONLY_FOR_SPARK = {
    "an HDF5 or NetCDF": (b"\x89HDF\r\n", b"CDF\x01", b"CDF\x02", b"CDF\x05"),
    "a TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_SAFETENSORS_DTYPES = {"BOOL": "bool", "BF16": "bfloat16"} | {
    f"{letter}{bits}": f"{kind}{bits}"
    for letter, kind in (("I", "int"), ("U", "uint"), ("F", "float"))
    for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True)
class Request:
    """The columns to read, or None for all, and those whose tensors stay apart."""

    columns: Sequence[str] | None
    ragged: bool | Sequence[str]

    def is_ragged(self, name: str) -> bool:
        return self.ragged if isinstance(self.ragged, bool) else name in self.ragged


@dataclass(frozen=True)
class Block:
    """Columns of one length, which is not 0: a file of arrays, or one record batch of a table."""

    file: Path
    rows: int
    columns: dict[str, Column]

    def take(self, name: str, rows: _columns.Rows) -> Array:
        try:
            return self.columns[name].take(rows)
        except (ValueError, TypeError) as e:
            raise ValueError(f"{self.file}: column {name}: {e}") from e


def read_blocks(root: Path, files: Sequence[Path], request: Request) -> list[Block]:
    """Maps the files, and checks that all rows of a column can be stacked, unless it is ragged."""
    blocks: list[Block] = []
    for file, partitions in zip(files, _listing.partitions(root, files), strict=True):
        try:
            for stored, rows in _read(file, partitions.keys(), request):
                columns = stored | {
                    name: _repeat(name, value, rows)
                    for name, value in partitions.items()
                    if request.columns is None or name in request.columns
                }
                blocks.append(Block(file, rows, _select(columns, request)))
                _check_alike(blocks[-1].columns, blocks[0])
        except (
            ValueError,
            TypeError,
            KeyError,
            OSError,
            pa.ArrowNotImplementedError,
            struct.error,
            zipfile.BadZipFile,
            zlib.error,
        ) as e:
            raise ValueError(f"{file}: {e}") from e
    return blocks


def _select(columns: dict[str, Column], request: Request) -> dict[str, Column]:
    for name in request.columns or ():
        if name not in columns:
            raise ValueError(f"there is no column {name!r}")
    for name in () if isinstance(request.ragged, bool) else request.ragged:
        if name not in columns or columns[name].dtype != _columns.RAGGED:
            raise ValueError(f"ragged names {name!r}, but no such column of tensors is read")
    return {name: columns[name] for name in request.columns or columns}


def _check_alike(columns: dict[str, Column], first: Block) -> None:
    if columns.keys() != first.columns.keys():
        raise ValueError(
            f"it has the columns {list(columns)}, but {first.file} has {list(first.columns)}"
        )
    for name, column in columns.items():
        known = first.columns[name]
        if (column.dtype, column.shape) != (known.dtype, known.shape):
            raise _columns.unlike(name, column, f"{known} (in {first.file})")


def _repeat(name: str, value: Any, rows: int) -> Column:
    """Repeats a partition's value; a type stands for a NULL of that type."""
    if value is int or value is float:
        raise _columns.has_null(name)
    dtype = {int: "int64", float: "float64"}.get(type(value), _columns.OBJECT)
    one = np.array(None if value is str else value, dtype)
    return _columns.of_numpy(np.broadcast_to(one, rows))


def _names(
    stored: Sequence[str], folders: Collection[str], columns: Sequence[str] | None
) -> dict[str, str]:
    """Maps a file's wanted columns to their names in a batch, where a folder's name comes first."""
    names = {name: name for name in stored}
    for name in filter(folders.__contains__, stored):
        while names[name] in folders or names[name] in stored:
            names[name] = "array_" + names[name]
        if columns is None or (name in columns and names[name] not in columns):
            warnings.warn(
                f"column {name} holds the values of the folders {name}=;"
                f" the files' own column of that name is {names[name]}",
                stacklevel=1,
            )
    return {name: given for name, given in names.items() if columns is None or given in columns}


def _map(path: str) -> pa.Buffer:
    # Unlike Python's mmap, this mapping outlives its descriptor, so many files can be mapped.
    with pa.memory_map(path) as source:
        return source.read_buffer()


def _map_copy(write: Callable[[IO[bytes]], None]) -> pa.Buffer:
    """Maps a temporary file, which takes disk space rather than memory until it is unmapped."""
    with tempfile.NamedTemporaryFile(prefix="sparktensor-") as copy:
        write(copy)
        copy.flush()
        return _map(copy.name)


def _read(
    file: Path, folders: Collection[str], request: Request
) -> Iterator[tuple[dict[str, Column], int]]:
    data = _map(str(file))
    start = data[:9].to_pybytes()
    if start.startswith((b"ARROW1", b"PAR1")):
        is_arrow = start.startswith(b"ARROW1")
        schema = (
            pa.ipc.open_file(data).schema if is_arrow else pq.read_schema(pa.BufferReader(data))
        )
        _check_version((schema.metadata or {}).get(_VERSION.encode(), b"1").decode())
        names = _names(schema.names, folders, request.columns)
        for batch in (_arrow if is_arrow else _parquet)(data, list(names)):
            columns = {
                given: _columns.of_arrow(batch.field(name), batch[name], request.is_ragged(given))
                for name, given in names.items()
            }
            yield columns, batch.num_rows
        return
    if start.startswith(b"\x93NUMPY"):
        arrays = {"tensor": _npy(data)}
    elif start[8:] == b"{":
        arrays = _safetensors(data)
    elif start.startswith(b"PK"):
        arrays = _npz(_uncompressed_npz(data))
    else:
        for kind, marks in _ONLY_FOR_SPARK.items():
            if start.startswith(marks):
                raise ValueError(f"this is {kind} file; {_listing.CONVERT}")
        raise ValueError("not an Arrow, Parquet, npz, npy or safetensors file")
    lengths = {name: len(array) for name, array in arrays.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"its arrays differ in their number of rows: {lengths}")
    if any(lengths.values()):
        columns = {
            given: _columns.of_numpy(arrays[name], request.is_ragged(given))
            for name, given in _names(list(arrays), folders, request.columns).items()
        }
        yield columns, max(lengths.values())


def _record_batches(data: pa.Buffer) -> Iterator[pa.RecordBatch]:
    reader = pa.ipc.open_file(data)
    batches = map(reader.get_batch, range(reader.num_record_batches))
    return (batch for batch in batches if batch.num_rows)


def _arrow(data: pa.Buffer, names: list[str]) -> Iterable[pa.RecordBatch]:
    """PyArrow does not tell a file's compression, but it gives views only of plain bytes."""
    first = next(_record_batches(data), None)
    if first is None or all(
        0 <= buffer.address - data.address < len(data)
        for column in first.columns
        for buffer in column.buffers()
        if buffer
    ):
        return _record_batches(data)
    return _mapped(batch.select(names) for batch in _record_batches(data))


def _parquet(data: pa.Buffer, names: list[str]) -> Iterable[pa.RecordBatch]:
    """Parquet cannot give one row without decoding its neighbours, so all are decoded once."""
    file = pq.ParquetFile(pa.BufferReader(data))

    def decoded() -> Iterator[pa.RecordBatch]:
        for number in range(file.num_row_groups):
            group = file.metadata.row_group(number)
            # Rows that repeat are far larger than their encoding, hence the second bound.
            rows = min(
                group.num_rows * _BLOCK_BYTES // max(1, group.total_byte_size), _MAX_DECODED_ROWS
            )
            for batch in file.iter_batches(max(1, rows), [number], names, use_threads=False):
                yield batch.select(names)

    return _mapped(_joined(decoded()) if names else decoded())


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Joins small batches, since a shuffled batch takes its rows from each block in turn."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= _BLOCK_BYTES:
            yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
            waiting, size = [], 0
    if waiting:
        yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()


def _mapped(batches: Iterator[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
    """Moves batches from memory to a temporary file: a stream, where dictionaries may differ."""
    first = next(batches, None)
    if first is None:
        return []

    def write(copy: IO[bytes]) -> None:
        with pa.ipc.new_stream(copy, first.schema) as writer:
            for batch in itertools.chain([first], batches):
                writer.write_batch(batch)

    return (batch for batch in pa.ipc.open_stream(_map_copy(write)) if batch.num_rows)


def _uncompressed_npz(data: pa.Buffer) -> pa.Buffer:
    def write(copy: IO[bytes]) -> None:
        with zipfile.ZipFile(copy, "w") as plain:
            for entry in archive.infolist():
                with (
                    archive.open(entry) as source,
                    plain.open(entry.filename, "w", force_zip64=True) as target,
                ):
                    shutil.copyfileobj(source, target)

    with zipfile.ZipFile(pa.BufferReader(data)) as archive:
        is_plain = all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist())
        return data if is_plain else _map_copy(write)


def _check_version(version: str) -> None:
    if version != "1":
        raise ValueError(
            f"the file has format version {version!r}, but this release reads version 1;"
            " upgrade sparktensor"
        )


def _stacked(dtype: np.dtype[Any], shape: Sequence[int], data: Any, order: Any = "C") -> Array:
    needed = math.prod(shape) * dtype.itemsize
    if len(data) < needed:
        raise ValueError(
            f"{dtype.name} {list(shape)} needs {needed} bytes, but only {len(data)} follow"
        )
    if not shape:
        raise ValueError("an array of rank 0 has no rows")
    return np.frombuffer(data, dtype, math.prod(shape)).reshape(shape, order=order)


def _npy(data: pa.Buffer) -> Array:
    source = pa.BufferReader(data)
    npy: Any = np.lib.format
    is_first_version = npy.read_magic(source) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(source)
    if dtype.kind not in "biuf":
        raise ValueError(f"a tensor cannot hold {dtype}")
    return _stacked(dtype, shape, data[source.tell() :], "F" if fortran else "C")


def _npz(data: pa.Buffer) -> dict[str, Array]:
    arrays = {}
    with zipfile.ZipFile(pa.BufferReader(data)) as archive:
        for entry in archive.infolist():
            # The entry's own header is 30 bytes, ending in the lengths of its name and extras.
            name_and_extras = struct.unpack_from("<HH", data, entry.header_offset + 26)
            start = entry.header_offset + 30 + sum(name_and_extras)
            content = data[start : start + entry.file_size]
            arrays[entry.filename.removesuffix(".npy")] = _npy(content)
    return arrays


def _safetensors(data: pa.Buffer) -> dict[str, Array]:
    start = 8 + struct.unpack_from("<Q", data)[0]
    if start > len(data):
        raise ValueError(f"the header ends at byte {start}, but the file has {len(data)}")
    header = json.loads(data[8:start].to_pybytes())
    _check_version((header.get("__metadata__") or {}).get(_VERSION, "1"))
    arrays = {}
    for name, entry in header.items():
        if name != "__metadata__":
            dtype = _SAFETENSORS_DTYPES.get(entry["dtype"], entry["dtype"])
            first, last = entry["data_offsets"]
            arrays[name] = _stacked(np.dtype(dtype), entry["shape"], data[start:][first:last])
    return arrays
