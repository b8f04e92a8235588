"""The option `columns` reads each array of a file as a column."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from sparktensor import TENSOR_TYPE, to_numpy

RELEASED = Path(__file__).parents[2] / "src/test/resources/released/0.1.0"
IMAGES = np.random.default_rng(0).integers(0, 1000, (500, 6, 5)).astype(np.int16)
IDS = np.arange(500)


def read(spark, path, schema=None, **options):
    reader = spark.read.format("tensor").options(columns=True, **options)
    return reader.load(str(path), schema=schema)


@pytest.fixture
def in_pieces(spark):
    settings = {"spark.sql.files.maxPartitionBytes": "20k", "spark.tensor.batchBytes": "10k"}
    for key, value in settings.items():
        spark.conf.set(key, value)
    yield spark
    for key in settings:
        spark.conf.unset(key)


@pytest.mark.parametrize("format", ["npz", "safetensors"])
def test_written_columns_come_back(spark, tmp_path, format):
    df = spark.range(0, 9, 1, 3).where("id + rand() >= 3")  # the first file has no rows
    df = df.selectExpr("id", "tensor(array(id, 1), 'uint8') AS `a.b`", "float(id / 2) AS half")
    df.write.format("tensor").option("format", format).save(str(tmp_path / "out"))
    back = read(spark, tmp_path / "out")

    assert dict(back.dtypes) == dict(df.dtypes)
    assert sorted(back.select("id", "`a.b`", "half").collect()) == df.collect()


@pytest.mark.parametrize(("save", "is_shared"), [(np.savez, True), (np.savez_compressed, False)])
def test_rows_stay_together_across_splits_and_batches(in_pieces, tmp_path, save, is_shared):
    arrays = {"image": IMAGES, "id": IDS, "fortran": np.asfortranarray(IMAGES[:, 0].astype(">f8"))}
    save(tmp_path / "a.npz", **arrays, none=np.zeros((500, 0)))
    df = read(in_pieces, tmp_path / "a.npz")
    back = to_numpy(df.selectExpr("*", "spark_partition_id() AS part"), [*df.columns, "part"])

    assert (len(set(back["part"])) > 1) == is_shared
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name][np.argsort(back["id"])], array)
    assert back["none"].shape == (500, 0)
    assert df.count() == 500
    late = to_numpy(df.where("id = 499").selectExpr("tensor_flip(image, 0) AS t"), "t")
    np.testing.assert_array_equal(late, IMAGES[499:, ::-1])


def test_arrays_of_rank_one_are_numbers(spark, tmp_path):
    integers = {
        "int8": "tinyint",
        "uint8": "smallint",
        "int16": "smallint",
        "uint16": "int",
        "int32": "int",
        "uint32": "bigint",
        "int64": "bigint",
        "uint64": "decimal(20,0)",
    }
    floats = {"float16": "float", "bfloat16": "float", "float32": "float", "float64": "double"}
    arrays = {name: np.array([np.iinfo(name).min, np.iinfo(name).max], name) for name in integers}
    arrays |= {name: np.array([-0.1, ml_dtypes.finfo(name).max], name) for name in floats}
    arrays["bool"] = np.array([True, False])
    safetensors.numpy.save_file(arrays, tmp_path / "a")
    df = read(spark, tmp_path / "a")

    assert dict(df.dtypes) == integers | floats | {"bool": "boolean"}
    columns = dict(zip(df.columns, map(list, zip(*df.collect()))))
    assert columns == {name: array.tolist() for name, array in arrays.items()}
    as_tensors = read(spark, tmp_path / "a", f"UINT8 {TENSOR_TYPE}")
    np.testing.assert_array_equal(to_numpy(as_tensors, "uint8"), arrays["uint8"], strict=True)


@pytest.mark.parametrize("name", ["arrays.npz", "arrays.safetensors"])
def test_files_of_the_first_release(spark, name):
    back = to_numpy(read(spark, RELEASED / name), ["id", "grid"])
    assert back["id"].tolist() == [0, 1, 2]
    assert back["grid"].tolist() == [[[row, 1], [2, -row]] for row in range(3)]


def test_only_the_arrays_in_use_are_read(spark, tmp_path):
    file = tmp_path / "a.npz"
    np.savez(file, id=IDS, image=IMAGES)
    with file.open("r+b") as damaged:
        damaged.seek(-2000, os.SEEK_END)
        damaged.write(b"damage")

    assert to_numpy(read(spark, file), "id").tolist() == IDS.tolist()
    with pytest.raises(Exception, match="a.npz, array 'image': .*CRC"):
        read(spark, file).collect()


def test_files_are_matched_by_name(spark, tmp_path):
    np.savez(tmp_path / "a.npz", id=IDS[:1])
    np.savez(tmp_path / "b.npz", image=IMAGES[1:2], id=IDS[1:2])
    np.save(tmp_path / "c.npy", IMAGES[:1])
    df = read(spark, tmp_path, mergeSchema=True)

    assert df.columns == ["id", "image", "tensor"]
    rows = df.selectExpr("id", "image.shape", "tensor.dtype").collect()
    assert sorted(map(str, map(tuple, rows))) == [
        "(0, None, None)",
        "(1, [6, 5], None)",
        "(None, None, 'int16')",
    ]


def test_arrays_that_make_no_table_are_refused_unless_left_out(spark, tmp_path):
    file = tmp_path / "a.npz"
    np.savez(file, x=IMAGES, y=IDS, test=IDS[:7], step=3, text=np.array(["a"]))

    for options, message in [
        ({"ignoreCorruptFiles": True}, "a.npz: .*'x' has 500 rows and 'test' has 7; option name"),
        ({"name": "x,step"}, "a.npz: array 'step' has rank 0"),
        ({"name": "text"}, "a.npz, array 'text': "),
        ({"name": "z"}, "a.npz: option name asks for 'z'"),
        ({"split": False}, "option columns: .* split cannot be false"),
        ({"schema": "y bigint, test bigint"}, "a.npz: .*'y' has 500 rows and 'test' has 7"),
        ({"schema": "y int"}, "a.npz: column 'y' is bigint in this file, but int in the schema"),
        ({"schema": "z int"}, r"a.npz: its columns are \[x, y, .* with none of \[z\]"),
    ]:
        with pytest.raises(Exception, match=message):
            read(spark, file, **options).collect()
    assert read(spark, file, name="y,x").columns == ["x", "y"]
    assert read(spark, file, "test bigint").count() == 7
