# Generated. Change the declarations, then run: python spark-ext/python/generate_functions.py
"""The tensor functions as columns, with the names and parameters that they have in SQL.

Any argument but `type` and `ndim` may be a `Column`. A string names a column, except where the
parameter is text, such as `dtype` or `mode`. Python numbers and lists are weak, so float32 stays
float32; NumPy arrays and scalars bring their own dtype.
"""

from pyspark.sql import Column

from sparktensor import _arguments as _a
from sparktensor._arguments import Operand, Text, Value


def tensor(values: Operand, dtype: Text = None) -> Column:
    """Builds a tensor from a number or nested arrays. Without dtype, the SQL type gives it, and
    a decimal gives float64. With dtype, an array column is converted as by tensor_cast.
    Decimals of scale 0 keep every digit or are an error: give them a literal integer dtype
    that holds them.
    """
    return _a.call("tensor", _a.operand(values), _a.optional(_a.text, dtype, None))


def tensor_from_bytes(data: Value, dtype: Text, shape: Value, order: Text = "C") -> Column:
    """Reads little-endian bytes as a tensor: row-major, or column-major with order 'F'."""
    return _a.call(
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
    return _a.call(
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
    return _a.call(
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
    return _a.call(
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
    return _a.call(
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
    return _a.call(
        "tensor_prod",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
        _a.optional(_a.value, skip_nan, False),
    )


def tensor_any(t: Operand, axes: Value = None, keepdims: Value = False) -> Column:
    """Tells whether any element is not zero."""
    return _a.call(
        "tensor_any",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_all(t: Operand, axes: Value = None, keepdims: Value = False) -> Column:
    """Tells whether no element is zero."""
    return _a.call(
        "tensor_all",
        _a.operand(t),
        _a.optional(_a.value, axes, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_l1_norm(
    t: Operand, axes: Value = None, keepdims: Value = False, skip_nan: Value = False
) -> Column:
    """Adds the absolute values, in the dtype of tensor_mean."""
    return _a.call(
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
    return _a.call(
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
    return _a.call(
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
    return _a.call(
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
    return _a.call(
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
    return _a.call(
        "tensor_argmin",
        _a.operand(t),
        _a.optional(_a.value, axis, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_argmax(t: Operand, axis: Value = None, keepdims: Value = False) -> Column:
    """Gives the int64 position of the greatest element along axis, or among all elements: the
    first of equals, or the first NaN.
    """
    return _a.call(
        "tensor_argmax",
        _a.operand(t),
        _a.optional(_a.value, axis, None),
        _a.optional(_a.value, keepdims, False),
    )


def tensor_pad(
    t: Operand, widths: Value, mode: Text = "constant", value: Value = 0, axes: Value = None
) -> Column:
    """Pads as numpy.pad does, in mode 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'.
    widths is one integer for every axis, or (before, after) pairs for the leading axes or for
    axes: one pair pads one axis.
    """
    return _a.call(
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
    return _a.call(
        "tensor_pad_to",
        _a.operand(t),
        _a.value(shape),
        _a.optional(_a.value, value, 0),
        _a.optional(_a.text, longer, "error"),
    )


def tensor_pad_to_multiple(t: Operand, axis: Value, multiple: Value, value: Value = 0) -> Column:
    """Pads one axis at its end until its length is a multiple of multiple."""
    return _a.call(
        "tensor_pad_to_multiple",
        _a.operand(t),
        _a.value(axis),
        _a.value(multiple),
        _a.optional(_a.value, value, 0),
    )


def tensor_flip(t: Operand, axes: Value = None) -> Column:
    """Reverses the order of elements along the given axes."""
    return _a.call("tensor_flip", _a.operand(t), _a.optional(_a.value, axes, None))


def tensor_random_flip(t: Operand, axis: Value, p: Value, key: Value, seed: Value = 0) -> Column:
    """Reverses one axis with probability p. The draw depends only on key, seed and axis. Left
    and right is axis 1 of an HWC image, and -1 of a CHW one.
    """
    return _a.call(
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
    return _a.call(
        "tensor_center_crop", _a.operand(t), _a.value(shape), _a.optional(_a.value, axes, None)
    )


def tensor_random_crop(
    t: Operand, shape: Value, key: Value, seed: Value = 0, axes: Value = None
) -> Column:
    """Crops as tensor_center_crop does, from a random start on each axis. The draws depend only
    on key, seed and the axes as written, so an image and its mask get the same crop.
    """
    return _a.call(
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
    return _a.call(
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
    return _a.call("tensor_transpose", _a.operand(t), _a.optional(_a.value, axes, None))


def tensor_reshape(t: Operand, shape: Value) -> Column:
    """Gives the same elements another shape. One length may be -1."""
    return _a.call("tensor_reshape", _a.operand(t), _a.value(shape))


def tensor_as_strided(t: Operand, shape: Value, strides: Value, offset: Value = 0) -> Column:
    """Copies a strided view of the row-major elements. Strides and offset count elements, and
    strides may be negative. A view that leaves the tensor is an error.
    """
    return _a.call(
        "tensor_as_strided",
        _a.operand(t),
        _a.value(shape),
        _a.value(strides),
        _a.optional(_a.value, offset, 0),
    )


def tensor_cast(t: Operand, dtype: Text) -> Column:
    """Converts the elements. Integers wrap; a float cast to an integer saturates, and NaN gives
    0.
    """
    return _a.call("tensor_cast", _a.operand(t), _a.text(dtype))


def tensor_add(a: Operand, b: Operand) -> Column:
    """Adds, with broadcasting."""
    return _a.call("tensor_add", _a.operand(a), _a.operand(b))


def tensor_sub(a: Operand, b: Operand) -> Column:
    """Subtracts, with broadcasting."""
    return _a.call("tensor_sub", _a.operand(a), _a.operand(b))


def tensor_mul(a: Operand, b: Operand) -> Column:
    """Multiplies, with broadcasting."""
    return _a.call("tensor_mul", _a.operand(a), _a.operand(b))


def tensor_div(a: Operand, b: Operand) -> Column:
    """Divides, with broadcasting. Integers give float64."""
    return _a.call("tensor_div", _a.operand(a), _a.operand(b))


def tensor_normalize(t: Operand, mean: Operand, std: Operand, axis: Value = -1) -> Column:
    """Gives (t - mean) / std, where each is a number or has a value for each entry of axis; one
    of higher rank broadcasts. Floats keep their dtype, and integers give float32.
    """
    return _a.call(
        "tensor_normalize",
        _a.operand(t),
        _a.operand(mean),
        _a.operand(std),
        _a.optional(_a.value, axis, -1),
    )


def tensor_decode_image(data: Value, mode: Text = "RGB") -> Column:
    """Decodes a PNG, JPEG, TIFF, WebP or BMP image to height, width and bands, turned upright by
    its EXIF orientation. The modes 'RGB', 'L' and 'RGBA' give uint8 as Pillow does, but 16
    bits become 8 by their high byte; 'unchanged' keeps the depth, the bands and palette
    indices.
    """
    return _a.call("tensor_decode_image", _a.value(data), _a.optional(_a.text, mode, "RGB"))


def tensor_encode_image(t: Operand, format: Text = "png") -> Column:
    """Encodes a tensor of height, width and optionally bands as an image file. 'png' holds 1 to
    4 bands of uint8 or uint16; 'jpeg' and 'bmp' hold 1 or 3 bands of uint8; 'tiff' holds any
    number of bands, of integers up to 32 bits or of float32.
    """
    return _a.call("tensor_encode_image", _a.operand(t), _a.optional(_a.text, format, "png"))


def tensor_decode_npy(data: Value) -> Column:
    """Reads the bytes of a .npy file, as numpy.load does. It never unpickles."""
    return _a.call("tensor_decode_npy", _a.value(data))


def tensor_encode_npy(t: Operand) -> Column:
    """Gives the bytes of a .npy file, as numpy.save does."""
    return _a.call("tensor_encode_npy", _a.operand(t))
