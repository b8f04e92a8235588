"""`sparktensor.array` gives what the same text gives on each row's NumPy array."""

import doctest
import re

import numpy as np
import pytest
import scipy.special
import sparktensor
from numpy.testing import assert_array_equal
from pyspark.sql import functions as F
from same_text import Case, check
from sparktensor import functions as T

RANDOM = np.random.default_rng(15)
ROWS = [
    (RANDOM.integers(-40, 40, (3, 4)) / 8).astype(np.float32),
    RANDOM.integers(-9, 9, (2, 3, 4)).astype(np.int16),
    RANDOM.integers(0, 9, 4).astype(np.uint8),
    RANDOM.integers(0, 2, (4, 4)).astype(bool),
    np.float64([[[[0.5, np.nan, -np.inf, 12.345]]], [[[3, 2, 1, np.inf]]]]),
]

# Each runs on those of the rows that NumPy accepts.
TEXTS = """
((x - x.mean(axis=0)) / (x.var(axis=0) + 1))[::-1, :64]
2 - x; np.float64(0.1) * x; np.arange(4) // (x + 1); x + [1, 2, 3, 4]; 2.0 ** x; x ** 2
~(x > 0) | (x == 1) ^ True; divmod(x, 3)[1]; abs(-x); +x; np.ones((2, 1), np.int8) << (x > 0)
np.logical_xor(x, 2); np.logical_not(x); np.rint(x); np.fabs(x); np.exp2(x); np.radians(x)
x.round(1); np.round(x, -1); np.clip(x, max=2); x.clip(1, x[::-1]); np.where(x > 1, 1, 0.5)
np.zeros_like(x); np.full_like(x, 1, float); np.nan_to_num(x, nan=1, posinf=0)
np.isin(x, [1, 2], invert=True); (x * 1.0).astype(np.float16); (x > 0).astype(x.dtype)
x[...]; x[-1]; x[..., None, 1::2]; x[None, 1, ..., -2]; x[2:-9:-1]; x[[1, 0, 1]]; x[[]]
x[0, :, [[1], [2]]]; x[:, 0, [1, 2]]; x[..., [0, 0], None, 1]; x[:, [0], ..., 0]; x[None, [1], 0]
x[..., x.argmax(-1)]; x.ravel()[x.argmin()]; np.take(x, x > 0, -1); x.take(2)
np.take_along_axis(x, np.argsort(x, stable=True), -1); np.sort(x, None)
x[..., :1].sum((0, -1), np.int8, None, True); x.mean(dtype=np.float64); np.nanstd(x, -1, ddof=1)
np.nanmax(x); np.ptp(x, 0); np.count_nonzero(x, 0); x.any(0); np.nanargmin(x, keepdims=True)
np.median(x, 0, keepdims=True); np.nanmedian(x); np.average(x, 0); np.percentile(x[..., :2], 25, -1)
np.quantile(x[..., :2], [0.25, 0.5], 0, keepdims=True); np.quantile(x[..., :1], 0.5, keepdims=True)
np.linalg.norm(x); np.linalg.norm(x, 1, -1); np.linalg.norm(x, np.inf, 0, True); x.cumsum()
np.diff(x, 2); np.gradient(x * 1.0, 0.5, axis=(0, -1))[1]; np.gradient(x.ravel())
x @ x.mT; np.ones((2, 4), np.int8) @ x.T; np.dot(x, x.swapaxes(-1, -2)); x.dot(x.ravel()[:4])
np.dot(x, 0.5); np.outer(x, [1, 2]); np.searchsorted([0, 1, 2], x, "right")
x.reshape(-1, 2); x.reshape(x.shape[0], -1); x.ravel().reshape(x.shape); x[None].squeeze(0)
x[: x.shape[0] // 2]; x / x.size; (x.ndim - 1) * x; x / np.sqrt(x.shape[-1]); x * x.size**-0.5
x.transpose(1, 0); np.moveaxis(x.sum(0)[None], 0, -1); np.expand_dims(x, (0, -1))
np.rot90(x); np.rot90(x, -1, (-1, 0)); np.fliplr(x); np.flip(x); np.atleast_2d(x)
np.roll(x, 5); np.roll(x + 1, (1, -2), (0, -1)); x.repeat(2); np.tile(x, (2, 5))
np.pad(x, 1); np.pad(x, (1, 2), "edge"); np.pad(x, [[1], [2]], constant_values=1)
np.pad(x, ((0, 1), (2, 0), (1, 1)), "wrap"); np.pad(x, {-1: (1, 2)}, "reflect")
np.lib.stride_tricks.sliding_window_view(x, 2, -1); np.broadcast_to(x, (2, 2, 3, 4))
np.stack([x, x * 0.5], -1); np.concatenate([x, [1]], None); np.append(x, 1); np.hstack([x, x])
np.stack([x.max(), x.shape[0]]); np.append(x, x.size / 2); np.hstack([x.ravel(), x.ndim])
np.roll(x, x.shape[0] // 2, 0); np.roll(x, (x.ndim, 1)); np.where(x.dtype == np.float32, x, 0)
x * (x.dtype != "int16"); x * (x.dtype == (x + 1).dtype); np.zeros_like(x > 0, x.dtype)
np.vstack([x, x]); np.column_stack([x, x]); np.unpackbits(np.packbits(x > 0))
"""


