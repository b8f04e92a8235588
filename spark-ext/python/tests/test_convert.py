import tracemalloc

import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from pyspark.ml.functions import predict_batch_udf
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType
from sparktensor import (
    TENSOR_TYPE,
    _convert,
    from_numpy,
    from_vector,
    iter_numpy,
    nearest,
    show,
    to_arrow,
    to_numpy,
    to_vector,
    view,
)
from sparktensor import functions as T

TABLE = np.array([[1, 2, 3], [4, 5, 6]], np.int32)
CUBE = np.arange(60, dtype=np.float32).reshape(5, 3, 4)


def test_spark_sees_the_same_elements_in_any_layout_and_dtype(spark):
    arrays = {
        "fortran": np.asfortranarray(TABLE),
        "strided": np.repeat(TABLE, 2, axis=1)[:, ::2],
        "big": TABLE.astype(">f8"),
        "rows": list(TABLE.astype(">i2")),
        "brain": TABLE.astype(ml_dtypes.bfloat16),
        "half": TABLE.astype(np.float16),
        "unsigned": TABLE.astype(np.uint64),
    }
    df = from_numpy(spark, arrays)
    rows = df.select("index", *(T.tensor_to_array(name) for name in arrays)).collect()
    assert [tuple(row) for row in rows] == [(0, *[[1, 2, 3]] * 7), (1, *[[4, 5, 6]] * 7)]
    for name, array in to_numpy(df, list(arrays)).items():
        assert array.dtype.name == np.asarray(arrays[name]).dtype.name
        assert array.flags.writeable
        assert_array_equal(array.astype(int), TABLE)


def test_functions_on_local_arrays_are_fused(spark, capsys):
    from_numpy(spark, CUBE).select(T.tensor_sum(T.tensor_flip("tensor"))).explain()
    assert "TensorExec" in capsys.readouterr().out


@pytest.mark.parametrize("array", [np.array([True, False]), np.zeros((2, 0, 3), np.int8)])
def test_rows_of_rank_zero_and_without_elements(spark, array):
    assert_array_equal(to_numpy(from_numpy(spark, array)), array, strict=True)


def test_no_rows(spark):
    df = from_numpy(spark, CUBE[:0])
    assert len(to_numpy(df)) == 0
    assert list(iter_numpy(df)) == []


def test_labels_are_plain_columns(spark):
    data = {"x": TABLE, "y": np.uint8([7, 255]), "name": np.array(["a", "b"]), "w": [0.5, None]}
    df = from_numpy(spark, data, index=None)
    assert df.columns == list(data)
    assert [tuple(row) for row in df.drop("x").collect()] == [(7, "a", 0.5), (255, "b", None)]


def test_ragged_rows(spark):
    rows = [TABLE, np.float16([1.5]), None]
    df = from_numpy(spark, rows)
    back = to_numpy(df, ragged=True)
    assert_array_equal(back[0], rows[0], strict=True)
    assert_array_equal(back[1], rows[1], strict=True)
    assert back[2] is None
    with pytest.raises(
        ValueError, match=r"tensor: row 1 is float16\[1\], but row 0 is int32\[2, 3"
    ):
        to_numpy(df)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((1, 2), complex), "cannot hold complex128"),
        (np.ma.masked_equal(TABLE, 2), "no mask"),
        ({"label": np.ma.masked_equal([1, 2], 2)}, "no mask"),
        (np.zeros([1] * 10), "at most 8 axes, not 9"),
        (np.float32(1), "rank 0"),
        ({"a": TABLE, "b": CUBE}, "one length"),
        ({"index": TABLE}, "index=None"),
        (np.broadcast_to(np.uint8(0), (1, 2**31)), "under 2 GiB"),
    ],
)
def test_what_no_column_can_hold_is_refused(spark, data, message):
    with pytest.raises((TypeError, ValueError), match=message):
        from_numpy(spark, data)


