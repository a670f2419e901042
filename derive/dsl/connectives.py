"""Constructors of compound statements: connectives, quantifiers and optima."""

from __future__ import annotations

from typing import Any

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.logic import And, Exists, ForAllValues, Iff, Implies, Optimum
from derive.terms.names import as_symbols
from derive.terms.statements import Statement, as_statement
from derive.terms.tree import as_term


def all_of(*parts: Any) -> Statement:
    if not parts:
        raise DeriveError(Message("empty-conjunction"))
    return And(tuple(map(as_statement, parts))) if len(parts) > 1 else as_statement(parts[0])


def implies(premise: Any, conclusion: Any) -> Statement:
    return Implies(as_statement(premise), as_statement(conclusion))


def iff(left: Any, right: Any) -> Statement:
    return Iff(as_statement(left), as_statement(right))


def every(variables: Any, body: Any) -> Statement:
    return ForAllValues(as_symbols(variables), as_statement(body))


def exists(variables: Any, body: Any) -> Statement:
    return Exists(as_symbols(variables), as_statement(body))


def minimises(point: Any, objective: Any, *, over: Any, uniquely: bool = False) -> Statement:
    """`minimises(E(Y), E((Y - a) ** 2), over=a)`. For several variables, `point` and `over` are tuples."""
    return _build_optimum("min", point, objective, over, uniquely)


def maximises(point: Any, objective: Any, *, over: Any, uniquely: bool = False) -> Statement:
    return _build_optimum("max", point, objective, over, uniquely)


def _build_optimum(sense: str, point: Any, objective: Any, over: Any, unique: bool) -> Statement:
    parts = tuple(map(as_term, point if isinstance(point, tuple) else (point,)))
    return Optimum(sense, parts, as_term(objective), as_symbols(over), unique)
