"""The class that users hold: NumPy's protocols, operators and methods."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from pyspark.sql import Column
from pyspark.sql import functions as F

from sparktensor import _arguments, _steps
from sparktensor import functions as T
from sparktensor._numpy import indexing, lengths, reductions, registry  # noqa: F401 (they register)
from sparktensor._numpy.expression import Expression, mask

_NO_VALUES = "a sparktensor.array stands for every row, and has no values until its query runs"
_INSTEAD = {"item": "tensor_item(x)", "sort": "np.sort(x)", "tolist": "tensor_to_array(x)"}


def array(column: "Column | str | ColumnArray") -> "ColumnArray":
    """Wraps a tensor column, so that NumPy code for one row builds a fused expression.

    >>> x = sparktensor.array("tensor")
    >>> df = sparktensor.from_numpy(spark, np.array([[1.0, 3.0], [2.0, 8.0]]))
    >>> sparktensor.to_numpy(df.select((x / x.sum()).alias("share")), "share").tolist()
    [[0.25, 0.75], [0.2, 0.8]]
    """
    if isinstance(column, ColumnArray):
        return column
    if not isinstance(column, Column | str):
        raise TypeError(
            f"sparktensor.array takes a Column or a column's name, not {type(column).__name__};"
            " a NumPy array is an operand as it is"
        )
    expression = Expression(_arguments.value(column))
    expression.is_input = not _steps.is_step(expression.column)
    return ColumnArray(expression)


def _call(name: str, arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    with _steps.drafting():
        result = registry.call(name, _unwrap(arguments), {k: _unwrap(v) for k, v in named.items()})
    return tuple(map(ColumnArray, result)) if isinstance(result, tuple) else ColumnArray(result)


def _unwrap(value: Any, depth: int = 2) -> Any:
    if isinstance(value, ColumnArray):
        return value._expression
    if isinstance(value, Shape | DType):
        return value._column()
    if isinstance(value, slice):
        return slice(_unwrap(value.start), _unwrap(value.stop), _unwrap(value.step))
    if depth and isinstance(value, list | tuple):
        each = [_unwrap(entry, depth - 1) for entry in value]
        return each if isinstance(value, list) else tuple(each)
    return value


def _method(name: str) -> Callable[..., "ColumnArray"]:
    def method(self: "ColumnArray", *arguments: Any, **named: Any) -> "ColumnArray":
        result: ColumnArray = _call(name, (self, *arguments), named)
        return result

    method.__name__ = name
    method.__doc__ = f"As `np.{name}` of this array."
    return method


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*arguments: object, **named: object) -> NoReturn:
        raise TypeError(message)

    return refuse


class _LackingMember(TypeError, AttributeError):
    """It is both, so that `hasattr` still works."""


class Shape(_arguments.Wrapper):
    """Each row's shape."""

    def __init__(self, column: Column) -> None:
        self._lengths = column

    def _column(self) -> Column:
        return self._lengths

    def __repr__(self) -> str:
        return "the shape of a sparktensor.array"

    def __getitem__(self, axis: int) -> "ColumnArray":
        axis = registry.integer("an index into a column's shape", axis)
        return Length(lengths.length(F.element_at(self._lengths, axis + 1 if axis >= 0 else axis)))

    __iter__ = __len__ = __bool__ = __eq__ = _refusal(
        f"{_NO_VALUES}, so its shape is no tuple; use x.shape[axis] and x.ndim"
    )


class DType(_arguments.Wrapper):
    """Each row's dtype. Its column holds the name."""

    def __init__(self, column: Column) -> None:
        self._name = column

    def _column(self) -> Column:
        return self._name

    def __repr__(self) -> str:
        return "the dtype of a sparktensor.array"

    def __eq__(self, other: Any) -> Any:
        name = _unwrap(other) if isinstance(other, DType | Column) else np.dtype(other).name
        return ColumnArray(mask(Expression(T.tensor_cast(self._name == name, "bool"), 0)))

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise _LackingMember(
                f"x.dtype.{name} is not supported on a column, whose rows may differ in dtype;"
                " use x.dtype == np.float32, or y.astype(x.dtype)"
            )


