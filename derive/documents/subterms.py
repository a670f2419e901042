"""Traversals and predicates on the subterms that are written in a formula."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, TypeVar

from derive.errors import DeriveError
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import find_size_constraints
from derive.terms.statements import Relation, Statement
from derive.terms.substitution import MOMENT_TYPES

N = TypeVar("N", bound=Node)
_LEAF_TYPES = (t.Symbol, t.Definition, t.Number, t.Range)
_NON_HEAD_TYPES = (
    t.Add | t.Mul | t.Div | t.Neg | t.Bracket | t.Number | t.Constant | t.Blocks | t.Identity | t.Ones | t.Definition
)


def get_visible_children(node: Node) -> tuple[Node, ...]:
    """Return the children of `node` that are written in the formula, which excludes sizes and definition bodies."""
    if isinstance(node, t.Symbol | t.Definition):
        return ()
    if isinstance(node, t.Member):
        return node.indices
    return node.arguments if isinstance(node, t.Apply) else node.get_children()


def map_visible_children(node: N, transform: Callable[[Any], Any]) -> N:
    """Return `node` with `transform` applied to each child that is written in the formula."""
    node_type: Callable[..., N] = type(node)
    if isinstance(node, _LEAF_TYPES):
        return node
    if isinstance(node, t.Member):
        return node_type(node.family, tuple(map(transform, node.indices)))
    if isinstance(node, t.Apply):
        return node_type(node.function, tuple(map(transform, node.arguments)), node.primes)
    if isinstance(node, t.IntervalOperator):
        return node_type(transform(node.body), node.variable, transform(node.low), transform(node.high))
    return node.map_children(transform)


@lru_cache(maxsize=8192)
def collect_subterms(node: Node) -> tuple[Node, ...]:
    """Return `node` and its visible descendants, in preorder."""
    subterms = [node]
    for child in get_visible_children(node):
        subterms += collect_subterms(child)
    return tuple(subterms)


@lru_cache(maxsize=8192)
def get_value_symbols(node: Node) -> frozenset[t.Symbol]:
    """Return the free symbols of `node`, without those that may only be the size of another."""
    free = node.free_symbols()
    if not any(symbol.shape or symbol.ranges for symbol in free):
        return frozenset(free)
    return frozenset(symbol for symbol in free if symbol.kind is not t.Kind.COUNT or symbol.ranges)


def find_single_use_symbols(node: Node) -> set[t.Symbol]:
    uses = Counter(map(_strip_arguments, collect_subterms(node)))
    return {symbol for symbol in node.free_symbols() if uses[symbol] == 1}


def find_unconstrained_side(relation: Relation, assumptions: Iterable[Statement]) -> t.Term | None:
    """Return a side of `relation` that is only a name which is not in the other side or in `assumptions`."""
    for side, other in ((relation.left, relation.right), (relation.right, relation.left)):
        symbol = _strip_arguments(side)
        if isinstance(symbol, t.Symbol) and not any(symbol in node.free_symbols() for node in (other, *assumptions)):
            return side
    return None


def _strip_arguments(node: Node) -> Node:
    return node.get_children()[0] if isinstance(node, t.Member | t.Apply) else node


def is_name(term: t.Term) -> bool:
    """Whether an equation can assign any value to `term` without contradiction."""
    return isinstance(term, t.Symbol | t.Member | t.Apply)


def is_head(term: t.Term) -> bool:
    """Whether `term` can be the left side of a rewrite rule."""
    if isinstance(term, t.Symbol):
        return term.kind not in (t.Kind.COUNT, t.Kind.INTEGER)  # sizes also occur inside the symbols that have them
    return not isinstance(term, _NON_HEAD_TYPES) and bool(term.free_symbols())


def is_identity(relation: Relation) -> bool:
    """Whether `relation` has the form of a claim about all values, as `(a + b)^2 = a^2 + b^2` but not `y = a x`."""
    sides = relation.left, relation.right
    return get_value_symbols(sides[0]) == get_value_symbols(sides[1]) and not any(map(is_name, sides))


def has_moments(node: Node) -> bool:
    return any(isinstance(part, MOMENT_TYPES) for part in collect_subterms(node))


def has_derivatives(node: Node) -> bool:
    return t.Derivative in map(type, collect_subterms(node))


def has_shape_mismatch(claim: Statement) -> bool:
    try:
        return bool(find_size_constraints(claim))
    except (DeriveError, RecursionError):
        return True
