"""Finds the most memory that a process holds while something runs."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from .results import Entry

RESET_PEAK = "5"


def status(process: Path, field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", (process / "status").read_text())
    return int(found[1]) << 10 if found else 0


def with_peak(pid: int, measurement: Callable[[], Entry]) -> Entry:
    """Adds the peak resident size. Where the kernel's own peak cannot be reset, it is sampled."""
    process = Path("/proc", str(pid))
    try:
        (process / "clear_refs").write_text(RESET_PEAK)
        field = "VmHWM"
    except OSError:
        field = "VmRSS"
    before = peak = status(process, "VmRSS")
    with ThreadPoolExecutor(1) as thread:
        entry = thread.submit(measurement)
        while not wait([entry], timeout=0.02).done:
            peak = max(peak, status(process, "VmRSS"))
    peak = max(peak, status(process, field))
    return entry.result() | {"bytes_before": before, "peak_bytes": peak, "peak_from": field}
