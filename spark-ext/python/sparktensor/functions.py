# Generated. Change the declarations, then run: python spark-ext/python/generate_functions.py
"""The tensor functions as columns, with the names and parameters that they have in SQL.

Any argument but `type` and `ndim` may be a `Column`. A string names a column, except where the
parameter is text, such as `dtype` or `mode`. Python numbers and lists are weak, so float32 stays
float32; NumPy arrays and scalars bring their own dtype.
"""

from pyspark.sql import Column

from sparktensor import _arguments as _a
from sparktensor._arguments import Model, Operand, Operands, Text, Value


def tensor(values: Operand, dtype: Text = None) -> Column:
    """Builds a tensor from a number or nested arrays. Without dtype, the SQL type gives it, and
    a decimal gives float64. With dtype, an array column is converted as by tensor_cast.
    Decimals of scale 0 keep every digit or are an error: give them a literal integer dtype
    that holds them.
    """
    return _a.step("tensor", _a.operand(values), _a.optional(_a.text, dtype, None))


def tensor_from_bytes(data: Value, dtype: Text, shape: Value, order: Text = "C") -> Column:
    """Reads little-endian bytes as a tensor: row-major, or column-major with order 'F'."""
    return _a.step(
        "tensor_from_bytes",
        _a.value(data),
        _a.text(dtype),
        _a.value(shape),
        _a.optional(_a.text, order, "C"),
    )


def tensor_to_bytes(t: Operand, order: Text = "C") -> Column:
    """Gives the elements as little-endian bytes: row-major, or column-major with order 'F'."""
    return _a.call("tensor_to_bytes", _a.operand(t), _a.optional(_a.text, order, "C"))


def tensor_to_array(t: Operand, type: Text = "double", ndim: Value = 1) -> Column:
    """Gives the elements as a flat SQL array, or nested when ndim is the tensor's rank. They are
    converted as by tensor_cast, but an integer that type cannot hold is an error; type is a
    SQL or NumPy name, such as 'float' or 'float32'.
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
    """
    return _a.call("tensor_item", _a.operand(t), _a.optional(_a.text, type, "double"))


def tensor_to_string(t: Operand) -> Column:
    """Gives the dtype, the shape and a shortened list of the elements, for show()."""
    return _a.call("tensor_to_string", _a.operand(t))


