"""Compound statements: connectives, quantifiers and optima."""

from __future__ import annotations

from collections.abc import Iterable

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.node import node
from derive.terms.statements import Statement
from derive.terms.tree import Symbol, Term


@node
class And(Statement):
    parts: tuple[Statement, ...]


@node
class Implies(Statement):
    premise: Statement
    conclusion: Statement


@node
class Iff(Statement):
    left: Statement
    right: Statement


@node
class Quantified(Statement):
    variables: tuple[Symbol, ...]
    body: Statement

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return self.variables


class ForAllValues(Quantified):
    """`body` holds for all values of `variables` that their kinds allow."""


class Exists(Quantified):
    """`body` holds for some values of the `variables`."""


@node
class Optimum(Statement):
    """`objective` attains its global optimum over `variables` at `point`, and only there if `unique`."""

    sense: str  # "min" or "max"
    point: tuple[Term, ...]
    objective: Term
    variables: tuple[Symbol, ...]
    unique: bool = False

    def __post_init__(self) -> None:
        if len(self.point) != len(self.variables):
            raise DeriveError(
                Message("optimum-size-mismatch", point_count=len(self.point), variable_count=len(self.variables))
            )
        for variable in self.variables:
            if any(variable in part.free_symbols() for part in self.point):
                raise DeriveError(Message("optimum-variable-in-point", name=variable.name))

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return self.variables


COMPOUND_TYPES = (And, Implies, Iff, Quantified, Optimum)


def split_conjunctions(statements: Iterable[Statement]) -> list[Statement]:
    """Return `statements` with each `And` replaced by its parts, recursively."""
    return [
        part
        for statement in statements
        for part in (split_conjunctions(statement.parts) if isinstance(statement, And) else [statement])
    ]
