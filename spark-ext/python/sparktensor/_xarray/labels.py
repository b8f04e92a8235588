"""What xarray knows of arrays beside their values, from an xarray object or from a store."""

import base64
import json
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from sparktensor._arrays import Array, canonical, view
from sparktensor._convert import to_numpy

# The key of the labels in the metadata of from_xarray's columns.
METADATA = "sparktensor.zarr"
UNNAMED = "tensor"

# Starts the path of rows that come from no file.
PATH_PREFIX = "xarray:"

_PACKING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned")


@dataclass(frozen=True)
class Header:
    """`packing` has the attributes that the reader applies, unless it gives `stored` elements."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    attrs: dict[str, Any]
    packing: dict[str, Any]
    stored: str | None = None


@dataclass(frozen=True)
class Labels:
    """Times are numbers here, and their attributes give the units.

    `load` gives the values of coordinates. `times` names the arrays that were times, or is None if
    the attributes decide. `kind` is Dataset, DataArray or unnamed, and None for a store.
    """

    variables: dict[str, Header]
    coordinates: dict[str, Header]
    load: Callable[[list[str]], dict[str, Array]]
    attrs: dict[str, Any]
    times: Collection[str] | None = None
    kind: str | None = None

    def options(self) -> dict[str, Any]:
        """Returns the options with which the Zarr writer stores these labels."""
        attrs = {name: dict(each.attrs) for name, each in self.arrays().items()}
        root = dict(self.attrs)
        for name, coordinate in self.coordinates.items():
            if coordinate.dims != (base_name(name),):
                users = [
                    attrs[variable]
                    for variable, each in self.variables.items()
                    if set(coordinate.dims) <= set(each.dims)
                ]
                for user in users or [root]:
                    user["coordinates"] = f"{user.get('coordinates', '')} {base_name(name)}".strip()
        return {
            "dimensions": {name: each.dims for name, each in self.arrays().items()},
            "shape": {name: each.shape for name, each in self.variables.items()},
            "coordinates": {
                name: _values_json(values)
                for name, values in self.load(list(self.coordinates)).items()
            },
            "attributes": {"/": root, **attrs},
        }

    def arrays(self) -> dict[str, Header]:
        return self.variables | self.coordinates

    def to_json(self) -> str:
        return dumps(self.options() | {"times": list(self.times or ()), "kind": self.kind})

    def decoded(self, name: str, variable: xr.Variable) -> xr.Variable:
        """Turns numbers into times where xarray would."""
        is_packed = any(key in variable.attrs for key in _PACKING)
        if is_packed or (self.times is not None and name not in self.times):
            return variable
        try:
            one = xr.Dataset({"values": variable})
            return xr.decode_cf(one, mask_and_scale=False, decode_coords=False)["values"].variable
        except (ValueError, OverflowError) as e:
            warnings.warn(f"{name} is left as numbers: {e}", stacklevel=2)
            return variable


NONE = Labels({}, {}, lambda names: {}, {})


def dumps(value: object) -> str:
    def plain(other: object) -> object:
        if isinstance(other, np.ndarray | np.generic) and other.dtype.kind in "biufUT":
            return other.tolist()
        raise TypeError(f"an attribute holds numbers, strings, lists and dicts, not {other!r}")

    return json.dumps(value, default=plain)


def encoding(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the attributes that turn stored numbers into values or times."""
    is_time = " since " in str(attrs.get("units")) or "timedelta" in str(attrs.get("dtype"))
    keys = _PACKING + (("units", "calendar", "dtype") if is_time else ())
    return {key: attrs[key] for key in keys if key in attrs}


def of_xarray(data: xr.DataArray | xr.Dataset) -> tuple[Labels, dict[str, xr.Variable]]:
    """Also returns the data variables, with times as numbers."""
    kind = "Dataset"
    if isinstance(data, xr.DataArray):
        kind = "unnamed" if data.name is None else "DataArray"
        name = UNNAMED if data.name is None else data.name
        data = data.drop_vars([name], errors="ignore").to_dataset(name=name)
    headers, encoded, times = {}, {}, []
    for key, variable in data.variables.items():
        if not all(isinstance(name, str) for name in (key, *variable.dims)):
            raise TypeError(f"{key!r} and its dimensions {variable.dims} need strings as names")
        name = str(key)
        plain = variable.to_base_variable()
        plain.encoding = {}
        if plain.dtype.kind in "mMO":
            for coder in (xr.coders.CFDatetimeCoder(), xr.coders.CFTimedeltaCoder()):
                plain = coder.encode(plain, name)
            if plain.dtype != variable.dtype:
                times.append(name)
        encoded[name] = plain
        headers[name] = Header(tuple(map(str, plain.dims)), plain.shape, dict(plain.attrs), {})
    values = {str(name): _coordinate(str(name), encoded[str(name)].values) for name in data.coords}
    variables = {str(name): encoded[str(name)] for name in data.data_vars}
    labels = Labels(
        {name: headers[name] for name in variables},
        {name: headers[name] for name in values},
        _loader(values),
        {str(key): value for key, value in data.attrs.items()},
        times,
        kind,
    )
    return labels, variables


