"""The PyTorch data set reads the files that Spark does."""

import shutil
import warnings

import pyarrow as pa
import pyarrow.feather
import pytest
from sparktensor.torch import Dataset

BATCHES = 4
ROWS = [(row, "dog/wolf 100%" if row % 2 else "cat") for row in range(50 * BATCHES)]


def rows_of(folder):
    [batch] = Dataset(folder, 1000)
    return sorted(zip(batch["id"].tolist(), batch["label"], strict=True))


@pytest.fixture(scope="module")
def streamed(spark, tmp_path_factory):
    """The output of a query that died before it committed its last batch, and was restarted."""
    home = tmp_path_factory.mktemp("stream")
    source, checkpoint, out = home / "in", home / "checkpoint", home / "my data" / "day=1"
    source.mkdir()
    for batch in range(BATCHES):
        (source / str(batch)).write_text("\n".join(str(50 * batch + row) for row in range(50)))
    session = spark.newSession()
    session.conf.set("spark.sql.streaming.fileSink.log.compactInterval", "3")

    def run():
        lines = session.readStream.option("maxFilesPerTrigger", 1).text(str(source))
        rows = lines.selectExpr(
            "int(value) AS id", "IF(int(value) % 2 = 1, 'dog/wolf 100%', 'cat') AS label"
        )
        writer = rows.writeStream.format("tensor").partitionBy("label")
        query = writer.start(str(out), checkpointLocation=str(checkpoint))
        query.processAllAvailable()
        query.stop()

    run()
    for log in (out / "_spark_metadata", checkpoint / "commits"):
        (log / "3").unlink()
        (log / ".3.crc").unlink(missing_ok=True)
    run()
    return out


@pytest.fixture
def moved(streamed, tmp_path):
    return shutil.copytree(streamed, tmp_path / "elsewhere")


def test_only_committed_files_are_read(spark, streamed):
    assert len(list(streamed.glob("*/part-*"))) == 2 * (BATCHES + 1)
    assert (streamed / "_spark_metadata/2.compact").exists()

    from_spark = spark.read.format("tensor").load(str(streamed)).select("id", "label").collect()
    assert rows_of(streamed) == sorted(map(tuple, from_spark)) == ROWS


def test_the_folder_may_have_moved_and_lost_the_batches_before_a_compaction(moved):
    for batch in "01":
        (moved / "_spark_metadata" / batch).unlink()
    (moved / "_spark_metadata/.4.tmp").write_text("v")

    assert rows_of(moved) == ROWS


def test_a_committed_file_that_is_gone_is_an_error(moved):
    shutil.rmtree(moved / "label=cat")
    with pytest.raises(FileNotFoundError, match="_spark_metadata lists file:.*label=cat/part-"):
        Dataset(moved)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("5", "v1", "batch 4 is missing"),
        ("4", "v2", "4: .* it starts with b'v2', not with v1"),
        ("4", "", "4: the streaming query's log cannot be read"),
        ("4", 'v1\n{"pa', "4: the streaming query's log cannot be read"),
    ],
)
def test_a_damaged_log_is_an_error(moved, name, text, message):
    (moved / "_spark_metadata" / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        Dataset(moved)


def test_a_query_that_committed_nothing_has_no_files(moved):
    for batch in (moved / "_spark_metadata").iterdir():
        batch.unlink()
    with pytest.raises(FileNotFoundError, match="holds no data files"):
        Dataset(moved)


def save(folder, names):
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pyarrow.feather.write_feather(pa.table({"id": [number]}), folder / name)


def ids_and_warnings(folder):
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        [batch] = Dataset(folder, shuffle=False)
    return sorted(batch["id"].tolist()), [str(warning.message) for warning in given]


@pytest.mark.parametrize(
    ("names", "expected", "left_out"),
    [
        ("a .b _c d._COPYING_ _temporary-1/e .staging/f _metadata", [0], None),
        ("a b backup/a", [0, 1], "backup/a"),
        ("_k=1/a _k=2/deeper/b stray", [0, 1], "stray"),
        ("only/k=1/a only/k=2/b", [0, 1], None),
    ],
)
def test_other_folders(spark, tmp_path, names, expected, left_out):
    save(tmp_path, names.split())
    from_spark = spark.read.format("tensor").schema("id BIGINT").load(str(tmp_path)).collect()
    found, messages = ids_and_warnings(tmp_path)

    assert found == sorted(row.id for row in from_spark) == expected
    assert len(messages) == (left_out is not None)
    assert all(f"such as {tmp_path / left_out}" in message for message in messages)


def test_a_folder_of_plain_folders_is_read_whole(tmp_path):
    save(tmp_path, ["first/a", "second/deeper/b"])

    assert ids_and_warnings(tmp_path) == ([0, 1], [])
