"""Labels survive the way through Spark, and are never attached where they may be wrong."""

import json

import numpy as np
import pytest
import sparktensor
import tifffile
import xarray as xr
from pages import run_page
from pyspark.sql import functions as F
from sparktensor import from_xarray, to_xarray, to_zarr
from sparktensor._xarray.result import Result
from xarray.testing import assert_identical

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")

# All axes are equally long, so that no length can tell them apart.
AIR = xr.DataArray(
    np.random.default_rng(0).normal(size=(4, 4, 4)).astype("float32"),
    {
        "time": np.datetime64("2020-02-27T06", "ns") + np.arange(4) * np.timedelta64(1, "D"),
        "lat": ("lat", np.array([60.1, 50, 40, 30], "float32"), {"units": "degrees_north"}),
        "lon": [0, 10, 20, 30],
        "height": 2.0,
        "area": (("lat", "lon"), np.arange(16.0).reshape(4, 4)),
    },
    ("time", "lat", "lon"),
    name="air",
    attrs={"units": "K"},
)
MIXED = xr.Dataset(
    {
        "air": AIR,
        "count": (("station", "time"), np.arange(8, dtype="uint16").reshape(2, 4)),
        "seen": ("station", np.array(["2021-01-01T00:00:00.000000001", "NaT"], "M8[ns]")),
        "crs": ((), 7, {"range": [1.5, 2]}),
    },
    {"station": ["Ås", "Oslo"], "lead": np.array([1, 36], "m8[h]"), "land": ("lon", [True] * 4)},
    {"title": "Mixed", "crs": "WGS 84"},
)


@pytest.fixture
def x(spark):
    return sparktensor.array("tensor")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("xarray") / "air.zarr")
    AIR.to_zarr(path, encoding={"air": {"chunks": (2, 3, 3)}})
    return path


def read(spark, path, **options):
    return spark.read.format("tensor").load(str(path), **options)


def computed(df, sql):
    return df.selectExpr(*(c for c in df.columns if c != "tensor"), f"{sql} AS tensor")


def written(path, **options):
    dataset = xr.open_zarr(path, chunks=None, **options)
    dataset.attrs.pop("sparktensor.format.version", None)
    return dataset


@pytest.mark.parametrize("tile", [None, {"lat": 3, "time": 2}])
def test_a_dataset_comes_back_as_it_went_in(spark, tmp_path, tile):
    df = from_xarray(spark, MIXED, tile)
    assert df.columns == ["path", "name", "index", *["origin"][: bool(tile)], "tensor"]
    assert_identical(to_xarray(df), MIXED)
    to_zarr(df, tmp_path / "s")
    assert_identical(written(tmp_path / "s"), MIXED)


def test_through_spark_connect(remote, store, tmp_path):
    unnamed = AIR.rename(None)
    df = from_xarray(remote, unnamed, (-1, 3, 3))
    assert_identical(to_xarray(computed(df, "tensor_abs(tensor)")), abs(unnamed))
    to_zarr(read(remote, store), tmp_path / "s", chunks={"time": 3})
    assert written(tmp_path / "s").air.encoding["chunks"] == (3, 4, 4)
    root = json.loads((tmp_path / "s/zarr.json").read_text())
    assert list(root["attributes"]) == ["sparktensor.format.version"]
    assert_identical(written(tmp_path / "s").air, AIR)


@pytest.mark.parametrize("options", [{"split": False}, {"name": "air", "tile": "3,-1,3"}])
def test_a_store_gives_what_xarray_reads(spark, store, options):
    assert_identical(to_xarray(read(spark, store, **options)), AIR)


def test_packing_comes_with_the_numbers(spark, tmp_path):
    file, out = tmp_path / "air.nc", tmp_path / "s"
    packing = {"dtype": "int16", "scale_factor": 0.5, "_FillValue": -9}
    AIR.where(AIR > -1).to_netcdf(file, group="g", encoding={"air": packing})
    expected = xr.load_dataarray(file, group="g")
    raw = xr.load_dataarray(file, group="g", mask_and_scale=False)
    for decode, like in ((True, raw), (False, expected)):
        to_zarr(read(spark, file, name="g/air", decode=decode), out, like=like, mode="overwrite")
        np.testing.assert_array_equal(written(out, group="g").air, expected)
    df = from_xarray(spark, raw).withColumn("half", F.expr("tensor_mul(tensor, 0.5)"))
    with pytest.warns(UserWarning, match="air_half is left as plain numbers"):
        both = to_xarray(df)
    assert (both.air.attrs, both.air_half.attrs) == (raw.attrs, AIR.attrs)


def test_units_of_time_come_with_the_numbers(spark, tmp_path):
    days = AIR.time.values
    data = xr.Dataset(
        {"onset": ("time", days[::-1]), "time_bnds": (("time", "b"), np.stack([days, days], 1))},
        {"time": ("time", days, {"bounds": "time_bnds"})},
    )
    data.time.encoding["units"] = data.onset.encoding["units"] = "hours since 1850-01-01"
    (tmp_path / "year=2020").mkdir()
    data.to_netcdf(tmp_path / "year=2020/r[1].nc")
    df = read(spark, tmp_path)
    assert "year" in df.columns
    assert_identical(to_xarray(df, like=data), data)
    to_zarr(df, tmp_path / "s", like=data)
    assert_identical(written(tmp_path / "s"), data)


