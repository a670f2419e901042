"""Interval enclosures of constants such as log 2 - 1."""

from __future__ import annotations

from typing import Any

from flint import arb, ctx

from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Head, Poly, Rational
from derive.precision import PRECISION_LOCK


def enclose_constant(p: Poly) -> Any:
    with PRECISION_LOCK, ctx.workprec(256):
        return _enclose_poly(p)


def _enclose_poly(p: Poly) -> Any:
    result = arb(0)
    for monomial, c in p.items():
        term = _enclose_rational(c)
        for (head, _), exponent in monomial:
            term *= _enclose_atom(head) ** (int(exponent) if exponent % 1 == 0 else _enclose_rational(exponent))
        result += term
    return result


def _enclose_rational(value: Rational) -> Any:
    return arb(value.numerator) / value.denominator


def _enclose_atom(head: Head) -> Any:
    if head.kind == HeadKind.PI:
        return arb.pi()
    if not (head.function.arb_name or head.kind in (HeadKind.GROUP, HeadKind.ABS)):
        return arb("nan")
    inner = (
        abs(_enclose_poly(head.parts[0])) if head.kind in (HeadKind.ABS, HeadKind.LOG) else _enclose_poly(head.parts[0])
    )
    return getattr(inner, head.function.arb_name)() if head.function.arb_name else inner
