"""Matches a DataFrame's rows with the labels of the arrays that they came from."""

import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import xarray as xr
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, NumericType, StructType

from sparktensor import _names
from sparktensor import functions as T
from sparktensor._xarray import history, labels
from sparktensor._xarray.history import Change
from sparktensor._xarray.labels import Header, Labels

Dims = Sequence[str] | Mapping[str, Sequence[str]]
Like = xr.DataArray | xr.Dataset | str | os.PathLike[str]

_PLACES = ("path", "name", "index", "origin")


@dataclass(frozen=True)
class Variable:
    """One array of a result. `said` has the dimensions that the user gave it."""

    source_name: str
    source: Header | None
    said: tuple[str, ...] | None
    is_decoded: bool

    def origin_entries(self) -> tuple[int | None, ...] | None:
        """Returns where each axis was in the source, if that is known. None is a new axis."""
        if self.source is None or self.said is None:
            return None
        old, new = self.source.dims, self.said
        return tuple(
            old.index(name)
            if name in old
            else (axis if len(old) == len(new) and old[axis] not in new else None)
            for axis, name in enumerate(new)
        )


class Result:
    """The arrays in a DataFrame, named as the Zarr writer names them."""

    def __init__(self, df: DataFrame, dims: Dims | None, like: Like | None) -> None:
        self._df = df
        self._columns = _value_columns(df)
        self.place = next((name for name in ("origin", "index") if name in df.columns), None)
        self.history = history.of(df)
        self._is_vouched_for = like is not None
        found = df.select(
            *(F.col(c) if c in df.columns else F.lit("").alias(c) for c in ("path", "name"))
        ).distinct()
        pairs = found.collect()
        names = sorted({name for _, name in pairs if name is not None})
        if len(names) < len({name for _, name in pairs}):
            raise ValueError("column name has a NULL; filter those rows out")
        self.labels = _find_labels(df, {path for path, _ in pairs}, names, like)
        self.group = labels.group_of(names[0]) if names else ""
        # The reader also gives the coordinates' rows, which the query may have changed.
        self._names = [name for name in names if name not in self.labels.coordinates] or names
        self._coordinates_read = set(names) - set(self._names)
        self.variables = {
            self._array_name(name, column): self._variable(name, column, dims)
            for name in self._names
            for column in self._columns
        }
        if not self.variables:
            raise ValueError("the DataFrame has no rows")
        for key in dims if isinstance(dims, Mapping) else ():
            if key not in self.variables and key not in self._columns:
                raise ValueError(f"dims names {key!r}, but the arrays are {list(self.variables)}")

    def _array_name(self, name: str, column: str) -> str:
        if not name:
            return column
        return name if len(self._columns) == 1 or column == "tensor" else f"{name}_{column}"

    def _variable(self, name: str, column: str, dims: Dims | None) -> Variable:
        known = self.labels.variables
        source = name or column
        if len(known) == 1 and (
            not name or self._is_vouched_for and name not in self.labels.arrays()
        ):
            (source,) = known
        said = (
            dims.get(self._array_name(name, column), dims.get(column))
            if isinstance(dims, Mapping)
            else dims
        )
        return Variable(
            source,
            self.labels.arrays().get(source),
            None if said is None else (said,) if isinstance(said, str) else tuple(said),
            self._df.schema[column].metadata.get("sparktensor.decode", True),
        )

    def rows(self) -> DataFrame:
        """Returns `name`, `tensor` and the place, with an entry of `origin` for each said axis."""
        df = self._df
        if "name" not in df.columns:
            df = df.withColumn("name", F.lit(""))
        if self._coordinates_read:
            df = df.where(~F.col("name").isin(list(self._coordinates_read)))
        parts = [self._part(df, column) for column in self._columns]
        if len(parts) == 1:
            return df.select(*parts[0])
        return df.select(F.inline(F.array(*(F.struct(*part) for part in parts))))

    def _part(self, df: DataFrame, column: str) -> list[Column]:
        value = F.col(_names.quoted(df, column))
        is_tensor = isinstance(df.schema[column].dataType, StructType)
        suffix = self._array_name("/", column)[1:] if "name" in self._df.columns else column
        part = [
            F.concat("name", F.lit(suffix)).alias("name"),
            (value if is_tensor else T.tensor(value)).alias("tensor", metadata={}),
        ]
        if self.place == "index":
            part.append(F.col("index"))
        elif self.place == "origin":
            origin = given = F.col("origin").cast("array<bigint>")
            for name in () if "origin" in self.history.computed else self._names:
                entries = self.variables[self._array_name(name, column)].origin_entries()
                if entries is not None:
                    picked = F.array(*(F.lit(0) if at is None else given[at] for at in entries))
                    origin = F.when(F.col("name") == name, picked.cast("array<bigint>")).otherwise(
                        origin
                    )
            part.append(origin.alias("origin"))
        return part

    def known_dims(self, variable: Variable) -> tuple[str, ...] | None:
        """Returns the dimensions that an array has if its rank is right."""
        if variable.said is not None or variable.source is None:
            return variable.said
        is_in_doubt = self.history.change >= Change.MOVED or "origin" in self.history.computed
        return None if is_in_doubt else variable.source.dims

    def is_in_place(self, is_row_axis: bool) -> bool:
        """Tells whether the plan leaves no doubt of the places along an axis that kept its name."""
        if is_row_axis:
            return self.place == "index" and "index" not in self.history.computed
        if self.history.change == Change.REORDERED and not self._is_vouched_for:
            warnings.warn(
                f"the tensors' axes get no coordinates, because {self.history.cause} reorders"
                " elements; if the coordinates still hold, say so with like=",
                stacklevel=2,
            )
            return False
        return True

    def lengths(self) -> dict[str, int]:
        """Returns the length of each dimension in the source."""
        arrays = reversed(self.labels.arrays().values())
        return {name: length for each in arrays for name, length in zip(each.dims, each.shape)}

    def coordinates(self, right: Collection[str], used: Collection[str]) -> dict[str, xr.Variable]:
        """Returns the source's coordinates along the `right` ones of the `used` dimensions."""
        lengths = self.lengths()
        of_data = {name for each in self.labels.variables.values() for name in each.dims}
        is_all = self.labels.kind == "Dataset" or self._coordinates_read
        apart = set(lengths) - of_data - set(used) if is_all else set()
        wanted = {
            name: each
            for name, each in self.labels.coordinates.items()
            if name not in self.variables
            and all(
                (dim in right or dim in apart) and lengths[dim] == length
                for dim, length in zip(each.dims, each.shape)
            )
        }
        return {
            name: xr.Variable(wanted[name].dims, values, dict(wanted[name].attrs))
            for name, values in self.labels.load(list(wanted)).items()
        }

    def attrs(self, variable: Variable) -> dict[str, Any]:
        """Keeps those that say how to decode the elements only if the rows hold them as stored."""
        source = variable.source
        if source is None:
            return {}
        is_packed = self.history.change == Change.NONE and not variable.is_decoded
        return source.attrs | (source.packing if is_packed else {})


