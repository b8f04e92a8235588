"""The data source reads what zarr-python and xarray write, as they read it."""

import json

import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_array_equal
from pages import run_page
from sparktensor import view
from zarr import codecs
from zarr.codecs import numcodecs as wrapped

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "M8[ns]", "m8[s]"]
BLOSC = ["blosclz", "lz4", "lz4hc", "zlib", "zstd"]


def read(spark, path, **options):
    return spark.read.format("tensor").options(**options).load(str(path))


def whole(spark, path, **options):
    return {r.name: view(r.tensor) for r in read(spark, path, split=False, **options).collect()}


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def values(rng, shape, dtype):
    if dtype.kind == "f":
        return (rng.integers(-40, 40, shape) / pick(rng, 1, 7)).astype(dtype)
    high = 2 if dtype.kind == "b" else pick(rng, 3, 200, 2**62)
    return rng.integers(0, high, shape).astype(dtype)


def fill_value(rng, dtype):
    odd = [np.nan, -np.inf] if dtype.kind == "f" else []
    return pick(rng, None, values(rng, (1,), dtype)[0], *odd)


def version_2(rng, dtype, chunks):
    dtype = dtype.newbyteorder(pick(rng, "<", ">"))
    blosc = numcodecs.Blosc(pick(rng, *BLOSC), pick(rng, 0, 5), pick(rng, 0, 1, 2))
    others = [numcodecs.Zstd(), numcodecs.GZip(), numcodecs.Zlib(), numcodecs.LZ4()]
    filters = [numcodecs.Shuffle(dtype.itemsize), numcodecs.Fletcher32(), numcodecs.CRC32C()]
    filters = [f for f in filters if dtype.kind not in "mM" and rng.random() < 0.2]
    if dtype.kind in "iuf" and rng.random() < 0.2:
        wide = ">i8" if dtype.kind == "i" else None
        filters.insert(0, numcodecs.Delta(dtype, pick(rng, None, wide)))
    return {
        "dtype": dtype,
        "chunks": chunks,
        "order": pick(rng, "C", "F"),
        "filters": filters,
        "compressors": pick(rng, None, blosc, blosc, *others),
        "chunk_key_encoding": {"name": "v2", "separator": pick(rng, ".", "/")},
    }


def version_3(rng, dtype, chunks):
    def transposes():
        order = rng.permutation(len(chunks)).tolist()
        return [codecs.TransposeCodec(order=order)] if order and rng.random() < 0.3 else []

    shuffle = pick(rng, "noshuffle", "shuffle", "bitshuffle")
    blosc = codecs.BloscCodec(cname=pick(rng, *BLOSC), shuffle=shuffle)
    own = [blosc, codecs.ZstdCodec(checksum=True), codecs.GzipCodec(), codecs.Crc32cCodec()]
    others = [wrapped.LZ4(), wrapped.Zlib(), wrapped.Blosc(), wrapped.Fletcher32()]
    filters = transposes() + transposes()
    endian = pick(rng, "little", "big")
    compressors = [pick(rng, *own, *own, *others) for _ in range(rng.integers(3))]
    if rng.random() < 0.1:
        compressors.insert(0, wrapped.Shuffle())
    if dtype.kind in "iu" and endian == "little" and rng.random() < 0.3:
        filters.append(wrapped.Delta(dtype=dtype.str))
    serializer = codecs.BytesCodec(endian=endian)
    for _ in range(pick(rng, 0, 0, 1, 1, 2) if chunks else 0):
        serializer = codecs.ShardingCodec(
            chunk_shape=chunks,
            codecs=[*filters, serializer, *compressors],
            index_codecs=[codecs.BytesCodec(), *pick(rng, [], [codecs.Crc32cCodec()])],
            index_location=pick(rng, "start", "end"),
        )
        filters, compressors = [], []
        chunks = tuple(n * pick(rng, 1, 2, 3) for n in chunks)
    return {
        "dtype": dtype,
        "chunks": chunks,
        "filters": filters,
        "serializer": serializer,
        "compressors": compressors,
        "chunk_key_encoding": {
            "name": pick(rng, "default", "v2"),
            "separator": pick(rng, ".", "/"),
        },
    }


