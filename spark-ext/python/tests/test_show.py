import base64
import io
import re

import IPython
import IPython.display
import numpy as np
from numpy.testing import assert_array_equal
from PIL import Image
from sparktensor import from_numpy, show


def test_text_is_short(spark, capsys):
    data = {"a.b": np.arange(3000).reshape(3, 1000), "note": ["x" * 500, "two\nlines", "hidden"]}
    show(from_numpy(spark, data), 2, truncate=24)
    assert capsys.readouterr().out.splitlines() == [
        "index  a.b                       note",
        "0      int64[1000] [0, 1, 2,...  xxxxxxxxxxxxxxxxxxxxx...",
        "1      int64[1000] [1000, 10...  two\\nlines",
    ]


def test_a_notebook_gets_thumbnails_and_escaped_text(spark, monkeypatch):
    class Shell:
        kernel = None
        execution_count = 1

    shown = []
    monkeypatch.setattr(IPython, "get_ipython", Shell)
    monkeypatch.setattr(IPython.display, "display", lambda data, raw: shown.append(data))
    photo = np.random.default_rng(0).integers(0, 256, (30, 20, 3), np.uint8)
    mask = np.eye(6, dtype=np.float32)
    tensors = [photo, photo.transpose(2, 0, 1), mask * 3 - 1, np.arange(3), None]
    show(from_numpy(spark, {"<i>": tensors, "label": ["<b>&"] * 5}), size=10)

    (page,) = (each["text/html"] for each in shown)
    pictures = [
        np.asarray(Image.open(io.BytesIO(base64.b64decode(source))))
        for source in re.findall('base64,([^"]*)"', page)
    ]
    for picture, expected in zip(pictures, [photo[::3, ::3]] * 2 + [mask * 255], strict=True):
        assert_array_equal(picture, expected)
    for text in ("&lt;i&gt;", "&lt;b&gt;&amp;", "uint8[3, 30, 20]", "int64[3] [0, 1, 2]", "NULL"):
        assert text in page
    assert "<b>" not in page
