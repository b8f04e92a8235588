"""The measurements without Spark, each in a process of its own: the kernels, and the link."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from . import kernel_cases, session
from .kernel_cases import Case
from .options import ROOT
from .results import Entry
from .runner import Runner

KILL_AFTER = 400.0


def start(command: list[str]) -> "subprocess.Popen[str]":
    paths = [str(ROOT / "examples"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)


@contextmanager
def watched(process: "subprocess.Popen[str]") -> Iterator[Iterator[str]]:
    """Gives the lines that a process prints, and kills it if it takes too long."""
    assert process.stdout
    watchdog = threading.Timer(KILL_AFTER, process.kill)
    watchdog.start()
    try:
        yield iter(process.stdout.readline, "")
    finally:
        watchdog.cancel()


def entries(process: "subprocess.Popen[str]") -> Iterator[Entry]:
    with watched(process) as lines, process:
        yield from (json.loads(line) for line in lines if line.startswith("{"))
    if process.returncode:
        raise RuntimeError(f"the process ended with status {process.returncode}")


class Kernels:
    """PyTorch starts to compile at once. `run` waits for it, so the machine is idle afterwards."""

    def __init__(self, runner: Runner) -> None:
        options = runner.options
        self._runner = runner
        self._has_run = options.check
        self._cases = kernel_cases.chosen(options.sections, options.gb)
        self._torch = None
        if self._cases and options.peers and not options.check:
            arguments = [str(options.gb), *options.sections]
            self._torch = start([sys.executable, "-m", "bench.torch_kernels", *arguments])

    def run(self) -> None:
        if self._has_run:
            return
        self._has_run = True
        results = self._runner.results
        results.attempt("PyTorch's kernels", self._time_torch)
        self.close()
        if self._cases:
            results.attempt("our kernels", self._time_ours)
        if "link" in self._runner.options.sections:
            results.measure("link", self._time_link)

    def close(self) -> None:
        if self._torch:
            self._torch.kill()
            self._torch.wait()

    def _java(self, name: str, *arguments: str) -> "subprocess.Popen[str]":
        java = session.java_command(self._runner.spark)
        return start([*java, f"io.sparktensor.examples.{name}", *arguments])

    def _time_link(self) -> Entry:
        (entry,) = entries(self._java("LinkBenchmark", self._runner.options.device))
        return entry

    def _time_torch(self) -> None:
        if self._torch and self._torch.stdin:
            with watched(self._torch) as lines:
                if "compiled\n" not in lines:
                    raise RuntimeError("PyTorch did not finish compiling")
            self._torch.stdin.close()
            for entry in entries(self._torch):
                self._runner.results.record(entry.pop("key"), entry)

    def _time_ours(self) -> None:
        for device, on_gpu in (self._runner.options.device, True), ("jvm", False):
            if cases := [case for case in self._cases if case.on_gpu == on_gpu]:
                process = self._java("KernelBenchmark", device, *map(Case.argument, cases))
                for entry in entries(process):
                    self._runner.results.record(f"{cases[entry.pop('case')].key}/ours", entry)
