"""Names the steps that a chain reads twice.

Spark takes an expression for a tree, so a chain whose steps each read the last one twice would
double with each step. So each column here remembers its call, and `tensor_let` holds a step once.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from pyspark.sql import Column
from pyspark.sql import functions as F

# A step of up to this many calls is cheap to repeat, and reads better without a name.
_MAX_REPEATED_CALLS = 32
_ARRAY = "array"
_serials = count()


class _Step:
    def __init__(self, function: str, arguments: Sequence[Column]) -> None:
        self.function = function
        self.arguments = arguments
        self.serial = next(_serials)  # higher than that of any step that this one reads
        inside = sum(step.calls for step, _ in _steps(arguments))
        self.calls: int = min(1 + inside, _MAX_REPEATED_CALLS + 1)


def array(elements: Sequence[Column]) -> Column:
    """An array of tensors. It cannot have a name, so its reader reads its elements."""
    return _remember(F.array(*elements), _Step(_ARRAY, elements))


def call(function: str, arguments: Sequence[Column]) -> Column:
    """Calls a function that gives a tensor."""
    steps, reads = _steps_to_rewrite(arguments)
    rewritten: dict[_Step, Column] = {}
    bindings: list[tuple[Column, Column]] = []
    for step, written in steps:
        column = _call(step.function, step.arguments, rewritten) if rewritten else written
        if reads[step] > 1:
            name = F.lit(f"_{len(bindings)}")
            bindings.append((name, column))
            column = F.call_function("tensor_ref", name)
        if bindings:
            rewritten[step] = column
    result = _call(function, arguments, rewritten)
    for name, column in reversed(bindings):
        result = F.call_function("tensor_let", name, column, result)
    return _remember(result, _Step(function, arguments))


def _steps_to_rewrite(
    arguments: Sequence[Column],
) -> tuple[list[tuple[_Step, Column]], Counter[_Step]]:
    """The long steps that lead to the arguments, earliest first, and how often each is read.

    It goes back to the last step through which all earlier ones are read.
    """
    waiting: dict[_Step, Column] = {}
    reads: Counter[_Step] = Counter()
    found = []
    while True:
        for step, column in _steps(arguments):
            if step.calls > _MAX_REPEATED_CALLS:
                reads[step] += 1
                waiting[step] = column
        if waiting:
            latest = max(waiting, key=lambda step: step.serial)
            found.append((latest, waiting.pop(latest)))
            arguments = latest.arguments
        if not waiting:
            return found[::-1], reads


def _call(function: str, arguments: Sequence[Column], rewritten: Mapping[_Step, Column]) -> Column:
    columns = list(arguments)
    for index, column in enumerate(arguments):
        step = _step_of(column)
        if step and step.function == _ARRAY and rewritten:
            columns[index] = _call(_ARRAY, step.arguments, rewritten)
        elif step:
            columns[index] = rewritten.get(step, column)
    return F.call_function(function, *columns)


def _steps(columns: Sequence[Column]) -> Iterator[tuple[_Step, Column]]:
    for column in columns:
        step = _step_of(column)
        if step and step.function == _ARRAY:
            yield from _steps(step.arguments)
        elif step:
            yield step, column


# A column takes any unknown attribute for a struct's field, so these go to its dictionary.
def _remember(column: Column, step: _Step) -> Column:
    vars(column)["_tensor_step"] = step
    return column


def _step_of(column: Column) -> _Step | None:
    return vars(column).get("_tensor_step")
