"""Writes sparktensor/functions.py from docs/functions.md, which the declarations generate."""

import ast
import re
import subprocess
import sys
import textwrap
from pathlib import Path

HERE = Path(__file__).resolve().parent
REFERENCE = HERE.parents[1] / "docs" / "functions.md"
MODULE = HERE / "sparktensor" / "functions.py"

HEADER = '''\
# Generated. Change the declarations, then run: python spark-ext/python/generate_functions.py
"""The tensor functions as columns, with the names and parameters that they have in SQL.

Any argument but `type` and `ndim` may be a `Column`. A string names a column, except where the
parameter is text, such as `dtype` or `mode`. Python numbers and lists are weak, so float32 stays
float32; NumPy arrays and scalars bring their own dtype.
"""

from pyspark.sql import Column

from sparktensor import _arguments as _a
from sparktensor._arguments import Operand, Text, Value
'''

# The reference does not give a parameter's kind, so its name does. One with a text default is text.
KINDS = {
    "operand": "expression t values a b c mean std low high indices q",
    "operands": "tensors",
    "text": "dtype",
    "value": "antialias axes axis data ddof ends k keepdims key largest length multiple ndim offset"
    " order p pad_value ratio scale seed shape size skip_nan starts step steps strides value"
    " widths",
}
TYPES = {"operand": "Operand", "operands": "Operand", "text": "Text", "value": "Value"}

ENTRY = re.compile(r"^### (\w+)\n\n`\1\((.*)\)`\n\n(.+)$", re.MULTILINE)
PARAMETER = re.compile(r"(\w+)(?:=('[^']*'|\[[^\]]*\]|[^\s\],]+))?")


def kind_of(name: str, default: object) -> str:
    if isinstance(default, str):
        return "text"
    for kind, names in KINDS.items():
        if name in names.split():
            return kind
    raise ValueError(f"the parameter {name} is new; add it to KINDS in {Path(__file__).name}")


def parse_default(written: str | None) -> object:
    if written in ("true", "false"):
        return written == "true"
    value = ast.literal_eval(written or "None")
    return tuple(value) if isinstance(value, list) else value


def function(name: str, signature: str, doc: str) -> str:
    parameters, arguments = [], [repr(name)]
    for match in PARAMETER.finditer(signature):
        parameter, default = match[1], parse_default(match[2])
        kind = kind_of(parameter, default)
        if "[" in signature[: match.start()]:
            parameters.append(f"{parameter}: {TYPES[kind]} = {default!r}")
            arguments.append(f"_a.optional(_a.{kind}, {parameter}, {default!r})")
        else:
            parameters.append(f"{parameter}: {TYPES[kind]}")
            arguments.append(f"_a.{kind}({parameter})")
    lines = textwrap.wrap(doc.replace("\\", "\\\\").replace('"', '\\"'), 90)
    docstring = "\n    ".join(lines) + ("\n    " if len(lines) > 1 else "")
    return (
        f"\n\ndef {name}({', '.join(parameters)}) -> Column:\n"
        f'    """{docstring}"""\n'
        f"    return _a.call({', '.join(arguments)})\n"
    )


def source() -> str:
    entries = ENTRY.findall(REFERENCE.read_text(encoding="utf-8"))
    return HEADER + "".join(function(*entry) for entry in entries)


if __name__ == "__main__":
    MODULE.write_text(source(), encoding="utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--no-cache", MODULE], check=True)
