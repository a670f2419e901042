"""Heuristic antiderivatives: find a term whose derivative contains the integrand, then integrate the remainder."""

from __future__ import annotations

from collections.abc import Iterator

from derive.kernel.core.atoms import CONTINUOUS_INDEX, Index
from derive.kernel.core.binders import apply_linear, is_identically_zero
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import ONE, Monomial, Poly, consume_budget, from_atom, get_parts
from derive.kernel.core.signs import NONZERO, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.derivatives import Differentiator
from derive.kernel.theories.powers import build_log, build_power

MAX_CANDIDATES = 60


class _NoAntiderivativeError(Exception):
    pass


def find_antiderivative(state: ProofState, p: Poly, x: Index) -> Poly | None:
    """Return a candidate antiderivative of `p` in `x`, which the kernel verifies, or None."""
    differentiator = Differentiator(state, x)
    # A placeholder for the integral itself, in case it recurs in a remainder.
    unknown = from_atom((CONTINUOUS_INDEX, (state.create_index(None, None, RangeKind.CLOSED),)))
    attempt_counter = iter(range(MAX_CANDIDATES))

    def integrate_poly(q: Poly, path: tuple[Monomial, ...]) -> Poly:
        return apply_linear(q, differentiator.is_varying, lambda monomial: integrate_monomial(monomial, path))

    def integrate_monomial(monomial: Monomial, path: tuple[Monomial, ...]) -> Poly:
        if path and monomial == path[0]:
            return unknown
        for candidate in () if monomial in path else _generate_candidates(state, monomial, x):
            if next(attempt_counter, None) is None:
                break
            consume_budget(20)
            derivative = differentiator.differentiate_poly(candidate)
            if is_identically_zero(state, derivative - Poly({monomial: 1})):
                return candidate
            factor = apply_linear(derivative, differentiator.is_varying, lambda m: ONE if m == monomial else Poly())
            if factor and prove_sign(state, factor, NONZERO):
                try:
                    remainder = integrate_poly(derivative - factor * Poly({monomial: 1}), (*path, monomial))
                except _NoAntiderivativeError:
                    continue
                return (candidate - remainder) * build_power(state, factor, -1)
        raise _NoAntiderivativeError

    try:
        powers = integrate_poly(p, ()).group_by_power(unknown.get_atoms()[0])
    except (_NoAntiderivativeError, UnsupportedTermError):
        return None
    scale = ONE - powers.get(1, Poly())
    return (
        powers.get(0, Poly()) * build_power(state, scale, -1)
        if prove_sign(state, scale, NONZERO, thorough=True)
        else None
    )


def _generate_candidates(state: ProofState, monomial: Monomial, x: Index) -> Iterator[Poly]:
    p, variable_atom = Poly({monomial: 1}), (CONTINUOUS_INDEX, (x,))
    degree = dict(monomial).get(variable_atom, 0)
    lowered = [p * from_atom(variable_atom, -1)] if degree >= 1 else []
    kinds = {atom[0].kind for atom, _ in monomial}
    if HeadKind.EXP in kinds:
        yield from (p, *lowered)
    for atom, e in monomial:
        if atom[0].kind in (HeadKind.SIN, HeadKind.COS):
            other = state.build_atom(HeadKind.COS if atom[0].kind == HeadKind.SIN else HeadKind.SIN, *get_parts(atom))
            yield from (p * from_atom(atom, -1) * other, p * other, p * from_atom(atom))
        elif (
            atom[0].kind == HeadKind.APPLY and len(orders := atom[0].data[2]) == 1 and orders[0] and not atom[0].binders
        ):
            lower = state.build_atom(HeadKind.APPLY, *get_parts(atom), data=(*atom[0].data[:2], (orders[0] - 1,)))
            yield p * from_atom(atom, -1) * lower
        elif atom[0].kind == HeadKind.GROUP:
            yield from [build_log(state, get_parts(atom)[0])] if e == -1 else []
            yield from (q * Poly({((atom, 1),): 1}) for q in (p, *lowered))
    yield p * x.to_poly()
    if degree == -1:
        yield p * x.to_poly() * build_log(state, x.to_poly())