CASES = [Case(text, ROWS) for text in re.split("; |\n", TEXTS.strip())]


def test_the_same_text_gives_the_same_tensor(spark):
    check(spark, CASES)


def test_spark_connect(remote):
    check(remote, CASES[::12])
    check_reuse(remote)


def check_reuse(spark):
    """Written out as a tree, this would have more calls than any machine can visit."""

    def diffuse(x):
        for _ in range(12):
            x = x * 3 % 7 + x
        start = x
        for _ in range(16):
            x = np.where(x > start, np.roll(x, 1), x) + (x & 1)
        for _ in range(12):
            x = x.swapaxes(0, 1) - x.max(0)
        return x

    rows = np.arange(18).reshape(2, 3, 3)
    df = sparktensor.from_numpy(spark, rows)
    result = df.select(diffuse(sparktensor.array("tensor")).alias("y"))
    assert_array_equal(sparktensor.to_numpy(result, "y"), list(map(diffuse, rows)), strict=True)


def test_steps_that_are_read_again_cost_calls_in_proportion(spark, monkeypatch):
    check_reuse(spark)
    calls = []
    call_function = F.call_function
    monkeypatch.setattr(F, "call_function", lambda *a: calls.append(a[0]) or call_function(*a))
    x = start = sum([sparktensor.array("tensor")] * 40)
    for _ in range(50):
        x = x * start + x
    x.alias("y")
    assert len(calls) < 4 * 140


def test_functions_take_arrays_and_give_columns(spark, capsys):
    x = sparktensor.array("tensor")
    flipped = T.tensor_flip(T.tensor_concat([x + 1, x]))
    y = (sparktensor.array(flipped) * F.col("index")).mT[: F.col("index") + 1, F.col("index")]
    rows = np.arange(8, dtype=np.float32).reshape(2, 2, 2)
    df = sparktensor.from_numpy(spark, rows)
    actual = sparktensor.to_numpy(df, y, ragged=True)
    for i, row in enumerate(rows):
        expected = (np.flip(np.concatenate([row + 1, row])) * i).mT[: i + 1, i]
        assert_array_equal(actual[i], expected, strict=True)

    df.select(np.pad((x - x.mean(0)).mT ** 2, (1, 2))[: x.shape[0]].alias("y")).explain()
    assert capsys.readouterr().out.count("TensorExec") == 1
    part = x[1:]
    df.select(part.reshape(part.shape[0], part.size // 2, -1).alias("y")).explain()
    assert "row by row" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bool(x > 0)", "neither true nor false"),
        ("len(x)", r"x.shape\[0\]"),
        ("list(x)", "cannot be iterated"),
        ("tuple(x.shape)", "no tuple"),
        ("np.asarray(x)", "cannot become a NumPy array"),
        ("np.array([x, x])", "cannot become a NumPy array"),
        ("float(x.sum())", "tensor_item"),
        ("x.__iadd__(1)", "write x = x [+] y"),
        ("x.__setitem__(0, 1)", "assignment"),
        ("x.sort()", "x.sort .*np.sort"),
        ("x.nbytes", "x.nbytes is not supported"),
        ("x[(x > 0) & ~(x > 5)]", "boolean mask"),
        ("x[[True, False]]", "boolean mask"),
        ("x[[0], [1]]", "arrays on several axes"),
        ("x[0.5:]", "start must be one integer"),
        ("x[: x.argmax()]", r"stop must be one integer, .*tensor_item\(n, 'int'\)"),
        ("x[: np.minimum(3, x.shape[0])]", "tensor_item"),
        ("np.roll(x, x.argmax(), 0)", "np.roll: shift .*tensor_item"),
        ("x.repeat(x.ndim)", "np.repeat: repeats .* all rows; .*sparktensor.functions"),
        ("x.item()", "tensor_item"),
        ("bool(x.dtype == np.float32)", "neither true nor false"),
        ("x.dtype.kind", "x.dtype.kind is not supported"),
        ("np.zeros(2, x.dtype)", "dtype of a sparktensor.array|rows may differ in dtype"),
        ("np.pad(x, (0, 8 - x.shape[0]))", "np.pad: .*tensor_pad_to"),
        ("np.pad(x, [(0, 0), (0, x.ndim)])", "np.pad: .*tensor_pad_to"),
        ("np.pad(x, {0: x.ndim})", "np.pad: .*tensor_pad_to"),
        ("np.convolve(x, [1, 2])", "tensor_correlate, and flip the kernel"),
        ("np.unique(x)", "np.unique is not supported"),
        ("np.fft.rfft(x)", "np.fft.rfft .*tensor_rfft"),
        ("np.cbrt(x)", "np.cbrt is not supported"),
        ("np.add.reduce(x)", "np.add.reduce is not supported"),
        ("scipy.special.erf(x)", "erf"),
        ("np.add(x, 1, dtype=float)", "np.add: the argument dtype"),
        ("x.sum(where=True)", "np.sum: the argument where"),
        ("x.sum('index')", "np.sum: axis must be one integer"),
        ("x.mean(dtype=int)", "np.mean: a dtype other than a float"),
        ("x.reshape(2, 2, order='F')", "np.reshape: order"),
        ("x.astype(complex)", "complex128"),
        ("x + 'index'", "not str"),
        ("2**-x.ndim", "power of a length"),
        ("np.average(x, weights=x)", "np.average: weights"),
        ("x + 2**64", "past int64"),
        ("np.where(x)", "np.where: a condition without two choices"),
        ("np.pad(x, 1, 'mean')", "np.pad: mode='mean'"),
        ("np.pad(x, 1, constant_values=(1, 2))", "np.pad: constant_values"),
        ("np.quantile(x, 0.5, method='lower')", "np.quantile: method"),
        ("np.linalg.norm(x, 2, (0, 1))", "np.linalg.norm: ord=2"),
        ("sparktensor.array(np.ones(2))", "takes a Column"),
    ],
)
def test_what_is_lacking_is_named(spark, text, message):
    scope = {"np": np, "scipy": scipy, "sparktensor": sparktensor}
    with pytest.raises(TypeError, match=message):
        eval(text, scope | {"x": sparktensor.array("tensor")})


