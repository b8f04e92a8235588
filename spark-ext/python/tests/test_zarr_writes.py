"""zarr and xarray read the stores that we write."""

import json
import warnings

import numpy as np
import pytest
import sparktensor
import xarray as xr
import zarr
from pages import run_page

GRID = np.random.default_rng(0).normal(size=(5, 7, 9)).astype("float32")


def save(df, path, mode="error", **options):
    given = {k: json.dumps(v) if isinstance(v, dict) else v for k, v in options.items()}
    df.write.format("tensor").options(format="zarr", **given).mode(mode).save(str(path))
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # such as for a stray file
        list(zarr.open_group(path, mode="r", use_consolidated=False).members(max_depth=None))
    return zarr.open_consolidated(path, mode="r")


def tiles(spark, array, tile, keep=lambda origin: True):
    starts = (range(0, length, step) for length, step in zip(array.shape, tile))
    origins = np.stack(np.meshgrid(*starts, indexing="ij"), -1).reshape(-1, array.ndim).tolist()
    origins = [origin for origin in origins if keep(origin)]
    parts = [array[tuple(slice(o, o + n) for o, n in zip(origin, tile))] for origin in origins]
    df = sparktensor.from_numpy(spark, {"origin": np.array(origins), "tensor": parts})
    as_list = "CAST(tensor_to_array(origin) AS ARRAY<BIGINT>) AS origin"
    return df.selectExpr("index", as_list, "tensor").repartition(3)


def same(stored, expected):
    np.testing.assert_array_equal(stored[...], expected, strict=True)


def test_rows_keep_their_order_and_each_column_is_an_array(spark, tmp_path):
    df = spark.range(0, 1000, 1, 3).selectExpr(
        "id", "tensor(array(id, -id), 'int16') AS pair", "float(id / 4) AS x", "id > 9 AS big"
    )
    store = save(df.orderBy(df.id.desc()), tmp_path / "s")
    ids = np.arange(1000)[::-1]
    same(store["id"], ids)
    same(store["pair"], np.stack([ids, -ids], 1).astype("int16"))
    same(store["x"], (ids / 4).astype("float32"))
    same(store["big"], ids > 9)
    assert store["pair"].chunks == (1000, 2)
    assert dict(store.attrs) == {"sparktensor.format.version": "1"}
    assert xr.open_zarr(tmp_path / "s").pair.dims == ("dim_0", "dim_1")


@pytest.mark.parametrize("compression", ["zstd", "gzip", "none"])
def test_every_dtype_goes_where_its_index_says(spark, tmp_path, compression):
    names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
    arrays = {name: np.abs(GRID * 9).astype(name) for name in names.split()}
    if compression != "zstd":
        arrays = {"float32": arrays["float32"]}
    df = sparktensor.from_numpy(spark, arrays).where("index != 2").repartition(2)
    store = save(df, tmp_path / "s", compression=compression, chunks="2,-1,-1")
    assert sorted(store) == sorted(arrays)
    for name, array in arrays.items():
        array[2] = np.nan if array.dtype.kind == "f" else 0
        same(store[name], array)
        assert [c.to_dict()["name"] for c in store[name].compressors] == [compression][
            : compression != "none"
        ]


def test_rows_are_grouped_into_chunks_of_4_mib(spark, tmp_path):
    array = np.arange(70 << 15, dtype="int32").reshape(70, -1)
    store = save(sparktensor.from_numpy(spark, array, index=None), tmp_path / "s")
    same(store["tensor"], array)
    assert store["tensor"].chunks == (32, 1 << 15)


@pytest.mark.parametrize("seed", range(4))
def test_any_tiles_fill_any_chunks(spark, tmp_path, seed):
    random = np.random.default_rng(seed)
    tile = random.integers(2, 7, 3).tolist()
    chunks = random.integers(3, 11, 3).tolist() if seed else tile
    gone = [0, tile[1], 0]
    df = tiles(spark, GRID, tile, lambda origin: origin != gone)
    store = save(df, tmp_path / "s", **({"chunks": str(chunks)} if seed else {}))
    expected = GRID.copy()
    expected[: tile[0], tile[1] : 2 * tile[1], : tile[2]] = np.nan
    same(store["tensor"], expected)
    assert list(store["tensor"].chunks) == (
        chunks if seed else np.minimum(tile, GRID.shape).tolist()
    )


def test_reduced_tiles_share_an_origin_and_get_labels(spark, tmp_path):
    df = tiles(spark, GRID, (5, 4, 4)).selectExpr(
        "origin", "tensor AS all", "tensor_max(tensor, 0) AS top"
    )
    save(
        df,
        tmp_path / "s",
        dimensions="time,y,x",
        coordinates={"time": list("abcdé"), "y": [n / 2 for n in range(7)], "x": list(range(9))},
        attributes={"title": "Test", "top": {"units": "K", "_FillValue": -9.5}},
    )
    dataset = xr.open_zarr(tmp_path / "s")
    coords = {"time": list("abcdé"), "y": np.arange(7) / 2, "x": np.arange(9)}
    expected = xr.DataArray(GRID, coords, name="all")
    xr.testing.assert_identical(dataset["all"], expected)
    xr.testing.assert_identical(
        dataset.top, expected.max("time").rename("top").assign_attrs(units="K")
    )
    assert dataset.attrs["title"] == "Test"


def test_gaps_among_integers_take_the_attribute_fill_value(spark, tmp_path):
    df = spark.sql("SELECT 1 AS index, 7S AS n")
    store = save(df, tmp_path / "s", shape="3", attributes={"n": {"_FillValue": -1}})
    same(store["n"], np.array([-1, 7, -1], "int16"))
    same(xr.open_zarr(tmp_path / "s").n.values, np.array([np.nan, 7, np.nan], "float32"))


def test_what_the_reader_gives_is_written_back(spark, tmp_path):
    arrays = {"a": GRID, "b": np.arange(3), "group/c d:e": GRID[0], "one": np.array(2.5)}
    np.savez(tmp_path / "in.npz", **arrays)
    df = spark.read.format("tensor").load(str(tmp_path / "in.npz"))
    store = save(df, tmp_path / "s", dimensions={"one": []}, attributes={"group": {"k": 1}})
    for name, array in arrays.items():
        same(store[name], array)
    assert dict(store["group"].attrs) == {"k": 1}
    assert xr.open_zarr(tmp_path / "s").a.shape == GRID.shape

    two = df.where("name = 'a'").selectExpr("*", "tensor_max(tensor) AS top")
    store = save(two, tmp_path / "s", mode="overwrite")
    assert sorted(store) == ["a", "a_top"]
    same(store["a_top"], GRID.max((1, 2)))


def test_no_rows_and_no_elements(spark, tmp_path):
    df = spark.range(2).selectExpr("id", "tensor(slice(array(id), 1, 0)) AS t")
    same(save(df, tmp_path / "a")["t"], np.zeros((2, 0), "int64"))
    store = save(df.where("id < 0"), tmp_path / "b", dimensions="row,x")
    same(store["id"], np.zeros(0, "int64"))
    same(store["t"], np.zeros((0, 0), "float32"))


def test_the_page(spark, tmp_path):
    run_page("writing-zarr.md", spark, {n: tmp_path / n for n in ("rows.zarr", "sums.zarr")})
