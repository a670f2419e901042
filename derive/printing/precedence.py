"""The precedence of each node type, which determines where the printer adds brackets."""

from __future__ import annotations

from enum import IntEnum

from derive.terms import tree as t
from derive.terms.functions import OPERATOR_FUNCTIONS
from derive.terms.statements import Relation
from derive.terms.substitution import get_varied_symbol


class Precedence(IntEnum):
    SUM = 0
    PRODUCT = 1
    OPERATOR = 2  # a sum over a range or a derivative, which extends over any following factor
    FRACTION = 3
    POWER = 4
    ATOM = 5


def get_precedence(term: t.Term) -> Precedence:
    match term:
        case t.Add() | t.Neg() | t.SetDifference() | Relation():
            return Precedence.SUM
        case t.Intersection(events) | t.Union(events) if events:
            return Precedence.SUM
        case t.Mul():
            return Precedence.PRODUCT
        case t.Derivative(body, _, notation) if (
            is_name(body) and notation != "nabla" and not is_evaluated_at_other_point(term)
        ):
            return Precedence.FRACTION
        case t.BigOperator() | t.Integral() | t.Derivative():
            return Precedence.OPERATOR
        case t.Div():
            return Precedence.FRACTION
        case t.Call(name, (_,)) if name in OPERATOR_FUNCTIONS:
            return Precedence.FRACTION
        case t.Number(value, 0) if value.denominator != 1:
            return Precedence.FRACTION
        case (
            t.Pow() | t.Transpose() | t.PseudoInverse() | t.Complement() | t.Increment() | t.Call("sqrt" | "factorial")
        ):
            return Precedence.POWER
    return Precedence.ATOM


def is_name(term: t.Term) -> bool:
    return isinstance(term, t.Symbol | t.Definition | t.Member | t.Apply)


def is_evaluated_at_other_point(derivative: t.Derivative) -> bool:
    """Whether `derivative` is like that of L(w) with respect to v: it is 0, but reads as the gradient at w."""
    return derivative.body.has(t.Apply) and get_varied_symbol(derivative.variable) not in derivative.body.free_symbols()
