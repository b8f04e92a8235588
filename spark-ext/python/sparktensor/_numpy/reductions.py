"""Reductions, running sums, sorts and products."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pyspark.sql import Column

from sparktensor import functions as T
from sparktensor._numpy.elements import cast
from sparktensor._numpy.expression import (
    Expression,
    apply,
    by_rank,
    derive,
    elementwise,
    flat,
    mask,
    tensor,
    with_rank,
)
from sparktensor._numpy.registry import (
    FUNCTIONS,
    Only,
    along,
    implements,
    integer,
    integers,
    lacking,
    number,
)

_Reduction = Callable[..., Column]


def _reduce(function: _Reduction, x: Expression, axis: object, keepdims: object) -> Expression:
    axes = None if axis is None else integers("axis", axis)
    if keepdims:
        return apply(function, x, gains=0, axes=axes, keepdims=True)
    if axes is None:
        return derive(function(x.column), x, rank=0)
    return apply(function, x, gains=-len(axes), axes=axes)


def _in_dtype(
    function: _Reduction, x: Expression, axis: object, dtype: Any, keepdims: object
) -> Expression:
    if dtype is None:
        return _reduce(function, x, axis, keepdims)
    return cast(_reduce(function, cast(x, dtype), axis, keepdims), dtype)


def _float(dtype: Any) -> Any:
    if dtype is not None and (isinstance(dtype, Column) or "float" not in np.dtype(dtype).name):
        raise lacking("a dtype other than a float")
    return dtype


def _total(
    function: _Reduction,
    a: Expression,
    axis: object = None,
    dtype: Any = None,
    out: Only = None,
    keepdims: bool = False,
) -> Expression:
    return _in_dtype(function, a, axis, dtype, keepdims)


def _mean(
    function: _Reduction,
    a: Expression,
    axis: object = None,
    dtype: Any = None,
    out: Only = None,
    keepdims: bool = False,
) -> Expression:
    return _in_dtype(function, a, axis, _float(dtype), keepdims)


def _spread(
    function: _Reduction,
    a: Expression,
    axis: object = None,
    dtype: Any = None,
    out: Only = None,
    ddof: int = 0,
    keepdims: bool = False,
) -> Expression:
    return _mean(partial(function, ddof=integer("ddof", ddof)), a, axis, dtype, keepdims=keepdims)


def _extreme(
    function: _Reduction,
    a: Expression,
    axis: object = None,
    out: Only = None,
    keepdims: bool = False,
) -> Expression:
    return _reduce(function, a, axis, keepdims)


def _truth(
    function: _Reduction,
    a: Expression,
    axis: object = None,
    out: Only = None,
    keepdims: bool = False,
) -> Expression:
    return mask(_reduce(function, a, axis, keepdims))


def _median(
    function: _Reduction,
    a: Expression,
    axis: object = None,
    out: Only = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Expression:
    return _reduce(function, a, axis, keepdims)


def _quantile(
    whole: int,
    function: _Reduction,
    a: object,
    q: Any,
    axis: object = None,
    out: Only = None,
    overwrite_input: bool = False,
    method: Only = "linear",
    keepdims: bool = False,
) -> Expression:
    """`whole` is the q of the largest element."""
    shares = np.asarray(q)
    if shares.dtype != np.float64 and (whole == 1 or shares.dtype.kind != "i"):
        raise lacking("a q other than Python floats or float64")
    # A Python number leaves the dtype to `a`.
    x = tensor(a) if type(q) in (int, float) else cast(tensor(a), np.float64)
    axes = None if axis is None else integers("axis", axis)
    result = function(x.column, shares / whole, axes)
    if axes is None and not keepdims:
        return derive(result, x, rank=shares.ndim)
    if axes is None:
        result = T.tensor_unsqueeze(result, by_rank(x, lambda rank: list(range(-rank, 0))))
    elif keepdims:  # q's axes come first
        result = T.tensor_unsqueeze(result, [at + shares.ndim * (at >= 0) for at in axes])
    return apply(lambda _: result, x, gains=shares.ndim - (0 if keepdims else len(axes or ())))


_WITH_NAN_VERSIONS: dict[str, tuple[Callable[..., Expression], _Reduction]] = {
    "argmax": (_extreme, T.tensor_argmax),
    "argmin": (_extreme, T.tensor_argmin),
    "max": (_extreme, T.tensor_max),
    "mean": (_mean, T.tensor_mean),
    "median": (_median, T.tensor_median),
    "min": (_extreme, T.tensor_min),
    "percentile": (partial(_quantile, 100), T.tensor_quantile),
    "prod": (_total, T.tensor_prod),
    "quantile": (partial(_quantile, 1), T.tensor_quantile),
    "std": (_spread, T.tensor_std),
    "sum": (_total, T.tensor_sum),
    "var": (_spread, T.tensor_var),
}
for _name, (_form, _function) in _WITH_NAN_VERSIONS.items():
    FUNCTIONS[_name] = partial(_form, _function)
    FUNCTIONS[f"nan{_name}"] = partial(_form, partial(_function, skip_nan=True))
FUNCTIONS.update(
    all=partial(_truth, T.tensor_all),
    amax=FUNCTIONS["max"],
    amin=FUNCTIONS["min"],
    any=partial(_truth, T.tensor_any),
)


@implements("average")
def _average(
    a: Expression, axis: object = None, weights: Only = None, *, keepdims: bool = False
) -> Expression:
    return _reduce(T.tensor_mean, a, axis, keepdims)


@implements("ptp")
def _ptp(
    a: Expression, axis: object = None, out: Only = None, keepdims: bool = False
) -> Expression:
    ends = (_reduce(end, a, axis, keepdims) for end in (T.tensor_max, T.tensor_min))
    return elementwise(T.tensor_sub, *ends)


@implements("count_nonzero")
def _count_nonzero(a: Expression, axis: object = None, *, keepdims: bool = False) -> Expression:
    return _reduce(T.tensor_sum, cast(a, bool), axis, keepdims)


@implements("linalg.norm")
def _norm(
    x: Expression, ord: object = None, axis: object = None, keepdims: bool = False
) -> Expression:
    if ord is None:
        return _reduce(T.tensor_l2_norm, x, axis, keepdims)
    rank = 2 if ord == "fro" else 1
    if ord not in ("fro", 1, 2, math.inf):
        raise lacking(f"ord={ord!r}")
    if axis is None:
        x = with_rank(x, rank)
    elif len(integers("axis", axis)) != rank:
        raise lacking(f"ord={ord!r} with axis={axis}")
    if ord == math.inf:
        sizes = elementwise(T.tensor_abs, elementwise(T.tensor_mul, x, 1.0))
        return _reduce(T.tensor_max, sizes, axis, keepdims)
    return _reduce(T.tensor_l1_norm if ord == 1 else T.tensor_l2_norm, x, axis, keepdims)


@implements("cumsum")
def _cumsum(a: Expression, axis: object = None, dtype: Any = None, out: Only = None) -> Expression:
    x, axis = along(a if dtype is None else cast(a, dtype), axis)
    sums = elementwise(T.tensor_cumsum, x, axis=axis)
    return sums if dtype is None else cast(sums, dtype)


@implements("diff")
def _diff(a: Expression, n: int = 1, axis: int = -1) -> Expression:
    return apply(T.tensor_diff, a, gains=0, n=integer("n", n), axis=integer("axis", axis))


@implements("gradient")
def _gradient(
    f: Expression, *varargs: object, axis: object = None, edge_order: Only = 1
) -> Expression | tuple[Expression, ...]:
    """NumPy gives a result for each axis, so without `axis` there must be one."""
    if axis is None:
        rank = f.known_rank() or len(varargs) or 1
        f, axis = with_rank(f, rank), range(rank)
    results = [elementwise(T.tensor_gradient, f, axis=each) for each in integers("axis", axis)]
    if len(varargs) not in (0, 1, len(results)):
        raise TypeError(f"{len(varargs)} spacings do not suit {len(results)} axes")
    for at, spacing in enumerate(varargs * len(results) if len(varargs) == 1 else varargs):
        results[at] = elementwise(T.tensor_div, results[at], number("a spacing", spacing))
    return results[0] if len(results) == 1 else tuple(results)


def _sort(
    function: _Reduction,
    a: Expression,
    axis: object = -1,
    kind: object = None,
    order: Only = None,
    *,
    stable: object = None,
) -> Expression:
    x, axis = along(a, axis)
    return elementwise(function, x, axis=axis)


FUNCTIONS.update(sort=partial(_sort, T.tensor_sort), argsort=partial(_sort, T.tensor_argsort))


@implements("searchsorted")
def _searchsorted(a: object, v: object, side: str = "left", sorter: Only = None) -> Expression:
    return apply(T.tensor_searchsorted, tensor(a), tensor(v), gains=None, side=side)


@implements("matmul")
def _matmul(a: object, b: object) -> Expression:
    return apply(T.tensor_matmul, tensor(a), tensor(b), gains=None)


@implements("dot")
def _dot(a: object, b: object, out: Only = None) -> Expression:
    """Where b is a stack of matrices, each meets all of a."""
    left, right = tensor(a), tensor(b)
    if 0 in (left.known_rank(), right.known_rank()):
        return elementwise(T.tensor_mul, left, right)
    if right.known_rank() in (1, 2):
        return _matmul(left, right)
    spare = by_rank(right, lambda rank: list(range(-rank, -1)) if rank > 2 else [])
    stacks = _matmul(apply(T.tensor_unsqueeze, left, gains=None, axes=spare), right)
    row = by_rank(right, lambda rank: [-2] if rank > 2 else [])
    return apply(T.tensor_squeeze, stacks, gains=None, axes=row)


@implements("outer")
def _outer(a: object, b: object, out: Only = None) -> Expression:
    column = apply(T.tensor_unsqueeze, flat(tensor(a)), gains=1, axes=1)
    return elementwise(T.tensor_mul, column, flat(tensor(b)))
