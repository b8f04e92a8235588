"""Writes the tables beside this script with PyArrow, most as both Arrow and Parquet."""

import datetime
import decimal
import json
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).parent
RAY = "ray.data.arrow_tensor"


def parquet(name: str, table: pa.Table, **options: object) -> None:
    (FOLDER / name).parent.mkdir(exist_ok=True)
    pq.write_table(table, FOLDER / f"{name}.parquet", **options)


def arrow(name: str, table: pa.Table, rows: int | None = None) -> None:
    (FOLDER / name).parent.mkdir(exist_ok=True)
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream(str(FOLDER / f"{name}.arrows"), table.schema, options=options) as writer:
        writer.write_table(table, rows)


def both(name: str, table: pa.Table) -> None:
    arrow(name, table, rows=2)
    parquet(name, table, data_page_size=1, write_batch_size=1)


Column = tuple[pa.Array, dict[str, str | bytes] | None]


def table_of(**columns: Column) -> pa.Table:
    fields = [pa.field(name, array.type, metadata=keys) for name, (array, keys) in columns.items()]
    return pa.table([array for array, _ in columns.values()], pa.schema(fields))


def extension(name: str, metadata: bytes, rows: list[object], storage: pa.DataType) -> Column:
    keys: dict[str, str | bytes] = {
        "ARROW:extension:name": name,
        "ARROW:extension:metadata": metadata,
    }
    return pa.array(rows, storage), keys


def lists(dtype: str, depth: int) -> pa.DataType:
    return pa.list_(lists(dtype, depth - 1)) if depth else pa.type_for_alias(dtype)


def hugging_face(shape: list[int | None], dtype: str, rows: list[object]) -> Column:
    name = f"datasets.features.features.Array{len(shape)}DExtensionType"
    return extension(name, json.dumps([shape, dtype]).encode(), rows, lists(dtype, len(shape)))


def extension_types() -> pa.Table:
    """A row of NULLs between two rows of values."""
    square = [[[1, 2], [3, 4]], None, [[5, 6], [7, 8]]]
    flat: list[object] = [[1, 2, 3, 4], None, [5, 6, 7, 8]]
    ragged = pa.struct([("data", pa.large_list(pa.int8())), ("shape", pa.list_(pa.int64()))])
    features = {
        name: {"shape": [2, 2], "dtype": "int8", "_type": "Array2D"} for name in ("old", "changed")
    }
    return table_of(
        ray=extension(RAY, b"[2, 2]", flat, lists("int8", 1)),
        pickled=extension(f"{RAY}_v2", pickle.dumps((1, 2, 1, 2)), flat, pa.large_list(pa.int8())),
        ragged=extension(
            "ray.data.arrow_variable_shaped_tensor",
            pickle.dumps(2),
            [([1, 2, 3], [3, 1]), None, ([], [0, 5])],
            ragged,
        ),
        square=hugging_face([2, 2], "int16", [*square]),
        growing=hugging_face([None, 1, 2], "uint8", [[[[1, 2]], [[3, 4]], [[5, 6]]], None, []]),
        bits=hugging_face([1, 1, 1, 1, 2], "bool", [[[[[[True, False]]]]], None, None]),
        hollow=hugging_face([None, 0], "int8", [[[], []], None, []]),
        old=extension("arrow.py_extension_type", b"\x80\x04 a class", [*square], lists("int8", 2)),
        changed=(pa.array(flat, lists("int8", 1)), None),
        words=hugging_face([1, 2], "string", [[["a", "b"]], None, None]),
        runs=extension(RAY, pickle.dumps(print), flat, lists("int8", 1)),
        short=extension(RAY, b"[5]", flat, lists("int8", 1)),
        uneven=hugging_face([2, 2], "int8", [[[1], [2, 3, 4]], None, None]),
        tall=hugging_face([1, 2], "int8", [*square]),
        holed=hugging_face([2, 2], "int8", [[[1, 2], None], None, None]),
    ).replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def extra_types() -> pa.Table:
    """The types that Spark's Parquet reader lacks, with a row of NULLs in the middle."""
    half, clock = np.float16, datetime.time(1, 2, 3, 4000)
    nested = pa.struct([("a", pa.int8()), ("b", pa.map_(pa.string(), pa.time32("ms")))])
    columns = {
        "float32": (pa.float32(), 1.5, -2.0),
        "half": (pa.float16(), half(-1.5), half("inf")),
        "halves": (pa.list_(pa.float16()), [half(0.25), None, half(3)], []),
        "nanos": (pa.timestamp("ns"), -1, 1_500),
        "instant": (pa.timestamp("ns", "UTC"), 0, 86_400_000_000_000),
        "millis": (pa.time32("ms"), clock, 0),
        "micros": (pa.time64("us"), clock, 1),
        "fine": (pa.time64("ns"), clock, 1_999),
        "price": (pa.decimal32(5, 2), decimal.Decimal("-123.45"), decimal.Decimal("0.01")),
        "total": (pa.decimal64(12, 0), decimal.Decimal(-(10**11)), decimal.Decimal(1)),
        "uuid": (pa.uuid(), b"0123456789abcdef", b"fedcba9876543210"),
        "nested": (nested, (1, [("k", clock)]), (2, [])),
        "wide": (pa.list_(pa.decimal256(50, 0)), [decimal.Decimal(1)], []),
    }
    return pa.table({name: pa.array([a, None, b], type) for name, (type, a, b) in columns.items()})


