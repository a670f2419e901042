"""The built-in scalar functions, each with its domain check and its derivative."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from math import comb

from flint import fmpq

from derive.evaluation.errors import (
    NEGATIVE_ARGUMENT,
    NONDIFFERENTIABLE_POINT,
    NUMBER_TOO_LARGE,
    InconclusiveError,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers import elementary
from derive.evaluation.numbers.duals import Dual, get_standard_part
from derive.evaluation.numbers.forms import (
    HALF,
    ONE,
    ZERO,
    Exponent,
    FormVariable,
    IntegerVariable,
    Scalar,
    get_coefficients,
    has_unknowns,
    is_integer,
    normalize_exponent,
    to_rational,
)
from derive.evaluation.numbers.signs import get_sign, list_interval_variables
from derive.limits import MAX_MODEL_BITS
from derive.messages import Message


def get_branch_sign(x: Scalar) -> int:
    """Return the sign of `x` to select a branch. If `x` is a dual number, the sign must be locally constant."""
    if type(x) is not Dual:
        return get_sign(x)
    x = get_standard_part(x)
    if list_interval_variables(x) or not (x_sign := get_sign(x)):
        raise InconclusiveError(NONDIFFERENTIABLE_POINT)
    return x_sign


def require_integer(x: Scalar, description: str) -> int:
    if is_integer(x):
        return int(x)
    if type(x) is fmpq:
        raise UndefinedTermError(Message("noninteger-value", role=description, value=x))
    raise InconclusiveError(Message("undecided-integer", role=description))


def compute_reciprocal(x: Scalar) -> Scalar:
    return 1 / x if type(x) is fmpq and x else raise_to_rational(x, -1)


def raise_to_rational(x: Scalar, exponent: Exponent) -> Scalar:
    if type(x) is Dual:
        if (
            type(exponent) is not int
            and not has_unknowns(get_standard_part(x))
            and not get_sign(get_standard_part(x))
            and exponent > 0
        ):
            raise InconclusiveError(NONDIFFERENTIABLE_POINT)
        if not exponent:
            return ONE
        value = raise_to_rational(x.value, exponent)
        return Dual(x.rank, value, raise_to_rational(x.value, exponent - 1) * x.derivative * to_rational(exponent))
    if (type(exponent) is not int or exponent < 0) and not has_unknowns(x):
        x_sign = get_sign(x)
        if x_sign < 0 and type(exponent) is not int:
            raise UndefinedTermError(NEGATIVE_ARGUMENT)
        x = x if x_sign else ZERO
        if type(exponent) is not int and (even := _find_even_factor(x)) is not None:  # sqrt(t^2) is |t|
            variable, degree = even
            magnitude = elementary.raise_to_power(
                compute_abs(variable.to_form()), normalize_exponent(degree * exponent)
            )
            return magnitude * raise_to_rational(x * variable.to_form(-degree), exponent)
    return elementary.raise_to_power(x, exponent)


def _find_even_factor(x: Scalar) -> tuple[FormVariable, int] | None:
    """Return a possibly negative variable whose lowest degree in `x` is even and positive, with that degree."""
    for variable in list_interval_variables(x):
        polynomial = (
            None if variable.positive or isinstance(variable, IntegerVariable) else get_coefficients(x, variable)
        )
        if polynomial and (degree := min(polynomial)) and degree % 2 == 0:
            return variable, degree
    return None


def raise_to_power(x: Scalar, exponent: Scalar) -> Scalar:
    if type(exponent) is fmpq:
        return raise_to_rational(x, normalize_exponent(exponent))
    if has_unknowns(get_standard_part(x)) or get_branch_sign(x) > 0:
        return exp(exponent * log(x))
    if not get_branch_sign(x) and get_branch_sign(exponent) > 0:
        return ZERO
    if get_branch_sign(x) < 0 and (parity := _get_parity(exponent)) is not None:
        return raise_to_power(-x, exponent) * elementary.cos(elementary.PI * parity)
    raise InconclusiveError(Message("undecided-integer", role="the exponent of a non-positive base"))


def _get_parity(x: Scalar) -> Scalar | None:
    """Return `x` modulo 2 if it is an integer linear function of a series index, otherwise None."""
    variables = list_interval_variables(x)
    polynomial = (
        get_coefficients(x, variables[0]) if len(variables) == 1 and isinstance(variables[0], IntegerVariable) else None
    )
    if not polynomial or max(polynomial) > 1 or not all(map(is_integer, polynomial.values())):
        return None
    return variables[0].to_form() * (int(polynomial[1]) % 2) + polynomial.get(0, ZERO)


def sqrt(x: Scalar) -> Scalar:
    return raise_to_rational(x, Fraction(1, 2))


def exp(x: Scalar) -> Scalar:
    return Dual(x.rank, value := exp(x.value), value * x.derivative) if type(x) is Dual else elementary.exp(x)


def log(x: Scalar) -> Scalar:
    if type(x) is Dual:
        return Dual(x.rank, log(x.value), compute_reciprocal(x.value) * x.derivative)
    return elementary.log(_require_positive(x, "the logarithm"))


def sin(x: Scalar) -> Scalar:
    return Dual(x.rank, sin(x.value), cos(x.value) * x.derivative) if type(x) is Dual else elementary.sin(x)


def cos(x: Scalar) -> Scalar:
    return Dual(x.rank, cos(x.value), -sin(x.value) * x.derivative) if type(x) is Dual else elementary.cos(x)


def arctan(x: Scalar) -> Scalar:
    if type(x) is Dual:
        return Dual(x.rank, arctan(x.value), compute_reciprocal(x.value * x.value + 1) * x.derivative)
    return elementary.atan(x)


def gamma(x: Scalar) -> Scalar:
    if type(x) is not Dual:
        return elementary.gamma(_require_positive(x, "the Gamma function"))
    value = gamma(x.value)
    return Dual(x.rank, value, value * _polygamma(ZERO, x.value) * x.derivative)


def factorial(x: Scalar) -> Scalar:
    if not has_unknowns(get_standard_part(x)) and get_branch_sign(x) < 0:
        raise UndefinedTermError(NEGATIVE_ARGUMENT)
    return gamma(x + 1)


def binomial(n: Scalar, k: Scalar) -> Scalar:
    top = require_integer(n, "the upper index of a binomial coefficient")
    bottom = require_integer(k, "the lower index of a binomial coefficient")
    if top < 0:
        raise UndefinedTermError(Message("negative-binomial-index"))
    if not 0 <= bottom <= top:
        return ZERO
    steps = min(bottom, top - bottom)
    if steps * top.bit_length() > MAX_MODEL_BITS:
        raise InconclusiveError(NUMBER_TOO_LARGE)
    consume_budget(steps // 8)
    return fmpq(comb(top, steps))


def compute_abs(x: Scalar) -> Scalar:
    return x * get_branch_sign(x)


def _polygamma(order: fmpq, x: Scalar) -> Scalar:
    if type(x) is Dual:
        return Dual(x.rank, _polygamma(order, x.value), _polygamma(order + 1, x.value) * x.derivative)
    return elementary.polygamma(order, x)


def _require_positive(x: Scalar, function: str) -> Scalar:
    if not has_unknowns(x) and get_sign(x) <= 0:
        raise UndefinedTermError(Message("nonpositive-argument", function=function))
    return x


BUILTIN_FUNCTIONS: dict[str, Callable[..., Scalar]] = {
    **{function.__name__: function for function in (exp, log, sqrt, sin, cos, arctan, gamma, factorial, binomial)},
    "abs": compute_abs,
    "sign": lambda x: fmpq(get_branch_sign(x)),
    "tan": lambda x: sin(x) * compute_reciprocal(cos(x)),
    "tanh": lambda x: 1 - compute_reciprocal(exp(x * 2) + 1) * 2,
    "beta": lambda a, b: gamma(a) * gamma(b) * compute_reciprocal(gamma(a + b)),
    "max": lambda a, b: (a + b + compute_abs(a - b)) * HALF,
    "min": lambda a, b: (a + b - compute_abs(a - b)) * HALF,
}
