"""Irrational numbers in closed form: rational combinations of products of atoms such as pi, sqrt(2) and log(3).

Forms whose difference cancels are equal. Other forms may also be equal, so only enclosures prove inequality.
A rational result is always a plain `fmpq`.
"""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from fractions import Fraction
from functools import lru_cache
from math import floor, prod
from typing import Any, Self, TypeAlias

from flint import arb, fmpq

from derive.evaluation.errors import (
    CLOSED_FORM_TOO_LARGE,
    EXPONENT_TOO_LARGE,
    MAX_TEXT_LENGTH,
    NUMBER_TOO_LARGE,
    InconclusiveError,
    consume_budget,
)
from derive.limits import MAX_MODEL_BITS, MAX_MODEL_TERMS

Scalar: TypeAlias = Any  # an fmpq, a ClosedForm or a Dual; +, - and * accept any combination
Exponent: TypeAlias = int | Fraction
Monomial: TypeAlias = tuple[tuple["FormAtom", Exponent], ...]

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
_EXPONENT_BITS = 10_000  # Python limits the length of an integer converted to text


class AtomFunction(StrEnum):
    """The function of a `FormAtom`. The values are part of the atom's text, which determines its sort order."""

    BASE = "base"  # the identity: wraps a prime under a root, or a sum under a root or in a denominator
    PI = "pi"
    EXP = "exp"
    LOG = "log"
    SIN = "sin"
    ERF = "erf"
    GAMMA = "gamma"
    POLYGAMMA = "polygamma"
    ZETA = "zeta"
    INTEGRAL = "integral"


_BASE = AtomFunction.BASE  # looking up an enum member is too slow for the inner loops


class FormAtom(str):
    """A function applied to exact arguments. Atoms are compared and sorted by their text."""

    function: str  # an `AtomFunction`, another method of `arb`, or the name of a variable
    arguments: tuple[Scalar, ...]
    positive: bool
    variables: frozenset[FormVariable]
    enclosures: dict[int, arb]

    @classmethod
    def from_function(cls, function: str, *arguments: Scalar, positive: bool = False) -> Self:
        argument_text = ", ".join(map(format_scalar, arguments))
        if len(argument_text) > MAX_TEXT_LENGTH:
            raise InconclusiveError(CLOSED_FORM_TOO_LARGE)
        atom = cls(f"{'' if function == _BASE else function}({argument_text})" if arguments else function)
        atom.function, atom.arguments, atom.positive, atom.enclosures = function, arguments, positive, {}
        atom.variables = frozenset().union(*map(get_variables, arguments))
        return atom

    def to_form(self, exponent: Exponent = 1) -> Scalar:
        if type(exponent) is int and exponent and self.function != _BASE:
            return ClosedForm({((self, exponent),): ONE})
        return build_product(((self, exponent),))


class FormVariable(FormAtom):
    """A variable over an open interval, whose bounds (None if infinite) may contain variables of lower rank."""

    rank: int
    low: Scalar | None
    high: Scalar | None

    @classmethod
    def from_interval(cls, name: str, rank: int, low: Scalar | None = None, high: Scalar | None = None) -> Self:
        variable = cls.from_function(name, positive=low is not None and (is_trivially_positive(low) or low == 0))
        variable.rank, variable.low, variable.high, variable.variables = rank, low, high, frozenset([variable])
        return variable


class IntegerVariable(FormVariable):
    """A variable over the integers from `first` upwards."""

    @property
    def first(self) -> int:
        assert self.low is not None
        return int(self.low.floor()) + 1


class UnknownVariable(FormVariable):
    """An unknown of an equation. Values that contain one are only candidates, so their domains are not checked."""

    guess: Scalar


class Subtractable:
    """A mixin that derives subtraction from `__add__` and `__neg__`."""

    __slots__ = ()

    def __sub__(self: Scalar, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self: Scalar, other: Scalar) -> Scalar:
        return -self + other


