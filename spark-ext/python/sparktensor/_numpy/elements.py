"""Ufuncs, and the other functions that work element by element."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pyspark.sql import Column

from sparktensor import functions as T
from sparktensor._arrays import canonical
from sparktensor._numpy.expression import (
    Expression,
    derive,
    elementwise,
    empty,
    mask,
    operand,
    tensor,
    typed,
)
from sparktensor._numpy.registry import FUNCTIONS, Only, implements, integer, lacking, number

_NUMBERS: dict[str, Callable[..., Column]] = {
    "absolute": T.tensor_abs,
    "add": T.tensor_add,
    "arccos": T.tensor_acos,
    "arcsin": T.tensor_asin,
    "arctan": T.tensor_atan,
    "arctan2": T.tensor_atan2,
    "bitwise_count": T.tensor_bitwise_count,
    "ceil": T.tensor_ceil,
    "cos": T.tensor_cos,
    "cosh": T.tensor_cosh,
    "divide": T.tensor_div,
    "exp": T.tensor_exp,
    "expm1": T.tensor_expm1,
    "floor": T.tensor_floor,
    "floor_divide": T.tensor_floor_div,
    "hypot": T.tensor_hypot,
    "left_shift": T.tensor_left_shift,
    "log": T.tensor_log,
    "log10": T.tensor_log10,
    "log1p": T.tensor_log1p,
    "log2": T.tensor_log2,
    "maximum": T.tensor_maximum,
    "minimum": T.tensor_minimum,
    "multiply": T.tensor_mul,
    "negative": T.tensor_neg,
    "power": T.tensor_pow,
    "remainder": T.tensor_mod,
    "right_shift": T.tensor_right_shift,
    "sign": T.tensor_sign,
    "sin": T.tensor_sin,
    "sinh": T.tensor_sinh,
    "sqrt": T.tensor_sqrt,
    "subtract": T.tensor_sub,
    "tan": T.tensor_tan,
    "tanh": T.tensor_tanh,
    "trunc": T.tensor_trunc,
}
_TESTS: dict[str, Callable[..., Column]] = {
    "equal": T.tensor_eq,
    "greater": T.tensor_gt,
    "greater_equal": T.tensor_ge,
    "isfinite": T.tensor_isfinite,
    "isinf": T.tensor_isinf,
    "isnan": T.tensor_isnan,
    "less": T.tensor_lt,
    "less_equal": T.tensor_le,
    "not_equal": T.tensor_ne,
}
_BITS: dict[tuple[str, str], Callable[..., Column]] = {
    ("bitwise_and", "logical_and"): T.tensor_bitwise_and,
    ("bitwise_or", "logical_or"): T.tensor_bitwise_or,
    ("bitwise_xor", "logical_xor"): T.tensor_bitwise_xor,
    ("invert", "logical_not"): T.tensor_bitwise_not,
}


def _test(function: Callable[..., Column], *values: object) -> Expression:
    return mask(elementwise(function, *values))


def _bitwise(function: Callable[..., Column], *values: object) -> Expression:
    operands = list(map(operand, values))
    result = elementwise(function, *operands)
    result.is_bool = all(each.is_bool for each in operands)
    return result


def _logical(function: Callable[..., Column], *values: object) -> Expression:
    return _test(function, *(cast(operand(each), bool) for each in values))


def _numeric(function: Callable[..., Column], *values: object) -> Expression:
    """Unlike `elementwise`, it has no parameter that a ufunc's `dtype` or `where` could fill."""
    return elementwise(function, *values)


FUNCTIONS.update({name: partial(_numeric, each) for name, each in _NUMBERS.items()})
FUNCTIONS.update({name: partial(_test, each) for name, each in _TESTS.items()})
FUNCTIONS.update({name: partial(_bitwise, each) for (name, _), each in _BITS.items()})
FUNCTIONS.update({name: partial(_logical, each) for (_, name), each in _BITS.items()})


def cast(x: Expression, dtype: Any) -> Expression:
    """`dtype` may be another array's, which is a Column."""
    if isinstance(dtype, Column):
        return elementwise(T.tensor_cast, x, dtype=dtype)
    if np.dtype(dtype).kind in "OSUc":
        raise lacking(f"the dtype {np.dtype(dtype)}")
    dtype = canonical(np.empty(0, dtype)).dtype
    if x.is_bool and dtype == np.bool_:
        return x
    result = elementwise(T.tensor_cast, x, dtype=dtype)
    result.is_bool = dtype == np.bool_
    return result


def _as_float(x: Expression) -> Expression:
    """Casts to the dtype of `np.sin(x)`."""
    return elementwise(T.tensor_mul, x, typed(1, elementwise(T.tensor_sin, empty(x))))


