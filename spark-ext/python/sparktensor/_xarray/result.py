"""Matches a DataFrame's rows with the labels of the arrays that they came from."""

import os
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import xarray as xr
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, NumericType, StructType

from sparktensor import _names
from sparktensor import functions as T
from sparktensor._numpy.expression import MAX_RANK
from sparktensor._xarray import labels
from sparktensor._xarray.history import Axes, History
from sparktensor._xarray.labels import Header, Labels

Dims = Sequence[str] | Mapping[str, Sequence[str]]
Like = xr.DataArray | xr.Dataset | str | os.PathLike[str]

_PLACES = ("path", "name", "index", "origin")

# These say where a raster's first pixel lies.
_GEOREFERENCE = ("transform", "tiepoints")


@dataclass(frozen=True)
class Variable:
    """One array of a result. None is what is not known.

    `kept` names the dimensions that are certain to have the source's places. `entries` has each
    axis's entry of `origin`, unless that column holds as it is. `encoding` has the attributes
    that say how to decode the elements.
    """

    source_name: str
    header: Header | None
    dims: tuple[str | None, ...] | None
    kept: frozenset[str]
    entries: Axes | None
    encoding: dict[str, Any]

    def attrs(self, intact: Collection[str]) -> dict[str, Any]:
        """Along the `intact` dimensions, each element lies as far from the start as it did."""
        if self.header is None:
            return self.encoding
        is_intact = all(dim in intact or dim == "band" for dim in self.header.dims)
        stale = [*labels.encoding(self.header.attrs), *(() if is_intact else _GEOREFERENCE)]
        return labels.without(self.header.attrs, stale) | self.encoding


