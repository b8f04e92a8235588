"""Markdown tables, and the cells that judge a ratio by its target."""

from collections.abc import Iterable, Sequence

OUTCOME = ("ratio", "target", "result")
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