def random_store(path, version, seed, count):
    """Returns what zarr-python reads back."""
    rng = np.random.default_rng(seed)
    root = zarr.create_group(path, zarr_format=version)
    arrays = {}
    for i in range(count):
        dtype = np.dtype(pick(rng, *DTYPES))
        shape = tuple(pick(rng, 0, 1, 3, 5, 8, 8, 13, 16) for _ in range(pick(rng, 0, 1, 2, 2, 3)))
        chunks = tuple(int(rng.integers(n // 3 + 1, n + 3)) for n in shape)
        layout = (version_2 if version == 2 else version_3)(rng, dtype, chunks)
        name = pick(rng, "", "g/", "g/h i/") + f"a{i}"
        array = root.create_array(name, shape=shape, fill_value=fill_value(rng, dtype), **layout)
        part = tuple(slice(pick(rng, 0, 0, n // 2), None) for n in shape)
        if 0 not in shape and rng.random() < 0.9:
            array[part] = values(rng, shape, dtype)[part]
        arrays[name] = np.asarray(array[...], dtype).view("i8" if dtype.kind in "mM" else dtype)
    if seed % 2:
        zarr.consolidate_metadata(path)
    return arrays


def blosc_store(path):
    """Chunks of several blocks, the last one short, with copies from far back."""
    rng = np.random.default_rng(0)
    root = zarr.create_group(path, zarr_format=2)
    arrays = {}
    for cname in BLOSC:
        for shuffle in range(3):
            dtype = pick(rng, "u1", "i2", "f4", "f8")
            size = 1_100_000 // np.dtype(dtype).itemsize + pick(rng, 0, 3)
            data = np.resize(rng.integers(0, 1000, pick(rng, 50, 10_000)).astype(dtype), size)
            blosc = numcodecs.Blosc(cname, 5, shuffle)
            root.create_array(f"{cname}{shuffle}", data=data, chunks=(size,), compressors=blosc)
            arrays[f"{cname}{shuffle}"] = data
    return arrays


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert_array_equal(found[name], array, err_msg=name, strict=True)


@pytest.mark.parametrize(("version", "seed"), [(2, 0), (2, 1), (3, 2), (3, 3)])
def test_random_arrays(spark, tmp_path, version, seed):
    expected = random_store(tmp_path, version, seed, count=30)
    assert_same(whole(spark, tmp_path), expected)


def test_blosc_with_many_blocks(spark, tmp_path):
    expected = blosc_store(tmp_path)
    assert_same(whole(spark, tmp_path), expected)


def test_filters_that_narrow_or_round(spark, tmp_path):
    root = zarr.create_group(tmp_path, zarr_format=2)
    steps = np.cumsum(np.resize([100, -7, 120], 50), dtype="i4")
    root.create_array("steps", data=steps, filters=[numcodecs.Delta("i4", astype="i1")])
    root.create_array("rounded", data=steps / 7, filters=[numcodecs.BitRound(5)])
    assert_same(whole(spark, tmp_path), {"steps": steps, "rounded": root["rounded"][:]})


def test_a_transposed_shard(spark, tmp_path):
    data = np.arange(7 * 9 * 5, dtype="i4").reshape(7, 9, 5)
    zarr.create_group(tmp_path).create_array(
        "a",
        data=data,
        chunks=(6, 6, 6),
        filters=[codecs.TransposeCodec(order=(2, 0, 1))],
        serializer=codecs.ShardingCodec(chunk_shape=(1, 2, 3)),
        compressors=None,
    )
    assert_same(whole(spark, tmp_path), {"a": data})


@pytest.mark.parametrize("version", [2, 3])
def test_attributes_and_masks_are_those_of_xarray(spark, tmp_path, version):
    data = (("y", "x"), np.array([[1.5, np.nan], [0, -2]], "f4"), {"units": "K", "top": np.inf})
    encoding = {
        "plain": {"_FillValue": -9999.9},
        "packed": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1},
    }
    dataset = xr.Dataset({"plain": data, "packed": data})
    dataset.to_zarr(tmp_path, zarr_format=version, encoding=encoding)
    assert_same(whole(spark, tmp_path), {k: v.values for k, v in xr.open_zarr(tmp_path).items()})
    raw = xr.open_zarr(tmp_path, mask_and_scale=False)
    for row in read(spark, tmp_path, describe=True).collect():
        assert tuple(row.dimensions) == raw[row.name].dims
        assert json.loads(row.attributes) == pytest.approx(
            raw[row.name].attrs | {"top": "Infinity"}
        )


def test_an_unknown_codec_is_named_and_blocks_no_other_array(spark, tmp_path):
    root = zarr.create_group(tmp_path, zarr_format=2)
    root.create_array("odd", data=np.arange(3), compressors=numcodecs.BZ2())
    root.create_array("fine", data=np.arange(3))
    with pytest.raises(Exception, match=r"odd.*bz2"):
        whole(spark, tmp_path)
    assert_same(whole(spark, tmp_path, name="fine"), {"fine": np.arange(3)})


def test_the_page(spark, tmp_path):
    run_page("zarr.md", spark, {"weather.zarr": tmp_path / "weather.zarr"})
