"""Closed forms of the elementary functions. The caller ensures that each argument is in the function's domain."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from math import factorial, floor, prod

from flint import fmpq

from derive.evaluation.errors import (
    DIVISION_BY_ZERO,
    NEGATIVE_ARGUMENT,
    NUMBER_TOO_LARGE,
    ZERO_ARGUMENT,
    InconclusiveError,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers.forms import (
    HALF,
    ONE,
    ZERO,
    AtomFunction,
    ClosedForm,
    Exponent,
    FormAtom,
    FormVariable,
    Monomial,
    Scalar,
    build_product,
    find_denominators,
    get_terms,
    get_variables,
    is_integer,
    is_trivially_positive,
    multiply_by_monomial,
    normalize_exponent,
    raise_to_integer,
    sum_forms,
    to_rational,
)
from derive.limits import MAX_MODEL_BITS
from derive.messages import Message

_PI_ATOM = FormAtom.from_function(AtomFunction.PI, positive=True)
PI = _PI_ATOM.to_form()
_SMOOTH_FACTOR_BITS = 12  # factorisation skips larger primes
_MAX_FACTORIAL = MAX_MODEL_BITS // 14


def _apply_function(function: str, *arguments: Scalar, positive: bool = False, power: Exponent = 1) -> Scalar:
    return FormAtom.from_function(function, *arguments, positive=positive).to_form(power)


def raise_to_power(x: Scalar, exponent: Exponent) -> Scalar:
    """Return `x ** exponent`. `x` must be non-zero for a negative exponent, and positive for a non-integer one."""
    if type(exponent) is int and exponent == 1:
        return x
    if type(x) is fmpq and not x and exponent:
        if exponent < 0:
            raise UndefinedTermError(DIVISION_BY_ZERO)
        return ZERO
    if type(exponent) is int and (type(x) is fmpq or (exponent >= 0 and len(x.terms) > 1) or 0 <= exponent <= 2):
        return raise_to_integer(x, exponent)
    content, monomial, remainder = _factor_form(x, any_sign=type(exponent) is int)
    result = build_product([(atom, atom_exponent * exponent) for atom, atom_exponent in monomial])
    if type(remainder) is ClosedForm:
        result *= _apply_function(
            AtomFunction.BASE, remainder, positive=is_trivially_positive(remainder), power=exponent
        )
    elif remainder != 1:
        result = result * raise_to_integer(remainder, int(exponent))
    if type(exponent) is int:
        return result * raise_to_integer(content, exponent)
    for prime, multiplicity in _factor_rational(content):
        result = result * _apply_function(AtomFunction.BASE, prime, positive=True, power=multiplicity * exponent)
    return result


def compute_reciprocal(x: Scalar) -> Scalar:
    return raise_to_power(x, -1)


def sqrt(x: Scalar) -> Scalar:
    return raise_to_power(x, Fraction(1, 2))


def exp(x: Scalar) -> Scalar:
    result = ONE
    for monomial, c in get_terms(x).items():
        if len(monomial) == 1 and monomial[0][0].function == AtomFunction.LOG and monomial[0][1] == 1:
            result = result * raise_to_power(monomial[0][0].arguments[0], normalize_exponent(c))
        else:
            result *= _apply_function(
                AtomFunction.EXP, build_product(monomial), positive=True, power=normalize_exponent(c)
            )
    return result


def log(x: Scalar) -> Scalar:
    content, monomial, remainder = _factor_form(x, any_sign=False)
    parts = [
        _apply_function(AtomFunction.LOG, prime, positive=True) * multiplicity
        for prime, multiplicity in _factor_rational(content)
    ]
    for atom, exponent in monomial:
        atom_log = (
            atom.arguments[0]
            if atom.function == AtomFunction.EXP
            else _apply_function(AtomFunction.LOG, atom.to_form())
        )
        parts.append(atom_log * to_rational(exponent))
    return sum_forms([*parts, _apply_function(AtomFunction.LOG, remainder)] if type(remainder) is ClosedForm else parts)


def sin(x: Scalar) -> Scalar:
    pi_multiple, x = _split_pi_multiple(x)
    sign = -1 if floor(pi_multiple) % 2 else 1
    if type(x) is fmpq and not x:
        pi_multiple = min(pi_multiple % 1, 1 - pi_multiple % 1)
        squares = {0: 0, Fraction(1, 6): 1, Fraction(1, 4): 2, Fraction(1, 3): 3, Fraction(1, 2): 4}
        if pi_multiple in squares:
            return sqrt(fmpq(squares[pi_multiple], 4)) * sign
        return _apply_function(AtomFunction.SIN, PI * to_rational(pi_multiple), positive=True) * sign
    return _apply_odd_function(AtomFunction.SIN, x + PI * to_rational(pi_multiple % 1)) * sign


def cos(x: Scalar) -> Scalar:
    return sin((-x if _has_negative_leading_term(_split_pi_multiple(x)[1]) else x) + PI * HALF)


def atan(x: Scalar) -> Scalar:
    if type(x) is fmpq and abs(x) == 1:
        return PI * (x / 4)
    return _apply_odd_function("atan", x)


def erf(x: Scalar) -> Scalar:
    return _apply_odd_function(AtomFunction.ERF, x)


def gamma(x: Scalar) -> Scalar:
    if type(x) is not fmpq:
        return _apply_function(AtomFunction.GAMMA, x, positive=True)
    if x <= 0:
        raise InconclusiveError(Message("nonpositive-argument", function="the Gamma function"))
    if x > _MAX_FACTORIAL:
        raise InconclusiveError(NUMBER_TOO_LARGE)
    steps = int(x.floor())
    consume_budget(steps // 8 if is_integer(x) else steps)
    if is_integer(x):
        return fmpq(factorial(steps - 1))
    start = x - steps
    first = sqrt(PI) if start == HALF else _apply_function(AtomFunction.GAMMA, start, positive=True)
    return first * prod([start + step for step in range(steps)], start=ONE)


def polygamma(order: Scalar, x: Scalar) -> Scalar:
    return _apply_function(AtomFunction.POLYGAMMA, order, x)


_FUNCTIONS: dict[str, Callable[..., Scalar]] = {
    function.__name__: function for function in (exp, log, sin, atan, erf, gamma, polygamma)
} | {AtomFunction.BASE: lambda x: x}


def substitute_variables(x: Scalar, values: Mapping[FormVariable, Scalar]) -> Scalar:
    """Return `x` with `values` substituted for its variables. The result must be defined."""
    if get_variables(x).isdisjoint(values):
        return x
    replacements: dict[FormAtom, Scalar] = dict(values.items())
    parts = []
    for monomial, c in x.terms.items():
        fixed = tuple([factor for factor in monomial if factor[0].variables.isdisjoint(values)])
        part = ClosedForm({fixed: c}) if fixed else c
        for atom, exponent in monomial:
            if not atom.variables.isdisjoint(values):
                if atom not in replacements:
                    replacements[atom] = _FUNCTIONS[atom.function](
                        *[substitute_variables(argument, values) for argument in atom.arguments]
                    )
                part = part * raise_to_power(replacements[atom], exponent)
        parts.append(part)
    return sum_forms(parts)


def find_preimage(atom: FormAtom, exponent: Exponent, value: Scalar) -> Scalar | None:
    """Return the argument at which `atom ** exponent` equals `value` (in its range), or None if it is not injective."""
    if atom.function == AtomFunction.EXP:
        return log(value) * to_rational(1 / Fraction(exponent))
    if atom.function == AtomFunction.BASE and (type(exponent) is not int or exponent == -1):
        return raise_to_power(value, normalize_exponent(1 / Fraction(exponent)))
    return exp(value) if atom.function == AtomFunction.LOG and exponent == 1 else None


def _factor_form(x: Scalar, any_sign: bool) -> tuple[fmpq, Monomial, Scalar]:
    """Factor `x` into a positive rational, a monomial (of positive atoms, unless `any_sign`) and a remainder."""
    denominator = tuple([factor for factor in find_denominators(x) if any_sign or factor[0].positive])
    x = multiply_by_monomial(x, denominator)
    terms = get_terms(x)
    if not terms:
        raise UndefinedTermError(ZERO_ARGUMENT)
    powers = [dict(monomial) for monomial in terms]
    common: dict[FormAtom, Exponent] = {}
    for atom in sorted({atom for term_powers in powers for atom in term_powers}):
        if atom.positive or (any_sign and len(terms) == 1):
            common[atom] = min(term_powers.get(atom, 0) for term_powers in powers)
    content = abs(reduce(fmpq.gcd, terms.values()))
    remainder = sum_forms(
        build_product(
            sorted([(atom, term_powers.get(atom, 0) - common.get(atom, 0)) for atom in {*term_powers, *common}]),
            c / content,
        )
        for term_powers, c in zip(powers, terms.values(), strict=True)
    )
    if type(remainder) is fmpq and remainder < 0 and not any_sign:
        raise UndefinedTermError(NEGATIVE_ARGUMENT)
    for atom, exponent in denominator:
        common[atom] = common.get(atom, 0) - exponent
    return content, tuple(sorted([factor for factor in common.items() if factor[1]])), remainder


def _factor_rational(x: fmpq) -> list[tuple[fmpq, int]]:
    """Return the factors of `x` with multiplicities. Large ones may be composite, so fewer forms cancel."""
    prime_powers = []
    for part, sign in ((x.p, 1), (x.q, -1)):
        if part != 1:
            consume_budget(10 + part.bit_length() // 8)
            factors = part.factor_smooth(_SMOOTH_FACTOR_BITS) if part.bit_length() < 512 else [(part, 1)]
            prime_powers += [(fmpq(prime), sign * multiplicity) for prime, multiplicity in factors]
    return prime_powers


def _split_pi_multiple(x: Scalar) -> tuple[Exponent, Scalar]:
    pi_multiple = get_terms(x).get(((_PI_ATOM, 1),), ZERO)
    return normalize_exponent(pi_multiple), x - PI * pi_multiple


def _has_negative_leading_term(x: Scalar) -> bool:
    terms = get_terms(x)
    return bool(terms) and terms[min(terms)] < 0


def _apply_odd_function(function: str, x: Scalar) -> Scalar:
    if not get_terms(x):
        return ZERO
    return -_apply_function(function, -x) if _has_negative_leading_term(x) else _apply_function(function, x)
