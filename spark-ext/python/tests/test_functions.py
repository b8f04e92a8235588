import ast
import doctest
import inspect

import generate_functions
import ml_dtypes
import numpy as np
import pytest
import sparktensor
from numpy.testing import assert_array_equal
from pyspark.errors import AnalysisException
from pyspark.sql import Column
from pyspark.sql import functions as F
from sparktensor import functions as T

IMAGES = np.arange(48, dtype=np.float32).reshape(2, 4, 6)


def test_module_is_current():
    committed = generate_functions.MODULE.read_text(encoding="utf-8")
    assert ast.dump(ast.parse(committed)) == ast.dump(ast.parse(generate_functions.source())), (
        "run: python spark-ext/python/generate_functions.py"
    )


def test_every_declaration_has_a_function_with_its_parameters(spark):
    declarations = spark._jvm.io.sparktensor.kernels.functions.Catalog.all()
    declared = {
        each.name(): [(parameter.name(), parameter.isOptional()) for parameter in each.parameters()]
        for each in declarations
    }
    ours = {
        name: [(p.name, p.default is not p.empty) for p in inspect.signature(f).parameters.values()]
        for name, f in inspect.getmembers(T, inspect.isfunction)
        if not name.startswith("_")
    }
    assert ours == declared


def test_help_shows_an_example_and_its_result(spark):
    columns, shown = [], {}
    for name, function in inspect.getmembers(T, inspect.isfunction):
        if not name.startswith("_") and name != "tensor_predict":  # it needs ONNX Runtime
            making, printing = doctest.DocTestParser().get_examples(function.__doc__)
            scope = {"T": T, "F": F}
            exec(making.source, scope)
            columns.append(scope["example"].cast("string").alias(name))
            shown[name] = printing.want.strip()
    assert spark.range(1).select(columns).first().asDict() == shown


def test_axis_and_axes_are_one_parameter(spark):
    df = sparktensor.from_numpy(spark, IMAGES)
    java = spark._jvm.io.sparktensor.spark.TensorFunctions

    def in_java(function, **named):
        options = spark._jvm.java.util.ArrayList()
        for name, value in named.items():
            options.add(java.named(name, value))
        return Column(getattr(java, function)(F.col("tensor")._jc, options.toArray()))

    cases = [
        (T.tensor_sum("tensor", axis=0), IMAGES.sum(1)),
        (T.tensor_sum("tensor", axis=(0, 1), keepdims=True), IMAGES.sum((1, 2), keepdims=True)),
        (T.tensor_cumsum("tensor", axes=1), IMAGES.cumsum(2)),
        (T.tensor_argmax("tensor", axes=[0]), IMAGES.argmax(1)),
        (F.expr("tensor_sum(tensor, axis => array(1))"), IMAGES.sum(2)),
        (F.expr("tensor_cumsum(axes => array(0), t => tensor)"), IMAGES.cumsum(1)),
        (in_java("tensor_sum", axis=1), IMAGES.sum(2)),
        (in_java("tensor_argmax", axes=1), IMAGES.argmax(2)),
    ]
    check_cases(df, cases)
    with pytest.raises(TypeError, match="tensor_sum: axes is given twice; axis is another name"):
        T.tensor_sum("tensor", 0, axis=0)
    with pytest.raises(TypeError, match="tensor_softmax: axis is given twice"):
        T.tensor_softmax("tensor", axis=-1, axes=0)
    with pytest.raises(Exception, match="tensor_sum: axes is given twice; axis is another name"):
        in_java("tensor_sum", axes=0, axis=0)
    with pytest.raises(AnalysisException, match=r"tensor_argmax: .* one axis, .* axes \[0,1\]"):
        df.select(T.tensor_argmax("tensor", axes=(0, 1)))


def check_arguments(spark):
    df = sparktensor.from_numpy(spark, IMAGES)
    weights = np.arange(24).reshape(4, 6)
    large = np.arange(24_000, dtype=np.float32).reshape(-1, 4, 6)
    cases = [
        (T.tensor_sum("tensor", keepdims=True), IMAGES.sum((1, 2), keepdims=True)),
        (T.tensor_max(F.col("tensor"), axes=np.int64(-1)), IMAGES.max(-1)),
        (T.tensor_reshape("tensor", np.array([8, 3])), IMAGES.reshape(2, 8, 3)),
        (
            T.tensor_pad("tensor", [(1, 2)], value=7, axes=[1]),
            np.pad(IMAGES, [(0, 0), (0, 0), (1, 2)], constant_values=7),
        ),
        (
            T.tensor_pad("tensor", 1, "reflect"),
            np.pad(IMAGES, [(0, 0), (1, 1), (1, 1)], "reflect"),
        ),
        (T.tensor_cast("tensor", np.uint8), IMAGES.astype(np.uint8)),
        (T.tensor_random_flip("tensor", 0, 1.0, key="index"), IMAGES[:, ::-1]),
        (T.tensor_mul("tensor", 0.1), IMAGES * 0.1),
        (T.tensor_mul("tensor", [1, 0.1] * 3), IMAGES * np.float32([1, 0.1] * 3)),
        (
            T.tensor_mul("tensor", [2**40, -(2**40), 1] * 2),
            IMAGES * np.float32([2**40, -(2**40), 1] * 2),
        ),
        (T.tensor_mul("tensor", np.float64(0.1)), IMAGES * np.float64(0.1)),
        (T.tensor_add("tensor", np.asfortranarray(weights, ">i4")), IMAGES + weights),
        (T.tensor_sub(weights[::-1, ::-1], "tensor"), weights[::-1, ::-1] - IMAGES),
        (T.tensor_add("tensor", np.ones(6, ml_dtypes.bfloat16)), IMAGES + 1),
        (T.tensor_add("tensor", large), IMAGES[:, None] + large),
        (T.tensor_add(np.uint64(0), 2**64 - 1), np.full(2, 2**64 - 1, np.uint64)),
    ]
    check_cases(df, cases)


