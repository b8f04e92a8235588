"""Writes resize.jsonl, in the format of the corpus's ops: resizes that PyTorch computed.

The boxes of the random crops come from the Python in docs/random.md.
"""

import base64
import json
import re
from pathlib import Path

import torch
from torch.nn.functional import interpolate

HERE = Path(__file__).resolve().parent
DRAWS = {}
for block in re.findall(
    r"```python\n(.*?)```", (HERE.parents[4] / "docs/random.md").read_text(), re.S
):
    exec(block, DRAWS)

FILTERS = [("bilinear", True), ("bilinear", False), ("bicubic", True), ("bicubic", False)]
METHODS = [*FILTERS, ("nearest", True)]
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 8e-3}


def noise(dtype, *shape):
    if dtype.is_floating_point:
        return torch.rand(shape, dtype=torch.float64).to(dtype)
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    # Half of the elements are extreme, so that bicubic overshoots.
    low, high = max(torch.iinfo(dtype).min, -(2**40)), min(torch.iinfo(dtype).max, 2**40)
    return torch.randint(2 * low - high // 2, 3 * high // 2, shape).clamp(low, high).to(dtype)


def planes(t, size, method, antialias):
    """Resizes the last two axes."""
    batch = t.reshape(-1, 1, *t.shape[-2:])
    if method == "nearest":
        positions = torch.arange(t.numel(), dtype=torch.float32).reshape(batch.shape)
        result = t.flatten()[interpolate(positions, size, mode="nearest-exact").long()]
    else:
        result = interpolate(batch, size, mode=method, antialias=antialias)
    return result.reshape(*t.shape[:-2], *size)


def resize(t, lengths, method="bilinear", antialias=True):
    """Resizes each axis in the dict `lengths`. PyTorch takes two at once, and few dtypes."""
    dtype = t.dtype
    if method != "nearest" and dtype not in (torch.uint8, torch.float32):
        t = t.double() if dtype.itemsize >= 4 else t.float()
    axes = sorted(lengths)
    while axes:
        if len(axes) == 1:
            axis = axes.pop()
            line = t.movedim(axis, -1).unsqueeze(-2)
            t = planes(line, (1, lengths[axis]), method, antialias).squeeze(-2).movedim(-1, axis)
        else:
            axes, pair = axes[:-2], axes[-2:]
            t = planes(t.movedim(pair, (-2, -1)), [lengths[a] for a in pair], method, antialias)
            t = t.movedim((-2, -1), pair)
    if t.is_floating_point() and not dtype.is_floating_point:
        t = t.round().clamp(torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    return t.to(dtype)


def encoded(t):
    data = t.contiguous().flatten().view(torch.uint8).numpy().tobytes()
    dtype = str(t.dtype).removeprefix("torch.")
    return {"dtype": dtype, "shape": list(t.shape), "data": base64.b64encode(data).decode()}


def case(sql, a, expect, b=None):
    inputs = {"a": a} if b is None else {"a": a, "b": torch.tensor(b)}
    return {
        "name": f"{encoded(a)['dtype']} {list(a.shape)} {b or ''}".strip(),
        "source": "pytorch",
        "sql": sql,
        "inputs": {name: encoded(t) for name, t in inputs.items()},
        "rtol": 0,
        "atol": TOLERANCES.get(a.dtype, 0),
        "expect": encoded(expect),
    }


def images():
    """Every method, up and down. The size is a column, so each method is one ragged batch."""
    sizes = [
        ((13, 17), (5, 7)),
        ((5, 4), (11, 13)),
        ((12, 12), (6, 4)),
        ((7, 19), (7, 6)),
        ((23, 3), (4, 8)),
        ((1, 1), (3, 2)),
        ((2, 2), (1, 41)),
        ((9, 31), (1, 1)),
        ((6, 7), (6, 7)),
        ((2, 14), (3, 46)),
    ]
    for method, antialias in METHODS:
        sql = f"tensor_resize(a, tensor_to_array(b, 'int'), '{method}', antialias => {antialias})"
        for before, after in sizes:
            for a in noise(torch.uint8, *before, 3), noise(torch.float32, *before, 1):
                yield case(sql, a, resize(a, dict(enumerate(after)), method, antialias), after)


def long_axes():
    """Far from 0, float32 rounds the outputs' positions enough to show."""
    for method, antialias in METHODS:
        sql = f"tensor_resize(a, tensor_item(b, 'int'), '{method}', 0, {antialias})"
        for dtype, before, after in [(torch.float32, 1100, 333), (torch.uint8, 1500, 7)]:
            a = noise(dtype, before)
            yield case(sql, a, resize(a, {0: after}, method, antialias), after)


def dtypes():
    for dtype in [*TOLERANCES, torch.int8, torch.int16, torch.uint16, torch.int32, torch.int64]:
        a = noise(dtype, 9, 4)
        yield case(
            "tensor_resize(a, array(5, 7), 'bicubic')", a, resize(a, {0: 5, 1: 7}, "bicubic")
        )
    for dtype in [torch.bool, torch.int64, torch.float16]:
        a = noise(dtype, 9, 4)
        yield case(
            "tensor_resize(a, array(5, 7), 'nearest')", a, resize(a, {0: 5, 1: 7}, "nearest")
        )


def axes():
    for arguments, shape, lengths in [
        ("4", (7, 12, 3), {0: 4, 1: 6}),
        ("4", (11, 3, 3), {0: 14, 1: 4}),
        ("array(6, 4), axes => array(-1, -2)", (3, 9, 11), {1: 4, 2: 6}),
        ("2, axes => array(0, 1, 2)", (5, 8, 11), {0: 2, 1: 3, 2: 4}),
        ("array(3, 5), axes => array(2, 7)", (2, 1, 7, 1, 2, 1, 2, 3), {2: 3, 7: 5}),
    ]:
        a = noise(torch.uint8, *shape)
        yield case(f"tensor_resize(a, {arguments})", a, resize(a, lengths))


def crops():
    """Among these are first attempts, later ones, and both kinds of central box."""
    key = "tensor_item(b, 'bigint')"
    shapes = [(14, 19), (21, 9), (12, 12), (2, 60), (50, 2), (1, 1), (5, 30), (17, 16)]
    for arguments, size, method, dtype, draw in [
        (f"5, {key}", (5, 5), "bilinear", torch.uint8, {}),
        (f"5, {key}, method => 'nearest'", (5, 5), "nearest", torch.uint8, {}),
        (
            f"array(4, 9), {key}, -3, array(0.3, 0.6), array(2, 3), 'bicubic'",
            (4, 9),
            "bicubic",
            torch.float32,
            {"seed": -3, "scale": (0.3, 0.6), "ratio": (2, 3)},
        ),
    ]:
        for number, shape in enumerate(shapes):
            a = noise(dtype, *shape, 1)
            top, left, height, width = DRAWS["box"](*shape, number + 1, **draw)
            expect = resize(
                a[top : top + height, left : left + width], dict(enumerate(size)), method
            )
            yield case(f"tensor_random_resized_crop(a, {arguments})", a, expect, number + 1)
    a = noise(torch.uint8, 3, 15, 20)
    top, left, height, width = DRAWS["box"](15, 20, "cat.jpg", 2)
    expect = resize(a[:, top : top + height, left : left + width], {1: 6, 2: 6})
    yield case("tensor_random_resized_crop(a, 6, 'cat.jpg', 2, axes => array(1, 2))", a, expect)


if __name__ == "__main__":
    torch.manual_seed(0)
    cases = [*images(), *long_axes(), *dtypes(), *axes(), *crops()]
    (HERE / "resize.jsonl").write_text("".join(json.dumps(each) + "\n" for each in cases))
