"""Turns the results into the tables of docs/performance.md and RESULTS.md, and the chart.

A table replaces what lies between `<!-- benchmark:NAME -->` and `<!-- /benchmark -->`.
"""

import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import chart, climate_report, photo_report, results
from .options import JOBS, PUBLISHED
from .results import Entry
from .tables import OUTCOME, Row, judged, table, verdict

PAGES = (PUBLISHED.with_name("performance.md"), Path(__file__).resolve().with_name("RESULTS.md"))
MAPPED = ("augment", "stats", "pool")
FROM_PARQUET = ("augment", "pool")
COMPARISON = ("what", "ours", "peer", "ratio")
PROFILE = ("task time", "upload time", "kernel time", "download time", "model time")


@dataclass(frozen=True)
class Comparison:
    """Two entries of the results, by their keys, and the least ratio that we aim at."""

    what: str
    ours: str
    peer: str
    target: float | None


def job_comparisons() -> Iterator[Comparison]:
    for job in JOBS:
        target = 8 if job == "augment" else 5
        yield Comparison(f"{job}, beside the column UDF", f"{job}/gpu", f"{job}/udf", target)
        if job in MAPPED:
            what = f"{job}, beside a UDF that maps the `.npy`"
            lead = None if job == "augment" else 1.2
            yield Comparison(what, f"{job}/gpu", f"{job}/mapping-udf", lead)
    for dtype, target in ("float32", 4), ("float16", 1):
        what = f"`nearest`, beside a UDF in {dtype}"
        yield Comparison(what, "nearest/ours", f"nearest/{dtype}", target)
    for job in FROM_PARQUET:
        what = f'{job}, Parquet by `format("tensor")`, beside the column UDF'
        yield Comparison(what, f"{job}/our-parquet", f"{job}/udf", 4)
    for job in FROM_PARQUET:
        what = f"{job}, by `spark.read.parquet`, beside that scan"
        yield Comparison(what, f"{job}/spark-parquet", f"{job}/spark-scan", 0.75)


def no_gpu_comparisons() -> Iterator[Comparison]:
    for job in JOBS:
        if job != "search":
            target = {"augment": 2.5, "resize": 1.5}.get(job, 2)
            yield Comparison(job, f"{job}/no-gpu", f"{job}/no-gpu-udf", target)
    yield Comparison("`nearest`", "nearest/no-gpu/ours", "nearest/no-gpu/numpy", 0.5)
    for form, source in ("arrays", "Parquet arrays"), ("npy", "`.npy`"):
        for peer, target in ("aggregate", 10), ("vector_norm", 1):
            what = f"L2 norm from {source}, beside `{peer}`"
            yield Comparison(what, f"norm/{form}", f"norm/{peer}", target)


def transform_comparisons() -> Iterator[Comparison]:
    for peer in "nvJPEG", "Pillow":
        yield Comparison(f"SimCLR, beside {peer}", "simclr/ours", f"simclr/{peer}", 5)
    yield Comparison("spectrogram, beside the column UDF", "spectrogram/gpu", "spectrogram/udf", 3)


def no_gpu_filter_comparisons() -> Iterator[Comparison]:
    for job in "blur", "correlation", "rotation", "rfft", "spectrogram":
        yield Comparison(f"{job}, beside SciPy", f"{job}/no-gpu", f"{job}/no-gpu-udf", 1)
    keys = "prime_rfft/no-gpu", "prime_rfft/no-gpu-udf"
    yield Comparison("rfft of a prime length, beside SciPy", *keys, 1)


