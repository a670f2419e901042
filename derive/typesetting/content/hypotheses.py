"""Rendering of the hypotheses of a result: symbol declarations, assumptions and definitions."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from derive.iterables import group_by_key
from derive.printing.layout import format_script
from derive.printing.sentences import (
    add_article,
    build_sentence,
    get_noun,
    is_formula,
    is_matrix,
    join_formulas,
    join_with_commas,
    pluralize_noun,
)
from derive.terms import tree as t
from derive.terms.names import build_generic_use
from derive.terms.node import Node
from derive.terms.statements import ForAll, Statement
from derive.typesetting.content.prose_renderer import Phrase, ProseRenderer, build_defining_equation
from derive.typesetting.document import InlineMath

_DOMAIN_NOTATION = {t.Kind.REAL: r"\in \mathbb{R}", t.Kind.POSITIVE: "> 0", t.Kind.NONNEGATIVE: r"\ge 0"}


def render_declarations(statements: Sequence[Node], renderer: ProseRenderer, integrable: bool = False) -> Phrase:
    """Return the sentence that declares the free symbols of `statements`, except dimensions."""
    free = dict.fromkeys(symbol for statement in statements for symbol in statement.free_symbols())
    groups = group_by_key(
        ((symbol.kind, symbol.shape, symbol.random, symbol.ranges), symbol)
        for symbol in sorted(free, key=_get_sort_key)
        if symbol.kind is not t.Kind.COUNT or not _is_size(symbol, statements)
    )
    text_clauses: list[Phrase] = []
    math_clauses: list[Phrase] = []
    for group in sorted(groups.values(), key=lambda group: not is_matrix(group[0])):
        first, names = group[0], [_format_members(symbol, renderer) for symbol in group]
        if first.random or first.kind not in _DOMAIN_NOTATION:
            description = _describe_kind(first, len(group) > 1 or bool(first.ranges), renderer, integrable)
            text_clauses.append([*join_formulas(map(InlineMath, names)), " be ", *description])
        else:
            math_clauses.append(
                [
                    *(part for name in names[:-1] for part in (InlineMath(name), ", ")),
                    InlineMath(f"{names[-1]} {_DOMAIN_NOTATION[first.kind]}{_format_dimensions(first, renderer)}"),
                ]
            )
    parts = [join_with_commas(clauses) for clauses in (text_clauses, math_clauses) if clauses]
    if not parts:
        return []
    return ["Let ", *parts[0], *([", and let ", *parts[1]] if parts[1:] else []), ". "]


def render_assumptions(statements: Sequence[Statement], opening: Phrase = ("Suppose that ",)) -> Phrase:
    clauses: list[Phrase] = []
    for ranges, group in groupby(
        statements,
        lambda statement: statement.ranges if isinstance(statement, ForAll) and is_formula(statement) else (),
    ):
        *first, last = group
        if ranges:  # shared ranges are stated once, after the last statement
            clauses.append(
                join_with_commas([*([statement.body] for statement in first if isinstance(statement, ForAll)), [last]])
            )
        else:
            clauses += map(build_sentence, [*first, last])
    if any(len(clause) > 2 for clause in clauses):
        return [
            *opening,
            *join_with_commas([clauses[0], *(["that ", *clause] for clause in clauses[1:])], ", and "),
            ". ",
        ]
    return [*opening, *join_with_commas(clauses), ". "] if clauses else []


def find_new_definitions(nodes: Iterable[Node], introduced: Collection[t.Definition]) -> list[t.Definition]:
    """Return the definitions used in `nodes` that are not in `introduced`, in dependency order."""
    definitions: dict[t.Definition, None] = {}

    def visit_node(node: Node) -> None:
        if isinstance(node, t.Definition) and (node in introduced or node in definitions):
            return
        for child in node.get_children():
            visit_node(child)
        if isinstance(node, t.Definition):
            definitions[node] = None

    for node in nodes:
        visit_node(node)
    return list(definitions)


def render_definitions(definitions: Sequence[t.Definition]) -> Phrase:
    return ["Write ", *join_formulas(map(build_defining_equation, definitions)), ". "] if definitions else []


def introduce_definitions(nodes: Iterable[Node], introduced: set[t.Definition]) -> list[t.Definition]:
    """Return the new definitions used in `nodes`, and add them to `introduced`."""
    mark_introduced(introduced, new := find_new_definitions(nodes, introduced))
    return new


def mark_introduced(introduced: set[t.Definition], definitions: Iterable[t.Definition]) -> None:
    """Add `definitions` to `introduced`, and remove the earlier definitions that they shadow."""
    for new in definitions:
        introduced -= {old for old in introduced if (old.name, len(old.ranges)) == (new.name, len(new.ranges))}
        introduced.add(new)


def _is_size(count: t.Symbol, statements: Sequence[Node]) -> bool:
    symbols = (node for statement in statements for node in statement.walk() if isinstance(node, t.Symbol))
    return any(count in (*(symbol.shape or ()), *(span.high for span in symbol.ranges)) for symbol in symbols)


def _get_sort_key(symbol: t.Symbol) -> tuple[bool, bool, str]:
    """Order vectors before scalars, Latin before Greek, and x_2 before x_{10}."""
    padded = re.sub(r"\{?(\d+)", lambda digits: digits[1].zfill(9), symbol.name)
    return symbol.shape is None, symbol.name.startswith("\\"), padded


def _format_members(symbol: t.Symbol, renderer: ProseRenderer) -> str:
    if len(symbol.ranges) == 1 and not symbol.ranges[0].excluding:
        low, high = symbol.ranges[0].low, symbol.ranges[0].high
        if low != -t.INFINITY:
            last = "" if high == t.INFINITY else f", {renderer.format_formula(symbol[high])}"
            return rf"{renderer.format_formula(symbol[low])}, \dots{last}"
    return renderer.format_formula(build_generic_use(symbol))


def _format_dimensions(symbol: t.Symbol, renderer: ProseRenderer) -> str:
    """Return the superscript of R for a vector or matrix `symbol`, or "" for a scalar."""
    if symbol.shape is None:
        return ""
    return format_script(
        "^", r" \times ".join(map(renderer.format_formula, symbol.shape if is_matrix(symbol) else symbol.shape[:1]))
    )


def _describe_kind(symbol: t.Symbol, is_plural: bool, renderer: ProseRenderer, integrable: bool) -> Phrase:
    description = "suitably integrable " * (integrable and is_random_variable(symbol)) + get_noun(symbol)
    space: Phrase = [" in ", InlineMath(r"\mathbb{R}" + _format_dimensions(symbol, renderer))] if symbol.shape else []
    return [pluralize_noun(description) if is_plural else add_article(description), *space]


def is_random_variable(symbol: t.Symbol) -> bool:
    return symbol.random and symbol.kind is not t.Kind.EVENT