@implements("positive")
def _positive(x: Expression) -> Expression:
    return x


@implements("square")
def _square(x: Expression) -> Expression:
    """The square of a bool is an int8, as is a bool to the power of True."""
    one = typed(1, elementwise(T.tensor_pow, empty(x), True))
    return elementwise(T.tensor_pow, elementwise(T.tensor_mul, x, one), 2)


@implements("fabs")
def _fabs(x: Expression) -> Expression:
    return elementwise(T.tensor_abs, _as_float(x))


@implements("rint")
def _rint(x: Expression) -> Expression:
    return elementwise(T.tensor_round, _as_float(x))


@implements("exp2")
def _exp2(x: Expression) -> Expression:
    return elementwise(T.tensor_pow, 2, _as_float(x))


@implements("deg2rad", "radians")
def _radians(x: Expression) -> Expression:
    return elementwise(T.tensor_mul, _as_float(x), math.pi / 180)


@implements("rad2deg", "degrees")
def _degrees(x: Expression) -> Expression:
    return elementwise(T.tensor_mul, _as_float(x), 180 / math.pi)


@implements("divmod")
def _divmod(a: object, b: object) -> tuple[Expression, Expression]:
    return elementwise(T.tensor_floor_div, a, b), elementwise(T.tensor_mod, a, b)


@implements("astype")
def _astype(
    x: Expression, dtype: Any, order: Only = "K", casting: Only = "unsafe", *, copy: bool = True
) -> Expression:
    return cast(x, dtype)


@implements("copy")
def _copy(a: Expression, order: Only = "K") -> Expression:
    return a


@implements("where")
def _where(condition: object, *choices: object) -> Expression:
    if len(choices) != 2:
        raise lacking("a condition without two choices")
    return elementwise(T.tensor_where, condition, *choices)


@implements("clip")
def _clip(
    a: object,
    a_min: object = None,
    a_max: object = None,
    out: Only = None,
    *,
    min: object = None,
    max: object = None,
) -> Expression:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise TypeError("a bound is given twice")
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    if low is None and high is not None:
        return elementwise(lambda t, high: T.tensor_clip(t, high=high), tensor(a), high)
    return elementwise(T.tensor_clip, tensor(a), *(b for b in (low, high) if b is not None))


@implements("round", "around")
def _round(a: Expression, decimals: int = 0, out: Only = None) -> Expression:
    if integer("decimals", decimals) == 0:
        return elementwise(T.tensor_round, a)
    scale, undo = (T.tensor_mul, T.tensor_div) if decimals > 0 else (T.tensor_div, T.tensor_mul)
    factor, dtype = 10.0 ** abs(int(decimals)), a.dtype()
    whole = elementwise(T.tensor_round, elementwise(scale, a, factor))
    rounded = cast(elementwise(undo, whole, factor), dtype)
    # Integers have no decimals to lose. 1 // 0 tells them from floats: it is 0, not infinity.
    is_float = elementwise(T.tensor_floor_div, typed(1, empty(a)), False)
    return rounded if decimals < 0 else _where(is_float, rounded, a)


@implements("nan_to_num")
def _nan_to_num(
    x: Expression,
    copy: Only = True,
    nan: object = 0.0,
    posinf: object = None,
    neginf: object = None,
) -> Expression:
    result = elementwise(T.tensor_nan_to_num, x, nan=number("nan", nan))
    for name, given, infinity in (("posinf", posinf, math.inf), ("neginf", neginf, -math.inf)):
        if given is not None:
            instead = typed(number(name, given), empty(x))
            result = _where(elementwise(T.tensor_eq, x, infinity), instead, result)
    return result


@implements("full_like")
def _full_like(a: Expression, fill_value: object, dtype: Any = None) -> Expression:
    x = a if dtype is None else cast(a, dtype)
    return _where(True, typed(number("fill_value", fill_value), empty(x)), x)


@implements("zeros_like")
def _zeros_like(a: Expression, dtype: Any = None) -> Expression:
    return _full_like(a, 0, dtype)


@implements("ones_like")
def _ones_like(a: Expression, dtype: Any = None) -> Expression:
    return _full_like(a, 1, dtype)


@implements("isin")
def _isin(
    element: object, test_elements: object, assume_unique: bool = False, invert: bool = False
) -> Expression:
    x, candidates = tensor(element), tensor(test_elements)
    found = derive(T.tensor_isin(x.column, candidates.column), x, candidates)
    found.ranks, found.shaped_like = x.ranks, x.shaped_like
    return mask(elementwise(T.tensor_bitwise_not, found) if invert else found)
