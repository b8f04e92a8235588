"""Holds the package to docs/api/python.txt, which lists what programs may rely on."""

import inspect
import os
from pathlib import Path

import sparktensor
import sparktensor.torch

BASELINE = Path(__file__).parents[3] / "docs" / "api" / "python.txt"
COMMAND = "API_RECORD=1 pytest spark-ext/python/tests/test_public_api.py"


def describe(name, value):
    """A line for each parameter, so that a new optional one adds a line and changes none."""
    if not callable(value):
        yield name
        return
    parameters = inspect.signature(value).parameters.values()
    yield f"{name} requires {sum(each.default is each.empty for each in parameters)}"
    for position, each in enumerate(parameters):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else position
        yield f"{name} {place}: {each.replace(annotation=each.empty)}"
    if inspect.isclass(value):
        for member, method in vars(value).items():
            if member in ("__iter__", "__len__") or not member.startswith("_"):
                yield from describe(f"{name}.{member}", method)


def surface():
    for name in sparktensor.__all__:
        yield from describe(name, getattr(sparktensor, name))
    for module in (sparktensor.functions, sparktensor.torch, sparktensor.transforms):
        for name, value in vars(module).items():
            if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__:
                yield from describe(f"{module.__name__.partition('.')[2]}.{name}", value)


def test_the_public_api_only_grows():
    present = set(surface())
    recorded = set(BASELINE.read_text().splitlines())
    assert not recorded - present, "these are released, and have been removed or changed"
    if os.environ.get("API_RECORD"):
        BASELINE.write_text("".join(f"{line}\n" for line in sorted(present)))
    else:
        assert not present - recorded, f"if these are to be public for good, run {COMMAND}"
