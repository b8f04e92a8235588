"""Maps the files that the data source writes into memory, as columns. Needs no Spark."""

import json
import math
import shutil
import struct
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparktensor import _listing

_VERSION = "sparktensor.format.version"
_SAFETENSORS_DTYPES = {"BOOL": "bool", "BF16": "bfloat16"} | {
    f"{letter}{bits}": f"{kind}{bits}"
    for letter, kind in (("I", "int"), ("U", "uint"), ("F", "float"))
    for bits in (8, 16, 32, 64)
}


@dataclass(frozen=True)
class Column:
    """Some rows of one column. Values that are not numbers have the dtype "object"."""

    dtype: str
    shape: tuple[int, ...]
    values: Any
    """A NumPy array, with bfloat16 as uint16, or an Arrow array that NumPy cannot view."""

    def take(self, rows: NDArray[np.intp]) -> NDArray[Any]:
        if isinstance(self.values, np.ndarray):
            return self.values[rows]
        taken = self.values.take(rows)
        if self.dtype == "object":
            return np.fromiter(taken.to_pylist(), object, len(rows))
        bits: NDArray[Any] = taken.flatten().to_numpy(zero_copy_only=False)
        return bits.reshape(len(rows), *self.shape)

    def __str__(self) -> str:
        return f"{self.dtype} {list(self.shape)}"


Block = dict[str, Column]
"""Columns of one length, which is not 0: a file, or one record batch of an Arrow file."""


def length(block: Block) -> int:
    return len(next(iter(block.values())).values)


def read_blocks(root: Path, files: Sequence[Path], columns: Sequence[str] | None) -> list[Block]:
    """Maps the files, and checks that all rows of a column can be stacked."""
    blocks: list[Block] = []
    first_file = root
    for file, partitions in zip(files, _listing.partitions(root, files), strict=True):
        try:
            for stored, rows in _read(file, partitions.keys(), columns):
                block = stored | {
                    name: _repeat(name, value, rows)
                    for name, value in partitions.items()
                    if columns is None or name in columns
                }
                if columns is not None:
                    block = _select(block, columns)
                if not blocks:
                    first_file = file
                else:
                    _check_alike(block, blocks[0], first_file)
                blocks.append(block)
        except (
            ValueError,
            TypeError,
            KeyError,
            OSError,
            struct.error,
            zipfile.BadZipFile,
            zlib.error,
        ) as e:
            raise ValueError(f"{file}: {e}") from e
    return blocks


def _select(block: Block, columns: Sequence[str]) -> Block:
    for name in columns:
        if name not in block:
            raise ValueError(f"there is no column {name!r}")
    return {name: block[name] for name in columns}


def _check_alike(block: Block, first: Block, first_file: Path) -> None:
    if block.keys() != first.keys():
        raise ValueError(f"it has the columns {list(block)}, but {first_file} has {list(first)}")
    for name, column in block.items():
        if (column.dtype, column.shape) != (first[name].dtype, first[name].shape):
            raise _unlike(name, column, f"{first[name]} (in {first_file})")


def _unlike(name: str, one: object, other: object) -> ValueError:
    return ValueError(
        f"column {name} has both {one} and {other}, but a batch needs one dtype and shape;"
        " use tensor_pad_to, a crop or tensor_cast before writing,"
        " or leave it out with columns=[...]"
    )


def _has_null(name: str) -> ValueError:
    return ValueError(
        f"column {name} has NULL, which a torch tensor cannot hold;"
        " filter those rows out before writing, or leave it out with columns=[...]"
    )


def _repeat(name: str, value: Any, rows: int) -> Column:
    """Repeats a partition's value; a type stands for a NULL of that type."""
    if value is int or value is float:
        raise _has_null(name)
    dtype = {int: "int64", float: "float64"}.get(type(value), "object")
    one = np.array(None if value is str else value, dtype)
    return Column(dtype, (), np.broadcast_to(one, rows))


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
    file: Path, folders: Collection[str], columns: Sequence[str] | None
) -> Iterator[tuple[Block, int]]:
    data = _map(str(file))
    start = data[:9].to_pybytes()
    if start.startswith(b"ARROW1"):
        schema = pa.ipc.open_file(data).schema
        _check_version((schema.metadata or {}).get(_VERSION.encode(), b"1").decode())
        names = _names(schema.names, folders, columns)
        for batch in _record_batches(_uncompressed_arrow(data, list(names))):
            block = {given: _arrow(batch.field(name), batch[name]) for name, given in names.items()}
            yield block, batch.num_rows
        return
    if start.startswith(b"\x93NUMPY"):
        arrays = {"tensor": _npy(data)}
    elif start[8:] == b"{":
        arrays = _safetensors(data)
    elif start.startswith(b"PK"):
        arrays = _npz(_uncompressed_npz(data))
    else:
        raise ValueError("not an Arrow, npz, npy or safetensors file")
    lengths = {name: len(column.values) for name, column in arrays.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"its arrays differ in their number of rows: {lengths}")
    if any(lengths.values()):
        names = _names(list(arrays), folders, columns)
        yield {given: arrays[name] for name, given in names.items()}, length(arrays)


