"""Rigorous enclosures of forms by ball arithmetic, and the signs that they prove."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from flint import acb, arb, ctx, fmpq

from derive.evaluation.errors import (
    QUADRATURE_FAILED,
    UNDECIDED_EQUALITY,
    InconclusiveError,
    consume_budget,
    use_separate_budget,
)
from derive.evaluation.numbers.forms import (
    AtomFunction,
    Exponent,
    FormAtom,
    FormVariable,
    Scalar,
    UnknownVariable,
    clear_denominators,
    get_terms,
    to_rational,
)
from derive.limits import MODEL_BUDGET
from derive.precision import PRECISION_LOCK

_PRECISIONS = (96, 768)
_MEROMORPHIC_FUNCTIONS = (AtomFunction.EXP, AtomFunction.SIN, AtomFunction.ERF, AtomFunction.GAMMA)
_QUADRATURE_BITS = 32
_QUADRATURE_POINTS = 600
DUMMY = FormVariable.from_interval("t", 0)  # the integration variable of an INTEGRAL atom


def get_constant_sign(x: Scalar) -> int:
    """Return the sign of the variable-free form `x`."""
    for precision in _PRECISIONS:
        with PRECISION_LOCK, ctx.workprec(precision):
            ball = compute_enclosure(x)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
        if not get_terms(clear_denominators(x)):
            return 0
    raise InconclusiveError(UNDECIDED_EQUALITY)


def is_real(x: Scalar) -> bool:
    """Return whether the variable-free form `x` is provably defined. Substitution can produce a root of -pi."""
    with PRECISION_LOCK, ctx.workprec(_PRECISIONS[0]):
        return type(x) is fmpq or bool(compute_enclosure(x).is_finite())


def format_decimal(x: Scalar, digits: int) -> str:
    """Return `x` to `digits` significant digits, of which the last may be off by one."""
    with PRECISION_LOCK, ctx.workprec(_PRECISIONS[-1] + 4 * digits):
        return str(compute_enclosure(x).str(digits, radius=False))


def compute_enclosure(x: Scalar, variable_balls: Mapping[FormVariable, Any] | None = None) -> Any:
    """Return a ball that contains `x`, at the current precision. It is not finite where `x` is not analytic.

    `variable_balls` maps each variable to a real ball or, for quadrature, a complex one.
    """
    result = arb(0)
    for monomial, c in get_terms(x).items():
        consume_budget(1 + len(monomial))
        part = arb(c)
        for atom, exponent in monomial:
            part = part * _enclose_power(_enclose_atom(atom, variable_balls), exponent)
        result = result + part
    return result


def _enclose_atom(atom: FormAtom, variable_balls: Mapping[FormVariable, Any] | None) -> Any:
    if isinstance(atom, UnknownVariable):
        return compute_enclosure(atom.guess)
    if isinstance(atom, FormVariable):
        return (variable_balls or {}).get(atom, arb.nan())
    if atom.variables:
        return _enclose_function(atom, variable_balls)
    if ctx.prec not in atom.enclosures:
        with use_separate_budget(MODEL_BUDGET):  # the atoms of a cached model are shared between calls
            atom.enclosures[ctx.prec] = _enclose_function(atom, None)
    return atom.enclosures[ctx.prec]


def _enclose_function(atom: FormAtom, variable_balls: Mapping[FormVariable, Any] | None) -> Any:
    if atom.function == AtomFunction.PI:
        return arb.pi()
    if atom.function == AtomFunction.INTEGRAL:
        return _integrate_numerically(*atom.arguments)
    *order, x = [compute_enclosure(argument, variable_balls) for argument in atom.arguments]
    match atom.function:
        case AtomFunction.BASE:
            return x
        case AtomFunction.LOG if isinstance(x, acb):
            return x.log(analytic=True)
        case AtomFunction.POLYGAMMA:
            value = acb(x).polygamma(acb(order[0]))
            return value if isinstance(x, acb) else value.real
        case AtomFunction.ZETA:
            return order[0].zeta(x)
        case _ if isinstance(x, acb) and atom.function not in _MEROMORPHIC_FUNCTIONS:
            return acb("nan")  # quadrature must not cross a branch cut
    return getattr(x, atom.function)()


def _enclose_power(ball: Any, exponent: Exponent) -> Any:
    if exponent == 1:
        return ball
    if not isinstance(exponent, int):
        rational_exponent = to_rational(exponent)
        return (
            ball.pow(acb(rational_exponent), analytic=True) if isinstance(ball, acb) else ball ** arb(rational_exponent)
        )
    if isinstance(ball, arb) and ball.contains(0):
        return (acb(ball) ** exponent).real  # Arb returns NaN for a power of a real ball that contains 0
    return ball**exponent


def _integrate_numerically(integrand: Scalar, low: Scalar, high: Scalar) -> Any:
    errors: list[BaseException] = []

    def evaluate_integrand(z: Any, analytic: bool = True) -> Any:
        try:
            return acb(0 if errors else compute_enclosure(integrand, {DUMMY: z}))
        except BaseException as error:  # exceptions must not propagate through FLINT
            errors.append(error)
            return acb(0)

    with PRECISION_LOCK, ctx.workprec(_PRECISIONS[0]):
        a, b, tolerance = acb(compute_enclosure(low)), acb(compute_enclosure(high)), arb(fmpq(1, 2**_QUADRATURE_BITS))
        value = arb.nan()
        if evaluate_integrand(a).is_finite() and evaluate_integrand(b).is_finite():
            value = acb.integral(
                evaluate_integrand, a, b, rel_tol=tolerance, abs_tol=tolerance, eval_limit=_QUADRATURE_POINTS
            ).real
    if errors:
        raise errors[0]
    return value


def build_integral_atom(integrand: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """Return the integral of `integrand` in DUMMY between finite bounds, or raise unless quadrature encloses it."""
    atom = FormAtom.from_function(AtomFunction.INTEGRAL, integrand, low, high)
    atom.variables = frozenset()
    ball = _integrate_numerically(integrand, low, high)
    if not ball.is_finite():
        raise InconclusiveError(QUADRATURE_FAILED)
    atom.enclosures = dict.fromkeys(_PRECISIONS, ball)
    return atom.to_form()
