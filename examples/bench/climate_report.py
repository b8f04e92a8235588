"""The climate job's tables, one for each machine."""

from collections.abc import Callable, Iterator

from .results import Entry
from .tables import OUTCOME, Row, judged, table

STORES = {"zarr": "Zarr", "netcdf": "NetCDF 4", "daily": "Zarr in chunks of one day"}


def row(what: str, ours: float, peer: float, way: str, target: float | None) -> Row:
    return what, f"{ours:.2f}", f"{peer:.2f} ({way})", *judged(peer / ours, target)


def rows(get: Callable[[str], Entry], machine: str) -> Iterator[Row]:
    for case, store in STORES.items():
        jvm, gpu, xarray, scan = (
            get(f"climate/{machine}/{case}/{way}") for way in ("jvm", "gpu", "xarray", "scan")
        )
        has_target = case != "daily"
        if jvm and xarray:
            what = f"{store}, {jvm['gb']:.2g} GB, on `jvm`"
            way = f"xarray: {xarray['way']}"
            yield row(what, jvm["seconds"], xarray["seconds"], way, 1.5 if has_target else None)
        if gpu and jvm:
            yield row(f"{store}, on the GPU", gpu["seconds"], jvm["seconds"], "`jvm`", None)
        if scan:
            times = scan["seconds"], scan["loop"]
            yield row(f"{store}, the scan alone", *times, "plain loop", 0.7 if has_target else None)
    if century := get(f"climate/{machine}/century"):
        long, short = century["seconds"], century["tenth"]["seconds"]
        what = f"ten times the days, {century['gb']:.2g} GB, under a heap of 1 GiB"
        yield what, f"{long:.2f}", f"{short:.2f} (ten years)", *judged(long / short, 11, True)


def tables(get: Callable[[str], Entry]) -> dict[str, str]:
    header = ("what", "ours", "beside", *OUTCOME)
    names = {"climate": "gpu", "no-gpu-climate": "no-gpu"}
    return {name: table(header, rows(get, machine)) for name, machine in names.items()}
