"""Conditions for substituting a term for a symbol: same kind and shape, defined, and not random for a constant."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.logic import And, ForAllValues
from derive.terms.node import Node
from derive.terms.shapes import (
    ANY_SHAPE,
    ANY_SQUARE,
    SCALAR,
    check_zero_substitution,
    find_size_constraints,
    infer_shape,
    is_scalar,
)
from derive.terms.statements import Relation, Statement, is_event, quantify_over
from derive.terms.substitution import MOMENT_TYPES, is_random, make_fresh_symbol, substitute
from derive.terms.tree import Definition, Kind, Symbol, Term

_SIGN_OF_KIND = {Kind.POSITIVE: ">", Kind.COUNT: ">", Kind.NONNEGATIVE: ">="}


class ImplicitConditions(And):
    """Side conditions. They must hold, but no line of the proof has to state them."""


def make_implicit(*conditions: Statement) -> Statement:
    return ImplicitConditions(conditions)


def build_definedness_claim(term: Term) -> Statement:
    return Relation("=", term, term)


def build_variable_conditions(values: Mapping[Symbol, Term], scope: Node) -> Statement:
    """Return the substitution conditions for quantified variables, while the other symbols of `scope` stay fixed."""
    for symbol in scope.free_symbols():
        if symbol not in values and any(part in values for part in symbol.free_symbols()):
            raise DeriveError(Message("dependent-size", name=symbol.name))
    return And(tuple(build_substitution_conditions(values, scope)))


def build_substitution_conditions(values: Mapping[Symbol, Term], scope: Node) -> list[Statement]:
    """Return the conditions for substituting `values` in `scope`. Raise if the substitution is invalid."""
    check_zero_substitution(scope, values)
    conditions: list[Statement] = []
    for symbol, value in values.items():
        declared = substitute(symbol, {other: values[other] for other in values if other != symbol})
        if declared.kind is Kind.FUNCTION:
            conditions += _build_function_conditions(symbol, value, scope)
        else:
            conditions += map(
                make_implicit,
                _build_family_conditions(declared, value)
                if declared.ranges
                else _build_symbol_conditions(declared, value),
            )
    return conditions


def _build_symbol_conditions(symbol: Symbol, value: Term) -> list[Statement]:
    if is_event(symbol) != is_event(value) or (isinstance(value, Symbol) and value.kind is Kind.FUNCTION):
        raise _build_substitution_error(symbol, value, Message("substitution-kind-mismatch"))
    if is_random(value) and not is_random(symbol):
        raise _build_substitution_error(symbol, value, Message("random-for-constant", name=symbol.name))
    if symbol.kind in (Kind.INTEGER, Kind.COUNT) and not _is_integer(value):
        raise _build_substitution_error(symbol, value, Message("substitution-not-integer"))
    expected, shape = symbol.shape or SCALAR, infer_shape(value)
    if shape is ANY_SQUARE or (shape is ANY_SHAPE and expected != SCALAR):
        raise _build_substitution_error(symbol, value, Message("substitution-unsized"))
    conditions = _build_size_equations(expected, SCALAR if shape is ANY_SHAPE else shape)
    if not _is_total(value) or find_size_constraints(value):
        conditions.append(build_definedness_claim(t.Indicator(value) if is_event(value) else value))
    if symbol.kind in _SIGN_OF_KIND and not (isinstance(value, Symbol) and value.kind is symbol.kind):
        conditions.append(Relation(_SIGN_OF_KIND[symbol.kind], value, t.ZERO))
    return conditions


def _build_family_conditions(family: Symbol, value: Term) -> list[Statement]:
    if not isinstance(value, Symbol | Definition) or len(value.ranges) != len(family.ranges):
        raise _build_substitution_error(family, value, Message("substitution-not-family"))
    used_names = [*family.free_symbols(), *value.free_symbols()]
    family_indices: dict[Symbol, Term] = {}
    value_indices: dict[Symbol, Term] = {}
    ranges: tuple[t.Range, ...] = ()
    conditions: list[Statement] = []
    for family_range, value_range in zip(family.ranges, value.ranges, strict=True):
        if family_range.excluding or value_range.excluding:
            raise _build_substitution_error(family, value, Message("substitution-range-exclusion"))
        bounds = substitute(family_range.low, family_indices), substitute(family_range.high, family_indices)
        value_bounds = substitute(value_range.low, value_indices), substitute(value_range.high, value_indices)
        conditions += [quantify_over(equal, ranges) for equal in _build_size_equations(bounds, value_bounds)]
        used_names.append(index := make_fresh_symbol(family_range.index, used_names))
        family_indices[family_range.index] = value_indices[value_range.index] = index
        ranges += (t.Range(index, *bounds),)
    member = t.Member(value, tuple(index_range.index for index_range in ranges))
    element = substitute(replace(family, ranges=()), family_indices)
    return [*conditions, *(quantify_over(condition, ranges) for condition in _build_symbol_conditions(element, member))]


def _build_function_conditions(function: Symbol, value: Term, scope: Node) -> list[Statement]:
    if isinstance(value, Symbol) and replace(value, name=function.name) == function:
        return []
    if not isinstance(value, Definition) or not value.parameters or function.ranges or function.shape:
        raise _build_substitution_error(function, value, Message("substitution-not-function"))
    scalars = [True] * len(value.parameters)
    for part in scope.walk():
        if isinstance(part, t.Derivative | t.IntervalOperator) or (isinstance(part, t.Apply) and part.primes):
            raise _build_substitution_error(function, value, Message("substitution-regularity"))
        if isinstance(part, t.Apply) and part.function == function and [*map(is_scalar, part.arguments)] != scalars:
            raise _build_substitution_error(function, value, Message("substitution-argument-mismatch"))
    if any(parameter != Symbol(parameter.name) for parameter in value.parameters):
        raise _build_substitution_error(function, value, Message("substitution-parameter-kind"))
    parameters = {parameter for part in value.walk() if isinstance(part, Definition) for parameter in part.parameters}
    if any(isinstance(part, MOMENT_TYPES) and parameters.intersection(part.free_symbols()) for part in value.walk()):
        raise _build_substitution_error(function, value, Message("substitution-argument-moment"))
    return [
        ForAllValues(value.parameters, make_implicit(condition))
        for condition in _build_symbol_conditions(Symbol(function.name), value.body)
    ]


def _build_size_equations(expected: tuple[Term, Term], actual: tuple[Term, Term]) -> list[Statement]:
    return [Relation("=", left, right) for left, right in zip(expected, actual, strict=True) if left != right]


def _is_total(term: Node) -> bool:
    """Return True only if `term` is defined wherever its shapes match."""
    match term:
        case Symbol(kind=kind):
            return kind not in (Kind.EVENT, Kind.FUNCTION)
        case t.Number() | t.Add() | t.Neg() | t.Mul() | t.Blocks() | Definition():
            return all(map(_is_total, term.get_children()))
    return False


def _is_integer(term: Node) -> bool:
    match term:
        case t.Number(value):
            return value == int(value)
        case Symbol(kind=kind) | t.Member(Symbol(kind=kind)):
            return kind in (Kind.INTEGER, Kind.COUNT)
        case t.Add() | t.Neg() | t.Mul() | t.Bracket() | Definition(parameters=(), ranges=()):
            return all(map(_is_integer, term.get_children()))
    return False


def _build_substitution_error(symbol: Symbol, value: Term, reason: Message) -> DeriveError:
    return DeriveError(Message("invalid-substitution", value=value, name=symbol.name, cause=reason))
