"""Turns the labels of a result into options of the Zarr writer, without computing its tensors."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from sparktensor._xarray import labels
from sparktensor._xarray.history import Change
from sparktensor._xarray.labels import Header, Labels
from sparktensor._xarray.result import Result, Variable


def options(result: Result, coords: Mapping[str, Any]) -> dict[str, Any]:
    """The writer refuses an axis whose length is not that of its coordinates."""
    dims = {name: _dims(result, name, each) for name, each in result.variables.items()}
    lengths = result.lengths()
    given, _ = labels.of_xarray(xr.Dataset(coords=coords))
    used = {dim for own in dims.values() for dim in own or ()}
    rows = {own[0] for own in dims.values() if own} if _has_row_axis(result) else set()
    right = {dim for dim in used & set(lengths) if result.is_in_place(dim in rows)}
    # Where only a filter can have made an axis shorter, it is filled up to its whole length.
    is_intact = result.history.change <= Change.VALUES and "origin" not in result.history.computed
    whole = {dim: lengths[dim] for dim in right - set(coords) if is_intact}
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
                result.attrs(result.variables[name]),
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


def _has_row_axis(result: Result) -> bool:
    """A row may be a whole array. That matters only if the tensors have been reordered."""
    if result.place == "index" and result.history.change == Change.REORDERED:
        return not result.rows().select("index").where("index > 0").isEmpty()
    return result.place != "origin"


def _dims(result: Result, name: str, variable: Variable) -> tuple[str, ...] | None:
    known = result.known_dims(variable)
    if known is None and variable.source is not None:
        raise ValueError(
            f"array {name} may no longer have the dimensions {list(variable.source.dims)};"
            " name its axes with dims="
        )
    return known
