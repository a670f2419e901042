"""Drawing primitives (strokes, dots and labels, in centimetres), rendered as TikZ or SVG."""

from __future__ import annotations

import re
from html import escape
from typing import NamedTuple

from derive.printing.plain_text import to_plain_text

Coordinate = tuple[float, float]

COLORS = {"ink": "222222", "faint": "8A8A8A", "data": "1F4E79", "fit": "B3402A", "shade": "E6EEF6"}
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol)")
_SIDE_OFFSETS = {"above": (0, 1), "below": (0, -1), "left": (-1, 0), "right": (1, 0)}


class Stroke(NamedTuple):
    points: tuple[Coordinate, ...]
    color: str = "ink"
    thick: bool = False
    dashed: bool = False
    arrow: bool = False
    filled: bool = False


class Dot(NamedTuple):
    position: Coordinate
    radius: float
    color: str = "data"


class Label(NamedTuple):
    position: Coordinate
    formula: str
    side: str  # relative to `position`, as TikZ names it: "above", "below right", ...
    color: str = "ink"


Primitive = Stroke | Dot | Label
Drawing = tuple[Primitive, ...]


def to_tikz(drawing: Drawing) -> str:
    lines = [r"\begin{tikzpicture}[font=\footnotesize, >=stealth, line join=round]"]
    for shape in drawing:
        color = f"derive{shape.color}"
        if isinstance(shape, Stroke):
            flags = {"thick": shape.thick, "dashed": shape.dashed, "->": shape.arrow}
            options = ", ".join([color, *(flag for flag, enabled in flags.items() if enabled)])
            path = " -- ".join(map(_format_coordinates, shape.points))
            lines.append(rf"  \{'fill' if shape.filled else 'draw'}[{options}] {path};")
        elif isinstance(shape, Dot):
            lines.append(rf"  \fill[{color}] {_format_coordinates(shape.position)} circle ({shape.radius:.3f});")
        else:
            lines.append(
                rf"  \node[{color}, {shape.side}] at {_format_coordinates(shape.position)} {{${shape.formula}$}};"
            )
    return "\n".join([*lines, r"\end{tikzpicture}"])


def to_svg(drawing: Drawing) -> str:
    """Return `drawing` as SVG, for Markdown. SVG has no TeX, so labels become Unicode text."""
    lines, extent = [], []
    for shape in drawing:
        color = "#" + COLORS[shape.color]
        if isinstance(shape, Stroke):
            extent += [_to_pixels(point) for point in shape.points]
            lines.append(_render_polyline(shape, color))
            continue
        x, y = _to_pixels(shape.position)
        if isinstance(shape, Dot):
            lines.append(f'<circle cx="{x}" cy="{y}" r="{50 * shape.radius:.1f}" fill="{color}"/>')
            continue
        dx, dy = (sum(_SIDE_OFFSETS[word][axis] for word in shape.side.split()) for axis in (0, 1))
        text, anchor = to_plain_text(_BOLD.sub(r"\\mathrm", shape.formula)), ("middle", "start", "end")[dx]
        x, y, half_width = x + 6 * dx, y + 5 - 13 * dy, 4 * len(text)
        extent += [(x + (dx - 1) * half_width, y - 14), (x + (dx + 1) * half_width, y + 4)]
        lines.append(f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{color}">{escape(text)}</text>')
    left, top = (min(axis) - 10 for axis in zip(*extent, strict=True))
    right, bottom = (max(axis) + 10 for axis in zip(*extent, strict=True))
    size = f'width="{right - left}" height="{bottom - top}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="{left} {top} {right - left} {bottom - top}"'
            ' font-family="serif" font-size="15">',
            '<marker id="tip" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="7" markerHeight="7" orient="auto">'
            '<path d="M0 0L10 5L0 10L3 5z" fill="context-stroke"/></marker>',
            f'<rect x="{left}" y="{top}" {size} fill="white"/>',
            *lines,
            "</svg>",
        ]
    )


def _render_polyline(stroke: Stroke, color: str) -> str:
    points = " ".join(f"{50 * x:.1f},{-50 * y:.1f}" for x, y in stroke.points)
    paint = f'fill="{color}"' if stroke.filled else f'fill="none" stroke="{color}"'
    flags = {
        'stroke-width="1.6"': stroke.thick,
        'stroke-dasharray="5 4"': stroke.dashed,
        'marker-end="url(#tip)"': stroke.arrow,
    }
    return f'<polyline points="{points}" {" ".join([paint, *(flag for flag, enabled in flags.items() if enabled)])}/>'


def _to_pixels(point: Coordinate) -> tuple[int, int]:
    return round(50 * point[0]), round(-50 * point[1])


def _format_coordinates(point: Coordinate) -> str:
    return f"({point[0]:z.3f},{point[1]:z.3f})"
