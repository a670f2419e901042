"""Irreducible factors of polynomials, from FLINT, and prime factors of numbers."""

from __future__ import annotations

from collections import Counter
from math import isqrt, lcm

from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Fraction, Monomial, Poly, Rational, consume_budget, normalize_rational

MAX_TERMS, MAX_ATOMS, MAX_DEGREE = 120, 16, 60


def find_factors(p: Poly) -> list[tuple[Poly, int]]:
    """Return the factors of the primitive `p`, which has no negative exponent; none if irreducible or too large."""
    occurrences = Counter(atom for monomial in p for atom, _ in monomial)
    if (
        len(p) > MAX_TERMS
        or len(occurrences) > MAX_ATOMS
        or any(
            occurrences[atom] == 1 and e == 1 and atom[0].kind != HeadKind.EXP for monomial in p for atom, e in monomial
        )
        or max(c.numerator.bit_length() for c in p.values()) > 1000
    ):
        return []
    atoms = sorted(occurrences)
    steps = [lcm(*[dict(monomial).get(atom, 0).denominator for monomial in p]) for atom in atoms]
    table = {
        tuple([int(powers.get(atom, 0) * step) for atom, step in zip(atoms, steps, strict=True)]): int(c)
        for powers, c in ((dict(monomial), c) for monomial, c in p.items())
    }
    if (degree := max(map(sum, table))) > MAX_DEGREE or degree == 1:
        return []
    from flint import fmpq_mpoly_ctx

    consume_budget(len(p) * degree)
    flint_factors = fmpq_mpoly_ctx.get(("x", len(atoms))).from_dict(table).factor()[1]

    def to_monomial(exponents: tuple[int, ...]) -> Monomial:
        powers = zip(atoms, steps, exponents, strict=True)
        return tuple([(atom, normalize_rational(Fraction(int(e), step))) for atom, step, e in powers if e])

    # The factors of a primitive polynomial over the integers have integer coefficients.
    return [(Poly({to_monomial(e): int(c) for e, c in base.to_dict().items()}), int(k)) for base, k in flint_factors]


def find_prime_factors(value: Rational) -> list[tuple[int, int]]:
    """Return the positive `value` as (base, exponent) pairs. A base with no small divisor may be composite."""
    factors = []
    for remainder, direction in ((value.numerator, 1), (value.denominator, -1)):
        for prime in range(2, min(isqrt(remainder), 2000) + 1):
            k = 0
            while remainder % prime == 0:
                remainder, k = remainder // prime, k + direction
            if k:
                factors.append((prime, k))
        if remainder > 1:
            factors.append(
                (isqrt(remainder), 2 * direction) if isqrt(remainder) ** 2 == remainder else (remainder, direction)
            )
    return factors
