"""The PyTorch data set, on files that Spark wrote."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import sparktensor
import torch
from sparktensor.torch import Dataset
from torch.utils.data import DataLoader, get_worker_info

ROWS = 23


def write(df, folder, format="arrow", partitions=(), **options):
    source = "parquet" if format == "parquet" else "tensor"
    writer = df.write.format(source).options(format=format, **options)
    writer.partitionBy(*partitions).save(str(folder))
    return folder


@pytest.fixture(scope="module")
def labelled(spark):
    return spark.range(0, ROWS, 1, 3).selectExpr(
        "id",
        "tensor(array(array(id, id + 1, id + 2), array(-id, 0, 1)), 'float32') AS image",
        "tensor(array(id / 2), 'bfloat16') AS half",
        "tensor(array(id % 2 = 0, id % 3 = 0)) AS flags",
        "IF(id % 2 = 0, 'cat', 'dog/wolf') AS label",
        "id % 3 AS fold",
    )


@pytest.fixture(scope="module")
def folder(labelled, tmp_path_factory):
    return write(labelled, tmp_path_factory.mktemp("torch") / "rows")


def ids(batches):
    return [batch["id"].tolist() for batch in batches]


def flat(batches):
    return sum(ids(batches), [])


def assert_rows_match_ids(batch):
    keys = batch["id"].tolist()
    expected = {
        "image": torch.tensor([[[i, i + 1, i + 2], [-i, 0, 1]] for i in keys], dtype=torch.float32),
        "half": torch.tensor([[i / 2] for i in keys], dtype=torch.bfloat16),
        "flags": torch.tensor([[i % 2 == 0, i % 3 == 0] for i in keys]),
        "fold": torch.tensor([i % 3 for i in keys]),
    }
    for name in batch.keys() - {"id", "label"}:
        torch.testing.assert_close(batch[name], expected[name], rtol=0, atol=0)
    assert batch["label"] == ["dog/wolf" if i % 2 else "cat" for i in keys]


@pytest.mark.parametrize(
    "kind",
    [
        "arrow none",
        "arrow lz4",
        "arrow zstd",
        "npz none",
        "npz deflate",
        "safetensors none",
        "parquet snappy",
    ],
)
def test_shuffled_rows_keep_their_labels(labelled, tmp_path, kind):
    format, compression = kind.split()
    df = labelled.drop("half") if format == "npz" else labelled
    out = write(df, tmp_path / "out", format, ["label", "fold"], compression=compression)
    batches = list(Dataset(out, batch_size=4))

    assert [len(batch) for batch in ids(batches)] == [4, 4, 4, 4, 4, 3]
    assert sorted(flat(batches)) == list(range(ROWS))
    for batch in batches:
        assert batch.keys() == set(df.columns)
        assert_rows_match_ids(batch)
    [labels] = Dataset(out, ROWS, columns=["label"])
    assert sorted(labels["label"]) == ["cat"] * 12 + ["dog/wolf"] * 11


@pytest.mark.parametrize(
    ("save", "compression"),
    [
        (pyarrow.feather.write_feather, "lz4"),
        (pyarrow.feather.write_feather, "zstd"),
        (pyarrow.parquet.write_table, "snappy"),
    ],
)
def test_a_compressed_file_is_not_held_in_memory(tmp_path, save, compression):
    save(pa.table({"id": np.arange(1 << 20)}), tmp_path / "a", compression=compression)
    before = pa.total_allocated_bytes()
    dataset = Dataset(tmp_path, 3, shuffle=False)

    assert pa.total_allocated_bytes() - before < 1 << 20
    assert next(iter(dataset))["id"].tolist() == [0, 1, 2]


def test_axes_in_their_own_order_are_no_permutation(tmp_path):
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    table = pa.table({"t": pa.FixedShapeTensorArray.from_numpy_ndarray(values)})
    pyarrow.feather.write_feather(table, tmp_path / "a")
    [batch] = Dataset(tmp_path, shuffle=False)

    np.testing.assert_array_equal(batch["t"], values)


@pytest.mark.parametrize("name", ["name", "index", "path"])
def test_a_partition_may_have_the_name_of_a_column_of_sparks_reader(spark, tmp_path, name):
    df = spark.range(0, 2, 1, 1).selectExpr("id", f"id + 5 AS {name}")
    [batch] = Dataset(write(df, tmp_path / "out", "npz", [name]), shuffle=False)

    assert {key: rows.tolist() for key, rows in batch.items()} == {"id": [0, 1], name: [5, 6]}


def test_a_folder_does_not_hide_the_column_of_npy_files(spark, tmp_path):
    df = spark.range(0, 2, 1, 1).selectExpr("tensor(array(id, 9)) AS t", "id + 5 AS tensor")
    out = write(df, tmp_path / "out", "npy", ["tensor"])
    with pytest.warns(match="own column of that name is array_tensor"):
        [batch] = Dataset(out, shuffle=False)
    [alone] = Dataset(out, shuffle=False, columns=["array_tensor"])

    assert batch["tensor"].tolist() == [5, 6]
    assert batch["array_tensor"].tolist() == alone["array_tensor"].tolist() == [[0, 9], [1, 9]]


def test_a_folder_does_not_hide_a_column_of_a_table(tmp_path):
    (tmp_path / "id=7").mkdir()
    pyarrow.feather.write_feather(pa.table({"id": [1], "array_id": [2]}), tmp_path / "id=7/a")
    with pytest.warns(match="own column of that name is array_array_id"):
        [batch] = Dataset(tmp_path)

    rows = {key: int(values[0]) for key, values in batch.items()}
    assert rows == {"id": 7, "array_id": 2, "array_array_id": 1}


def test_npy_with_an_empty_first_file(labelled, tmp_path):
    write(labelled.where("id + rand() >= 20").select("flags"), tmp_path / "out", "npy")
    [batch] = Dataset(tmp_path / "out", shuffle=False)

    assert batch["tensor"].tolist() == [[True, False], [False, True], [True, False]]


def test_the_order_depends_on_seed_and_epoch(folder):
    dataset = Dataset(folder, 4)
    first = flat(dataset)
    assert first == flat(dataset) == flat(pickle.loads(pickle.dumps(dataset)))
    assert flat(Dataset(folder, 4, shuffle=False)) == list(range(ROWS)) != first
    dataset.set_epoch(1)
    assert len({tuple(first), tuple(flat(dataset)), tuple(flat(Dataset(folder, seed=1)))}) == 3
    for batch in dataset:
        assert_rows_match_ids(batch)


@pytest.mark.parametrize("world_size", [1, 2, 5, 30])
@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_share_the_rows_in_equal_batches(folder, world_size, drop_last):
    ranks = [
        Dataset(folder, 2, rank=rank, world_size=world_size, drop_last=drop_last)
        for rank in range(world_size)
    ]
    seen = [row for rank in ranks for row in flat(rank)]

    assert len({tuple(map(len, ids(rank))) for rank in ranks}) == 1
    assert len(ranks[0]) == len(ids(ranks[0]))
    if drop_last:
        assert len(set(seen)) == len(seen) == ROWS - ROWS % (2 * world_size)
    else:
        assert set(seen) == set(range(ROWS))
        assert len(seen) < ROWS + world_size


def test_the_rank_comes_from_a_process_group_that_starts_later(folder, monkeypatch):
    dataset = Dataset(folder, 4, shuffle=False)
    with monkeypatch.context() as patch:
        patch.setattr(torch.distributed, "is_initialized", lambda: True)
        patch.setattr(torch.distributed, "get_rank", lambda: 1)
        patch.setattr(torch.distributed, "get_world_size", lambda: 2)
        assert flat(dataset) == [*range(1, ROWS, 2), 0]
        sent_to_worker = pickle.dumps(dataset)
    assert flat(pickle.loads(sent_to_worker)) == [*range(1, ROWS, 2), 0]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers_give_the_same_batches_in_each_epoch(folder, start):
    dataset = Dataset(folder, 4)
    loader = DataLoader(
        dataset, None, num_workers=2, persistent_workers=True, multiprocessing_context=start
    )
    for epoch in range(2):
        dataset.set_epoch(epoch)
        assert ids(loader) == ids(dataset)


def test_ragged_and_null_rows_are_refused_unless_left_out(spark, tmp_path):
    df = spark.range(0, 4, 1, 2).selectExpr(
        "id",
        "tensor(sequence(0, id)) AS ragged",
        "tensor(array_repeat(id, IF(id < 2, 1, 2))) AS apart",
        "IF(id = 3, NULL, tensor(id)) AS gap",
        "NULLIF(id, 3) AS number",
    )
    out = write(df, tmp_path / "out")

    for column, message in {
        "ragged": r"part-00000.*column ragged has both \[1\] and \[2\].*tensor_pad_to",
        "apart": r"part-00001.*column apart has both int64 \[2\] and int64 \[1\]",
        "gap": "part-00001.*column gap has NULL",
        "number": "part-00001.*column number has NULL",
        "absent": "there is no column 'absent'",
    }.items():
        with pytest.raises(ValueError, match=message):
            Dataset(out, columns=[column])
    assert ids(Dataset(out, columns=["id"], shuffle=False)) == [[0, 1, 2, 3]]


@pytest.mark.parametrize("format", ["arrow", "parquet"])
def test_ragged_columns_give_lists(spark, tmp_path, format):
    df = spark.range(0, 6, 1, 2).selectExpr(
        "id",
        "IF(id = 1, NULL, tensor(sequence(0, id), 'bfloat16')) AS ragged",
        "tensor(array_repeat(id = 4, IF(id < 3, 1, 2))) AS apart",
        "IF(id = 3, NULL, tensor(id)) AS gap",
        "tensor(array(id, 7)) AS fixed",
    )
    out = write(df, tmp_path / "out", format)
    [batch] = Dataset(out, ragged=["ragged", "apart", "gap"])
    [every] = Dataset(out, ragged=True)
    keys = batch["id"].tolist()
    expected = {
        "id": torch.tensor(keys),
        "ragged": [None if i == 1 else torch.arange(i + 1, dtype=torch.bfloat16) for i in keys],
        "apart": [torch.tensor([i == 4] * (1 if i < 3 else 2)) for i in keys],
        "gap": [None if i == 3 else torch.tensor(i) for i in keys],
        "fixed": torch.tensor([[i, 7] for i in keys]),
    }

    assert sorted(keys) == list(range(6)) != keys
    torch.testing.assert_close(batch, expected, rtol=0, atol=0)
    torch.testing.assert_close(every, expected | {"fixed": list(expected["fixed"])}, rtol=0, atol=0)
    for arguments, message in [
        ({"columns": ["gap"]}, r"part-00001.*gap has NULL.*ragged=\['gap'\]"),
        ({"columns": ["apart"]}, r"part-00001.*apart has both.*ragged=\['apart'\]"),
        ({"columns": ["id"], "ragged": ["id"]}, "ragged names 'id', but no such column of tensors"),
    ]:
        with pytest.raises(ValueError, match=message):
            Dataset(out, **arguments)


def test_files_of_arrays_may_differ_in_shape(tmp_path):
    np.savez(tmp_path / "a.npz", t=np.asfortranarray(np.arange(4, dtype=">i2").reshape(2, 2)))
    np.savez(tmp_path / "b.npz", t=np.ones((1, 3), np.float32))
    [batch] = Dataset(tmp_path, shuffle=False, ragged=True)

    assert [row.tolist() for row in batch["t"]] == [[0, 1], [2, 3], [1, 1, 1]]


def test_parquet_that_pyarrow_wrote(tmp_path, monkeypatch):
    monkeypatch.setattr("sparktensor._files._BLOCK_BYTES", 200)
    values = np.arange(120, dtype=np.float32).reshape(20, 2, 3)
    labels = [f"label {row // 3}" for row in range(20)]
    mixed = [np.full(row % 3, row, "int8" if row % 2 else "float64") for row in range(20)]
    table = pa.table(
        {
            "a.b": pa.FixedShapeTensorArray.from_numpy_ndarray(values),
            "label": pa.array(labels).dictionary_encode(),
            "mixed": sparktensor.to_arrow(mixed),
        }
    )
    pyarrow.parquet.write_table(table, tmp_path / "a", row_group_size=7)
    pyarrow.parquet.write_table(table[:0], tmp_path / "b")
    [batch] = Dataset(tmp_path, shuffle=False, ragged=["mixed"])

    np.testing.assert_array_equal(batch["a.b"], values)
    assert batch["label"] == labels
    torch.testing.assert_close(batch["mixed"], list(map(torch.from_numpy, mixed)), rtol=0, atol=0)
    with pytest.raises(ValueError, match=r"mixed has both float64 \[0\] and int8 \[1\]"):
        Dataset(tmp_path)


def test_files_that_would_give_wrong_rows_are_refused(tmp_path):
    short = pa.array([{"dtype": "int16", "shape": [3], "data": b"abcd"}])
    pyarrow.parquet.write_table(pa.table({"t": short}), tmp_path / "short")
    for ragged in (False, True):
        with pytest.raises(ValueError, match=r"short: .*int16\[3\] needs 6 bytes"):
            list(Dataset(tmp_path / "short", ragged=ragged))

    os.truncate(tmp_path / "short", 100)
    with pytest.raises(ValueError, match="short: .*Parquet"):
        Dataset(tmp_path / "short")

    stored = pa.struct([("data", pa.list_(pa.float32())), ("shape", pa.list_(pa.int32(), 2))])
    extension = {
        "ARROW:extension:name": "arrow.variable_shape_tensor",
        "ARROW:extension:metadata": '{"permutation": [1, 0]}',
    }
    schema = pa.schema([pa.field("t", stored, metadata=extension)])
    table = pa.table({"t": [{"data": [1, 2], "shape": [1, 2]}]}, schema)
    pyarrow.feather.write_feather(table, tmp_path / "turned")
    with pytest.raises(ValueError, match="turned: column t has permuted axes"):
        Dataset(tmp_path / "turned", ragged=True)

    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="this Delta table's files may hold rows"):
        Dataset(tmp_path)


def test_a_transform_replaces_each_batch_in_the_workers(folder):
    def transform(batch):
        return batch["id"] * 2, get_worker_info().id

    dataset = Dataset(folder, 12, shuffle=False, transform=transform)
    loader = DataLoader(dataset, None, num_workers=2, multiprocessing_context="fork")

    assert [(doubled.tolist(), worker) for doubled, worker in loader] == [
        (list(range(0, 24, 2)), 0),
        (list(range(24, 2 * ROWS, 2)), 1),
    ]


def test_files_that_numpy_wrote(tmp_path):
    rows = np.asfortranarray(np.array([[1, 2, 3], [4, 5, 6]], ">i4"))
    np.savez_compressed(tmp_path / "a.npz", rows=rows)
    [batch] = Dataset(tmp_path / "a.npz", shuffle=False)
    assert batch["rows"].tolist() == [[1, 2, 3], [4, 5, 6]]

    np.save(tmp_path / "cut.npy", rows)
    os.truncate(tmp_path / "cut.npy", 130)
    with pytest.raises(ValueError, match=r"cut.npy: int32 \[2, 3\] needs 24 bytes, but only 2"):
        Dataset(tmp_path / "cut.npy")

    np.save(tmp_path / "pickled.npy", np.array([{}]))
    with pytest.raises(ValueError, match="pickled.npy: a tensor cannot hold object"):
        Dataset(tmp_path / "pickled.npy")


@pytest.mark.parametrize(
    "name", ["fixed.arrow", "arrays.npz", "arrays.safetensors", "grid.npy", "table.parquet"]
)
def test_files_of_the_first_release(name):
    file = Path(__file__).parents[2] / "src/test/resources/released/0.1.0" / name
    column = "tensor" if name == "grid.npy" else "grid"
    [batch] = Dataset(file, shuffle=False, columns=[column])

    assert batch[column].dtype == torch.int16
    assert batch[column].tolist() == [[[row, 1], [2, -row]] for row in range(3)]


def test_bad_arguments(folder, tmp_path):
    with pytest.raises(FileNotFoundError, match="no such local file"):
        Dataset(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="holds no data files"):
        Dataset(tmp_path)
    with pytest.raises(ValueError, match="batch_size must be at least 1, not 0"):
        Dataset(folder, 0)
    with pytest.raises(ValueError, match="rank=2 and world_size=2"):
        Dataset(folder, rank=2, world_size=2)
    with pytest.raises(ValueError, match="list of names, not 'image'"):
        Dataset(folder, ragged="image")
    with pytest.raises(TypeError, match=r"transform must be a function of a batch, not \[\]"):
        Dataset(folder, transform=[])


def test_pyspark_is_not_needed(folder):
    program = (
        "import sys; sys.modules['pyspark'] = None;"
        "from sparktensor.torch import Dataset; print(len(list(Dataset(sys.argv[1], 4))))"
    )
    home = Path(sparktensor.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", program, folder], cwd=home) == b"6\n"