def check_cases(df, cases):
    result = df.select([column.alias(f"c{i}") for i, (column, _) in enumerate(cases)])
    arrays = sparktensor.to_numpy(result, result.columns)
    for (column, expected), actual in zip(cases, arrays.values(), strict=True):
        assert_array_equal(actual, expected, strict=True, err_msg=str(column))


def test_arguments(spark):
    check_arguments(spark)


def test_a_large_constant_is_in_no_text(spark, capsys):
    column = T.tensor_sum(T.tensor_add("id", np.ones(1 << 20, np.float32)))
    query = spark.range(1).select(T.tensor_item(column))
    query.explain("extended")
    assert len(capsys.readouterr().out) < 3000
    assert len(repr(column)) < 200
    assert query.first()[0] == 1 << 20


def test_a_helper_fuses_like_its_chain(spark, capsys):
    def peak(t):
        return T.tensor_div(t, T.tensor_max(t))

    query = sparktensor.from_numpy(spark, IMAGES).select(peak(T.tensor_flip("tensor")).alias("p"))
    query.explain()
    assert capsys.readouterr().out.count("TensorExec") == 1
    expected = IMAGES[:, ::-1, ::-1] / IMAGES.max((1, 2), keepdims=True)
    assert_array_equal(sparktensor.to_numpy(query, "p"), expected, strict=True)


def test_an_argument_of_another_type_is_refused(spark):
    with pytest.raises(TypeError, match="not dict"):
        T.tensor_flip("tensor", {})


def test_spark_connect(spark, remote, capsys):
    try:
        sparktensor.install(remote)
        check_arguments(remote)
        df = sparktensor.from_numpy(remote, IMAGES)
        assert_array_equal(list(sparktensor.iter_numpy(df, batch_size=1)), IMAGES[:, None])
        vectors = df.select(sparktensor.to_vector("tensor").alias("v"))
        back = sparktensor.to_numpy(vectors, sparktensor.from_vector("v"))
        assert_array_equal(back, IMAGES.reshape(2, -1))
        sparktensor.show(df)
        assert "float32[4, 6]" in capsys.readouterr().out

        # Spark drops a function from a session only if it is not built in.
        catalyst = spark._jvm.org.apache.spark.sql.catalyst
        built_in = catalyst.analysis.FunctionRegistry.builtin()
        built_in.dropFunction(catalyst.FunctionIdentifier("tensor_from_bytes"))
        remote.sql("DROP TEMPORARY FUNCTION tensor_from_bytes").collect()
        with pytest.raises(RuntimeError, match="--jars .*spark-tensor.*TensorExtensions"):
            sparktensor.install(remote)
    finally:
        extensions = spark._jvm.org.apache.spark.sql.SparkSessionExtensions()
        spark._jvm.io.sparktensor.spark.TensorExtensions().apply(extensions)


def check_chains(spark):
    """Written out as a tree, each would have more calls than any machine can visit."""
    values = np.arange(12).reshape(3, 4)
    mask = values % 3 == 0
    column, rotated, expected = "tensor", "tensor", values
    condition = T.tensor_eq(T.tensor_bitwise_and(mask.astype(np.int64)[0], 1), 1)
    for _ in range(30):
        inner = T.tensor_where(T.tensor_gt(column, 6), T.tensor_sub(column, 5), column)
        column = T.tensor_where(condition, T.tensor_add(T.tensor_flip(inner), 2), column)
        rotated = T.tensor_concat([T.tensor_slice(rotated, 1, 4), T.tensor_slice(rotated, 0, 1)])
        flipped = np.where(expected > 6, expected - 5, expected)[:, ::-1]
        expected = np.where(mask[0], flipped + 2, expected)

    result = sparktensor.from_numpy(spark, values).select(column.alias("a"), rotated.alias("b"))
    arrays = sparktensor.to_numpy(result, ["a", "b"])
    assert_array_equal(arrays["a"], expected, strict=True)
    assert_array_equal(arrays["b"], np.roll(values, -30, axis=1), strict=True)


def test_a_step_that_is_read_twice_is_named(spark):
    check_chains(spark)
