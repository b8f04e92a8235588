"""The climate job in xarray with Dask, in each of the forms that may be the fastest."""

import functools
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import dask
import numpy as np
import xarray as xr

from .climate_data import NAME, SIDE
from .columns import Array

DAYS_IN_BLOCK = 64
HELPERS = ("flox", "numbagg")


@dataclass(frozen=True)
class Form:
    helpers: tuple[str, ...] = ()
    """Which of flox and numbagg xarray may use."""
    skipna: bool = False
    """A cell is NaN always or never, so both give one answer."""
    by_block: bool = False
    """Whether one delayed task reads a block and does the whole job for it."""
    side: int = 2 * SIDE
    scheduler: str = "threads"

    def __str__(self) -> str:
        parts = [*self.helpers, *["skipna=False"] * (not self.skipna)]
        parts += ["a task for each block"] * self.by_block
        return ", ".join([*parts, f"{self.side}x{self.side}", self.scheduler])

    def with_other_libraries(self) -> Iterator["Form"]:
        found = tuple(filter(find_spec, HELPERS))
        yield self
        for helpers in dict.fromkeys([found, found[1:]]):
            yield replace(self, helpers=helpers, skipna=True)
        yield replace(self, helpers=found, skipna=False)

    def with_other_workers(self) -> Iterator["Form"]:
        """Dask's arrays would pass between processes, so those get whole blocks alone."""
        yield self
        yield replace(self, by_block=False)
        yield replace(self, scheduler="processes")

    def with_other_blocks(self) -> Iterator["Form"]:
        yield replace(self, side=SIDE)
        yield replace(self, side=4 * SIDE)


def summarize(grids: xr.DataArray, form: Form) -> tuple[Any, Any]:
    """Gives Dask's arrays if `grids` has chunks, and else NumPy's."""
    xr.set_options(**{f"use_{each}": each in form.helpers for each in HELPERS})  # type: ignore[no-untyped-call]
    grids = grids if grids.chunks else grids.compute()
    means = grids.groupby("time.month").mean(skipna=form.skipna)
    return means.data, grids.quantile(0.9, "time", skipna=form.skipna).data


def run(path: Path, form: Form, height: int, workers: Executor) -> tuple[Array, Array]:
    """Does the job for the grid's first `height` lines."""
    options: dict[str, Any] = {"engine": "zarr", "consolidated": False} if path.is_dir() else {}
    compute = functools.partial(dask.compute, scheduler=form.scheduler, pool=workers, chunksize=1)
    with xr.open_dataset(path, **options) as dataset:
        grids = dataset[NAME].isel(y=slice(height))
        if form.by_block:
            ys, xs = (
                [slice(start, start + form.side) for start in range(0, length, form.side)]
                for length in grids.shape[1:]
            )
            task = dask.delayed(summarize)
            blocks = compute(*([task(grids[:, y, x], form) for x in xs] for y in ys))
            means, high = (np.block([[both[i] for both in row] for row in blocks]) for i in (0, 1))
        else:
            if grids.encoding["preferred_chunks"]["time"] == 1:
                # Or each block would unpack every day.
                grids = grids.chunk(time=DAYS_IN_BLOCK)
            means, high = compute(*summarize(grids.chunk(time=-1, y=form.side, x=form.side), form))
    return means, high