def test_batches_keep_their_order_and_hold_no_partition(spark, monkeypatch):
    monkeypatch.setattr(_convert, "_PIECE_BYTES", 1 << 20)
    width = 1 << 14
    ones = T.tensor_as_strided(T.tensor(1, "int64"), [width], [0])
    df = spark.range(0, 384, 1, 3).where("id not between 128 and 255")  # 16 MiB, none, 16 MiB
    df = df.select("id", T.tensor_mul(ones, "id").alias("t"))
    seen, peak = [], 0
    batches = iter_numpy(df, ["id", "t"], 5)
    tracemalloc.start()
    try:
        for batch in batches:
            assert batch["t"].shape[1:] == (width,)
            assert np.all(batch["t"] == batch["id"][:, None])
            seen.append(batch["id"].tolist())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    ids = [*range(128), *range(256, 384)]
    assert seen == [ids[start : start + 5] for start in range(0, 256, 5)]
    assert peak < 12 << 20


def test_sql_arrays_are_stacked(spark):
    df = spark.range(0, 3, 1, 2).selectExpr(
        "array(float(id), 0.5F) AS flat",
        "array(array(id, 1, 2), array(3, 4, -id)) AS nested",
        "array(id = 1) AS flags",
        "array(double(nullif(id, 1))) AS gaps",
        "array_repeat(array(1Y), 0) AS empty",
    )
    expected = {
        "flat": np.float32([[i, 0.5] for i in range(3)]),
        "nested": np.int64([[[i, 1, 2], [3, 4, -i]] for i in range(3)]),
        "flags": np.array([[False], [True], [False]]),
        "gaps": np.array([[0], [np.nan], [2]]),
        "empty": np.empty((3, 0, 0), np.int8),
    }
    whole = to_numpy(df, df.columns)
    _, last = iter_numpy(df, df.columns, 2)
    for name, array in expected.items():
        assert_array_equal(whole[name], array, strict=True)
        assert_array_equal(last[name], array[2:], strict=True)
        assert whole[name].flags.writeable
    assert_array_equal(to_numpy(df.limit(0), "flat"), np.empty((0, 0), np.float32), strict=True)
    rows = to_numpy(df, "nested", ragged=True)
    assert rows.shape == (3,)
    assert_array_equal(rows[2], expected["nested"][2], strict=True)


def test_ragged_batches_of_sql_arrays_are_always_objects(spark):
    df = spark.range(0, 5, 1, 1).selectExpr(
        "sequence(1, if(id < 3, 2, 3)) AS a", "array(array(id)) AS nested", "array('a') AS text"
    )
    batches = list(iter_numpy(df, df.columns, 2, ragged=True))
    for name in df.columns:
        kinds = [(batch[name].dtype, batch[name].shape) for batch in batches]
        assert kinds == [(object, (2,)), (object, (2,)), (object, (1,))]
    rows = [row.tolist() for batch in batches for row in batch["a"]]
    assert rows == [[1, 2]] * 3 + [[1, 2, 3]] * 2


def test_sql_arrays_without_one_shape_stay_apart(spark):
    df = spark.range(2).selectExpr(
        "array(sequence(0, id)) AS ragged",
        "array(array(1), array(2, 3)) AS inside",
        "IF(id = 0, NULL, array(id)) AS gap",
        "array(nullif(id, 0)) AS hole",
        "array('a') AS text",
    )
    arrays = to_numpy(df, df.columns)
    assert {(array.dtype.name, array.shape) for array in arrays.values()} == {("object", (2,))}
    assert_array_equal(arrays["ragged"][1], np.int64([[0, 1]]), strict=True)
    assert [part.tolist() for part in arrays["inside"][0]] == [[1], [2, 3]]
    assert arrays["gap"][0] is None
    assert_array_equal(np.stack(arrays["hole"]), [[np.nan], [1]])


