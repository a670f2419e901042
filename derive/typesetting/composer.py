"""Composition of a checked module into a `NotesDocument`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise

from derive.checking.report import CheckedModule, ItemResult
from derive.dsl.example import Example
from derive.dsl.figures import Plot
from derive.dsl.module import DefinitionItem, ModuleItem, ProofItem, ProseItem, SectionItem, TitleItem, format_path
from derive.dsl.theorem import Erratum, Theorem
from derive.errors import DeriveError
from derive.messages import Message
from derive.printing import NotationStyle
from derive.printing.collisions import find_name_collision
from derive.printing.sentences import join_formulas
from derive.terms.tree import Definition
from derive.typesetting.content import examples, hypotheses, theorems
from derive.typesetting.content.plots import draw_plot
from derive.typesetting.content.prose_notation import FormulaParser, build_name_context, restyle_formula
from derive.typesetting.content.prose_renderer import (
    ProseRenderer,
    build_defining_equation,
    get_item_label,
    merge_blocks,
    to_identifier,
)
from derive.typesetting.document import Block, Content, Figure, HeadingBlock, NotesDocument, Text, TheoremBox


def compose_document(
    checked: CheckedModule, style: NotationStyle, self_contained: bool = False, parse: FormulaParser | None = None
) -> NotesDocument:
    """Return the notes of `checked`, in which every item must have passed.

    With `self_contained`, each result repeats the definitions that it uses. With `parse`, `style` also applies to the
    formulas in prose.
    """
    module = checked.module
    if not all(item_result.is_passing for item_result in checked.item_results.values()):
        raise DeriveError(Message("notes-check-failed"), format_path(module.path))
    items_only = self_contained or not checked.is_complete
    items = [item for item in module.items if _is_included(item, checked, items_only)]
    numbers = _number_items(items)
    definitions = [item for item in items if isinstance(item, DefinitionItem)]
    # A self-contained result may have to cite by title, so its layout reserves the width of the title.
    citable = {item: number for item, number in numbers.items() if isinstance(item, ProofItem) and not self_contained}
    renderer = ProseRenderer(style, numbers=citable)
    introduced: set[Definition] = set()
    blocks: list[Block] = []
    title: Text = renderer.render_text(module.title)
    author: Text = ()
    for index, item in enumerate(items):
        if parse:
            renderer.restyle = partial(
                restyle_formula, parse=parse, context=build_name_context(items, index), style=style
            )
        with _locate_errors(item):
            match item:
                case TitleItem():
                    title, author = renderer.render_text(item.text), renderer.render_text(item.author)
                case SectionItem():
                    blocks.append(HeadingBlock(renderer.render_text(item.title)))
                case ProseItem():
                    blocks += renderer.render_paragraphs(item.text)
                case Plot():
                    name = _make_unique_name(to_identifier(f"{item.example.name}_{item.kind}"), blocks)
                    blocks.append(Figure(name, draw_plot(item, renderer), renderer.render_text(item.caption)))
                case DefinitionItem():
                    group = [other for other in definitions if numbers[other] == numbers[item]]
                    if item is group[0]:
                        name = f"definition{numbers[item]}"
                        label = f"{to_identifier(module.name)}:{name}"
                        body = tuple(_render_definitions(group, renderer, introduced))
                        blocks.append(TheoremBox("definition", name, label, numbers[item], (), body))
                case ProofItem():
                    if collision := find_name_collision(*item.get_formulas(), style=style):
                        raise DeriveError(Message("style-name-collision", collision=collision))
                    result = build_box(checked.item_results[item], renderer, set(introduced))
                    blocks.append(replace(result, name=_make_unique_name(result.name, blocks)))
    return NotesDocument(module.name, _get_document_name(checked), title, author, tuple(blocks))


def _get_document_name(checked: CheckedModule) -> str:
    """Return the module name, plus the selected items if `checked` is partial, so that the full notes are retained."""
    part = [] if checked.is_complete else [to_identifier(item.name) for item in checked.item_results]
    return "-".join([checked.module.name, *part[:3]]) + (f"-and-{len(part) - 3}-more" if len(part) > 3 else "")


def build_box(item_result: ItemResult, renderer: ProseRenderer, introduced: set[Definition]) -> TheoremBox:
    item = item_result.item
    proof: list[Content] = []
    if isinstance(item, Theorem):
        body = theorems.render_statement(item, item_result, renderer, introduced)
        proof = theorems.render_proof(item, renderer, introduced) if item_result.is_passing else []
    elif isinstance(item, Erratum):
        body = examples.render_erratum(item, item_result, renderer, introduced)
    else:
        assert isinstance(item, Example)
        body = examples.render_example(item, item_result, renderer, introduced)
    title = renderer.render_text(item.title)
    return TheoremBox(
        item.kind,
        to_identifier(item.name),
        get_item_label(item),
        renderer.numbers.get(item),
        title,
        tuple(body),
        tuple(proof),
    )


def _is_included(item: ModuleItem, checked: CheckedModule, items_only: bool) -> bool:
    if isinstance(item, Plot):
        return checked.is_complete or item.example in checked.item_results
    return (
        item in checked.item_results if isinstance(item, ProofItem) else isinstance(item, TitleItem) or not items_only
    )


def _number_items(items: list[ModuleItem]) -> dict[ModuleItem, int]:
    """Number the proof items and definitions with one counter. Consecutive definitions share a number."""
    numbers: dict[ModuleItem, int] = {}
    count, previous = 0, None
    for item in items:
        if isinstance(item, ProofItem | DefinitionItem):
            count += not (isinstance(item, DefinitionItem) and isinstance(previous, DefinitionItem))
            numbers[item] = count
        previous = item
    return numbers


def _render_definitions(
    group: list[DefinitionItem], renderer: ProseRenderer, introduced: set[Definition]
) -> list[Content]:
    """Render `group`. A text that starts in lowercase continues the sentence, as do consecutive bare definitions."""
    texts = [group[0].text, *(item.text or ("" if previous.text else "and") for previous, item in pairwise(group))]
    blocks: list[Content] = []
    for item, text, next_text in zip(group, texts, [*texts[1:], ""], strict=True):
        with _locate_errors(item):
            new = hypotheses.introduce_definitions([item.definition.body], introduced)
            hypotheses.mark_introduced(introduced, [item.definition])
            statement = build_defining_equation(item.definition)
            punctuation = "." if not next_text[:1].islower() else "" if next_text.split()[0] in ("and", "or") else ","
            opening = [*renderer.render_lead_in(text, "Let"), statement]
            if text[:1].islower() and new:  # in mid-sentence
                opening += [" with ", *join_formulas(map(build_defining_equation, new))]
            else:
                opening = [*hypotheses.render_definitions(new), *opening]
            blocks += renderer.render_phrase(
                [*opening, punctuation], displayed=statement if item is group[0] and punctuation == "." else None
            )
    return merge_blocks(blocks)


def _make_unique_name(name: str, blocks: list[Block]) -> str:
    """Return `name`, with a suffix if it is used in `blocks`. Case is ignored, as on some file systems."""
    used_names = {block.name.lower() for block in blocks if isinstance(block, TheoremBox | Figure)}
    return next(
        candidate
        for candidate in (name, *(f"{name}_{n}" for n in range(2, len(used_names) + 3)))
        if candidate.lower() not in used_names
    )


@contextmanager
def _locate_errors(item: ModuleItem) -> Iterator[None]:
    try:
        yield
    except DeriveError as error:
        raise DeriveError(error.message, format_path(item.location.file), error.line or item.location.line) from None