def test_filtered_rows_keep_their_own_coordinates(spark, store, tmp_path):
    rows = read(spark, store).where("index IN (0, 2)")
    assert_identical(to_xarray(rows), AIR.isel(time=[0, 2]))
    to_zarr(rows, tmp_path / "s")
    assert_identical(written(tmp_path / "s").air, AIR.where(AIR.time.isin(AIR.time[[0, 2]])))
    tiles = read(spark, store, name="air", tile="-1,2,2").where("origin[1] = 2 OR origin[2] = 2")
    assert_identical(to_xarray(tiles), AIR.where((AIR.lat < 45) | (AIR.lon > 15)))
    corner = computed(tiles.where("index = 3"), "tensor_max(tensor, 0)")
    assert_identical(to_xarray(corner, ["lat", "lon"]), AIR[:, 2:, 2:].max("time"))


def columns(df, **values):
    places = [name for name in df.columns if name != "tensor"]
    return df.select(*places, *(value.alias(name) for name, value in values.items()))


def test_axes_are_followed_through_a_query(spark, x, store, tmp_path):
    weights = np.eye(4, dtype="float32")[[3, 1]]
    df = columns(
        read(spark, store, name="air", tile="-1,3,2"),
        top=x.max(0),
        t=x.transpose(0, 2, 1),
        q=np.quantile(x, [0.0, 1.0], axis=0).astype("float32"),
        m=(x.transpose(1, 2, 0) @ weights.T).transpose(2, 0, 1),
        rest=np.where(x > 0, x - x.min(0, keepdims=True), np.nan),
    )
    expected = {
        "top": AIR.max("time"),
        "t": AIR.transpose("time", "lon", "lat"),
        "q": xr.concat([AIR.min("time"), AIR.max("time")], "end"),
        "m": AIR[[3, 1]].drop_vars("time").rename(time="month"),
        "rest": (AIR - AIR.min("time")).where(AIR > 0),
    }
    expected = xr.Dataset({f"air_{k}": v.assign_attrs(AIR.attrs) for k, v in expected.items()})
    dims, coords = {"q": expected.air_q.dims, "m": expected.air_m.dims}, {"end": ["low", "high"]}
    expected = expected.assign_coords(coords)
    assert_identical(to_xarray(df, dims, coords=coords), expected)
    to_zarr(df, tmp_path / "s", dims, coords=coords, attributes={"air_t": {"n": 1}})
    expected.air_t.attrs["n"] = 1
    assert_identical(written(tmp_path / "s"), expected)


def test_rows_and_whole_arrays_are_reduced(spark, x, store, tmp_path):
    top = read(spark, store, name="air").groupBy("path", "name")
    to_zarr(top.agg(F.expr("tensor_max_agg(tensor) AS t")), tmp_path / "s", ("lat", "lon"))
    assert_identical(written(tmp_path / "s").air, AIR.max("time"))
    whole = columns(read(spark, store, name="air", split=False), tensor=x.max(0))
    assert_identical(to_xarray(whole), AIR.max("time"))
    first = columns(from_xarray(spark, AIR).where("index = 0"), tensor=x.max(0))
    assert_identical(to_xarray(first), AIR[:1].max("lat"))


def test_new_names_do_not_move_tiles(spark, x):
    tiles = from_xarray(spark, xr.DataArray(AIR.values), (2, 2, -1))
    found = to_xarray(
        columns(tiles, a=x.transpose(1, 0, 2), b=x.max(2)), {"a": [*"xyc"], "b": [*"yx"]}
    )
    np.testing.assert_array_equal(found.tensor_a, AIR.values.transpose(1, 0, 2))
    np.testing.assert_array_equal(found.tensor_b, AIR.values.max(2))


def test_saved_rows_do_not_pass_for_a_fresh_read(spark, store, x, tmp_path):
    flipped = read(spark, store, name="air").withColumn("tensor", x[::-1].alias("tensor"))
    flipped.write.format("tensor").save(str(tmp_path / "rows"))
    with pytest.warns(UserWarning, match="saved rows"):
        assert not to_xarray(read(spark, tmp_path / "rows"), AIR.dims).coords