class Result:
    """The arrays in a DataFrame, named as the Zarr writer names them.

    `own` has the labels that the rows point to, and `labels` those that the result may get.
    """

    def __init__(self, df: DataFrame, dims: Dims | None, like: Like | None) -> None:
        self._df = df
        self.place = next((name for name in ("origin", "index") if name in df.columns), None)
        self._history = History(df)
        self.is_vouched_for = like is not None
        self._found = _survey(df)
        if not self._found:
            raise ValueError("the DataFrame has no rows")
        if None in self._found:
            raise ValueError("column name has a NULL; filter those rows out")
        names = sorted(self._found)
        paths = {path for each in self._found.values() for path in each.paths}
        if like is None and len(paths) > 1:
            raise ValueError(
                f"the rows come from {len(paths)} paths, whose coordinates may differ; filter on"
                " path, drop it, or say with like= which has the labels"
            )
        # A query does not show what was done to rows before they were saved with their `path`.
        files = {os.path.basename(unquote(file)) for file in df.inputFiles()}
        if files and any(path and os.path.basename(path) not in files for path in paths):
            self._history.doubt = "a read of saved rows"
        self._columns = _value_columns(df, paths)
        self.group = labels.group_of(names[0])
        self.own = _own_labels(df, paths, names)
        if like is None:
            self.labels = labels.NONE if self._history.doubt else self.own
            _warn_of_lone_array(self.own, paths)
        elif isinstance(like, xr.DataArray | xr.Dataset):
            self.labels = labels.of_xarray(like)[0]
        else:
            self.labels = _store_labels(df, os.fspath(like), names)
        # The reader also gives the coordinates' rows, which the query may have changed.
        coordinates = self.own.coordinates | self.labels.coordinates
        self._names = [name for name in names if name not in coordinates] or names
        self._coordinates_read = set(names) - set(self._names)
        self.variables = {
            self._array_name(name, column): self._variable(name, column, dims)
            for name in self._names
            for column in self._columns
        }
        for key in dims if isinstance(dims, Mapping) else ():
            if key not in self.variables and key not in self._columns:
                raise ValueError(f"dims names {key!r}, but the arrays are {list(self.variables)}")

    def _array_name(self, name: str, column: str) -> str:
        if not name:
            return column
        return name if len(self._columns) == 1 or column == "tensor" else f"{name}_{column}"

    def _variable(self, name: str, column: str, dims: Dims | None) -> Variable:
        array = self._array_name(name, column)
        given = dims.get(array, dims.get(column)) if isinstance(dims, Mapping) else dims
        said = None if given is None else (given,) if isinstance(given, str) else tuple(given)
        source_name = name or (
            next(iter(self.own.variables)) if len(self.own.variables) == 1 else ""
        )
        source = self.own.arrays().get(source_name)
        header = self.labels.arrays().get(source_name) or self.labels.arrays().get(column)
        if header is None and self.is_vouched_for and len(self.labels.variables) == 1:
            (header,) = self.labels.variables.values()
        model = source or header
        old = model.dims if model else ()
        axes = self._axes(name, column, len(old) if model else None, said)
        fits = self.place != "origin" or self._found[name].rank == len(old)
        followed = tuple(old[at] if at is not None and fits else None for at in axes or ())
        new: tuple[str | None, ...] | None = said
        if said is None and axes is not None and model:
            new = followed
        elif said is None and self.is_vouched_for and header:
            new = header.dims
        for was, now in zip(followed, said or ()):
            if was and now != was and now in old:
                raise ValueError(f"array {array}: dims calls an axis {now}, but that axis is {was}")
        kept = {was for was, now in zip(followed, new or ()) if was and was == now}
        if self._has_source_rows(name) and (new is None or new[:1] == old[:1]):
            kept |= set(old[:1])
        lengths = self.lengths()
        alike = {d for d, n in zip(old, source.shape) if lengths.get(d) == n} if source else set()
        entries = None
        is_own_origin = self._history.is_origin_computed or not (model or self._history.has_source)
        if self.place == "origin" and not is_own_origin:
            by_name = tuple(old.index(dim) if dim in old and fits else None for dim in new or ())
            entries = by_name if axes is None else axes
            self._check_entries(array, name, entries, old if fits else ())
        encoding = self._encoding(array, column, source, header)
        return Variable(source_name, header, new, frozenset(kept & alike), entries, encoding)

    def _has_source_rows(self, name: str) -> bool:
        """Tells whether `index` is certain to be a place on the source's axis 0."""
        is_as_read = self._history.read_as("index") == "index" and not self._history.was_tiled
        return is_as_read and self.place == "index" and bool(self._found[name].last)

    def _axes(
        self, name: str, column: str, rank: int | None, said: Sequence[str] | None
    ) -> Axes | None:
        """Returns an array's axes, with that of the rows. `rank` is the source's."""
        history = self._history
        options: list[Axes | None] = []
        if self.place == "origin" and history.read_as("origin") == "origin":
            options = [history.axes(column, tuple(range(self._found[name].rank)))]
        elif self.place != "origin" and not history.was_tiled and rank is not None:
            is_as_read = history.read_as("index") == "index"
            # A tensor was an entry of axis 0, or else a whole array. Its rank may have to tell.
            ways = {first: history.axes(column, tuple(range(first, rank))) for first in (1, 0)}
            if self._has_source_rows(name) or (said is not None and not is_as_read):
                del ways[0]
            elif ways != {0: None, 1: None}:
                actual = self._rank(name, column)
                ways = {k: v for k, v in ways.items() if v is not None and len(v) == actual}
            (axes,) = set(ways.values()) if len(set(ways.values())) == 1 else (None,)
            if axes is not None:
                with_rows = (0 if is_as_read and 0 not in ways else None, *axes)
                options = [axes, with_rows] if is_as_read and 0 in ways else [with_rows, axes]
        fitting = (o for o in options if o is not None and (said is None or len(o) == len(said)))
        return next(fitting, None)

    def _rank(self, name: str, column: str) -> int:
        df = self._df.where(F.col("name") == name) if name else self._df
        rows = df.select(F.size(self._tensor(column)["shape"])).head(1)
        return int(rows[0][0] or 0)

    def _check_entries(self, array: str, name: str, entries: Axes, old: Sequence[str]) -> None:
        for at, varies in enumerate(self._found[name].varies):
            if varies and at not in entries:
                dim = f", along {old[at]}" if old else ""
                raise ValueError(
                    f"array {array}: the tiles differ in origin[{at}]{dim}, but no axis of the"
                    " result is known to be that one. If it is gone, read it whole, with -1 in"
                    " tile. If not, give it its old name in dims=, or compute an origin with an"
                    " entry for each axis"
                )

    def _encoding(
        self, array: str, column: str, source: Header | None, header: Header | None
    ) -> dict[str, Any]:
        """Only elements that are as they were read have one, which is that of their source."""
        is_decoded = (self._df.schema[column].metadata or {}).get("sparktensor.decode", True)
        if source and self._history.read_as(column) == "tensor":
            return labels.encoding(source.attrs) | ({} if is_decoded else source.packing)
        if not is_decoded or any(each and labels.encoding(each.attrs) for each in (source, header)):
            warnings.warn(
                f"array {array} is left as plain numbers, without a scale, fill value or unit of"
                " time: its rows are not certain to be as they were read from one source",
                stacklevel=2,
            )
        return {}

    def rows(self) -> DataFrame:
        """Returns `name`, `tensor` and the place, with an entry of `origin` for each said axis."""
        df = self._df
        if "name" not in df.columns:
            df = df.withColumn("name", F.lit(""))
        if self._coordinates_read:
            df = df.where(~F.col("name").isin(list(self._coordinates_read)))
        parts = [self._part(column) for column in self._columns]
        if len(parts) == 1:
            return df.select(*parts[0])
        return df.select(F.inline(F.array(*(F.struct(*part) for part in parts))))

    def _tensor(self, column: str) -> Column:
        value = F.col(_names.quoted(self._df, column))
        return (
            value if isinstance(self._df.schema[column].dataType, StructType) else T.tensor(value)
        )

    def _part(self, column: str) -> list[Column]:
        suffix = self._array_name("/", column)[1:] if "name" in self._df.columns else column
        part = [
            F.concat("name", F.lit(suffix)).alias("name"),
            self._tensor(column).alias("tensor", metadata={}),
        ]
        if self.place == "index":
            part.append(F.col("index"))
        elif self.place == "origin":
            origin = given = F.col("origin").cast("array<bigint>")
            for name in self._names:
                entries = self.variables[self._array_name(name, column)].entries
                if entries is not None:
                    picked = F.array(*(F.lit(0) if at is None else given[at] for at in entries))
                    origin = F.when(F.col("name") == name, picked.cast("array<bigint>")).otherwise(
                        origin
                    )
            part.append(origin.alias("origin"))
        return part

    def kept(self, used: Collection[str]) -> set[str]:
        """Returns those of the dimensions that have the source's places in every array."""
        each = self.variables.values()
        return {dim for one in each for dim in one.kept if dim in used} - {
            dim for one in each for dim in one.dims or () if dim not in one.kept
        }

    def warn_of_lost(self, dims: Collection[str]) -> None:
        """Takes the dimensions that get no coordinates."""
        labelled = (self.own.coordinates | self.labels.coordinates).values()
        lost = sorted({dim for each in labelled for dim in each.dims if dim in dims})
        if lost:
            cause = self._history.doubt or "a function, or a new index or origin,"
            warnings.warn(
                f"{lost} get no coordinates, since {cause} may have moved elements; give them with"
                " coords=, or name with like= a source whose coordinates hold in full",
                stacklevel=2,
            )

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


