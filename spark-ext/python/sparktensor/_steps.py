"""Names the steps that a chain reads twice.

Spark takes an expression for a tree, so a chain whose steps each read the last one twice would
double with each step. So each column here remembers its call, and `tensor_let` holds a step once.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

from pyspark.sql import Column
from pyspark.sql import functions as F

# A step of up to this many calls is cheap to repeat, and reads better without a name.
_MAX_REPEATED_CALLS = 32
_ARRAY = "array"
_serials = count()
_is_drafting = ContextVar("is_drafting", default=False)


class _Step:
    def __init__(self, function: str, arguments: Sequence[Column]) -> None:
        self.function = function
        self.arguments = arguments
        self.serial = next(_serials)  # higher than that of any step that this one reads
        inside = sum(step.calls for step in _steps(arguments))
        self.calls: int = min(1 + inside, _MAX_REPEATED_CALLS + 1)
        self.finished: Column | None = None


def array(elements: Sequence[Column]) -> Column:
    """An array of tensors. It cannot have a name, so its reader reads its elements."""
    return _remember(F.array(*elements), _Step(_ARRAY, elements))


@contextmanager
def drafting() -> Iterator[None]:
    """Within it, calls give drafts, which name nothing. Spark may only see them after `finish`.

    To name the steps can take a pass over the chain, so this saves one for each call.
    """
    token = _is_drafting.set(True)
    try:
        yield
    finally:
        _is_drafting.reset(token)


def call(function: str, arguments: Sequence[Column]) -> Column:
    """Calls a function that gives a tensor."""
    step = _Step(function, arguments)
    if _is_drafting.get():
        return _remember(F.call_function(function, *arguments), step)
    return _finished(step)


def finish(column: Column) -> Column:
    step = _step_of(column)
    return _finished(step) if step and step.calls > _MAX_REPEATED_CALLS else column


def is_step(column: Column) -> bool:
    return _step_of(column) is not None


def _finished(step: _Step) -> Column:
    parts = []
    last: _Step | None = step
    while last and last.finished is None:
        steps, reads = _steps_to_rewrite(last.arguments)
        parts.append((last, steps, reads))
        last = steps[0] if steps else None
    for last, steps, reads in reversed(parts):
        last.finished = _remember(_with_names(last, steps, reads), last)
    assert step.finished is not None
    return step.finished


def _with_names(last: _Step, steps: Sequence[_Step], reads: Counter[_Step]) -> Column:
    rewritten: dict[_Step, Column] = {}
    bindings: list[tuple[Column, Column]] = []
    for step in steps:
        column = step.finished
        if bindings or column is None:
            column = _call(step, rewritten)
        if reads[step] > 1:
            name = F.lit(f"_{len(bindings)}")
            bindings.append((name, column))
            column = F.call_function("tensor_ref", name)
        rewritten[step] = column
    result = _call(last, rewritten)
    for name, column in reversed(bindings):
        result = F.call_function("tensor_let", name, column, result)
    return result


def _steps_to_rewrite(arguments: Sequence[Column]) -> tuple[list[_Step], Counter[_Step]]:
    """The long steps that lead to the arguments, earliest first, and how often each is read.

    It goes back to the last step through which all earlier ones are read.
    """
    waiting: set[_Step] = set()
    reads: Counter[_Step] = Counter()
    found = []
    while True:
        for step in _steps(arguments):
            if step.calls > _MAX_REPEATED_CALLS:
                reads[step] += 1
                waiting.add(step)
        if waiting:
            latest = max(waiting, key=lambda step: step.serial)
            waiting.remove(latest)
            found.append(latest)
            arguments = latest.arguments
        if not waiting:
            return found[::-1], reads


def _call(caller: _Step, rewritten: Mapping[_Step, Column]) -> Column:
    columns = list(caller.arguments)
    for index, column in enumerate(caller.arguments):
        step = _step_of(column)
        if step and step.function == _ARRAY and rewritten:
            columns[index] = _call(step, rewritten)
        elif step:
            columns[index] = rewritten.get(step, column)
    return F.call_function(caller.function, *columns)


def _steps(columns: Sequence[Column]) -> Iterator[_Step]:
    for column in columns:
        step = _step_of(column)
        if step and step.function == _ARRAY:
            yield from _steps(step.arguments)
        elif step:
            yield step


# A column takes any unknown attribute for a struct's field, so these go to its dictionary.
def _remember(column: Column, step: _Step) -> Column:
    vars(column)["_tensor_step"] = step
    return column


def _step_of(column: Column) -> _Step | None:
    return vars(column).get("_tensor_step")
