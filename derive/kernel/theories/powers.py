"""Reciprocals, roots, absolute values, exponentials and logarithms.

Each function requires that its result is defined. The LOG atom is the logarithm of the absolute value, so that it
splits over any non-zero factors.
"""

from __future__ import annotations

from math import gcd, lcm, prod

from derive.kernel.core.binders import sum_over
from derive.kernel.core.certificates import Conclusion, inference_rule, require_condition
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Fraction,
    Poly,
    Rational,
    abs_rational,
    from_atom,
    from_number,
    get_parts,
    multiply_monomials,
    multiply_polys,
    normalize_rational,
    pow_rational,
    sum_polys,
)
from derive.kernel.core.signs import ANY, NEG, NIL, NONNEG, NONPOS, NONZERO, POS, has_sign, is_integer, prove_sign
from derive.kernel.core.state import ProofState

Factors = list[tuple[Poly, Rational]]


def factorise_poly(state: ProofState, p: Poly) -> tuple[Rational, Factors]:
    """Return `p` as a rational coefficient and powers of atoms and primitive polynomials."""
    if (cached := state.cache.get(("factors", p))) is not None:
        return cached  # type: ignore[no-any-return]
    exponents: dict[Poly, Rational] = {}
    remainder = p
    while content := _get_content(remainder):
        for atom, e in content:
            base = get_parts(atom)[0] if atom[0].kind == HeadKind.GROUP else from_atom(atom)
            exponents[base] = exponents.get(base, 0) + e
        inverse = tuple([(atom, -e) for atom, e in content])
        remainder = Poly(
            {multiply_monomials(monomial, inverse): c for monomial, c in remainder.items()}
        ).reduce_powers()
    if not remainder:
        return 0, []
    coefficient, remainder = split_primitive(remainder)
    if remainder != ONE:
        proposed = [(split_primitive(base)[1], e) for base, e in state.oracle.find_factors(remainder)]
        atoms = set(remainder.get_atoms())
        safe = all(e > 0 and _is_factor_defined(base, remainder, atoms) for base, e in proposed)
        scale, expanded = (
            split_primitive(multiply_polys([base**e for base, e in proposed])) if proposed and safe else (1, ZERO)
        )
        if expanded != remainder:
            scale, proposed = 1, [(remainder, 1)]
        coefficient = Fraction(coefficient) / scale
        for base, e in proposed:
            exponents[base] = exponents.get(base, 0) + e
    result = state.cache["factors", p] = (
        normalize_rational(coefficient),
        [(base, normalize_rational(e)) for base, e in exponents.items() if e],
    )
    return result


def _is_factor_defined(factor: Poly, dividend: Poly, atoms: set[Atom]) -> bool:
    """Return whether the oracle's `factor` is defined wherever `dividend` is."""
    rooted = {atom for monomial in dividend for atom, e in monomial if e % 1}
    return all(e > 0 and atom in (rooted if e % 1 else atoms) for monomial in factor for atom, e in monomial)


def _get_content(p: Poly) -> list[tuple[Atom, Rational]]:
    powers = [dict(monomial) for monomial in p]
    lowest = {atom: min(exponents.get(atom, 0) for exponents in powers) for atom in (powers[0] if powers else ())}
    for monomial in p:
        for atom, e in monomial:
            if e < lowest.get(atom, 0):
                lowest[atom] = e
    return sorted((atom, e) for atom, e in lowest.items() if e)


def split_primitive(p: Poly) -> tuple[Rational, Poly]:
    """Return `p` as a scale and a polynomial with coprime integer coefficients, the leading one positive."""
    scale = Fraction(gcd(*[c.numerator for c in p.values()]), lcm(*[c.denominator for c in p.values()]))
    scale *= 1 if p.get_leading_coefficient() > 0 else -1
    return normalize_rational(scale), p * (1 / scale)


def build_power(state: ProofState, p: Poly, exponent: Rational) -> Poly:
    if exponent % 1 == 0 and exponent >= 0:
        return p if exponent == 1 else p ** int(exponent)
    coefficient, factors = factorise_poly(state, p)
    if not coefficient:
        if exponent < 0:
            raise ZeroDivisionError
        return ZERO
    if exponent % 1 == 0:
        return multiply_polys([_build_atomic_power(state, base, k * exponent) for base, k in factors]) * pow_rational(
            coefficient, int(exponent)
        )
    return _build_root(state, coefficient, factors, exponent)


