"""Writes further.jsonl beside this script: cases in the corpus's format, answered by NumPy and
PyTorch.

Cases that share their SQL run as the rows of one batch. Each expression, dtype and rank costs a
program, so the cases vary sizes and values freely, and those three sparingly. Floats are worked
out in float64 and rounded once.
"""

import base64
import json
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

NAN, INF = np.nan, np.inf
random = np.random.default_rng(4)
cases = []


def encode(array):
    array = np.asarray(array)
    data = base64.b64encode(array.tobytes()).decode()
    return {"dtype": array.dtype.name, "shape": list(array.shape), "data": data}


def case(sql, inputs, expect, rtol=0.0, atol=0.0, source="numpy"):
    """Adds a case over the columns a, b and c; an error if expect is None."""
    shapes = "-".join(f"{each.dtype.name}{list(each.shape)}".replace(" ", "") for each in inputs)
    cases.append(
        {
            "name": f"{len(cases) + 1}/{shapes}",
            "source": source,
            "sql": sql,
            "inputs": dict(zip("abc", map(encode, inputs))),
            "rtol": float(rtol),
            "atol": float(atol),
            **({"error": True} if expect is None else {"expect": encode(expect)}),
        }
    )


def integers(dtype, *shape, low=None, high=None):
    """From low to high, by default over the dtype's whole range."""
    low = np.iinfo(dtype).min if low is None else low
    high = np.iinfo(dtype).max if high is None else high
    return random.integers(low, high, shape, dtype, endpoint=True)


def floats(dtype, *shape, holding=(), share=0.1):
    """Normal values, with a share of them replaced by some of those in holding."""
    values = random.standard_normal(shape)
    if holding:
        values = np.where(random.random(shape) < share, random.choice(holding, shape), values)
    return values.astype(dtype)


def wide(array):
    return array.astype(np.float64)


def roundoff(dtype):
    return float(ml_dtypes.finfo(dtype).eps) / 2


def accumulator(dtype):
    return np.float64 if dtype == np.float64 else np.float32


def mean_dtype(*arrays):
    dtype = np.result_type(*arrays)
    return np.float64 if dtype.kind in "biu" else dtype


def finite_magnitudes(array):
    return np.abs(np.nan_to_num(wide(array), nan=0, posinf=0, neginf=0))


def sql_array(values):
    return "array(" + ", ".join(f"{v}D" if isinstance(v, float) else str(v) for v in values) + ")"


def bitwise():
    mask = random.random((2, 5)) < 0.5
    for name, function in ("and", np.bitwise_and), ("or", np.bitwise_or):
        sql = f"tensor_bitwise_{name}(a, b)"
        for a, b in [
            (mask, mask[::-1]),
            (integers("int8", 3, 1), integers("uint8", 1, 5)),
            (integers("uint64", 2, 3), integers("uint64", 2, 3)),
        ]:
            case(sql, [a, b], function(a, b))
        case(sql, [floats("float32", 3), integers("int32", 3)], None)
        case(sql, [integers("uint64", 3), integers("int64", 3)], None)
    a = integers("int16", 9)
    case("tensor_bitwise_or(tensor_bitwise_and(a, -256), 5)", [a], a & -256 | 5)
    case("tensor_bitwise_and(a, 256)", [integers("uint8", 3)], None)


