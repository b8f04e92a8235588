"""Turns Python arguments into a call by the function's name, which Spark Connect can carry too."""

import functools
import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyspark.sql import Column
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from sparktensor import _steps
from sparktensor._arrays import canonical
from sparktensor._session import _has_jar


class Wrapper(ABC):
    """Stands for a column wherever a function takes one."""

    @abstractmethod
    def _column(self) -> Column: ...

    def alias(self, name: str) -> Column:
        """Gives the Column, under this name."""
        return self._column().alias(name)


Operand = Column | Wrapper | str | float | Sequence[Any] | NDArray[Any] | np.generic | None
Operands = Operand | Mapping[str, Operand]
Value = Operand | bytes
Model = Column | str | os.PathLike[str] | bytes
Text = Column | Wrapper | str | np.dtype[Any] | type | None

_FUNCTIONS = "io.sparktensor.spark.TensorFunctions"
_MAX_LITERAL_BYTES = 64 << 10  # as in the jar


def call(function: str, *arguments: Column | None) -> Column:
    """Calls a function by position; None stands for an argument that is left out."""
    return F.call_function(function, *_in_place(arguments))


def step(function: str, *arguments: Column | None) -> Column:
    """As `call`, for a function that gives a tensor and fuses."""
    return _steps.call(function, _in_place(arguments))


def _in_place(arguments: Sequence[Column | None]) -> list[Column]:
    given = list(arguments)
    while given and given[-1] is None:
        given.pop()
    # NULL would make the result NULL, so an empty struct holds the place.
    return [F.struct() if each is None else each for each in given]


def alias(name: str, other: str) -> Callable[[Callable[..., Column]], Callable[..., Column]]:
    """Lets a function take its parameter `name` as `other` too."""

    def decorate(function: Callable[..., Column]) -> Callable[..., Column]:
        position = list(inspect.signature(function).parameters).index(name)

        @functools.wraps(function)
        def renaming(*arguments: Any, **named: Any) -> Column:
            if other in named:
                if name in named or position < len(arguments):
                    raise TypeError(
                        f"{function.__name__}: {name} is given twice;"
                        f" {other} is another name for it"
                    )
                named[name] = named.pop(other)
            return function(*arguments, **named)

        return renaming

    return decorate


def optional(convert: Callable[[Any], Column], argument: object, default: object) -> Column | None:
    if argument is None or (type(argument) is type(default) and repr(argument) == repr(default)):
        return None
    return convert(argument)


def operand(argument: Operand) -> Column:
    """Converts a tensor argument. What comes from NumPy keeps its dtype, as one binary value."""
    if isinstance(argument, int) and 2**63 <= argument < 2**64:
        argument = np.uint64(argument)  # as a weak number it would be a float, and lose digits
    if not isinstance(argument, np.ndarray | np.generic):
        return value(argument)
    array = canonical(argument)
    data = array.tobytes()
    large = _from_bytes_in_jar(data, array) if len(data) > _MAX_LITERAL_BYTES else None
    if large is not None:
        return large
    return call("tensor_from_bytes", F.lit(data), text(array.dtype), value(array.shape))


def _from_bytes_in_jar(data: bytes, array: NDArray[Any]) -> Column | None:
    """Hands large bytes straight to the jar, so that no text of a column or a plan spells them."""
    if is_remote():
        return None
    from pyspark import SparkContext  # which a Connect-only client lacks

    jvm: Any = SparkContext._jvm
    if jvm is None or not _has_jar(jvm):
        return None
    no_options = jvm.java.util.ArrayList().toArray()
    from_bytes = getattr(jvm, _FUNCTIONS).tensor_from_bytes
    return Column(from_bytes(data, array.dtype.name, list(array.shape), no_options))


def operands(argument: Operand) -> Column:
    if isinstance(argument, list | tuple):
        return _steps.array([operand(each) for each in argument])
    return value(argument)


def named_operands(argument: Operands) -> Column:
    if isinstance(argument, Mapping):
        return F.struct(*(operand(each).alias(name) for name, each in argument.items()))
    return operand(argument)


def model(argument: Model) -> Column:
    """A string is a path. A model's bytes travel as any large constant does."""
    if isinstance(argument, bytes):
        return call("tensor_to_bytes", operand(np.frombuffer(argument, np.uint8)))
    return F.lit(os.fspath(argument) if isinstance(argument, os.PathLike) else argument)


def text(argument: Text) -> Column:
    if isinstance(argument, np.dtype | type):
        return F.lit(np.dtype(argument).name)
    return argument._column() if isinstance(argument, Wrapper) else F.lit(argument)


def value(argument: Value) -> Column:
    """Converts a setting or a weak number. A string names a column."""
    if isinstance(argument, str):
        return F.col(argument)
    if isinstance(argument, Wrapper):
        return argument._column()
    if isinstance(argument, np.ndarray | np.generic):
        return value(argument.tolist())
    if isinstance(argument, list | tuple | range):
        return F.array(*map(value, argument))
    if isinstance(argument, int) and not -(2**31) <= argument < 2**31:
        # lit refuses what is past int64, and its BIGINT would make a list strong.
        return F.expr(f"{argument:d}")
    if argument is None or isinstance(argument, Column | int | float | bytes | bytearray):
        return F.lit(argument)
    raise TypeError(
        "an argument must be a column, a column's name, a number, a list or a NumPy array,"
        f" not {type(argument).__name__}"
    )
