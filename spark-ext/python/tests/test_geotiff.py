"""TIFFs read in tiles, beside rasterio and tifffile; and decoded arrays, beside xarray."""

import json

import netCDF4
import numpy as np
import pytest
import rasterio
import tifffile
import xarray as xr
from numpy.testing import assert_array_equal
from pages import run_page
from PIL import Image
from rasterio.transform import Affine
from sparktensor import view

pytestmark = pytest.mark.filterwarnings("ignore")

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NORTH_UP = Affine(10, 0, 399960, 0, -10, 5400000)


def load(spark, path, **options):
    return spark.read.format("tensor").options(**options).load(str(path))


def arrays(spark, path, tile, **options):
    """Puts each array together from its tiles. A further page's name follows its file's."""
    tiles = {}
    for row in load(spark, path, tile=tile, **options).collect():
        file = row.path.rsplit("/", 1)[1]
        name = file if row.name == file else f"{file}/{row.name}"
        tiles.setdefault(name, []).append((np.array(row.origin), view(row.tensor)))
    whole = {}
    for name, parts in tiles.items():
        shape = np.max([origin + part.shape for origin, part in parts], axis=0)
        assert sum(part.size for _, part in parts) == shape.prod(), name
        whole[name] = np.empty(shape, parts[0][1].dtype)
        for origin, part in parts:
            whole[name][tuple(map(slice, origin, origin + part.shape))] = part
    return whole


def attributes(spark, path):
    return {r.name: json.loads(r.attributes) for r in load(spark, path, describe=True).collect()}


def assert_same(found, wanted):
    assert sorted(found) == sorted(wanted)
    for name, array in wanted.items():
        assert_array_equal(found[name], array, err_msg=name, strict=True)


