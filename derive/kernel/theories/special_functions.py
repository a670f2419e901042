"""Gamma, binomial coefficients, sine and cosine."""

from __future__ import annotations

from math import ceil

from derive import limits
from derive.errors import LimitExceededError
from derive.kernel.core.atoms import PI
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Fraction,
    Poly,
    Rational,
    consume_budget,
    from_number,
    multiply_polys,
)
from derive.kernel.core.signs import NEG, NONNEG, POS, is_integer, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.powers import build_power, build_symbolic_power
from derive.messages import Message

# cos(c pi)^2 for each c whose cosine is tabulated.
_SQUARED_COSINES: dict[Rational | None, Rational] = {
    Fraction(1, 2): 0,
    Fraction(1, 3): Fraction(1, 4),
    Fraction(1, 4): Fraction(1, 2),
    Fraction(1, 6): Fraction(3, 4),
}


def build_gamma(state: ProofState, p: Poly) -> Poly:
    """Return Gamma(`p`), with the constant term reduced towards (0, 1] while the argument stays positive."""
    steps = ceil(p.get((), 0)) - 1
    if abs(steps) > limits.MAX_DIGITS // 4:
        raise LimitExceededError(Message("kernel-factorial-limit", limit=f"{limits.MAX_DIGITS // 4:,}"))
    factor = multiply_polys([build_power(state, p + k, -1) for k in range(-steps)])
    p = p + max(-steps, 0)
    while p.get((), 0) > 1 and prove_sign(state, p - 1, POS):
        p = p - 1
        factor = factor * p
    if p.as_constant() == Fraction(1, 2):
        return factor * build_power(state, PI, Fraction(1, 2))
    return factor if p == ONE else factor * state.build_atom(HeadKind.GAMMA, p)


def build_beta(state: ProofState, a: Poly, b: Poly) -> Poly:
    return build_gamma(state, a) * build_gamma(state, b) * build_power(state, build_gamma(state, a + b), -1)


def build_binomial(state: ProofState, n: Poly, k: Poly) -> Poly:
    """Return the binomial coefficient, for integers `n` >= 0 and `k`."""
    for chosen in (k.as_constant(), (n - k).as_constant()):
        if chosen is not None and 0 <= chosen <= 100:
            return multiply_polys([(n - j) * Fraction(1, j + 1) for j in range(int(chosen))])
    if prove_sign(state, k, NONNEG) and prove_sign(state, n - k, NONNEG):
        return (
            build_gamma(state, n + 1)
            * build_power(state, build_gamma(state, k + 1), -1)
            * build_power(state, build_gamma(state, n - k + 1), -1)
        )
    return (
        ZERO
        if prove_sign(state, k, NEG) or prove_sign(state, n - k, NEG)
        else state.build_atom(HeadKind.BINOMIAL, n, k)
    )


def build_cos_sin(state: ProofState, angle: Poly) -> tuple[Poly, Poly]:
    """Return the cosine and sine of `angle`, expanded by the addition formulas to monomials and multiples of pi."""
    cos, sin = ONE, ZERO
    for monomial, c in angle.items():
        unit = Poly({monomial: Fraction(1, c.denominator)})
        pi_multiple = unit * build_power(state, PI, -1)
        if is_integer(state, pi_multiple):
            step = build_symbolic_power(state, -ONE, pi_multiple), ZERO
        elif (square := _SQUARED_COSINES.get(pi_multiple.as_constant())) is not None:
            step = (
                build_power(state, from_number(square), Fraction(1, 2)),
                build_power(state, from_number(1 - square), Fraction(1, 2)),
            )
        else:
            step = state.build_atom(HeadKind.COS, unit), state.build_atom(HeadKind.SIN, unit)
        for _ in range(abs(c.numerator)):
            consume_budget(10)
            step_sine = step[1] if c > 0 else -step[1]
            cos, sin = cos * step[0] - sin * step_sine, sin * step[0] + cos * step_sine
    return cos, sin
