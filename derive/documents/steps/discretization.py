"""Replace the integrals and series of a step by finite sums.

The kernel accepts an integral only if it can prove convergence, but most steps only rearrange an integrand. What
holds for every weighted sum over points of the domain, and for every partial sum of a series, also holds in the limit,
wherever both sides are defined. Nested limits may be exchanged only if they converge absolutely. That is a need if
the integrand is unknown; if it is explicit, each depth has a separate finite sum, and no exchange is confirmed.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from derive.documents.subterms import collect_subterms, map_visible_children
from derive.terms import tree as t
from derive.terms.statements import Statement
from derive.terms.substitution import MOMENT_TYPES, substitute

_TERM_COUNT = t.Symbol(r"N_{\mathrm{terms}}", t.Kind.COUNT)
_NODE_INDEX = t.Symbol(r"\mathrm{node}", t.Kind.INTEGER)


def discretize_claim(claim: Statement) -> Statement | None:
    """Return `claim` with finite sums, or None if it has no integral or series, or if integration bounds vary."""
    nodes = collect_subterms(claim)
    integrals = [node for node in nodes if isinstance(node, t.Integral)]
    if not (integrals or any(map(_is_series, nodes))) or any(isinstance(node, t.Derivative) for node in nodes):
        return None
    bound = {symbol for node in nodes for symbol in node.get_bound_symbols()}
    limit_symbols = [
        symbol
        for integral in integrals
        for limit in integral.get_unscoped_children()
        for symbol in limit.free_symbols()
    ]
    if any(symbol.random or symbol in bound for symbol in limit_symbols):
        return None
    domains: dict[tuple[Any, ...], int] = {}
    is_explicit = not any(
        symbol.kind is t.Kind.FUNCTION or symbol.ranges or symbol.random for symbol in claim.free_symbols()
    )

    def discretize_node(node: Any, depth: int) -> Any:
        term_count = (
            replace(_TERM_COUNT, name=rf"N_{{\mathrm{{terms}},{depth}}}") if is_explicit and depth > 1 else _TERM_COUNT
        )
        if isinstance(node, t.Integral):
            number = domains.setdefault((node.low, node.high, node.variable.shape, term_count), len(domains) + 1)
            ranges = (t.Range(_NODE_INDEX, t.ONE, term_count),)
            index = t.Symbol(rf"\mathrm{{node}}_{depth}", t.Kind.INTEGER)
            points = t.Symbol(rf"\mathrm{{point}}_{number}^{{(#1)}}", shape=node.variable.shape, ranges=ranges)
            weights = t.Symbol(rf"\mathrm{{weight}}_{number}^{{(#1)}}", ranges=ranges)
            body = substitute(discretize_node(node.body, depth + 1), {node.variable: t.Member(points, (index,))})
            return t.Sum(t.Mul((t.Member(weights, (index,)), body)), t.Range(index, t.ONE, term_count))
        if _is_series(node):
            node, depth = replace(node, range=replace(node.range, high=term_count)), depth + 1
        return map_visible_children(node, lambda child: discretize_node(child, depth))

    return discretize_node(claim, 1)  # type: ignore[no-any-return]


def has_nested_limits(claim: Statement) -> bool:
    """Whether an integral or a series in `claim` contains, or is contained in, another one or a moment."""

    def is_limit(node: Any) -> bool:
        return isinstance(node, t.Integral) or _is_series(node)

    operators = [node for node in collect_subterms(claim) if is_limit(node) or isinstance(node, MOMENT_TYPES)]
    pairs = ((outer, inner) for outer in operators for inner in collect_subterms(outer)[1:] if inner in operators)
    return any(is_limit(outer) or is_limit(inner) for outer, inner in pairs)


def _is_series(node: Any) -> bool:
    return isinstance(node, t.Sum) and node.range.high == t.INFINITY
