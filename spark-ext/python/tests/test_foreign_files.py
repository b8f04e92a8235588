"""The data source reads files as NumPy, PyArrow, safetensors and Pillow really save them."""

import json
import struct

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sparktensor import view
from sparktensor.torch import Dataset

TABLE = np.array([[1, 2, 3], [4, 5, 6]], np.int32)


def read(spark, path, **options):
    return spark.read.format("tensor").options(**options).load(str(path))


def by_file(spark, folder):
    """Returns the arrays in each file's column `tensor`, in the file's order."""
    arrays = {}
    for name, cell in read(spark, folder).select("_metadata.file_name", "tensor").collect():
        arrays.setdefault(name, []).append(view(cell))
    return arrays


def fixed(rows):
    return pa.table({"tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(rows)})


def structs(rows):
    cells = [{"dtype": t.dtype.name, "shape": t.shape, "data": t.tobytes()} for t in rows]
    fields = [("dtype", pa.string()), ("shape", pa.list_(pa.int32())), ("data", pa.binary())]
    return pa.table({"tensor": pa.array(cells, pa.struct(fields))})


def save_arrow(table, file):
    pyarrow.feather.write_feather(table, file, compression="uncompressed")


def test_feather_with_its_defaults_or_zstd(spark, tmp_path):
    rows = np.arange(6000, dtype=np.int32).reshape(100, 6, 10) % 7
    save_arrow(fixed(rows), tmp_path / "plain")
    pyarrow.feather.write_feather(fixed(rows), tmp_path / "default")
    pyarrow.feather.write_feather(fixed(rows), tmp_path / "zstd", compression="zstd")
    assert (tmp_path / "default").stat().st_size < (tmp_path / "plain").stat().st_size / 2

    found = by_file(spark, tmp_path)
    for name in ("plain", "default", "zstd"):
        assert_array_equal(found[name], rows, strict=True)


def test_a_permutation_is_numpys_transpose(spark, tmp_path):
    kind = pa.fixed_shape_tensor(pa.int32(), [2, 3, 4], permutation=[2, 0, 1])
    column = pa.ExtensionArray.from_storage(kind, pa.array([range(24)], kind.storage_type))
    save_arrow(pa.table({"tensor": column}), tmp_path / "turned")

    [tensor] = by_file(spark, tmp_path)["turned"]
    assert (tensor.shape, tensor[0, 1, 0]) == ((4, 2, 3), 12)
    assert_array_equal(tensor, np.arange(24).reshape(2, 3, 4).transpose(2, 0, 1))


def test_binary_offsets_that_start_above_zero(spark, tmp_path):
    rows = np.arange(100, 120, dtype=np.int32).reshape(10, 2)
    table = structs(rows)
    assert_array_equal(view(table["tensor"].chunk(0).slice(3, 3)), rows[3:6])

    # PyArrow rebases the offsets of a slice that it writes, so they are put in afterwards.
    cells = table.slice(3, 3).to_pylist()
    cells[0]["tensor"]["data"] = rows[:4].tobytes()
    cells[2]["tensor"]["data"] = rows[5:].tobytes()
    file = tmp_path / "sliced"
    save_arrow(pa.Table.from_pylist(cells, table.schema), file)
    written, sliced = struct.pack("<4i", 0, 32, 40, 80), struct.pack("<4i", 24, 32, 40, 48)
    assert file.read_bytes().count(written) == 1
    file.write_bytes(file.read_bytes().replace(written, sliced))
    assert pyarrow.feather.read_table(file).equals(table.slice(3, 3))
    assert_array_equal(by_file(spark, tmp_path)["sliced"], rows[3:6], strict=True)


def test_parquet_pages_smaller_than_a_tensor(spark, tmp_path):
    rows = np.random.default_rng(0).standard_normal((1000, 768), np.float32)
    pages = {"data_page_size": 1024, "write_batch_size": 1, "use_dictionary": False}
    pyarrow.parquet.write_table(fixed(rows), tmp_path / "fixed", **pages)
    pyarrow.parquet.write_table(fixed(rows), tmp_path / "dictionary", data_page_size=1024)
    pyarrow.parquet.write_table(structs(rows), tmp_path / "structs", **pages)

    found = by_file(spark, tmp_path)
    for name in ("fixed", "dictionary", "structs"):
        assert_array_equal(found[name], rows, strict=True)
    # Spark's reader reuses a page's buffer while the operator gathers its rows.
    flipped = spark.read.parquet(str(tmp_path / "structs")).selectExpr("tensor_flip(tensor)")
    assert_array_equal([view(cell) for [cell] in flipped.collect()], rows[:, ::-1], strict=True)


def test_npy_in_fortran_order_strided_or_big_endian(spark, tmp_path):
    np.save(tmp_path / "fortran.npy", np.asfortranarray(TABLE))
    np.save(tmp_path / "strided.npy", np.repeat(TABLE, 2, axis=1)[:, ::2])
    np.save(tmp_path / "big.npy", TABLE.astype(">i4"))

    found = by_file(spark, tmp_path)
    for name in ("fortran.npy", "strided.npy", "big.npy"):
        assert_array_equal(found[name], TABLE, strict=True)


def test_one_array_of_a_compressed_npz(spark, tmp_path):
    file = tmp_path / "both.npz"
    np.savez_compressed(file, a=np.ones((5, 2)), b=TABLE)
    assert file.read_bytes()[18:26] == b"\xff" * 8, "ZIP64's placeholders stand for the sizes"

    rows = read(spark, file, name="b").collect()
    assert [row.name for row in rows] == ["b", "b"]
    assert_array_equal([view(row.tensor) for row in rows], TABLE, strict=True)


def test_safetensors_whose_offsets_hold_less_than_its_shape(spark, tmp_path):
    header = json.dumps({"w": {"dtype": "F32", "shape": [1000, 1000], "data_offsets": [0, 4]}})
    file = tmp_path / "short.safetensors"
    file.write_bytes(struct.pack("<Q", len(header)) + header.encode() + bytes(4))

    with pytest.raises(Exception, match="short.safetensors: array 'w' .* 4000000 bytes.* give 4"):
        read(spark, file).collect()


def test_a_turned_jpeg_and_a_cmyk_one(spark, tmp_path):
    pixels = np.zeros((16, 24, 3), np.uint8)
    pixels[:8, :8] = 255
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(pixels).save(tmp_path / "turned.jpg", exif=exif)
    Image.new("CMYK", (24, 16), (0, 255, 255, 0)).save(tmp_path / "red.jpg")

    found = by_file(spark, tmp_path)
    assert found["turned.jpg"][0].shape == (24, 16, 3)
    assert_allclose(found["turned.jpg"][0], np.rot90(pixels, -1), atol=2)
    assert_allclose(found["red.jpg"][0], np.full((16, 24, 3), (255, 0, 0)), atol=2)


@pytest.mark.parametrize("name", ["later.arrow", "later.safetensors"])
def test_a_later_format_version_is_refused_and_never_skipped(spark, tmp_path, name):
    file = tmp_path / name
    later = {"sparktensor.format.version": "2"}
    if name.endswith("arrow"):
        save_arrow(fixed(TABLE).replace_schema_metadata(later), file)
    else:
        safetensors.numpy.save_file({"tensor": TABLE}, file, later)

    message = f"{name}: .*format version '2'.* reads version 1; upgrade"
    for lenient in (False, True):
        with pytest.raises(Exception, match=message):
            read(spark, file, ignoreCorruptFiles=lenient).collect()
    with pytest.raises(ValueError, match=message):
        Dataset(file)
