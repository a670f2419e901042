"""Abstraction of a step: each use of a definition is replaced by an opaque symbol.

A model in which the uses are defined assigns values to those symbols. So if the uses are defined and the abstract
step holds, the original step holds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from derive.terms import tree as t
from derive.terms.node import node
from derive.terms.shapes import ANY_SHAPE, ANY_SQUARE, SCALAR, infer_shape, is_scalar
from derive.terms.statements import Context, Distributed, Statement, is_event
from derive.terms.substitution import unfold_definition


@node
class OpaqueSymbol(t.Symbol):
    """An internal symbol that replaces one use of a definition."""

    digest_tag = "Opaque"
    number: int = 0


class AbstractedStep(NamedTuple):
    claim: Statement
    assumptions: dict[Statement, Statement]  # each with its original
    parts: tuple[t.Term, ...]  # if these are defined and the shapes match, the claim's definitions are defined


def abstract_definitions(claim: Statement, context: Context) -> AbstractedStep | None:
    """Return the abstract step, or None if `claim` uses no definition or `context` names a distribution.

    Under a named distribution, an opaque symbol would be assumed integrable although its value may not be.
    """
    if any(
        isinstance(part, Distributed)
        for assumption in context.assumptions
        for part in (assumption, *assumption.get_children())
    ):
        return None
    replacements: dict[t.Term, t.Term] = {}  # of each use of a definition

    def abstract_node(part: Any) -> Any:
        if isinstance(part.function if isinstance(part, t.Apply) else part, t.Definition):
            if part not in replacements:
                replacements[part] = _abstract_use(part, len(replacements))
            return replacements[part]
        # A definition inside `part` may depend on a variable that `part` binds or differentiates by.
        is_scope_boundary = isinstance(part, t.Symbol | t.Member | t.Derivative | t.Range) or part.get_bound_symbols()
        return part if is_scope_boundary else part.map_children(abstract_node)

    abstract_claim = abstract_node(claim)
    if not replacements:
        return None
    parts = [part for use, new in replacements.items() if new is not use for part in _find_partial_subterms(use)]
    assumptions = {abstract_node(assumption): assumption for assumption in context.assumptions}
    return AbstractedStep(abstract_claim, assumptions, tuple(dict.fromkeys(parts)))


def _abstract_use(use: t.Term, number: int) -> t.Term:
    """Return the opaque symbol with `number` for `use`, or `use` itself if it is an event or has no definite shape."""
    shape = infer_shape(use)
    if shape is ANY_SQUARE or shape is ANY_SHAPE or is_event(use):
        return use
    is_random = any(symbol.random or symbol.kind is t.Kind.EVENT for symbol in use.free_symbols())
    kind = t.Kind.NONNEGATIVE if _is_sum_of_squares(use) else t.Kind.REAL
    return OpaqueSymbol(str(use), kind, None if shape == SCALAR else shape, is_random, (), number)


def _find_partial_subterms(term: t.Term) -> list[t.Term]:
    """Return the subterms of `term` that remain when the total operations are removed."""
    match term:
        case t.Number():
            return []
        case t.Add(inner) | t.Mul(inner):
            return [part for operand in inner for part in _find_partial_subterms(operand)]
        case t.Neg(body) | t.Bracket(body) | t.Transpose(body) | t.Norm(body) | t.Pow(body, t.TWO):
            return _find_partial_subterms(body)
        case t.Expectation(body, ()):
            return [t.Expectation(part) for part in _find_partial_subterms(body)]
        case t.Sum(body, over) if over.high != t.INFINITY:
            return [t.Sum(part, over) for part in _find_partial_subterms(body) or [t.ONE]]
        case t.Definition() if (unfolded := unfold_definition(term)) is not None:
            return _find_partial_subterms(unfolded)
        case t.Apply(t.Definition(), arguments, 0) if (unfolded := unfold_definition(term)) is not None:
            return [part for operand in (*arguments, unfolded) for part in _find_partial_subterms(operand)]
    return [term]


def _is_sum_of_squares(term: t.Term) -> bool:
    match term:
        case t.Pow(body, t.TWO):
            return is_scalar(body) and infer_shape(body) is not ANY_SQUARE
        case t.Expectation(body) | t.Sum(body) | t.Bracket(body):
            return _is_sum_of_squares(body)
        case t.Definition() | t.Apply(t.Definition(), _, 0):
            return (unfolded := unfold_definition(term)) is not None and _is_sum_of_squares(unfolded)
    return False
