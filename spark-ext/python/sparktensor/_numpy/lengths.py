"""Arithmetic on lengths. NumPy gives them as Python numbers, so here they stay weak SQL numbers."""

import operator
from collections.abc import Callable

from pyspark.sql import Column
from pyspark.sql import functions as F

from sparktensor._numpy.expression import Expression, operand
from sparktensor._numpy.registry import lacking

OPERATORS: dict[str, Callable[[Column, Column], Column]] = {
    "add": operator.add,
    "floordiv": lambda a, b: F.floor(a / b),
    "mod": lambda a, b: a - F.floor(a / b) * b,
    "mul": operator.mul,
    "pow": F.pow,
    "sub": operator.sub,
    "truediv": operator.truediv,
}


def length(column: Column, python_type: type = int) -> Expression:
    result = Expression(column.cast("bigint" if python_type is int else "double"), 0)
    result.python_type = python_type
    return result


def combine(name: str, a: object, b: object) -> Expression | None:
    """Applies an operator as Python would, or gives None unless both are Python numbers."""
    types = {each.python_type if isinstance(each, Expression) else type(each) for each in (a, b)}
    if not types <= {int, float}:
        return None
    if name == "pow" and types == {int} and isinstance(b, Expression):
        # In Python, the exponent's sign would decide between an int and a float.
        raise lacking("an integer, unlike a float, to the power of a length")
    is_fraction = name == "truediv" or (name == "pow" and isinstance(b, int) and b < 0)
    column = OPERATORS[name](operand(a).column, operand(b).column)
    return length(column, float if is_fraction or float in types else int)
