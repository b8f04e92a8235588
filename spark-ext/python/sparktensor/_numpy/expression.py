"""A column, with the little that is known of its tensors before a row is read."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from pyspark.sql import Column
from pyspark.sql import functions as F

from sparktensor import _arguments, _steps
from sparktensor import functions as T

MAX_RANK = 8
# To read a step's shape or dtype, a plan spells the step once more. So each read can double it.
_MAX_READS = 8


class Expression:
    def __init__(self, column: Column, rank: int | None = None) -> None:
        self.column = column  # it may be a draft
        # The rank is the largest of these steps' ranks plus their offsets. None has rank 0.
        self.ranks: Mapping[Expression | None, int] = {self: 0} if rank is None else {None: rank}
        self.shaped_like = self
        self.is_bool = False  # False if it is unknown
        self.is_input = False
        self.python_type: type | None = None  # of a length, or what is computed from lengths
        self.reads = 0
        self._reads_before = 0

    def __repr__(self) -> str:
        return "a sparktensor.array"

    def known_rank(self) -> int | None:
        return self.ranks[None] if self.ranks.keys() == {None} else None

    def rank(self) -> Column:
        each = [
            F.lit(offset) if step is None else F.array_size(self._shape_of(step)) + offset
            for step, offset in self.ranks.items()
        ]
        return F.greatest(*each) if len(each) > 1 else each[0]

    def shape(self) -> Column:
        return self._shape_of(self.shaped_like)

    def dtype(self) -> Column:
        self._count_read(self)
        return (self.column if self.is_input else self._no_elements()).getField("dtype")

    def _shape_of(self, step: "Expression") -> Column:
        self._count_read(step)
        if step.is_input:
            return step.column.getField("shape")
        return F.slice(step._no_elements().getField("shape"), 2, MAX_RANK)

    def _no_elements(self) -> Column:
        """Has the dtype, and the shape after a first axis of length 0, at no cost."""
        return _steps.finish(T.tensor_slice(T.tensor_unsqueeze(self.column, 0), 0, 0))

    def _count_read(self, step: "Expression") -> None:
        if step._reads_before == _MAX_READS:
            raise ValueError(
                f"this expression reads the shape or dtype of more than {_MAX_READS} of its own"
                " steps, and each doubles its plan; store a step with df.withColumn(...) and wrap"
                " that column"
            )
        self.reads = max(self.reads, step._reads_before + 1)


def operand(value: object) -> Expression:
    """Converts as a ufunc does: a Python number is weak, and a list is an array."""
    if isinstance(value, Expression):
        return value
    if isinstance(value, Column):
        return Expression(value)
    if isinstance(value, np.generic) or not isinstance(value, int | float):
        return tensor(value)
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise TypeError(f"the integer {value} is past int64; write it as a float or an np.uint64")
    number = Expression(_arguments.value(value), 0)
    number.is_bool = isinstance(value, bool)
    return number


def tensor(value: object) -> Expression:
    """Converts as `np.asarray` does, after which a number has a dtype too."""
    if isinstance(value, Expression) and value.python_type:
        return elementwise(T.tensor_cast, value, dtype=value.python_type)
    if isinstance(value, Expression | Column):
        return operand(value)
    array = np.asanyarray(value)
    if array.dtype.kind in "OSUc":
        raise TypeError(
            "an operand must be a sparktensor.array, a Column, or real numbers,"
            f" not {type(value).__name__} of dtype {array.dtype}"
        )
    constant = Expression(_arguments.operand(array), array.ndim)
    constant.is_bool = array.dtype == bool
    return constant


def apply(
    function: Callable[..., Column], *operands: Expression, gains: int | None, **settings: Any
) -> Expression:
    """Calls a function whose result has `gains` more axes than the operand with the most."""
    result = derive(function(*(each.column for each in operands), **settings), *operands)
    if gains is not None:
        ranks: dict[Expression | None, int] = {}
        for each in operands:
            for step, offset in each.ranks.items():
                ranks[step] = max(offset + gains, ranks.get(step, offset + gains))
        result.ranks = ranks
    return result


def elementwise(function: Callable[..., Column], *values: object, **settings: Any) -> Expression:
    """Calls a function whose result has the shape to which its operands broadcast."""
    operands = list(map(operand, values))
    result = apply(function, *operands, gains=0, **settings)
    shapes = {each.shaped_like for each in operands if each.known_rank() != 0}
    if len(shapes) == 1:
        result.shaped_like = shapes.pop()
    return result


def derive(column: Column, *sources: Expression, rank: int | None = None) -> Expression:
    """Wraps a column that reads `sources`."""
    result = Expression(column, rank)
    result.reads = result._reads_before = max(each.reads for each in sources)
    return result


def mask(result: Expression) -> Expression:
    result.is_bool = True
    return result


def by_rank(x: Expression, setting: Callable[[int], Any]) -> Any:
    """Gives each row the setting for its own rank."""
    rank = x.known_rank()
    if rank is not None:
        return setting(rank)
    settings = _arguments.value([setting(rank) for rank in range(MAX_RANK + 1)])
    # A rank out of range comes from a faulty row, whose own error must not turn into a NULL.
    return F.get(settings, F.least(F.greatest(x.rank(), F.lit(0)), F.lit(MAX_RANK)))


def with_rank(x: Expression, rank: int) -> Expression:
    """Fails on a row of another rank."""
    if x.known_rank() == rank:
        return x
    return derive(T.tensor_transpose(x.column, range(rank)), x, rank=rank)


def flat(x: Expression) -> Expression:
    return derive(T.tensor_reshape(x.column, -1), x, rank=1)


def empty(x: Expression) -> Expression:
    """Has x's dtype but no elements, so what is computed from it costs nothing."""
    return apply(T.tensor_slice, flat(x), gains=0, starts=0, ends=0)


def typed(number: float, nothing: Expression) -> Expression:
    """Gives a number the dtype of an empty vector."""
    one = T.tensor_pad_to(nothing.column, 1, number)
    return derive(T.tensor_squeeze(one), nothing, rank=0)
