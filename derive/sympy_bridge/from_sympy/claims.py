"""Conversion of a SymPy claim and its assumptions, including the implicit ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import sympy
from sympy.core.relational import Relational

from derive.messages import Message
from derive.sympy_bridge.from_sympy.expressions import SympyImporter
from derive.sympy_bridge.from_sympy.symbols import SIGNS, UnsupportedExpressionError
from derive.sympy_bridge.to_sympy import RELATIONS
from derive.terms import tree as t
from derive.terms.statements import Context, Independent, Property, Relation, Statement, as_statement

_PROPERTIES = {"symmetric": "symmetric", "invertible": "invertible", "positive_definite": "positive definite"}


class SympyClaim:
    """The converted `claim` (which may be None) and `context`, with `notes` on the added assumptions."""

    def __init__(self, claim: Any | None, given: Sequence[Any]) -> None:
        premises = [premise for item in given for premise in _flatten_assumptions(item)]
        relations = [premise for premise in premises if isinstance(premise, Relational)]
        predicates = [premise for premise in premises if not isinstance(premise, Relational)]
        parts = [*relations, *(premise.arguments[0] for premise in predicates), *([] if claim is None else [claim])]
        converter = SympyImporter(
            parts,
            never_negative=[difference for item in relations for difference in _list_nonnegative_differences(item)],
        )
        symbols, self.reversible, self.adjoints = converter.symbols, converter.reversible, converter.adjoints

        results = iter(converter.results)
        assumptions = [statement for implied in symbols.implied.values() for statement in implied]
        assumptions += [as_statement(next(results)) for _ in relations]
        assumptions += [
            item for premise in predicates for item in _convert_predicate(premise, next(results), predicates)
        ]
        self.claim = None if claim is None else cast(Relation, as_statement(next(results)))
        self.notes = [
            f"{symbol} is taken to be {'a count' if kind is t.Kind.COUNT else 'an integer'}"
            for symbol, kind in symbols.promoted.items()
        ]
        if len(distributed_symbols := symbols.distributed_symbols) > 1:
            assumptions.append(Independent(tuple(distributed_symbols)))
            self.notes.append(f"{', '.join(map(str, distributed_symbols))} are independent, as SymPy always assumes")
        self.context = Context(tuple(assumptions), tuple(symbols.converted.values()))
        self.notes += converter.notes

        not_declared_real = [symbol for part, symbol in symbols.converted.items() if not _is_real(part)]
        self.complex_symbols = [
            symbol
            for symbol in not_declared_real
            if symbol.kind in (t.Kind.REAL, t.Kind.FUNCTION) and not (symbol.random or symbol.shape)
        ]
        self.notes += [
            f"{symbol.name} is taken to be real"
            for symbol in not_declared_real
            if (symbol.random or symbol.shape or claim is None) and symbol.kind in (t.Kind.REAL, t.Kind.FUNCTION)
        ]


def _is_real(part: Any) -> bool:
    if hasattr(part, "pspace"):
        return bool(part.is_real)
    return bool((part.assumptions0 if isinstance(part, sympy.Basic) else part.default_assumptions).get("real"))


def _flatten_assumptions(given: Any) -> list[Any]:
    """Return the relations and predicates in `given`. SymPy evaluates one that its symbols imply to True."""
    if given is sympy.true:
        return []
    if isinstance(given, sympy.And):
        return [premise for argument in given.args for premise in _flatten_assumptions(argument)]
    if isinstance(given, sympy.AppliedPredicate) and given.function.name in SIGNS:
        if given.arguments[0].is_Matrix:
            raise UnsupportedExpressionError(given, Message("sympy-matrix-operand"))
        return [RELATIONS[SIGNS[given.function.name]](given.arguments[0], 0, evaluate=False)]
    if isinstance(given, Relational | sympy.AppliedPredicate):
        return [given]
    raise UnsupportedExpressionError(given, Message("sympy-invalid-assumption"))


def _list_nonnegative_differences(relation: Any) -> list[Any]:
    if relation.rel_op in ("==", "!=") or relation.lhs.is_Matrix:
        return []
    difference = relation.gts - relation.lts
    return [difference - 1 if relation.rel_op in ("<", ">") and difference.is_integer else difference]


def _convert_predicate(predicate: Any, subject: t.Term, predicates: list[Any]) -> list[Statement]:
    name, matrix = predicate.function.name, predicate.arguments[0]
    if name == "positive_definite" and sympy.Q.symmetric(matrix) not in predicates:
        raise UnsupportedExpressionError(predicate, Message("sympy-missing-symmetry"))
    if name == "orthogonal" and matrix.is_Matrix:
        return [Relation("=", product, t.Identity()) for product in (subject.T * subject, subject * subject.T)]
    if name in _PROPERTIES:
        return [Property(_PROPERTIES[name], subject)]
    raise UnsupportedExpressionError(predicate, Message("unsupported-sympy-feature", feature=f"Q.{name}"))
