"""PySpark shows our errors as briefly as its own, with the file and row where they are known."""

import numpy as np
import pytest
from PIL import Image
from pyspark.errors import AnalysisException, IllegalArgumentException


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("errors")
    (folder / "photos").mkdir()
    for number, side in enumerate([9, 9, 7, 9]):
        Image.new("RGB", (side, side)).save(folder / "photos" / f"{number}.png")
    picks = np.zeros((3000, 1), np.int64)
    picks[2718] = 300
    np.save(folder / "picks.npy", picks)
    np.savez(folder / "two.npz", good=np.zeros((4, 2)), bad=np.zeros((4, 3)))
    (folder / "cut.npy").write_bytes((folder / "picks.npy").read_bytes()[:-9])
    (folder / "cut.png").write_bytes((folder / "photos" / "0.png").read_bytes()[:40])
    return folder


def message(session, folder, query, kind=IllegalArgumentException):
    for path in folder.iterdir():
        query = query.replace(f"<{path.name}>", f"tensor.`{path}`")
    with pytest.raises(kind) as failure:
        session.sql(query.replace("<out>", f"'{folder.with_name('errors-out')}'")).collect()
    return str(failure.value).replace("file://", "file:").replace(f"file:{folder}/", "")


CROP = "tensor_center_crop(tensor, array(8, 8))"
TAKE = "tensor_take(tensor(array(1, 2)), tensor, 0)"
WRITE = "INSERT OVERWRITE DIRECTORY <out> USING tensor OPTIONS"

# A query, how its message starts, and where it says that the row is from.
FAILURES = {
    "a photo": (f"SELECT {CROP} FROM <photos>", "tensor_center_crop: ", "photos/2.png"),
    "an element": (
        f"SELECT {TAKE} FROM <picks.npy> WHERE index % 3 = 0",
        "tensor_take: ",
        "picks.npy, index 2718",
    ),
    "a result": (
        "SELECT tensor_item(tensor, 'tinyint') FROM <picks.npy>",
        "tensor_item: ",
        "picks.npy, index 2718",
    ),
    "one array of several": (
        "SELECT tensor_reshape(tensor, array(2)) FROM <two.npz> WHERE index > 0",
        "tensor_reshape: ",
        "two.npz, array 'bad', index 1",
    ),
    "row by row": (
        f"SELECT IF(index = 0, {CROP}, NULL) FROM <photos>",
        "tensor_center_crop: ",
        "photos/2.png",
    ),
    "under an aggregate": (
        f"SELECT tensor_sum_agg({TAKE}) FROM <picks.npy>",
        "tensor_take: ",
        "picks.npy, index 2718",
    ),
    "a group": ("SELECT tensor_sum_agg(tensor) FROM <two.npz>", "tensor_sum_agg: a group", None),
    "merging groups": (
        "SELECT tensor_sum_agg(tensor) FROM (SELECT /*+ REPARTITION(4) */ * FROM <photos>)",
        "tensor_sum_agg: a group",
        None,
    ),
    "a window": (
        "SELECT tensor_sum_agg(tensor) OVER () FROM <two.npz>",
        "tensor_sum_agg: a group",
        None,
    ),
    "a stack": (
        "SELECT tensor_stack_agg(tensor, 0) FROM <picks.npy>",
        "tensor_stack_agg: two rows",
        None,
    ),
    "local data": (
        "SELECT tensor_flip(tensor(a), 3) FROM VALUES (array(1)) AS v(a)",
        "tensor_flip: axis 3",
        None,
    ),
    "reading an array": ("SELECT tensor FROM <cut.npy>", "cut.npy: ", None),
    "reading a photo": ("SELECT tensor FROM <cut.png>", "cut.png: ", None),
    "an option": (f"{WRITE} (format 'xls') SELECT 1", "option format: 'xls'", None),
    "writing": (f"{WRITE} (format 'npy') SELECT tensor FROM <two.npz>", "column tensor: ", None),
    "under a write": (
        f"{WRITE} (format 'arrow') SELECT {CROP} AS t FROM <photos>",
        "tensor_center_crop: ",
        "photos/2.png",
    ),
}


@pytest.mark.parametrize("name", FAILURES)
def test_an_error_is_our_message_and_the_rows_place(spark, folder, name):
    query, start, place = FAILURES[name]
    first, *rest = message(spark, folder, query).splitlines()
    assert first.startswith(start)
    assert rest == ([f"The row is from {place}"] if place else [])


@pytest.mark.parametrize("name", ["an element", "reading an array", "an option", "writing"])
def test_spark_connect_gives_the_same_message(spark, remote, folder, name):
    query = FAILURES[name][0]
    # Connect adds the server's stack to every error, Spark's own too, unless told not to.
    remote.conf.set("spark.sql.connect.serverStacktrace.enabled", "false")
    assert message(remote, folder, query) == message(spark, folder, query)


def test_a_faulty_call_is_an_error_of_analysis(spark, folder):
    query = "SELECT tensor_cast(tensor, 'float33') FROM <picks.npy>"
    (line,) = message(spark, folder, query, AnalysisException).splitlines()
    assert line.startswith("tensor_cast: ")


@pytest.mark.parametrize(("queries", "stored"), [("good", "bad"), ("good", "%")])
def test_nearest(spark, folder, queries, stored):
    sides = [f"TABLE(SELECT * FROM <two.npz> WHERE name LIKE '{n}')" for n in (queries, stored)]
    query = f"SELECT * FROM tensor_nearest({', '.join(sides)}, 'tensor', 'tensor', 1, 'dot')"
    lines = message(spark, folder, query).splitlines()
    assert "nearest" in lines[0]
    assert len(lines) <= 2


def test_the_tensor_exception_is_the_cause(spark, folder):
    with pytest.raises(IllegalArgumentException) as failure:
        spark.sql(f"SELECT {CROP} FROM tensor.`{folder / 'photos'}`").collect()
    cause = failure.value._origin.getCause()
    assert cause.getClass().getName() == "io.sparktensor.kernels.TensorException"
    assert failure.value.getMessage().count(cause.getMessage()) == 1
