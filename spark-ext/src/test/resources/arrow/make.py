"""Writes the Arrow files beside this script with PyArrow, for the tests of the reader."""

import datetime
import decimal
import json
from pathlib import Path

import numpy as np
import pyarrow as pa

FOLDER = Path(__file__).parent


def write(name: str, *tables: pa.Table, rows: int | None = None, **options: object) -> None:
    new = pa.ipc.new_stream if name.endswith("s") else pa.ipc.new_file
    settings = pa.ipc.IpcWriteOptions(**options)
    with new(str(FOLDER / name), tables[0].schema, options=settings) as writer:
        for table in tables:
            writer.write_table(table, rows)


def marked(name: str, kind: str, storage: pa.Array, metadata: object, **more: str) -> pa.Table:
    marks = {
        "ARROW:extension:name": f"arrow.{kind}_shape_tensor",
        "ARROW:extension:metadata": json.dumps(metadata),
        **more,
    }
    return pa.table([storage], pa.schema([pa.field(name, storage.type, metadata=marks)]))


def beside(*tables: pa.Table) -> pa.Table:
    fields = [field for table in tables for field in table.schema]
    return pa.table([column for table in tables for column in table.columns], pa.schema(fields))


def ragged(element: pa.DataType, rank: int, rows: list[object]) -> pa.Array:
    shape = pa.list_(pa.int32(), rank)
    return pa.array(rows, pa.struct([("data", pa.list_(element)), ("shape", shape)]))


def values() -> pa.Table:
    """A row of NULLs between two rows of values."""
    long = "longer than twelve bytes"
    columns = {
        "bool": (pa.bool_(), True, False),
        "int8": (pa.int8(), -128, 1),
        "int16": (pa.int16(), -32768, 1),
        "int32": (pa.int32(), -(2**31), 1),
        "uint8": (pa.uint8(), 255, 1),
        "uint16": (pa.uint16(), 65535, 1),
        "uint32": (pa.uint32(), 2**32 - 1, 1),
        "uint64": (pa.uint64(), 2**64 - 1, 1),
        "float16": (pa.float16(), np.float16(-1.5), np.float16("inf")),
        "float64": (pa.float64(), 0.1, -2.0),
        "decimal": (pa.decimal128(5, 2), decimal.Decimal("-123.45"), decimal.Decimal("0.01")),
        "string": (pa.string(), "é", ""),
        "large": (pa.large_string(), long, "b"),
        "view": (pa.string_view(), long, "short"),
        "binary": (pa.binary(2), b"ab", b"cd"),
        "category": (pa.dictionary(pa.int8(), pa.string()), "cat", "dog"),
        "date": (pa.date64(), datetime.date(1969, 12, 31), datetime.date(2024, 2, 29)),
        "nanos": (pa.timestamp("ns"), -1, 1_500),
        "seconds": (pa.timestamp("s", "Asia/Tokyo"), 0, 86_400),
        "duration": (pa.duration("ms"), 1_500, 0),
        "list": (pa.large_list(pa.list_(pa.int64())), [[1, None], None, []], [[2]]),
        "pair": (pa.list_(pa.float32(), 2), [1, 2], [3, 4]),
        "struct": (pa.struct([("a", pa.int8()), ("b", pa.string())]), (1, None), (2, "x")),
        "map": (pa.map_(pa.string(), pa.int8()), [("a", 1), ("b", None)], [("c", 3)]),
        "nothing": (pa.null(), None, None),
    }
    return pa.table({name: pa.array([a, None, b], type) for name, (type, a, b) in columns.items()})


def tensors() -> pa.Table:
    """A row of NULLs between two rows of tensors."""
    bits = pa.array([[True, False, True], None, [False, True, True]], pa.list_(pa.bool_(), 3))
    brain = pa.array([[0x3F80], None, [0xC000]], pa.list_(pa.uint16(), 1))
    turned = ragged(pa.int16(), 2, [(range(6), [2, 3]), None, ([7, 8], [2, 1])])
    own = pa.array(
        [([3], "uint8", b"\1\2\3"), None, ([], "float64", np.float64(2.5).tobytes())],
        pa.struct([("shape", pa.list_(pa.int64())), ("dtype", pa.string()), ("data", pa.binary())]),
    )
    pairs = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(6, dtype="int32").reshape(3, 2))
    nested = pa.ListArray.from_arrays([0, 2, 2, 3], pairs, mask=pa.array([False, True, False]))
    return beside(
        marked("bits", "fixed", bits, {"shape": [3]}),
        marked("brain", "fixed", brain, {"shape": []}, **{"sparktensor.dtype": "bfloat16"}),
        marked("turned", "variable", turned, {"permutation": [1, 0]}),
        pa.table({"own": own, "nested": nested}),
    )


def counted(rows: int, width: int) -> pa.Table:
    """Row i has the tensors (i + arange(width)) % 251, and i % 7 times the value i."""
    ids = np.arange(rows)
    fixed = ((ids[:, None] + np.arange(width)) % 251).astype("int32")
    varied = ragged(pa.int16(), 1, [([i] * (i % 7), [i % 7]) for i in range(rows)])
    return beside(
        pa.table({"id": ids, "fixed": pa.FixedShapeTensorArray.from_numpy_ndarray(fixed)}),
        marked("varied", "variable", varied, {}),
    )


def categories(*names: str) -> pa.Table:
    keys = pa.array([len(names) - 1, 0], pa.uint8())
    return pa.table({"category": pa.DictionaryArray.from_arrays(keys, list(names))})


write("values.arrow", values())
write("values-lz4.arrows", values(), rows=2, compression="lz4")
write("tensors.arrow", tensors())
write("tensors-zstd.arrows", tensors(), rows=2, compression="zstd")
write("counted.arrow", counted(200, 16))
write("counted.arrows", counted(200, 16), rows=9)
write("counted-lz4.arrow", counted(200, 1000), rows=150, compression="lz4")
write("counted-zstd.arrow", counted(200, 1000), rows=150, compression="zstd")
changes = [categories("a"), categories("a", "b"), categories("c", "d", "e")]
write("dictionaries.arrows", *changes, emit_dictionary_deltas=True)
write("time.arrow", pa.table({"clock": [datetime.time(1)], "id": [7]}))
hole = pa.array([[1, None]], pa.list_(pa.int8(), 2))
write("null-element.arrow", marked("t", "fixed", hole, {"shape": [2]}))
write("wrong-shape.arrow", marked("t", "variable", ragged(pa.int8(), 1, [([1], [9])]), {}))
