"""Joins the collected rows of a result into an xarray object."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from sparktensor import _versions
from sparktensor._arrays import Array, view
from sparktensor._xarray import labels
from sparktensor._xarray.history import Change
from sparktensor._xarray.result import Result, Variable


@dataclass(frozen=True)
class _Blocks:
    """One array's rows, with a row of `origins` and `shapes` for each. None is an unknown name."""

    tensors: list[Array]
    origins: Array
    shapes: Array
    dims: list[str | None]
    has_row_axis: bool

    def spans(self, axis: int) -> Array:
        """Returns the distinct starts and lengths along an axis, in order."""
        return np.unique(np.stack([self.origins[:, axis], self.shapes[:, axis]], 1), axis=0)

    def covered(self, axis: int) -> Array:
        return np.unique(np.concatenate([np.arange(at, at + n) for at, n in self.spans(axis)]))


def assemble(result: Result) -> xr.DataArray | xr.Dataset:
    arrays = _collect(result)
    lengths = result.lengths()
    defaults = {name: -1 for name in lengths}
    dims: dict[str, list[str]] = {}
    uses: dict[str, list[tuple[Array, bool]]] = {}
    for name, blocks in arrays.items():
        dims[name] = []
        for axis, known in enumerate(blocks.dims):
            covered = blocks.covered(axis)
            dim = known or labels.default_dim(axis, len(covered), defaults)
            is_right = known in lengths and _is_right(result, blocks, axis, lengths[dim])
            dims[name].append(dim)
            uses.setdefault(dim, []).append((covered, is_right))
    right = {dim for dim, each in uses.items() if all(is_right for _, is_right in each)}
    places = {}
    for dim, each in uses.items():
        places[dim] = np.unique(np.concatenate([covered for covered, _ in each]))
        if dim not in right and any(len(covered) != len(places[dim]) for covered, _ in each):
            raise ValueError(f"the arrays differ along {dim}; give it different names with dims=")
    variables = {}
    for name, blocks in arrays.items():
        source = result.variables[name]
        values = _join(name, blocks, [places[dim] for dim in dims[name]])
        variable = xr.Variable(dims[name], values, result.attrs(source))
        is_unchanged = source.source is not None and result.history.change == Change.NONE
        variables[name.removeprefix(result.group)] = (
            result.labels.decoded(source.source_name, variable) if is_unchanged else variable
        )
    coords = {
        labels.base_name(name): result.labels.decoded(name, each).isel(
            {dim: places[dim] for dim in right}, missing_dims="ignore"
        )
        for name, each in result.coordinates(right, uses).items()
    }
    dataset = xr.Dataset(variables, coords, dict(result.labels.attrs))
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
    known = result.known_dims(variable)
    is_alone = result.place != "origin" and places == [0]
    is_whole = is_alone and known is not None and len(known) == first.ndim
    has_row_axis = result.place != "origin" and not is_whole
    if has_row_axis:
        tensors = [tensor[None] for tensor in tensors]
        origins = np.zeros((len(rows), first.ndim + 1), np.int64)
        origins[:, 0] = places if result.place else range(len(rows))
    elif is_whole:
        origins = np.zeros((1, first.ndim), np.int64)
    elif all(len(origin) == first.ndim for origin in places):
        origins = np.array(places, np.int64)
    else:
        raise ValueError(
            f"array {name}: its tiles have {first.ndim} axes, which origin {places[0]} does not"
            " fit; name these axes with dims=, or give origin an entry for each"
        )
    shapes = np.array([tensor.shape for tensor in tensors], np.int64)
    dims = _dims(result, name, variable, origins.shape[1], has_row_axis, is_alone)
    return _Blocks(tensors, origins, shapes, dims, has_row_axis)


def _dims(
    result: Result, name: str, variable: Variable, rank: int, has_row_axis: bool, is_alone: bool
) -> list[str | None]:
    known, source = result.known_dims(variable), variable.source
    if variable.said is not None and len(variable.said) != rank:
        raise ValueError(
            f"array {name} has {rank} axes{' with that of the rows' if has_row_axis else ''},"
            f" but dims gives {list(variable.said)}"
        )
    # One row that has been reduced may as well have been a whole array.
    may_be_whole = is_alone and has_row_axis and result.history.change >= Change.REDUCED
    if known is not None and len(known) == rank and (variable.said or not may_be_whole):
        return list(known)
    dims: list[str | None] = [None] * rank
    if source is not None:
        if source.dims and has_row_axis and not (is_alone or "origin" in result.history.computed):
            dims[0] = source.dims[0]
        if None in dims:
            warnings.warn(
                f"array {name} may no longer have the dimensions {list(source.dims)};"
                " name its axes with dims= to get their coordinates",
                stacklevel=2,
            )
    return dims


def _is_right(result: Result, blocks: _Blocks, axis: int, length: int) -> bool:
    """Tells whether the places along an axis are those of the source's dimension of its name."""
    is_row_axis = blocks.has_row_axis and axis == 0
    starts, widths = blocks.spans(axis).T
    if not result.is_in_place(is_row_axis) or (starts + widths).max() > length:
        return False
    if is_row_axis or widths.sum() == length:
        return True
    # The rest is missing because rows were filtered out, or else because tiles have shrunk.
    change = result.history.change
    if result.place != "origin":
        return False
    if len(starts) > 1 and (starts[1:] == (starts + widths)[:-1]).all():
        return True
    return "origin" not in result.history.computed and (
        change <= Change.VALUES or (change == Change.REDUCED and widths.max() > 1)
    )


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
