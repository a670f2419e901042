"""Validation and exact conversion of the Python and SymPy values that are used as operands of terms."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from derive.errors import DeriveError, LimitExceededError
from derive.limits import MAX_DIGITS, MAX_FLOAT_DIGITS
from derive.messages import Message
from derive.terms.late_binding import resolve_function


def is_sympy(value: Any) -> bool:
    return any(base.__module__.startswith("sympy.") for base in type(value).__mro__)


def convert_if_sympy(value: Any) -> Any:
    """Return the term for a SymPy `value`, and any other `value` unchanged."""
    return resolve_function("convert_operand")(value) if is_sympy(value) else value


def create_type_error(value: Any, expected: str) -> DeriveError:
    if isinstance(value, bool):
        return DeriveError(Message("boolean-operand", value=value))
    if isinstance(value, str):
        return DeriveError(Message("string-operand", value=repr(value), expected=expected))
    return DeriveError(Message("invalid-operand-type", type=type(value).__name__, expected=expected))


def to_exact_decimal(value: float | Decimal) -> tuple[Fraction, int]:
    """Return the exact value of the literal `value`, and its number of decimal places."""
    literal = _recover_literal(float(value)) if isinstance(value, float) else value
    if not literal.is_finite():
        raise DeriveError(Message("non-finite-number", value=literal))
    exponent = int(literal.as_tuple().exponent)
    if abs(exponent) > MAX_DIGITS:
        raise LimitExceededError(Message("decimal-exponent-limit", value=literal, limit=MAX_DIGITS))
    return Fraction(literal), max(0, -exponent)


def _recover_literal(value: float) -> Decimal:
    """Return the decimal literal for `value`. A float that needs its full precision is a rounded result."""
    literal = Decimal(repr(value)).normalize()
    if not math.isfinite(value) or len(literal.as_tuple().digits) <= MAX_FLOAT_DIGITS:
        return literal
    fraction = Fraction(value).limit_denominator(10_000)
    if not math.isclose(fraction, value, rel_tol=1e-14):
        raise DeriveError(Message("rounded-float", value=repr(value)))
    divisor = f" / {fraction.denominator}" if fraction.denominator > 1 else ""
    raise DeriveError(Message("rounded-fraction", value=repr(value), exact=f"number({fraction.numerator}){divisor}"))
