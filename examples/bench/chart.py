"""Draws the headline chart as SVG. Its colours read on both light and dark pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH, LEFT, LONGEST_BAR, TOP, BAR, STEP = 760, 160, 470, 84, 18, 54
OURS, PEER, TEXT = "#2f81f7", "#9198a1", "#757d87"


@dataclass(frozen=True)
class Labels:
    title: str
    caption: str
    peer: str


@dataclass(frozen=True)
class Pair:
    name: str
    ours: float
    peer: float


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{words}</text>'


def bar(x: float, y: float, width: float, colour: str, height: float = BAR) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} rx="2" fill="{colour}"/>'


def draw(pairs: Sequence[Pair], labels: Labels) -> str:
    """Each job's UDF has the same length, so that the bars show the ratios."""
    unit = LONGEST_BAR / max(1, *(pair.ours / pair.peer for pair in pairs))
    shapes = [
        text(0, 18, labels.title, ' font-size="17" font-weight="600"'),
        text(0, 40, escape(labels.caption)),
        bar(LEFT, 56, 12, OURS, 12),
        text(LEFT + 18, 67, "spark-tensor"),
        bar(LEFT + 130, 56, 12, PEER, 12),
        text(LEFT + 148, 67, labels.peer),
    ]
    for place, pair in enumerate(pairs):
        top, ratio = TOP + place * STEP, pair.ours / pair.peer
        times = f'<tspan fill="{OURS}" font-weight="700">{ratio:.1f}×</tspan>'
        shapes += [
            text(LEFT - 12, top + BAR + 6, pair.name, ' text-anchor="end" font-weight="600"'),
            bar(LEFT, top, unit * ratio, OURS),
            text(LEFT + unit * ratio + 8, top + 14, f"{times} {pair.ours:,.0f}"),
            bar(LEFT, top + BAR + 2, unit, PEER),
            text(LEFT + unit + 8, top + BAR + 16, f"{pair.peer:,.0f}"),
        ]
    height = TOP + len(pairs) * STEP
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        f' viewBox="0 0 {WIDTH} {height}" role="img" fill="{TEXT}" font-size="14"'
        ' font-family="system-ui, Helvetica, Arial, sans-serif">'
    )
    return "\n".join([opening, f"<title>{labels.title}</title>", *shapes, "</svg>\n"])
