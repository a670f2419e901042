"""Rendering as beamer slides. Each result starts a frame, and a long proof continues over several."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from derive.typesetting.document import (
    AlignedRows,
    Block,
    Content,
    CrossReference,
    DisplayMath,
    Figure,
    HeadingBlock,
    NotesDocument,
    Paragraph,
    Table,
    Text,
    TheoremBox,
    append_qed,
)
from derive.typesetting.formats.tex import Typesetter, render_document, render_environment, render_picture
from derive.typesetting.layout import alignment
from derive.typesetting.layout.alignment import LayoutLine
from derive.typesetting.layout.line_breaks import break_formula, stack_lines
from derive.typesetting.layout.partition import find_optimal_partition
from derive.typesetting.layout.tables import split_table
from derive.typesetting.layout.widths import measure_height

# In em, for the frames of slides.tex.
WIDTH = 38.5
HEIGHT = 23.5
_LINE_HEIGHT = 1.2
_PARAGRAPH_GAP = 0.5
_DISPLAY_GAP = 1.6
_BLOCK_GAP = 1.2


class _SlideFragment(NamedTuple):
    """An unbreakable part of a frame: LaTeX source, or the lines of one derivation step."""

    content: str | tuple[LayoutLine, ...]
    height: float
    is_first: bool = True  # false for the later steps of a derivation
    keep_with_next: bool = False  # true for an unfinished sentence
    block: str = ""  # the beamer environment that shades it


def render_slides(documents: Sequence[NotesDocument], preamble: str) -> str:
    typesetter, frames = _SlideTypesetter(WIDTH), []
    for document in documents:
        if len(documents) > 1:
            frames.append(rf"\part{{{typesetter.render_heading(document.title)}}}\frame{{\partpage}}")
        frames += typesetter.render_frames(document)
    return render_document("slides", documents, preamble, "\n\n".join(frames))


class _SlideTypesetter(Typesetter):
    def render_numbered_reference(self, reference: CrossReference) -> str:
        return rf"\hyperlink{{{reference.label}}}{{{reference.name}~{reference.number}}}"

    def render_frames(self, document: NotesDocument) -> Iterator[str]:
        section = self.render_text(document.title)
        for head, prose in _group_with_prose(document.blocks):
            prose_fragments = list(self.split_blocks(prose))
            if isinstance(head, HeadingBlock):
                section = self.render_text(head.text)
                yield self.render_block(head)
            elif isinstance(head, Figure):
                figure = render_environment(
                    "center", f"{render_picture(head.drawing)}\n\n\\small {self.render_text(head.caption)}"
                )
                yield self.render_frame(section, rf"\deriveframefit{{{figure}}}")
            elif head:
                is_short = len(prose_fragments) == 1 and prose_fragments[0].height < 4 * _LINE_HEIGHT
                remarks = prose_fragments if is_short else []  # too short for a separate frame
                yield from self.render_box_frames(head, section, remarks)
                prose_fragments = prose_fragments[len(remarks) :]
            yield from self.render_fragments(section, prose_fragments)

    def render_box_frames(self, box: TheoremBox, section: str, remarks: list[_SlideFragment]) -> Iterator[str]:
        block_environment = {"example": "", "erratum": "alertblock", "fallacy": "alertblock"}.get(box.kind, "block")
        fragments = [fragment._replace(block=block_environment) for fragment in self.split_blocks(box.body)]
        if box.proof:
            opening = _SlideFragment(r"\emph{Proof.}", _LINE_HEIGHT + _PARAGRAPH_GAP, keep_with_next=True)
            steps = [*self.split_blocks(append_qed(box.proof))]
            if isinstance(box.proof[0], Paragraph):
                opening = steps[0]._replace(content=f"{opening.content} {steps.pop(0).content}")
            fragments += [opening, *steps]
            if isinstance(box.proof[-1], Paragraph):
                fragments[-1] = fragments[-1]._replace(content=rf"{fragments[-1].content}\qed")
        name = f"{box.kind.capitalize()} {box.number}"
        title = f"{name}: {self.render_text(box.title)}" if box.title else f"{section} ({name})"
        yield from self.render_fragments(title, [*fragments, *remarks], box.label)

    def split_blocks(self, blocks: Iterable[Content]) -> Iterator[_SlideFragment]:
        for block in blocks:
            match block:
                case Paragraph(text):
                    height = math.ceil(alignment.measure_spans(text) / WIDTH) * _LINE_HEIGHT + _PARAGRAPH_GAP
                    yield _SlideFragment(self.render_block(block), height, keep_with_next=not _ends_sentence(text))
                case DisplayMath(formula):
                    yield _SlideFragment(
                        self.render_block(block),
                        measure_height(stack_lines(break_formula(formula, WIDTH))) + _DISPLAY_GAP,
                    )
                case Table():
                    for part in split_table(block, WIDTH):
                        yield _SlideFragment(self.render_block(part), len(part.rows) * 1.3 + 3)
                case AlignedRows(rows):
                    yield from self.split_derivation(alignment.align_rows(rows, WIDTH))

    def split_derivation(self, lines: list[LayoutLine]) -> Iterator[_SlideFragment]:
        right_width = alignment.compute_right_width(lines, WIDTH)
        start, total_height = 0, _DISPLAY_GAP
        for end, line in enumerate(lines, 1):
            total_height += max(measure_height(line.left), measure_height(line.right), _LINE_HEIGHT) + 0.35
            if alignment.is_reason_overflowing(line, right_width):
                total_height += _LINE_HEIGHT * math.ceil(alignment.measure_spans(line.reason) / WIDTH)
            if not line.continued:
                yield _SlideFragment(tuple(lines[start:end]), total_height, is_first=start == 0)
                start, total_height = end, 0.0

    def render_fragments(self, title: str, fragments: list[_SlideFragment], label: str = "") -> Iterator[str]:
        for index, page in enumerate(_split_into_frames(fragments)):
            body = f"\\deriveframefit{{%\n{self.render_frame_body(page)}\n}}"
            yield self.render_frame(title + (" (continued)" if index else ""), body, "" if index else label)

    def render_frame_body(self, fragments: list[_SlideFragment]) -> str:
        texts = []
        for block_environment, group in groupby(fragments, lambda fragment: fragment.block):
            items: list[str | list[LayoutLine]] = []
            for fragment in group:
                if isinstance(fragment.content, str):
                    items.append(fragment.content)
                elif fragment.is_first or not items or isinstance(items[-1], str):
                    items.append(list(fragment.content))
                else:
                    items[-1] += fragment.content
            sources = [item if isinstance(item, str) else self.render_lines(item) for item in items]
            body = "".join(
                ("\n" if source.startswith((r"\[", r"\begin{flalign")) else "\n\n") + source for source in sources
            )
            texts.append(
                render_environment(block_environment, body.strip(), "{}") if block_environment else body.strip()
            )
        return "\n".join(texts)

    def render_frame(self, title: str, body: str, label: str = "") -> str:
        return render_environment("frame", body, (f"[label={{{label}}}]" if label else "") + f"{{{title}}}")


def _ends_sentence(text: Text) -> bool:
    return bool(text) and isinstance(text[-1], str) and text[-1].endswith((".", "?", "!"))


def _group_with_prose(blocks: Iterable[Block]) -> list[tuple[HeadingBlock | Figure | TheoremBox | None, list[Content]]]:
    """Return each heading, figure and result in `blocks`, paired with the prose that follows it."""
    groups: list[tuple[HeadingBlock | Figure | TheoremBox | None, list[Content]]] = [(None, [])]
    for block in blocks:
        if isinstance(block, Content):
            groups[-1][1].append(block)
        else:
            groups.append((block, []))
    return groups


def _split_into_frames(fragments: list[_SlideFragment]) -> list[list[_SlideFragment]]:
    """Partition `fragments` into few, evenly filled frames, with low break costs."""

    def measure_frame(start: int, end: int) -> tuple[float, float]:
        break_cost = 0.0 if end == len(fragments) else _compute_break_cost(fragments[end - 1], fragments[end])
        gaps = _BLOCK_GAP * bool(fragments[start].block) + _DISPLAY_GAP * (not fragments[start].is_first)
        slack = HEIGHT - sum(fragment.height for fragment in fragments[start:end]) - gaps
        return 2 + break_cost + (slack / HEIGHT) ** 2, slack

    return [fragments[start:end] for start, end in find_optimal_partition(len(fragments), measure_frame)]


def _compute_break_cost(before: _SlideFragment, after: _SlideFragment) -> float:
    if before.block != after.block:
        return 0.0
    mid_sentence = before.keep_with_next or (isinstance(after.content, str) and after.content[:1].islower())
    return 4.0 * mid_sentence + bool(before.block) + (not after.is_first)
