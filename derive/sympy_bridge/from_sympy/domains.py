"""Assumptions that are stronger here than in SymPy, where functions such as log and sqrt have a larger domain.

A model makes every assumption defined, so z = sqrt(x) implies x >= 0. In SymPy it also holds at x = -1, z = I.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derive.sympy_bridge.from_sympy.analyticity import has_any_symbol, is_integer_term
from derive.sympy_bridge.from_sympy.claims import SympyClaim
from derive.sympy_bridge.from_sympy.realness import find_complex_symbols, list_real_operands
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.statements import Relation, Statement


def find_domain_restrictions(
    claim: SympyClaim, assumptions: Sequence[Statement], is_defined: Callable[[t.Term, Sequence[Statement]], bool]
) -> list[Statement]:
    """Return the SymPy `assumptions` whose operands the other assumptions do not show to be in the real domain."""
    pending = [
        assumption
        for assumption in assumptions
        if assumption in claim.context.assumptions and _has_restricted_function(assumption)
    ]
    while True:
        accepted = [assumption for assumption in assumptions if assumption not in pending]
        complex_symbols = find_complex_symbols(claim.complex_symbols, accepted)
        remaining = [
            assumption
            for assumption in pending
            if not all(is_defined(term, accepted) for term in _list_unchecked_operands(assumption, complex_symbols))
        ]
        if remaining == pending:
            return remaining
        pending = remaining


def _list_unchecked_operands(assumption: Statement, complex_symbols: frozenset[t.Symbol]) -> list[t.Term]:
    """Return the terms that must be shown to be defined for `assumption` to have SymPy's meaning."""
    operands = [child for child in assumption.get_children() if isinstance(child, t.Term)]
    real_operands = list_real_operands(assumption, complex_symbols)
    if isinstance(assumption, Relation) and assumption.sign == "=" and all(map(_has_restricted_function, operands)):
        real_operands = []
    terms = [
        _strip_real_function(operand, complex_symbols) if operand in real_operands else operand for operand in operands
    ]
    return [term for term in terms if _has_restricted_function(term)]


def _strip_real_function(term: t.Term, complex_symbols: frozenset[t.Symbol]) -> t.Term:
    """Return the argument of a log or sqrt that is real if `term` is, and so is in its domain. Otherwise `term`."""
    match term:
        case t.Call("log" | "sqrt", (argument,)):
            return argument
        case t.Neg(operand) | t.Div(operand, t.Number()):
            return _strip_real_function(operand, complex_symbols)
        case t.Mul((t.Number(coefficient), operand)) if coefficient:
            return _strip_real_function(operand, complex_symbols)
        case t.Add(summands) if not has_any_symbol(term, complex_symbols):
            restricted = [summand for summand in summands if _has_restricted_function(summand)]
            if len(restricted) == 1:
                return _strip_real_function(restricted[0], complex_symbols)
    return term


def _has_restricted_function(node: Node) -> bool:
    return any(
        (isinstance(part, t.Call) and not (FUNCTIONS[part.name].is_total or FUNCTIONS[part.name].denominator))
        or (isinstance(part, t.Pow) and not is_integer_term(part.exponent))
        for part in node.walk()
    )
