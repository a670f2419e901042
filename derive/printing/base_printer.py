"""The printing of names, brackets and scripts, which all node types share."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from derive.errors import DeriveError
from derive.printing import layout
from derive.printing.layout import format_script
from derive.printing.precedence import Precedence, get_precedence
from derive.printing.style import NotationStyle
from derive.terms import statements as s
from derive.terms import tree as t
from derive.terms.names import build_generic_use
from derive.terms.node import Node
from derive.terms.shapes import infer_shape, is_scalar

# The spelling of a built-in name in a formula that has a symbol of the same name.
_ALTERNATE_SPELLINGS = {
    "E": r"\mathbb{E}",
    "P": r"\Pr",
    "I": r"\mathrm{I}",
    "e": r"\mathrm{e}",
    "d": r"\mathrm{d}",
    r"\pi": r"\mathrm{\pi}",
    r"\Gamma": r"\operatorname{Gamma}",
}


class BasePrinter(ABC):
    def __init__(self, root: Node, style: NotationStyle) -> None:
        self.root, self.style = root, style
        self.in_script = False

    @abstractmethod
    def format_node(self, node: Node) -> str: ...

    # Names

    @cached_property
    def names(self) -> set[str]:
        return {self.format_name(node) for node in self.root.walk() if isinstance(node, t.Symbol | t.Definition)}

    def format_builtin(self, name: str) -> str:
        return _ALTERNATE_SPELLINGS[name] if name in _ALTERNATE_SPELLINGS and name in self.names else name

    def format_name(self, named: t.Symbol | t.Definition) -> str:
        style = self.style
        if named.name in style.symbols:
            return style.symbols[named.name]
        name = layout.brace_subscript(named.name)
        if style.bold_vectors or style.bold_matrices:
            dimension_count = count_dimensions(build_generic_use(named) if named.ranges else named)
            if (False, style.bold_vectors, style.bold_matrices)[dimension_count]:
                return layout.make_bold(name)
        return layout.make_upright(name) if style.typeset else name

    def format_member(self, family: t.Symbol | t.Definition, indices: Iterable[t.Term]) -> str:
        name, remaining = self.format_name(family), []
        for number, index in enumerate(indices, 1):
            if f"#{number}" in name:
                text = self.format_compact(index)
                is_alone = re.search(rf"[_^({{,]#{number}([)}},]|$)", name)
                text = text if is_alone or re.fullmatch(r"\w|\\[A-Za-z]+", text) else f"({text})"
                name = name.replace(f"_#{number}", format_script("_", text)).replace(f"#{number}", text)
            else:
                remaining.append(index)
        if not remaining:
            return name
        return (f"{{{name}}}" if layout.has_subscript(name) else name) + self.format_subscripts(remaining)

    def format_subscripts(self, indices: Iterable[t.Term]) -> str:
        texts = [self.format_compact(index) for index in indices]
        are_single_characters = all(len(text) == 1 and text.isalpha() for text in texts)
        return format_script("_", ("" if are_single_characters else ",").join(texts))

    # Brackets

    def format_operand(self, term: t.Term, min_precedence: Precedence) -> str:
        return self.format_node(term) if get_precedence(term) >= min_precedence else self.format_arguments([term])

    def format_base(self, term: t.Term) -> str:
        """Format `term` as the base of a superscript."""
        text = self.format_operand(term, Precedence.ATOM)
        is_named = isinstance(term, t.Symbol | t.Definition | t.Member) or (
            isinstance(term, t.Entry) and isinstance(term.matrix, t.Symbol | t.Definition)
        )
        return self.enclose_text(text, "(") if is_named and layout.has_superscript(text) else text

    def format_event(self, term: t.Term) -> str:
        if isinstance(term, s.Relation):
            return self.enclose_text(self.format_node(term), r"\{")
        return self.format_operand(term, Precedence.POWER)

    def format_arguments(self, terms: Iterable[t.Term]) -> str:
        return self.enclose_text(self.format_list(map(t.strip_brackets, terms)), "(")

    def format_list(self, nodes: Iterable[Node]) -> str:
        return ", ".join(map(self.format_node, nodes))

    def enclose_text(self, content: str, opening: str) -> str:
        return layout.enclose_in_delimiters(content, opening, self.style.typeset and not self.in_script)

    def format_script_term(self, sign: str, term: t.Term) -> str:
        return format_script(sign, self.format_compact(term))

    def format_compact(self, term: t.Term) -> str:
        outer, self.in_script = self.in_script, True
        text = self.format_node(term)
        self.in_script = outer
        return text.replace(" + ", "+").replace(" - ", "-")


def count_dimensions(term: t.Term) -> int:
    """Return 0 for a scalar, 1 for a vector and 2 for a matrix. An ill-shaped `term` gives 0, so that it prints."""
    with suppress(DeriveError):
        if not is_scalar(term):
            return sum(size != t.ONE for size in infer_shape(term))
    return 0
