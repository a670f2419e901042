"""Syntactic matching of statements, up to definitions, brackets and the names of bound variables."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import CONVERSE_SIGNS, ForAll, Relation, Statement
from derive.terms.substitution import substitute, unfold_definition

_IMPLIED_SIGNS = {"=": ("<=", ">="), "<": ("<=", "!="), ">": (">=", "!=")}


def is_alpha_equivalent(first: Node, second: Node) -> bool:
    return first == second or _to_canonical_form(first) == _to_canonical_form(second)


def implies_syntactically(premise: Statement, goal: Statement) -> bool:
    """Return whether `premise` is `goal`, possibly with its sides swapped or with a stronger relation."""
    if is_alpha_equivalent(premise, goal):
        return True
    premise, goal = _to_canonical_form(premise), _to_canonical_form(goal)
    if isinstance(premise, ForAll) and isinstance(goal, ForAll):
        return premise.ranges == goal.ranges and implies_syntactically(premise.body, goal.body)
    if not (isinstance(premise, Relation) and isinstance(goal, Relation)):
        return False
    return any(
        (left, right) == (goal.left, goal.right) and goal.sign in (sign, *_IMPLIED_SIGNS.get(sign, ()))
        for sign, left, right in (
            (premise.sign, premise.left, premise.right),
            (CONVERSE_SIGNS[premise.sign], premise.right, premise.left),
        )
    )


def count_shared_sides(premise: Statement, goal: Statement) -> int:
    if not (isinstance(premise, Relation) and isinstance(goal, Relation)):
        return 0
    return sum(
        is_alpha_equivalent(side, premise.left) or is_alpha_equivalent(side, premise.right)
        for side in (goal.left, goal.right)
    )


@lru_cache(maxsize=8192)
def _to_canonical_form(part: Any, depth: int = 0) -> Any:
    if isinstance(part, t.Symbol):
        return part
    if isinstance(part, t.Bracket):
        return _to_canonical_form(part.body, depth)
    if isinstance(part, t.Term) and (unfolded := unfold_definition(part)) is not None:
        return _to_canonical_form(unfolded, depth)
    if isinstance(part, t.BigOperator | t.IntervalOperator | ForAll):
        names = {
            bound: replace(bound, name=f"#{depth + index}") for index, bound in enumerate(part.get_bound_symbols())
        }
        return part.map_children(lambda child: _to_canonical_form(substitute(child, names), depth + len(names)))
    match part := part.map_children(lambda child: _to_canonical_form(child, depth)):
        case t.Add((t.Add(first), *remainder)):  # Python builds (a + b) + c flat, and substitution does not
            return t.Add((*first, *remainder))
        case t.Mul((t.Mul(first), *remainder)):
            return t.Mul((*first, *remainder))
        case t.Derivative(body, variable):
            return t.Derivative(body, variable)
        case t.Number(value):
            return t.Number(value)
    return part
