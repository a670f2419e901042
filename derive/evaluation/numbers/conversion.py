"""Conversion of exact values to terms."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction

from flint import fmpq

from derive.evaluation.errors import NONCONSTANT_VALUE, InconclusiveError
from derive.evaluation.numbers.enclosures import DUMMY
from derive.evaluation.numbers.forms import (
    AtomFunction,
    Exponent,
    FormAtom,
    FormVariable,
    Monomial,
    get_terms,
    merge_square_roots,
    to_rational,
)
from derive.evaluation.numbers.matrices import ExactMatrix, Value, get_rows
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS

VariableNamer = Callable[[FormVariable], t.Term]
_DUMMY = t.Symbol("t")


def reject_variable(variable: FormVariable) -> t.Term:
    raise InconclusiveError(NONCONSTANT_VALUE)


def value_to_term(value: Value, get_name: VariableNamer = reject_variable) -> t.Term:
    """Return `value` as a term in lowest terms. `get_name` supplies the term for each variable."""
    if type(value) is ExactMatrix:
        return t.Blocks(tuple([tuple([value_to_term(x, get_name) for x in row]) for row in get_rows(value)]))
    terms = get_terms(value)
    parts = [_product_to_term(terms[monomial], merge_square_roots(monomial), get_name) for monomial in sorted(terms)]
    return t.Add(tuple(parts)) if len(parts) > 1 else parts[0] if parts else t.ZERO


def _product_to_term(c: fmpq, monomial: Monomial, get_name: VariableNamer) -> t.Term:
    if c < 0:
        return t.Neg(_product_to_term(-c, monomial, get_name))
    number = t.Number(int(c.p)) if c.q == 1 else t.Div(t.Number(int(c.p)), t.Number(int(c.q)))
    factors = [
        *[number] * (c != 1 or not monomial),
        *[_power_to_term(atom, exponent, get_name) for atom, exponent in monomial],
    ]
    return t.Mul(tuple(factors)) if len(factors) > 1 else factors[0]


def _power_to_term(atom: FormAtom, exponent: Exponent, get_name: VariableNamer) -> t.Term:
    if atom.function == AtomFunction.EXP:
        return t.Call("exp", (value_to_term(atom.arguments[0] * to_rational(exponent), get_name),))
    base = _atom_to_term(atom, get_name)
    if exponent == Fraction(1, 2):
        return t.Call("sqrt", (base,))
    return base if exponent == 1 else t.Pow(base, value_to_term(to_rational(exponent)))


def _atom_to_term(atom: FormAtom, get_name: VariableNamer) -> t.Term:
    if isinstance(atom, FormVariable):
        return _DUMMY if atom is DUMMY else get_name(atom)
    arguments = tuple([value_to_term(argument, get_name) for argument in atom.arguments])
    if atom.function == AtomFunction.INTEGRAL:
        return t.Integral(arguments[0], _DUMMY, *arguments[1:])
    if names := [name for name, function in FUNCTIONS.items() if function.arb_name == atom.function]:
        return t.Call(names[0], arguments)
    if atom.function in (AtomFunction.PI, AtomFunction.BASE):
        return arguments[0] if arguments else t.PI
    raise InconclusiveError(Message("inexpressible-value", name=atom.function))
