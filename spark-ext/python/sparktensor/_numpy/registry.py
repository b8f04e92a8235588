"""Finds our version of a NumPy function, and refuses the arguments that it lacks."""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as F

from sparktensor import _arguments
from sparktensor._numpy.expression import Expression, flat, tensor

# Marks a parameter that is there for its position, and takes only its default.
Only = Annotated[object, "only its default"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
FUNCTIONS: dict[str, Callable[..., Any]] = {}

_INSTEAD = {
    "argwhere": "tensor_nonzero",
    "bincount": "tensor_bincount",
    "convolve": "tensor_correlate, and flip the kernel with np.flip",
    "correlate": "tensor_correlate",
    "cov": "tensor_cov_agg",
    "fft.irfft": "tensor_irfft",
    "fft.rfft": "tensor_rfft",
    "nonzero": "tensor_nonzero",
    "unstack": "tensor_unstack",
}


def implements(*names: str) -> Callable[[_Function], _Function]:
    """Names are those within `numpy`. The function has NumPy's parameters, in its order."""

    def register(function: _Function) -> _Function:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


def call(name: str, arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    if name not in FUNCTIONS:
        advice = f"; see sparktensor.functions.{_INSTEAD[name]}" if name in _INSTEAD else ""
        raise TypeError(f"np.{name} is not supported on a column{advice}")
    signature = inspect.signature(FUNCTIONS[name])
    try:
        for key in named.keys() - signature.parameters.keys():
            raise lacking(f"the argument {key}")
        for key, value in signature.bind(*arguments, **named).arguments.items():
            parameter = signature.parameters[key]
            is_default = type(value) is type(parameter.default) and value == parameter.default
            if parameter.annotation is Only and not is_default:
                raise lacking(f"{key} other than {parameter.default!r}")
        return FUNCTIONS[name](*arguments, **named)
    except TypeError as error:
        raise TypeError(f"np.{name}: {error}") from None


def lacking(what: str) -> TypeError:
    return TypeError(f"{what} is not supported on a column")


def integer(name: str, value: Any) -> int:
    if isinstance(value, Expression | Column):
        raise TypeError(
            f"{name} must be one integer for all rows; for one that differs, give"
            " tensor_item(n, 'int') to the matching function of sparktensor.functions"
        )
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be one integer, not {type(value).__name__}") from None


def extent(name: str, value: object) -> int | Column:
    """An integer that may differ from row to row."""
    if not isinstance(value, Expression):
        return value if isinstance(value, Column) else integer(name, value)
    if value.python_type is not int:
        kind = "a float" if value.python_type else "a tensor"
        raise TypeError(f"{name} must be one integer, not {kind}; use tensor_item(n, 'int')")
    return value.column


def extents(each: Sequence[int | Column]) -> Sequence[int | Column] | Column:
    """A NULL among them gives NULL, where a function would refuse the array that holds it."""
    if not any(isinstance(entry, Column) for entry in each):
        return each
    whole = F.array(_arguments.value(each))
    return F.get(F.filter(whole, lambda array: F.forall(array, lambda n: n.isNotNull())), 0)


def integers(name: str, value: Any) -> list[int]:
    return [integer(name, each) for each in entries(value)]


def entries(value: Any) -> list[Any]:
    """Takes one value for a list of one."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return list(value) if isinstance(value, list | tuple | range) else [value]


def number(name: str, value: object) -> float:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if not isinstance(value, int | float):
        raise lacking(f"{name} other than one number")
    return value


def along(a: object, axis: object) -> tuple[Expression, int]:
    """Where NumPy takes one axis, None is that of the flattened array."""
    return (flat(tensor(a)), 0) if axis is None else (tensor(a), integer("axis", axis))