def of_json(text: str) -> Labels:
    given = json.loads(text)
    values = {name: _values(each) for name, each in given["coordinates"].items()}

    def header(name: str, shape: Collection[int]) -> Header:
        attrs = without(given["attributes"][name], ["coordinates"])
        return Header(tuple(given["dimensions"][name]), tuple(shape), attrs, {})

    return Labels(
        {name: header(name, shape) for name, shape in given["shape"].items()},
        {name: header(name, each.shape) for name, each in values.items()},
        _loader(values),
        without(given["attributes"]["/"], ["coordinates"]),
        given["times"],
        given["kind"],
    )


def of_store(spark: SparkSession, path: str, group: str) -> Labels:
    """Describes one group, whose name is empty or ends in a slash, and the coordinates above it."""
    rows = spark.read.format("tensor").load(path, describe=True, decode=False).collect()
    headers: dict[str, Header] = {}
    lengths: dict[str, int] = {}
    listed = set()
    for row in sorted(rows, key=lambda row: row.name.count("/")):
        if group.startswith(group_of(row.name)):
            attrs = json.loads(row.attributes)
            listed |= {base_name(name) for name in str(attrs.pop("coordinates", "")).split()}
            dims = tuple(
                name or default_dim(axis, length, lengths)
                for axis, (name, length) in enumerate(
                    zip(row.dimensions or [None] * len(row.shape), row.shape)
                )
            )
            packing = {key: attrs.pop(key) for key in _PACKING if key in attrs}
            headers[row.name] = Header(dims, tuple(row.shape), attrs, packing, row.dtype)
    # The bounds of times have their units without saying so.
    for name, each in headers.items():
        bounds = headers.get(f"{group_of(name)}{each.attrs.get('bounds')}")
        if bounds:
            bounds.attrs.update(encoding(each.attrs) | bounds.attrs)
    # Of two with one name, that of the nearer group comes later and stays.
    nearest = {
        base_name(name): name
        for name, each in headers.items()
        if each.dims == (base_name(name),) or base_name(name) in listed
    }

    def load(names: list[str]) -> dict[str, Array]:
        numbers = [name for name in names if _holds_numbers(headers[name].stored)]
        for name in set(names) - set(numbers):
            warnings.warn(
                f"coordinate {name} is left out: a tensor cannot hold {headers[name].stored};"
                " to get it, open the store with xarray and pass that as like=",
                stacklevel=2,
            )
        if not numbers:
            return {}
        whole = spark.read.format("tensor").load(path, split=False)
        found = to_numpy(whole.where(F.col("name").isin(numbers)), ["name", "tensor"], ragged=True)
        return dict(zip(found["name"], found["tensor"]))

    coordinates = {name: headers[name] for name in nearest.values()}
    variables = {n: h for n, h in headers.items() if n not in coordinates and group_of(n) == group}
    return Labels(variables, coordinates, load, {})


def default_dim(axis: int, length: int, lengths: dict[str, int]) -> str:
    """Names an axis as the Zarr writer does. `lengths` remembers those that were named before."""
    name = f"dim_{axis}"
    return name if lengths.setdefault(name, length) == length else f"{name}_{length}"


def group_of(name: str) -> str:
    return name[: name.rfind("/") + 1]


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def without(attrs: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in attrs.items() if key not in keys}


def _loader(values: Mapping[str, Array]) -> Callable[[list[str]], dict[str, Array]]:
    return lambda names: {name: values[name] for name in names}


def _holds_numbers(dtype: str | None) -> bool:
    return str(dtype).rstrip("0123456789") in ("bool", "int", "uint", "float", "bfloat")


def _coordinate(name: str, values: Array) -> Array:
    if values.dtype.kind not in "biuf" and not all(isinstance(each, str) for each in values.flat):
        raise TypeError(
            f"coordinate {name} holds {values.dtype}, not numbers, times or strings;"
            " convert it, or use reset_index or drop_vars"
        )
    return values


def _values_json(values: Array) -> object:
    if values.dtype.kind not in "biuf":
        return values.tolist()
    data = base64.b64encode(canonical(values).tobytes()).decode()
    return {"dtype": values.dtype.name, "shape": values.shape, "data": data}


def _values(given: Any) -> Array:
    if isinstance(given, dict):
        return view(given | {"data": base64.b64decode(given["data"])}).copy()
    return np.array(given, str)
