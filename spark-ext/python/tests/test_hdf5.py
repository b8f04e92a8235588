"""HDF5 and NetCDF files that h5py and netCDF4 write are read as those libraries read them."""

import ctypes
import json
import math

import h5py
import netCDF4
import numcodecs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pages import run_page
from sparktensor import view

DTYPES = [
    "?",
    "i1",
    "u1",
    "<i2",
    ">u2",
    ">i4",
    "<u4",
    "<i8",
    ">u8",
    "<f2",
    ">f2",
    "<f4",
    ">f4",
    ">f8",
]


def noise(random, shape, dtype):
    return random.integers(0, 2 if dtype == "?" else 9, shape).astype(dtype)


def add_random_array(file, name, random, longest):
    """Any index and filters, with chunks unwritten or stored raw, and perhaps resized."""
    rank = int(random.integers(1, 5))
    shape = [int(n) for n in random.integers(1, max(3, longest ** (1 / rank)), rank)]
    limits = [[n, n, n + int(random.integers(9)), None][random.integers(4)] for n in shape]
    chunks = [int(random.integers(1, min(n, 4) + 1)) for n in shape]
    if random.random() < 0.1:
        chunks = limits = shape
    dtype = str(random.choice(DTYPES))
    plan = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    if random.random() < 0.3:
        plan.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    filters = {
        "compression": [None, "gzip", "lzf"][random.integers(3)],
        "shuffle": random.random() < 0.5,
        "fletcher32": random.random() < 0.5,
    }
    array = file.create_dataset(
        name,
        shape,
        dtype,
        dcpl=plan,
        chunks=tuple(chunks),
        maxshape=limits,
        fillvalue=[None, 42][random.integers(2)],
        **(filters if random.random() < 0.6 else {}),
    )
    for _ in range(random.integers(4)):
        box = tuple(
            slice(random.integers(n // 2 + 1), random.integers(n // 2, n) + 1) for n in shape
        )
        array[box] = noise(random, array[box].shape, dtype)
    if random.random() < 0.3:
        array.resize(
            [
                int(random.integers(1, (limit or n + 9) + 1))
                for n, limit in zip(shape, limits, strict=True)
            ]
        )


def write_layouts(path, libver, seed, count, longest):
    random = np.random.default_rng(seed)
    with h5py.File(path, "w", libver=libver, userblock_size=[0, 512, 2048][seed % 3]) as file:
        for number in range(count):
            add_random_array(file, f"g{number % 3}/a{number}", random, longest)


def write_long_indexes(path, libver):
    """Paged arrays with pages unwritten, and B-trees of three levels."""
    with h5py.File(path, "w", libver=libver) as file:
        for name, shape, limits in [
            ("fixed", (5000, 1), (5000, 1)),
            ("extensible", (2, 70_000), (2, None)),
            ("tree", (6000, 2), (None, None)),
        ]:
            for compression in (None, "lzf"):
                array = file.create_dataset(
                    f"{name}-{compression}",
                    shape,
                    "i4",
                    chunks=(1, 1),
                    maxshape=limits,
                    fillvalue=-1,
                    compression=compression,
                )
                values = np.arange(math.prod(shape)).reshape(shape)
                boxes = {"fixed": [np.s_[:1100], np.s_[4200:]], "tree": [np.s_[100:]]}
                for box in boxes.get(
                    name, [np.s_[:, :300], np.s_[1, 66_500:67_100], np.s_[:, -9:]]
                ):
                    array[box] = values[box]


def write_odd_storage(path, libver):
    values = np.arange(35, dtype=">i2").reshape(5, 7)
    with h5py.File(path, "w", libver=libver) as file:
        plan = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        plan.set_layout(h5py.h5d.COMPACT)
        h5py.h5d.create(
            file.id, b"compact", h5py.h5t.STD_I16BE, h5py.h5s.create_simple((5, 7)), plan
        )
        file["compact"][...] = values
        file.create_dataset("unallocated", (5, 7), ">f8", fillvalue=2.5)
        file["scalar"] = np.float32(1.5)
        file["type"] = np.dtype("<u2")
        file.create_dataset("of a named type", data=values, dtype=file["type"])
        file.create_dataset(
            "enum", data=values % 2 - 1, dtype=h5py.enum_dtype({"no": -1, "yes": 0}, "i2")
        )
        masked = file.create_dataset(
            "masked", data=values, chunks=(5, 2), compression="gzip", shuffle=True
        )
        masked.id.write_direct_chunk((0, 2), values[:, :2].tobytes(), filter_mask=3)
        # h5py has no word for leaving the edges unfiltered.
        plan = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        plan.set_chunk((2, 3))
        plan.set_deflate(1)
        assert ctypes.CDLL(h5py.h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(plan.id), 2) == 0
        h5py.h5d.create(file.id, b"edges", h5py.h5t.STD_I16LE, h5py.h5s.create_simple((5, 7)), plan)
        file["edges"][...] = values


def write_links(path, libver):
    with h5py.File(path, "w", libver=libver) as file:
        file["a/año"] = np.arange(3)
        file["a/up"] = file["/"]
        file["a/hard"] = file["a/año"]
        file["a/soft"] = h5py.SoftLink("./año")
        file["b/absolute"] = h5py.SoftLink("/a/up/a/soft")
        file["alias"] = h5py.SoftLink("/a")
        file["loop"] = h5py.SoftLink("/loop")
        file["dangling"] = h5py.SoftLink("/nothing")
        file["external"] = h5py.ExternalLink("other.h5", "/x")
        file["null"] = h5py.Empty("f4")
        file["raw"] = np.arange(2)
        # So many long names that the group's heap has tables within tables.
        for number in range(1500):
            file[f"many/{number:0500}"] = h5py.SoftLink("/raw" if number % 500 == 499 else "/none")


def write_attributes(path, libver):
    with h5py.File(path, "w", libver=libver) as file:
        array = file.create_dataset("x", data=np.ones((2, 3, 4), "f4"))
        file["type"] = np.dtype("i2")
        array.attrs.create("named", [1, 2], dtype=file["type"])
        array.attrs.update(
            text="°C",
            fixed=np.bytes_("abc"),
            texts=["a", "", "ü"],
            single=np.float32(0.1),
            half=np.float16(1.5),
            big=np.uint64(2**64 - 1),
            swapped=np.array([[1, 2], [3, 4]], ">i4"),
            flag=True,
            one=[2.5],
            none=np.zeros(0),
            long=np.arange(2000),
            longer=np.arange(3000),
            region=array.regionref[:1],
            pair=np.zeros((), "i4,f4"),
        )
        file["far/time"] = np.arange(2)
        file["far/time"].make_scale()
        array.dims[0].attach_scale(file["far/time"])
        array.dims[2].label = "band"


def write_refused(path):
    with h5py.File(path, "w") as file:
        file["good"] = np.arange(3)
        file["compound"] = np.zeros(2, "i4,f4")
        file["text"] = ["a", "b"]
        file["link"] = h5py.ExternalLink("other.h5", "/x")
        file.create_dataset("scaled", data=np.arange(9), scaleoffset=0)
        file.create_dataset("outside", (4,), "i4", external=[(str(path.with_name("raw")), 0, 16)])
        layout = h5py.VirtualLayout((3,), "i8")
        layout[:] = h5py.VirtualSource(file["good"])
        file.create_virtual_dataset("virtual", layout)
        summed = file.create_dataset("summed", data=np.arange(4), chunks=(2,), fletcher32=True)
        summed.id.write_direct_chunk((2,), bytes(range(20)))
        cut = file.create_dataset("cut", data=np.arange(4), chunks=(2,), compression="gzip")
        cut.id.write_direct_chunk((2,), cut.id.read_direct_chunk((2,))[1][:-6])


def write_netcdf(path, kind):
    random = np.random.default_rng(1)
    dtypes = ["i1", "i2", "i4", "f4", "f8"]
    if kind in ("NETCDF4", "NETCDF3_64BIT_DATA"):
        dtypes += ["u1", "u2", "u4", "i8", "u8"]
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.title = "a file"
        for name, length in [("time", None), ("y", 3), ("x", 5), ("bare", 2)]:
            file.createDimension(name, length)
        file.createVariable("time", "f8", ("time",))[:2] = [1, 2]
        file.createVariable("y", "i2", ("x",))[:] = np.arange(5)
        file.createVariable("x", "f4", ("x", "bare"))[:] = noise(random, (5, 2), "f4")
        file.createVariable("height", "f4").assignValue(2)
        file.createVariable("label", "S1", ("time", "x"))
        for number, dtype in enumerate(dtypes):
            fill = 99 if number % 2 else None
            variable = file.createVariable(
                dtype,
                dtype,
                ("time", "y", "x"),
                fill_value=fill,
                compression="zlib",
                fletcher32=True,
                chunksizes=(4, 2, 3),
            )
            variable.setncatts({"units": "µm", "range": np.array([1, 8], dtype), "empty": ""})
            variable[: number + 1] = noise(random, (number + 1, 3, 5), dtype)
        if kind == "NETCDF4":
            inner = file.createGroup("inner")
            inner.createDimension("step", None)
            inner.createVariable("longest", "i2", ("time", "step"))[:13, :2] = 1
            inner.createVariable("unfilled", ">f4", ("step", "y"), fill_value=False, endian="big")[
                :1
            ] = 1
            inner.createVariable("wide", "i4", ("x", "step"))[:, :3] = 2


def write_plugins(path):
    """Chunks as the Zstd and Blosc plugins store them, which need not be installed."""
    values = np.arange(600, dtype="f4") % 7
    with h5py.File(path, "w") as file:
        for name, number, codec in [
            ("zstd", 32015, numcodecs.Zstd()),
            ("blosc", 32001, numcodecs.Blosc()),
        ]:
            array = file.create_dataset(
                name, (600,), "f4", chunks=(600,), compression=number, allow_unknown_filter=True
            )
            array.id.write_direct_chunk((0,), codec.encode(values))
    return values


def read(spark, path, **options):
    return spark.read.format("tensor").options(**options).load(str(path))


def arrays(spark, path, **options):
    rows = read(spark, path, split=False, decode=False, **options).collect()
    return {row.name: view(row.tensor) for row in rows}


def headers(spark, path):
    return {row.name: row for row in read(spark, path, describe=True, decode=False).collect()}


def assert_same(actual, expected, name):
    expected = np.asarray(expected)
    assert_array_equal(actual, expected.astype(expected.dtype.name), name, strict=True)


def members(file):
    found = {}
    file.visititems(found.__setitem__)
    return {name: each for name, each in found.items() if isinstance(each, h5py.Dataset)}


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_layouts(spark, tmp_path, libver):
    for seed in range(2):
        write_layouts(tmp_path / f"{seed}.h5", libver, seed, count=60, longest=300)
    write_long_indexes(tmp_path / "long.h5", libver)
    write_odd_storage(tmp_path / "odd.h5", (libver, "latest"))
    rows = read(spark, tmp_path, split=False).collect()
    for path in tmp_path.iterdir():
        actual = {row.name: view(row.tensor) for row in rows if row.path.endswith(path.name)}
        with h5py.File(path) as file:
            expected = members(file)
            assert actual.keys() == expected.keys()
            for name, array in expected.items():
                assert_same(actual[name], array[...], f"{path.name} {name}")


def test_zstd_and_blosc(spark, tmp_path):
    values = write_plugins(tmp_path / "a.h5")
    actual = arrays(spark, tmp_path / "a.h5")
    for name in ("zstd", "blosc"):
        assert_same(actual[name], values, name)


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_links(spark, tmp_path, libver):
    write_links(tmp_path / "a.h5", libver)
    actual = {name: each.tolist() for name, each in arrays(spark, tmp_path / "a.h5").items()}
    three = dict.fromkeys(["a/año", "a/hard", "a/soft", "b/absolute"], [0, 1, 2])
    two = dict.fromkeys(["raw", *(f"many/{n:0500}" for n in (499, 999, 1499))], [0, 1])
    assert actual == three | two


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_attributes_and_scales(spark, tmp_path, libver):
    write_attributes(tmp_path / "a.h5", libver)
    found = headers(spark, tmp_path / "a.h5")
    assert found["x"].dimensions == ["time", None, "band"]
    assert json.loads(found["far/time"].attributes) == {}
    assert json.loads(found["x"].attributes) == {
        "named": [1, 2],
        "text": "°C",
        "fixed": "abc",
        "texts": ["a", "", "ü"],
        "single": 0.1,
        "half": 1.5,
        "big": 2**64 - 1,
        "swapped": [[1, 2], [3, 4]],
        "flag": True,
        "one": 2.5,
        "none": [],
        "long": list(range(2000)),
        "longer": list(range(3000)),
    }


def test_an_array_that_is_refused_blocks_no_other(spark, tmp_path):
    path = tmp_path / "a.h5"
    write_refused(path)
    assert arrays(spark, path, name="good")["good"].tolist() == [0, 1, 2]
    assert headers(spark, path)["compound"].dtype == "compound"
    for name, cause in {
        "compound": "of type compound",
        "text": "of type string",
        "link": "link to another file",
        "scaled": r"filter 6 \(scaleoffset\)",
        "outside": "external storage",
        "virtual": "virtual dataset",
        "summed": r"chunk \[1\].*checksum",
        "cut": r"chunk \[1\].*cut short",
    }.items():
        with pytest.raises(Exception, match=f"a.h5.*{name}.*{cause}"):
            arrays(spark, path, name=name)


@pytest.mark.parametrize(
    "kind",
    ["NETCDF4", "NETCDF4_CLASSIC", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"],
)
def test_netcdf(spark, tmp_path, kind):
    path = tmp_path / "a.nc"
    write_netcdf(path, kind)
    found = headers(spark, path)
    actual = arrays(spark, path, name=",".join(found.keys() - {"label"}))
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        inner = [
            f"{name}/{each}" for name, group in file.groups.items() for each in group.variables
        ]
        assert found.keys() == {*file.variables, *inner}
        for name, header in found.items():
            variable = file[name]
            assert tuple(header.shape) == variable.shape, name
            assert tuple(header.dimensions or ()) == variable.dimensions, name
            assert json.loads(header.attributes) == {
                key: np.asarray(value).tolist() for key, value in variable.__dict__.items()
            }
            if name != "label":
                # Asked for all at once, netCDF-C scrambles a variable whose last axis is short.
                assert_same(
                    actual[name], list(variable) if variable.ndim > 1 else variable[...], name
                )


@pytest.mark.parametrize("names", ["a", "ab"])
def test_records_of_a_stream(spark, tmp_path, names):
    path = tmp_path / "a.nc"
    values = np.arange(12, dtype="i2").reshape(4, 3)
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("time", None)
        file.createDimension("x", 3)
        for name in names:
            file.createVariable(name, "i2", ("time", "x"))[:] = values
    whole = path.read_bytes()
    path.write_bytes(whole[:4] + b"\xff" * 4 + whole[8:])
    actual = arrays(spark, path)
    for name in names:
        assert_same(actual[name], values, name)


def test_the_manual(spark, tmp_path):
    run_page("hdf5.md", spark, {"weather.nc": tmp_path / "weather.nc"})