def test_what_is_in_doubt_gets_no_coordinates(spark, x, tmp_path):
    rows = from_xarray(spark, AIR)
    moved = {
        "slice": x[::-1],
        "take": x[[3, 2, 1, 0]],
        "concat": np.concatenate([x[:, 3:], x[:, :3]], 1),
        "flip": np.flip(x, 0) + x,
        "mixed": x + x.T,
        "reshape": x.reshape(2, 8).T.reshape(4, 4),
        "udf": F.udf(lambda tensor: tensor, sparktensor.TENSOR_TYPE)("tensor"),
    }
    df = columns(rows, **moved)
    assert {
        each.kept for each in Result(df, dict.fromkeys(moved, AIR.dims), None).variables.values()
    } == {frozenset({"time"})}
    flipped = columns(rows, tensor=x[::-1])
    with pytest.warns(UserWarning, match=r"\['lat', 'lon'\] get no coordinates.*coords=.*like="):
        to_zarr(flipped, tmp_path / "s", AIR.dims)
    assert set(written(tmp_path / "s").coords) == {"time", "height"}
    assert_identical(to_xarray(flipped, AIR.dims, like=AIR[:, ::-1]), AIR[:, ::-1])

    other = from_xarray(spark, AIR.assign_coords(lon=[1, 2, 3, 4]))
    union = rows.union(other).where(F.col("path") == other.first().path)
    stack = rows.groupBy("path", "name").agg(F.expr("tensor_stack_agg(tensor, -index)"))
    later = rows.where("index > 1").withColumn("index", rows["index"] - 2)
    for df, left in [
        (union, set()),
        (flipped.localCheckpoint(), set()),
        (stack, {"height"}),
        (later, {"height", "lat", "lon", "area"}),
    ]:
        with pytest.warns(UserWarning, match="get no coordinates"):
            assert set(to_xarray(df, AIR.dims).coords) == left


def test_a_transform_stays_only_with_the_first_pixel(spark, x, tmp_path):
    file = tmp_path / "scene.tif"
    scales = "".join(
        f'<Item name="SCALE" sample="{n}" role="scale">{n + 2}</Item>' for n in (0, 1, 2)
    )
    tags = [
        (33550, "d", 3, (10, 10, 0)),
        (33922, "d", 6, (0, 0, 0, 400, 500, 0)),
        (42112, "s", 0, f"<GDALMetadata>{scales}</GDALMetadata>"),
    ]
    tifffile.imwrite(file, np.ones((4, 4, 3), "uint8"), extratags=tags)
    tiles = read(spark, file, tile="2,2")
    assert to_xarray(tiles).transform == [10, 0, 400, 0, -10, 500]
    for df in (tiles.where("origin[0] = 2"), columns(tiles, tensor=x[::2, ::2])):
        assert "transform" not in to_xarray(df, ("y", "x", "band")).attrs
    with pytest.raises(ValueError, match="xarray takes one for all bands"):
        to_zarr(read(spark, file, tile="2,2", decode=False), tmp_path / "s")


def test_a_path_to_one_array_warns(spark, store):
    with pytest.warns(UserWarning, match="load that with the option name=air"):
        to_xarray(read(spark, f"{store}/air"))


def test_like_gives_labels_to_rows_that_have_none(spark, store):
    df = sparktensor.from_numpy(spark, AIR.values)
    assert to_xarray(df).dims == ("dim_0", "dim_1", "dim_2")
    assert_identical(to_xarray(df, like=store), AIR.rename("tensor"))


def test_errors(spark, x):
    df = from_xarray(spark, AIR)
    other = from_xarray(spark, AIR.assign_coords(lon=[1, 2, 3, 4]))
    blocks = columns(from_xarray(spark, AIR, (2, 2, -1)), tensor=x.mean(0, keepdims=True))
    turned = columns(from_xarray(spark, AIR, (-1, 2, 2)), tensor=x[::-1].T)
    for call, message in [
        (lambda: to_xarray(blocks, ["block", "lat", "lon"]), r"differ in origin\[0\], along time"),
        (lambda: to_xarray(turned, ["x", "y", "t"]), r"differ in origin\[1\], along lat"),
        (lambda: to_xarray(columns(df, tensor=x.T), AIR.dims), "axis lat, but that axis is lon"),
        (lambda: to_xarray(df.union(df), AIR.dims), r"the row at \[0, 0, 0\] overlaps another"),
        (lambda: to_xarray(df.union(other)), "the rows come from 2 paths"),
        (lambda: to_xarray(df, ["lat", "lon"]), "3 axes with that of the rows"),
        (lambda: from_xarray(spark, MIXED, (1, 2, 3)), "array count: tile is"),
        (lambda: from_xarray(spark, AIR, {"x": 1}), "the dimensions are"),
        (lambda: from_xarray(spark, AIR.astype(str)), "array air: a tensor cannot hold"),
        (lambda: from_xarray(spark, AIR.stack(z=["lat", "lon"])), "coordinate z holds"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()


def test_the_torch_data_set_names_what_it_cannot_read(store, tmp_path):
    from sparktensor.torch import Dataset

    with pytest.raises(ValueError, match="this is a Zarr store; read it with Spark"):
        Dataset(store)
    for form in ("NETCDF4", "NETCDF3_CLASSIC"):
        AIR.to_netcdf(tmp_path / "air.nc", format=form)
        with pytest.raises(ValueError, match="this is an HDF5 or NetCDF file; read it with Spark"):
            Dataset(tmp_path)


def test_the_page(spark, tmp_path):
    run_page("xarray.md", spark, {name: tmp_path / name for name in ("air.zarr", "peak.zarr")})
