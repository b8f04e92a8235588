"""Writes sparktensor/functions.py from declarations.jsonl, which the declarations generate."""

import ast
import json
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DECLARATIONS = HERE / "declarations.jsonl"
MODULE = HERE / "sparktensor" / "functions.py"

HEADER = '''\
# Generated. Change the declarations, then run: python spark-ext/python/generate_functions.py
# ruff: noqa: E501
"""The tensor functions as columns, with the names and parameters that they have in SQL.

Any argument but `type` and `ndim` may be a `Column`. A string names a column, except where the
parameter is text, such as `dtype` or `mode`. Python numbers and lists are weak, so float32 stays
float32; NumPy arrays and scalars bring their own dtype. `axis` and `axes` are two names for one
parameter. In the examples, `T` is this module and `F` is `pyspark.sql.functions`.
"""

from typing import overload as _overload

from pyspark.sql import Column

from sparktensor import _arguments as _a
from sparktensor._arguments import Model, Operand, Operands, Text, Value
'''

# For each kind of parameter, its converter and its type. The other kinds are values.
KINDS = {
    "TENSOR": ("operand", "Operand"),
    "TENSORS": ("operands", "Operand"),
    "NAMED_TENSORS": ("named_operands", "Operands"),
    "MODEL": ("model", "Model"),
    "STRING": ("text", "Text"),
}

Parameters = list[dict[str, Any]]


def function(declaration: dict[str, Any], catalog: dict[str, Parameters]) -> str:
    name, parameters = declaration["name"], declaration["parameters"]
    declared, arguments = [], [repr(name)]
    for each in parameters:
        parameter = each["name"]
        converter, annotation = KINDS.get(each["kind"], ("value", "Value"))
        if "default" in each:
            default = each["default"]
            default = tuple(default) if isinstance(default, list) else default
            declared.append(f"{parameter}: {annotation} = {default!r}")
            arguments.append(f"_a.optional(_a.{converter}, {parameter}, {default!r})")
        else:
            declared.append(f"{parameter}: {annotation}")
            arguments.append(f"_a.{converter}({parameter})")
    return (
        f"\n\n{aliasing(name, parameters, declared)}{heading(name, declared)}\n"
        f'    """{docstring(declaration, catalog)}\n    """\n'
        f"    return _a.{'step' if declaration['fuses'] else 'call'}({', '.join(arguments)})\n"
    )


def heading(name: str, declared: list[str]) -> str:
    return f"def {name}({', '.join(declared)}) -> Column:"


def aliasing(name: str, parameters: Parameters, declared: list[str]) -> str:
    """The decorator that takes a parameter's other name, and overloads for type checkers."""
    for at, each in enumerate(parameters):
        if "alias" in each:
            renamed = [*declared[:at], "*", f"{each['alias']}: Value", *declared[at + 1 :]]
            overloads = (f"@_overload\n{heading(name, form)} ...\n" for form in (declared, renamed))
            return f"{''.join(overloads)}@_a.alias({each['name']!r}, {each['alias']!r})\n"
    return ""


def docstring(declaration: dict[str, Any], catalog: dict[str, Parameters]) -> str:
    lines = [
        *textwrap.wrap(declaration["doc"], 90),
        "",
        f">>> example = {example(declaration['example'], catalog)}",
        ">>> print(spark.range(1).select(example.cast('string')).first()[0])",
        declaration["result"],
    ]
    return textwrap.indent("\n".join(lines), "    ").lstrip().replace("\\", "\\\\")


def example(sql: str, catalog: dict[str, Parameters]) -> str:
    """Puts an example into Python. One that needs more of SQL than calls and arrays stays SQL."""

    def python(node: ast.expr, kind: str = "") -> str:
        match node:
            case ast.Call(ast.Name("array"), elements):
                return f"[{', '.join(map(python, elements))}]"
            case ast.Call(ast.Name("sequence"), [ast.Constant(first), ast.Constant(int(last))]):
                return f"range({first!r}, {last + 1})"
            case ast.Call(ast.Name("double"), [ast.Constant(str(text))]):
                return f"float({text!r})"
            case ast.Call(ast.Name(name), placed, named) if name in catalog:
                kinds = {each["name"]: each["kind"] for each in catalog[name]}
                arguments = list(map(python, placed, kinds.values()))
                arguments += [f"{k.arg}={python(k.value, kinds.get(k.arg, ''))}" for k in named]
                return f"T.{name}({', '.join(arguments)})"
            case ast.Attribute(value, field):
                return f"{python(value)}.{field}"
            case ast.Name("true" | "false" as truth):
                return truth.title()
            case ast.Constant(str(text)) if kind != "STRING":
                return f"F.lit({text!r})"
            case ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant()):
                return ast.unparse(node)
        raise SyntaxError(sql)

    try:
        return python(ast.parse(sql.replace("=>", "="), mode="eval").body)
    except SyntaxError:
        return f"F.expr({sql!r})"


def source() -> str:
    declarations = list(map(json.loads, DECLARATIONS.read_text(encoding="utf-8").splitlines()))
    catalog = {each["name"]: each["parameters"] for each in declarations}
    return HEADER + "".join(function(each, catalog) for each in declarations)


if __name__ == "__main__":
    MODULE.write_text(source(), encoding="utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--no-cache", MODULE], check=True)
