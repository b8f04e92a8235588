"""Keeps the measurements: each is guarded, printed and saved as soon as it is made."""

import json
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

Entry = dict[str, Any]


def load(file: Path) -> dict[str, Entry]:
    entries: dict[str, Entry] = json.loads(file.read_text()) if file.exists() else {}
    return entries


class Results:
    def __init__(self, file: Path | None, seconds: float) -> None:
        self.failures: list[str] = []
        self._file = file
        self._entries = load(file) if file else {}
        self._start = time.monotonic()
        self._seconds = seconds

    def is_late(self) -> bool:
        return time.monotonic() - self._start > self._seconds

    def say(self, text: str) -> None:
        print(f"[{time.monotonic() - self._start:4.0f} s] {text}", flush=True)

    def record(self, key: str, entry: Entry) -> None:
        if "error" in entry:
            self.failures.append(key)
        self.say(f"{key} {json.dumps(entry)}")
        self._entries[key] = entry
        if self._file:
            lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(self._entries.items()))
            draft = self._file.with_suffix(".tmp")
            draft.write_text("{\n" + ",\n".join(lines) + "\n}\n")
            draft.replace(self._file)

    def measure(self, key: str, measurement: Callable[[], Entry]) -> None:
        """Records the measurement or its failure. Past the time limit, the old entry stays."""
        if self.is_late():
            self.say(f"{key} is left out: the time is up")
            return
        try:
            entry = measurement()
        except Exception as error:
            entry = {"error": describe(error)}
        self.record(key, entry)

    def attempt(self, name: str, step: Callable[[], object]) -> None:
        """Guards a step that has no entry of its own."""
        if self.is_late():
            self.say(f"{name} is left out: the time is up")
            return
        try:
            step()
        except Exception as error:
            self.failures.append(name)
            self.say(f"{name} failed: {describe(error)}")


def describe(error: Exception) -> str:
    """Prints the error without its Java frames, and returns its start."""
    lines = "".join(traceback.format_exception(error)).splitlines()
    print("\n".join(line for line in lines if not line.startswith("\t"))[-3000:], flush=True)
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