def _build_atomic_power(state: ProofState, base: Poly, exponent: Rational) -> Poly:
    atom = base.as_atom()
    if atom and atom[0].kind == HeadKind.ABS and exponent % 2 == 0:
        return build_power(state, get_parts(atom)[0], exponent)
    return from_atom(atom or state.make_atom(HeadKind.GROUP, None, [base]), exponent)


def _build_root(state: ProofState, coefficient: Rational, factors: Factors, exponent: Rational) -> Poly:
    """Return the root, split over the `factors` of known sign. A factor that may be zero masks the others' sign."""
    for positive_mask, negative_mask, even_mask in ((NONNEG, NONPOS, ANY), (POS, NEG, NONZERO)):
        sign, extracted, remainder = (1 if coefficient > 0 else -1), [], []
        for base, k in factors:
            if (k % 1 and positive_mask == NONNEG) or prove_sign(state, base, positive_mask):
                extracted.append((base, k))
            elif k % 1 == 0 and prove_sign(state, base, negative_mask):
                sign, extracted = sign * (-1 if k % 2 else 1), [*extracted, (-base, k)]
            elif k % 2 == 0 and (k < 0 or prove_sign(state, base, even_mask)):
                extracted.append((build_abs(state, base), k))
            else:
                remainder.append((base, k))
        if not remainder and sign > 0:
            break
    roots = [
        _build_atomic_power(state, from_number(prime), k * exponent)
        for prime, k in _factorise_rational(state, coefficient)
    ]
    roots += [_build_atomic_power(state, base, k * exponent) for base, k in extracted]
    if len({k for _, k in remainder}) == 1 and remainder[0][1] % 2 == 1:
        roots.append(
            _build_atomic_power(
                state, multiply_polys([base for base, _ in remainder]) * sign, remainder[0][1] * exponent
            )
        )
    elif remainder or sign < 0:
        roots.append(
            _build_atomic_power(
                state, multiply_polys([_build_atomic_power(state, base, k) for base, k in remainder]) * sign, exponent
            )
        )
    return multiply_polys(roots)


def _factorise_rational(state: ProofState, value: Rational) -> list[tuple[int, int]]:
    """Return |`value`| as (base, exponent) pairs: those that the oracle proposes, if their product is correct."""
    factors = state.oracle.find_prime_factors(magnitude := abs_rational(value))
    is_valid = all(base > 0 for base, _ in factors) and prod(Fraction(base) ** k for base, k in factors) == magnitude
    return factors if is_valid else [(magnitude.numerator, 1), (magnitude.denominator, -1)]


def build_abs(state: ProofState, p: Poly) -> Poly:
    if has_sign(state, p, NONNEG) or has_sign(state, p, NONPOS):
        return p if has_sign(state, p, NONNEG) else -p
    coefficient, factors = factorise_poly(state, p)
    abs_factors = []
    for base, k in factors:
        if k % 2 != 1 or prove_sign(state, base, NONNEG):
            abs_factors.append(_build_atomic_power(state, base, k))
        elif prove_sign(state, base, NONPOS):
            abs_factors.append(-_build_atomic_power(state, base, k))
        else:
            abs_factors.append(
                state.replace_atoms(from_atom(state.make_atom(HeadKind.ABS, None, [base]), k), state.resolve_atom)
            )
    return multiply_polys(abs_factors) * abs_rational(coefficient)


def build_log(state: ProofState, p: Poly) -> Poly:
    coefficient, factors = factorise_poly(state, p)
    if not coefficient:
        raise ZeroDivisionError
    factors = [*factors, *[(from_number(prime), k) for prime, k in _factorise_rational(state, coefficient)]]
    return sum_polys([_build_factor_log(state, base) * k for base, k in factors])


def _build_factor_log(state: ProofState, base: Poly) -> Poly:

    if atom := base.as_atom():
        bound, parts = state.open_atom(atom)
        match atom[0].kind:
            case HeadKind.EXP:
                return parts[0]
            case HeadKind.ABS:
                return build_log(state, parts[0])
            case HeadKind.PRODUCT:
                return sum_over(state, bound, build_log(state, parts[0]))
            case HeadKind.POWER if prove_sign(state, parts[0], NONZERO):
                return parts[1] * build_log(state, parts[0])
    return state.build_atom(HeadKind.LOG, base if base.get_leading_coefficient() > 0 else -base)


