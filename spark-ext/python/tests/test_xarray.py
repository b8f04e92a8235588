"""Labels survive the way through Spark, and are never attached where they may be wrong."""

import numpy as np
import pytest
import sparktensor
import xarray as xr
from pages import run_page
from sparktensor import from_xarray, to_xarray, to_zarr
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
    df.write.format("tensor").option("format", "zarr").save(str(tmp_path / "s"))
    assert_identical(written(tmp_path / "s"), MIXED)


def test_through_spark_connect(remote, store, tmp_path):
    unnamed = AIR.rename(None)
    df = from_xarray(remote, unnamed, (-1, 3, 3))
    assert_identical(to_xarray(computed(df, "tensor_abs(tensor)")), abs(unnamed))
    to_zarr(read(remote, store), tmp_path / "s")
    assert_identical(written(tmp_path / "s").air, AIR)


@pytest.mark.parametrize("options", [{}, {"split": False}, {"name": "air", "tile": "3,-1,3"}])
def test_a_store_gives_what_xarray_reads(spark, store, options):
    assert_identical(to_xarray(read(spark, store, **options)), AIR)


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_packed_netcdf_in_a_group(spark, tmp_path, dtype):
    file = tmp_path / "air.nc"
    packing = {"dtype": dtype, "scale_factor": 0.5, "_FillValue": -9}
    AIR.where(AIR > -1).to_netcdf(file, group="g", encoding={"air": packing})
    expected = xr.load_dataarray(file, group="g")
    assert_identical(to_xarray(read(spark, file)), expected)
    for decode in (True, False):
        to_zarr(read(spark, file, name="g/air", decode=decode), tmp_path / "s", mode="overwrite")
        assert_identical(written(tmp_path / "s", group="g").air, expected)


def test_filtered_rows_keep_their_own_coordinates(spark, store, tmp_path):
    rows = read(spark, store).where("index IN (0, 2)")
    assert_identical(to_xarray(rows), AIR.isel(time=[0, 2]))
    to_zarr(rows, tmp_path / "s")
    assert_identical(written(tmp_path / "s").air, AIR.where(AIR.time.isin(AIR.time[[0, 2]])))
    tiles = read(spark, store, name="air", tile="-1,2,2").where("origin[1] = 2 OR origin[2] = 2")
    assert_identical(to_xarray(tiles), AIR.where((AIR.lat < 45) | (AIR.lon > 15)))
    corner = computed(tiles.where("index = 3"), "tensor_max(tensor, 0)")
    assert_identical(to_xarray(corner, ["lat", "lon"]), AIR[:, 2:, 2:].max("time"))


def test_said_dimensions_place_the_tiles(spark, store, tmp_path):
    df = read(spark, store, name="air", tile="2,-1,2").selectExpr(
        "path", "name", "origin", "tensor_max(tensor, 1) AS top", "tensor_transpose(tensor) AS t"
    )
    dims = {"top": ("time", "lon"), "t": ("lon", "y", "time")}
    turned = AIR.T.drop_vars(["lat", "area"]).rename(lat="y")
    expected = xr.Dataset({"air_top": AIR.max("lat"), "air_t": turned})
    assert_identical(to_xarray(df, dims), expected)
    to_zarr(df, tmp_path / "s", dims, coords={"y": list("abcd")}, attributes={"air_t": {"n": 1}})
    expected.air_t.attrs["n"] = 1
    assert_identical(written(tmp_path / "s"), expected.assign_coords(y=list("abcd")))


@pytest.mark.parametrize(
    ("sql", "dims", "coordinates"),
    [
        ("tensor_transpose(tensor)", None, {"time"}),
        ("tensor_max(tensor, 0)", None, {"time"}),
        ("tensor_flip(tensor, 0)", AIR.dims, {"time"}),
    ],
)
def test_moved_elements_lose_their_coordinates(spark, sql, dims, coordinates):
    with pytest.warns(UserWarning, match="dims=|like="):
        result = to_xarray(computed(from_xarray(spark, AIR), sql), dims)
    assert set(result.coords) == coordinates | {"height"}


def test_changed_places_lose_their_coordinates(spark, store, tmp_path):
    rows = from_xarray(spark, AIR)
    later = rows.where("index > 1").withColumn("index", rows["index"] - 2)
    assert_identical(to_xarray(later), AIR[2:].drop_vars("time"))
    tiles = computed(from_xarray(spark, AIR, (-1, 2, 2)), "tensor_max(tensor, 0, true)")
    assert_identical(to_xarray(tiles), AIR.max("time", keepdims=True))
    with pytest.raises(Exception, match="dimension time has length 1 in air, but 4 in time"):
        to_zarr(tiles, tmp_path / "s")
    whole = computed(read(spark, store, name="air", split=False), "tensor_max(tensor, 0)")
    with pytest.warns(UserWarning, match="dims="):
        assert set(to_xarray(whole).coords) == {"height"}
    counted = read(spark, store, name="air", tile="-1,2,2").drop("origin")
    with pytest.warns(UserWarning, match="dims="):
        assert set(to_xarray(computed(counted, "tensor_max(tensor, 0)")).coords) == {"height"}
    for changed in (later, computed(rows, "tensor_flip(tensor, 0)")):
        changed.write.save(str(tmp_path / "s"), "tensor", "overwrite", FORMAT="zarr")
        assert not written(tmp_path / "s").coords


def test_like_gives_labels_to_rows_that_have_none(spark, store):
    df = sparktensor.from_numpy(spark, AIR.values)
    assert to_xarray(df).dims == ("dim_0", "dim_1", "dim_2")
    assert_identical(to_xarray(df, like=store), AIR.rename("tensor"))


def test_errors(spark):
    df = from_xarray(spark, AIR)
    other = from_xarray(spark, AIR.assign_coords(lon=[1, 2, 3, 4]))
    for call, message in [
        (lambda: to_xarray(df.union(df)), r"the row at \[0, 0, 0\] overlaps another"),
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
