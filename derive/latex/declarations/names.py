"""The name that a declaration introduces, and its entry into the scope."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from derive.latex.elaboration.cursor import has_sign, walk_rows
from derive.latex.elaboration.patterns import (
    Declaration,
    compile_pattern,
    get_family_name,
    get_name_key,
    is_name,
    normalize_name,
    to_plain_text,
)
from derive.latex.elaboration.scope import NameScope
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom
from derive.latex.syntax.atoms import strip_layout
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node

_COUNT_SUPERKINDS = (t.Kind.INTEGER, t.Kind.POSITIVE, t.Kind.NONNEGATIVE)


def parse_declared_name(
    atoms: list[TexAtom], index_ranges: Sequence[t.Range], text: str, position: int
) -> tuple[str, tuple[t.Range, ...]]:
    """Return the name, in its original spelling where possible, and the ranges of its indices."""
    atoms = strip_layout(atoms)
    if not is_name(atoms) or any(atom.kind is AtomKind.ERROR for row in walk_rows(atoms) for atom in row):
        raise ParseError(Message("expected-name"), atoms[0].start if atoms else position)
    if any(
        previous.end < atom.start and len(previous.text) == 1 for previous, atom in zip(atoms, atoms[1:], strict=False)
    ):
        raise ParseError(Message("missing-comma-between-names"), atoms[1].start)
    rows = [row for script in atoms[-1].scripts for row in walk_rows(script.atoms)]
    letters = [atom.text for row in rows for atom in row if atom.kind is AtomKind.LETTER]
    name_ranges = tuple(index_range for index_range in index_ranges if index_range.index.name in letters)
    if name_ranges and any(has_sign(row[1:-1], "+", "-") for row in rows):
        raise AmbiguousNotationError(Message("malformed-family-name"), atoms[0].start)
    name = (
        get_family_name(atoms, [index_range.index.name for index_range in name_ranges])
        if name_ranges
        else get_name_key(atoms)
    )
    source = text[atoms[0].start : atoms[-1].end]
    source = re.sub(r"_(\{[^{}]*\}|\\?\w+)$", "", source) if name_ranges else source
    return source if source.isascii() and "%" not in source and source and normalize_name(
        source
    ) == name else name, name_ranges


def add_declaration(declaration: Declaration, scope: NameScope, position: int) -> None:
    pattern = compile_pattern(declaration.name, len(declaration.ranges))
    if pattern is None:
        raise ParseError(Message("invalid-declared-name", name=declaration.name), position)
    for other, earlier in scope.by_stem.get(pattern.stem, []):
        if other[:3] == pattern[:3] and to_plain_text(other.superscript) == to_plain_text(pattern.superscript):
            is_size = earlier == t.Symbol(earlier.name, t.Kind.COUNT)
            is_weaker = is_size and any(declaration == t.Symbol(declaration.name, kind) for kind in _COUNT_SUPERKINDS)
            if is_weaker or replace(earlier, name=declaration.name) == declaration:
                return
            if isinstance(declaration, t.Definition) and _is_forward_declaration(earlier, declaration, scope):
                continue
            size_hint = " (a size is a count, unless it is declared first)" if is_size else ""
            raise ParseError(Message("redeclared-name", name=declaration.name, hint=size_hint), position)
    check_nesting(_get_tree_depth(declaration) // 2)
    scope.declare_name(declaration)


def _is_forward_declaration(earlier: Declaration, definition: t.Definition, scope: NameScope) -> bool:
    """Whether `earlier` is an unrestricted, still unused declaration of the name that `definition` defines."""
    kind = t.Kind.FUNCTION if definition.parameters else t.Kind.REAL
    if not isinstance(earlier, t.Symbol) or earlier.kind is not kind:
        return False
    others = [
        definition,
        *scope.assumptions,
        *(declaration for declaration in scope.names if declaration is not earlier),
    ]
    return not any(earlier in node.free_symbols() for node in others)


def _get_tree_depth(declaration: Declaration) -> int:
    """Return the depth of the tree, which grows with each definition that builds on the one before."""
    level: Iterable[Node] = [declaration]
    depth = 0
    while level:
        level, depth = {child for part in level for child in part.get_children()}, depth + 1
    return depth


def normalize_commas(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    """Return `atoms` with each "and" or ", and" replaced by a comma."""
    result: list[TexAtom] = []
    for atom in atoms:
        if atom.get_prose() != "and":
            result.append(atom)
        elif not (result and result[-1].is_sign(",")):
            result.append(replace(atom, kind=AtomKind.SIGN, text=","))
    return result
