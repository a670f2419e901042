"""Apply a declaration in a document, which may redeclare a symbol."""

from __future__ import annotations

import re

from derive.documents.structure.prose_hints import extract_formula_names, get_hint_key
from derive.errors import DeriveError
from derive.latex.declarations import parse_declarations
from derive.latex.syntax import parse_atoms
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Context

_NAMES = re.compile(r"(?:let|define)\s+([^:=(]*)")


def apply_declaration(line: str, context: Context) -> Context:
    """Return `context` extended by `line`. A redeclaration drops all that refers to the previous symbol."""
    try:
        return parse_declarations([line], context)
    except DeriveError:
        if not (match := _NAMES.match(line)):
            raise
        names = extract_formula_names(parse_atoms(match[1]))
        redeclared = {name for name in context.names if get_hint_key(name) in names}
        if not redeclared:
            raise

    def is_retained(node: Node) -> bool:
        return not any(isinstance(part, t.Symbol | t.Definition) and part in redeclared for part in node.walk())

    retained = Context(tuple(filter(is_retained, context.assumptions)), tuple(filter(is_retained, context.names)))
    return parse_declarations([line], retained)