IMAGENET = Comparison("JPEG bytes to Arrow files", "imagenet/written", "imagenet/udf", None)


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
        rate = self.rate(key)
        return f"{rate:,.{0 if rate >= 10 else 2}f}" + (f" ({'; '.join(notes)})" if notes else "")

    def ratio(self, ours: str, *peers: str) -> float:
        rates = [self.rate(peer) for peer in peers]
        return self.rate(ours) / max(rates) if all(rates) else 0

    def outcome(self, target: float | None, ours: str, *peers: str) -> Row:
        ratio = self.ratio(ours, *peers)
        if ratio:
            return judged(ratio, target)
        return "", f"≥ {target:.3g}" if target else "", "not measured"

    def ratio_text(self, ours: str, peer: str) -> str:
        ratio = self.ratio(ours, peer)
        return f"{ratio:.2f}" if ratio else ""

    def compare(self, comparison: Comparison) -> Row:
        ours, peer = comparison.ours, comparison.peer
        figures = self.figure(ours), self.figure(peer, with_way=True)
        return comparison.what, *figures, self.ratio_text(ours, peer)

    def was_run(self, comparison: Comparison) -> bool:
        return comparison.ours in self.entries

    def comparisons(self, comparisons: Iterator[Comparison]) -> str:
        return table(COMPARISON, map(self.compare, filter(self.was_run, comparisons)))

    def long_rows(self) -> Iterator[Row]:
        """A query may take a quarter second more than NumPy, or without a GPU than twice that."""
        for key in self.entries:
            if key.startswith("long-rows/") and (entry := self.get(key)):
                _, machine, name = key.split("/")
                allowed = entry["numpy"] * (1 if machine == "gpu" else 2) + 0.25
                times = (f"{each:.2f}" for each in (entry["seconds"], entry["numpy"], allowed))
                yield name, entry["device"], *times, verdict(entry["seconds"], allowed, True)

    def target_rows(self) -> Iterator[Row]:
        machines = {
            "GPU": (*job_comparisons(), *transform_comparisons()),
            "no GPU": (*no_gpu_comparisons(), *no_gpu_filter_comparisons()),
        }
        for machine, comparisons in machines.items():
            for each in filter(self.was_run, comparisons):
                if each.target is not None:
                    _, target, result = self.outcome(each.target, each.ours, each.peer)
                    yield machine, each.what, target, result

    def device_rows(self) -> Iterator[Row]:
        names = {"tiny": "pool, of 32 rows", "cheap": "add 1, to rows of `spark.read.parquet`"}
        for job in (*JOBS, *names):
            gpu, jvm = f"{job}/gpu", f"{job}/jvm"
            yield names.get(job, job), self.figure(gpu), self.figure(jvm), self.ratio_text(gpu, jvm)

    def batches(self, key: str) -> str:
        profile = self.get(key).get("profile", {})
        places = [name for name in profile if name.startswith("batches on ")]
        return ", ".join(profile[name] + name.removeprefix("batches") for name in places)

    def profile_rows(self) -> Iterator[Row]:
        for key in sorted(self.entries):
            entry = self.get(key)
            if self.batches(key) and "gb" in entry:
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

    def millisecond_rows(self, section: str) -> Iterator[Row]:
        for name in self.kernel_names(section):
            entries = [self.get(f"{name}/{way}") for way in ("ours", "eager")]
            if all(entries):
                ours, peer = (entry["seconds"] * 1000 for entry in entries)
                target = None if " in float" in name else 0.5
                outcome = judged(peer / ours, target)
                yield name.split("/")[1], f"{ours:.2f}", f"{peer:.2f}", *outcome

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
        row = self.compare(IMAGENET)
        shares = ["", ""]
        if written and unwritten and decoded:
            shares = [f"{written / decoded:.0%}", f"{1 - written / unwritten:.0%}"]
        return table((*COMPARISON, "decoding", "writing"), [(*row, *shares)])

    def tables(self) -> dict[str, str]:
        kernels = [*self.kernel_rows("kernels", ["eager", "compiled"], 1), *self.kernel_mean()]
        return (
            photo_report.tables(self.get)
            | climate_report.tables(self.get)
            | {
                "jobs": self.comparisons(job_comparisons()),
                "no-gpu": self.comparisons(no_gpu_comparisons()),
                "transforms": self.comparisons(transform_comparisons()),
                "no-gpu-filters": self.comparisons(no_gpu_filter_comparisons()),
                "long-rows": table(
                    ("query", "device", "ours", "NumPy", "target", "result"), self.long_rows()
                ),
                "devices": table(("job", "`gpu`", "`jvm`", "ratio"), self.device_rows()),
                "targets": table(("machine", "what", "target", "result"), self.target_rows()),
                "limits": table(("what", "measured", "beside", *OUTCOME), self.limit_rows()),
                "latency": table(("step", "seconds"), self.latency_rows()),
                "imagenet": self.imagenet_table(),
                "kernels": table(("kernel", "ours", "eager", "torch.compile", *OUTCOME), kernels),
                **{
                    sweep: table(
                        ("case", "ours", "eager", *OUTCOME),
                        self.kernel_rows(sweep, ["eager"], 1 / 3),
                    )
                    for sweep in ("sweep", "no-gpu-sweep")
                },
                **{
                    name: table(
                        ("kernels", "ours", "PyTorch", *OUTCOME), self.millisecond_rows(name)
                    )
                    for name in ("heavy", "filters")
                },
                "profile": table(("run", "GB", "time", "batches", *PROFILE), self.profile_rows()),
            }
        )


def replace_tables(page: Path, tables: dict[str, str]) -> None:
    marked = r"(<!-- benchmark:([\w-]+) -->\n).*?(<!-- /benchmark -->)"
    text = page.read_text(encoding="utf-8")
    text = re.sub(marked, lambda m: f"{m[1]}\n{tables[m[2]]}\n{m[3]}", text, flags=re.DOTALL)
    page.write_text(text, encoding="utf-8")


def write(file: Path) -> Sequence[Path]:
    """Writes the tables and the chart of these results, and returns where the tables are."""
    report = Report(results.load(file))
    tables = report.tables()
    pages: Sequence[Path]
    if file.resolve() == PUBLISHED:
        pages = PAGES
        for page in pages:
            replace_tables(page, tables)
    else:
        pages = [file.with_suffix(".md")]
        text = "\n".join(f"## {name}\n\n{rows}" for name, rows in tables.items())
        pages[0].write_text(text, encoding="utf-8")

    bars = [chart.Pair(job, report.rate(f"{job}/gpu"), report.rate(f"{job}/udf")) for job in JOBS]
    if bars := [bar for bar in bars if bar.ours and bar.peer]:
        entry = report.get(f"{bars[0].name}/gpu")
        caption = f"Rows a second on {entry['device']} with {entry['cores']} cores"
        title = "spark-tensor beside the fastest UDF over a DataFrame column"
        labels = chart.Labels(title, caption, "mapInArrow with NumPy, Pillow or PyTorch")
        file.with_suffix(".svg").write_text(chart.draw(bars, labels), encoding="utf-8")
    if picture := photo_report.picture(report.get):
        file.with_name(f"{file.stem}-photos.svg").write_text(picture, encoding="utf-8")
    return pages
