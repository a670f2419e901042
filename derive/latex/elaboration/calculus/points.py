"""Evaluation of a term at a point. Derivatives are taken before the point is substituted."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from derive.errors import DeriveError
from derive.latex.elaboration.values import classify_shape
from derive.latex.errors import AmbiguousNotationError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import check_zero_substitution
from derive.terms.substitution import substitute


def substitute_point(term: t.Term, point: Mapping[t.Symbol, t.Term], position: int) -> t.Term:
    substitution = {variable: value for variable, value in point.items() if value != variable}
    for variable in substitution:
        term = _to_prime_notation(term, variable) if classify_shape(variable) in ("scalar", "column") else term
    check_zero_substitution(term, substitution)
    try:
        result = substitute(term, substitution)
    except DeriveError:
        raise AmbiguousNotationError(Message("unsupported-derivative-at-point"), position) from None
    # The variables stay bound, for the dependency analysis.
    if substitution and _may_have_dependencies(term, substitution):
        result = t.Apply(t.Definition("", term, tuple(substitution)), tuple(substitution.values()))
    return _name_anonymous_functions(result)


def _may_have_dependencies(term: t.Term, variables: Collection[t.Symbol]) -> bool:
    """Return False if `term` has only `variables` free, or is a function applied to them, which binds them itself."""
    if isinstance(term, t.Apply) and set(term.arguments) == set(variables):
        return not set(variables).isdisjoint(term.function.free_symbols())
    return not set(term.free_symbols()) <= set(variables)


def _to_prime_notation(term: Any, variable: t.Symbol) -> Any:
    """Rewrite each derivative with respect to `variable` as f'(variable), which permits any substitution."""
    if isinstance(term, t.Symbol) or variable not in term.free_symbols():
        return term
    order, original = 0, term
    while isinstance(term, t.Derivative) and term.variable == variable:
        term, order = term.body, order + 1
    if order and variable.shape and (order > 2 or classify_shape(term) != "scalar"):
        return original
    term = term.map_children(lambda child: _to_prime_notation(child, variable))
    if not order:
        return term
    if isinstance(term, t.Apply) and term.arguments == (variable,) and variable not in term.function.free_symbols():
        if isinstance(term.function, t.Definition) or not variable.shape:
            return t.Apply(term.function, term.arguments, term.primes + order)
    return t.Apply(t.Definition("", term, (variable,)), (variable,), order)


def _name_anonymous_functions(term: t.Term) -> t.Term:
    """Name each anonymous function in `term` after its body. Call this after the substitution."""
    if not any(isinstance(part, t.Definition) and not part.name for part in term.walk()):
        return term
    term = term.map_children(_name_anonymous_functions)
    if isinstance(term, t.Definition) and not term.name:
        return replace(term, name=rf"({', '.join(map(str, term.parameters))} \mapsto {term.body})")
    return term
