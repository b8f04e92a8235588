"""Joins the collected rows of a result into an xarray object."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from sparktensor import _versions
from sparktensor._arrays import Array, view
from sparktensor._xarray import labels
from sparktensor._xarray.result import Result, Variable


@dataclass(frozen=True)
class _Blocks:
    """One array's rows, with a row of `origins` and `shapes` for each. None is an unknown name."""

    tensors: list[Array]
    origins: Array
    shapes: Array
    dims: list[str | None]
    has_row_axis: bool

    def covered(self, axis: int) -> Array:
        spans = np.unique(np.stack([self.origins[:, axis], self.shapes[:, axis]], 1), axis=0)
        return np.unique(np.concatenate([np.arange(at, at + n) for at, n in spans]))


def assemble(result: Result, given: Mapping[str, Any]) -> xr.DataArray | xr.Dataset:
    arrays = _collect(result)
    lengths = result.lengths()
    defaults = {name: -1 for name in lengths}
    dims: dict[str, list[str]] = {}
    uses: dict[str, list[Array]] = {}
    for name, blocks in arrays.items():
        dims[name] = []
        for axis, known in enumerate(blocks.dims):
            covered = blocks.covered(axis)
            is_row_axis = blocks.has_row_axis and axis == 0
            if len(covered) and not (is_row_axis or known in result.variables[name].kept):
                covered = np.arange(covered[0], covered[-1] + 1)  # Tiles may have shrunk.
            dim = known or labels.default_dim(axis, len(covered), defaults)
            dims[name].append(dim)
            uses.setdefault(dim, []).append(covered)
    places = {dim: np.unique(np.concatenate(each)) for dim, each in uses.items()}
    right = {dim for dim in result.kept(uses) if (places[dim] < lengths[dim]).all()}
    whole = {d for d in uses if d in lengths and np.array_equal(places[d], range(lengths[d]))}
    for dim in set(uses) - right:
        if any(len(covered) != len(places[dim]) for covered in uses[dim]):
            raise ValueError(f"the arrays differ along {dim}; give it different names with dims=")
    right |= whole if result.is_vouched_for else set()
    result.warn_of_lost(set(uses) - right - set(given))
    intact = {dim for dim in right if (places[dim] < len(places[dim])).all()}
    variables = {}
    for name, blocks in arrays.items():
        source = result.variables[name]
        values = _join(name, blocks, [places[dim] for dim in dims[name]])
        variable = xr.Variable(dims[name], values, source.attrs(intact))
        variables[name.removeprefix(result.group)] = (
            result.own.decoded(source.source_name, variable) if source.encoding else variable
        )
    coords = {
        labels.base_name(name): result.labels.decoded(name, each).isel(
            {dim: places[dim] for dim in right}, missing_dims="ignore"
        )
        for name, each in result.coordinates(right - set(given), uses).items()
    }
    dataset = xr.Dataset(variables, coords | dict(given), dict(result.labels.attrs))
    if result.labels.kind == "Dataset" or len(variables) > 1:
        return dataset
    (name,) = variables
    is_unnamed = result.labels.kind == "unnamed" and name == labels.UNNAMED
    return dataset[name].rename(None) if is_unnamed else dataset[name]


def _collect(result: Result) -> dict[str, _Blocks]:
    table = _versions.collect_arrow(result.rows())
    places = table[result.place].to_pylist() if result.place else [0] * table.num_rows
    rows: dict[str, list[tuple[Any, Array]]] = {}
    tensors = view(table["tensor"], ragged=True)
    for name, place, tensor in zip(table["name"].to_pylist(), places, tensors):
        entries = place if isinstance(place, list) else [place]
        if tensor is None or any(entry is None or entry < 0 for entry in entries):
            raise ValueError(f"array {name}: a row is NULL or has no place, at {place}")
        rows.setdefault(name, []).append((place, tensor))
    return {name: _blocks(result, name, own) for name, own in rows.items()}


def _blocks(result: Result, name: str, rows: list[tuple[Any, Array]]) -> _Blocks:
    variable = result.variables[name]
    places, tensors = [place for place, _ in rows], [tensor for _, tensor in rows]
    first = tensors[0]
    for other in tensors:
        if (other.dtype, other.ndim) != (first.dtype, first.ndim) or (
            result.place != "origin" and other.shape != first.shape
        ):
            raise ValueError(
                f"array {name}: there are rows of both {first.dtype}{list(first.shape)}"
                f" and {other.dtype}{list(other.shape)}"
            )
    known = variable.dims
    is_alone = result.place != "origin" and places == [0]
    is_whole = is_alone and known is not None and len(known) == first.ndim
    has_row_axis = result.place != "origin" and not is_whole
    if has_row_axis:
        tensors = [tensor[None] for tensor in tensors]
        origins = np.zeros((len(rows), first.ndim + 1), np.int64)
        origins[:, 0] = places if result.place else range(len(rows))
    elif is_whole or variable.entries == ():
        origins = np.zeros((len(rows), first.ndim), np.int64)
    elif all(len(origin) == first.ndim for origin in places):
        origins = np.array(places, np.int64)
    else:
        raise ValueError(
            f"array {name}: its tiles have {first.ndim} axes, which origin {places[0]} does not"
            " fit; give dims= and origin an entry for each"
        )
    shapes = np.array([tensor.shape for tensor in tensors], np.int64)
    dims = _dims(result, name, variable, origins.shape[1], has_row_axis)
    return _Blocks(tensors, origins, shapes, dims, has_row_axis)


def _dims(
    result: Result, name: str, variable: Variable, rank: int, has_row_axis: bool
) -> list[str | None]:
    if variable.dims is not None:
        if len(variable.dims) != rank:
            raise ValueError(
                f"array {name} has {rank} axes{' with that of the rows' if has_row_axis else ''},"
                f" but its dimensions are {list(variable.dims)}; name each axis with dims="
            )
        return list(variable.dims)
    if variable.header or result.own.arrays():
        warnings.warn(
            f"array {name} may no longer have its dimensions; name its axes with dims=, and give"
            " their coordinates with like= or coords=",
            stacklevel=2,
        )
    # Only the axis of the rows can have been kept.
    return [*variable.kept, *[None] * (rank - len(variable.kept))]


def _join(name: str, blocks: _Blocks, places: list[Array]) -> Array:
    """Gaps are NaN, and turn integers into floats, as they do in xarray."""
    shape = [len(each) for each in places]
    values = np.empty(shape, blocks.tensors[0].dtype)
    taken = np.zeros(shape, bool)
    starts = np.empty_like(blocks.origins)
    for axis, each in enumerate(places):
        starts[:, axis] = each.searchsorted(blocks.origins[:, axis])
    for origin, start, tensor in zip(blocks.origins, starts.tolist(), blocks.tensors):
        box = tuple(slice(at, at + length) for at, length in zip(start, tensor.shape))
        if taken[box].any():
            raise ValueError(f"array {name}: the row at {origin.tolist()} overlaps another")
        values[box], taken[box] = tensor, True
    if not taken.all():
        if values.dtype.kind in "biu":
            values = values.astype(np.result_type(values.dtype, np.float32))
        values[~taken] = np.nan
    return values