def _value_columns(df: DataFrame) -> list[str]:
    columns = [name for name in df.columns if name not in _PLACES]
    for name in columns:
        kind = df.schema[name].dataType
        if not isinstance(kind, StructType | NumericType | BooleanType):
            raise TypeError(f"column {name} holds {kind.simpleString()}, not tensors or numbers")
    if not columns:
        raise ValueError(f"there is no column of tensors or numbers beside {df.columns}")
    return columns


def _find_labels(
    df: DataFrame, paths: Collection[str | None], names: list[str], like: Like | None
) -> Labels:
    if isinstance(like, xr.DataArray | xr.Dataset):
        return labels.of_xarray(like)[0]
    if like is None and len(paths) > 1:
        raise ValueError(
            f"the rows come from {len(paths)} paths, whose coordinates may differ; filter on path,"
            " drop it, or say with like= which has the labels"
        )
    carried = {field.metadata.get(labels.METADATA) for field in df.schema if field.metadata}
    if like is None and len(carried - {None}) == 1:
        return labels.of_json(str((carried - {None}).pop()))
    path = next(iter(paths), None) if like is None else os.fspath(like)
    if not path or path.startswith(labels.PATH_PREFIX):
        return labels.NONE
    groups = sorted({labels.group_of(name) for name in names})
    if len(groups) > 1:
        raise ValueError(f"the arrays lie in the groups {groups}; filter on name to keep one")
    return labels.of_store(df.sparkSession, path, groups[0] if groups else "")
