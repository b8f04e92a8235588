"""The tables and the chart of the photo jobs."""

from collections.abc import Callable, Iterator

from . import chart
from .results import Entry
from .tables import OUTCOME, Row, judged, table

Entries = Callable[[str], Entry]
CORES = (4, 16)
JOBS = {"prepare": "prepare", "resnet18": "ResNet-18", "resnet50": "ResNet-50"}
MODEL_TARGETS = {
    ("resnet18", 4): 2,
    ("resnet18", 16): 2,
    ("resnet50", 4): 1.8,
    ("resnet50", 16): 1.4,
}
DECODER_TARGETS = {"500x375": 4, "1080p": 1, "12 megapixels": 1}
DECODER_WAYS = ("kernels", "four threads", "one thread")


def rate(get: Entries, *key: object) -> float:
    return float(get("/".join(map(str, ("photos", *key)))).get("rows_per_second", 0))


def figure(value: float) -> str:
    return f"{value:,.0f}" if value else "not run"


def comparisons(get: Entries) -> Iterator[tuple[str, float, float, float]]:
    """Gives what is compared, our rate, the peer's, and the target."""
    for job, title in JOBS.items():
        for cores in CORES:
            ours, nvjpeg, pillow = (
                rate(get, cores, job, way) for way in ("ours", "nvJPEG", "Pillow")
            )
            what = f"{title}, {cores} cores, beside"
            if job == "prepare":
                yield f"{what} nvJPEG", ours, nvjpeg, 3
                yield f"{what} Pillow", ours, pillow, 8
            else:
                yield f"{what} nvJPEG and PyTorch", ours, nvjpeg, MODEL_TARGETS[job, cores]
    what = "ResNet-18 without a GPU, beside Pillow and ONNX Runtime"
    yield what, rate(get, "no-gpu", "ours"), rate(get, "no-gpu", "udf"), 1


def target_rows(get: Entries) -> Iterator[Row]:
    for what, ours, peer, target in comparisons(get):
        if ours and peer:
            yield what, *judged(ours / peer, target)
    for size, target in DECODER_TARGETS.items():
        if entry := get(f"decoder/{size}"):
            yield (
                f"the decoder's kernels, {size}",
                *judged(entry["kernels"] / entry["nvJPEG"], target),
            )
    once, more = get("photos/memory/once"), get("photos/memory/ten times")
    if once and more:
        peaks = " and ".join(f"{each['peak_bytes'] / 1e9:.2f}" for each in (more, once))
        what = f"peak memory for {more['rows']:,} and {once['rows']:,} rows: {peaks} GB"
        yield what, *judged(more["peak_bytes"] / once["peak_bytes"], 1.1, at_most=True)


def decoder_rows(get: Entries) -> Iterator[Row]:
    for size in DECODER_TARGETS:
        if entry := get(f"decoder/{size}"):
            peer = entry["nvJPEG"]
            ours = [f"{figure(entry[way])} ({entry[way] / peer:.1f})" for way in DECODER_WAYS]
            yield size, figure(peer), *ours


def tables(get: Entries) -> dict[str, str]:
    jobs = [
        (what, figure(ours), figure(peer), f"{ours / peer:.2f}" if ours and peer else "")
        for what, ours, peer, _ in comparisons(get)
    ]
    return {
        "photos": table(("what", "ours", "peer", "ratio"), jobs),
        "photo-targets": table(("what", *OUTCOME), target_rows(get)),
        "decoder": table(("size", "nvJPEG", *DECODER_WAYS), decoder_rows(get)),
    }


def picture(get: Entries) -> str | None:
    pairs = [
        chart.Pair(
            f"{JOBS[job]}, {cores} cores",
            rate(get, cores, job, "ours"),
            rate(get, cores, job, "nvJPEG"),
        )
        for job in ("resnet50", "resnet18")
        for cores in CORES
    ]
    if not all(pair.ours and pair.peer for pair in pairs):
        return None
    caption = f"Images a second on {get(f'photos/{CORES[0]}/resnet50/ours')['device']}"
    title = "From JPEGs in Parquet to embeddings in Parquet"
    return chart.draw(pairs, chart.Labels(title, caption, "mapInArrow with nvJPEG and PyTorch"))
