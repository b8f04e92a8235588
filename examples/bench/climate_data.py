"""Made-up daily sea temperatures, the stores that hold them, and plain loops that read those."""

import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import h5py
import netCDF4
import numcodecs
import numpy as np
import zarr
from zarr.codecs import BloscCodec

from .columns import Array

NAME = "temperature"
DIMENSIONS = ("time", "y", "x")
FIRST_DAY = "2000-01-01"
TIME_UNITS = f"days since {FIRST_DAY}"
DAYS = 3653
SIDE = 32
CHUNK = (365, SIDE, SIDE)
Item = TypeVar("Item")

numcodecs.blosc.use_threads = False


@dataclass(frozen=True)
class Store:
    path: Path
    codec: Any
    """Unpacks a chunk."""
    chunk_bytes: int
    chunks: Sequence[tuple[Path, int, int]]
    """Each one's file, offset and length."""

    def unpack_all(self, cores: int) -> None:
        """The plain loop: on each core, reads chunks and unpacks them into one buffer."""
        waiting = iter(self.chunks)

        def loop(_: int) -> None:
            packed = memoryview(bytearray(2 * self.chunk_bytes))
            unpacked = np.empty(self.chunk_bytes, np.uint8)
            for path, offset, length in waiting:
                with open(path, "rb", buffering=0) as file:
                    os.preadv(file.fileno(), [packed[:length]], offset)
                self.codec.decode(packed[:length], out=unpacked)

        in_threads(loop, range(cores), cores)


def in_threads(function: Callable[[Item], None], items: Sequence[Item], cores: int) -> None:
    with ThreadPoolExecutor(cores) as threads:
        list(threads.map(function, items))


def months(days: int) -> Array:
    """Gives each day's month, from 0 to 11."""
    dates = np.datetime64(FIRST_DAY) + np.arange(days)
    return dates.astype("datetime64[M]").astype(np.int64) % 12


def temperatures(days: int, side: int, cores: int) -> Array:
    """Latitude, seasons, drifting weather and noise, in steps of 1/128 K. Islands are NaN."""
    y, x = np.ogrid[:side, :side]
    latitude = (y + 0.5) / side * 2 - 1
    land = np.sin(y / 13 + np.sin(x / 29)) * np.sin(x / 17) > 0.45
    mean = np.where(land, np.nan, 302 - 28 * latitude**2).astype(np.float32)
    grids = np.empty((days, side, side), np.float32)

    def fill(first: int) -> None:
        day = np.arange(first, min(first + 16, days))[:, None, None]
        part = grids[first : first + 16]
        np.random.default_rng(first).standard_normal(dtype=np.float32, out=part)
        part *= 0.2
        part += mean
        part += np.float32(6 * latitude * np.cos(2 * np.pi * day / 365.25))
        part += np.float32(2 * np.sin(y / 23 + day / 7)) * np.float32(np.sin(x / 31 - day / 3))
        part *= 128
        np.rint(part, out=part)
        part /= 128

    in_threads(fill, range(0, days, 16), cores)
    return grids


def origins(grids: Array, chunk: Sequence[int]) -> list[tuple[int, ...]]:
    return list(itertools.product(*map(range, (0, 0, 0), grids.shape, chunk)))


def cut(grids: Array, origin: Sequence[int], chunk: Sequence[int]) -> Array:
    """Only the last days fall short of a whole chunk."""
    part = grids[tuple(slice(start, start + length) for start, length in zip(origin, chunk))]
    whole = np.full(chunk, np.nan, np.float32)
    whole[: len(part)] = part
    return whole


def write_zarr(path: Path, grids: Array, cores: int, chunk: tuple[int, ...] = CHUNK) -> Store:
    """zarr writes the metadata. The chunks are packed here, on every core."""
    group = zarr.create_group(path)
    days = np.arange(len(grids))
    group.create_array("time", data=days, dimension_names=["time"]).attrs["units"] = TIME_UNITS
    group.create_array(
        NAME,
        shape=grids.shape,
        dtype=grids.dtype,
        chunks=chunk,
        fill_value=np.nan,
        compressors=BloscCodec(cname="lz4", clevel=5, shuffle="shuffle"),
        dimension_names=DIMENSIONS,
    )
    codec = numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE)
    chunks = []

    def write(origin: tuple[int, ...]) -> None:
        file = path.joinpath(NAME, "c", *(str(at // length) for at, length in zip(origin, chunk)))
        file.parent.mkdir(parents=True, exist_ok=True)
        chunks.append((file, 0, file.write_bytes(codec.encode(cut(grids, origin, chunk)))))

    in_threads(write, origins(grids, chunk), cores)
    return Store(path, codec, int(np.prod(chunk)) * grids.itemsize, chunks)


def write_netcdf(path: Path, grids: Array, cores: int) -> Store:
    """netCDF4 writes the metadata. It would pack on one core, so h5py adds packed chunks."""
    with netCDF4.Dataset(path, "w") as file:
        for dimension, length in zip(DIMENSIONS, grids.shape):
            file.createDimension(dimension, length)
        days = file.createVariable("time", "i4", ["time"])
        days.units = TIME_UNITS
        days[:] = np.arange(len(grids))
        codec = numcodecs.Zstd(1) if file.has_zstd_filter() else numcodecs.Zlib(1)
        file.createVariable(
            NAME,
            "f4",
            DIMENSIONS,
            compression=codec.codec_id,
            complevel=1,
            shuffle=False,
            chunksizes=CHUNK,
            fill_value=np.nan,
        )
    chunks: list[tuple[Path, int, int]] = []
    with h5py.File(path, "r+") as hdf5:
        array = hdf5[NAME].id
        in_threads(
            lambda at: array.write_direct_chunk(at, codec.encode(cut(grids, at, CHUNK))),
            origins(grids, CHUNK),
            cores,
        )
        array.chunk_iter(lambda each: chunks.append((path, each.byte_offset, each.size)))
    return Store(path, codec, int(np.prod(CHUNK)) * grids.itemsize, chunks)