def build_exp(state: ProofState, p: Poly) -> Poly:
    factors = []
    for monomial, c in p.items():
        atom = Poly({monomial: 1}).as_atom()
        if atom and atom[0].kind == HeadKind.LOG:
            factors.append(build_power(state, build_abs(state, get_parts(atom)[0]), c))
        else:
            factors.append(
                state.replace_atoms(
                    from_atom(state.make_atom(HeadKind.EXP, None, [Poly({monomial: 1})]), c), state.resolve_atom
                )
            )
    return multiply_polys(factors)


def build_symbolic_power(state: ProofState, base: Poly, exponent: Poly) -> Poly:
    if (constant := exponent.as_constant()) is not None:
        return build_power(state, base, constant)
    if prove_sign(state, base, POS):
        return build_exp(state, exponent * build_log(state, base))
    if not base and prove_sign(state, exponent, POS):
        return ZERO
    if any(base.has_symbol(symbol) for symbol in state.placeholders):  # factors of a power may not be differentiable
        return state.build_atom(HeadKind.POWER, base, exponent)
    coefficient, factors = factorise_poly(state, base)
    if coefficient > 0 and any(k % 1 for _, k in factors) and prove_sign(state, exponent, NONNEG):
        if all(prove_sign(state, factor, NONNEG if k > 0 else POS) for factor, k in factors):
            powers = [build_symbolic_power(state, factor, exponent * k) for factor, k in factors]
            return multiply_polys([build_symbolic_power(state, from_number(coefficient), exponent), *powers])
    if not coefficient or not is_integer(state, exponent) or any(k % 1 for _, k in factors):
        return _split_power(state, base, exponent)
    powers = [build_symbolic_power(state, from_number(abs_rational(coefficient)), exponent)]
    sign_flips = int(coefficient < 0)
    for factor, k in factors:
        if prove_sign(state, factor, NONPOS):
            factor, sign_flips = -factor, sign_flips + int(k)
        step = build_symbolic_power if prove_sign(state, factor, POS) else _split_power
        powers.append(step(state, factor, exponent * k))
    return multiply_polys([*powers, _split_power(state, -ONE, exponent) if sign_flips % 2 else ONE])


def _split_power(state: ProofState, base: Poly, exponent: Poly) -> Poly:
    """Split the power by x^(a+b) = x^a x^b. If `base` may be zero, no summand of `exponent` may be negative."""
    is_unrestricted = prove_sign(state, base, NONZERO) and is_integer(state, exponent)
    constant, summands = exponent.get((), 0), []
    for monomial, c in exponent.items():
        if monomial:
            summand = Poly({monomial: 1})
            lower_bound = _find_lower_bound(state, summand)
            constant += c * lower_bound
            summands.append((summand - lower_bound, c))
    # n/2 + n^2/2 is an integer although its terms are not, as is 2 s^2 if it equals a count. The base may be negative.
    takes_roots = not is_integer(state, exponent) and not prove_sign(state, base, NONNEG)
    if takes_roots or (
        not is_unrestricted and (constant < 0 or not all(c > 0 and has_sign(state, p, NONNEG) for p, c in summands))
    ):
        constant = _find_lower_bound(state, exponent)
        summands = [(exponent - constant, 1)]
    atoms = multiply_polys(
        [from_atom(state.make_atom(HeadKind.POWER, None, [base, summand]), c) for summand, c in summands]
    )
    return state.replace_atoms(atoms, state.resolve_atom) * build_power(state, base, constant)


def _find_lower_bound(state: ProofState, p: Poly) -> int:
    """Return the largest of 1, 2 and 3 that sign inference shows to be a lower bound of `p`, or else 0."""
    return next((k for k in (2, 1, 0) if has_sign(state, p - k - 1, NONNEG)), -1) + 1


@inference_rule
def exponents_add(state: ProofState, base: Poly, first: Poly, second: Poly) -> Conclusion:
    """x^a x^b = x^(a+b), if both powers are defined."""
    require_condition(is_power_defined(state, base, first) and is_power_defined(state, base, second))
    separate_powers = state.build_atom(HeadKind.POWER, base, first) * state.build_atom(HeadKind.POWER, base, second)
    return separate_powers - build_symbolic_power(state, base, first + second), NIL


def is_power_defined(state: ProofState, base: Poly, exponent: Poly) -> bool:
    if is_integer(state, exponent):
        return prove_sign(state, exponent, NONNEG) or prove_sign(state, base, NONZERO)
    return prove_sign(state, base, NONNEG if prove_sign(state, exponent, NONNEG) else POS)
