"""Rendering as Markdown with dollar math, in the dialect that Jupyter, Jupyter Book and Quarto share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from derive.typesetting.document import (
    AlignedRows,
    Block,
    CrossReference,
    DisplayMath,
    Figure,
    HeadingBlock,
    InlineMath,
    LineTag,
    NotesDocument,
    Paragraph,
    Table,
    Text,
    TheoremBox,
    append_qed,
)
from derive.typesetting.drawing import to_svg
from derive.typesetting.layout.alignment import LayoutLine, align_rows, compute_right_width, is_reason_overflowing
from derive.typesetting.layout.line_breaks import break_formula, stack_lines
from derive.typesetting.layout.widths import measure_width

WIDTH = 38.0  # em, about the column of a web page
_QED = r"\square"


def render_page(document: NotesDocument, directory: str) -> str:
    heading = [f"# {_render_text(document.title)}", _render_text(document.author)]
    return "\n\n".join(filter(None, [*heading, render_blocks(document.blocks, directory)]))


def render_images(document: NotesDocument, directory: str) -> dict[str, str]:
    """Return the SVG files of `document`, by path relative to its page."""
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    return {_get_image_path(directory, figure): to_svg(figure.drawing) for figure in figures}


def render_blocks(content: Iterable[Block], directory: str = "") -> str:
    return "\n\n".join(_render_block(block, directory) for block in content)


def _render_block(block: Block, directory: str) -> str:
    match block:
        case HeadingBlock(text):
            return f"## {_render_text(text)}"
        case Paragraph(text):
            return re.sub(r"^(\d+(?=[.)] )|(?=[-+=:]))", r"\1\\", _render_text(text))  # or it would start a list
        case DisplayMath(formula):
            return f"$$\n{stack_lines(break_formula(formula, WIDTH))}\n$$"
        case AlignedRows(rows):
            return _render_aligned(align_rows(rows, WIDTH))
        case Table(rows):
            head, *body = ("| " + " | ".join(map(_render_cell, row)) + " |" for row in rows)
            return "\n".join([head, "| :-- |" + " --: |" * (len(rows[0]) - 1), *body])
        case Figure(_, _, caption):
            return f"![]({_get_image_path(directory, block)})\n\n*{_render_text(caption)}*"
    return _render_box(block)


def _render_box(box: TheoremBox) -> str:
    number = "" if box.number is None else f" {box.number}"
    title = f" ({_render_text(box.title)})" if box.title else ""
    statement = _render_with_heading(f"**{box.kind.capitalize()}{number}{title}.**", box.body)
    if box.kind in ("erratum", "fallacy"):
        return f"***\n\n{statement}\n\n***"
    if not box.proof:
        return statement
    end = f" ${_QED}$" if isinstance(box.proof[-1], Paragraph) else ""
    return f"{statement}\n\n{_render_with_heading('*Proof.*', append_qed(box.proof))}{end}"


def _render_with_heading(heading: str, body: Sequence[Block]) -> str:
    return (heading + (" " if body and isinstance(body[0], Paragraph) else "\n\n") + render_blocks(body)).rstrip()


def _render_aligned(lines: list[LayoutLine]) -> str:
    """Render `lines` with the reasons in one column if all fit, or else each below its step."""
    widest = max(lines, key=lambda line: measure_width(line.right))
    right_width = compute_right_width(lines, WIDTH)
    reasons_below = any(is_reason_overflowing(widest._replace(reason=line.reason), right_width) for line in lines)
    rows = []
    for line in lines:
        row = f"{line.left} &{line.right}".lstrip()
        if line.reason:
            reason = rf"{{\scriptstyle {_render_text_in_math(line.reason)}}}"
            row += f" \\\\\n&\\qquad {reason}" if reasons_below else f" && {reason}"
        rows.append(row)
    return "$$\n\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}\n$$"


def _render_text_in_math(text: Text) -> str:
    """Render `text` in math mode. MathJax, KaTeX and TeX agree on special characters only outside \\text."""
    special = {"\\": r"\backslash ", "^": r"\hat{}", "~": r"{\sim}", "<": r"{\lt}", ">": r"{\gt}"}
    parts = []
    for span in _expand_spans(text):
        if isinstance(span, InlineMath):
            parts.append(f"{{{span.latex}}}")
            continue
        for character, plain_text in re.findall(r"([\\{}$&#^_%~<>])|([^\\{}$&#^_%~<>]+)", span):
            parts.append(special.get(character, "\\" + character) if character else rf"\text{{{plain_text}}}")
    return "".join(parts)


def _render_text(text: Text) -> str:
    return "".join(
        f"${span.latex.strip()}$" if isinstance(span, InlineMath) else escape_markdown(span)
        for span in _expand_spans(text)
    )


def escape_markdown(plain_text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#$&|~^@{}]", r"\\\g<0>", plain_text)


def _expand_spans(text: Text) -> list[str | InlineMath]:
    spans: list[str | InlineMath] = []
    for span in text:
        if isinstance(span, LineTag):
            spans += [InlineMath(r"\quad"), span.number or InlineMath(_QED)]
        elif not isinstance(span, CrossReference):
            spans.append(span)
        elif span.number is None:
            spans += ["“", *_expand_spans(span.title), "”"]
        else:
            spans.append(f"{span.name} {span.number}")
    return spans


def _render_cell(formula: str) -> str:
    escaped = formula.replace(r"\|", r"\Vert ").replace("|", r"\vert ").strip()  # a bar would end the cell
    return f"${escaped}$" if formula else ""


def _get_image_path(directory: str, figure: Figure) -> str:
    return f"{directory}/{figure.name}.svg"
