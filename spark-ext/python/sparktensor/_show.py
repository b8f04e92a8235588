"""Shows a DataFrame's first rows, with pictures in a notebook. Spark shortens every cell."""

import base64
import html
import struct
import sys
import zlib
from collections.abc import Sequence

import numpy as np
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, DataType, StructType

from sparktensor import functions as T
from sparktensor._arrays import FIELDS, Array, view

_PNG_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # by number of channels
_SHORTEST_SIDE = 5  # anything smaller reads better as numbers


def show(df: DataFrame, n: int = 10, *, truncate: int = 80, size: int = 128) -> None:
    """Shows the first `n` rows, with at most `truncate` characters in a cell.

    In a notebook, tensors shaped as images (HW, HWC or CHW, with 1, 3 or 4 channels) are drawn
    `size` pixels large. uint8 is drawn as it is; other dtypes are stretched from black to white.
    """
    if n < 0 or truncate < 4 or size < 1:
        raise ValueError(f"show needs n >= 0, truncate >= 4 and size >= 1: {n}, {truncate}, {size}")
    draws = _in_notebook()
    names = [f"c{position}" for position in range(len(df.columns))]  # the real ones may repeat
    cells = []
    for name, field in zip(names, df.schema):
        text = _text(F.col(name), field.dataType).substr(1, truncate + 1)
        drawn = draws and _is_tensor(field.dataType)
        picture = _thumbnail(F.col(name), size) if drawn else F.lit(None)
        cells.append(F.struct(text.alias("text"), picture.alias("picture")))
    rows = df.toDF(*names).limit(n).select(cells).collect()
    if draws:
        display = sys.modules["IPython"].display.display
        display({"text/html": _html(df.columns, rows, truncate, size)}, raw=True)
    else:
        print(_table([df.columns, *([_short(c.text, truncate) for c in row] for row in rows)]))


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _is_tensor(data_type: DataType) -> bool:
    return isinstance(data_type, StructType) and tuple(data_type.names) == FIELDS


def _text(cell: Column, data_type: DataType) -> Column:
    if _is_tensor(data_type):
        return T.tensor_to_string(cell)
    if isinstance(data_type, BinaryType):
        return F.concat(F.length(cell).cast("string"), F.lit(" bytes"))
    return cell.cast("string")


def _thumbnail(t: Column, size: int) -> Column:
    """Keeps every so-manyth pixel of an image, as HW or HWC, and gives NULL for other tensors."""
    rank = F.size(t["shape"])
    first, second, third = (F.get(t["shape"], axis) for axis in range(3))

    def sampled(image: Column, height: Column, width: Column) -> Column:
        step = F.ceil(F.greatest(height, width) / size)
        return T.tensor_slice(image, [0, 0], [height, width], steps=[step, step])

    channels = list(_PNG_COLOUR_TYPES)
    channels_last = (rank == 2) | ((rank == 3) & third.isin(channels))
    channels_first = (rank == 3) & first.isin(channels)
    return F.when(
        channels_last & (F.least(first, second) >= _SHORTEST_SIDE), sampled(t, first, second)
    ).when(
        channels_first & (F.least(second, third) >= _SHORTEST_SIDE),
        sampled(T.tensor_transpose(t, [1, 2, 0]), second, third),
    )


def _short(text: str | None, limit: int) -> str:
    if text is None:
        return "NULL"
    text = text if len(text) <= limit else text[: limit - 3] + "..."
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _html(names: list[str], rows: list[Row], truncate: int, size: int) -> str:
    def cell(value: Row) -> str:
        if value.picture is None:
            return html.escape(_short(value.text, truncate))
        pixels = view(value.picture)
        side = "height" if pixels.shape[0] >= pixels.shape[1] else "width"
        source = base64.b64encode(_png(pixels)).decode()
        caption = html.escape(value.text.split("]")[0] + "]")
        return (
            f'<img {side}="{size}" style="image-rendering: pixelated" alt="{caption}"'
            f' src="data:image/png;base64,{source}"><br>{caption}'
        )

    head = "".join(f"<th>{html.escape(name)}</th>" for name in names)
    body = "".join(f"<tr>{''.join(f'<td>{cell(each)}</td>' for each in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"


def _stretched(pixels: Array) -> Array:
    values = pixels.astype(np.float64) / 2  # so that the range cannot overflow
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    fractions = np.nan_to_num((values - low) / ((high - low) or 1)).clip(0, 1)
    return np.asarray(np.rint(fractions * 255), np.uint8)


def _png(pixels: Array) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    pixels = np.atleast_3d(pixels if pixels.dtype == np.uint8 else _stretched(pixels))
    height, width, channels = pixels.shape
    header = struct.pack(">IIBB3x", width, height, 8, _PNG_COLOUR_TYPES[channels])
    lines = zlib.compress(b"".join(b"\0" + line.tobytes() for line in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + lines) + chunk(b"IEND")
