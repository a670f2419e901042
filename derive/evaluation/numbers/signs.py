"""Signs of forms. A form with variables has a sign only if the sign is constant on their intervals."""

from __future__ import annotations

from fractions import Fraction
from math import prod

from flint import arb, ctx, fmpq, fmpq_poly

from derive.evaluation.errors import UNDECIDED_SIGN, InconclusiveError
from derive.evaluation.numbers import elementary
from derive.evaluation.numbers.enclosures import compute_enclosure, get_constant_sign
from derive.evaluation.numbers.forms import (
    HALF,
    ONE,
    ZERO,
    AtomFunction,
    Exponent,
    FormAtom,
    FormVariable,
    IntegerVariable,
    Scalar,
    UnknownVariable,
    collect_by_variables,
    find_denominators,
    get_coefficients,
    get_variables,
    is_trivially_positive,
    multiply_by_monomial,
    normalize_exponent,
)
from derive.messages import Message
from derive.precision import PRECISION_LOCK

_SUBINTERVAL_BITS = 53
_SUBINTERVAL_COUNT = 16  # the number of subintervals on which a function is enclosed
_MAX_DEGREE = 40


class RegionSplitError(InconclusiveError):
    """The sign may change at `variable` = `point`. `enumerate_regions` catches this and splits the region there."""

    def __init__(self, variable: FormVariable, point: Scalar) -> None:
        super().__init__()
        self.variable, self.point = variable, point


def list_interval_variables(x: Scalar) -> list[FormVariable]:
    """Return the variables of `x` that range over intervals, outermost first."""
    if not get_variables(x):
        return []
    return sorted(
        [variable for variable in get_variables(x) if type(variable) is not UnknownVariable],
        key=lambda variable: variable.rank,
    )


def get_sign(x: Scalar) -> int:
    if type(x) is fmpq:
        return 0 if not x else 1 if x > ZERO else -1
    if is_trivially_positive(x):
        return 1
    variables = list_interval_variables(x)
    if not variables:
        return get_constant_sign(x)
    if len(x.terms) == 1:
        [(monomial, c)] = x.terms.items()
        return get_sign(c) * prod(_get_power_sign(atom, exponent) for atom, exponent in monomial)
    if is_trivially_positive(-x):
        return -1
    if denominator := find_denominators(x):
        return get_sign(multiply_by_monomial(x, denominator)) * prod(
            _get_power_sign(atom, exponent) for atom, exponent in denominator
        )
    return _get_sum_sign(x, variables[-1])


def get_interior_point(variable: FormVariable) -> Scalar:
    """Return a point in the interval of `variable`."""
    if isinstance(variable, IntegerVariable):
        return fmpq(variable.first)
    low, high = variable.low, variable.high
    if low is not None and high is not None:
        return (low * 4 + high * 3) * fmpq(1, 7)
    return low + fmpq(5, 7) if low is not None else high - fmpq(5, 7) if high is not None else fmpq(5, 7)


def is_zero(x: Scalar) -> bool:
    """Return whether `x` is identically 0. Forms are continuous, so a non-zero point implies a non-null set of them."""
    if type(x) is fmpq:
        return not x
    sample = x
    while variables := list_interval_variables(sample):
        sample = elementary.substitute_variables(sample, {variables[-1]: get_interior_point(variables[-1])})
    return not get_sign(sample) and (sample is x or not get_sign(x))


