"""Runs one text on a column and on each row's NumPy array, and compares the results."""

import warnings
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import sparktensor
from numpy.testing import assert_allclose, assert_array_equal


class Case(NamedTuple):
    text: str
    rows: list
    # How large the terms of a float result may be, whose last bits may differ. None is exact.
    scale: float | None = 0


def in_numpy(text, row):
    """Gives None where NumPy refuses the row."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return np.asarray(eval(text, {"np": np, "x": row}))
        except (TypeError, ValueError, IndexError, OverflowError):
            return None


def check(spark, cases):
    """All cases share one query. A row that NumPy refuses goes in as NULL, and so does the last."""
    count = max(len(case.rows) for case in cases) + 1
    inputs, outputs, expected = {"id": range(count)}, [], []
    for at, (text, rows, _) in enumerate(cases):
        rows = [*rows, *[None] * (count - len(rows))]
        expected.append([None if row is None else in_numpy(text, row) for row in rows])
        accepted = [None if each is None else row for row, each in zip(rows, expected[-1])]
        assert any(row is not None for row in accepted), text
        inputs[f"x{at}"] = sparktensor.to_arrow(accepted)
        outputs.append(eval(text, {"np": np, "x": sparktensor.array(f"x{at}")}).alias(f"y{at}"))
    df = spark.createDataFrame(pa.table(inputs)).coalesce(1)
    for index, *results in df.select("id", *outputs).collect():
        for case, wanted, result in zip(cases, expected, results, strict=True):
            if wanted[index] is None:
                assert result is None, case.text
            else:
                label = f"{case.text} where x = {case.rows[index]!r}"
                compare(sparktensor.view(result), wanted[index], case.scale, label)


def compare(actual, wanted, scale, label):
    if scale is None or wanted.dtype.kind != "f":
        assert_array_equal(actual, wanted, label, strict=True)
    else:
        slack = 4 * float(np.finfo(wanted.dtype).eps)
        assert_allclose(actual, wanted, slack, slack * scale, err_msg=label, strict=True)
