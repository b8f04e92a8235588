"""What runs in Spark's Python workers: feeds a peer from a column, or from files that it maps."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from . import numpy_peers
from .columns import ragged, stacked
from .data import Part
from .numpy_peers import Batches, Peer

RecordBatches = Iterable[pa.RecordBatch]
Udf = Callable[[RecordBatches], Iterator[pa.RecordBatch]]
MODULES = {
    "NumPy": "numpy_peers",
    "SciPy": "scipy_peers",
    "PyTorch": "torch_peers",
    "Pillow": "photo_peers",
    "nvJPEG": "nvjpeg_peers",
}


def peers(library: str) -> Any:
    """Imports late, so that only the workers that use a library load it."""
    return import_module(f"bench.{MODULES[library]}")


def peer(library: str, job: str) -> Peer:
    function: Peer = getattr(peers(library), job)
    return function


def over_column(library: str, job: str, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    view = ragged if job == "resize" else stacked
    return peer(library, job)((each["index"].to_numpy(), view(each["tensor"])) for each in batches)


def over_files(job: str, part: Part, step: int, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    """Takes only the files' numbers from Spark."""

    def slices() -> Batches:
        for batch in batches:
            for number in batch["id"].to_pylist():
                tensors = np.asarray(np.load(part.paths("npy")[number], mmap_mode="r"))
                for start in range(0, len(tensors), step):
                    some = tensors[start : start + step]
                    yield np.arange(start, start + len(some)), some

    return peer("NumPy", job)(slices())


def over_jpegs(
    library: str, model: Path | None, batches: RecordBatches
) -> Iterator[pa.RecordBatch]:
    yield from peers(library).run(model, batches)


def simclr(library: str, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    yield from peers(library).simclr(batches)


def nearest(file: Path, dtype: str, batches: RecordBatches) -> Iterator[pa.RecordBatch]:
    with peers("PyTorch").searching(file, dtype) as search:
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
    torch = peers("PyTorch")
    if needs_gpu and torch.DEVICE != "cuda":
        raise RuntimeError("PyTorch finds no GPU")
    torch.download(torch.upload(np.ones((8, 8), np.float32)) @ torch.stored_vectors()[:8])
    time.sleep(0.2)
    yield from batches