def noise(random, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return (random.standard_normal(shape) * 100).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def create(path, scene, **options):
    height, width, count = scene.shape
    options = {"driver": "GTiff", "transform": NORTH_UP, "dtype": scene.dtype} | options
    file = rasterio.open(path, "w", height=height, width=width, count=count, **options)
    file.write(scene.transpose(2, 0, 1))
    return file


def by_rasterio(folder):
    scenes = {}
    for path in folder.iterdir():
        with rasterio.open(path) as file:
            scenes[path.name] = file.read().transpose(1, 2, 0)
    return scenes


def random_layout(random, dtype):
    options = {
        "compress": random.choice(["none", "none", "lzw", "deflate", "zstd", "lzma", "packbits"]),
        "lzma_preset": 1,
        "interleave": random.choice(["pixel", "band"]),
        "endianness": random.choice(["little", "big"]),
        "bigtiff": random.choice(["yes", "no"]),
        "blockysize": random.choice([1, 7, 1000]),
    }
    if options["compress"] in ("lzw", "deflate", "zstd"):
        options["predictor"] = random.integers(1, 4 if "float" in dtype else 3)
    if random.random() < 0.5:
        options |= {"tiled": True, "blockxsize": 32, "blockysize": random.choice([16, 64])}
    return options


def test_random_layouts_give_what_was_written(spark, tmp_path):
    random = np.random.default_rng(0)
    wanted = {}
    for case, dtype in enumerate([*INTEGERS, "float32", "float64"] * 5):
        scene = noise(random, [*random.integers(1, 70, 2), random.choice([1, 2, 5])], dtype)
        create(tmp_path / f"{case}.tif", scene, **random_layout(random, dtype)).close()
        wanted[f"{case}.tif"] = scene
    assert_same(arrays(spark, tmp_path, "20,24"), wanted)
    assert_same(arrays(spark, tmp_path, "-1,40,2"), wanted)


def test_other_depths_and_codings_give_rasterios_values(spark, tmp_path):
    y, x, band = np.indices((50, 70, 3))
    photo = (y * 2 + x + band * 20).astype("uint8")
    tiled = {"tiled": True, "blockxsize": 32, "blockysize": 32}
    create(tmp_path / "jpeg.tif", photo, compress="jpeg", **tiled).close()
    create(tmp_path / "webp.tif", photo, compress="webp", webp_lossless=True, **tiled).close()
    create(tmp_path / "4.tif", photo // 16, nbits=4, photometric="minisblack").close()
    create(tmp_path / "12.tif", photo * np.uint16(17), nbits=12, compress="lzw").close()
    create(tmp_path / "24.tif", photo * np.uint32(54321), nbits=24).close()
    create(tmp_path / "white.tif", photo[..., :1], photometric="miniswhite").close()
    create(tmp_path / "cog.tif", photo, driver="COG", blocksize=16, overview_count=2).close()
    with create(tmp_path / "masked.tif", photo) as file:
        file.write_mask(photo[..., 0] > 9)
        file.build_overviews([2])
    holes = np.where(x < 32, -9, photo.astype("int16"))
    create(tmp_path / "sparse.tif", holes, nodata=-9, sparse_ok=True, **tiled).close()
    assert (tmp_path / "sparse.tif").stat().st_size < 5 * 32 * 32 * 6
    assert_same(arrays(spark, tmp_path, "20,24", decode=False), by_rasterio(tmp_path))


def test_stacks_keep_every_page(spark, tmp_path):
    stack = noise(np.random.default_rng(1), (3, 20, 30), "uint16")
    grey = {"photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "plain.tif", stack, compression="zlib", **grey)
    tifffile.imwrite(tmp_path / "imagej.tif", stack, imagej=True, truncate=True, byteorder=">")
    tifffile.imwrite(tmp_path / "short.tif", stack, truncate=True, **grey)
    tifffile.imwrite(tmp_path / "half.tif", (stack / 9).astype("float16"), **grey)
    first, *others = (Image.fromarray(page > 30000) for page in stack)
    first.save(tmp_path / "fax.tif", compression="group4", save_all=True, append_images=others)
    wanted = {}
    for path in tmp_path.iterdir():
        pages = stack > 30000 if path.name == "fax.tif" else tifffile.imread(path)
        for name, page in zip(["", "/page1", "/page2"], pages, strict=True):
            wanted[path.name + name] = page[..., None]
    assert_same(arrays(spark, tmp_path, "16,16"), wanted)


def test_nodata_and_scales_decode_as_in_rioxarray(spark, tmp_path):
    random = np.random.default_rng(2)
    wanted = {}
    for dtype in ("uint8", "int16", "int32", "float32", "float64"):
        for case, scales in enumerate([[1, 1, 1], [2.75e-5] * 3, [0.1, 1, 0.3]]):
            scene = noise(random, (20, 30, 3), dtype)
            path = tmp_path / f"{dtype}-{case}.tif"
            layout = random_layout(random, dtype)
            with create(path, scene, nodata=scene[3, 4, 1].item(), **layout) as file:
                file.scales, file.offsets = scales, [-0.2 * case] * 3
            with rasterio.open(path) as file:
                real = np.result_type(dtype, "float32")
                bands = file.read(masked=True).astype(real).filled(np.nan)
                parts = zip(bands, file.scales, file.offsets, strict=True)
                wanted[path.name] = np.dstack([band * a + b for band, a, b in parts])
    assert_same(arrays(spark, tmp_path, "16,16"), wanted)


def test_describe_gives_rasterios_transform_and_crs(spark, tmp_path):
    scene = np.zeros((4, 5, 2), "uint8")
    places = [NORTH_UP, Affine(0.1, 0.02, 7, 0.03, -0.1, 51), Affine(1, 0, 3, 0, 2, 4)]
    for case, (transform, code) in enumerate(zip(places, [32633, 4326, 3857], strict=True)):
        for kind in ("Area", "Point"):
            path = tmp_path / f"{case}{kind}.tif"
            with create(path, scene, transform=transform, crs=f"EPSG:{code}") as file:
                file.update_tags(AREA_OR_POINT=kind, note="a < b & c")
                file.descriptions = ["red", "nir"]
    create(tmp_path / "own.tif", scene, crs="+proj=laea +lat_0=50 +lon_0=9 +datum=WGS84").close()
    found = attributes(spark, tmp_path)
    own = found.pop("own.tif")["crs"]
    assert (own["GeogGeodeticDatum"], own["ProjCenterLat"], own["ProjCenterLong"]) == (6326, 50, 9)
    assert len(found) == 6
    for name, ours in found.items():
        with rasterio.open(tmp_path / name) as file:
            assert ours == {
                "transform": list(file.transform[:6]),
                "crs": file.crs.to_string(),
                "long_name": ["red", "nir"],
                "metadata": {"note": "a < b & c"},
            }


@pytest.mark.parametrize(
    ("options", "cause"), [({"compress": "lerc"}, "LERC"), ({"dtype": "complex64"}, "complex")]
)
def test_what_cannot_be_read_is_described_and_never_skipped(spark, tmp_path, options, cause):
    create(tmp_path / "a.tif", np.ones((4, 5, 1), "float32"), **options).close()
    assert attributes(spark, tmp_path)["a.tif"]["transform"] == list(NORTH_UP[:6])
    with pytest.raises(Exception, match=f"a.tif.*{cause}"):
        load(spark, tmp_path, tile="2,2", ignoreCorruptFiles=True).collect()


def test_the_page_prints_what_it_shows(spark, tmp_path):
    scene = np.full((600, 1000, 4), 1000, "uint16")
    path = tmp_path / "scene.tif"
    create(path, scene, driver="COG", crs="EPSG:32633", nodata=0).close()
    run_page("geotiff.md", spark, {"scene.tif": path})


def random_packing(random, stored):
    """Returns attributes for an array, of the kinds that xarray decodes without losing values."""
    reals = [np.float32, np.float64]
    choices = {
        "_FillValue": [stored[0], stored.dtype.type(np.nan if stored.dtype.kind == "f" else 0)],
        "missing_value": [stored[1], stored[2:5], np.float64(stored[1]), np.nan, "none"],
        "scale_factor": [real(random.random()) for real in reals],
        "add_offset": [*(real(random.normal(0, 300)) for real in reals), np.int16(273)],
        "_Unsigned": ["true", "false"],
    }
    packing = {k: v[random.integers(len(v))] for k, v in choices.items() if random.random() < 0.5}
    return packing | ({"dtype": "bool"} if random.random() < 0.05 else {})


def test_random_packings_decode_to_xarrays_bits(spark, tmp_path):
    random = np.random.default_rng(3)
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("x", 50)
        for case, dtype in enumerate([*INTEGERS, "float32", "float64"] * 30):
            stored = noise(random, 50, dtype)
            stored[-1] = 0
            packing = random_packing(random, stored)
            fill = packing.pop("_FillValue", None)
            variable = file.createVariable(f"v{case}", dtype, "x", fill_value=fill)
            variable[:] = stored
            variable.setncatts(packing)
    with xr.open_dataset(tmp_path / "a.nc", decode_times=False) as decoded:
        wanted = {f"a.nc/{name}": array.values for name, array in decoded.items()}
    assert_same(arrays(spark, tmp_path / "a.nc", "32"), wanted)
