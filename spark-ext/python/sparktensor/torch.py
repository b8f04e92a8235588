"""Feeds PyTorch from the files that Spark wrote. Needs no Spark."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import IterableDataset, get_worker_info

from sparktensor import _columns, _files, _listing

__all__ = ["Dataset"]


class Dataset(IterableDataset[Any]):
    """Batches of the rows in a local folder or file of Arrow, Parquet, npz, npy or safetensors.

    A batch is a dict. A column of tensors or numbers gives a torch tensor whose axis 0 is the rows;
    any other column, such as text, gives a list. Folders such as `label=cat` give columns too, and
    the one column of npy files is called `tensor`. Iterate the data set itself, or give it to
    `DataLoader(dataset, batch_size=None, num_workers=...)`, which yields the same batches.

    The files are those that Spark would read: of a streaming query's folder, only the committed
    ones. Parquet and compressed files are first decoded into the temporary folder (`TMPDIR`).

    Args:
        path: The folder that Spark wrote, or one file.
        batch_size: The rows in a batch, on each rank.
        shuffle: Whether to shuffle, across all files. The order depends only on `seed` and on the
            epoch given to `set_epoch`.
        seed: Must be the same on all ranks.
        columns: The columns to read; all by default.
        drop_last: Whether to leave out the rows that do not fill a batch on every rank. Otherwise
            the last batch may be short, and fewer than `world_size` rows are repeated so that all
            ranks get the same number.
        rank: This process's place among `world_size`. Give both or neither; by default they come
            from `torch.distributed`.
        world_size: The number of processes that share the rows.
        ragged: The names of the tensor columns whose rows may differ in shape or dtype, or be NULL;
            True stands for all. Such a column gives a list, with a torch tensor or None for each
            row.
        transform: A function from a batch to what is yielded in its place. It runs in the
            DataLoader's workers.

    Raises:
        ValueError: If a file is damaged, or a column of tensors or numbers has a NULL or rows that
            differ in dtype or shape, and is not ragged.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        batch_size: int = 32,
        *,
        shuffle: bool = True,
        seed: int = 0,
        columns: Sequence[str] | None = None,
        drop_last: bool = False,
        rank: int | None = None,
        world_size: int | None = None,
        ragged: bool | Sequence[str] = False,
        transform: Callable[[dict[str, Any]], Any] | None = None,
    ) -> None:
        if batch_size < 1:
            raise ValueError(f"batch_size must be at least 1, not {batch_size}")
        if columns is not None and (isinstance(columns, str) or not columns):
            raise ValueError(f"columns must be a list of one or more names, not {columns!r}")
        if isinstance(ragged, str):
            raise ValueError(f"ragged must be True, False or a list of names, not {ragged!r}")
        if transform is not None and not callable(transform):
            raise TypeError(f"transform must be a function of a batch, not {transform!r}")
        self._given_place: tuple[int, int] | None = None
        if rank is not None or world_size is not None:
            if rank is None or world_size is None or not 0 <= rank < world_size:
                raise ValueError(
                    f"give both rank and world_size, with 0 <= rank < world_size,"
                    f" not rank={rank} and world_size={world_size}"
                )
            self._given_place = (rank, world_size)
        self._batch_size = batch_size
        self._shuffle = shuffle
        self._seed = seed
        self._request = _files.Request(
            None if columns is None else list(columns),
            ragged if isinstance(ragged, bool) else list(ragged),
        )
        self._transform = transform
        self._drop_last = drop_last
        # Shared memory lets set_epoch reach a DataLoader's persistent workers.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]
        self._root = Path(path).absolute()
        self._files = _listing.list_files(self._root)
        if not self._files:
            raise FileNotFoundError(f"{self._root}: the folder holds no data files")
        self._map_files()

    def set_epoch(self, epoch: int) -> None:
        """Picks the order of the next iteration. Call it before each epoch, on every rank."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        """Returns the number of batches in an epoch, which is the same on every rank."""
        return -(-self._rows_per_rank(self._place()[1]) // self._batch_size)

    def __iter__(self) -> Iterator[Any]:
        rank, world_size = self._place()
        order = np.arange(self._starts[-1])
        if self._shuffle:
            np.random.default_rng([self._seed % 2**64, int(self._epoch) % 2**64]).shuffle(order)
        rows = np.resize(order, self._rows_per_rank(world_size) * world_size)[rank::world_size]
        starts = range(0, len(rows), self._batch_size)
        worker = get_worker_info()
        if worker is not None:
            starts = starts[worker.id :: worker.num_workers]
        return (self._batch(rows[start : start + self._batch_size]) for start in starts)

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker maps the files itself, and is no member of the process group.
        return vars(self) | {"_blocks": [], "_given_place": self._known_place()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._map_files()

    def _map_files(self) -> None:
        self._blocks = _files.read_blocks(self._root, self._files, self._request)
        self._starts = np.cumsum([0, *(block.rows for block in self._blocks)])

    def _known_place(self) -> tuple[int, int] | None:
        distributed = torch.distributed
        if self._given_place is None and distributed.is_available():
            if distributed.is_initialized():
                return distributed.get_rank(), distributed.get_world_size()
        return self._given_place

    def _place(self) -> tuple[int, int]:
        return self._known_place() or (0, 1)

    def _rows_per_rank(self, world_size: int) -> int:
        rows = int(self._starts[-1])
        if self._drop_last:
            return rows // (world_size * self._batch_size) * self._batch_size
        return -(-rows // world_size)

    def _batch(self, rows: NDArray[np.intp]) -> Any:
        homes = np.searchsorted(self._starts, rows, side="right") - 1
        groups = [(home, np.flatnonzero(homes == home)) for home in np.unique(homes)]
        batch: dict[str, Any] = {}
        for name, column in self._blocks[0].columns.items():
            is_ragged = column.dtype == _columns.RAGGED
            values = np.empty((len(rows), *column.shape), object if is_ragged else column.dtype)
            for home, places in groups:
                values[places] = self._blocks[home].take(name, rows[places] - self._starts[home])
            if is_ragged:
                # The copy is writable, row-major and in the machine's byte order.
                batch[name] = [
                    None if row is None else _tensor(row.astype(row.dtype.name, order="C"))
                    for row in values
                ]
            else:
                batch[name] = (
                    values.tolist() if column.dtype == _columns.OBJECT else _tensor(values)
                )
        return batch if self._transform is None else self._transform(batch)


def _tensor(values: NDArray[Any]) -> torch.Tensor:
    if values.dtype.name == "bfloat16":
        return torch.from_numpy(values.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(values)
