"""Rendering of prose and statements as paragraphs and displays."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from derive.dsl.module import ProofItem
from derive.dsl.theorem import Citation, Theorem
from derive.printing import NotationStyle, to_latex
from derive.printing.formulas import get_relation_sign
from derive.printing.sentences import build_sentence, is_formula, join_formulas, join_with_commas
from derive.terms import tree as t
from derive.terms.logic import And
from derive.terms.names import build_generic_use
from derive.terms.node import Node
from derive.terms.statements import ForAll, Relation, Statement, quantify_over
from derive.typesetting.content import prose
from derive.typesetting.document import (
    AlignedRows,
    Content,
    CrossReference,
    DerivationRow,
    DisplayMath,
    InlineMath,
    InlineSpan,
    Paragraph,
    Text,
)
from derive.typesetting.layout.widths import measure_height, measure_width

Phrase = Sequence[Node | InlineSpan]

_MAX_INLINE_WIDTH = 17.0  # em: a wider formula is displayed
_MAX_LINE_WIDTH = 30.0  # em that fit on a line in every output format
_MAX_TALL_INLINE_WIDTH = 6.0  # the inline limit for a formula with fractions or sums


@dataclass
class ProseRenderer:
    style: NotationStyle
    restyle: Callable[[str], str] = str  # applies the notation style to a formula in prose
    numbers: dict[ProofItem, int] = field(default_factory=dict)

    def format_formula(self, node: Node) -> str:
        return prose.sanitize_formula(to_latex(node, self.style))  # the names in it are the author's

    def render_text(self, text: str) -> Text:
        return prose.parse_text(text, self.restyle)

    def render_paragraphs(self, text: str) -> list[Content]:
        return [Paragraph(self.render_text(part), index > 0) for index, part in enumerate(prose.split_paragraphs(text))]

    def render_lead_in(self, text: str, default: str) -> Phrase:
        """Return the phrase before a formula: `text`, followed by `default` if `text` is empty or ends a sentence."""
        complete = not text.strip() or text.rstrip().endswith((".", "?", "!"))
        return [*self.render_text(text), *([" ", default] if complete else []), " "]

    def build_row(self, relation: Relation, reason: Text = (), left: bool = True) -> DerivationRow:
        start = self.format_formula(relation.left) if left else ""
        return DerivationRow(
            start, get_relation_sign(relation, self.style), self.format_formula(relation.right), reason
        )

    def render_inline(self, phrase: Phrase) -> Text:
        spans: list[InlineSpan] = []
        for part in phrase:
            if isinstance(part, ForAll):
                spans += self.render_inline([part.body, " for ", *join_formulas(part.ranges)])
            else:
                spans.append(InlineMath(self.format_formula(part)) if isinstance(part, Node) else part)
        return tuple(spans)

    def render_phrase(self, phrase: Phrase, displayed: Node | None = None) -> list[Content]:
        """Render `phrase`. Large formulas and `displayed` become displays, with their trailing punctuation."""
        blocks: list[Content] = []
        run: list[Node | InlineSpan] = []
        last = {part: index for index, part in enumerate(phrase) if isinstance(part, Node)}
        for index, part in enumerate(phrase):
            if isinstance(part, Node) and ((part is displayed and index == last[part]) or self.is_large(part)):
                blocks = _merge_displays([*blocks, *self._build_paragraph(run), self._build_display(part)])
                run = []
                continue
            if not run and blocks and isinstance(part, str) and part.startswith((",", ".", ";", ")")):
                punctuation = part[: len(part) - len(part.lstrip(",.;)"))]
                blocks[-1], part = set_punctuation(blocks[-1], punctuation), part[len(punctuation) :]
            if part != "":
                run.append(part)
        return [*blocks, *self._build_paragraph(run)]

    def render_statement(self, before: Phrase, statement: Statement, after: Phrase = (".",)) -> list[Content]:
        """Render `statement` between `before` and `after`. A formula or a conjunction of formulas is displayed."""
        is_list = isinstance(statement, And) and all(map(is_formula, statement.parts))
        if is_list or is_formula(statement):
            return self.render_phrase([*(before or ["We have "]), statement, *after], displayed=statement)
        phrase = [*before, *build_sentence(statement), *after]
        return self.render_phrase(
            capitalize_phrase(phrase) if isinstance(phrase[0], str) else ["We claim that ", *phrase]
        )

    def is_large(self, node: Node) -> bool:
        formula = self.format_formula(node.body if isinstance(node, ForAll) else node)
        is_cramped = r"\begin" in formula or (r"\frac" in formula and r"\sum" in formula)
        return is_cramped or measure_width(formula) > (
            _MAX_TALL_INLINE_WIDTH if measure_height(formula) > 2 else _MAX_INLINE_WIDTH
        )

    def build_reference(self, theorem: Theorem) -> CrossReference:
        return CrossReference(
            get_item_label(theorem),
            theorem.kind.capitalize(),
            self.numbers.get(theorem),
            self.render_text(theorem.title),
        )

    def render_instance(self, citation: Citation) -> Phrase:
        """Return the substitution of `citation`, such as " with U + V for X", or an empty phrase."""
        if citation.samples:
            return [" on the samples"]
        changed: list[Phrase] = [[value, " for ", symbol] for symbol, value in citation.values if symbol != value]
        return [" with ", *join_with_commas(changed)] if changed else []

    def _build_paragraph(self, phrase: Phrase) -> list[Content]:
        text: list[InlineSpan] = []
        for is_text, spans in groupby(self.render_inline(phrase), lambda span: isinstance(span, str)):
            run = list(spans)
            text += ["".join(map(str, run))] if is_text else run
        if text and isinstance(text[0], str):
            text[0] = text[0].lstrip()
        if text and isinstance(text[-1], str):
            text[-1] = text[-1].rstrip()
        return [Paragraph(tuple(filter(None, text)))] if any(text) else []

    def _build_display(self, node: Node) -> Content:
        if not isinstance(node, And):
            return DisplayMath(self.format_formula(node))
        *first, last = formulas = [self.format_formula(part) for part in node.parts]
        combined = r", \quad ".join(first) + rf" \quad \text{{and}} \quad {last}"
        return DisplayMath(combined if measure_width(combined) <= _MAX_LINE_WIDTH else r", \quad ".join(formulas))


def _merge_displays(blocks: list[Content]) -> list[Content]:
    """Merge the last two displays of `blocks` if they fit on one line with the short text between them."""
    match blocks:
        case [*before, DisplayMath(first), Paragraph((str(text),)), DisplayMath(second)]:
            combined = rf"{first} \quad \text{{{text}}} \quad {second}"
            if re.fullmatch("[a-z ]*[a-z][a-z ]*", text) and measure_width(combined) <= _MAX_LINE_WIDTH:
                return [*before, DisplayMath(combined)]
    return blocks


def set_punctuation(block: Content, punctuation: str) -> Content:
    """Return `block` with its trailing punctuation replaced by `punctuation`, if it is a display."""
    if isinstance(block, AlignedRows):
        *rows, last = block.rows
        return AlignedRows((*rows, replace(last, right=last.right.rstrip(",.") + punctuation)))
    return DisplayMath(block.formula.rstrip(",.") + punctuation) if isinstance(block, DisplayMath) else block


def merge_blocks(blocks: Iterable[Content]) -> list[Content]:
    """Merge consecutive sentences into one paragraph, and consecutive derivations into one alignment."""
    merged: list[Content] = []
    for block in blocks:
        last = merged[-1] if merged else None
        if isinstance(last, Paragraph) and isinstance(block, Paragraph) and not block.starts_paragraph:
            merged[-1] = Paragraph((*last.text, " ", *block.text), last.starts_paragraph)
        elif isinstance(last, AlignedRows) and isinstance(block, AlignedRows):
            rows = (*last.rows, *block.rows)
            fits = (
                max(measure_width(row.left) for row in rows) + max(measure_width(row.right) for row in rows)
                <= _MAX_LINE_WIDTH - 2
            )
            merged[-1:] = [AlignedRows(rows)] if fits else [set_punctuation(last, ""), Paragraph(("and",)), block]
        else:
            merged = _merge_displays([*merged, block])
    return merged


def build_defining_equation(definition: t.Definition) -> Statement:
    return quantify_over(Relation("=", build_generic_use(definition), definition.body), definition.ranges)


def capitalize_phrase(phrase: Phrase) -> Phrase:
    first, *remainder = phrase
    return [first[:1].upper() + first[1:], *remainder] if isinstance(first, str) else phrase


def get_item_label(item: ProofItem) -> str:
    return f"{to_identifier(item.module_name)}:{to_identifier(item.name)}"


def to_identifier(name: str) -> str:
    """Return `name` escaped for use in a label or a file name."""
    return "".join(
        character if character.isascii() and (character.isalnum() or character in "_-") else f"-{ord(character):x}"
        for character in name
    )
