"""Guards for terms that must be defined only under a condition: the value of a case, or the body of a filtered sum."""

from __future__ import annotations

from collections.abc import Set

from derive.latex.elaboration.values import classify_shape
from derive.latex.errors import AmbiguousNotationError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.statements import Relation
from derive.terms.substitution import unfold_definition

_POINTWISE = (
    *(t.Add, t.Mul, t.Neg, t.Div, t.Pow, t.Call, t.Apply, t.Bracket, t.Transpose, t.Blocks, t.Norm, t.Trace, t.Det),
    *(t.Entry, t.Indicator, Relation, t.Intersection, t.Union, t.Complement),
)


def guard_domain(
    term: t.Term, guards: tuple[t.Term, ...], position: int, symbols: Set[t.Symbol] | None = None
) -> t.Term:
    """Return a term that equals `term` where all `guards` are 1, and is defined wherever one of them is 0.

    There each operand of a partial operation is replaced by 1, which is in the domain of all of them. If `symbols` is
    not None, the caller reports the other side conditions: those free of `symbols`, and literal indices.
    """

    def is_affected(node: Node) -> bool:
        return symbols is None or not symbols.isdisjoint(node.free_symbols())

    def needs_guard(node: Node) -> bool:
        return _is_partial(node, allows_literal_indices=symbols is not None) and is_affected(node)

    if not guards or not any(map(needs_guard, term.walk())):
        return term
    guard = guards[0] if len(guards) == 1 else t.Mul(guards)

    def guard_child(child: t.Term) -> t.Term:
        return guard_domain(child, guards, position, symbols)

    def guard_operand(operand: t.Term) -> t.Term:
        return t.Add((t.Mul((guard, guard_child(operand))), t.ONE - guard)) if is_affected(operand) else operand

    if (unfolded := unfold_definition(term)) is not None:
        return guard_child(unfolded)
    if not needs_guard(term):
        is_finite_fold = isinstance(term, t.BigOperator) and term.range.index not in guard.free_symbols()
        if isinstance(term, _POINTWISE) or is_finite_fold:
            return term.map_children(guard_child)
    elif isinstance(term, t.Div):
        return t.Div(guard_child(term.numerator), guard_operand(term.denominator))
    elif isinstance(term, t.Pow) and (classify_shape(term.base) == "scalar" or not is_affected(term.base)):
        return t.Pow(guard_operand(term.base), guard_child(term.exponent))
    elif isinstance(term, t.Call) and all(classify_shape(argument) == "scalar" for argument in term.arguments):
        return term.map_children(guard_operand)
    raise AmbiguousNotationError(Message("unguarded-partial-term", term=term), position)


def _is_partial(node: Node, allows_literal_indices: bool) -> bool:
    """Return whether `node` may be undefined although its operands are defined."""
    match node:
        case t.Div(_, denominator):
            return not _is_positive(denominator)
        case t.Pow(base, exponent):
            is_natural = isinstance(exponent, t.Number) and exponent.value.denominator == 1
            return not (is_natural or getattr(exponent, "kind", None) is t.Kind.COUNT or _is_positive(base))
        case t.Call(name, arguments):
            return not FUNCTIONS[name].is_total and not (name in ("log", "sqrt") and _is_positive(arguments[0]))
        case t.Member(_, indices) | t.Entry(_, indices):
            allowed_types = (t.Symbol, t.Number) if allows_literal_indices else (t.Symbol,)
            return not all(isinstance(index, allowed_types) or index == t.ONE for index in indices)
        case t.BigOperator():
            return node.range.high == t.INFINITY
    return isinstance(node, t.IntervalOperator | t.Derivative | t.Correlation) or bool(getattr(node, "given", ()))


def _is_positive(term: t.Term) -> bool:
    match term:
        case t.Number(value):
            return value > 0
        case (t.Symbol() as symbol) | t.Member(t.Symbol() as symbol):
            return symbol.kind in (t.Kind.POSITIVE, t.Kind.COUNT) and not symbol.shape
        case t.Add(operands) | t.Mul(operands):
            return all(map(_is_positive, operands))
        case t.Div(numerator, denominator):
            return _is_positive(numerator) and _is_positive(denominator)
        case t.Pow(base):
            return _is_positive(base)
    return term in (t.PI, t.EULER) or (isinstance(term, t.Call) and term.name == "exp")