def comparisons():
    def every(left, right):
        names = "eq", "ne", "lt", "le", "gt", "ge"
        calls = ", ".join(f"tensor_{name}({left}, {right})" for name in names)
        return f"tensor_concat(array({calls}))"

    def answers(a, b):
        return np.concatenate([a == b, a != b, a < b, a <= b, a > b, a >= b])

    def edges(dtype):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([low, low + 1, -1 if low else high // 2 + 1, 0, high // 2, high], dtype)

    for left, right in ("int8", "uint8"), ("uint32", "int32"), ("int64", "uint64"):
        a, b = edges(left)[:, None], edges(right)
        case(every("a", "b"), [a, b], answers(a, b))
    # The first two are equal as float32 but not as float64, in which NumPy compares them.
    a, b = np.int32([[2**24 + 1], [0], [-5]]), np.float32([2**24, -0.0, NAN, -INF])
    case(every("a", "b"), [a, b], answers(a, b))
    for dtype, number in ("uint8", 256), ("uint64", -1), ("int32", -(2**31) - 1):
        case(every("a", number), [edges(dtype)], answers(edges(dtype), number))
    case(every(128, "a"), [edges("int8")], answers(128, edges("int8")))
    a = np.float32([0.1, 0.099999994, 0.10000001, NAN])
    case(every("a", "0.1D"), [a], answers(a, 0.1))
    a = integers("uint8", 9)
    case("tensor_clip(a, -5, 300)", [a], np.clip(a, -5, 300))
    case("tensor_where(a, a, 300)", [a], None)
    # Promoted in pairs from the left, these would give float32.
    three = [np.int8([1, -3]), np.uint8([0, 2]), np.float16([0.1, 5])]
    case("tensor_clip(a, b, c)", three, np.clip(*three))


def isin():
    special = (NAN, INF, 0.0, -0.0)
    pairs = [
        (integers("int16", 40, low=-400, high=400), integers("int16", count, low=-400, high=400))
        for count in (0, 1, 3, 300, 700)
    ]
    pairs += [
        (np.float32([NAN, INF, -INF, 0.0, -0.0, 1]), np.float32([NAN, -0.0, INF])),
        (floats("float32", 50, holding=special).round(1), floats("float32", 200).round(1)),
        (np.int8([-1, -128, 127, 5]), np.uint8([255, 128, 127])),
        (np.int64([-1, 2**63 - 1, 2**53 + 1, 7]), np.uint64([2**64 - 1, 2**63, 2**53, 7])),
        (integers("uint8", 3, 4, high=5), np.float16([[0.5, 2], [NAN, 4]])),
    ]
    for a, b in pairs:
        case("tensor_isin(a, b)", [a, b], np.isin(a, b))
    a = np.arange(256, dtype="uint8")
    for values in [3, 8, 9, 300, -1], list(range(-20, 880, 3)):
        case(f"tensor_isin(a, {sql_array(values)})", [a], np.isin(a, values))


def checked_on_the_device():
    table = integers("int16", 5, 3)
    for indices in [4, -5, 0, -1], [], [0, 5], [-6], [2**32], [-(2**63)]:
        b = np.int64(indices)
        valid = all(-5 <= index < 5 for index in indices)
        case("tensor_take(a, b)", [table, b], table[b] if valid else None)
    case("tensor_take(a, b)", [table, np.uint64([2**64 - 1])], None)
    case("tensor_take(a, b)", [table, np.float32([1])], None)
    case("tensor_take(a, b)", [table[:0], np.int64([0])], None)
    case("tensor_sum(tensor_take(a, b))", [table, np.int64([1] * 99 + [5])], None)
    for exponents in [0, 1, 5, 31, 2**31 - 1], [2, 2, 2, 2, -1]:
        a, b = np.int32([0, -7, -3, 2, 3]), np.int32(exponents)
        case("tensor_pow(a, b)", [a, b], a**b if min(exponents) >= 0 else None)
    case("tensor_pow(a, b)", [np.int32([1]), np.int32([-2])], None)
    case("tensor_pow(a, -1)", [np.int32([1, 2])], None)


def windows():
    for length in 3, 4, 5, 30:
        a = floats("float32", length)
        case("tensor_windows(a, 3, 2)", [a], sliding_window_view(a, 3)[::2])
    case("tensor_windows(a, 3, 2)", [floats("float32", 2)], None)
    for shape in (2, 3), (5, 7):
        a = integers("uint8", *shape)
        case("tensor_windows(a, array(2, 3))", [a], sliding_window_view(a, (2, 3)))
    a = integers("int16", 7, 2, 6)
    view = sliding_window_view(a, (2, 3), (-1, 0))[::2, :, ::3]
    case("tensor_windows(a, array(2, 3), array(3, 2), array(-1, 0))", [a], view)
    pooled = sliding_window_view(a, 2, 0)[::2].max(-1)
    case("tensor_max(tensor_windows(a, 2, 2, 0), -1)", [a], pooled)
    case("tensor_windows(a, 2, 0, 0)", [a], None)


def cumsum():
    def add(a, axis):
        sql = f"tensor_cumsum(a, {axis})"
        if a.dtype.kind in "biu":
            return case(sql, [a], np.cumsum(a, axis))
        total = finite_magnitudes(a).sum(axis).max(initial=0)
        atol = min(a.shape[axis], 64) * roundoff(accumulator(a.dtype)) * total
        case(sql, [a], np.cumsum(wide(a), axis).astype(a.dtype), 2 * roundoff(a.dtype), atol)

    for shape in (3, 0), (4, 1), (3, 5), (2, 64), (1, 257), (2, 300):
        add(floats("float32", *shape), -1)
    add(np.float32([[1, INF, 2, -INF, 3], [1, NAN, 2, 3, 4], [-INF, 1, 2, 3, 4]]), -1)
    add(np.float64([[1, INF, 2, -INF, 3], [0.1, 0.2, 0.3, 1e9, -1e9]]), -1)
    # Summed in float16, these would stop at 2048.
    add(np.ones((1, 2300), "float16"), -1)
    for shape in (5, 3, 2), (70, 1, 2):
        add(integers("int8", *shape), 0)
    add(integers("uint64", 6), 0)
    add(random.random(9) < 0.5, 0)
    a = integers("uint8", 5000)
    every_37th = "tensor_slice(tensor_cumsum(a, 0), array(4), array(5000), array(0), array(37))"
    case(every_37th, [a], np.cumsum(a)[4::37])
    case("tensor_cumsum(a, 1)", [a[:3]], None)


def quantile():
    def add(a, q, axes=None, skip_nan=False):
        sql = f"tensor_quantile(a, {sql_array(q) if isinstance(q, list) else f'{q}D'}"
        if axes is not None:
            sql += f", {sql_array(axes) if isinstance(axes, tuple) else axes}"
        sql += ", skip_nan => true)" if skip_nan else ")"
        dtype = mean_dtype(a)
        expect = (np.nanquantile if skip_nan else np.quantile)(wide(a), q, axes).astype(dtype)
        # The difference, its share and the sum round once each; so does the position, in float64.
        error = 4 * roundoff(accumulator(dtype)) + 2 * a.size * roundoff(np.float64)
        case(sql, [a], expect, 2 * roundoff(dtype), error * finite_magnitudes(a).max(initial=0))

    several = [0.9, 0.0, 0.5, 0.123, 1.0]
    for shape in (3, 1), (3, 2), (4, 5), (2, 64), (2, 65), (2, 300):
        add(floats("float32", *shape, holding=(0.0, -0.0, 1.0), share=0.4), several, -1)
    for length in 5, 300:
        a = floats("float32", 2, length)
        a[0, 3] = NAN
        add(a, several, -1)
    add(floats("float16", 1, 5000), several, -1)
    for length in 5, 64, 300:
        a = floats("float32", length, 3, holding=(NAN, -NAN), share=0.3)
        a[:, 1] = NAN
        add(a, 0.5, 0, skip_nan=True)
    add(np.float32([[NAN, 2]]), 0.5, 0, skip_nan=True)
    add(floats("float16", 5000, 1, holding=(NAN,)), 0.5, 0, skip_nan=True)
    for length in 11, 300:
        a = floats("float64", length)
        a[[1, 4]] = INF, -INF
        add(a, 0.25)
    add(np.float64([INF, 1]), 0.25)
    add(np.float64([-INF, 1, 2, 3]), 0.25)
    for length in 1, 64, 5000:
        add(integers("uint8", length), 0.25)
    add(np.int64([2**63 - 1, -(2**63), 2**62]), 0.25)
    add(integers("int8", 4, 3, 5), [0.3, 0.75], (2, 0))
    add(floats(ml_dtypes.bfloat16, 9, 2, 11), [0.3, 0.75], (2, 0))
    for q in "1.5D", "array(0.5D, -0.1D)", "double('NaN')":
        case(f"tensor_quantile(a, {q})", [floats("float32", 3)], None)


def bincount():
    def add(a, length):
        kept = [int(value) for value in a.ravel() if 0 <= value < length]
        case(f"tensor_bincount(a, {length})", [a], np.bincount(np.int64(kept), minlength=length))

    for shape in (0, 2), (1, 1), (7, 9), (50, 100):
        add(integers("uint8", *shape, high=12), 10)
    add(np.int64([-1, 3, 2**32 + 3, 9, 10, -(2**63), 3]), 10)
    add(np.uint64([2**64 - 1, 2**63 + 1, 1]), 10)
    add(integers("int8", 2000), 300)
    add(integers("int8", 3), 0)
    case("tensor_bincount(a, 10)", [np.float32([1, 2])], None)
    case("tensor_bincount(a, -1)", [np.int32([1, 2])], None)


def vectors():
    def add(sql, inputs, expect, length, absolute=False):
        dtype = mean_dtype(*inputs)
        # Two sums of that length, here and there, and a few roundings around them.
        error = 4 * (min(length, 64) + 4) * roundoff(accumulator(dtype))
        rtol, atol = (0, error) if absolute else (error, 0)
        answer = expect.numpy().astype(dtype)
        case(sql, inputs, answer, rtol + 2 * roundoff(dtype), atol, "pytorch")

    with_zeros = floats("float32", 4, 5)
    with_zeros[1] = 0
    with_zeros[2, 2] = NAN
    pairs = [(floats("float32", 2, n), floats("float32", n)) for n in (1, 64, 300)]
    pairs += [
        (with_zeros, floats("float32", 5)),
        (floats("float32", 2, 5), np.zeros(5, "float32")),
        (floats("float32", 3, 5) * np.float32(1e-12), floats("float32", 5) * np.float32(1e-12)),
        # Their squares overflow float16.
        (floats("float16", 3, 40) * np.float16(300), floats("float16", 40) * np.float16(300)),
        (integers("uint8", 3, 1, 7), integers("uint8", 2, 7)),
    ]
    for axis, (a, b) in [(-1, pair) for pair in pairs] + [(0, (with_zeros, with_zeros[:, :1]))]:
        x, y = torch.broadcast_tensors(torch.tensor(wide(a)), torch.tensor(wide(b)))
        arguments = "(a, b)" if axis == -1 else f"(a, b, {axis})"
        cosine = torch.cosine_similarity(x, y, axis, eps=1e-100)
        add("tensor_cosine_similarity" + arguments, [a, b], cosine, x.shape[axis], absolute=True)
        distance = torch.linalg.vector_norm(x - y, dim=axis)
        add("tensor_l2_distance" + arguments, [a, b], distance, x.shape[axis])
    for name in "cosine_similarity", "l2_distance":
        case(f"tensor_{name}(a, b)", [floats("float32", 3), floats("float32", 4)], None)
    for a in np.int8([[-128, 127, 0], [0, 0, 0], [3, 4, 5]]), integers("int8", 1, 300):
        x = torch.tensor(wide(a))
        add("tensor_softmax(a)", [a], torch.softmax(x, -1), a.shape[-1])
        unit = torch.nn.functional.normalize(x, dim=-1)
        add("tensor_l2_normalize(a)", [a], unit, a.shape[-1])


def topk():
    def add(a, k, axis=-1, largest=True, fields=("indices",)):
        # PyTorch's stable sort ranks NaN above all and -0.0 with 0.0; its topk orders ties freely.
        ranked = torch.sort(torch.tensor(a), dim=axis, descending=largest, stable=True)
        for field in fields:
            expect = getattr(ranked, field).narrow(axis, 0, min(k, a.shape[axis])).numpy()
            sql = f"tensor_topk(a, {k}, {axis}, {str(largest).lower()}).{field}"
            case(sql, [a], expect, source="pytorch")

    special = (NAN, -NAN, INF, -INF, 0.0, -0.0)
    for shape in (2, 0), (2, 1), (3, 5), (2, 64), (2, 300):
        a = floats("float32", *shape, holding=special, share=min(0.5, 6 / max(shape[1], 1)))
        add(a, 10, fields=("indices", "values"))
    add(np.float32([[-0.0, 0.0, -1, 0.0, -0.0], [-INF] * 5, [NAN] * 5]), 10)
    add(np.arange(700, dtype="float32")[None], 10)
    for length in 5, 64, 300:
        add(floats("float16", length, 2, holding=special, share=0.4), 200, 0, largest=False)
    long_lane = integers("uint8", 5000)
    for k in 1, 300:
        add(long_lane, k)
        add(long_lane[:70], k)
    add(np.int64([2**63 - 1, -(2**63), 2**63 - 2, -(2**63), 2**53 + 1, 2**53]), 300)
    add(floats("float64", 40, holding=special, share=0.3), 300)
    case("tensor_topk(a, -1).values", [long_lane[:3]], None)


def matmul():
    def add(sql, inputs, a, b):
        dtype = np.result_type(a, b)
        if dtype.kind in "biu":
            return case(sql, inputs, a @ b)
        total = (finite_magnitudes(a) @ finite_magnitudes(b)).max(initial=0)
        # The usual bound for a dot product, once for each side.
        atol = 2 * a.shape[-1] * roundoff(accumulator(dtype)) * total
        case(sql, inputs, (wide(a) @ wide(b)).astype(dtype), 2 * roundoff(dtype), atol)

    def add_exact(left, right, inputs, a, b):
        """Small whole numbers multiply exactly in float32, and take one byte each in the file."""
        product = wide(a) @ wide(b)
        assert np.abs(product).max(initial=0) < 128
        case(f"tensor_cast(tensor_matmul({left}, {right}), 'int8')", inputs, product.astype("int8"))

    def small(*shape):
        return integers("int8", *shape, low=-1, high=1)

    def constant(dtype, *shape):
        """SQL of literals alone, and its value. The period is a prime that divides no size."""
        period = integers("int8", 53, low=-2, high=2)
        repeated = f"tensor_pad(tensor({sql_array(period)}, '{dtype}'), "
        repeated += f"array(array(0, {np.prod(shape) - period.size})), 'wrap')"
        sql = f"tensor_reshape({repeated}, {sql_array(shape)})"
        return sql, np.resize(period, shape).astype(dtype)

    left, right = "tensor_cast(a, 'float32')", "tensor_cast(b, 'float32')"
    for m, k, n in (16, 16, 16), (63, 17, 65), (64, 64, 64), (129, 15, 33), (17, 129, 127):
        a, b = small(m, k), small(k, n)
        add_exact(left, right, [a, b], a, b)
    for m, k, n in (15, 33, 17), (1, 130, 1), (1, 1, 1), (0, 3, 2), (3, 0, 2):
        a, b = floats("float32", m, k), floats("float32", k, n)
        add("tensor_matmul(a, b)", [a, b], a, b)
    # A tile's padding must not meet these: infinity times zero is NaN.
    a, b = floats("float32", 17, 17), floats("float32", 17, 18)
    a[16, 16], a[3, 0], b[16, 17] = INF, NAN, -INF
    add("tensor_matmul(a, b)", [a, b], a, b)
    for dtype, draw in ("float64", floats), ("float16", floats), ("int32", integers):
        a, b = draw(dtype, 17, 19), draw(dtype, 19, 18)
        add("tensor_matmul(a, b)", [a, b], a, b)

    sql, matrix = constant("float32", 65, 129)
    for shape in (1, 65), (15, 65), (0, 65), (66, 65), (2, 65), (65,), (65,), (2, 3, 65):
        a = small(*shape)
        add_exact(left, sql, [a], a, matrix)
    case(f"tensor_matmul({left}, {sql})", [small(2, 64)], None)
    sql, matrix = constant("float32", 127, 17)
    for shape in (17, 1), (17, 65), (17, 16), (17,), (17,):
        b = small(*shape)
        add_exact(sql, left, [b], matrix, b)
    matrix = floats("float32", 17, 5)
    sql = f"tensor_from_bytes(unhex('{matrix.tobytes().hex()}'), 'float32', array(17, 5))"
    for rows in 1, 18, 3:
        a = floats("float32", rows, 17, holding=(INF, NAN), share=0.01)
        add(f"tensor_matmul(a, {sql})", [a], a, matrix)
    sql, matrix = constant("int8", 33, 18)
    for rows in 2, 17:
        a = integers("int8", rows, 33)
        add(f"tensor_matmul(a, {sql})", [a], a, matrix)


def resize():
    for method in "bilinear", "bicubic":
        for shape in (9, 3), (2, 11):
            a = random.random(shape, "float32")
            image = torch.tensor(a)[None, None]
            expect = torch.nn.functional.interpolate(image, (4, 7), mode=method)[0, 0].numpy()
            sql = f"tensor_resize(a, array(4, 7), '{method}', antialias => false)"
            case(sql, [a], expect, atol=1e-4, source="pytorch")


# Infinities and lanes of NaN are meant.
warnings.simplefilter("ignore", RuntimeWarning)
bitwise()
comparisons()
isin()
checked_on_the_device()
windows()
cumsum()
quantile()
bincount()
vectors()
topk()
matmul()
resize()
lines = (json.dumps(each, separators=(",", ":")) + "\n" for each in cases)
Path(__file__).with_name("further.jsonl").write_text("".join(lines))
