"""Turns the labels of a result into options of the Zarr writer, without computing its tensors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from sparktensor._xarray import labels
from sparktensor._xarray.labels import Header, Labels
from sparktensor._xarray.result import Result, Variable


def options(result: Result, coords: Mapping[str, Any]) -> dict[str, Any]:
    """The writer refuses an axis whose length is not that of its coordinates."""
    dims = {name: _dims(result, name, each) for name, each in result.variables.items()}
    lengths = result.lengths()
    given, _ = labels.of_xarray(xr.Dataset(coords=coords))
    used = {dim for own in dims.values() for dim in own or ()}
    kept = result.kept(used)
    right = used & set(lengths) if result.is_vouched_for else kept
    result.warn_of_lost(used - right - set(coords))
    # Only a filter can have made these shorter, so they are filled up to their whole length.
    whole = {dim: lengths[dim] for dim in kept - set(coords)}
    found = result.coordinates(right - set(coords), used)
    values = {labels.base_name(name): each.values for name, each in found.items()}
    values |= given.load(list(given.coordinates))
    headers = {
        labels.base_name(name): result.labels.coordinates[name] for name in found
    } | given.coordinates
    written = Labels(
        {
            name: Header(
                own,
                tuple(whole.get(dim, -1) for dim in own),
                result.variables[name].attrs(kept),
                {},
            )
            for name, own in dims.items()
            if own is not None
        },
        {result.group + name: header for name, header in headers.items()},
        lambda names: {name: values[labels.base_name(name)] for name in names},
        result.labels.attrs,
    )
    return written.options()


def _dims(result: Result, name: str, variable: Variable) -> tuple[str, ...] | None:
    for key in ("scale_factor", "add_offset"):
        if np.size(variable.encoding.get(key, 0)) > 1:
            raise ValueError(
                f"array {name} has the {key} {variable.encoding[key]}, but xarray takes one for all"
                " bands; read it without decode=false"
            )
    if variable.dims is None and not result.own.arrays() and variable.entries != ():
        return None
    if variable.dims is None or None in variable.dims:
        raise ValueError(f"array {name} may have new axes; name all of them with dims=")
    return tuple(map(str, variable.dims))


def chunks(result: Result, given: Any) -> Any:
    """Turns lengths by dimension into the writer's, which go by array."""
    if not isinstance(given, Mapping) or any(np.ndim(each) for each in given.values()):
        return given
    dims = {name: each.dims or () for name, each in result.variables.items()}
    if not set(given) <= {dim for own in dims.values() for dim in own}:
        raise ValueError(f"chunks is {given}, but the arrays have the dimensions {dims}")
    return {name: [given.get(dim, -1) for dim in own] for name, own in dims.items()}
