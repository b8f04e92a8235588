"""Runs the Python examples on a page of the docs."""

import contextlib
import io
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def examples(page):
    """Returns each block of Python that is followed by its output, with that output."""
    found = re.findall(r"^```python\n([^`]*)^```\n+```text\n(.*?)^```", read(page), re.S | re.M)
    assert found, page
    return found


def run_page(page, spark, paths):
    """Checks what each example prints, and returns the variables that they leave.

    `paths` says where to find each file or folder that the page names.
    """
    scope = {"spark": spark}
    for code, shown in examples(page):
        for name, path in paths.items():
            code = code.replace(name, str(path))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, scope)
        assert printed.getvalue().strip() == shown.strip(), printed.getvalue()
    return scope