def test_the_advice_of_the_errors_works(spark):
    x = sparktensor.array("tensor")
    rows = np.int16([[1, 5, 2, 0], [1, 2, 3, 9]])
    best = T.tensor_item(x.argmax(), "int")
    df = sparktensor.from_numpy(spark, rows).select(
        x[:best].alias("head"),
        T.tensor_repeat(x, best, 0).alias("repeated"),
        T.tensor_cast(x / 2, x.dtype).alias("half"),
    )
    for row, cells in zip(rows, df.collect(), strict=True):
        expected = row[: row.argmax()], row.repeat(row.argmax()), row // 2
        for cell, array in zip(cells, expected, strict=True):
            assert_array_equal(sparktensor.view(cell), array, strict=True)


def test_reads_of_a_step_s_dtype_are_limited(spark):
    x = sparktensor.array("tensor")
    with pytest.raises(ValueError, match="more than 8 of its own steps"):
        for _ in range(9):
            x = (x * 1.1).round(2)


def test_a_row_that_numpy_would_refuse_or_read_otherwise_fails(spark):
    texts = [
        "x[:, :, :]",
        "x[1:, :, ..., 0]",
        "x[(x > 0)[0]]",
        "x[3]",
        "x.swapaxes(0, 2)",
        "np.moveaxis(x, 0, 2)",
        "np.moveaxis(x, (0, -2), (0, 1))",
        "np.pad(x[None], ((1, 1), (2, 2)))",
        "np.gradient(x)",
        "np.linalg.norm(x, 2)",
        "np.lib.stride_tricks.sliding_window_view(x, 2)",
    ]
    x = sparktensor.array("tensor")
    columns = [T.try_tensor(eval(text, {"np": np, "x": x})).isNull() for text in texts]
    failed = sparktensor.from_numpy(spark, np.ones((1, 2, 2))).select(columns).first()
    assert dict(zip(texts, failed, strict=True)) == dict.fromkeys(texts, True)


def test_help_prints_what_it_shows(spark):
    scope = {"spark": spark, "np": np, "sparktensor": sparktensor}
    test = doctest.DocTestFinder().find(sparktensor.array, globs=scope)[0]
    assert doctest.DocTestRunner().run(test) == (0, 3)
