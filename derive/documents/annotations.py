"""Format the inferred types of a document as declarations that parse back to the same symbols."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from derive.documents.inference.elaboration import parse_chains
from derive.documents.loading.loader import load_document, load_macros
from derive.documents.model import ChainRole, DocumentChain, InferredDeclarations, get_relation
from derive.documents.structure.declarations import apply_declaration
from derive.documents.structure.sections import build_outline
from derive.errors import DeriveError
from derive.printing import format_declaration
from derive.terms import tree as t
from derive.terms.statements import Context, Statement


def infer_declarations(path: Path, root: Path, macros: Sequence[Path] = ()) -> list[InferredDeclarations]:
    """Return a group of declarations for each section of `path`, and another wherever a name changes its type."""
    loaded = load_document(path, root, load_macros(macros))
    sections, declaration_errors = build_outline(loaded.segments)
    if errors := [*loaded.errors, *declaration_errors]:
        raise errors[0]
    return [group for section in sections for group in _group_declarations(list(parse_chains(section))) if group.lines]


def _group_declarations(chains: list[DocumentChain]) -> list[InferredDeclarations]:
    groups: list[InferredDeclarations] = []
    emitted: dict[tuple[str, int], t.Symbol] = {}
    context = Context()
    displays = [chain for chain in chains if chain.role is not ChainRole.INLINE]
    for chain in sorted(displays, key=lambda chain: (chain.start.file, chain.start.cell or 0, chain.start.line)):
        new = [
            symbol
            for symbol in _collect_symbols(chain)
            if emitted.get(_get_symbol_key(symbol)) != symbol and _is_inferred(symbol, chain)
        ]
        if (
            not groups
            or chain.start.file != groups[-1].location.file
            or any(_get_symbol_key(symbol) in emitted for symbol in new)
        ):
            groups.append(InferredDeclarations(chain.start, []))
        context = Context(context.assumptions, tuple(dict.fromkeys((*context.names, *chain.declared.names))))
        emitted |= {_get_symbol_key(symbol): symbol for symbol in new}
        assumptions = [
            statement
            for statement in chain.inferred
            if all(emitted.get(_get_symbol_key(s)) == s for s in statement.free_symbols())
        ]
        inferred: list[t.Symbol | Statement] = [
            *new,
            *(item for item in assumptions if item not in context.assumptions),
        ]
        for item in inferred:
            context = _try_declare(item, context, groups[-1].lines)
    return groups


def _collect_symbols(chain: DocumentChain) -> list[t.Symbol]:
    claims = [step.claim for step in chain.steps if step.claim is not None and get_relation(step.claim) is not None]
    return list(dict.fromkeys(symbol for claim in claims for symbol in claim.free_symbols()))


def _is_inferred(symbol: t.Symbol, chain: DocumentChain) -> bool:
    """Whether `symbol` is undeclared, and not a placeholder for a limit, a density, an inverse or a domain bound."""
    is_placeholder = ("#" in symbol.name and not symbol.ranges) or bool(
        re.search(r"^\\inf_|^\\sup_|\^\{-1\}", symbol.name)
    )
    return not is_placeholder and not any(symbol in name.free_symbols() for name in chain.declared.names)


def _get_symbol_key(symbol: t.Symbol) -> tuple[str, int]:
    return symbol.name, len(symbol.ranges)


def _try_declare(inferred: t.Symbol | Statement, context: Context, lines: list[str]) -> Context:
    """Return `context` with `inferred` declared, and append its declaration to `lines`, if that parses."""
    try:
        context = apply_declaration(line := format_declaration(inferred), context)
    except DeriveError:
        return context
    lines.append(line)
    return context
