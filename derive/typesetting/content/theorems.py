"""Rendering of a theorem's statement and proof, in source order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from derive.checking.report import ItemResult
from derive.dsl.theorem import (
    Chain,
    Citable,
    Conclusion,
    LocalDefinition,
    ProofLine,
    ProofPart,
    ProofStep,
    Remark,
    Supposition,
    Theorem,
    Witness,
)
from derive.kernel.theories.expectation import INTEGRABILITY
from derive.printing.sentences import build_sentence, is_formula, join_formulas, join_with_commas
from derive.terms.node import Node
from derive.terms.statements import Relation
from derive.terms.tree import Definition
from derive.typesetting.content import hypotheses
from derive.typesetting.content.prose_renderer import (
    ProseRenderer,
    build_defining_equation,
    capitalize_phrase,
    merge_blocks,
    set_punctuation,
)
from derive.typesetting.document import AlignedRows, Content, DerivationRow, LineTag, Paragraph, Text
from derive.typesetting.layout.alignment import measure_spans

_MAX_INSTANCE_WIDTH = 11.0  # em: a wider substitution is omitted from the margin


def render_statement(
    theorem: Theorem, item_result: ItemResult, renderer: ProseRenderer, introduced: set[Definition]
) -> list[Content]:
    statements = (*theorem.hypotheses, theorem.statement)
    new = hypotheses.introduce_definitions(statements, introduced)
    # The integrability note is merged into the sentence that declares the random variables.
    has_variables = any(hypotheses.is_random_variable(symbol) for node in statements for symbol in node.free_symbols())
    others = [note for note in item_result.notes if not (has_variables and note == INTEGRABILITY)]
    before = [
        *hypotheses.render_declarations(statements, renderer, len(others) < len(item_result.notes)),
        *hypotheses.render_definitions(new),
        *hypotheses.render_assumptions(theorem.hypotheses),
    ]
    after = [".", *(part for note in others for part in (" ", *capitalize_phrase([note.rstrip(".")]), "."))]
    stated = renderer.render_statement([*before, "Then "] if before else [], theorem.statement, after)
    return merge_blocks([*renderer.render_paragraphs(theorem.text), *stated])


def render_proof(theorem: Theorem, renderer: ProseRenderer, introduced: set[Definition]) -> list[Content]:
    return merge_blocks(_ProofRenderer(theorem, renderer, introduced).render_parts(theorem.proof))


class _ProofRenderer:
    def __init__(self, theorem: Theorem, renderer: ProseRenderer, introduced: set[Definition]) -> None:
        self.renderer, self.introduced = renderer, introduced
        self.connectives = cycle(("Hence", "So", "Therefore"))
        cited = {citation.source for step in theorem.steps for citation in step.citations}
        tagged = [line for line in theorem.lines if line in cited]
        self.tags: dict[Citable, str] = {line: f"({_to_roman(number)})" for number, line in enumerate(tagged, 1)}

    def render_parts(self, parts: Sequence[ProofPart], supposed: bool = False) -> Iterator[Content]:
        previous: ProofPart | None = None
        for part in _group_definitions(parts):
            blocks = list(self.render_part(part, previous, supposed and previous is None))
            if blocks and previous and Supposition in (type(part), type(previous)) and isinstance(blocks[0], Paragraph):
                blocks[0] = replace(blocks[0], starts_paragraph=True)
            yield from blocks
            if blocks:
                previous = part[-1] if isinstance(part, list) else part

    def render_part(
        self, part: ProofPart | list[LocalDefinition], previous: ProofPart | None, follows_supposition: bool
    ) -> Iterator[Content]:
        renderer = self.renderer
        match part:
            case Chain() | Conclusion():
                introduction = self.introduce_definitions([step.claim for step in part.steps])
                connective = (
                    "Then"
                    if introduction or follows_supposition
                    else _choose_connective(part, previous, self.connectives)
                )
                yield from introduction
                yield from (
                    self.render_chain(part, connective)
                    if isinstance(part, Chain)
                    else self.render_conclusion(part, connective)
                )
            case Supposition():
                yield from self.introduce_definitions(part.statements)
                yield from renderer.render_phrase(
                    hypotheses.render_assumptions(part.statements, renderer.render_lead_in(part.text, "Suppose that"))
                )
                yield from self.render_parts(part.proof, supposed=True)
            case Remark(text):
                yield from renderer.render_paragraphs(text)
            case list() if new := [item.definition for item in part if item.definition not in self.introduced]:
                hypotheses.mark_introduced(self.introduced, new)
                yield from self.introduce_definitions([definition.body for definition in new])
                equations = join_formulas(map(build_defining_equation, new))
                yield from renderer.render_phrase([*renderer.render_lead_in(part[0].text, "Let"), *equations, "."])
            case Witness(values, text):
                yield from self.introduce_definitions([value for _, value in values])
                choices = join_formulas(Relation("=", *pair) for pair in values)
                yield from renderer.render_phrase([*renderer.render_lead_in(text, "Take"), *choices, "."])

    def introduce_definitions(self, nodes: Sequence[Node]) -> list[Content]:
        new = hypotheses.introduce_definitions(nodes, self.introduced)
        return self.renderer.render_phrase(hypotheses.render_definitions(new))

    def render_chain(self, chain: Chain, connective: str) -> Iterator[Content]:
        over = [", for ", *join_formulas(chain.ranges), ","] if chain.ranges else []
        yield from self.renderer.render_phrase([connective.rstrip(",") or "Next", *over] if over else [connective])
        rows: list[DerivationRow] = []
        for relation, step in zip(chain.relations, chain.steps, strict=True):
            tag = self.render_tag(chain) if step is chain.steps[-1] else ()
            rows.append(self.renderer.build_row(relation, (*self.render_reason(step), *tag), left=not rows))
        if rows:
            yield set_punctuation(AlignedRows(tuple(rows)), ".")

    def render_conclusion(self, conclusion: Conclusion, connective: str) -> list[Content]:
        claim, renderer, reason = conclusion.step.claim, self.renderer, self.render_reason(conclusion.step)
        if isinstance(claim, Relation) and (conclusion in self.tags or renderer.is_large(claim)):
            row = renderer.build_row(claim, (*reason, *self.render_tag(conclusion)))
            return [*renderer.render_phrase([connective]), set_punctuation(AlignedRows((row,)), ".")]
        if connective == "We have" and not is_formula(claim):
            connective = "Note that"
        number = f"{self.tags[conclusion]} " if conclusion in self.tags else ""
        return renderer.render_phrase(
            [
                f"{connective} {number}",
                *build_sentence(claim),
                *([": " if conclusion.step.reason else ", ", *reason] if reason else []),
                ".",
            ]
        )

    def render_tag(self, line: ProofLine) -> Text:
        return (LineTag(self.tags[line]),) if line in self.tags else ()

    def render_reason(self, step: ProofStep) -> Text:
        renderer, reason = self.renderer, self.renderer.render_text(step.reason)
        sources = [citation.source for citation in step.citations]
        names: dict[Citable, Text] = {}
        for citation in step.citations:
            source, instance = citation.source, renderer.render_inline(renderer.render_instance(citation))
            is_clear = sources.count(source) == 1 and measure_spans(instance) <= _MAX_INSTANCE_WIDTH
            names[source] = (*self.render_source(source), *(instance if is_clear else ()))
        return (*reason, ", by " if reason else "by ", *join_with_commas([*names.values()])) if names else reason

    def render_source(self, source: Citable) -> Text:
        if source in self.tags:
            return (self.tags[source],)
        if isinstance(source, ProofLine):
            return ("the proof of ", self.renderer.build_reference(source.theorem))
        return (self.renderer.build_reference(source) if isinstance(source, Theorem) else "the supposition",)


def _group_definitions(parts: Sequence[ProofPart]) -> list[ProofPart | list[LocalDefinition]]:
    """Group each local definition with the following ones that have no text, so that they share a sentence."""
    grouped: list[ProofPart | list[LocalDefinition]] = []
    for part in parts:
        if isinstance(part, LocalDefinition) and not part.text and grouped and isinstance(grouped[-1], list):
            grouped[-1].append(part)
        else:
            grouped.append([part] if isinstance(part, LocalDefinition) else part)
    return grouped


def _choose_connective(line: ProofLine, previous: ProofPart | None, connectives: Iterator[str]) -> str:
    """Return the connective between `previous` and `line`."""
    if isinstance(previous, Supposition):  # its scope has ended
        return "In general,"
    if isinstance(previous, LocalDefinition | Witness):
        return "Then"
    if isinstance(line, Conclusion) and line.step.previous_line:
        return next(connectives)
    return (
        ""
        if isinstance(previous, Chain) and isinstance(line, Chain)
        else "Also,"
        if isinstance(previous, ProofLine)
        else "We have"
    )


def _to_roman(number: int) -> str:
    units = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
    return "x" * (number // 10) + units[number % 10]
