"""Application of the notation style to formulas in prose."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from derive.dsl.module import DefinitionItem, ModuleItem, ProofItem
from derive.errors import DeriveError
from derive.printing import NotationStyle, to_latex
from derive.terms.node import Node
from derive.terms.statements import Context
from derive.terms.tree import Definition, Symbol

FormulaParser = Callable[[str, Context], Node]


def restyle_formula(formula: str, parse: FormulaParser, context: Context, style: NotationStyle) -> str:
    """Return `formula` in `style` if it survives a parse and print round trip, or else unchanged."""
    try:
        node = parse(formula, context)
    except DeriveError:
        return formula
    return to_latex(node, style) if _strip_formatting(to_latex(node)) == _strip_formatting(formula) else formula


def build_name_context(items: Sequence[ModuleItem], index: int) -> Context:
    """Return the names for the prose at `index`. Each resolves to its next use in `items`, or else its previous use."""
    names: dict[tuple[str, int], Symbol | Definition] = {}
    for item in (*items[index:], *reversed(items[:index])):
        for node in _get_item_formulas(item):
            for named in (part for part in node.walk() if isinstance(part, Symbol | Definition)):
                names.setdefault((named.name, len(named.ranges)), named)
    return Context(names=tuple(names.values()))


def _get_item_formulas(item: ModuleItem) -> list[Node]:
    if isinstance(item, ProofItem):
        return item.get_formulas()
    return [item.definition] if isinstance(item, DefinitionItem) else []


def _strip_formatting(formula: str) -> str:
    return re.sub(r"\\left|\\right|\\,|[\s{}]", "", formula)