class ClosedForm(Subtractable):
    __slots__ = ("_variables", "terms")

    def __init__(self, terms: dict[Monomial, fmpq]) -> None:
        self.terms = terms
        self._variables: frozenset[FormVariable] | None = None

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is ClosedForm:
            return sum_forms((self, other))
        if type(other) is not fmpq and type(other) is not int:
            return NotImplemented
        if not other:
            return self
        consume_budget(1 + len(self.terms) // 2)
        terms = self.terms.copy()
        terms[()] = terms.get((), ZERO) + other
        if not terms[()]:
            del terms[()]
        return ClosedForm(terms)

    def __mul__(self, other: Scalar) -> Scalar:
        if other is ONE:
            return self
        if type(other) is fmpq or type(other) is int:
            consume_budget(len(self.terms))
            return ClosedForm({monomial: c * other for monomial, c in self.terms.items()}) if other else ZERO
        if type(other) is not ClosedForm:
            return NotImplemented
        consume_budget(2 * len(self.terms) * len(other.terms))
        result: dict[Monomial, fmpq] = {}
        for left, c in self.terms.items():
            for right, d in other.terms.items():
                _accumulate_term(result, _multiply_monomials(left, right), c * d)
        return _normalize_terms(result)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Scalar:
        consume_budget(len(self.terms))
        return ClosedForm({monomial: -c for monomial, c in self.terms.items()})


def get_terms(x: Scalar) -> dict[Monomial, fmpq]:
    return x.terms if type(x) is ClosedForm else {(): x if type(x) is fmpq else fmpq(x)} if x else {}


def get_variables(x: Scalar) -> frozenset[FormVariable]:
    if type(x) is not ClosedForm:
        return frozenset()
    if x._variables is None:
        x._variables = frozenset().union(*[atom.variables for monomial in x.terms for atom, _ in monomial])
    return x._variables


def has_unknowns(x: Scalar) -> bool:
    return type(x) is ClosedForm and any(type(variable) is UnknownVariable for variable in get_variables(x))


def sum_forms(parts: Iterable[Scalar]) -> Scalar:
    result: dict[Monomial, fmpq] = {}
    cost = 0
    for part in parts:
        terms = get_terms(part)
        cost += 1 + len(terms) // 2
        if not result:
            result.update(terms)
            continue
        for monomial, c in terms.items():
            result[monomial] = c if (old := result.get(monomial)) is None else old + c
    consume_budget(cost)
    return _normalize_terms(result)


def build_product(factors: Iterable[tuple[FormAtom, Exponent]], coefficient: fmpq = ONE) -> Scalar:
    """Return `coefficient` times the product of `factors`, whose atoms must be distinct and sorted."""
    result: dict[Monomial, fmpq] = {}
    _accumulate_term(
        result, tuple([(atom, normalize_exponent(exponent)) for atom, exponent in factors if exponent]), coefficient
    )
    return _normalize_terms(result)


def raise_to_integer(x: Scalar, exponent: int) -> Scalar:
    """Return `x ** exponent` by repeated squaring. A negative `exponent` requires a non-zero rational `x`."""
    if type(x) is fmpq:
        if (x.height_bits() - 1) * abs(exponent) > MAX_MODEL_BITS:
            raise InconclusiveError(NUMBER_TOO_LARGE)
        return x**exponent if x.height_bits() > 1 or not exponent else x ** (2 - exponent % 2)
    if exponent < 2:
        return x if exponent else ONE
    if exponent.bit_length() > 64:
        raise InconclusiveError(EXPONENT_TOO_LARGE)
    half = raise_to_integer(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


def normalize_exponent(exponent: Exponent | fmpq) -> Exponent:
    if exponent.numerator.bit_length() + exponent.denominator.bit_length() > _EXPONENT_BITS:
        raise InconclusiveError(EXPONENT_TOO_LARGE)
    if type(exponent) is int or exponent.denominator == 1:
        return int(exponent)
    return Fraction(int(exponent.numerator), int(exponent.denominator))


@lru_cache(maxsize=1024)
def to_rational(number: Exponent) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def is_integer(x: Scalar) -> bool:
    return type(x) is fmpq and x.q == 1


def is_trivially_positive(x: Scalar) -> bool:
    terms = get_terms(x)
    return bool(terms) and all(c > 0 and all(atom.positive for atom, _ in monomial) for monomial, c in terms.items())


def find_denominators(x: Scalar) -> Monomial:
    """Return the product of powers of sums that clears all sums from the denominators of `x`."""
    powers: dict[FormAtom, int] = {}
    for monomial in get_terms(x):
        for atom, exponent in monomial:
            if atom.function == _BASE and exponent < 0:
                powers[atom] = max(powers.get(atom, 0), -floor(exponent))
    return tuple(sorted(powers.items()))


def multiply_by_monomial(x: Scalar, monomial: Monomial) -> Scalar:
    """Return `x * monomial`. Unlike `*`, this lets a sum in `monomial` cancel a denominator before it is expanded."""
    return x * ClosedForm({monomial: ONE}) if monomial else x


def clear_denominators(x: Scalar) -> Scalar:
    """Return a non-zero multiple of `x` that has no sum in a denominator."""
    while denominator := find_denominators(x):
        x = multiply_by_monomial(x, denominator)
    return x


def collect_by_variables(x: Scalar, variables: frozenset[FormVariable]) -> dict[Monomial, Scalar]:
    """Map each monomial in the atoms of `x` that contain `variables` to its coefficient, which is free of them."""
    groups: dict[Monomial, dict[Monomial, fmpq]] = {}
    for monomial, c in get_terms(x).items():
        dependent: Monomial = ()
        fixed: Monomial = ()
        for factor in monomial:
            if variables.isdisjoint(factor[0].variables):
                fixed += (factor,)
            else:
                dependent += (factor,)
        groups.setdefault(dependent, {})[fixed] = c
    consume_budget(len(groups))
    return {dependent: _normalize_terms(terms) for dependent, terms in groups.items()}


def get_coefficients(x: Scalar, variable: FormVariable) -> dict[int, Scalar] | None:
    """Return the coefficient of each power of `variable`, or None if `x` is not a polynomial in it."""
    polynomial: dict[int, Scalar] = {}
    for monomial, c in collect_by_variables(x, variable.variables).items():
        (atom, degree), *others = monomial or ((variable, 0),)
        if others or atom != variable or not isinstance(degree, int) or degree < 0:
            return None
        polynomial[degree] = c
    return polynomial


def merge_square_roots(monomial: Monomial) -> Monomial:
    """Return `monomial` with sqrt(3) sqrt(7) merged into sqrt(21), for display."""
    roots = [
        (atom, e) for atom, e in monomial if atom.function == _BASE and is_integer(atom.arguments[0]) and e * 2 == 1
    ]
    if len(roots) < 2:
        return monomial
    merged = FormAtom.from_function(_BASE, prod([atom.arguments[0] for atom, _ in roots], start=ONE), positive=True)
    return ((merged, roots[0][1]), *[factor for factor in monomial if factor not in roots])


def format_scalar(x: Scalar) -> str:
    """Return `x` as plain text. Different numbers have different texts."""
    if type(x) is not ClosedForm:
        return str(x)
    parts = []
    for monomial, c in sorted(x.terms.items(), key=lambda term: term[0]):
        factors = [_format_power(atom, exponent) for atom, exponent in merge_square_roots(monomial)]
        parts += ["-" if c < 0 else "+", " ".join(factors if factors and abs(c) == 1 else [str(abs(c)), *factors])]
    return ("-" if parts[0] == "-" else "") + " ".join(parts[1:])


def _format_power(atom: FormAtom, exponent: Exponent) -> str:
    if type(exponent) is not int and exponent * 2 == 1:
        return f"sqrt{atom}" if atom.function == _BASE else f"sqrt({atom})"
    name = "e" if atom == "exp(1)" else atom
    return name if exponent == 1 else f"{name}^{exponent}" if type(exponent) is int else f"{name}^({exponent})"


def _multiply_monomials(left: Monomial, right: Monomial) -> Monomial:
    if not left or not right:
        return left or right
    if left[-1][0] < right[0][0]:
        return left + right
    if right[-1][0] < left[0][0]:
        return right + left
    powers = dict(left)
    for atom, exponent in right:
        powers[atom] = normalize_exponent(powers[atom] + exponent) if atom in powers else exponent
    return tuple(sorted([factor for factor in powers.items() if factor[1]]))


def _accumulate_term(result: dict[Monomial, fmpq], monomial: Monomial, c: fmpq) -> None:
    """Add `c * monomial` to `result`, expanding the integer part of each power of a BASE atom."""
    for atom, exponent in monomial:
        if atom.function == _BASE and (exponent >= 1 or (exponent < 0 and type(atom.arguments[0]) is fmpq)):
            integer_part = floor(exponent)
            remainder = [(factor, power - integer_part if factor is atom else power) for factor, power in monomial]
            expanded = build_product(remainder, c) * raise_to_integer(atom.arguments[0], integer_part)
            for other, d in get_terms(expanded).items():
                result[other] = result[other] + d if other in result else d
            return
    result[monomial] = c if (old := result.get(monomial)) is None else old + c


def _normalize_terms(terms: dict[Monomial, fmpq]) -> Scalar:
    if not all(terms.values()):
        terms = {monomial: c for monomial, c in terms.items() if c}
    if len(terms) > MAX_MODEL_TERMS:
        raise InconclusiveError(CLOSED_FORM_TOO_LARGE)
    if len(terms) > 1 or (terms and () not in terms):
        return ClosedForm(terms)
    return terms.get((), ZERO)
