"""What can be claimed or assumed, and the context in which it is."""

from __future__ import annotations

from derive.terms.errors import DeriveError
from derive.terms.node import Node, node
from derive.terms.tree import (
    Bracket,
    Complement,
    Definition,
    Intersection,
    Kind,
    Member,
    OverRanges,
    Range,
    Symbol,
    Term,
    Union,
    Without,
)

# Each named law with its number of parameters. N takes the variance and Exponential the rate.
LAWS = {"N": 2, "Bernoulli": 1, "Binomial": 2, "Poisson": 1, "Uniform": 2, "Exponential": 1}
PROPERTIES = ("invertible", "symmetric", "positive definite", "positive semidefinite", "convergent")
NEGATED_SIGNS = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Statement(Node):
    """Something that is true or false in a model."""

    def __bool__(self) -> bool:
        raise DeriveError(
            "a relation has no truth value in Python: write 0 < p < 1 as two relations in a list, [0 < p, p < 1], "
            "and Max and Min for max and min"
        )


@node
class Relation(Statement, Term):
    """It holds almost surely. Inside a probability or an indicator it is an event."""

    sign: str  # "=", "!=", "<", "<=", ">" or ">="
    left: Term
    right: Term


@node
class ForAll(OverRanges, Statement):
    body: Statement
    ranges: tuple[Range, ...]


@node
class Independent(OverRanges, Statement):
    """Mutual independence of all the `items`, taken at all the values of the `ranges`."""

    items: tuple[Term, ...]
    ranges: tuple[Range, ...] = ()


@node
class Property(Statement):
    name: str  # one of PROPERTIES; "convergent" is said of an integral, a series or an expectation
    subject: Term


@node
class Distributed(Statement):
    """`subject` has a named law, whose parameters are then valid. Only N may have a vector as its subject."""

    subject: Term
    law: str
    parameters: tuple[Term, ...]


@node
class Context(Node):
    """The assumptions of a step. `names` are the declared symbols and definitions, which restrict nothing."""

    assumptions: tuple[Statement, ...] = ()
    names: tuple[Symbol | Definition, ...] = ()

    def assuming(self, *more: Statement) -> Context:
        return Context((*self.assumptions, *more), self.names) if more else self


def for_all(statement: Statement, ranges: tuple[Range, ...]) -> Statement:
    if isinstance(statement, ForAll):
        return ForAll(statement.body, (*ranges, *statement.ranges))
    return ForAll(statement, ranges) if ranges else statement


def opened(statement: Statement) -> tuple[tuple[Range, ...], Statement]:
    """The ranges over which a statement is made, and what it says at each of their values."""
    if isinstance(statement, ForAll):
        ranges, body = opened(statement.body)
        return (*statement.ranges, *ranges), body
    return (), statement


def is_event(term: Term) -> bool:
    match term:
        case Symbol(kind=kind):
            return kind is Kind.EVENT
        case Member(inner) | Definition(body=inner) | Bracket(inner):
            return is_event(inner)
    return isinstance(term, Relation | Intersection | Union | Complement | Without)
