"""NumPy, PyArrow and safetensors read back what the data source writes."""

import datetime
import decimal
import zipfile

import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest
import safetensors
import safetensors.numpy
from sparktensor import TENSOR_TYPE

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
NUMBERS = {
    "boolean": np.array([True, False, False, True, True]),
    "tinyint": np.array([-128, -1, 0, 1, 127], np.int8),
    "smallint": np.array([-32768, -1, 0, 1, 32767], np.int16),
    "int": np.array([-(2**31), -1, 0, 1, 2**31 - 1], np.int32),
    "bigint": np.array([-(2**63), -1, 0, 1, 2**63 - 1], np.int64),
    "float": np.array([-np.inf, -1.5, np.nan, 0.1, 3e38], np.float32),
    "double": np.array([-np.inf, -1.5, np.nan, 0.1, 1e308]),
}
BFLOAT16 = np.array([[1.5, -2], [3e38, 0.1]], ml_dtypes.bfloat16)


def random_arrays():
    random = np.random.default_rng(0)
    arrays = {name: random.integers(0, 2**40, (5, 3, 7)) % 2001 - 1000 for name in DTYPES}
    arrays["bool"] %= 2
    return {name: array.astype(name) for name, array in arrays.items()} | {
        "rank 0": np.arange(5, dtype=np.float32),
        "rank 8": np.arange(20, dtype=np.uint8).reshape(5, 1, 2, 1, 1, 2, 1, 1, 1),
        "empty": np.zeros((5, 0, 3), np.int16),
        'größe/"a.b"': np.arange(5, dtype=np.int8).reshape(5, 1),
    }


def cell(array):
    return None if array is None else (array.dtype.name, list(array.shape), array.tobytes())


def frame(spark, tensors, numbers=None):
    numbers = numbers or {}
    fields = [f"`{name}` {TENSOR_TYPE}" for name in tensors]
    fields += [f"`sql {name}` {name}" for name in numbers]
    columns = [map(cell, rows) for rows in tensors.values()]
    columns += [rows.tolist() for rows in numbers.values()]
    return spark.createDataFrame(list(zip(*columns, strict=True)), ", ".join(fields)).coalesce(1)


def write(df, folder, format, compression="none"):
    writer = df.write.format("tensor").options(format=format, compression=compression)
    writer.mode("overwrite").save(str(folder))
    return sorted(folder.glob(f"part-*.{format}"))


def read_arrow(file):
    table = pa.ipc.open_file(file).read_all()
    table.validate(full=True)
    return table


def fixed_rows(column):
    """Reads the storage, since PyArrow's own conversion refuses booleans and empty tensors."""
    values = column.combine_chunks().storage.flatten().to_numpy(zero_copy_only=False)
    return values.reshape(len(column), *column.type.shape)


def extension_name(field):
    known = getattr(field.type, "extension_name", None)
    return known or field.metadata[b"ARROW:extension:name"].decode()


