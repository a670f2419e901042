"""Term-by-term integrals, series and limits of forms."""

from __future__ import annotations

from collections.abc import Callable
from math import comb, factorial, perm
from typing import NamedTuple

from flint import fmpq, fmpz

from derive.evaluation.errors import (
    DIVERGENT_TERMS,
    DIVERGENT_VALUE,
    InconclusiveError,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers import elementary
from derive.evaluation.numbers.elementary import PI, compute_reciprocal, exp, raise_to_power, sqrt, substitute_variables
from derive.evaluation.numbers.enclosures import DUMMY, build_integral_atom
from derive.evaluation.numbers.forms import (
    HALF,
    ONE,
    ZERO,
    AtomFunction,
    FormAtom,
    FormVariable,
    IntegerVariable,
    Monomial,
    Scalar,
    build_product,
    collect_by_variables,
    get_coefficients,
    get_terms,
    get_variables,
    is_integer,
    normalize_exponent,
    sum_forms,
    to_rational,
)
from derive.evaluation.numbers.signs import get_sign
from derive.messages import Message

_MAX_DEGREE = 200


class _ExponentialTerm(NamedTuple):
    """x^degree * exp(linear * x + quadratic * x^2) * others."""

    degree: Scalar
    linear: Scalar
    quadratic: Scalar
    others: Monomial


_TermOperator = Callable[[_ExponentialTerm], Scalar | None]


def compute_integral(f: Scalar, x: FormVariable) -> Scalar:
    """Return the integral of `f` over the interval of `x`."""
    result, unsolved = _map_terms(f, x, lambda term: _integrate_term(term, x))
    if not get_terms(unsolved):
        return result
    if get_variables(unsolved) != {x} or get_variables(x.low) or get_variables(x.high):
        raise InconclusiveError(Message("no-closed-form", subject="an integral"))
    if x.low is not None and x.high is not None:
        return result + build_integral_atom(substitute_variables(unsolved, {x: DUMMY.to_form()}), x.low, x.high)
    start = x.low if x.low is not None else x.high if x.high is not None else ZERO
    return result + sum_forms(
        _integrate_tail(unsolved, x, start, direction)
        for direction, bound in ((-1, x.low), (1, x.high))
        if bound is None
    )


def _integrate_tail(f: Scalar, x: FormVariable, start: Scalar, direction: int) -> Scalar:
    """Return the integral of `f` over a half-line, substituting to obtain a proper integral for quadrature."""
    u = FormVariable.from_interval("u", x.rank, ZERO, ONE).to_form()
    decays_exponentially = any(
        atom.function == AtomFunction.EXP and atom.variables for monomial in f.terms for atom, _ in monomial
    )
    distance, jacobian = (
        (-elementary.log(u), raise_to_power(u, -1))
        if decays_exponentially
        else (raise_to_power(u, -1) - 1, raise_to_power(u, -2))
    )
    integrand = substitute_variables(f, {x: start + distance * direction}) * jacobian
    return build_integral_atom(
        substitute_variables(integrand, dict.fromkeys(get_variables(u), DUMMY.to_form())), ZERO, ONE
    )


def sum_series(f: Scalar, k: IntegerVariable) -> Scalar:
    """Return the sum of `f` over the values of `k`."""
    return _map_all_terms(f, k, lambda term: _sum_term(term, k, k.first), "a series")


def compute_limit(f: Scalar, x: FormVariable) -> Scalar:
    """Return the limit of `f` as the positive variable `x` tends to infinity."""
    return _map_all_terms(f, x, lambda term: _compute_term_limit(term, x), "a limit")


def _map_all_terms(f: Scalar, x: FormVariable, operator: _TermOperator, subject: str) -> Scalar:
    """Return the sum of `operator` over the terms of `f`, all of which it must support."""
    result, unsolved = _map_terms(f, x, operator)
    if get_terms(unsolved):
        raise InconclusiveError(Message("no-closed-form", subject=subject))
    return result


def _map_terms(f: Scalar, x: FormVariable, operator: _TermOperator) -> tuple[Scalar, Scalar]:
    """Return the sum of `operator` over the terms of `f` that it supports, and the sum of the other terms."""
    result, unsolved, divergent = [], [], []
    for monomial, c in collect_by_variables(f, x.variables).items():
        consume_budget(10)
        try:
            value = operator(_decompose_monomial(monomial, x))
        except UndefinedTermError:
            divergent.append(c)
            continue
        if value is None:
            unsolved.append(c * build_product(monomial))
        else:
            result.append(c * value)
    if len(divergent) == 1 and not unsolved and get_sign(divergent[0]):
        raise UndefinedTermError(DIVERGENT_VALUE)
    if divergent:
        raise InconclusiveError(DIVERGENT_TERMS)
    return sum_forms(result), sum_forms(unsolved)


def _decompose_monomial(monomial: Monomial, x: FormVariable) -> _ExponentialTerm:
    degree, exponent, others = ZERO, ZERO, []
    for atom, multiplicity in monomial:
        if atom == x:
            degree += to_rational(multiplicity)
        elif atom.function == AtomFunction.EXP and max(get_coefficients(atom.arguments[0], x) or [3]) <= 2:
            exponent += atom.arguments[0] * to_rational(multiplicity)
        else:
            others.append((atom, multiplicity))
    polynomial = get_coefficients(exponent, x) or {}
    return _ExponentialTerm(degree, polynomial.get(1, ZERO), polynomial.get(2, ZERO), tuple(others))


def _to_natural(degree: Scalar) -> int | None:
    return int(degree) if is_integer(degree) and 0 <= degree <= _MAX_DEGREE else None


def _integrate_term(term: _ExponentialTerm, x: FormVariable) -> Scalar | None:
    s, b, a, others = term
    n, is_half_line = _to_natural(s), x.low == 0 and x.high is None
    if others:
        if not get_sign(a) and not get_sign(b):
            if is_half_line and all(atom.function in (AtomFunction.EXP, AtomFunction.LOG) for atom, _ in others):
                return _integrate_log_scale(s, others, x)
            return _integrate_with_atom(s, others, x)
        (atom, multiplicity), *remaining = others
        if remaining or multiplicity != 1:
            return None
        if atom.function == AtomFunction.ERF and n is not None and get_sign(a) < 0 and x.low is None and x.high is None:
            return _integrate_gaussian_erf(n, -a, b, atom.arguments[0], x)
        if is_half_line and atom == f"log({x})" and not get_sign(a) and get_sign(b) < 0 and s > -1:  # Gamma'(s + 1)
            return _integrate_term(term._replace(others=()), x) * (
                elementary.polygamma(ZERO, s + 1) - elementary.log(-b)
            )
        return None
    if get_sign(a):
        if get_sign(a) > 0 and (x.low is None or x.high is None):
            raise UndefinedTermError
        return _integrate_gaussian(n, -a, b, x) if n is not None and get_sign(a) < 0 else None
    if not get_sign(b):
        return _integrate_power(s, 0, x.low, x.high)
    if (x.high if get_sign(b) > 0 else x.low) is None:
        raise UndefinedTermError
    if n is None and is_half_line:
        if s <= -1:
            raise UndefinedTermError
        return elementary.gamma(s + 1) * raise_to_power(-b, normalize_exponent(-s - 1))
    if n is None:
        return None

    def evaluate_antiderivative(bound: Scalar | None) -> Scalar:
        if bound is None:
            return ZERO
        return exp(b * bound) * sum_forms(
            raise_to_power(bound, n - j) * raise_to_power(-b, -j - 1) * -perm(n, j) for j in range(n + 1)
        )

    return evaluate_antiderivative(x.high) - evaluate_antiderivative(x.low)


def _integrate_log_scale(s: fmpq, others: Monomial, x: FormVariable) -> Scalar | None:
    """Integrate x^s times `others` over x > 0, where `others` is exp(c x^p) or a Gaussian function of log x."""
    exponent = collect_by_variables(
        sum_forms(atom.arguments[0] * to_rational(multiplicity) for atom, multiplicity in others), x.variables
    )
    if all(atom.function == AtomFunction.EXP for atom, _ in others) and len(exponent) == 1:
        [(monomial, c)] = exponent.items()
        if [atom for atom, _ in monomial] == [x] and get_sign(c) < 0:
            p = to_rational(monomial[0][1])
            if (shape := (s + 1) / p) <= 0:
                raise UndefinedTermError
            return elementary.gamma(shape) * raise_to_power(-c, normalize_exponent(-shape)) * (1 / abs(p))
    u = FormVariable.from_interval(f"log {x}", x.rank)
    f = substitute_variables(build_product(others), {x: exp(u.to_form())}) * exp(u.to_form() * (s + 1))
    result, unsolved = _map_terms(f, u, lambda term: _integrate_term(term, u))
    return None if get_terms(unsolved) else result


def _integrate_with_atom(s: Scalar, others: Monomial, x: FormVariable) -> Scalar | None:
    """Integrate x^s times `others`, a power of log x or of a linear function of x."""
    (atom, multiplicity), *remaining = others
    polynomial = get_coefficients(atom.arguments[0], x) or {}
    if remaining or max(polynomial, default=0) != 1:
        return None
    scale, offset = polynomial[1], polynomial.get(0, ZERO)
    if (
        atom.function == AtomFunction.LOG
        and scale == 1
        and offset == 0
        and isinstance(multiplicity, int)
        and multiplicity > 0
    ):
        return _integrate_power(s, multiplicity, x.low, x.high)
    if atom.function != AtomFunction.BASE or not get_sign(scale):
        return None
    bounds = [None if bound is None else scale * bound + offset for bound in (x.low, x.high)][:: get_sign(scale)]
    t = to_rational(multiplicity)
    if x.low == 0 and x.high is None and get_sign(scale) > 0 and get_sign(offset) > 0:  # a Beta integral
        if s <= -1 or s + t >= -1:
            raise UndefinedTermError
        beta = elementary.gamma(s + 1) * elementary.gamma(-s - t - 1) * compute_reciprocal(elementary.gamma(-t))
        return (
            beta
            * raise_to_power(offset, normalize_exponent(s + t + 1))
            * raise_to_power(scale, normalize_exponent(-s - 1))
        )
    if (n := _to_natural(s)) is not None:
        try:
            parts = [
                raise_to_power(-offset, n - j) * _integrate_power(t + j, 0, *bounds) * comb(n, j) for j in range(n + 1)
            ]
        except UndefinedTermError:
            if n:
                raise InconclusiveError(DIVERGENT_TERMS) from None
            raise
        return sum_forms(parts) * raise_to_power(scale, -n - 1) * get_sign(scale)
    if x.low == 0 and bounds[0] == 0 and s > -1 and multiplicity > -1:  # Euler's Beta integral
        beta = elementary.gamma(s + 1) * elementary.gamma(t + 1) * compute_reciprocal(elementary.gamma(s + t + 2))
        return beta * raise_to_power(x.high, normalize_exponent(s + 1)) * raise_to_power(offset, multiplicity)
    return None


def _integrate_power(s: fmpq, logs: int, low: Scalar | None, high: Scalar | None) -> Scalar:
    """Return the integral of x^s (log x)^logs from `low` to `high`. The integrand must be defined between them."""

    def evaluate_antiderivative(bound: Scalar | None) -> Scalar:
        if bound is None or ((logs or _to_natural(s) is None) and not get_sign(bound)):
            if s == -1 or (s > -1) == (bound is None):
                raise UndefinedTermError
            return ZERO
        log = elementary.log(bound * get_sign(bound)) if logs or s == -1 else ONE
        if s == -1:
            return raise_to_power(log, logs + 1) * fmpq(1, logs + 1)
        parts = [raise_to_power(log, logs - j) * (perm(logs, j) / (-s - 1) ** (j + 1)) for j in range(logs + 1)]
        return -raise_to_power(bound, normalize_exponent(s + 1)) * sum_forms(parts)

    return evaluate_antiderivative(high) - evaluate_antiderivative(low)


def _integrate_gaussian(n: int, a: Scalar, b: Scalar, x: FormVariable) -> Scalar:
    """Integrate x^n exp(-a x^2 + b x) with a > 0, by parts."""
    variance = compute_reciprocal(a) * HALF
    mean, root = b * variance, sqrt(a)
    bounds = (x.low, -1), (x.high, 1)
    mass = sum_forms(
        ONE if bound is None else elementary.erf(root * (bound - mean)) * direction for bound, direction in bounds
    )
    previous, current = ZERO, mass * exp(b * mean * HALF) * sqrt(PI) * compute_reciprocal(root) * HALF
    for j in range(n):
        boundary_term = sum_forms(
            raise_to_power(bound, j) * exp((b - a * bound) * bound) * direction
            for bound, direction in bounds
            if bound is not None
        )
        previous, current = current, mean * current + variance * (previous * j - boundary_term)
    return current


def _integrate_gaussian_erf(n: int, a: Scalar, b: Scalar, argument: Scalar, x: FormVariable) -> Scalar | None:
    """Integrate x^n exp(-a x^2 + b x) erf(c x + d) with a > 0 over the real line, by parts."""
    polynomial = get_coefficients(argument, x) or {}
    if max(polynomial, default=0) != 1:
        return None
    c, d, variance = polynomial[1], polynomial.get(0, ZERO), compute_reciprocal(a) * HALF
    mean, scale = b * variance, c * exp(-d * d) * compute_reciprocal(sqrt(PI)) * 2
    previous, current = (
        ZERO,
        _integrate_gaussian(0, a, b, x) * elementary.erf((c * mean + d) * sqrt(a * compute_reciprocal(a + c * c))),
    )
    for j in range(n):
        erf_term = scale * _integrate_gaussian(j, a + c * c, b - c * d * 2, x)
        previous, current = current, mean * current + variance * (previous * j + erf_term)
    return current


def _sum_term(term: _ExponentialTerm, k: FormVariable, first: int) -> Scalar | None:
    s, b, a, others = term
    [[(alternating, _)]] = elementary.cos(PI * k.to_form()).terms  # (-1)^k
    alternates = dict(others).get(alternating, 0) % 2
    others = tuple([factor for factor in others if factor[0] != alternating])
    n, ratio = _to_natural(s), -exp(b) if alternates else exp(b)
    if get_sign(a) or len(others) > 1:
        return None
    if not others:
        if get_sign(b) > 0 or (not get_sign(b) and s >= (0 if alternates else -1)):
            raise UndefinedTermError
        if not get_sign(b):
            return (
                FormAtom.from_function(AtomFunction.ZETA, -s, fmpq(first), positive=True).to_form()
                if first > 0 and not alternates
                else None
            )
        if s == -1 and first > 0:
            return -elementary.log(1 - ratio) - sum_forms(
                raise_to_power(ratio, j) * fmpq(1, j) for j in range(1, first)
            )
        if n is None:
            return None
        geometric_sum = compute_reciprocal(1 - ratio)
        return _sum_shifted_power(
            n, first, lambda j: raise_to_power(ratio, first + j) * raise_to_power(geometric_sum, j + 1) * factorial(j)
        )
    [(atom, multiplicity)] = others
    polynomial = get_coefficients(atom.arguments[0], k) or {}
    offset = polynomial.pop(0, ZERO)
    if (
        atom.function != AtomFunction.GAMMA
        or multiplicity != -1
        or polynomial != {1: ONE}
        or not is_integer(offset)
        or n is None
    ):
        return None
    start = 1 - int(offset)  # the term is k^n ratio^k / (k - start)!
    head = sum_forms(
        raise_to_power(ratio, j) * (fmpq(j**n) / elementary.gamma(offset + j)) for j in range(start, first)
    )
    return _sum_shifted_power(n, start, lambda j: raise_to_power(ratio, start + j) * exp(ratio)) - head


def _sum_shifted_power(n: int, start: int, sum_falling_factorial: Callable[[int], Scalar]) -> Scalar:
    """Return a sum over m >= 0 with the factor (start + m)^n, from the sums with the falling factorials of m."""
    consume_budget(n * n)
    differences = [fmpz(start + m) ** n for m in range(n + 1)]
    parts = []
    for j in range(n + 1):
        parts.append(sum_falling_factorial(j) * fmpq(differences[0], factorial(j)))
        differences = [current - previous for previous, current in zip(differences, differences[1:], strict=False)]
    return sum_forms(parts)


def _compute_term_limit(term: _ExponentialTerm, x: FormVariable) -> Scalar | None:
    if (asymptote := _find_asymptote(term, x)) is None:
        return None
    order = _get_growth_sign(asymptote[0])
    if order > 0 and not term.others:
        raise UndefinedTermError
    return ZERO if order < 0 else None if order else asymptote[1]


def _get_growth_sign(term: _ExponentialTerm) -> int:
    """Return 1, 0 or -1 if `term`, ignoring `others`, grows, is constant or decays."""
    return get_sign(term.quadratic) or get_sign(term.linear) or get_sign(term.degree)


def _multiply_terms(term: _ExponentialTerm, other: _ExponentialTerm, exponent: fmpq) -> _ExponentialTerm:
    return _ExponentialTerm(*[left + right * exponent for left, right in zip(term[:3], other[:3], strict=True)], ())  # type: ignore[call-arg]


def _find_asymptote(term: _ExponentialTerm, x: FormVariable) -> tuple[_ExponentialTerm, Scalar] | None:
    """Return a term without `others`, and the limit of the ratio of `term` to it."""
    factor = ONE
    for atom, multiplicity in term.others:
        if atom.function == AtomFunction.BASE:
            if (leading := _find_dominant_term(atom.arguments[0], x)) is None:
                return None
            term, value = _multiply_terms(term, leading[0], to_rational(multiplicity)), leading[1]
        elif atom.function in (AtomFunction.EXP, AtomFunction.LOG):
            try:
                inner = compute_limit(atom.arguments[0], x)
            except UndefinedTermError:
                return None
            if atom.function == AtomFunction.LOG and (not get_sign(inner) or multiplicity < 0):
                return None
            value = exp(inner) if atom.function == AtomFunction.EXP else elementary.log(inner)
        else:
            return None
        factor = factor * raise_to_power(value, multiplicity)
    return term, factor


def _find_dominant_term(f: Scalar, x: FormVariable) -> tuple[_ExponentialTerm, Scalar] | None:
    """Return the asymptote of `f` if one of its terms dominates the others, otherwise None."""
    asymptotes = []
    for monomial, c in collect_by_variables(f, x.variables).items():
        if (asymptote := _find_asymptote(_decompose_monomial(monomial, x), x)) is None:
            return None
        asymptotes.append((asymptote[0], asymptote[1] * c))
    for candidate in asymptotes:
        if all(
            other is candidate or _get_growth_sign(_multiply_terms(candidate[0], other[0], -ONE)) > 0
            for other in asymptotes
        ):
            return candidate if get_sign(candidate[1]) else None
    return None
