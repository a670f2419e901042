"""Simultaneous capture-avoiding substitution, and the unfolding of definitions."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import is_event
from derive.terms.tree import Apply, BigOperator, Definition, Derivative, IntervalOperator, Member, Range, Symbol, Term

N = TypeVar("N", bound=Node)
MOMENT_TYPES = (t.Expectation, t.Variance, t.Covariance, t.Correlation, t.Probability)


def substitute(tree: N, values: Mapping[Symbol, Term]) -> N:
    """Replace the free symbols of `tree` by `values`.

    A family or a function may be replaced by another, or by a definition of one.
    """
    return _substitute_node(values, {}, tree) if values else tree


def _substitute_node(values: Mapping[Symbol, Term], cache: dict[Node, Any], node: Any) -> Any:
    if node in values:
        return values[node]
    if values.keys().isdisjoint(node.free_symbols()):
        return node
    if node not in cache:
        active = {symbol: values[symbol] for symbol in node.free_symbols() if symbol in values}
        if isinstance(node, Derivative):
            _check_derivative_variable(node, active)
        if isinstance(node, MOMENT_TYPES):
            _check_moment_capture(node, active)
        if (
            isinstance(node, Apply)
            and _find_randomized_constants(active)
            and (unfolded := unfold_definition(node)) is not None
        ):
            substitute(unfolded, active)  # for its checks: the function may take a moment of its argument
        cache[node] = (
            _substitute_under_binder(node, active)
            if node.get_bound_symbols()
            else node.map_children(partial(_substitute_node, values, cache))
        )
    return cache[node]


def make_fresh_symbol(symbol: Symbol, used: Collection[Symbol]) -> Symbol:
    """Return `symbol`, renamed if a symbol in `used` has its name."""
    names, name = {other.name for other in used}, symbol.name
    while name in names:
        name = rf"\tilde{{{name}}}"
    return replace(symbol, name=name)


def get_index_values(member: Member) -> dict[Symbol, Term]:
    """Map each declared index of the family of `member` to its value."""
    return {declared.index: value for declared, value in zip(member.family.ranges, member.indices, strict=True)}


@lru_cache(maxsize=4096)
def unfold_definition(term: Term) -> Term | None:
    """Return the instantiated body if `term` is an unprimed use of a definition, and otherwise None."""
    match term:
        case Definition(_, body, (), ()):
            return body
        case Member(Definition(_, body, (), _)):
            return substitute(body, get_index_values(term))
        case Apply(Definition(_, body, parameters, ()), arguments, 0):
            values = dict(zip(parameters, arguments, strict=True))
            _check_random_arguments(body, values)
            return substitute(body, values)
    return None


@lru_cache(maxsize=4096)
def is_random(term: Node) -> bool:
    """Whether `term` may be random. False means that it is certainly constant."""
    match term:
        case Symbol():
            return term.random or term.kind is t.Kind.EVENT or any(map(is_random, term.shape or ()))
        case t.Expectation() | t.Variance() | t.Covariance() | t.Probability():
            return not all(map(is_event, term.given))
        case t.Correlation():
            return False
        case t.Apply() if (unfolded := unfold_definition(term)) is not None:
            return is_random(unfolded)
    return any(map(is_random, term.get_children()))


def _substitute_under_binder(binder: Any, values: dict[Symbol, Term]) -> Any:
    incoming = [symbol for value in values.values() for symbol in value.free_symbols()]
    # Two symbols of one name that differ only in their sizes become one if the sizes do.
    sized = [symbol for symbol in binder.free_symbols() if (symbol.shape or symbol.ranges) and symbol is not binder]
    incoming += sized
    used = [*incoming, *binder.free_symbols(), *binder.get_bound_symbols()]
    inner = dict(values)
    for bound in binder.get_bound_symbols():
        renamed = substitute(bound, {old: new for old, new in values.items() if old != bound})  # in its sizes
        if any(symbol.name == bound.name for symbol in incoming):
            renamed = make_fresh_symbol(renamed, used)
            used.append(renamed)
        inner[bound] = renamed
        incoming.append(renamed)
    result = binder.map_children(lambda child: substitute(child, inner))

    def restore_outer_bounds(old: Range, new: Range) -> Range:
        return replace(substitute(replace(old, index=new.index), values), index=new.index)

    # The bounds of the outermost range are outside the binder: in the sum over n = 1..n, the last n is free.
    if isinstance(binder, BigOperator):
        return replace(result, range=restore_outer_bounds(binder.range, result.range))
    if isinstance(binder, IntervalOperator):
        return replace(result, low=substitute(binder.low, values), high=substitute(binder.high, values))
    if getattr(binder, "ranges", ()):
        return replace(result, ranges=(restore_outer_bounds(binder.ranges[0], result.ranges[0]), *result.ranges[1:]))
    return result


def _check_derivative_variable(derivative: Derivative, values: dict[Symbol, Term]) -> None:
    """Allow only a renaming of the variable, which `derivative` both binds and is evaluated at."""
    variable = get_varied_symbol(derivative.variable)
    target = substitute(variable, values)
    others = [substitute(symbol, values) for symbol in derivative.free_symbols() if symbol != variable]
    if not isinstance(target, Symbol) or any(target in other.free_symbols() for other in others):
        raise DeriveError(Message("substitution-in-derivative", name=variable.name))


def _check_moment_capture(moment: Term, values: dict[Symbol, Term]) -> None:
    """Reject a random value for a constant of `moment`: with F(x) = P(X <= x), F(X) is not P(X <= X).

    A moment with no random symbol, such as E[z^2], is a template and accepts one.
    """
    for symbol, value in _find_randomized_constants(values):
        if any(map(is_random, moment.free_symbols())):
            raise DeriveError(Message("random-value-in-moment", value=value, name=symbol.name, moment=moment))


def _check_random_arguments(body: Term, values: dict[Symbol, Term]) -> None:
    """Reject `values` for random parameters on whose distribution a moment in `body` depends.

    With m(X) = E[Y | X], m(1) is not E[Y | 1], nor m(2X) E[Y | 2X]. With z(X) = X - E[X], z(3) is not 3 - E[3].
    """
    replaced = {symbol: value for symbol, value in values.items() if is_random(symbol) and value is not symbol}
    for moment in (
        [part for part in body.walk() if isinstance(part, MOMENT_TYPES)] if replaced and is_random(body) else ()
    ):
        averaged = moment.free_symbols()
        given = [symbol for condition in getattr(moment, "given", ()) for symbol in condition.free_symbols()]
        has_others = any(is_random(symbol) and symbol not in values for symbol in averaged)
        for symbol, value in replaced.items():
            if symbol in averaged and (not is_random(value) or (has_others and symbol in given)):
                raise DeriveError(Message("substitution-in-moment", value=value, name=symbol.name, moment=moment))


def _find_randomized_constants(values: dict[Symbol, Term]) -> list[tuple[Symbol, Term]]:
    """Return the items of `values` that map a constant to a random term."""
    return [(symbol, value) for symbol, value in values.items() if not is_random(symbol) and is_random(value)]


def get_varied_symbol(variable: Term) -> Symbol:
    """Return the symbol that varies in a derivative with respect to `variable`."""
    part: Node = variable
    while not isinstance(part, Symbol):
        if isinstance(part, Definition) or not part.get_children():
            raise DeriveError(Message("invalid-derivative-variable"))
        part = part.get_children()[0]
    return part
