"""Makes the inputs: uncompressed files that repeat a seeded block of rows."""

import functools
import io
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from .columns import Array, Keys, to_batch

FILES = 16
SAMPLE_ROWS = 32
CLIP = 16_000
Block = Array | Sequence[Array]


@functools.cache
def images() -> Array:
    """Each channel has a range of its own, so that a mix-up of channels shows."""
    return np.random.default_rng(1).integers(0, (256, 200, 150), (128, 256, 256, 3), np.uint8)


@functools.cache
def tokens() -> Array:
    return np.random.default_rng(2).standard_normal((64, 128, 768), np.float32)


@functools.cache
def ragged_images() -> Sequence[Array]:
    random = np.random.default_rng(3)
    sides = random.integers((450, 325), (551, 426), (64, 2))
    return [random.integers(0, 256, (*side, 3), np.uint8) for side in sides]


@functools.cache
def queries() -> Array:
    return np.random.default_rng(4).standard_normal((8192, 768), np.float32)


@functools.cache
def stored_vectors() -> Array:
    """A vector in each column."""
    return np.random.default_rng(5).standard_normal((768, 10_000), np.float32)


@functools.cache
def short_vectors() -> Array:
    return np.random.default_rng(6).standard_normal((16_384, 128), np.float32)


@functools.cache
def clips() -> Array:
    """A second of noise at 16 kHz in each row."""
    return np.random.default_rng(11).standard_normal((256, CLIP), np.float32)


@functools.cache
def weights() -> Array:
    """A kernel that is not separable, and has no zero to skip."""
    return np.random.default_rng(12).uniform(0.01, 0.07, (5, 5))


@functools.cache
def jpegs() -> Sequence[Array]:
    """Blurred noise with grain, 500x375, which compresses about as a photo does."""
    random = np.random.default_rng(7)
    files = []
    for _ in range(SAMPLE_ROWS):
        blobs = Image.fromarray(random.integers(0, 256, (24, 32, 3), np.uint8))
        pixels = np.asarray(blobs.resize((500, 375))) + random.normal(0, 12, (375, 500, 1))
        file = io.BytesIO()
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
        files.append(np.frombuffer(file.getvalue(), np.uint8))
    return files


def repeats(block: Block, rows: int) -> Iterator[tuple[Keys, Any]]:
    for start in range(0, rows, len(block)):
        count = min(len(block), rows - start)
        yield np.arange(start, start + count), block[:count]


def write_npy(file: Path, block: Block, rows: int) -> None:
    header = {"descr": block[0].dtype.str, "fortran_order": False, "shape": (rows, *block[0].shape)}
    with file.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for _, tensors in repeats(block, rows):
            stream.write(tensors.data)


def write_arrow(file: Path, block: Block, rows: int) -> None:
    offsets = np.cumsum([0, *(tensor.size for tensor in block)], dtype=np.int32)
    data = pa.ListArray.from_arrays(offsets, np.concatenate([each.ravel() for each in block]))
    shapes = pa.array([tensor.shape for tensor in block], pa.list_(pa.int32(), block[0].ndim))
    column = pa.StructArray.from_arrays([data, shapes], ["data", "shape"])
    extension = {
        "ARROW:extension:name": "arrow.variable_shape_tensor",
        "ARROW:extension:metadata": "{}",
    }
    schema = pa.schema([("index", pa.int64()), pa.field("tensor", column.type, metadata=extension)])
    with pa.ipc.new_file(str(file), schema) as writer:
        for keys, _ in repeats(block, rows):
            writer.write_batch(
                pa.record_batch([pa.array(keys), column[: len(keys)]], schema=schema)
            )


def write_batches(file: Path, batches: list[pa.RecordBatch], values_in_page: int) -> None:
    with pq.ParquetWriter(
        file,
        batches[0].schema,
        compression="none",
        use_dictionary=False,
        write_statistics=["index"],
        write_batch_size=values_in_page,
    ) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_parquet(file: Path, block: Block, rows: int) -> None:
    write_batches(file, [to_batch(keys, tensor=each) for keys, each in repeats(block, rows)], 4)


def write_arrays(file: Path, block: Block, rows: int) -> None:
    batches = []
    for keys, vectors in repeats(block, rows):
        offsets = np.arange(len(keys) + 1, dtype=np.int32) * vectors.shape[1]
        column = pa.ListArray.from_arrays(offsets, vectors.ravel())
        batches.append(pa.record_batch([pa.array(keys), column], ["index", "vector"]))
    write_batches(file, batches, 1024)


def write_binaries(file: Path, block: Block, rows: int) -> None:
    column = pa.array([each.tobytes() for each in block], pa.binary())
    batches = [
        pa.record_batch([pa.array(keys), column[: len(keys)]], ["index", "jpeg"])
        for keys, _ in repeats(block, rows)
    ]
    write_batches(file, batches, 4)


WRITERS: dict[str, Callable[[Path, Block, int], None]] = {
    "npy": write_npy,
    "arrow": write_arrow,
    "parquet": write_parquet,
    "arrays.parquet": write_arrays,
    "binaries.parquet": write_binaries,
}


@dataclass(frozen=True)
class Part:
    """Some of a data set, in files of equal length. Each file's index counts from 0."""

    folder: Path
    files: int
    rows_in_file: int

    @property
    def rows(self) -> int:
        return self.files * self.rows_in_file

    def paths(self, form: str) -> list[str]:
        return [str(self.folder / f"{number:02}.{form}") for number in range(self.files)]


class DataSet:
    """The same rows in several forms and sizes. With no rows, it holds only the sample."""

    def __init__(self, folder: Path, block: Block, rows: int, forms: Sequence[str]) -> None:
        self.folder, self.block = folder, block
        self.sample = Part(folder / "sample", 1, SAMPLE_ROWS)
        self.hundredth, self.tenth, self.whole = (
            Part(folder / str(share), FILES, -(-rows // (FILES * share))) for share in (100, 10, 1)
        )
        parts = [
            part for part in (self.whole, self.tenth, self.hundredth, self.sample) if part.rows
        ]
        for part in parts:
            part.folder.mkdir(parents=True)
        with ThreadPoolExecutor(FILES) as threads:
            writes = [
                threads.submit(WRITERS[form], Path(path), block, part.rows_in_file)
                for part in parts
                for form in forms
                for path in part.paths(form)
            ]
        for write in writes:
            write.result()

    def largest(self, rows: float) -> Part:
        """The largest part of at most so many rows, or else the smallest."""
        halves = [replace(self.whole, files=FILES // share) for share in (1, 2, 4)]
        return next((part for part in (*halves, self.tenth) if part.rows <= rows), self.hundredth)

    def close(self) -> None:
        with ThreadPoolExecutor(FILES) as threads:
            list(threads.map(Path.unlink, list(self.whole.folder.glob("*"))))
        shutil.rmtree(self.folder)


def row_bytes(block: Block) -> float:
    return sum(int(row.nbytes) for row in block) / len(block)
