"""Predicates and transformations on elaborated terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeGuard

from derive.errors import DeriveError
from derive.latex.elaboration.scope import NameScope
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import ANY_SHAPE, ANY_SQUARE, find_size_constraints, infer_shape
from derive.terms.statements import is_event
from derive.terms.substitution import MOMENT_TYPES, substitute


def require_value(term: t.Term, position: int) -> t.Term:
    if is_event(term):
        raise ParseError(Message("event-as-number"), position)
    if isinstance(term, t.Symbol) and term.ranges:
        raise ParseError(Message("missing-family-subscript", family=term.name), position)
    return term


def classify_shape(term: t.Term) -> str:
    """Return "scalar", "column", "row", "square" or "oblong", comparing sizes syntactically."""
    try:
        shape = infer_shape(term)
    except DeriveError:  # such as an I whose size is unknown
        return "square"
    if shape is ANY_SHAPE or shape is ANY_SQUARE:
        return "scalar" if shape is ANY_SHAPE else "square"
    if shape[1] == t.ONE:
        return "scalar" if shape[0] == t.ONE else "column"
    return "row" if shape[0] == t.ONE else "square" if shape[0] == shape[1] else "oblong"


def has_valid_shapes(tree: Node) -> bool:
    """Return whether the shapes in `tree` match, comparing sizes syntactically."""
    try:
        return not find_size_constraints(tree.body if isinstance(tree, t.Definition) else tree)
    except DeriveError:
        return False


def contains_matrix(term: t.Term) -> bool:
    return any(
        (isinstance(part, t.Symbol) and part.shape) or isinstance(part, t.Blocks | t.Ones) for part in term.walk()
    )


def is_integer_name(declaration: t.Symbol | t.Definition) -> bool:
    """Return whether `declaration` could serve as an index or a size."""
    if isinstance(declaration, t.Definition):
        return all(map(is_integer_name, declaration.body.free_symbols()))
    return declaration.kind in (t.Kind.INTEGER, t.Kind.COUNT) and not declaration.shape


def iter_random_sources(part: Node) -> Iterator[t.Symbol]:
    """Yield the random symbols and events in `part` that no moment averages out."""
    match part:
        case t.Symbol(random=random, kind=kind):
            if random or kind is t.Kind.EVENT:
                yield part
        case (
            t.Expectation(given=given)
            | t.Variance(given=given)
            | t.Covariance(given=given)
            | t.Probability(given=given)
        ):
            for condition in given:
                yield from iter_random_sources(condition)
        case t.Definition():
            yield from (symbol for symbol in part.free_symbols() if symbol.random)
        case _:
            for child in part.get_children():
                yield from iter_random_sources(child)


def capture_variable(body: t.Term, bound: t.Symbol, scope: NameScope, position: int) -> t.Term:
    r"""Return `body` with `bound` capturing the same-named symbol of its definitions, which are abbreviations.

    Sizes are not captured. Capture under a moment is an error: with \mu = E[x], the integral of x - \mu is not that of
    x - x.
    """
    if any(isinstance(s, t.Symbol) and s.name == bound.name and s.random and not s.ranges for s in scope.names):
        for moment in [part for part in body.walk() if isinstance(part, MOMENT_TYPES)]:
            if any(s.name == bound.name and not s.ranges and s in body.free_symbols() for s in moment.free_symbols()):
                raise AmbiguousNotationError(
                    Message("bound-random-variable", variable=bound.name, moment=moment), position
                )
    for part in walk_explicit_terms(body):
        if isinstance(part, t.Apply) and isinstance(part.function, t.Definition):
            if any(symbol.name == bound.name for symbol in part.function.free_symbols()):
                scope.captures.append((bound.name, part.function.name))
    body = capture_square(body, bound)
    symbols = body.free_symbols()
    for outer in symbols:
        if outer.name == bound.name and outer != bound and not (outer.ranges or outer.shape):
            if outer.kind is t.Kind.FUNCTION or any(
                symbol != outer and outer in symbol.free_symbols() for symbol in symbols
            ):
                continue
            return substitute(body, {outer: bound})
    return body


def capture_square(body: t.Term, bound: t.Symbol) -> t.Term:
    r"""Return `body` with a declared \sigma^2 replaced by the square of the `bound` \sigma."""
    squares = [s for s in body.free_symbols() if s.name == f"{bound.name}^2" and not (s.ranges or s.shape or s.random)]
    return substitute(body, dict.fromkeys(squares, t.Pow(bound, t.TWO)))


def walk_explicit_terms(term: t.Term) -> Iterator[t.Term]:
    """Yield `term` and its subterms, without descending into symbols or definitions."""
    yield term
    if not isinstance(term, t.Symbol | t.Definition):
        for child in term.get_children():
            if isinstance(child, t.Term):
                yield from walk_explicit_terms(child)


def is_family(term: t.Term) -> TypeGuard[t.Symbol]:
    return isinstance(term, t.Symbol) and bool(term.ranges)


def combine_operands(operator: Callable[[tuple[t.Term, ...]], t.Term], operands: Sequence[t.Term]) -> t.Term:
    """Return `operator` applied to `operands`, or the operand itself if there is only one."""
    return operands[0] if len(operands) == 1 else operator(tuple(operands))