class ColumnArray(_arguments.Wrapper, NDArrayOperatorsMixin):
    """One row's tensor, as NumPy would hold it. `sparktensor.array` makes one."""

    def __init__(self, expression: Expression) -> None:
        self._expression = expression

    def _column(self) -> Column:
        return _steps.finish(self._expression.column)

    def __repr__(self) -> str:
        return f"sparktensor.array({self._column()!r})"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **named: Any) -> Any:
        name = ufunc.__name__
        if getattr(np, name, None) is not ufunc:
            raise registry.lacking(f"{name}, which is not one of NumPy's own ufuncs,")
        if "out" in named:
            raise TypeError(
                f"np.{name}: out is not supported on a column, which never changes in place;"
                " for x += y, write x = x + y"
            )
        return _call(name if method == "__call__" else f"{name}.{method}", inputs, named)

    def __array_function__(
        self, function: Any, types: object, arguments: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        name = f"{function.__module__}.{function.__name__}".removeprefix("numpy.")
        if name in ("shape", "ndim", "size") and len(arguments) + len(named) == 1:
            return getattr(self, name)
        return _call(name, arguments, named)

    def __getitem__(self, key: object) -> "ColumnArray":
        with _steps.drafting():
            return ColumnArray(indexing.index(self._expression, _unwrap(key)))

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if name.startswith("_") or not hasattr(np.ndarray, name):
                raise AttributeError(
                    f"a sparktensor.array has no attribute {name!r}; x.alias(name) is its Column"
                )
            advice = f"; use {_INSTEAD[name]}" if name in _INSTEAD else ""
            raise _LackingMember(f"x.{name} is not supported on a column{advice}")

    def __pow__(self, exponent: Any) -> Any:
        is_two = type(exponent) is int and exponent == 2  # NumPy's operator then squares
        return np.square(self) if is_two else np.power(self, exponent)

    @property
    def shape(self) -> Shape:
        return Shape(self._expression.shape())

    @property
    def ndim(self) -> "ColumnArray":
        return Length(lengths.length(self._expression.rank()))

    @property
    def size(self) -> "ColumnArray":
        product = F.aggregate(self._expression.shape(), F.lit(1), lambda a, b: a * b)
        return Length(lengths.length(product))

    @property
    def dtype(self) -> DType:
        return DType(self._expression.dtype())

    T = property(_method("transpose"))
    mT = property(_method("matrix_transpose"))

    def reshape(self, *shape: Any, **named: Any) -> "ColumnArray":
        return _method("reshape")(self, shape[0] if len(shape) == 1 else shape, **named)

    def transpose(self, *axes: Any) -> "ColumnArray":
        return _method("transpose")(self, axes[0] if len(axes) == 1 else axes or None)

    all = _method("all")
    any = _method("any")
    argmax = _method("argmax")
    argmin = _method("argmin")
    argsort = _method("argsort")
    astype = _method("astype")
    clip = _method("clip")
    copy = _method("copy")
    cumsum = _method("cumsum")
    dot = _method("dot")
    flatten = _method("ravel")
    max = _method("max")
    mean = _method("mean")
    min = _method("min")
    prod = _method("prod")
    ravel = _method("ravel")
    repeat = _method("repeat")
    round = _method("round")
    searchsorted = _method("searchsorted")
    squeeze = _method("squeeze")
    std = _method("std")
    sum = _method("sum")
    swapaxes = _method("swapaxes")
    take = _method("take")
    var = _method("var")

    __bool__ = _refusal(
        f"{_NO_VALUES}, so it is neither true nor false; use np.where for if, and &, | and ~"
        " for and, or and not; to filter rows, use tensor_item(x, 'boolean')"
    )
    __len__ = _refusal(f"{_NO_VALUES}, so it has no len; x.shape[0] is each row's length")
    __iter__ = __contains__ = _refusal(
        f"{_NO_VALUES}, so it cannot be iterated; give df.select x.alias(name), index it, or"
        " explode tensor_unstack(x)"
    )
    __array__ = _refusal(
        f"{_NO_VALUES}, so it cannot become a NumPy array, nor be an index into one; use"
        " tensor_take(table, x), np.stack([x, y]), or sparktensor.to_numpy(df, x.alias(name))"
    )
    __float__ = __int__ = _refusal(
        f"{_NO_VALUES}, so it is no Python number; tensor_item(x) is each row's number"
    )
    __setitem__ = _refusal("assignment to an index is not supported on a column; use np.where")


class Length(ColumnArray):
    """A length, or what Python's operators make of lengths and Python numbers."""

    def __neg__(self) -> Any:
        return 0 - self


def _operator(name: str, prefix: str) -> Callable[[Length, object], Any]:
    def operate(self: Length, other: object) -> Any:
        pair = _unwrap((other, self) if prefix else (self, other))
        result = lengths.combine(name, *pair)
        if result is None:
            return getattr(ColumnArray, f"__{prefix}{name}__")(self, other)
        return Length(result)

    return operate


for _name in lengths.OPERATORS:
    for _prefix in ("", "r"):
        setattr(Length, f"__{_prefix}{_name}__", _operator(_name, _prefix))
