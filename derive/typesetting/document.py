"""The format-independent document model. Formulas are LaTeX, and text is unescaped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from derive.typesetting.drawing import Drawing


@dataclass(frozen=True)
class InlineMath:
    latex: str


@dataclass(frozen=True)
class CrossReference:
    """A citation. It shows `title` if the cited result is not in the document."""

    label: str
    name: str  # such as "Lemma"
    number: int | None  # None if it is not in this document
    title: Text


@dataclass(frozen=True)
class LineTag:
    """The tag at the end of a line: a number such as (ii), or the QED symbol if `number` is empty."""

    number: str = ""


InlineSpan = str | InlineMath | CrossReference | LineTag
Text = tuple[InlineSpan, ...]


@dataclass(frozen=True)
class HeadingBlock:
    text: Text


@dataclass(frozen=True)
class Paragraph:
    text: Text
    starts_paragraph: bool = False  # False if it continues the paragraph of the preceding display


@dataclass(frozen=True)
class DisplayMath:
    formula: str


@dataclass(frozen=True)
class DerivationRow:
    left: str  # empty where the row continues a chain
    sign: str
    right: str
    reason: Text = ()


@dataclass(frozen=True)
class AlignedRows:
    rows: tuple[DerivationRow, ...]


@dataclass(frozen=True)
class Table:
    """Rows of formulas. The first row and the first column are headers."""

    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Figure:
    name: str
    drawing: Drawing
    caption: Text


@dataclass(frozen=True)
class TheoremBox:
    """A numbered result. Its `kind` is theorem, lemma, corollary, definition, example or erratum."""

    kind: str
    name: str
    label: str
    number: int | None
    title: Text
    body: tuple[Content, ...]
    proof: tuple[Content, ...] = ()


Content = Paragraph | DisplayMath | AlignedRows | Table
Block = Content | HeadingBlock | Figure | TheoremBox


@dataclass(frozen=True)
class NotesDocument:
    module: str
    name: str  # the module name, followed by the selected item names if the document is partial
    title: Text
    author: Text
    blocks: tuple[Block, ...]

    @property
    def is_complete(self) -> bool:
        return self.name == self.module


def append_qed(proof: Sequence[Content]) -> list[Content]:
    """Return `proof` with the QED symbol on its last line, if that line is a formula."""
    *before, last = proof
    if isinstance(last, DisplayMath):
        last = AlignedRows((DerivationRow("", "", last.formula),))
    if isinstance(last, AlignedRows):
        last = AlignedRows((*last.rows[:-1], replace(last.rows[-1], reason=(*last.rows[-1].reason, LineTag()))))
    return [*before, last]
