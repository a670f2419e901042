"""Conversion of exact values to decimals, with tracking of rounding."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from derive.terms import tree as t
from derive.terms.node import Node

_MAX_EXACT_DECIMAL_PLACES = 6  # a decimal with at most this many places is not rounded
_SIGNIFICANT_DIGITS = 4


def to_fraction(term: t.Term) -> Fraction | None:
    """Return the value of `term` if it is a number or a signed quotient of numbers, and otherwise None."""
    match term:
        case t.Number():
            return Fraction(term.value)
        case t.Neg(body) if (value := to_fraction(body)) is not None:
            return -value
        case t.Div(numerator, denominator) if (value := to_fraction(numerator)) is not None and (
            divisor := to_fraction(denominator)
        ):
            return value / divisor
    return None


def to_decimal(value: Fraction) -> t.Term:
    """Return `value` as an exact decimal if that is short, and otherwise rounded to four significant digits."""
    magnitude = abs(value)
    decimal_places = next(
        (count for count in range(_MAX_EXACT_DECIMAL_PLACES + 1) if (magnitude * 10**count).denominator == 1), None
    )
    if decimal_places is None:
        decimal_places = 1
        while magnitude * 10**decimal_places < 10 ** (_SIGNIFICANT_DIGITS - 1):
            decimal_places += 1
    digits = t.Number(Fraction(round(magnitude * 10**decimal_places), 10**decimal_places), decimal_places)
    return t.Neg(digits) if value < 0 else digits


def convert_to_decimals(value: t.Term) -> tuple[t.Term, bool]:
    """Return `value` with its fractions and other constants as decimals, and whether the result is exact."""
    exact = True

    def convert_node(part: Any) -> Any:
        nonlocal exact
        if isinstance(part, t.Div) and (number := to_fraction(part)) is not None:
            exact &= to_fraction(to_decimal(number)) == number
            return to_decimal(number)
        if isinstance(part, t.Neg | t.Blocks) or part.free_symbols() and isinstance(part, t.Add | t.Mul):
            return part.map_children(convert_node)
        if isinstance(part, t.Number) or part.free_symbols():
            return part
        exact = False
        return to_decimal(Fraction(str(part.to_sympy().evalf(30))))

    return convert_node(value), exact


def match_number_format(value: t.Term, reference_nodes: Iterable[Node]) -> t.Term:
    """Return `value` in decimals if `reference_nodes` contain a decimal and the conversion is exact."""
    if not any(isinstance(part, t.Number) and part.decimal_places for node in reference_nodes for part in node.walk()):
        return value
    decimals, is_exact = convert_to_decimals(value)
    return decimals if is_exact else value