def _survey(df: DataFrame) -> dict[str, Row]:
    """Finds each array's paths, last index, length of origin, and the entries that vary."""
    absent = {"path": "''", "name": "''", "index": "0", "origin": "array(0)"}
    path, name, index, origin = (c if c in df.columns else absent[c] for c in _PLACES)
    varies = (f"min(get({origin}, {at})) < max(get({origin}, {at}))" for at in range(MAX_RANK))
    found = df.groupBy(F.expr(name).alias("name")).agg(
        F.expr(f"collect_set({path}) AS paths"),
        F.expr(f"max({index}) AS last"),
        F.expr(f"coalesce(max(size({origin})), 0) AS rank"),
        F.expr(f"array({', '.join(varies)}) AS varies"),
    )
    return {row.name: row for row in found.collect()}


def _value_columns(df: DataFrame, paths: Collection[str]) -> list[str]:
    """A partition's column is a part of the path."""
    folders = {name for path in paths for name in re.findall(r"/([^/=]+)=[^/]*(?=/)", path)}
    folders -= {field.name for field in df.schema if isinstance(field.dataType, StructType)}
    columns = [name for name in df.columns if name not in {*_PLACES, *folders}]
    for name in columns:
        kind = df.schema[name].dataType
        if not isinstance(kind, StructType | NumericType | BooleanType):
            raise TypeError(f"column {name} holds {kind.simpleString()}, not tensors or numbers")
    if not columns:
        raise ValueError(f"there is no column of tensors or numbers beside {df.columns}")
    return columns


def _own_labels(df: DataFrame, paths: Collection[str], names: list[str]) -> Labels:
    carried = {field.metadata.get(labels.METADATA) for field in df.schema if field.metadata}
    if len(carried - {None}) == 1:
        return labels.of_json(str((carried - {None}).pop()))
    path = next(iter(paths)) if len(paths) == 1 else ""
    if not path or path.startswith(labels.PATH_PREFIX):
        return labels.NONE
    return _store_labels(df, re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path), names)


def _store_labels(df: DataFrame, path: str, names: list[str]) -> Labels:
    groups = sorted({labels.group_of(name) for name in names})
    if len(groups) > 1:
        raise ValueError(f"the arrays lie in the groups {groups}; filter on name to keep one")
    return labels.of_store(df.sparkSession, path, groups[0])


def _warn_of_lone_array(own: Labels, paths: Collection[str]) -> None:
    """A TIFF's array has the name of its path too, but no store around it."""
    for path in paths:
        store, _, name = path.rstrip("/").rpartition("/")
        lone = own.variables.get(name) if len(own.arrays()) == 1 else None
        if lone and lone.dims != ("y", "x", "band") and "dim_0" not in lone.dims:
            warnings.warn(
                f"{path} is one array, without coordinates; if {store} has them, load that with"
                f" the option name={name}, or pass it as like=",
                stacklevel=2,
            )
