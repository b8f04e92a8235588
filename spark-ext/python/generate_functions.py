"""Writes sparktensor/functions.py from declarations.jsonl, which the declarations generate."""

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
"""The tensor functions as columns, with the names and parameters that they have in SQL.

Any argument but `type` and `ndim` may be a `Column`. A string names a column, except where the
parameter is text, such as `dtype` or `mode`. Python numbers and lists are weak, so float32 stays
float32; NumPy arrays and scalars bring their own dtype.
"""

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


def function(name: str, fuses: bool, doc: str, parameters: list[dict[str, Any]]) -> str:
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
    lines = textwrap.wrap(doc.replace("\\", "\\\\").replace('"', '\\"'), 90)
    docstring = "\n    ".join(lines) + ("\n    " if len(lines) > 1 else "")
    return (
        f"\n\ndef {name}({', '.join(declared)}) -> Column:\n"
        f'    """{docstring}"""\n'
        f"    return _a.{'step' if fuses else 'call'}({', '.join(arguments)})\n"
    )


def source() -> str:
    lines = DECLARATIONS.read_text(encoding="utf-8").splitlines()
    return HEADER + "".join(function(**json.loads(line)) for line in lines)


if __name__ == "__main__":
    MODULE.write_text(source(), encoding="utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", "--no-cache", MODULE], check=True)
