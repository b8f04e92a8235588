"""What runs in Spark's Python workers: feeds a peer from a column, or from files that it maps."""

import time
import uuid
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

import numpy as np
import pyarrow as pa

from . import numpy_peers
from .columns import ragged, stacked
from .data import Part
from .numpy_peers import Batches, Peer

RecordBatches = Iterable[pa.RecordBatch]


def peer(module: str, job: str) -> Peer:
    """Imports late, so that only the workers that use PyTorch load it."""
    function: Peer = getattr(import_module(f"bench.{module}"), job)
    return function


def over_column(module: str, job: str, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    view = ragged if job == "resize" else stacked
    return peer(module, job)((each["index"].to_numpy(), view(each["tensor"])) for each in batches)


def over_files(job: str, part: Part, step: int, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    """Takes only the files' numbers from Spark."""

    def slices() -> Batches:
        for batch in batches:
            for number in batch["id"].to_pylist():
                tensors = np.asarray(np.load(part.paths("npy")[number], mmap_mode="r"))
                for start in range(0, len(tensors), step):
                    some = tensors[start : start + step]
                    yield np.arange(start, start + len(some)), some

    return peer("numpy_peers", job)(slices())


def over_jpegs(module: str, model: Path | None, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    yield from import_module(f"bench.{module}").run(model, batches)


def nearest(file: Path, dtype: str, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    with import_module("bench.torch_peers").searching(file, dtype) as search:
        for batch in batches:
            matches, scores = search(stacked(batch["tensor"]))
            ranks = np.arange(1, numpy_peers.NEIGHBOURS + 1)
            index = batch["index"].to_numpy()[:, None] * len(ranks) + ranks
            columns = [each.ravel() for each in (index, matches, scores)]
            yield pa.record_batch(columns, ["index", "match", "score"])


def write_imagenet(folder: Path, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    """Writes a file from the worker, so that no result goes back through Spark."""
    shape = (3, numpy_peers.CROP, numpy_peers.CROP)
    tensor = pa.fixed_shape_tensor(pa.float32(), shape)
    schema = pa.schema([("index", pa.int64()), ("tensor", tensor)])
    files = ((each["index"].to_numpy(), each["jpeg"].to_pylist()) for each in batches)
    folder.mkdir(exist_ok=True)
    with pa.ipc.new_file(str(folder / f"{uuid.uuid4()}.arrow"), schema) as writer:
        for batch in numpy_peers.imagenet(files):
            images = pa.FixedShapeTensorArray.from_numpy_ndarray(stacked(batch["tensor"]))
            column = pa.ExtensionArray.from_storage(tensor, images.storage)
            writer.write_batch(pa.record_batch([batch["index"], column], schema=schema))
            yield batch.select(["index"])


def start_torch(needs_gpu: bool, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    """Opens the GPU, and lingers so that each task has a worker of its own."""
    peers = import_module("bench.torch_peers")
    if needs_gpu and peers.DEVICE != "cuda":
        raise RuntimeError("PyTorch finds no GPU")
    peers.download(peers.upload(np.ones((8, 8), np.float32)) @ peers.stored_vectors()[:8])
    time.sleep(0.2)
    yield from batches