def _record_batches(data: pa.Buffer) -> Iterator[pa.RecordBatch]:
    reader = pa.ipc.open_file(data)
    batches = map(reader.get_batch, range(reader.num_record_batches))
    return (batch for batch in batches if batch.num_rows)


def _uncompressed_arrow(data: pa.Buffer, names: list[str]) -> pa.Buffer:
    """PyArrow does not tell a file's compression, but it gives views only of plain bytes."""
    first = next(_record_batches(data), None)
    if first is None or all(
        0 <= buffer.address - data.address < len(data)
        for column in first.columns
        for buffer in column.buffers()
        if buffer
    ):
        return data

    def write(copy: IO[bytes]) -> None:
        with pa.ipc.new_file(copy, first.select(names).schema) as writer:
            for batch in _record_batches(data):
                writer.write_batch(batch.select(names))

    return _map_copy(write)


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


def _stacked(dtype: str, shape: Sequence[int], stored: Any, data: Any, order: Any = "C") -> Column:
    needed = math.prod(shape) * np.dtype(stored).itemsize
    if len(data) < needed:
        raise ValueError(f"{dtype} {list(shape)} needs {needed} bytes, but only {len(data)} follow")
    if not shape:
        raise ValueError("an array of rank 0 has no rows")
    values = np.frombuffer(data, stored, math.prod(shape)).reshape(shape, order=order)
    return Column(dtype, tuple(shape[1:]), values)


def _npy(data: pa.Buffer) -> Column:
    source = pa.BufferReader(data)
    npy: Any = np.lib.format
    is_first_version = npy.read_magic(source) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, fortran, dtype = read_header(source)
    if dtype.kind not in "biuf":
        raise ValueError(f"a tensor cannot hold {dtype}")
    return _stacked(dtype.name, shape, dtype, data[source.tell() :], "F" if fortran else "C")


def _npz(data: pa.Buffer) -> Block:
    arrays = {}
    with zipfile.ZipFile(pa.BufferReader(data)) as archive:
        for entry in archive.infolist():
            # The entry's own header is 30 bytes, ending in the lengths of its name and extras.
            name_and_extras = struct.unpack_from("<HH", data, entry.header_offset + 26)
            start = entry.header_offset + 30 + sum(name_and_extras)
            content = data[start : start + entry.file_size]
            arrays[entry.filename.removesuffix(".npy")] = _npy(content)
    return arrays


def _safetensors(data: pa.Buffer) -> Block:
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
            stored = "uint16" if dtype == "bfloat16" else dtype
            arrays[name] = _stacked(dtype, entry["shape"], stored, data[start:][first:last])
    return arrays


def _is_number(arrow_type: pa.DataType) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    return any(is_kind(arrow_type) for is_kind in kinds)


def _arrow(field: pa.Field, array: pa.Array) -> Column:
    metadata = field.metadata or {}
    # PyArrow leaves the name of an extension type that it does not know in the metadata.
    extension = getattr(field.type, "extension_name", None)
    extension = extension or metadata.get(b"ARROW:extension:name", b"").decode()
    is_tensor = extension in ("arrow.fixed_shape_tensor", "arrow.variable_shape_tensor")
    if not is_tensor and not _is_number(field.type):
        return Column("object", (), array)
    if array.null_count:
        raise _has_null(field.name)
    if not is_tensor:
        numbers = array.to_numpy(zero_copy_only=False)
        return Column(numbers.dtype.name, (), numbers)
    permutation = getattr(field.type, "permutation", None) or []
    if permutation != sorted(permutation):
        raise ValueError(f"column {field.name} has permuted axes; read and write it with Spark")
    lists = getattr(array, "storage", array)
    if extension == "arrow.fixed_shape_tensor":
        shape = tuple(field.type.shape)
    else:
        shape, *others = dict.fromkeys(map(tuple, lists.field("shape").to_pylist()))
        if others:
            raise _unlike(field.name, list(shape), list(others[0]))
        lists = lists.field("data")
    if pa.types.is_boolean(lists.type.value_type):
        return Column("bool", shape, lists)
    values = lists.flatten().to_numpy().reshape(len(array), *shape)
    is_bfloat16 = metadata.get(b"sparktensor.dtype") == b"bfloat16"
    return Column("bfloat16" if is_bfloat16 else values.dtype.name, shape, values)