def find_real_roots(polynomial: dict[int, Scalar]) -> list[Scalar]:
    """Return all real roots of `polynomial`, whose leading coefficient must be non-zero."""
    degree = max(polynomial)
    a, b, c = [polynomial.get(power, ZERO) for power in (2, 1, 0)]
    if degree < 2:
        return [-c * elementary.compute_reciprocal(b)] if degree else []
    if lowest := min(polynomial):
        return [ZERO, *find_real_roots({power - lowest: coefficient for power, coefficient in polynomial.items()})]
    if len(polynomial) == 2:
        target = -c * elementary.compute_reciprocal(polynomial[degree])
        root = elementary.raise_to_power(target * get_sign(target), normalize_exponent(fmpq(1, degree)))
        return [root * get_sign(target)] if degree % 2 else [root, -root] if get_sign(target) >= 0 else []
    if not any(power % 2 for power in polynomial) and degree > 2:
        squares = find_real_roots({power // 2: coefficient for power, coefficient in polynomial.items()})
        return [root for square in squares for root in find_real_roots({2: ONE, 0: -square})]
    if degree == 2:
        middle = -b * HALF * elementary.compute_reciprocal(a)
        square = middle * middle - c * elementary.compute_reciprocal(a)
        if get_sign(square) <= 0:
            return [] if get_sign(square) else [middle]
        return [middle + elementary.sqrt(square), middle - elementary.sqrt(square)]
    if degree <= _MAX_DEGREE and all(type(coefficient) is fmpq for coefficient in polynomial.values()):
        _, factors = fmpq_poly([polynomial.get(power, ZERO) for power in range(degree + 1)]).factor()
        if all(factor.degree() < degree for factor, _ in factors):
            parts = [{power: c for power, c in enumerate(factor.coeffs()) if c} for factor, _ in factors]
            return [root for part in parts for root in find_real_roots(part)]
    raise InconclusiveError(Message("no-closed-form", subject="the roots of a polynomial"))


def _get_power_sign(atom: FormAtom, exponent: Exponent) -> int:
    if atom.positive:
        return 1
    if all(type(variable) is UnknownVariable for variable in atom.variables):
        atom_sign = get_constant_sign(atom.arguments[0] if atom.function == AtomFunction.BASE else atom.to_form())
    elif isinstance(atom, FormVariable):
        atom_sign = _get_sign_between_roots(atom.to_form(), atom, [ZERO])
    elif atom.function in (AtomFunction.BASE, AtomFunction.ERF, AtomFunction.LOG):
        atom_sign = get_sign(atom.arguments[0] - (ONE if atom.function == AtomFunction.LOG else ZERO))
    else:
        atom_sign = _get_sign_by_enclosure(atom.to_form())
    return atom_sign if exponent % 2 else abs(atom_sign)


def _get_sum_sign(x: Scalar, variable: FormVariable) -> int:
    if (polynomial := get_coefficients(x, variable)) is not None:
        if not get_sign(polynomial[max(polynomial)]):
            raise InconclusiveError(UNDECIDED_SIGN)
        return _get_sign_between_roots(x, variable, find_real_roots(polynomial))
    parts = collect_by_variables(x, variable.variables)
    constant = parts.pop((), ZERO)
    if len(parts) == 1:
        [(monomial, c)] = parts.items()
        term_sign = prod(_get_power_sign(atom, exponent) for atom, exponent in monomial) * get_sign(c)
        if term_sign * get_sign(constant) >= 0:
            return term_sign or get_sign(constant)
        atom, exponent = monomial[0]
        level = -constant * elementary.compute_reciprocal(c)
        if len(monomial) == 1 and isinstance(atom, FormVariable) and atom.positive:
            return _get_sign_between_roots(
                x, variable, [elementary.raise_to_power(level, normalize_exponent(1 / Fraction(exponent)))]
            )
        if len(monomial) == 1 and (point := elementary.find_preimage(atom, exponent, level)) is not None:
            return get_sign(atom.arguments[0] - point) * get_sign(c) * (1 if exponent > 0 else -1)
    return _get_sign_by_enclosure(x)


def _get_sign_between_roots(x: Scalar, variable: FormVariable, points: list[Scalar]) -> int:
    for point in points:
        above = variable.low is None or get_sign(point - variable.low) > 0
        if above and (variable.high is None or get_sign(variable.high - point) > 0):
            raise RegionSplitError(variable, point)
    return get_sign(elementary.substitute_variables(x, {variable: get_interior_point(variable)}))


def _get_sign_by_enclosure(x: Scalar) -> int:
    variable, *others = list_interval_variables(x)
    if not others and variable.low is not None and variable.high is not None:
        with PRECISION_LOCK, ctx.workprec(_SUBINTERVAL_BITS):
            low, high = compute_enclosure(variable.low), compute_enclosure(variable.high)
            cuts = [low + (high - low) * arb(fmpq(k, _SUBINTERVAL_COUNT)) for k in range(_SUBINTERVAL_COUNT + 1)]
            balls = [compute_enclosure(x, {variable: cuts[k].union(cuts[k + 1])}) for k in range(_SUBINTERVAL_COUNT)]
        if all(ball > 0 for ball in balls) or all(ball < 0 for ball in balls):
            return 1 if balls[0] > 0 else -1
    raise InconclusiveError(UNDECIDED_SIGN)
