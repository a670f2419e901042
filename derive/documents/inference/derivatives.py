"""Reinterpret derivatives whose intended meaning differs from their literal notation."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeVar

from derive.documents.subterms import collect_subterms, has_derivatives, map_visible_children
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import SCALAR, infer_shape
from derive.terms.substitution import get_varied_symbol, substitute

N = TypeVar("N", bound=Node)


def evaluate_derivatives_at_estimates(node: N) -> N:
    """Return `node` with each dL(b^)/db, whose argument has a hat or a star, evaluated at that argument."""

    def rewrite_node(part: Any) -> Any:
        part = map_visible_children(part, rewrite_node)
        if isinstance(part, t.Derivative) and isinstance(part.body, t.Apply):
            variable, free_symbols = get_varied_symbol(part.variable), part.body.free_symbols()
            decorated = [
                symbol for symbol in free_symbols if symbol.name != variable.name == _strip_decoration(symbol.name)
            ]
            if variable not in free_symbols and len(decorated) == 1 and decorated[0].shape == variable.shape:
                return replace(part, variable=substitute(part.variable, {variable: decorated[0]}))
        return part

    return rewrite_node(node) if has_derivatives(node) else node


def _strip_decoration(name: str) -> str:
    if name.startswith(r"\hat{") and "}" in name:
        return name.removeprefix(r"\hat{").replace("}", "", 1)
    return name.removesuffix("^*").removesuffix("^{*}")


def abstract_opaque_derivatives(node: N, declared: frozenset[Node]) -> N:
    """Return `node` with a placeholder for each dL/dx where the dependency of L on x is unstated, so it is not 0."""
    if not has_derivatives(node):
        return node
    variables = {get_varied_symbol(part.variable) for part in collect_subterms(node) if isinstance(part, t.Derivative)}

    def is_opaque(derivative: t.Derivative) -> bool:
        body = derivative.body
        while isinstance(body, t.Derivative):
            body = body.body
        symbols = set(body.free_symbols())
        return get_varied_symbol(derivative.variable) not in symbols and not symbols <= declared | variables

    def rewrite_node(part: Any) -> Any:
        if isinstance(part, t.Derivative) and is_opaque(part):
            # A function of its indices, so that it is not treated as a constant under a sum.
            shape = infer_shape(part)
            indices = [symbol for symbol in part.free_symbols() if symbol.kind is t.Kind.INTEGER]
            if indices and shape == SCALAR:
                return t.Apply(t.Symbol(str(part), t.Kind.FUNCTION), tuple(indices))
            is_random = any(symbol.random for symbol in part.free_symbols())
            return t.Symbol(str(part), shape=None if shape == SCALAR else shape, random=is_random)
        return map_visible_children(part, rewrite_node)

    return rewrite_node(node)  # type: ignore[no-any-return]
