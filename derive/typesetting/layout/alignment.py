"""Format-independent layout of the rows of a derivation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from derive.typesetting.document import CrossReference, DerivationRow, InlineMath, InlineSpan, LineTag, Text
from derive.typesetting.layout.line_breaks import break_formula
from derive.typesetting.layout.widths import AtomRole, measure_text, measure_width, split_atoms

INDENT = 2.0  # em: the indent of a derivation plus the minimum space that amsmath leaves after it
REASON_SCALE = 0.85  # reasons are set smaller than the text
REASON_GAP = 1.0
_SIGN_WIDTH = 1.4
_SHORT_LEFT_WIDTH = 3.5  # a left side this narrow gains nothing from a separate line
_HANGING_INDENT = 2.0  # the indent of a line that continues a broken side


class LayoutLine(NamedTuple):
    left: str
    right: str  # the part after the alignment point
    reason: Text = ()
    continued: bool = False  # the next line belongs to the same row


def align_rows(rows: Sequence[DerivationRow], line_width: float) -> list[LayoutLine]:
    """Lay out `rows`, with the left side beside the signs, or above them if that reduces breaks and overflows."""
    left = max(measure_width(row.left) for row in rows)
    above = _lay_out_rows(rows, line_width - INDENT, left_above=True)
    if left >= line_width / 2:
        return above
    beside = _lay_out_rows(rows, line_width - INDENT - left, left_above=False)
    return (
        beside
        if left <= _SHORT_LEFT_WIDTH
        else min(beside, above, key=lambda lines: len(lines) + 1.5 * _count_overflows(lines, line_width))
    )


def is_reason_overflowing(line: LayoutLine, right_width: float) -> bool:
    """Return whether the reason of `line` exceeds `right_width`, the width after the alignment point."""
    return (
        bool(line.reason)
        and measure_width(line.right) + REASON_GAP + REASON_SCALE * measure_spans(line.reason) > right_width
    )


def compute_right_width(lines: Sequence[LayoutLine], line_width: float) -> float:
    return line_width - INDENT - max(measure_width(line.left) for line in lines)


def measure_spans(text: Text) -> float:
    """Return the width of `text` in em."""
    return sum(map(_measure_span, text))


def _measure_span(span: InlineSpan) -> float:
    if isinstance(span, LineTag):
        return 3.0
    if isinstance(span, CrossReference):
        return measure_spans(span.title) if span.number is None else measure_text(f"{span.name} {span.number}")
    return measure_width(span.latex) if isinstance(span, InlineMath) else measure_text(span)


def _count_overflows(lines: Sequence[LayoutLine], line_width: float) -> int:
    right_width = compute_right_width(lines, line_width)
    return sum(is_reason_overflowing(line, right_width) for line in lines)


def _lay_out_rows(rows: Sequence[DerivationRow], line_width: float, left_above: bool) -> list[LayoutLine]:
    lines: list[LayoutLine] = []
    indent = r"\quad " if left_above else ""
    for row in rows:
        texts = _break_side(row.left, line_width) if left_above and row.left else []
        texts += [indent + text for text in _break_side(row.right, line_width - measure_width(indent), row.sign)]
        lines += [LayoutLine("", text, continued=True) for text in texts]
        lines[-1] = LayoutLine("", texts[-1], row.reason)
        if not left_above:
            lines[-len(texts)] = lines[-len(texts)]._replace(left=row.left)
    return lines


def _break_side(formula: str, line_width: float, sign: str = "") -> list[str]:
    """Break `formula` into lines. Continuation lines are indented unless they start with a relation sign."""
    fits = measure_width(formula) + (_SIGN_WIDTH if sign else 0) <= line_width
    first, *remainder = [formula] if fits else break_formula(formula, line_width - _HANGING_INDENT - 0.5)
    indented = [line if split_atoms(line)[0].role is AtomRole.RELATION else rf"\qquad {line}" for line in remainder]
    return [f"{sign} {first}".lstrip(), *indented]
