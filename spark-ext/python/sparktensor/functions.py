# Generated. Change the declarations, then run: python spark-ext/python/generate_functions.py
# ruff: noqa: E501
"""The tensor functions as columns, with the names and parameters that they have in SQL.

Any argument but `type` and `ndim` may be a `Column`. A string names a column, except where the
parameter is text, such as `dtype` or `mode`. Python numbers and lists are weak, so float32 stays
float32; NumPy arrays and scalars bring their own dtype. `axis` and `axes` are two names for one
parameter. In the examples, `T` is this module and `F` is `pyspark.sql.functions`.
"""

from typing import overload as _overload

from pyspark.sql import Column

from sparktensor import _arguments as _a
from sparktensor._arguments import Model, Operand, Operands, Text, Value


def tensor(values: Operand, dtype: Text = None) -> Column:
    """Builds a tensor from a number or nested arrays. Without dtype, the SQL type gives it, and
    a decimal gives float64. With dtype, an array column is converted as by tensor_cast.
    Decimals of scale 0 keep every digit or are an error: give them a literal integer dtype
    that holds them.

    >>> example = T.tensor_to_string(T.tensor([[1, 2], [3, 4]], 'uint8'))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[2, 2] [[1, 2], [3, 4]]
    """
    return _a.step("tensor", _a.operand(values), _a.optional(_a.text, dtype, None))


def tensor_from_bytes(data: Value, dtype: Text, shape: Value, order: Text = "C") -> Column:
    """Reads little-endian bytes as a tensor: row-major, or column-major with order 'F'.

    >>> example = F.expr("tensor_to_string(tensor_from_bytes(X'01020304', 'uint8', array(2, 2), 'F'))")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[2, 2] [[1, 3], [2, 4]]
    """
    return _a.step(
        "tensor_from_bytes",
        _a.value(data),
        _a.text(dtype),
        _a.value(shape),
        _a.optional(_a.text, order, "C"),
    )


def tensor_to_bytes(t: Operand, order: Text = "C") -> Column:
    """Gives the elements as little-endian bytes: row-major, or column-major with order 'F'.

    >>> example = F.expr("hex(tensor_to_bytes(tensor(array(1, 2), 'int16')))")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    01000200
    """
    return _a.call("tensor_to_bytes", _a.operand(t), _a.optional(_a.text, order, "C"))


def tensor_to_array(t: Operand, type: Text = "double", ndim: Value = 1) -> Column:
    """Gives the elements as a flat SQL array, or nested when ndim is the tensor's rank. They are
    converted as by tensor_cast, but an integer that type cannot hold is an error; type is a
    SQL or NumPy name, such as 'float' or 'float32'.

    >>> example = T.tensor_to_array(T.tensor([[1, 2], [3, 4]]), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[1, 2], [3, 4]]
    """
    return _a.call(
        "tensor_to_array",
        _a.operand(t),
        _a.optional(_a.text, type, "double"),
        _a.optional(_a.value, ndim, 1),
    )


def tensor_item(t: Operand, type: Text = "double") -> Column:
    """Gives the only element as a SQL value, converted as by tensor_cast, but an integer that
    type cannot hold is an error. A tensor of rank 0 is an operand as it is, and fuses only
    without tensor_item.

    >>> example = T.tensor_item(T.tensor_sum(T.tensor([1, 2, 3])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    6.0
    """
    return _a.call("tensor_item", _a.operand(t), _a.optional(_a.text, type, "double"))


def tensor_to_string(t: Operand) -> Column:
    """Gives the dtype, the shape and a shortened list of the elements, for show().

    >>> example = T.tensor_to_string(T.tensor(range(1, 101)))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[100] [1, 2, 3, ..., 98, 99, 100]
    """
    return _a.call("tensor_to_string", _a.operand(t))


def tensor_arange(start: Value, stop: Value, step: Value = 1) -> Column:
    """Counts in steps from start up to, but not including, stop. Three integers give int64, and
    other numbers float64.

    >>> example = T.tensor_to_string(T.tensor_arange(0, 10, 4))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[3] [0, 4, 8]
    """
    return _a.step("tensor_arange", _a.value(start), _a.value(stop), _a.optional(_a.value, step, 1))


def tensor_full(shape: Value, value: Operand, dtype: Text = None) -> Column:
    """Fills a shape with a number, or with a tensor that broadcasts to it. Without dtype, a
    number gives bool, int64 or float64.

    >>> example = T.tensor_to_string(T.tensor_full([3], 7, 'uint8'))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[3] [7, 7, 7]
    """
    return _a.step(
        "tensor_full", _a.value(shape), _a.operand(value), _a.optional(_a.text, dtype, None)
    )


def tensor_one_hot(t: Operand, length: Value) -> Column:
    """Adds a last axis of this length, which is true at each index in t and false elsewhere. An
    index outside 0 to length - 1 is an error.

    >>> example = T.tensor_to_string(T.tensor_one_hot(1, 3))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [false, true, false]
    """
    return _a.step("tensor_one_hot", _a.operand(t), _a.value(length))


def tensor_rand(shape: Value, key: Value, seed: Value = 0) -> Column:
    """Draws float32 numbers from 0 up to, but not including, 1. An element depends only on key,
    seed and its row-major position, and has the same bits on every device.

    >>> example = T.tensor_to_array(T.tensor_rand([2], F.lit('cat.jpg')), 'float')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [0.66984797, 0.063245416]
    """
    return _a.step("tensor_rand", _a.value(shape), _a.value(key), _a.optional(_a.value, seed, 0))


def tensor_randn(shape: Value, key: Value, seed: Value = 0) -> Column:
    """Draws float32 numbers from the standard normal distribution. An element depends only on
    key, seed and its row-major position, and has the same bits on every device.

    >>> example = T.tensor_to_array(T.tensor_randn([2], F.lit('cat.jpg')), 'float')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [-0.9209309, 0.093606874]
    """
    return _a.step("tensor_randn", _a.value(shape), _a.value(key), _a.optional(_a.value, seed, 0))