def tensor_sum(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Adds the elements. Integers give int64 or uint64, and wrap."""
    return _a.step(
        "tensor_sum",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_mean(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Averages the elements. Floats keep their dtype; the rest give float64."""
    return _a.step(
        "tensor_mean",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_min(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the least element. An empty axis is an error."""
    return _a.step(
        "tensor_min",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_max(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the greatest element. An empty axis is an error."""
    return _a.step(
        "tensor_max",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_prod(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Multiplies the elements, in the dtype of tensor_sum."""
    return _a.step(
        "tensor_prod",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_any(t: Operand, axes: Value = None, keepdims: Value = False) -> Column:
    """Tells whether any element is not zero."""
    return _a.step(
        "tensor_any",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_all(t: Operand, axes: Value = None, keepdims: Value = False) -> Column:
    """Tells whether no element is zero."""
    return _a.step(
        "tensor_all",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_l1_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Adds the absolute values, in the dtype of tensor_mean."""
    return _a.step(
        "tensor_l1_norm",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_l2_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives the root of the sum of squares, in the dtype of tensor_mean."""
    return _a.step(
        "tensor_l2_norm",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_logsumexp(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Gives log(sum(exp(t))) without overflow, in the dtype of tensor_mean."""
    return _a.step(
        "tensor_logsumexp",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_var(
    t: Operand,
    axes: Value = None,
    keepdims: Value = False,
    ddof: Value = 0,
    skip_nan: Value = False,
) -> Column:
    """Gives the variance, dividing by the count less ddof, in the dtype of tensor_mean."""
    return _a.step(
        "tensor_var",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_std(
    t: Operand,
    axes: Value = None,
    keepdims: Value = False,
    ddof: Value = 0,
    skip_nan: Value = False,
) -> Column:
    """Gives the standard deviation, dividing by the count less ddof, in the dtype of
    tensor_mean.
    """
    return _a.step(
        "tensor_std",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_argmin(t: Operand, axis: Value = None, keepdims: Value = False) -> Column:
    """Gives the int64 position of the least element along axis, or among all elements: the first
    of equals, or the first NaN.
    """
    return _a.step(
        "tensor_argmin",
        _a.operand(t),
        _a.optional(_a.value, axis, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_argmax(t: Operand, axis: Value = None, keepdims: Value = False) -> Column:
    """Gives the int64 position of the greatest element along axis, or among all elements: the
    first of equals, or the first NaN.
    """
    return _a.step(
        "tensor_argmax",
        _a.operand(t),
        _a.optional(_a.value, axis, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_sum_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Adds a group's rows, element by element. Integers give int64 or uint64, and wrap."""
    return _a.call("tensor_sum_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_mean_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Averages a group's rows, element by element. Floats keep their dtype; the rest give
    float64.
    """
    return _a.call("tensor_mean_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_min_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Gives the least of a group's rows, element by element."""
    return _a.call("tensor_min_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_max_agg(t: Operand, skip_nan: Value = False) -> Column:
    """Gives the greatest of a group's rows, element by element."""
    return _a.call("tensor_max_agg", _a.operand(t), _a.optional(_a.value, skip_nan, False))


def tensor_count_agg(t: Operand) -> Column:
    """Counts, as int64, the rows of a group in which each element is not NaN."""
    return _a.call("tensor_count_agg", _a.operand(t))


def tensor_var_agg(t: Operand, ddof: Value = 0, skip_nan: Value = False) -> Column:
    """Gives the variance of a group's rows, element by element, dividing by the count less ddof,
    in the dtype of tensor_mean_agg.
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
    """
    return _a.call(
        "tensor_std_agg",
        _a.operand(t),
        _a.optional(_a.value, ddof, 0),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_stack_agg(t: Operand, order: Value, pad_value: Value = None) -> Column:
    """Stacks a group's rows along a new axis 0, sorted by order. Two rows with equal order are
    an error. Rows of different lengths need pad_value, which fills each axis at its end.
    """
    return _a.call(
        "tensor_stack_agg", _a.operand(t), _a.value(order), _a.optional(_a.value, pad_value, None)
    )


def tensor_pad(
    t: Operand, widths: Value, mode: Text = "constant", value: Value = 0, axes: Value = None
) -> Column:
    """Pads as numpy.pad does, in mode 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'.
    widths is one integer for every axis, or (before, after) pairs for the leading axes or for
    axes: one pair pads one axis.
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
    """
    return _a.step(
        "tensor_pad_to",
        _a.operand(t),
        _a.value(shape),
        _a.optional(_a.value, value, 0),
        _a.optional(_a.text, longer, "error"),
    )


def tensor_pad_to_multiple(t: Operand, axis: Value, multiple: Value, value: Value = 0) -> Column:
    """Pads one axis at its end until its length is a multiple of multiple."""
    return _a.step(
        "tensor_pad_to_multiple",
        _a.operand(t),
        _a.value(axis),
        _a.value(multiple),
        _a.optional(_a.value, value, 0),
    )


def tensor_flip(t: Operand, axes: Value = None) -> Column:
    """Reverses the order of elements along the given axes."""
    return _a.step("tensor_flip", _a.operand(t), _a.optional(_a.value, axes, None))


def tensor_random_flip(t: Operand, axis: Value, p: Value, key: Value, seed: Value = 0) -> Column:
    """Reverses one axis with probability p. The draw depends only on key, seed and axis. Left
    and right is axis 1 of an HWC image, and -1 of a CHW one.
    """
    return _a.step(
        "tensor_random_flip",
        _a.operand(t),
        _a.value(axis),
        _a.value(p),
        _a.value(key),
        _a.optional(_a.value, seed, 0),
    )


def tensor_center_crop(t: Operand, shape: Value, axes: Value = None) -> Column:
    """Crops the leading axes, or axes, to the lengths in shape; -1 keeps an axis. The crop
    starts at floor(margin / 2), where torchvision rounds halves to even. A shorter axis is an
    error.
    """
    return _a.step(
        "tensor_center_crop", _a.operand(t), _a.value(shape), _a.optional(_a.value, axes, None)
    )


def tensor_random_crop(
    t: Operand, shape: Value, key: Value, seed: Value = 0, axes: Value = None
) -> Column:
    """Crops as tensor_center_crop does, from a random start on each axis. The draws depend only
    on key, seed and the axes as written, so an image and its mask get the same crop.
    """
    return _a.step(
        "tensor_random_crop",
        _a.operand(t),
        _a.value(shape),
        _a.value(key),
        _a.optional(_a.value, seed, 0),
        _a.optional(_a.value, axes, None),
    )


def tensor_slice(
    t: Operand, starts: Value, ends: Value, axes: Value = None, steps: Value = None
) -> Column:
    """Takes Python's slice start:end:step of each leading axis, or of each of axes. For an open
    end write a large number, such as 2147483647, or its negative with a negative step.
    """
    return _a.step(
        "tensor_slice",
        _a.operand(t),
        _a.value(starts),
        _a.value(ends),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, steps, None),
    )


def tensor_transpose(t: Operand, axes: Value = None) -> Column:
    """Puts the axes in the given order; by default, in reverse. array(2, 0, 1) turns HWC into
    CHW.
    """
    return _a.step("tensor_transpose", _a.operand(t), _a.optional(_a.value, axes, None))


def tensor_reshape(t: Operand, shape: Value) -> Column:
    """Gives the same elements another shape. One length may be -1."""
    return _a.step("tensor_reshape", _a.operand(t), _a.value(shape))


def tensor_as_strided(t: Operand, shape: Value, strides: Value, offset: Value = 0) -> Column:
    """Copies a strided view of the row-major elements. Strides and offset count elements, and
    strides may be negative. A view that leaves the tensor is an error.
    """
    return _a.step(
        "tensor_as_strided",
        _a.operand(t),
        _a.value(shape),
        _a.value(strides),
        _a.optional(_a.value, offset, 0),
    )


def tensor_squeeze(t: Operand, axes: Value = None) -> Column:
    """Removes the given axes, which must have length 1; by default, all of length 1."""
    return _a.step("tensor_squeeze", _a.operand(t), _a.optional(_a.value, axes, None))


def tensor_unsqueeze(t: Operand, axes: Value) -> Column:
    """Inserts axes of length 1, as numpy.expand_dims does: axes are their places in the result."""
    return _a.step("tensor_unsqueeze", _a.operand(t), _a.value(axes))


def tensor_concat(tensors: Operand, axis: Value = 0) -> Column:
    """Joins an array of tensors along an axis that they all have, as numpy.concatenate does. A
    NULL among them gives NULL. A written array(a, b, ...) of up to 32 tensors fuses with the
    calls around it; any other array is joined on the host.
    """
    return _a.step("tensor_concat", _a.operands(tensors), _a.optional(_a.value, axis, 0))


def tensor_windows(t: Operand, size: Value, step: Value = 1, axes: Value = None) -> Column:
    """Slides a window over the leading axes, or axes, as NumPy's sliding_window_view does, and
    keeps every step-th. size has an entry for each of those axes, so one integer slides one
    axis; step has one for each, or one for all. The window's own axes go last.
    """
    return _a.step(
        "tensor_windows",
        _a.operand(t),
        _a.value(size),
        _a.optional(_a.value, step, 1),
        _a.optional(_a.value, axes, None),
    )


def tensor_unstack(t: Operand, axis: Value = 0) -> Column:
    """Gives the entries along an axis as a SQL array of tensors without that axis, for explode."""
    return _a.call("tensor_unstack", _a.operand(t), _a.optional(_a.value, axis, 0))


def tensor_tiles(t: Operand, shape: Value, step: Value = None, pad_value: Value = None) -> Column:
    """Cuts the leading axes into tiles, as a SQL array of struct(origin, tile) for explode or
    inline; -1 in shape keeps an axis. An origin has an entry for each of shape. Origins go in
    row-major order from 0 by step, which is shape by default, until a tile reaches the end.
    Tiles at the edge are smaller, unless there is a pad_value to fill them with.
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
    """
    return _a.call("tensor_nonzero", _a.operand(t))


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
    """
    return _a.step(
        "tensor_resize",
        _a.operand(t),
        _a.value(size),
        _a.optional(_a.text, method, "bilinear"),
        _a.optional(_a.value, axes, (0, 1)),
        _a.optional(_a.value, antialias, True),
    )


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


def tensor_cast(t: Operand, dtype: Text) -> Column:
    """Converts the elements. Integers wrap; a float cast to an integer saturates, and NaN gives
    0.
    """
    return _a.step("tensor_cast", _a.operand(t), _a.text(dtype))


def tensor_add(a: Operand, b: Operand) -> Column:
    """Adds, with broadcasting."""
    return _a.step("tensor_add", _a.operand(a), _a.operand(b))


def tensor_sub(a: Operand, b: Operand) -> Column:
    """Subtracts, with broadcasting."""
    return _a.step("tensor_sub", _a.operand(a), _a.operand(b))


def tensor_mul(a: Operand, b: Operand) -> Column:
    """Multiplies, with broadcasting."""
    return _a.step("tensor_mul", _a.operand(a), _a.operand(b))


def tensor_div(a: Operand, b: Operand) -> Column:
    """Divides, with broadcasting. Integers give float64."""
    return _a.step("tensor_div", _a.operand(a), _a.operand(b))


def tensor_normalize(t: Operand, mean: Operand, std: Operand, axis: Value = -1) -> Column:
    """Gives (t - mean) / std, where each is a number or has a value for each entry of axis; one
    of higher rank broadcasts. Floats keep their dtype, and integers give float32.
    """
    return _a.step(
        "tensor_normalize",
        _a.operand(t),
        _a.operand(mean),
        _a.operand(std),
        _a.optional(_a.value, axis, -1),
    )


def tensor_abs(t: Operand) -> Column:
    """Gives the absolute value."""
    return _a.step("tensor_abs", _a.operand(t))


def tensor_neg(t: Operand) -> Column:
    """Changes the sign. Unsigned integers wrap."""
    return _a.step("tensor_neg", _a.operand(t))


def tensor_sqrt(t: Operand) -> Column:
    """Gives the square root. Integers give the narrowest float that holds them."""
    return _a.step("tensor_sqrt", _a.operand(t))


def tensor_exp(t: Operand) -> Column:
    """Raises e to each element. Integers give the narrowest float that holds them."""
    return _a.step("tensor_exp", _a.operand(t))


def tensor_log(t: Operand) -> Column:
    """Gives the natural logarithm. Integers give the narrowest float that holds them."""
    return _a.step("tensor_log", _a.operand(t))


def tensor_tanh(t: Operand) -> Column:
    """Gives the hyperbolic tangent. Integers give the narrowest float that holds them."""
    return _a.step("tensor_tanh", _a.operand(t))


def tensor_sigmoid(t: Operand) -> Column:
    """Gives 1 / (1 + exp(-t)). Integers give the narrowest float that holds them."""
    return _a.step("tensor_sigmoid", _a.operand(t))


def tensor_round(t: Operand) -> Column:
    """Rounds to whole numbers, and halves to even ones."""
    return _a.step("tensor_round", _a.operand(t))


def tensor_floor(t: Operand) -> Column:
    """Rounds down."""
    return _a.step("tensor_floor", _a.operand(t))


def tensor_isnan(t: Operand) -> Column:
    """Tells which elements are NaN."""
    return _a.step("tensor_isnan", _a.operand(t))


def tensor_pow(a: Operand, b: Operand) -> Column:
    """Raises a to the power b. An integer to a negative integer power is an error. They
    broadcast.
    """
    return _a.step("tensor_pow", _a.operand(a), _a.operand(b))


def tensor_minimum(a: Operand, b: Operand) -> Column:
    """Gives the lesser of a and b, or NaN if either is. They broadcast."""
    return _a.step("tensor_minimum", _a.operand(a), _a.operand(b))


def tensor_maximum(a: Operand, b: Operand) -> Column:
    """Gives the greater of a and b, or NaN if either is. They broadcast."""
    return _a.step("tensor_maximum", _a.operand(a), _a.operand(b))


def tensor_eq(a: Operand, b: Operand) -> Column:
    """Tells where a = b. Integers of any dtypes compare exactly. They broadcast."""
    return _a.step("tensor_eq", _a.operand(a), _a.operand(b))


def tensor_ne(a: Operand, b: Operand) -> Column:
    """Tells where a != b. Integers of any dtypes compare exactly. They broadcast."""
    return _a.step("tensor_ne", _a.operand(a), _a.operand(b))


def tensor_lt(a: Operand, b: Operand) -> Column:
    """Tells where a < b. Integers of any dtypes compare exactly. They broadcast."""
    return _a.step("tensor_lt", _a.operand(a), _a.operand(b))


def tensor_le(a: Operand, b: Operand) -> Column:
    """Tells where a <= b. Integers of any dtypes compare exactly. They broadcast."""
    return _a.step("tensor_le", _a.operand(a), _a.operand(b))


def tensor_gt(a: Operand, b: Operand) -> Column:
    """Tells where a > b. Integers of any dtypes compare exactly. They broadcast."""
    return _a.step("tensor_gt", _a.operand(a), _a.operand(b))


def tensor_ge(a: Operand, b: Operand) -> Column:
    """Tells where a >= b. Integers of any dtypes compare exactly. They broadcast."""
    return _a.step("tensor_ge", _a.operand(a), _a.operand(b))


def tensor_bitwise_and(a: Operand, b: Operand) -> Column:
    """Gives the bits that integers share; for bool, logical and. They broadcast."""
    return _a.step("tensor_bitwise_and", _a.operand(a), _a.operand(b))


def tensor_bitwise_or(a: Operand, b: Operand) -> Column:
    """Gives the bits that either integer has; for bool, logical or. They broadcast."""
    return _a.step("tensor_bitwise_or", _a.operand(a), _a.operand(b))


def tensor_isin(a: Operand, b: Operand) -> Column:
    """Tells for each element of a whether b, of any shape, has an equal one. NaN equals nothing."""
    return _a.step("tensor_isin", _a.operand(a), _a.operand(b))


def tensor_where(c: Operand, a: Operand, b: Operand) -> Column:
    """Gives a where c is not zero, and b elsewhere. All three broadcast."""
    return _a.step("tensor_where", _a.operand(c), _a.operand(a), _a.operand(b))


def tensor_clip(t: Operand, low: Operand = None, high: Operand = None) -> Column:
    """Limits the elements to the range from low to high, which broadcast; either may be left
    out. NaN stays NaN.
    """
    return _a.step(
        "tensor_clip",
        _a.operand(t),
        _a.optional(_a.operand, low, None),
        _a.optional(_a.operand, high, None),
    )


def tensor_take(t: Operand, indices: Operand, axis: Value = 0) -> Column:
    """Picks entries of one axis, whose place the shape of indices takes. Negative indices count
    from the end, and one out of range is an error. A bool counts as the index 0 or 1, not as
    a mask.
    """
    return _a.step(
        "tensor_take", _a.operand(t), _a.operand(indices), _a.optional(_a.value, axis, 0)
    )


def tensor_cumsum(t: Operand, axis: Value) -> Column:
    """Gives the running sum along an axis, in the dtype of tensor_sum."""
    return _a.step("tensor_cumsum", _a.operand(t), _a.value(axis))


def tensor_quantile(t: Operand, q: Operand, axes: Value = None, skip_nan: Value = False) -> Column:
    """Gives quantiles by linear interpolation, in the dtype of tensor_mean; 0.5 is the median. q
    is a number or an array, whose axes come first in the result.
    """
    return _a.step(
        "tensor_quantile",
        _a.operand(t),
        _a.operand(q),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_bincount(t: Operand, length: Value) -> Column:
    """Counts each of the integers 0 to length - 1 among all elements, and ignores the others."""
    return _a.step("tensor_bincount", _a.operand(t), _a.value(length))


def tensor_topk(t: Operand, k: Value, axis: Value = -1, largest: Value = True) -> Column:
    """Gives a struct of two tensors: the k largest or smallest values along an axis, in order,
    and their int64 indices. The first of equals comes first, NaN is the largest, and a
    shorter axis gives all it has.
    """
    return _a.call(
        "tensor_topk",
        _a.operand(t),
        _a.value(k),
        _a.optional(_a.value, axis, -1),
        _a.optional(_a.value, largest, True),
    )


def tensor_softmax(t: Operand, axis: Value = -1) -> Column:
    """Gives exp(t) over its sum along an axis, without overflow, in the dtype of tensor_mean."""
    return _a.step("tensor_softmax", _a.operand(t), _a.optional(_a.value, axis, -1))


def tensor_l2_normalize(t: Operand, axis: Value = -1) -> Column:
    """Scales each vector along an axis to length 1, in the dtype of tensor_mean. A zero vector
    stays zero.
    """
    return _a.step("tensor_l2_normalize", _a.operand(t), _a.optional(_a.value, axis, -1))


def tensor_matmul(a: Operand, b: Operand) -> Column:
    """Multiplies matrices, vectors or stacks of matrices, as numpy.matmul does. With a constant
    matrix on either side, a whole batch is one product.
    """
    return _a.step("tensor_matmul", _a.operand(a), _a.operand(b))


def tensor_cosine_similarity(a: Operand, b: Operand, axis: Value = -1) -> Column:
    """Gives the cosine of the angle between vectors along an axis, or 0 if one is zero. They
    broadcast. Against many constant vectors, tensor_matmul of normalised ones is much faster.
    """
    return _a.step(
        "tensor_cosine_similarity", _a.operand(a), _a.operand(b), _a.optional(_a.value, axis, -1)
    )


def tensor_l2_distance(a: Operand, b: Operand, axis: Value = -1) -> Column:
    """Gives the Euclidean distance between vectors along an axis. They broadcast. Integers give
    float64, and never wrap.
    """
    return _a.step(
        "tensor_l2_distance", _a.operand(a), _a.operand(b), _a.optional(_a.value, axis, -1)
    )


def tensor_decode_image(data: Value, mode: Text = "RGB") -> Column:
    """Decodes a PNG, JPEG, TIFF, WebP, GIF, BMP or Netpbm image to height, width and bands,
    turned upright by its EXIF orientation. The modes 'RGB', 'L' and 'RGBA' give uint8 as
    Pillow does, but 9 to 16 bits keep their highest 8; 'unchanged' keeps the depth, the bands
    and palette indices. data may also be Hugging Face's struct of bytes and path.
    """
    return _a.call("tensor_decode_image", _a.value(data), _a.optional(_a.text, mode, "RGB"))


def tensor_encode_image(t: Operand, format: Text = "png", quality: Value = 75) -> Column:
    """Encodes a tensor of height, width and optionally bands as an image file. 'png' holds 1 to
    4 bands of uint8 or uint16; 'jpeg' and 'bmp' hold 1 or 3 bands of uint8; 'tiff' holds any
    number of bands, of integers up to 32 bits or of float32. quality, from 1 to 100, is that
    of a JPEG, as in Pillow; the other formats lose nothing.
    """
    return _a.call(
        "tensor_encode_image",
        _a.operand(t),
        _a.optional(_a.text, format, "png"),
        _a.optional(_a.value, quality, 75),
    )


def tensor_decode_npy(data: Value) -> Column:
    """Reads the bytes of a .npy file, as numpy.load does. It never unpickles."""
    return _a.call("tensor_decode_npy", _a.value(data))


def tensor_encode_npy(t: Operand) -> Column:
    """Gives the bytes of a .npy file, as numpy.save does."""
    return _a.call("tensor_encode_npy", _a.operand(t))


def tensor_predict(model: Model, input: Operands, output: Text = None) -> Column:
    """Runs an ONNX model with ONNX Runtime. model is a constant: a path on any Hadoop file
    system, or the file's bytes. input is one row's tensor, without the batch axis, or a
    struct of tensors named as the model's inputs. Gives the row's first output, or the one
    named. Floats are cast to the model's float dtype, and integers to its integer dtype. The
    example's model negates its input.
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
    """
    return _a.call("tensor_random_uniform", _a.value(key), _a.optional(_a.value, seed, 0))


def try_tensor(expression: Operand) -> Column:
    """Gives the value of an expression of any type, or NULL for a row in which one of the tensor
    functions written inside it fails, such as on a corrupt image. Other errors still fail the
    query, as do arguments of the wrong type and literal settings that suit no row, such as a
    misspelt mode. It must hold a tensor function: it does not reach into a column or an
    aggregate. For an aggregate's rows, put it inside the aggregate.
    """
    return _a.call("try_tensor", _a.operand(expression))


def tensor_let(name: Text, t: Operand, expression: Operand) -> Column:
    """Gives the value of an expression of any type, in which tensor_ref(name) stands for the
    tensor t. Use it where each step of a chain reads the step before it twice: written out,
    such a chain doubles in length with each step, and Spark is slow to plan it. The Python
    and Java functions do this by themselves.
    """
    return _a.call("tensor_let", _a.text(name), _a.operand(t), _a.operand(expression))


def tensor_ref(name: Text) -> Column:
    """Gives the tensor that the nearest tensor_let around it has given this name."""
    return _a.call("tensor_ref", _a.text(name))