def shards() -> None:
    """What a job writes when some of its tasks have no rows, or rows with no values."""
    x = extension("arrow.fixed_shape_tensor", b'{"shape":[1]}', [[7]], pa.list_(pa.int8(), 1))
    both("shards/0-no-columns", pa.table({}))
    both("shards/1-no-rows", pa.table({"id": [], "x": [], "boxes": [], "info": []}))
    untyped = {"id": [1], "x": [None], "boxes": [[None]], "info": [{"a": 1, "b": None}]}
    both("shards/2-no-values", pa.table(untyped))
    full = table_of(
        id=(pa.array([2]), None),
        x=x,
        boxes=(pa.array([[{"label": "cat", "sides": [0.5]}]]), None),
        info=(pa.array([{"b": "text", "c": True, "a": 2}]), None),
        late=(pa.array([9]), None),
    )
    both("shards/3-full", full)
    both("shards/4-conflict", pa.table({"info": [{"a": "one"}]}))


def huge() -> pa.Table:
    """One row whose values a heap of 1 GiB cannot hold, and one that it can."""
    size = 900 << 20
    zeros = np.zeros(size // 3 // 8, "int64")
    values = pa.ListArray.from_arrays([0, len(zeros)], zeros)
    return table_of(
        binary=(pa.array([bytes(size)]), None),
        string=(pa.array(["x" * (size // 4)]), None),
        array=(values, None),
        tensor=(
            values,
            {"ARROW:extension:name": RAY, "ARROW:extension:metadata": "[300, 131072]"},
        ),
        fits=(pa.array([bytes(100 << 20)]), None),
    )


both("extensions", extension_types())
both("extra", extra_types())
ENCODINGS = {
    **dict.fromkeys(["float32", "half", "nanos", "millis"], "BYTE_STREAM_SPLIT"),
    **dict.fromkeys(["instant", "fine"], "DELTA_BINARY_PACKED"),
    "halves.list.element": "DELTA_BYTE_ARRAY",
}
parquet(
    "extra-brotli",
    extra_types(),
    compression="brotli",
    data_page_version="2.0",
    use_dictionary=False,
    column_encoding=ENCODINGS,
)
union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
arrow("union", pa.table({"union": pa.StructArray.from_arrays([union], ["u"]), "id": [7]}))
parquet("nan", pa.table({"x": [1.0, float("nan"), 2.0, 9.0]}), row_group_size=2)
shards()
arrow("huge", huge())
parquet("huge", huge(), compression="zstd", write_statistics=False)