@_overload
def tensor_sum(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_sum(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_sum(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Adds the elements. Integers give int64 or uint64, and wrap.

    >>> example = T.tensor_to_string(T.tensor_sum(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[2] [7, 14]
    """
    return _a.step(
        "tensor_sum",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_mean(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_mean(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_mean(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Averages the elements. Floats keep their dtype; the rest give float64.

    >>> example = T.tensor_to_string(T.tensor_mean(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [3.5, 7.0]
    """
    return _a.step(
        "tensor_mean",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_median(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_median(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_median(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the middle element, or the mean of the middle two, in the dtype of tensor_mean.

    >>> example = T.tensor_to_string(T.tensor_median(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [3.5, 7.0]
    """
    return _a.step(
        "tensor_median",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_min(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_min(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_min(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the least element. An empty axis is an error.

    >>> example = T.tensor_to_string(T.tensor_min(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [3, 6]
    """
    return _a.step(
        "tensor_min",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_max(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_max(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_max(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the greatest element. An empty axis is an error.

    >>> example = T.tensor_to_string(T.tensor_max(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [4, 8]
    """
    return _a.step(
        "tensor_max",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_prod(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_prod(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_prod(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Multiplies the elements, in the dtype of tensor_sum.

    >>> example = T.tensor_to_string(T.tensor_prod(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[2] [12, 48]
    """
    return _a.step(
        "tensor_prod",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_any(t: Operand, axes: Value = None, keepdims: Value = False) -> Column: ...
@_overload
def tensor_any(t: Operand, *, axis: Value, keepdims: Value = False) -> Column: ...
@_a.alias("axes", "axis")
def tensor_any(t: Operand, axes: Value = None, keepdims: Value = False) -> Column:
    """Tells whether any element is not zero.

    >>> example = T.tensor_item(T.tensor_any(T.tensor([0, 2])), 'boolean')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    true
    """
    return _a.step(
        "tensor_any",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
    )


@_overload
def tensor_all(t: Operand, axes: Value = None, keepdims: Value = False) -> Column: ...
@_overload
def tensor_all(t: Operand, *, axis: Value, keepdims: Value = False) -> Column: ...
@_a.alias("axes", "axis")
def tensor_all(t: Operand, axes: Value = None, keepdims: Value = False) -> Column:
    """Tells whether no element is zero.

    >>> example = T.tensor_item(T.tensor_all(T.tensor([0, 2])), 'boolean')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    false
    """
    return _a.step(
        "tensor_all",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
    )


@_overload
def tensor_l1_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_l1_norm(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_l1_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Adds the absolute values, in the dtype of tensor_mean.

    >>> example = T.tensor_to_string(T.tensor_l1_norm(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [7.0, 14.0]
    """
    return _a.step(
        "tensor_l1_norm",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_l2_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_l2_norm(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_l2_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the root of the sum of squares, in the dtype of tensor_mean.

    >>> example = T.tensor_to_string(T.tensor_l2_norm(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [5.0, 10.0]
    """
    return _a.step(
        "tensor_l2_norm",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_logsumexp(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_logsumexp(
    t: Operand, *, axis: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_logsumexp(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives log(sum(exp(t))) without overflow, in the dtype of tensor_mean.

    >>> example = F.expr('round(tensor_item(tensor_logsumexp(tensor(array(1000, 1000)))), 3)')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    1000.693
    """
    return _a.step(
        "tensor_logsumexp",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_var(
    t: Operand,
    axes: Value = None,
    keepdims: Value = False,
    ddof: Value = 0,
    skip_nan: Value = False,
) -> Column: ...
@_overload
def tensor_var(
    t: Operand, *, axis: Value, keepdims: Value = False, ddof: Value = 0, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_var(
    t: Operand,
    axes: Value = None,
    keepdims: Value = False,
    ddof: Value = 0,
    skip_nan: Value = False,
) -> Column:
    """Gives the variance, dividing by the count less ddof, in the dtype of tensor_mean.

    >>> example = T.tensor_to_string(T.tensor_var(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.25, 1.0]
    """
    return _a.step(
        "tensor_var",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_std(
    t: Operand,
    axes: Value = None,
    keepdims: Value = False,
    ddof: Value = 0,
    skip_nan: Value = False,
) -> Column: ...
@_overload
def tensor_std(
    t: Operand, *, axis: Value, keepdims: Value = False, ddof: Value = 0, skip_nan: Value = False
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_std(
    t: Operand,
    axes: Value = None,
    keepdims: Value = False,
    ddof: Value = 0,
    skip_nan: Value = False,
) -> Column:
    """Gives the standard deviation, dividing by the count less ddof, in the dtype of
    tensor_mean.

    >>> example = T.tensor_to_string(T.tensor_std(T.tensor([[3, 4], [6, 8]]), 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.5, 1.0]
    """
    return _a.step(
        "tensor_std",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_argmin(
    t: Operand, axis: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_argmin(
    t: Operand, *, axes: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axis", "axes")
def tensor_argmin(
    t: Operand, axis: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the int64 position of the least element along axis, or among all elements: the first
    of equals, or the first NaN. With skip_nan, a slice of only NaN is an error.

    >>> example = T.tensor_item(T.tensor_argmin(T.tensor([1, 9, 9, 1])), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    0
    """
    return _a.step(
        "tensor_argmin",
        _a.operand(t),
        _a.optional(_a.value, axis, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


@_overload
def tensor_argmax(
    t: Operand, axis: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_argmax(
    t: Operand, *, axes: Value, keepdims: Value = False, skip_nan: Value = False
) -> Column: ...
@_a.alias("axis", "axes")
def tensor_argmax(
    t: Operand, axis: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the int64 position of the greatest element along axis, or among all elements: the
    first of equals, or the first NaN. With skip_nan, a slice of only NaN is an error.

    >>> example = T.tensor_item(T.tensor_argmax(T.tensor([1, 9, 9, 1])), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    1
    """
    return _a.step(
        "tensor_argmax",
        _a.operand(t),
        _a.optional(_a.value, axis, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_sum_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Adds a group's rows, element by element. Integers give int64 or uint64, and wrap.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_sum_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[2] [4, 10]
    """
    return _a.call("tensor_sum_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_mean_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Averages a group's rows, element by element. Floats keep their dtype; the rest give
    float64.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_mean_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [2.0, 5.0]
    """
    return _a.call("tensor_mean_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_min_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Gives the least of a group's rows, element by element.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_min_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [1, 2]
    """
    return _a.call("tensor_min_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_max_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Gives the greatest of a group's rows, element by element.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_max_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [3, 8]
    """
    return _a.call("tensor_max_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_count_agg(t: Operand) -> Column:
    """Counts, as int64, the rows of a group in which each element is not NaN.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_count_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[2] [2, 2]
    """
    return _a.call("tensor_count_agg", _a.operand(t))


def tensor_var_agg(t: Operand, ddof: Value = 0, skip_nan: Value = False) -> Column:
    """Gives the variance of a group's rows, element by element, dividing by the count less ddof,
    in the dtype of tensor_mean_agg.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_var_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, 9.0]
    """
    return _a.call(
        "tensor_var_agg",
        _a.operand(t),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_std_agg(t: Operand, ddof: Value = 0, skip_nan: Value = False) -> Column:
    """Gives the standard deviation of a group's rows, element by element, dividing by the count
    less ddof, in the dtype of tensor_mean_agg.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_std_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, 3.0]
    """
    return _a.call(
        "tensor_std_agg",
        _a.operand(t),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_cov_agg(t: Operand, ddof: Value = 1) -> Column:
    """Gives the covariance matrix of a group's rows, which have rank 1, in float64. It divides
    by the count less ddof, as numpy.cov(rowvar=False) does.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_cov_agg(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2, 2] [[2.0, 6.0], [6.0, 18.0]]
    """
    return _a.call("tensor_cov_agg", _a.operand(t), _a.optional(_a.value, ddof, 1))


def tensor_stack_agg(t: Operand, order: Value, pad_value: Value = None) -> Column:
    """Stacks a group's rows along a new axis 0, sorted by order. Two rows with equal order are
    an error. Rows of different lengths need pad_value, which fills each axis at its end.

    >>> example = F.expr('(SELECT tensor_to_string(tensor_stack_agg(t, day, 0)) FROM VALUES (2, array(3)), (1, array(1, 2)) AS data(day, t))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2, 2] [[1, 2], [3, 0]]
    """
    return _a.call(
        "tensor_stack_agg", _a.operand(t), _a.value(order), _a.optional(_a.value, pad_value, None)
    )


@_overload
def tensor_pad(
    t: Operand, widths: Value, mode: Text = "constant", value: Value = 0, axes: Value = None
) -> Column: ...
@_overload
def tensor_pad(
    t: Operand, widths: Value, mode: Text = "constant", value: Value = 0, *, axis: Value
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_pad(
    t: Operand, widths: Value, mode: Text = "constant", value: Value = 0, axes: Value = None
) -> Column:
    """Pads as numpy.pad does, in mode 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'.
    widths is one integer for every axis, or (before, after) pairs for the leading axes or for
    axes: one pair pads one axis.

    >>> example = T.tensor_to_array(T.tensor_pad(T.tensor([1, 2, 3]), [[2, 1]], 'reflect'), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [3, 2, 1, 2, 3, 2]
    """
    return _a.step(
        "tensor_pad",
        _a.operand(t),
        _a.value(widths),
        _a.optional(_a.text, mode, "constant"),
        _a.optional(_a.value, value, 0),
        _a.optional(_a.value, axes, None),
    )


def tensor_pad_to(t: Operand, shape: Value, value: Value = 0, longer: Text = "error") -> Column:
    """Pads the leading axes at their ends to the lengths in shape; -1 keeps an axis. A longer
    axis is an error, unless longer is 'trim' or 'keep'. So is a value that the dtype cannot
    hold.

    >>> example = T.tensor_to_array(T.tensor_pad_to(T.tensor([1, 2]), [4], -1), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 2, -1, -1]
    """
    return _a.step(
        "tensor_pad_to",
        _a.operand(t),
        _a.value(shape),
        _a.optional(_a.value, value, 0),
        _a.optional(_a.text, longer, "error"),
    )


@_overload
def tensor_pad_to_multiple(
    t: Operand, axis: Value, multiple: Value, value: Value = 0
) -> Column: ...
@_overload
def tensor_pad_to_multiple(
    t: Operand, *, axes: Value, multiple: Value, value: Value = 0
) -> Column: ...
@_a.alias("axis", "axes")
def tensor_pad_to_multiple(t: Operand, axis: Value, multiple: Value, value: Value = 0) -> Column:
    """Pads one axis at its end until its length is a multiple of multiple.

    >>> example = T.tensor_to_array(T.tensor_pad_to_multiple(T.tensor([1, 2, 3]), 0, 2), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 2, 3, 0]
    """
    return _a.step(
        "tensor_pad_to_multiple",
        _a.operand(t),
        _a.value(axis),
        _a.value(multiple),
        _a.optional(_a.value, value, 0),
    )


@_overload
def tensor_flip(t: Operand, axes: Value = None) -> Column: ...
@_overload
def tensor_flip(t: Operand, *, axis: Value) -> Column: ...
@_a.alias("axes", "axis")
def tensor_flip(t: Operand, axes: Value = None) -> Column:
    """Reverses the order of elements along the given axes.

    >>> example = T.tensor_to_array(T.tensor_flip(T.tensor([1, 2, 3])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [3.0, 2.0, 1.0]
    """
    return _a.step("tensor_flip", _a.operand(t), _a.optional(_a.value, axes, None))


@_overload
def tensor_random_flip(
    t: Operand, axis: Value, p: Value, key: Value, seed: Value = 0
) -> Column: ...
@_overload
def tensor_random_flip(
    t: Operand, *, axes: Value, p: Value, key: Value, seed: Value = 0
) -> Column: ...
@_a.alias("axis", "axes")
def tensor_random_flip(t: Operand, axis: Value, p: Value, key: Value, seed: Value = 0) -> Column:
    """Reverses one axis with probability p. The draw depends only on key, seed and axis. Left
    and right is axis 1 of an HWC image, and -1 of a CHW one.

    >>> example = T.tensor_to_array(T.tensor_random_flip(T.tensor([1, 2, 3]), 0, 1.0, F.lit('cat.jpg')), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [3, 2, 1]
    """
    return _a.step(
        "tensor_random_flip",
        _a.operand(t),
        _a.value(axis),
        _a.value(p),
        _a.value(key),
        _a.optional(_a.value, seed, 0),
    )


@_overload
def tensor_roll(t: Operand, shift: Value, axis: Value) -> Column: ...
@_overload
def tensor_roll(t: Operand, shift: Value, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_roll(t: Operand, shift: Value, axis: Value) -> Column:
    """Moves the elements shift places along an axis. Those that leave one end come back at the
    other.

    >>> example = T.tensor_to_array(T.tensor_roll(T.tensor([1, 2, 3, 4]), 1, 0), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [4, 1, 2, 3]
    """
    return _a.step("tensor_roll", _a.operand(t), _a.value(shift), _a.value(axis))


@_overload
def tensor_repeat(t: Operand, count: Value, axis: Value) -> Column: ...
@_overload
def tensor_repeat(t: Operand, count: Value, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_repeat(t: Operand, count: Value, axis: Value) -> Column:
    """Repeats each element count times along an axis, as numpy.repeat does.

    >>> example = T.tensor_to_array(T.tensor_repeat(T.tensor([1, 2]), 2, 0), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 1, 2, 2]
    """
    return _a.step("tensor_repeat", _a.operand(t), _a.value(count), _a.value(axis))


def tensor_broadcast_to(t: Operand, shape: Value) -> Column:
    """Repeats a tensor along new leading axes, and along its axes of length 1, to fill a shape.

    >>> example = T.tensor_to_array(T.tensor_broadcast_to(T.tensor([1, 2]), [2, 2]), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[1, 2], [1, 2]]
    """
    return _a.step("tensor_broadcast_to", _a.operand(t), _a.value(shape))


@_overload
def tensor_center_crop(t: Operand, shape: Value, axes: Value = None) -> Column: ...
@_overload
def tensor_center_crop(t: Operand, shape: Value, *, axis: Value) -> Column: ...
@_a.alias("axes", "axis")
def tensor_center_crop(t: Operand, shape: Value, axes: Value = None) -> Column:
    """Crops the leading axes, or axes, to the lengths in shape; -1 keeps an axis. The crop
    starts at floor(margin / 2), where torchvision rounds halves to even. A shorter axis is an
    error.

    >>> example = T.tensor_to_array(T.tensor_center_crop(T.tensor([1, 2, 3, 4, 5]), [2]), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [2, 3]
    """
    return _a.step(
        "tensor_center_crop", _a.operand(t), _a.value(shape), _a.optional(_a.value, axes, None)
    )


@_overload
def tensor_random_crop(
    t: Operand, shape: Value, key: Value, seed: Value = 0, axes: Value = None
) -> Column: ...
@_overload
def tensor_random_crop(
    t: Operand, shape: Value, key: Value, seed: Value = 0, *, axis: Value
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_random_crop(
    t: Operand, shape: Value, key: Value, seed: Value = 0, axes: Value = None
) -> Column:
    """Crops as tensor_center_crop does, from a random start on each axis. The draws depend only
    on key, seed and the axes as written, so an image and its mask get the same crop.

    >>> example = T.tensor_random_crop(T.tensor(range(1, 10)), [4], key=7).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [4]
    """
    return _a.step(
        "tensor_random_crop",
        _a.operand(t),
        _a.value(shape),
        _a.value(key),
        _a.optional(_a.value, seed, 0),
        _a.optional(_a.value, axes, None),
    )


@_overload
def tensor_slice(
    t: Operand, starts: Value, ends: Value, axes: Value = None, steps: Value = None
) -> Column: ...
@_overload
def tensor_slice(
    t: Operand, starts: Value, ends: Value, *, axis: Value, steps: Value = None
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_slice(
    t: Operand, starts: Value, ends: Value, axes: Value = None, steps: Value = None
) -> Column:
    """Takes Python's slice start:end:step of each leading axis, or of each of axes. For an open
    end write a large number, such as 2147483647, or its negative with a negative step.

    >>> example = T.tensor_to_array(T.tensor_slice(T.tensor(range(0, 10)), [1], [-1], steps=[3]), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 4, 7]
    """
    return _a.step(
        "tensor_slice",
        _a.operand(t),
        _a.value(starts),
        _a.value(ends),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, steps, None),
    )


@_overload
def tensor_transpose(t: Operand, axes: Value = None) -> Column: ...
@_overload
def tensor_transpose(t: Operand, *, axis: Value) -> Column: ...
@_a.alias("axes", "axis")
def tensor_transpose(t: Operand, axes: Value = None) -> Column:
    """Puts the axes in the given order; by default, in reverse. array(2, 0, 1) turns HWC into
    CHW.

    >>> example = T.tensor_to_array(T.tensor_transpose(T.tensor([[1, 2], [3, 4]])), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[1, 3], [2, 4]]
    """
    return _a.step("tensor_transpose", _a.operand(t), _a.optional(_a.value, axes, None))


def tensor_reshape(t: Operand, shape: Value) -> Column:
    """Gives the same elements another shape. One length may be -1.

    >>> example = T.tensor_reshape(T.tensor(range(1, 7)), [-1, 2]).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [3, 2]
    """
    return _a.step("tensor_reshape", _a.operand(t), _a.value(shape))


def tensor_as_strided(t: Operand, shape: Value, strides: Value, offset: Value = 0) -> Column:
    """Copies a strided view of the row-major elements. Strides and offset count elements, and
    strides may be negative. A view that leaves the tensor is an error.

    >>> example = T.tensor_to_array(T.tensor_as_strided(T.tensor([1, 2, 3]), [2, 2], [1, 1]), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[1, 2], [2, 3]]
    """
    return _a.step(
        "tensor_as_strided",
        _a.operand(t),
        _a.value(shape),
        _a.value(strides),
        _a.optional(_a.value, offset, 0),
    )


@_overload
def tensor_squeeze(t: Operand, axes: Value = None) -> Column: ...
@_overload
def tensor_squeeze(t: Operand, *, axis: Value) -> Column: ...
@_a.alias("axes", "axis")
def tensor_squeeze(t: Operand, axes: Value = None) -> Column:
    """Removes the given axes, which must have length 1; by default, all of length 1.

    >>> example = T.tensor_squeeze(T.tensor([[1, 2, 3]])).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [3]
    """
    return _a.step("tensor_squeeze", _a.operand(t), _a.optional(_a.value, axes, None))


@_overload
def tensor_unsqueeze(t: Operand, axes: Value) -> Column: ...
@_overload
def tensor_unsqueeze(t: Operand, *, axis: Value) -> Column: ...
@_a.alias("axes", "axis")
def tensor_unsqueeze(t: Operand, axes: Value) -> Column:
    """Inserts axes of length 1, as numpy.expand_dims does: axes are their places in the result.

    >>> example = T.tensor_unsqueeze(T.tensor([1, 2, 3]), [0, -1]).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 3, 1]
    """
    return _a.step("tensor_unsqueeze", _a.operand(t), _a.value(axes))


@_overload
def tensor_concat(tensors: Operand, axis: Value = 0) -> Column: ...
@_overload
def tensor_concat(tensors: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_concat(tensors: Operand, axis: Value = 0) -> Column:
    """Joins an array of tensors along an axis that they all have, as numpy.concatenate does. A
    NULL among them gives NULL. A written array(a, b, ...) of up to 32 tensors fuses with the
    calls around it; any other array is joined on the host.

    >>> example = T.tensor_to_array(T.tensor_concat([T.tensor([1, 2]), T.tensor([3])]), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 2, 3]
    """
    return _a.step("tensor_concat", _a.operands(tensors), _a.optional(_a.value, axis, 0))


@_overload
def tensor_stack(tensors: Operand, axis: Value = 0) -> Column: ...
@_overload
def tensor_stack(tensors: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_stack(tensors: Operand, axis: Value = 0) -> Column:
    """Joins an array of tensors of one shape along a new axis, as numpy.stack does. It takes the
    same arrays as tensor_concat. To stack the rows of a group, use tensor_stack_agg.

    >>> example = T.tensor_to_array(T.tensor_stack([T.tensor([1, 2]), T.tensor([3, 4])], -1), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[1, 3], [2, 4]]
    """
    return _a.step("tensor_stack", _a.operands(tensors), _a.optional(_a.value, axis, 0))


@_overload
def tensor_packbits(t: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_packbits(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_packbits(t: Operand, axis: Value = -1) -> Column:
    """Packs each eight bools or integers along an axis into a uint8, the first in the highest
    bit. An element that is not zero sets its bit, and zeros fill the last byte.

    >>> example = T.tensor_to_string(T.tensor_packbits(T.tensor([1, 0, 0, 0, 0, 0, 1, 1, 1])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[2] [131, 128]
    """
    return _a.step("tensor_packbits", _a.operand(t), _a.optional(_a.value, axis, -1))


@_overload
def tensor_unpackbits(t: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_unpackbits(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_unpackbits(t: Operand, axis: Value = -1) -> Column:
    """Unpacks each uint8 into eight along an axis, which are 0 or 1, the highest bit first.

    >>> example = T.tensor_to_array(T.tensor_unpackbits(T.tensor([131], 'uint8')), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 0, 0, 0, 0, 0, 1, 1]
    """
    return _a.step("tensor_unpackbits", _a.operand(t), _a.optional(_a.value, axis, -1))


@_overload
def tensor_windows(t: Operand, size: Value, step: Value = 1, axes: Value = None) -> Column: ...
@_overload
def tensor_windows(t: Operand, size: Value, step: Value = 1, *, axis: Value) -> Column: ...
@_a.alias("axes", "axis")
def tensor_windows(t: Operand, size: Value, step: Value = 1, axes: Value = None) -> Column:
    """Slides a window over the leading axes, or axes, as NumPy's sliding_window_view does, and
    keeps every step-th. size has an entry for each of those axes, so one integer slides one
    axis; step has one for each, or one for all. The window's own axes go last.

    >>> example = T.tensor_to_array(T.tensor_windows(T.tensor(range(1, 6)), 3, 2), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[1, 2, 3], [3, 4, 5]]
    """
    return _a.step(
        "tensor_windows",
        _a.operand(t),
        _a.value(size),
        _a.optional(_a.value, step, 1),
        _a.optional(_a.value, axes, None),
    )


@_overload
def tensor_unstack(t: Operand, axis: Value = 0) -> Column: ...
@_overload
def tensor_unstack(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_unstack(t: Operand, axis: Value = 0) -> Column:
    """Gives the entries along an axis as a SQL array of tensors without that axis, for explode.

    >>> example = F.expr("tensor_to_array(tensor_unstack(tensor(array(array(1, 2), array(3, 4))), 1)[0], 'int')")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 3]
    """
    return _a.call("tensor_unstack", _a.operand(t), _a.optional(_a.value, axis, 0))


def tensor_tiles(t: Operand, shape: Value, step: Value = None, pad_value: Value = None) -> Column:
    """Cuts the leading axes into tiles, as a SQL array of struct(origin, tile) for explode or
    inline; -1 in shape keeps an axis. An origin has an entry for each of shape. Origins go in
    row-major order from 0 by step, which is shape by default, until a tile reaches the end.
    Tiles at the edge are smaller, unless there is a pad_value to fill them with.

    >>> example = T.tensor_tiles(T.tensor(range(1, 6)), [2]).origin
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[0], [2], [4]]
    """
    return _a.call(
        "tensor_tiles",
        _a.operand(t),
        _a.value(shape),
        _a.optional(_a.value, step, None),
        _a.optional(_a.value, pad_value, None),
    )


def tensor_nonzero(t: Operand) -> Column:
    """Gives the coordinates of the elements that are not zero, in row-major order, as
    numpy.argwhere does: a SQL array of arrays, for explode.

    >>> example = T.tensor_nonzero(T.tensor([[0, 7], [8, 0]]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[0, 1], [1, 0]]
    """
    return _a.call("tensor_nonzero", _a.operand(t))


@_overload
def tensor_resize(
    t: Operand,
    size: Value,
    method: Text = "bilinear",
    axes: Value = (0, 1),
    antialias: Value = True,
) -> Column: ...
@_overload
def tensor_resize(
    t: Operand, size: Value, method: Text = "bilinear", *, axis: Value, antialias: Value = True
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_resize(
    t: Operand,
    size: Value,
    method: Text = "bilinear",
    axes: Value = (0, 1),
    antialias: Value = True,
) -> Column:
    """Resizes axes to the lengths in size, as PyTorch's interpolate does. One number is the
    shorter side, and the longer one is scaled and rounded down. The method is 'bilinear',
    'bicubic' or 'nearest' (PyTorch's 'nearest-exact', which never antialiases and is the only
    one for bool). The dtype stays: integers are rounded and saturate, uint8 after each axis.

    >>> example = T.tensor_to_array(T.tensor_resize(T.tensor([0.0, 4.0]), 4, axes=0))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [0.0, 1.0, 3.0, 4.0]
    """
    return _a.step(
        "tensor_resize",
        _a.operand(t),
        _a.value(size),
        _a.optional(_a.text, method, "bilinear"),
        _a.optional(_a.value, axes, (0, 1)),
        _a.optional(_a.value, antialias, True),
    )


@_overload
def tensor_random_resized_crop(
    t: Operand,
    size: Value,
    key: Value,
    seed: Value = 0,
    scale: Value = (0.08, 1.0),
    ratio: Value = (0.75, 1.3333333333333333),
    method: Text = "bilinear",
    axes: Value = (0, 1),
) -> Column: ...
@_overload
def tensor_random_resized_crop(
    t: Operand,
    size: Value,
    key: Value,
    seed: Value = 0,
    scale: Value = (0.08, 1.0),
    ratio: Value = (0.75, 1.3333333333333333),
    method: Text = "bilinear",
    *,
    axis: Value,
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_random_resized_crop(
    t: Operand,
    size: Value,
    key: Value,
    seed: Value = 0,
    scale: Value = (0.08, 1.0),
    ratio: Value = (0.75, 1.3333333333333333),
    method: Text = "bilinear",
    axes: Value = (0, 1),
) -> Column:
    """Crops a random box and resizes it with antialiasing, as torchvision's RandomResizedCrop
    does. One number for size is a square. The box's share of the area lies within scale, and
    its width over its height within ratio. It depends only on these, key, seed and the
    image's height and width, so an image and its mask get the same box; give the mask the
    method 'nearest'.

    >>> example = T.tensor_random_resized_crop(T.tensor_reshape(T.tensor(range(1, 91)), [5, 6, 3]), 4, F.lit('cat.jpg')).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [4, 4, 3]
    """
    return _a.step(
        "tensor_random_resized_crop",
        _a.operand(t),
        _a.value(size),
        _a.value(key),
        _a.optional(_a.value, seed, 0),
        _a.optional(_a.value, scale, (0.08, 1.0)),
        _a.optional(_a.value, ratio, (0.75, 1.3333333333333333)),
        _a.optional(_a.text, method, "bilinear"),
        _a.optional(_a.value, axes, (0, 1)),
    )


@_overload
def tensor_correlate(
    t: Operand, kernel: Operand, mode: Text = "symmetric", value: Value = 0, axes: Value = None
) -> Column: ...
@_overload
def tensor_correlate(
    t: Operand, kernel: Operand, mode: Text = "symmetric", value: Value = 0, *, axis: Value
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_correlate(
    t: Operand, kernel: Operand, mode: Text = "symmetric", value: Value = 0, axes: Value = None
) -> Column:
    """Slides a kernel over the leading axes, or over axes, as scipy.ndimage.correlate does. The
    kernel's centre is at size // 2, and a weight of 0 does not count, even on NaN. The mode
    has tensor_pad's names, so SciPy's 'reflect' is 'symmetric' here; 'valid' keeps only the
    positions where the kernel fits. Floats keep their dtype, and integers give float32.

    >>> example = T.tensor_to_array(T.tensor_correlate(T.tensor([1, 4, 9, 16]), [-1, 1], 'valid'))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [3.0, 5.0, 7.0]
    """
    return _a.step(
        "tensor_correlate",
        _a.operand(t),
        _a.operand(kernel),
        _a.optional(_a.text, mode, "symmetric"),
        _a.optional(_a.value, value, 0),
        _a.optional(_a.value, axes, None),
    )


@_overload
def tensor_gaussian_blur(
    t: Operand, sigma: Value, axes: Value = (0, 1), mode: Text = "symmetric"
) -> Column: ...
@_overload
def tensor_gaussian_blur(
    t: Operand, sigma: Value, *, axis: Value, mode: Text = "symmetric"
) -> Column: ...
@_a.alias("axes", "axis")
def tensor_gaussian_blur(
    t: Operand, sigma: Value, axes: Value = (0, 1), mode: Text = "symmetric"
) -> Column:
    """Blurs as scipy.ndimage.gaussian_filter does, with a radius of int(4 * sigma + 0.5). sigma
    is one number, or one for each of axes. The mode has tensor_pad's names. The dtype stays,
    and integers are rounded once, at the end.

    >>> example = T.tensor_to_array(T.tensor_gaussian_blur(T.tensor([0, 0, 100, 0, 0]), 1, axes=0), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [6, 24, 40, 24, 6]
    """
    return _a.step(
        "tensor_gaussian_blur",
        _a.operand(t),
        _a.value(sigma),
        _a.optional(_a.value, axes, (0, 1)),
        _a.optional(_a.text, mode, "symmetric"),
    )


def tensor_affine(
    t: Operand, matrix: Operand, size: Value = None, method: Text = "bilinear", value: Value = 0
) -> Column:
    """Samples axes 0 and 1, as scipy.ndimage.affine_transform does in mode 'grid-constant'. The
    2x3 matrix maps an output's (row, column, 1) to the input's (row, column). size is the
    output's height and width, by default the input's. The method is 'bilinear' or 'nearest'.
    Outside the input lies value. The dtype stays, and integers are rounded; past 2^53 only
    'nearest' keeps them exact.

    >>> example = T.tensor_to_array(T.tensor_affine(T.tensor([[10, 20, 30]]), [[1, 0, 0], [0, 1, 0.5]]), 'int')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [15, 25, 15]
    """
    return _a.step(
        "tensor_affine",
        _a.operand(t),
        _a.operand(matrix),
        _a.optional(_a.value, size, None),
        _a.optional(_a.text, method, "bilinear"),
        _a.optional(_a.value, value, 0),
    )


def tensor_rotate(
    t: Operand, degrees: Value, method: Text = "bilinear", value: Value = 0
) -> Column:
    """Turns axes 0 and 1 anticlockwise about their centre, and keeps the size. It samples as
    tensor_affine does.

    >>> example = T.tensor_to_array(T.tensor_rotate(T.tensor([[1, 2], [3, 4]]), 90), 'int', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[2, 4], [1, 3]]
    """
    return _a.step(
        "tensor_rotate",
        _a.operand(t),
        _a.value(degrees),
        _a.optional(_a.text, method, "bilinear"),
        _a.optional(_a.value, value, 0),
    )


def tensor_adjust_brightness(t: Operand, factor: Value) -> Column:
    """Multiplies an image's levels by factor, which is 0 or more. It follows torchvision's
    adjust_brightness, but the last three axes are height, width and 1 or 3 bands. The dtype
    stays: floats are clamped to 0 to 1, and integers truncated.

    >>> example = T.tensor_to_array(T.tensor_adjust_brightness(T.tensor([[[200, 100, 0], [10, 20, 30]]], 'uint8'), 1.5))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [255.0, 150.0, 0.0, 15.0, 30.0, 45.0]
    """
    return _a.step("tensor_adjust_brightness", _a.operand(t), _a.value(factor))


def tensor_adjust_contrast(t: Operand, factor: Value) -> Column:
    """Scales each level's distance from the image's mean grey by factor, which is 0 or more. It
    follows torchvision's adjust_contrast, but the last three axes are height, width and 1 or
    3 bands. The dtype stays: floats are clamped to 0 to 1, and integers truncated.

    >>> example = T.tensor_to_array(T.tensor_adjust_contrast(T.tensor([[[200, 100, 0], [10, 20, 30]]], 'uint8'), 0.5))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [134.0, 84.0, 34.0, 39.0, 44.0, 49.0]
    """
    return _a.step("tensor_adjust_contrast", _a.operand(t), _a.value(factor))


def tensor_adjust_saturation(t: Operand, factor: Value) -> Column:
    """Scales each level's distance from its pixel's grey by factor, which is 0 or more. It
    follows torchvision's adjust_saturation, but the last three axes are height, width and 1
    or 3 bands. The dtype stays: floats are clamped to 0 to 1, and integers truncated.

    >>> example = T.tensor_to_array(T.tensor_adjust_saturation(T.tensor([[[200, 100, 0], [10, 20, 30]]], 'uint8'), 0.5))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [159.0, 109.0, 59.0, 14.0, 19.0, 24.0]
    """
    return _a.step("tensor_adjust_saturation", _a.operand(t), _a.value(factor))


def tensor_adjust_hue(t: Operand, factor: Value) -> Column:
    """Turns each pixel's hue by factor, from -0.5 to 0.5 of a full turn. It follows
    torchvision's adjust_hue, but the last three axes are height, width and 1 or 3 bands. The
    dtype stays: floats are clamped to 0 to 1, and integers truncated.

    >>> example = T.tensor_to_array(T.tensor_adjust_hue(T.tensor([[[200, 100, 0], [10, 20, 30]]], 'uint8'), 0.5))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [0.0, 100.0, 200.0, 30.0, 20.0, 10.0]
    """
    return _a.step("tensor_adjust_hue", _a.operand(t), _a.value(factor))


def tensor_grayscale(t: Operand) -> Column:
    """Gives an image of one band, 0.2989 red + 0.587 green + 0.114 blue, as torchvision's
    rgb_to_grayscale does. The last three axes are height, width and 1 or 3 bands. The dtype
    stays, and integers are truncated.

    >>> example = T.tensor_to_array(T.tensor_grayscale(T.tensor([[[200, 100, 0], [10, 20, 30]]], 'uint8')))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [118.0, 18.0]
    """
    return _a.step("tensor_grayscale", _a.operand(t))


def tensor_random_color_jitter(
    t: Operand,
    key: Value,
    seed: Value = 0,
    brightness: Value = 0,
    contrast: Value = 0,
    saturation: Value = 0,
    hue: Value = 0,
) -> Column:
    """Adjusts an image's brightness, contrast, saturation and hue, in that order, by factors
    drawn from key and seed. As in torchvision's ColorJitter, a number x gives a factor from
    max(0, 1 - x) to 1 + x, or for the hue from -x to x, and an array gives the lowest and
    highest factor. A 0 leaves its step out.

    >>> example = T.tensor_random_color_jitter(T.tensor([[[200, 100, 0], [10, 20, 30]]], 'uint8'), F.lit('cat.jpg'), brightness=0.4, hue=0.1).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1, 2, 3]
    """
    return _a.step(
        "tensor_random_color_jitter",
        _a.operand(t),
        _a.value(key),
        _a.optional(_a.value, seed, 0),
        _a.optional(_a.value, brightness, 0),
        _a.optional(_a.value, contrast, 0),
        _a.optional(_a.value, saturation, 0),
        _a.optional(_a.value, hue, 0),
    )


def tensor_rfft(t: Operand, n: Value = None) -> Column:
    """Gives the spectrum of the last axis, as numpy.fft.rfft does, for any length. n cuts the
    signal, or pads it with zeros. The result has n // 2 + 1 frequencies, and one more axis:
    (real, imaginary). float64 stays, and all else gives float32.

    >>> example = T.tensor_to_array(T.tensor_rfft(T.tensor([1, 2, 3, 4])), 'float', 2)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [[10.0, 0.0], [-2.0, 2.0], [-2.0, 0.0]]
    """
    return _a.step("tensor_rfft", _a.operand(t), _a.optional(_a.value, n, None))


def tensor_irfft(t: Operand, n: Value = None) -> Column:
    """Gives the signal of n samples whose spectrum is t, as numpy.fft.irfft does. By default n
    is 2 * (frequencies - 1), so pass it for an odd length. The dtypes are those of
    tensor_rfft.

    >>> example = T.tensor_to_array(T.tensor_irfft(T.tensor([[10, 0], [-2, 2], [-2, 0]])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [1.0, 2.0, 3.0, 4.0]
    """
    return _a.step("tensor_irfft", _a.operand(t), _a.optional(_a.value, n, None))


def tensor_spectrogram(t: Operand, n_fft: Value, hop: Value = None, power: Value = 2) -> Column:
    """Gives abs(torch.stft) to a power, as frequencies by frames in place of the last axis.
    Frames of n_fft samples start every hop, by default n_fft // 4. They are centred,
    reflected at the ends, and weighted by a periodic Hann window. The dtypes are those of
    tensor_rfft.

    >>> example = T.tensor_spectrogram(T.tensor(range(1, 16001)), 400, hop=160).shape
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    [201, 101]
    """
    return _a.step(
        "tensor_spectrogram",
        _a.operand(t),
        _a.value(n_fft),
        _a.optional(_a.value, hop, None),
        _a.optional(_a.value, power, 2),
    )


def tensor_cast(t: Operand, dtype: Text) -> Column:
    """Converts the elements. Integers wrap; a float cast to an integer saturates, and NaN gives
    0.

    >>> example = T.tensor_to_string(T.tensor_cast(T.tensor([-1.5, 2.9, 300.0]), 'uint8'))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[3] [0, 2, 255]
    """
    return _a.step("tensor_cast", _a.operand(t), _a.text(dtype))


def tensor_add(a: Operand, b: Operand) -> Column:
    """Adds, with broadcasting.

    >>> example = T.tensor_to_string(T.tensor_add(T.tensor([3, 6]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [5, 8]
    """
    return _a.step("tensor_add", _a.operand(a), _a.operand(b))


def tensor_sub(a: Operand, b: Operand) -> Column:
    """Subtracts, with broadcasting.

    >>> example = T.tensor_to_string(T.tensor_sub(T.tensor([3, 6]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [1, 4]
    """
    return _a.step("tensor_sub", _a.operand(a), _a.operand(b))


def tensor_mul(a: Operand, b: Operand) -> Column:
    """Multiplies, with broadcasting.

    >>> example = T.tensor_to_string(T.tensor_mul(T.tensor([3, 6]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [6, 12]
    """
    return _a.step("tensor_mul", _a.operand(a), _a.operand(b))


def tensor_div(a: Operand, b: Operand) -> Column:
    """Divides, with broadcasting. Integers give float64.

    >>> example = T.tensor_to_string(T.tensor_div(T.tensor([3, 6]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.5, 3.0]
    """
    return _a.step("tensor_div", _a.operand(a), _a.operand(b))


@_overload
def tensor_normalize(t: Operand, mean: Operand, std: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_normalize(t: Operand, mean: Operand, std: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_normalize(t: Operand, mean: Operand, std: Operand, axis: Value = -1) -> Column:
    """Gives (t - mean) / std, where each is a number or has a value for each entry of axis; one
    of higher rank broadcasts. Floats keep their dtype, and integers give float32.

    >>> example = T.tensor_to_string(T.tensor_normalize(T.tensor([10, 20]), [8, 10], [2, 4]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float32[2] [1.0, 2.5]
    """
    return _a.step(
        "tensor_normalize",
        _a.operand(t),
        _a.operand(mean),
        _a.operand(std),
        _a.optional(_a.value, axis, -1),
    )


def tensor_abs(t: Operand) -> Column:
    """Gives the absolute value.

    >>> example = T.tensor_to_string(T.tensor_abs(T.tensor([-2, 3])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [2, 3]
    """
    return _a.step("tensor_abs", _a.operand(t))


def tensor_neg(t: Operand) -> Column:
    """Changes the sign. Unsigned integers wrap.

    >>> example = T.tensor_to_string(T.tensor_neg(T.tensor([-2, 3])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [2, -3]
    """
    return _a.step("tensor_neg", _a.operand(t))


def tensor_sqrt(t: Operand) -> Column:
    """Gives the square root. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_sqrt(T.tensor([4, 9])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [2.0, 3.0]
    """
    return _a.step("tensor_sqrt", _a.operand(t))


def tensor_exp(t: Operand) -> Column:
    """Raises e to each element. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_exp(T.tensor([0, -1000])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, 0.0]
    """
    return _a.step("tensor_exp", _a.operand(t))


def tensor_expm1(t: Operand) -> Column:
    """Gives exp(t) - 1, accurately even near 0. Integers give the narrowest float that holds
    them.

    >>> example = T.tensor_to_string(T.tensor_expm1(T.tensor([0, -1000])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, -1.0]
    """
    return _a.step("tensor_expm1", _a.operand(t))


def tensor_log(t: Operand) -> Column:
    """Gives the natural logarithm. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_log(T.tensor([1, 0])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, -Infinity]
    """
    return _a.step("tensor_log", _a.operand(t))


def tensor_log2(t: Operand) -> Column:
    """Gives the logarithm to base 2. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_log2(T.tensor([1, 8])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 3.0]
    """
    return _a.step("tensor_log2", _a.operand(t))


def tensor_log10(t: Operand) -> Column:
    """Gives the logarithm to base 10. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_log10(T.tensor([1, 100])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 2.0]
    """
    return _a.step("tensor_log10", _a.operand(t))


def tensor_log1p(t: Operand) -> Column:
    """Gives log(1 + t), accurately even near 0. Integers give the narrowest float that holds
    them.

    >>> example = T.tensor_to_string(T.tensor_log1p(T.tensor([0, -1])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, -Infinity]
    """
    return _a.step("tensor_log1p", _a.operand(t))


def tensor_sin(t: Operand) -> Column:
    """Gives the sine of angles in radians. Integers give the narrowest float that holds them.

    >>> example = F.expr('tensor_to_string(tensor_sin(tensor(array(0, pi() / 2))))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 1.0]
    """
    return _a.step("tensor_sin", _a.operand(t))


def tensor_cos(t: Operand) -> Column:
    """Gives the cosine of angles in radians. Integers give the narrowest float that holds them.

    >>> example = F.expr('tensor_to_string(tensor_cos(tensor(array(0, pi()))))')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, -1.0]
    """
    return _a.step("tensor_cos", _a.operand(t))


def tensor_tan(t: Operand) -> Column:
    """Gives the tangent of angles in radians. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_tan(T.tensor([0, 1e-09])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 1.0E-9]
    """
    return _a.step("tensor_tan", _a.operand(t))


def tensor_asin(t: Operand) -> Column:
    """Gives the inverse sine, from -pi/2 to pi/2. Integers give the narrowest float that holds
    them.

    >>> example = T.tensor_to_string(T.tensor_asin(T.tensor([0, 1])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 1.5707963267948966]
    """
    return _a.step("tensor_asin", _a.operand(t))


def tensor_acos(t: Operand) -> Column:
    """Gives the inverse cosine, from 0 to pi. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_acos(T.tensor([1, -1])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 3.141592653589793]
    """
    return _a.step("tensor_acos", _a.operand(t))


def tensor_atan(t: Operand) -> Column:
    """Gives the inverse tangent, from -pi/2 to pi/2. Integers give the narrowest float that
    holds them.

    >>> example = T.tensor_to_string(T.tensor_atan(T.tensor([0, 1])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 0.7853981633974483]
    """
    return _a.step("tensor_atan", _a.operand(t))


def tensor_sinh(t: Operand) -> Column:
    """Gives the hyperbolic sine. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_sinh(T.tensor([0, -1000])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, -Infinity]
    """
    return _a.step("tensor_sinh", _a.operand(t))


def tensor_cosh(t: Operand) -> Column:
    """Gives the hyperbolic cosine. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_cosh(T.tensor([0, -1000])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, Infinity]
    """
    return _a.step("tensor_cosh", _a.operand(t))


def tensor_tanh(t: Operand) -> Column:
    """Gives the hyperbolic tangent. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_tanh(T.tensor([0, 100])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 1.0]
    """
    return _a.step("tensor_tanh", _a.operand(t))


def tensor_erf(t: Operand) -> Column:
    """Gives the error function. Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_erf(T.tensor([0, -10])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, -1.0]
    """
    return _a.step("tensor_erf", _a.operand(t))


def tensor_sigmoid(t: Operand) -> Column:
    """Gives 1 / (1 + exp(-t)). Integers give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_sigmoid(T.tensor([0, 100])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.5, 1.0]
    """
    return _a.step("tensor_sigmoid", _a.operand(t))


def tensor_round(t: Operand) -> Column:
    """Rounds to whole numbers, and halves to even ones.

    >>> example = T.tensor_to_string(T.tensor_round(T.tensor([1.5, 2.5])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [2.0, 2.0]
    """
    return _a.step("tensor_round", _a.operand(t))


def tensor_floor(t: Operand) -> Column:
    """Rounds down. Integers stay as they are.

    >>> example = T.tensor_to_string(T.tensor_floor(T.tensor([1.5, -1.5])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, -2.0]
    """
    return _a.step("tensor_floor", _a.operand(t))


def tensor_ceil(t: Operand) -> Column:
    """Rounds up. Integers stay as they are.

    >>> example = T.tensor_to_string(T.tensor_ceil(T.tensor([1.5, -1.5])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [2.0, -1.0]
    """
    return _a.step("tensor_ceil", _a.operand(t))


def tensor_trunc(t: Operand) -> Column:
    """Rounds towards zero. Integers stay as they are.

    >>> example = T.tensor_to_string(T.tensor_trunc(T.tensor([1.5, -1.5])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, -1.0]
    """
    return _a.step("tensor_trunc", _a.operand(t))


def tensor_sign(t: Operand) -> Column:
    """Gives -1, 0 or 1 by each element's sign. NaN stays NaN.

    >>> example = T.tensor_to_string(T.tensor_sign(T.tensor([-2, 0, 3])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [-1, 0, 1]
    """
    return _a.step("tensor_sign", _a.operand(t))


def tensor_isnan(t: Operand) -> Column:
    """Tells which elements are NaN.

    >>> example = T.tensor_to_string(T.tensor_isnan(T.tensor([1.0, float('nan')])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[2] [false, true]
    """
    return _a.step("tensor_isnan", _a.operand(t))


def tensor_isinf(t: Operand) -> Column:
    """Tells which elements are infinite.

    >>> example = T.tensor_to_string(T.tensor_isinf(T.tensor([1.0, float('-inf')])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[2] [false, true]
    """
    return _a.step("tensor_isinf", _a.operand(t))


def tensor_isfinite(t: Operand) -> Column:
    """Tells which elements are neither NaN nor infinite.

    >>> example = T.tensor_to_string(T.tensor_isfinite(T.tensor([1.0, float('nan')])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[2] [true, false]
    """
    return _a.step("tensor_isfinite", _a.operand(t))


def tensor_nan_to_num(t: Operand, nan: Value = 0) -> Column:
    """Replaces NaN with nan, and each infinity with the dtype's nearest finite number.

    >>> example = T.tensor_to_string(T.tensor_nan_to_num(T.tensor([1.0, float('nan')]), -1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [1.0, -1.0]
    """
    return _a.step("tensor_nan_to_num", _a.operand(t), _a.optional(_a.value, nan, 0))


def tensor_mod(a: Operand, b: Operand) -> Column:
    """Gives the remainder of tensor_floor_div, which has the sign of b. An integer divided by 0
    leaves 0. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_mod(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [1, 0, 1]
    """
    return _a.step("tensor_mod", _a.operand(a), _a.operand(b))


def tensor_floor_div(a: Operand, b: Operand) -> Column:
    """Divides a by b and rounds down. An integer divided by 0 gives 0. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_floor_div(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [0, 1, 1]
    """
    return _a.step("tensor_floor_div", _a.operand(a), _a.operand(b))


def tensor_atan2(a: Operand, b: Operand) -> Column:
    """Gives the angle of the point at y = a and x = b, from -pi to pi. They broadcast. Integers
    give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_atan2([0, 1], 0))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.0, 1.5707963267948966]
    """
    return _a.step("tensor_atan2", _a.operand(a), _a.operand(b))


def tensor_hypot(a: Operand, b: Operand) -> Column:
    """Gives sqrt(a * a + b * b), even where a square would overflow. They broadcast. Integers
    give the narrowest float that holds them.

    >>> example = T.tensor_to_string(T.tensor_hypot([0, 3], 4))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [4.0, 5.0]
    """
    return _a.step("tensor_hypot", _a.operand(a), _a.operand(b))


def tensor_pow(a: Operand, b: Operand) -> Column:
    """Raises a to the power b. An integer to a negative integer power is an error. They
    broadcast.

    >>> example = T.tensor_to_string(T.tensor_pow(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [1, 4, 9]
    """
    return _a.step("tensor_pow", _a.operand(a), _a.operand(b))


def tensor_minimum(a: Operand, b: Operand) -> Column:
    """Gives the lesser of a and b, or NaN if either is. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_minimum(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [1, 2, 2]
    """
    return _a.step("tensor_minimum", _a.operand(a), _a.operand(b))


def tensor_maximum(a: Operand, b: Operand) -> Column:
    """Gives the greater of a and b, or NaN if either is. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_maximum(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [2, 2, 3]
    """
    return _a.step("tensor_maximum", _a.operand(a), _a.operand(b))


def tensor_eq(a: Operand, b: Operand) -> Column:
    """Tells where a = b. Integers of any dtypes compare exactly. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_eq(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [false, true, false]
    """
    return _a.step("tensor_eq", _a.operand(a), _a.operand(b))


def tensor_ne(a: Operand, b: Operand) -> Column:
    """Tells where a != b. Integers of any dtypes compare exactly. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_ne(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [true, false, true]
    """
    return _a.step("tensor_ne", _a.operand(a), _a.operand(b))


def tensor_lt(a: Operand, b: Operand) -> Column:
    """Tells where a < b. Integers of any dtypes compare exactly. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_lt(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [true, false, false]
    """
    return _a.step("tensor_lt", _a.operand(a), _a.operand(b))


def tensor_le(a: Operand, b: Operand) -> Column:
    """Tells where a <= b. Integers of any dtypes compare exactly. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_le(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [true, true, false]
    """
    return _a.step("tensor_le", _a.operand(a), _a.operand(b))


def tensor_gt(a: Operand, b: Operand) -> Column:
    """Tells where a > b. Integers of any dtypes compare exactly. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_gt(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [false, false, true]
    """
    return _a.step("tensor_gt", _a.operand(a), _a.operand(b))


def tensor_ge(a: Operand, b: Operand) -> Column:
    """Tells where a >= b. Integers of any dtypes compare exactly. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_ge(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [false, true, true]
    """
    return _a.step("tensor_ge", _a.operand(a), _a.operand(b))


def tensor_bitwise_and(a: Operand, b: Operand) -> Column:
    """Gives the bits that integers share; for bool, logical and. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_bitwise_and(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [0, 2, 2]
    """
    return _a.step("tensor_bitwise_and", _a.operand(a), _a.operand(b))


def tensor_bitwise_or(a: Operand, b: Operand) -> Column:
    """Gives the bits that either integer has; for bool, logical or. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_bitwise_or(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [3, 2, 3]
    """
    return _a.step("tensor_bitwise_or", _a.operand(a), _a.operand(b))


def tensor_bitwise_xor(a: Operand, b: Operand) -> Column:
    """Gives the bits in which integers differ; for bool, exclusive or. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_bitwise_xor(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [3, 0, 1]
    """
    return _a.step("tensor_bitwise_xor", _a.operand(a), _a.operand(b))


def tensor_bitwise_not(t: Operand) -> Column:
    """Inverts every bit of integers; for bool, logical not.

    >>> example = T.tensor_to_string(T.tensor_bitwise_not(T.tensor([0, 5])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [-1, -6]
    """
    return _a.step("tensor_bitwise_not", _a.operand(t))


def tensor_bitwise_count(t: Operand) -> Column:
    """Counts the set bits in each integer's absolute value.

    >>> example = T.tensor_to_string(T.tensor_bitwise_count(T.tensor([7, -4])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[2] [3, 1]
    """
    return _a.step("tensor_bitwise_count", _a.operand(t))


def tensor_left_shift(a: Operand, b: Operand) -> Column:
    """Shifts the integers a left by b bits. A count that is negative, or the dtype's width or
    more, shifts every bit out. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_left_shift(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [4, 8, 12]
    """
    return _a.step("tensor_left_shift", _a.operand(a), _a.operand(b))


def tensor_right_shift(a: Operand, b: Operand) -> Column:
    """Shifts the integers a right by b bits, keeping the sign. A count that is negative, or the
    dtype's width or more, shifts every bit out. They broadcast.

    >>> example = T.tensor_to_string(T.tensor_right_shift(T.tensor([1, 2, 3]), 2))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [0, 0, 0]
    """
    return _a.step("tensor_right_shift", _a.operand(a), _a.operand(b))


def tensor_isin(a: Operand, b: Operand) -> Column:
    """Tells for each element of a whether b, of any shape, has an equal one. NaN equals nothing.

    >>> example = T.tensor_to_string(T.tensor_isin(T.tensor([1, 2, 3]), [3, 1]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    bool[3] [true, false, true]
    """
    return _a.step("tensor_isin", _a.operand(a), _a.operand(b))


def tensor_where(c: Operand, a: Operand, b: Operand) -> Column:
    """Gives a where c is not zero, and b elsewhere. All three broadcast.

    >>> example = T.tensor_to_string(T.tensor_where(T.tensor([True, False]), T.tensor([1, 2]), 0))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [1, 0]
    """
    return _a.step("tensor_where", _a.operand(c), _a.operand(a), _a.operand(b))


def tensor_clip(t: Operand, low: Operand = None, high: Operand = None) -> Column:
    """Limits the elements to the range from low to high, which broadcast; either may be left
    out. NaN stays NaN.

    >>> example = T.tensor_to_string(T.tensor_clip(T.tensor([-5, 3, 20]), 0, 10))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [0, 3, 10]
    """
    return _a.step(
        "tensor_clip",
        _a.operand(t),
        _a.optional(_a.operand, low, None),
        _a.optional(_a.operand, high, None),
    )


@_overload
def tensor_take(t: Operand, indices: Operand, axis: Value = 0) -> Column: ...
@_overload
def tensor_take(t: Operand, indices: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_take(t: Operand, indices: Operand, axis: Value = 0) -> Column:
    """Picks entries of one axis, whose place the shape of indices takes. Negative indices count
    from the end, and one out of range is an error. A bool counts as the index 0 or 1, not as
    a mask.

    >>> example = T.tensor_to_string(T.tensor_take(T.tensor([10, 20, 30]), [2, 0, -1]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [30, 10, 30]
    """
    return _a.step(
        "tensor_take", _a.operand(t), _a.operand(indices), _a.optional(_a.value, axis, 0)
    )


@_overload
def tensor_take_along_axis(t: Operand, indices: Operand, axis: Value) -> Column: ...
@_overload
def tensor_take_along_axis(t: Operand, indices: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_take_along_axis(t: Operand, indices: Operand, axis: Value) -> Column:
    """Picks elements along an axis by indices of the same rank, such as those of tensor_argsort.
    The other axes broadcast. Negative indices count from the end, and one out of range is an
    error.

    >>> example = T.tensor_to_string(T.tensor_take_along_axis(T.tensor([[1, 2], [3, 4]]), [[1], [0]], 1))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2, 1] [[2], [3]]
    """
    return _a.step("tensor_take_along_axis", _a.operand(t), _a.operand(indices), _a.value(axis))


@_overload
def tensor_diff(t: Operand, n: Value = 1, axis: Value = -1) -> Column: ...
@_overload
def tensor_diff(t: Operand, n: Value = 1, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_diff(t: Operand, n: Value = 1, axis: Value = -1) -> Column:
    """Subtracts each element from the next along an axis, n times over; n is at most 64. The
    dtype stays, so integers wrap, and bools tell whether they differ.

    >>> example = T.tensor_to_string(T.tensor_diff(T.tensor([1, 4, 9, 16])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [3, 5, 7]
    """
    return _a.step(
        "tensor_diff", _a.operand(t), _a.optional(_a.value, n, 1), _a.optional(_a.value, axis, -1)
    )


@_overload
def tensor_gradient(t: Operand, axis: Value) -> Column: ...
@_overload
def tensor_gradient(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_gradient(t: Operand, axis: Value) -> Column:
    """Gives the slope along an axis, in the dtype of tensor_mean: central differences, and one-
    sided ones at the ends. The axis needs two elements or more.

    >>> example = T.tensor_to_string(T.tensor_gradient(T.tensor([1, 4, 9, 16]), 0))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[4] [3.0, 4.0, 6.0, 7.0]
    """
    return _a.step("tensor_gradient", _a.operand(t), _a.value(axis))


@_overload
def tensor_cumsum(t: Operand, axis: Value) -> Column: ...
@_overload
def tensor_cumsum(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_cumsum(t: Operand, axis: Value) -> Column:
    """Gives the running sum along an axis, in the dtype of tensor_sum.

    >>> example = T.tensor_to_string(T.tensor_cumsum(T.tensor([1, 2, 3]), 0))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[3] [1, 3, 6]
    """
    return _a.step("tensor_cumsum", _a.operand(t), _a.value(axis))


@_overload
def tensor_quantile(
    t: Operand, q: Operand, axes: Value = None, skip_nan: Value = False
) -> Column: ...
@_overload
def tensor_quantile(t: Operand, q: Operand, *, axis: Value, skip_nan: Value = False) -> Column: ...
@_a.alias("axes", "axis")
def tensor_quantile(t: Operand, q: Operand, axes: Value = None, skip_nan: Value = False) -> Column:
    """Gives quantiles by linear interpolation, in the dtype of tensor_mean. q is a number or an
    array, whose axes come first in the result.

    >>> example = T.tensor_to_string(T.tensor_quantile(T.tensor([4, 1, 3, 2]), [0.5, 1.0]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [2.5, 4.0]
    """
    return _a.step(
        "tensor_quantile",
        _a.operand(t),
        _a.operand(q),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_bincount(t: Operand, length: Value, weights: Operand = None) -> Column:
    """Counts each of the integers 0 to length - 1 among all elements, and ignores the others.
    With weights, which has the shape of t, it gives the float64 sum of each integer's weights
    instead.

    >>> example = T.tensor_to_string(T.tensor_bincount(T.tensor([2, 0, 2, 7]), 3))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[3] [1, 0, 2]
    """
    return _a.step(
        "tensor_bincount", _a.operand(t), _a.value(length), _a.optional(_a.operand, weights, None)
    )


@_overload
def tensor_topk(t: Operand, k: Value, axis: Value = -1, largest: Value = True) -> Column: ...
@_overload
def tensor_topk(t: Operand, k: Value, *, axes: Value, largest: Value = True) -> Column: ...
@_a.alias("axis", "axes")
def tensor_topk(t: Operand, k: Value, axis: Value = -1, largest: Value = True) -> Column:
    """Gives a struct of two tensors: the k largest or smallest values along an axis, in order,
    and their int64 indices. The first of equals comes first, NaN is the largest, and a
    shorter axis gives all it has.

    >>> example = T.tensor_to_string(T.tensor_topk(T.tensor([5, 9, 1, 9]), 3).indices)
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[3] [1, 3, 0]
    """
    return _a.call(
        "tensor_topk",
        _a.operand(t),
        _a.value(k),
        _a.optional(_a.value, axis, -1),
        _a.optional(_a.value, largest, True),
    )


@_overload
def tensor_sort(t: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_sort(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_sort(t: Operand, axis: Value = -1) -> Column:
    """Sorts along an axis, from the least element. Equal elements keep their order, and NaN goes
    last.

    >>> example = T.tensor_to_string(T.tensor_sort(T.tensor([3, 1, 2])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[3] [1, 2, 3]
    """
    return _a.step("tensor_sort", _a.operand(t), _a.optional(_a.value, axis, -1))


@_overload
def tensor_argsort(t: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_argsort(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_argsort(t: Operand, axis: Value = -1) -> Column:
    """Gives the int64 indices that put an axis in the order of tensor_sort.

    >>> example = T.tensor_to_string(T.tensor_argsort(T.tensor([3, 1, 2])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[3] [1, 2, 0]
    """
    return _a.step("tensor_argsort", _a.operand(t), _a.optional(_a.value, axis, -1))


def tensor_searchsorted(sorted: Operand, values: Operand, side: Text = "left") -> Column:
    """Gives the int64 index at which each of values would be inserted into a vector that is in
    the order of tensor_sort: before its equals, or after them if side is 'right'. As in
    NumPy, the order is not checked, and a plain number is not rounded to the other side's
    dtype.

    >>> example = T.tensor_to_string(T.tensor_searchsorted([10, 20, 30], T.tensor([5, 20, 25])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[3] [0, 1, 2]
    """
    return _a.step(
        "tensor_searchsorted",
        _a.operand(sorted),
        _a.operand(values),
        _a.optional(_a.text, side, "left"),
    )


@_overload
def tensor_softmax(t: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_softmax(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_softmax(t: Operand, axis: Value = -1) -> Column:
    """Gives exp(t) over its sum along an axis, without overflow, in the dtype of tensor_mean.

    >>> example = T.tensor_to_string(T.tensor_softmax(T.tensor([1000, 1000])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.5, 0.5]
    """
    return _a.step("tensor_softmax", _a.operand(t), _a.optional(_a.value, axis, -1))


@_overload
def tensor_l2_normalize(t: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_l2_normalize(t: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_l2_normalize(t: Operand, axis: Value = -1) -> Column:
    """Scales each vector along an axis to length 1, in the dtype of tensor_mean. A zero vector
    stays zero.

    >>> example = T.tensor_to_string(T.tensor_l2_normalize(T.tensor([3, 4])))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float64[2] [0.6, 0.8]
    """
    return _a.step("tensor_l2_normalize", _a.operand(t), _a.optional(_a.value, axis, -1))


def tensor_matmul(a: Operand, b: Operand) -> Column:
    """Multiplies matrices, vectors or stacks of matrices, as numpy.matmul does. With a constant
    matrix on either side, a whole batch is one product.

    >>> example = T.tensor_to_string(T.tensor_matmul(T.tensor([1, 2]), [[1, 10], [2, 20]]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int32[2] [5, 50]
    """
    return _a.step("tensor_matmul", _a.operand(a), _a.operand(b))


@_overload
def tensor_cosine_similarity(a: Operand, b: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_cosine_similarity(a: Operand, b: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_cosine_similarity(a: Operand, b: Operand, axis: Value = -1) -> Column:
    """Gives the cosine of the angle between vectors along an axis, or 0 if one is zero. They
    broadcast. Against many constant vectors, tensor_matmul of normalised ones is much faster.

    >>> example = T.tensor_item(T.tensor_cosine_similarity(T.tensor([3, 4]), [1, 0]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    0.6
    """
    return _a.step(
        "tensor_cosine_similarity", _a.operand(a), _a.operand(b), _a.optional(_a.value, axis, -1)
    )


@_overload
def tensor_l2_distance(a: Operand, b: Operand, axis: Value = -1) -> Column: ...
@_overload
def tensor_l2_distance(a: Operand, b: Operand, *, axes: Value) -> Column: ...
@_a.alias("axis", "axes")
def tensor_l2_distance(a: Operand, b: Operand, axis: Value = -1) -> Column:
    """Gives the Euclidean distance between vectors along an axis. They broadcast. Integers give
    float64, and never wrap.

    >>> example = T.tensor_item(T.tensor_l2_distance(T.tensor([1, 1]), [4, 5]))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    5.0
    """
    return _a.step(
        "tensor_l2_distance", _a.operand(a), _a.operand(b), _a.optional(_a.value, axis, -1)
    )


def tensor_decode_image(data: Value, mode: Text = "RGB") -> Column:
    """Decodes a PNG, JPEG, TIFF, WebP, GIF, BMP or Netpbm image to height, width and bands,
    turned upright by its EXIF orientation. The modes 'RGB', 'L' and 'RGBA' give uint8 as
    Pillow does, but 9 to 16 bits keep their highest 8; 'unchanged' keeps the depth, the bands
    and palette indices. data may also be Hugging Face's struct of bytes and path.

    >>> example = T.tensor_to_string(T.tensor_decode_image(T.tensor_encode_image(T.tensor([[7, 9]], 'uint8'))))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    uint8[1, 2, 3] [[[7, 7, 7], [9, 9, 9]]]
    """
    return _a.call("tensor_decode_image", _a.value(data), _a.optional(_a.text, mode, "RGB"))


def tensor_encode_image(t: Operand, format: Text = "png", quality: Value = 75) -> Column:
    """Encodes a tensor of height, width and optionally bands as an image file. 'png' holds 1 to
    4 bands of uint8 or uint16; 'jpeg' and 'bmp' hold 1 or 3 bands of uint8; 'tiff' holds any
    number of bands, of integers up to 32 bits or of float32. quality, from 1 to 100, is that
    of a JPEG, as in Pillow; the other formats lose nothing.

    >>> example = F.expr("hex(substring(tensor_encode_image(tensor(array(array(7, 9)), 'uint8'), 'jpeg'), 1, 3))")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    FFD8FF
    """
    return _a.call(
        "tensor_encode_image",
        _a.operand(t),
        _a.optional(_a.text, format, "png"),
        _a.optional(_a.value, quality, 75),
    )


def tensor_decode_npy(data: Value) -> Column:
    """Reads the bytes of a .npy file, as numpy.load does. It never unpickles.

    >>> example = T.tensor_to_string(T.tensor_decode_npy(T.tensor_encode_npy(T.tensor([1, 2], 'int16'))))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int16[2] [1, 2]
    """
    return _a.call("tensor_decode_npy", _a.value(data))


def tensor_encode_npy(t: Operand) -> Column:
    """Gives the bytes of a .npy file, as numpy.save does.

    >>> example = F.expr("length(tensor_encode_npy(tensor(array(1, 2), 'int16')))")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    132
    """
    return _a.call("tensor_encode_npy", _a.operand(t))


def tensor_predict(model: Model, input: Operands, output: Text = None) -> Column:
    """Runs an ONNX model with ONNX Runtime. model is a constant: a path on any Hadoop file
    system, or the file's bytes. input is one row's tensor, without the batch axis, or a
    struct of tensors named as the model's inputs. Gives the row's first output, or the one
    named. Floats are cast to the model's float dtype, and integers to its integer dtype. The
    example's model negates its input.

    >>> example = F.expr("tensor_to_string(tensor_predict(X'08083a230a0b0a017812017922034e65675a090a017812040a02080162090a017912040a0208014202100d', array(1.5, -2.0)))")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    float32[2] [-1.5, 2.0]
    """
    return _a.call(
        "tensor_predict",
        _a.model(model),
        _a.named_operands(input),
        _a.optional(_a.text, output, None),
    )


def tensor_random_uniform(key: Value, seed: Value = 0) -> Column:
    """Draws a DOUBLE from 0 up to, but not including, 1. The draw depends only on key and seed,
    so it suits a random brightness or a split of the rows that must not change.

    >>> example = F.expr("round(tensor_random_uniform('cat.jpg', seed => 1), 4)")
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    0.3267
    """
    return _a.call("tensor_random_uniform", _a.value(key), _a.optional(_a.value, seed, 0))


def try_tensor(expression: Operand) -> Column:
    """Gives the value of an expression of any type, or NULL for a row in which one of the tensor
    functions written inside it fails, such as on a corrupt image. Other errors still fail the
    query, as do arguments of the wrong type and literal settings that suit no row, such as a
    misspelt mode. It must hold a tensor function: it does not reach into a column or an
    aggregate. For an aggregate's rows, put it inside the aggregate.

    >>> example = F.expr('try_tensor(tensor_reshape(tensor(array(1, 2, 3)), array(2, 2))) IS NULL')
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    true
    """
    return _a.call("try_tensor", _a.operand(expression))


def tensor_let(name: Text, t: Operand, expression: Operand) -> Column:
    """Gives the value of an expression of any type, in which tensor_ref(name) stands for the
    tensor t. Use it where each step of a chain reads the step before it twice: written out,
    such a chain doubles in length with each step, and Spark is slow to plan it. The Python
    and Java functions do this by themselves.

    >>> example = T.tensor_let('x', T.tensor_add([1, 2], 1), T.tensor_to_string(T.tensor_mul(T.tensor_ref('x'), T.tensor_ref('x'))))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    int64[2] [4, 9]
    """
    return _a.call("tensor_let", _a.text(name), _a.operand(t), _a.operand(expression))


def tensor_ref(name: Text) -> Column:
    """Gives the tensor that the nearest tensor_let around it has given this name.

    >>> example = T.tensor_let('x', 7, T.tensor_item(T.tensor_ref('x')))
    >>> print(spark.range(1).select(example.cast('string')).first()[0])
    7.0
    """
    return _a.call("tensor_ref", _a.text(name))