def assert_same(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        np.testing.assert_array_equal(actual[name], expected[name], strict=True, err_msg=name)


@pytest.mark.parametrize(
    "kind", ["arrow none", "arrow lz4", "arrow zstd", "npz none", "npz deflate", "safetensors none"]
)
def test_every_dtype_and_number_type(spark, tmp_path, kind):
    format, compression = kind.split()
    tensors = random_arrays()
    [file] = write(frame(spark, tensors, NUMBERS), tmp_path, format, compression)

    if format == "arrow":
        table = read_arrow(file)
        assert table.schema.metadata == {b"sparktensor.format.version": b"1"}
        actual = {name: fixed_rows(table[name]) for name in tensors}
        actual |= {name: table[name].to_numpy() for name in table.column_names[len(tensors) :]}
        converted = table["float32"].combine_chunks().to_numpy_ndarray()
        np.testing.assert_array_equal(converted, tensors["float32"], strict=True)
    elif format == "npz":
        assert zipfile.ZipFile(file).testzip() is None
        method = zipfile.ZIP_DEFLATED if compression == "deflate" else zipfile.ZIP_STORED
        assert {entry.compress_type for entry in zipfile.ZipFile(file).infolist()} == {method}
        actual = dict(np.load(file))
    else:
        with safetensors.safe_open(file, "numpy") as opened:
            assert opened.metadata() == {"sparktensor.format.version": "1"}
        actual = safetensors.numpy.load_file(file)
    assert_same(actual, tensors | {f"sql {name}": rows for name, rows in NUMBERS.items()})


def test_npy_is_what_numpy_saves(spark, tmp_path):
    array = random_arrays()["float16"]
    [file] = write(frame(spark, {"t": array}), tmp_path, "npy")

    np.testing.assert_array_equal(np.load(file, mmap_mode="r"), array, strict=True)


def test_bfloat16_keeps_its_bits(spark, tmp_path):
    df = frame(spark, {"t": BFLOAT16})
    table = read_arrow(*write(df, tmp_path, "arrow"))
    assert table.schema.field("t").metadata[b"sparktensor.dtype"] == b"bfloat16"
    np.testing.assert_array_equal(fixed_rows(table["t"]), BFLOAT16.view(np.uint16), strict=True)

    [file] = write(df, tmp_path, "safetensors")
    [(_, stored)] = safetensors.deserialize(file.read_bytes())
    assert stored == {"dtype": "BF16", "shape": [2, 2], "data": BFLOAT16.tobytes()}


def test_a_null_shifts_no_later_row(spark, tmp_path):
    rows = [None, np.array([1, 2]), None, np.array([3, 4])]
    df = frame(spark, {"t": rows, "nulls": [None] * 4})
    df = df.selectExpr("tensor_flip(t) AS t", "tensor_cast(tensor_sub(t, 2), 'bool') AS b", "nulls")

    assert read_arrow(*write(df, tmp_path, "arrow")).to_pydict() == {
        "t": [None, [2, 1], None, [4, 3]],
        "b": [None, [True, False], None, [True, True]],
        "nulls": [None] * 4,
    }


def test_a_null_shifts_no_row_on_the_way_back(spark, tmp_path):
    df = frame(spark, {"t": [np.array([1, 2]), None, np.array([3, 4])]})
    flipped = df.selectExpr("tensor_flip(t) AS t", "struct(tensor_flip(t) AS t) AS nested")
    [file] = write(flipped, tmp_path, "arrow")
    schema = read_arrow(file).schema
    assert pa.types.is_fixed_size_list(schema.field("t").type.storage_type)
    assert pa.types.is_struct(schema.field("nested").type.field("t").type)

    back = spark.read.format("tensor").load(str(tmp_path))
    rows = back.selectExpr("tensor_to_array(t)", "tensor_to_array(nested.t)").collect()
    assert list(map(list, rows)) == [[row, row] for row in ([2, 1], None, [4, 3])]


def test_partitions_of_two_image_sizes_read_back_as_one_column(spark, tmp_path):
    random = np.random.default_rng(0)
    images = [random.integers(0, 256, (side, side), np.uint8) for side in (32, 32, 64, 64)]
    df = spark.createDataFrame([[cell(image)] for image in images], f"t {TENSOR_TYPE}")
    files = write(df, tmp_path, "arrow")
    assert [read_arrow(file)["t"].type.shape for file in files] == [[32, 32], [64, 64]]

    rows = spark.read.format("tensor").load(str(tmp_path)).collect()
    assert sorted(tuple(row.t) for row in rows) == sorted(map(cell, images))


def test_ragged_rows_keep_their_shapes(spark, tmp_path):
    shapes = [(2, 3), (2, 3), None, (0, 4), (3, 2), (1, 11)]
    numbers = [shape and np.arange(np.prod(shape), dtype="f4").reshape(shape) for shape in shapes]
    tensors = {"numbers": numbers, "flags": [t if t is None else t % 3 == 0 for t in numbers]}
    table = read_arrow(*write(frame(spark, tensors), tmp_path, "arrow"))

    for name, rows in tensors.items():
        assert extension_name(table.schema.field(name)) == "arrow.variable_shape_tensor"
        assert table[name].to_pylist() == [
            t if t is None else {"data": t.ravel().tolist(), "shape": list(t.shape)} for t in rows
        ]


def test_each_file_has_its_own_shape(spark, tmp_path):
    df = spark.range(0, 4, 1, 2).selectExpr("tensor(array_repeat(id, IF(id < 2, 1, 2))) AS t")

    assert [fixed_rows(read_arrow(f)["t"]).tolist() for f in write(df, tmp_path, "arrow")] == [
        [[0], [1]],
        [[2, 2], [3, 3]],
    ]


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
def test_other_columns_stay_in_place_across_batches(spark, tmp_path, compression):
    df = spark.range(0, 40, 1, 1).selectExpr(
        "IF(id % 3 = 0, NULL, concat('é', id)) AS text",
        "tensor_pad_to(tensor(array(id), 'uint8'), array(1000000), 7) AS fixed",
        "array(id, NULL) AS list",
        "IF(id % 5 = 0, NULL, tensor(sequence(0, id))) AS ragged",
        "named_struct('day', date_add(DATE '2020-01-01', INT(id)), 'price', 1.25) AS nested",
        "map('k', id) AS map",
    )
    [file] = write(df, tmp_path, "arrow", compression)
    table = read_arrow(file)

    assert (file.stat().st_size < 1000000) == (compression != "none")
    assert table.column_names == df.columns
    assert [batch.num_rows for batch in table.to_batches()] == [16, 16, 8]
    expected = np.full((40, 1000000), 7, np.uint8)
    expected[:, 0] = range(40)
    assert np.array_equal(fixed_rows(table["fixed"]), expected)
    assert table.drop_columns("fixed").to_pylist() == [
        {
            "text": f"é{i}" if i % 3 else None,
            "list": [i, None],
            "ragged": {"data": list(range(i + 1)), "shape": [i + 1]} if i % 5 else None,
            "nested": {
                "day": datetime.date(2020, 1, 1) + datetime.timedelta(i),
                "price": decimal.Decimal("1.25"),
            },
            "map": [("k", i)],
        }
        for i in range(40)
    ]


def test_no_rows(spark, tmp_path):
    df = spark.range(3).where("rand() > 2").selectExpr("tensor(id) AS t", "id")
    expected = {"t": np.zeros(0, np.float32), "id": np.zeros(0, np.int64)}

    table = read_arrow(*write(df, tmp_path, "arrow"))
    assert (table.column_names, table.num_rows) == (["t", "id"], 0)
    assert_same(dict(np.load(*write(df, tmp_path, "npz"))), expected)
    assert_same(safetensors.numpy.load_file(*write(df, tmp_path, "safetensors")), expected)
    assert np.load(*write(df.select("t"), tmp_path, "npy")).shape == (0,)
