"""Finds the files that Spark would read in a folder, and their partitions. Needs no Spark."""

import json
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

_STREAM_LOG = "_spark_metadata"
_TABLE_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}
_ZARR_MARKS = ("zarr.json", ".zgroup", ".zarray")
CONVERT = 'read it with Spark\'s format("tensor"), and write the rows as arrow'
_BATCH = re.compile(r"([0-9]+)(\.compact)?")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+(E-?[0-9]+)?")


def list_files(root: Path) -> list[Path]:
    """Lists the data files in a fixed order."""
    if root.is_file():
        return [root]
    if not root.is_dir():
        raise FileNotFoundError(f"{root}: there is no such local file or folder")
    for kind, pattern in _TABLE_LOGS.items():
        if any(root.glob(pattern)):
            raise ValueError(
                f"{root}: this {kind} table's files may hold rows that were deleted or replaced;"
                " read it with Spark, and write the rows to a plain folder"
            )
    if any((root / mark).is_file() for mark in _ZARR_MARKS):
        raise ValueError(f"{root}: this is a Zarr store; {CONVERT}")
    if (root / _STREAM_LOG).is_dir():
        return sorted({_locate(root, logged) for logged in _logged_paths(root / _STREAM_LOG)})
    files = list(_visible_files(root))
    read = _in_table(root, files)
    if len(read) < len(files):
        warnings.warn(
            f"{root}: as in Spark, {len(files) - len(read)} of {len(files)} files are left out,"
            f" such as {min(set(files) - set(read))}; only the name=value folders are read,"
            " or without those the files directly in this folder",
            stacklevel=3,
        )
    return read


def _visible_files(folder: Path) -> Iterator[Path]:
    for child in sorted(folder.iterdir()):
        name = child.name
        is_hidden = name.startswith(".") or (name.startswith("_") and "=" not in name)
        # `hadoop fs -put` gives a file this suffix until it is whole.
        if not is_hidden and not name.endswith("._COPYING_"):
            yield from _visible_files(child) if child.is_dir() else [child]


def _in_table(root: Path, files: list[Path]) -> list[Path]:
    """Where Spark would find no files, this takes all, as its `recursiveFileLookup` does."""
    in_partitions = [file for file in files if "=" in str(file.parent.relative_to(root))]
    return in_partitions or [file for file in files if file.parent == root] or files


def _logged_paths(log: Path) -> Iterator[str]:
    """Yields the files that a streaming query committed. A compacted batch holds all before it."""
    matches = (_BATCH.fullmatch(file.name) for file in log.iterdir())
    batches = {int(match[1]): match[0] for match in matches if match}
    first = max((batch for batch, name in batches.items() if name.endswith(".compact")), default=0)
    for batch in range(first, max(batches, default=-1) + 1):
        if batch not in batches:
            raise ValueError(f"{log}: batch {batch} is missing from the streaming query's log")
        file = log / batches[batch]
        try:
            version, *lines = file.read_bytes().splitlines()
            if version != b"v1":
                raise ValueError(f"it starts with {version[:20]!r}, not with v1")
            yield from (str(json.loads(line)["path"]) for line in lines)
        except (ValueError, KeyError, TypeError) as e:
            raise ValueError(f"{file}: the streaming query's log cannot be read: {e}") from e


def _locate(root: Path, logged: str) -> Path:
    """The log has absolute URLs. Their partitions and names hold wherever the folder is now."""
    parts = unquote(logged).split("/")
    first = len(parts) - 1
    while first > 0 and "=" in parts[first - 1]:
        first -= 1
    # The folder that the query wrote to may itself have had a name such as day=1.
    for start in range(first, len(parts)):
        file = root.joinpath(*parts[start:])
        if file.is_file():
            return file
    raise FileNotFoundError(f"{root}: {_STREAM_LOG} lists {logged}, which is not in this folder")


def partitions(root: Path, files: Sequence[Path]) -> list[dict[str, Any]]:
    """Returns what each file's name=value folders say. As in Spark, all values settle the type."""
    texts: list[dict[str, str]] = []
    for file in files:
        pairs = (part.partition("=") for part in file.relative_to(root).parts[:-1])
        texts.append({unquote(name): unquote(text) for name, equals, text in pairs if equals})
    types: dict[str, type] = {}
    for name in {name for folders in texts for name in folders}:
        values = {folders[name] for folders in texts if name in folders} - {_NULL_PARTITION}
        fractions = [text for text in values if not _INTEGER.fullmatch(text)]
        if values and all(map(_FRACTION.fullmatch, fractions)):
            types[name] = float if fractions else int
        else:
            types[name] = str
    return [
        {
            name: types[name] if text == _NULL_PARTITION else types[name](text)
            for name, text in folders.items()
        }
        for folders in texts
    ]