@pytest.mark.parametrize("session", ["spark", "remote"])
def test_a_name_may_have_a_dot_or_a_backtick(request, session, capsys):
    data = {"layer.0": TABLE, "a`b": np.int32([7, 7]), "row.id": np.int32([0, 1])}
    df = from_numpy(request.getfixturevalue(session), data, index=None)

    np.testing.assert_equal(to_numpy(df, df.columns), data)
    np.testing.assert_equal(list(iter_numpy(df, df.columns)), [data])
    assert_array_equal(to_numpy(df, "`layer.0`"), TABLE)
    assert_array_equal(to_numpy(df, "`layer.0`.shape"), [[3], [3]])
    pairs = nearest(df, df, "layer.0", equal_on="a`b", differ_on="row.id").collect()
    assert sorted((p.query["row.id"], p.match["row.id"]) for p in pairs) == [(0, 1), (1, 0)]
    show(df)
    assert capsys.readouterr().out.split()[:3] == list(data)


def test_arrow_views_copy_nothing():
    column = to_arrow(CUBE)
    column.validate(full=True)
    assert column[1].as_py() == {"dtype": "float32", "shape": [3, 4], "data": CUBE[1].tobytes()}
    for part, expected in [
        (view(column.slice(2, 2)), CUBE[2:4]),
        (view(column, ragged=True)[3], CUBE[3]),
    ]:
        assert_array_equal(part, expected, strict=True)
        assert np.shares_memory(part, expected)


def test_views_of_pandas_and_python_values():
    column = to_arrow(CUBE)
    frame = pa.Table.from_struct_array(column).to_pandas()
    for form in (
        column.to_pandas(),
        column.to_pylist(),
        frame,
        pa.chunked_array([column[:2], column[2:]]),
    ):
        assert_array_equal(view(form), CUBE, strict=True)
    assert_array_equal(view(column[1].as_py()), CUBE[1], strict=True)


@pytest.mark.parametrize("other", [TABLE.T, TABLE.view(np.float32), TABLE.ravel(), None])
def test_rows_of_equal_size_are_not_taken_for_alike(other):
    with pytest.raises(ValueError, match="row 1 is"):
        view(to_arrow([TABLE, other]))


def test_data_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match=r"int16\[3\] needs 6 bytes of data, but has 4"):
        view({"dtype": "int16", "shape": [3], "data": b"abcd"})


def test_map_in_arrow(spark):
    def double(batches):
        for batch in batches:
            images = view(batch["tensor"])
            assert np.shares_memory(images, batch["tensor"].field("data").buffers()[2])
            yield pa.record_batch({"tensor": to_arrow(images * 2)})

    doubled = from_numpy(spark, CUBE).mapInArrow(double, f"tensor {TENSOR_TYPE}")
    assert_array_equal(
        to_numpy(doubled, T.tensor_flip("tensor", 0)), CUBE[:, ::-1] * 2, strict=True
    )


def test_predict_batch_udf(spark):
    def model():
        return lambda dtype, shape, data: view((dtype, shape, data))[:, 1, 2]

    predict = predict_batch_udf(
        model, return_type=DoubleType(), batch_size=2, input_tensor_shapes=[None] * 3
    )
    column = predict("tensor.dtype", "tensor.shape", "tensor.data")
    assert_array_equal(to_numpy(from_numpy(spark, CUBE), column), CUBE[:, 1, 2])


def test_mllib_vectors_need_no_python_worker(spark, capsys):
    vectors = [Vectors.dense(1, 2, 0.1), Vectors.sparse(3, {1: 5.0}), None]
    df = spark.createDataFrame([(vector,) for vector in vectors], ["v"])
    tensors = df.select(from_vector("v").alias("t"), from_vector(F.col("v"), "float32").alias("f"))
    result = tensors.select(to_vector(T.tensor_flip("t")), "f.dtype")
    assert [tuple(row) for row in result.collect()] == [
        (Vectors.dense(0.1, 2, 1), "float32"),
        (Vectors.dense(0, 5, 0), "float32"),
        (None, None),
    ]
    result.explain()
    assert "EvalPython" not in capsys.readouterr().out
