"""Turns the results into the tables of docs/performance.md, and the chart beside it.

A table replaces what lies between `<!-- benchmark:NAME -->` and `<!-- /benchmark -->`.
"""

import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import chart, results
from .options import JOBS, PUBLISHED
from .results import Entry

PAGE = PUBLISHED.with_name("performance.md")
MAPPED = ("augment", "stats", "pool")
FROM_PARQUET = ("augment", "pool")
COMPARISON = ("what", "ours", "peer", "ratio", "target", "result")
PROFILE = ("task time", "upload time", "kernel time", "download time")
Row = Sequence[str]


def table(header: Row, rows: Iterable[Row]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def verdict(ratio: float, target: float, at_most: bool = False) -> str:
    shortfall = ratio / target - 1 if at_most else 1 - ratio / target
    return "met" if shortfall <= 0 else f"**missed by {shortfall:.{int(shortfall < 0.01)}%}**"


def judged(ratio: float, target: float | None, at_most: bool = False) -> Row:
    if target is None:
        return f"{ratio:.2f}", "", ""
    return (
        f"{ratio:.2f}",
        f"{'≤' if at_most else '≥'} {target:.3g}",
        verdict(ratio, target, at_most),
    )


@dataclass(frozen=True)
class Report:
    entries: dict[str, Entry]

    def get(self, key: str) -> Entry:
        """An entry with a failure gives no figure, even if some of its ways ran."""
        entry = self.entries.get(key, {})
        return {} if "error" in entry else entry

    def absence(self, key: str) -> str:
        return "failed" if "error" in self.entries.get(key, {}) else "not run"

    def rate(self, key: str) -> float:
        """Rows a second, or a kernel's GB/s; 0 if there is no figure."""
        entry = self.get(key)
        if "bytes" in entry:
            return float(entry["bytes"] / entry["seconds"] / 1e9) if entry["seconds"] else 0
        return float(entry.get("rows_per_second", 0))

    def figure(self, key: str, with_way: bool = False) -> str:
        if not self.rate(key):
            return self.absence(key)
        entry = self.get(key)
        notes = [entry["way"]] if with_way else []
        if entry.get("fraction", 1) < 1:
            notes.append(f"on {entry['gb']:.2g} GB")
        return f"{self.rate(key):,.0f}" + (f" ({'; '.join(notes)})" if notes else "")

    def ratio(self, ours: str, *peers: str) -> float:
        rates = [self.rate(peer) for peer in peers]
        return self.rate(ours) / max(rates) if all(rates) else 0

    def outcome(self, target: float | None, ours: str, *peers: str) -> Row:
        ratio = self.ratio(ours, *peers)
        if ratio:
            return judged(ratio, target)
        return "", f"≥ {target:.3g}" if target else "", "not measured"

    def compare(self, what: str, ours: str, peer: str, target: float | None) -> Row:
        figures = self.figure(ours), self.figure(peer, with_way=True)
        return what, *figures, *self.outcome(target, ours, peer)

    def job_rows(self) -> Iterator[Row]:
        for job in JOBS:
            target = 8 if job == "augment" else 5
            yield self.compare(f"{job}, beside the UDF", f"{job}/gpu", f"{job}/udf", target)
        for job in MAPPED:
            what = f"{job}, beside a UDF that maps the `.npy`"
            lead = None if job == "augment" else 1.2
            yield self.compare(what, f"{job}/gpu", f"{job}/mapping-udf", lead)
        for job in FROM_PARQUET:
            what = f'{job}, Parquet by `format("tensor")`, beside the UDF'
            yield self.compare(what, f"{job}/our-parquet", f"{job}/udf", 4)
        for job in FROM_PARQUET:
            what = f"{job}, by `spark.read.parquet`, beside that scan"
            yield self.compare(what, f"{job}/spark-parquet", f"{job}/spark-scan", 0.75)

    def no_gpu_rows(self) -> Iterator[Row]:
        for job in JOBS:
            if job != "search":
                yield self.compare(job, f"{job}/no-gpu", f"{job}/no-gpu-udf", 2)
        for form, source in ("arrays", "Parquet arrays"), ("npy", "`.npy`"):
            for peer, target in ("aggregate", 10), ("vector_norm", 1):
                what = f"L2 norm from {source}, beside `{peer}`"
                yield self.compare(what, f"norm/{form}", f"norm/{peer}", target)

    def auto_rows(self) -> Iterator[Row]:
        names = {"tiny": "pool, of 32 rows", "cheap": "add 1, to rows of `spark.read.parquet`"}
        for job in (*JOBS, *names):
            keys = [f"{job}/{device}" for device in ("auto", "gpu", "jvm")]
            figures = [self.figure(key) for key in keys]
            yield names.get(job, job), *figures, self.batches(keys[0]), *self.outcome(0.9, *keys)

    def batches(self, key: str) -> str:
        profile = self.get(key).get("profile", {})
        places = [name for name in profile if name.startswith("batches on ")]
        return ", ".join(profile[name] + name.removeprefix("batches") for name in places)

    def profile_rows(self) -> Iterator[Row]:
        for key in sorted(self.entries):
            entry = self.get(key)
            if self.batches(key) and not key.endswith("/auto"):
                times = [entry["profile"].get(name, "") for name in PROFILE]
                yield (
                    key,
                    f"{entry['gb']:.3g}",
                    f"{entry['seconds']:.2f} s",
                    self.batches(key),
                    *times,
                )

    def kernel_names(self, section: str) -> list[str]:
        keys = [key for key in self.entries if key.startswith(f"{section}/")]
        return sorted({key.rsplit("/", 1)[0] for key in keys})

    def kernel_rows(self, section: str, peers: Sequence[str], target: float) -> Iterator[Row]:
        for name in self.kernel_names(section):
            keys = [f"{name}/{way}" for way in ("ours", *peers)]
            yield name.split("/")[1], *map(self.figure, keys), *self.outcome(target, *keys)

    def kernel_mean(self) -> Iterator[Row]:
        ratios = [
            self.ratio(f"{name}/ours", f"{name}/eager", f"{name}/compiled")
            for name in self.kernel_names("kernels")
        ]
        if ratios and all(ratios):
            yield "geometric mean", "", "", "", *judged(statistics.geometric_mean(ratios), 1.25)

    def limit_rows(self) -> Iterator[Row]:
        if link := self.get("link"):
            for way in "upload", "download":
                rate = link[f"{way}_gbps"]
                what = f"`gpu-core` alone, {way}, beside the pinned link"
                yield what, f"{rate:.1f} GB/s", "55 GB/s", *judged(rate / 55, 0.8)
                if pinned := self.get("pinned"):
                    limit = pinned[f"{way}_gbps"]
                    what = "the same, beside PyTorch's pinned copy in this run"
                    yield what, f"{rate:.1f} GB/s", f"{limit:.1f} GB/s", *judged(rate / limit, 0.8)
        whole, tenth = self.get("scale/whole"), self.get("scale/tenth")
        if whole and tenth:
            what = f"augment, {whole['gb']:.2g} GB beside {tenth['gb']:.2g} GB"
            times = [f"{each['seconds']:.2f} s" for each in (whole, tenth)]
            yield f"{what}: time", *times, *judged(whole["seconds"] / tenth["seconds"], 11, True)
            if tenth["peak_bytes"]:
                peaks = [f"{each['peak_bytes'] / 1e9:.2f} GB" for each in (whole, tenth)]
                growth = whole["peak_bytes"] / tenth["peak_bytes"]
                yield f"{what}: peak memory, within a tenth", *peaks, *judged(growth, 1.1, True)

    def latency_rows(self) -> Iterator[Row]:
        if entry := self.get("latency"):
            for what, name in (
                ("start Spark", "session"),
                (f"the JVM's first query: augment of {entry['rows']} rows on `auto`", "auto first"),
                ("the same again", "auto second"),
            ):
                yield what, f"{entry[name]:.2f}"

    def imagenet_table(self) -> str:
        keys = [f"imagenet/{stage}" for stage in ("written", "unwritten", "decoded")]
        written, unwritten, decoded = map(self.rate, keys)
        row = self.compare("JPEG bytes to Arrow files", keys[0], "imagenet/udf", 1)
        shares = ["", ""]
        if written and unwritten and decoded:
            shares = [f"{written / decoded:.0%}", f"{1 - written / unwritten:.0%}"]
        return table((*COMPARISON, "decoding", "writing"), [(*row, *shares)])

    def tables(self) -> dict[str, str]:
        outcome = COMPARISON[3:]
        kernels = [*self.kernel_rows("kernels", ["eager", "compiled"], 1), *self.kernel_mean()]
        devices = ("`auto`", "`gpu`", "`jvm`", "batches of `auto`")
        return {
            "jobs": table(COMPARISON, self.job_rows()),
            "no-gpu": table(COMPARISON, self.no_gpu_rows()),
            "auto": table(("job", *devices, *outcome), self.auto_rows()),
            "limits": table(("what", "measured", "beside", *outcome), self.limit_rows()),
            "latency": table(("step", "seconds"), self.latency_rows()),
            "imagenet": self.imagenet_table(),
            "kernels": table(("kernel", "ours", "eager", "torch.compile", *outcome), kernels),
            "sweep": table(
                ("case", "ours", "eager", *outcome), self.kernel_rows("sweep", ["eager"], 1 / 3)
            ),
            "profile": table(("run", "GB", "time", "batches", *PROFILE), self.profile_rows()),
        }


def write(file: Path) -> Path:
    """Writes the tables and the chart of these results, and returns where the tables are."""
    report = Report(results.load(file))
    tables = report.tables()
    if file.resolve() == PUBLISHED:
        marked = r"(<!-- benchmark:([\w-]+) -->\n).*?(<!-- /benchmark -->)"
        page, text = PAGE, PAGE.read_text(encoding="utf-8")
        text = re.sub(marked, lambda m: f"{m[1]}\n{tables[m[2]]}\n{m[3]}", text, flags=re.DOTALL)
    else:
        page = file.with_suffix(".md")
        text = "\n".join(f"## {name}\n\n{rows}" for name, rows in tables.items())
    page.write_text(text, encoding="utf-8")

    bars = [chart.Pair(job, report.rate(f"{job}/gpu"), report.rate(f"{job}/udf")) for job in JOBS]
    if bars := [bar for bar in bars if bar.ours and bar.peer]:
        entry = report.get(f"{bars[0].name}/gpu")
        caption = f"Rows a second on {entry['device']} with {entry['cores']} cores"
        file.with_suffix(".svg").write_text(chart.draw(bars, caption), encoding="utf-8")
    return page
