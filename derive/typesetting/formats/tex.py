"""Rendering of document blocks as LaTeX, and of articles and fragments."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import reduce
from importlib.resources import files

from derive.printing.plain_text import to_plain_text
from derive.typesetting.document import (
    AlignedRows,
    Block,
    CrossReference,
    DisplayMath,
    Figure,
    HeadingBlock,
    InlineMath,
    InlineSpan,
    LineTag,
    NotesDocument,
    Paragraph,
    Table,
    Text,
    TheoremBox,
    append_qed,
)
from derive.typesetting.drawing import COLORS, Drawing, to_tikz
from derive.typesetting.layout import alignment
from derive.typesetting.layout.alignment import LayoutLine
from derive.typesetting.layout.line_breaks import break_formula, stack_lines
from derive.typesetting.layout.tables import split_table
from derive.typesetting.layout.widths import measure_width

ARTICLE_WIDTH = 39.0  # em, as article.tex sets it, less a margin for the error of our estimates
QED = r"\qedsymbol"
_NO_BREAK_WIDTH = 1.3  # em: a formula this short never starts a line
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0323\u0331", "`'^~=u.\"db", strict=True))
PREAMBLE = "derive-preamble"


def render_article(documents: Sequence[NotesDocument], preamble: str) -> str:
    """Return one article, with a part for each of `documents` if there are several."""
    typesetter, parts = Typesetter(ARTICLE_WIDTH), []
    for document in documents:
        heading = [rf"\part{{{typesetter.render_heading(document.title)}}}"] if len(documents) > 1 else []
        parts += [*heading, typesetter.render_blocks(document.blocks)]
    return render_document("article", documents, preamble, "\n\n".join(parts))


def render_fragments(document: NotesDocument, line_width: float) -> dict[str, str]:
    """Return the LaTeX of each result and figure in `document`, by name."""
    typesetter = Typesetter(line_width, standalone=False)
    results = [block for block in document.blocks if isinstance(block, TheoremBox | Figure)]
    # Under strict spacing in the including document, a sentence with many formulas would overflow the margin.
    return {block.name: render_environment("sloppypar", typesetter.render_block(block)) for block in results}


def render_preamble(extra: str) -> str:
    colors = "".join(rf"\definecolor{{derive{name}}}{{HTML}}{{{code}}}" "\n" for name, code in COLORS.items())
    return f"{_load_template(PREAMBLE)}{colors}{extra}".rstrip()


def render_document(template: str, documents: Sequence[NotesDocument], preamble: str, body: str) -> str:
    render_heading = Typesetter(0).render_heading
    parts = {
        "fonts": _load_template("fonts").rstrip(),
        "preamble": render_preamble(preamble),
        "title": render_heading(documents[0].title) if len(documents) == 1 else "Lecture notes",
        "author": ", ".join(
            dict.fromkeys(render_heading(document.author) for document in documents if document.author)
        ),
        "body": body,
    }
    return re.sub(r"<<(\w+)>>", lambda match: parts[match[1]], _load_template(template))


def _load_template(name: str) -> str:
    return files(__package__).joinpath("templates", f"{name}.tex").read_text(encoding="utf-8")


class Typesetter:
    """Renders blocks in lines of `line_width` em. Unless `standalone`, a cited result may be missing."""

    def __init__(self, line_width: float, standalone: bool = True) -> None:
        self.line_width, self.standalone = line_width, standalone

    def render_blocks(self, blocks: Iterable[Block]) -> str:
        output, previous = "", None
        for block in blocks:
            # A blank line next to a display would start a paragraph, with a gap or an indent that is not intended.
            continues_paragraph = isinstance(block, DisplayMath | AlignedRows) or (
                isinstance(previous, DisplayMath | AlignedRows | Table)
                and isinstance(block, Paragraph)
                and not block.starts_paragraph
            )
            output += ("" if previous is None else "\n" if continues_paragraph else "\n\n") + self.render_block(block)
            previous = block
        return output

    def render_block(self, block: Block) -> str:
        match block:
            case HeadingBlock(text):
                return rf"\section{{{self.render_heading(text)}}}"
            case Paragraph(text):
                return self.render_text(text)
            case DisplayMath(formula):
                lines = [self.scale_to_fit(line, self.line_width) for line in break_formula(formula, self.line_width)]
                return rf"\[ {stack_lines(lines)} \]"
            case AlignedRows(rows):
                return self.render_lines(alignment.align_rows(rows, self.line_width))
            case Table():
                return "\n".join(map(_render_table, split_table(block, self.line_width)))
            case Figure(_, drawing, caption):
                parts = [r"\centering", render_picture(drawing), rf"\caption{{{self.render_text(caption)}}}"]
                return render_environment("figure", "\n".join(parts), "[H]" if self.standalone else "[htbp]")
        return self.render_box(block)

    def render_box(self, box: TheoremBox) -> str:
        title = f"[{{{self.render_text(box.title)}}}]" if box.title else ""
        statement = render_environment(
            box.kind, self.render_environment_body(box.body), rf"{title}\label{{{box.label}}}"
        )
        if not box.proof:
            return statement
        *_, last = proof = append_qed(box.proof)
        unmarked = "" if isinstance(last, Paragraph) else "\n\\let\\qed\\relax"
        return statement + "\n" + render_environment("proof", self.render_environment_body(proof) + unmarked)

    def render_environment_body(self, blocks: Sequence[Block]) -> str:
        """Render `blocks` as the body of an environment, whose heading requires a line of text."""
        return ("" if not blocks or isinstance(blocks[0], Paragraph) else "\\leavevmode\n") + self.render_blocks(blocks)

    def render_lines(self, lines: Sequence[LayoutLine]) -> str:
        right_width = alignment.compute_right_width(lines, self.line_width)
        rows = []
        for line_number, line in enumerate(lines, 1):
            row = rf"  \quad {line.left} &{self.scale_to_fit(line.right, right_width)} &&"
            if line.reason:
                fits = alignment.REASON_SCALE * alignment.measure_spans(line.reason) < 0.8 * self.line_width
                row += rf" \derive{'' if fits else 'long'}reason{{{self.render_text(line.reason)}}}"
            rows.append(
                row + ("" if line_number == len(lines) else r" \\*" if line.continued or line_number == 1 else r" \\")
            )
        return render_environment("flalign*", "\n".join(rows))

    def scale_to_fit(self, formula: str, max_width: float) -> str:
        """Scale down an unbreakable `formula`, such as a wide matrix, to `max_width`."""
        return (
            rf"\derivefit{{{max_width / self.line_width:.2f}}}{{{formula}}}"
            if measure_width(formula) > max_width
            else formula
        )

    def render_heading(self, text: Text) -> str:
        """Render `text` with a plain-text alternative for PDF bookmarks, which cannot contain math."""

        def render_heading_span(span: InlineSpan) -> str:
            if not isinstance(span, InlineMath):
                return self.render_span(span)
            bookmark = re.sub(r"[\\{}$&#^_%~]", "", to_plain_text(span.latex))
            return rf"\texorpdfstring{{{self.render_span(span)}}}{{{bookmark}}}"

        return "".join(map(render_heading_span, text))

    def render_text(self, text: Text) -> str:
        output = ""
        for span in text:
            if (
                output.endswith(" ")
                and not output.endswith((", ", ". "))
                and isinstance(span, InlineMath)
                and measure_width(span.latex) < _NO_BREAK_WIDTH
            ):
                output = output[:-1] + "~"
            output += self.render_span(span)
        return output

    def render_span(self, span: InlineSpan) -> str:
        if isinstance(span, str):
            return escape_latex(span)
        if isinstance(span, InlineMath):
            return f"${span.latex}$"
        if isinstance(span, LineTag):
            return rf"\derivemark{{{span.number or QED}}}"
        by_title = f"``{self.render_text(span.title)}''"
        if not self.standalone:
            return rf"\deriveref{{{span.label}}}{{{span.name}}}{{{by_title}}}"
        return by_title if span.number is None else self.render_numbered_reference(span)

    def render_numbered_reference(self, reference: CrossReference) -> str:
        return rf"{reference.name}~\ref{{{reference.label}}}"


def render_picture(drawing: Drawing) -> str:
    return f"\\derivefit{{1}}{{\\hbox{{%\n{to_tikz(drawing)}}}}}"


def render_environment(name: str, body: str, options: str = "") -> str:
    return f"\\begin{{{name}}}{options}\n{body}\n\\end{{{name}}}"


def escape_latex(text: str) -> str:
    """Return LaTeX that prints `text` verbatim. Greek letters become commands, since pdfTeX has them only in math."""
    from pylatexenc.latexencode import unicode_to_latex

    def escape_character(match: re.Match[str]) -> str:
        character = match[0]
        base, *marks = list(unicodedata.normalize("NFD", character))
        marks.sort(key=unicodedata.combining, reverse=True)  # TeX puts those below last
        if character >= "\u1e00" and base.isascii() and marks and all(mark in _ACCENTS for mark in marks):
            return reduce(lambda inner, mark: rf"\{_ACCENTS[mark]}{{{inner}}}", marks, base)  # pdfTeX lacks these
        if unicodedata.category(character) in ("Ll", "Lu") and unicodedata.name(character).startswith(
            ("LATIN", "CYRILLIC")
        ):
            return character
        return str(unicode_to_latex(character, replacement_latex_protection="braces-all", unknown_char_warning=False))

    text = re.sub(r'(?<![^\s(])"(?=\w)', "\N{LEFT DOUBLE QUOTATION MARK}", text)
    text = re.sub(r'[\\{}$&#^_%~"]|[^\x00-\x7f]', escape_character, text)
    return re.sub(r"([<>,])(?=\1)|[!?](?=`)", r"\g<0>{}", text)  # prevent ligatures


def _render_table(table: Table) -> str:
    head, *rows = ("  " + " & ".join(f"${cell}$" if cell else "" for cell in row) + r" \\" for row in table.rows)
    lines = "\n".join([r"  \toprule", head, r"  \midrule", *rows, r"  \bottomrule"])
    return render_environment("center", render_environment("tabular", lines, f"{{l{'r' * (len(table.rows[0]) - 1)}}}"))
