"""The sign of a mean or a sum from the sign of its body."""

from __future__ import annotations

from collections.abc import Iterator

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import is_identically_zero, sum_over
from derive.kernel.core.certificates import ProofNode, restate_proof
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Fraction,
    Monomial,
    Poly,
    collect_factors,
    from_monomial,
    get_parts,
    sum_polys,
)
from derive.kernel.core.signs import NONZERO, prove_sign
from derive.kernel.theories.expectation import Given, compute_expectation
from derive.kernel.theories.powers import build_power
from derive.search.matcher import aggregate_proof
from derive.search.prover import Prover


def prove_pointwise(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Write `p` as a mean or a sum, and prove `goal_mask` for its body."""
    state = prover.state
    for body, bound, given in _generate_bodies(prover, p):
        if not is_identically_zero(
            state, sum_over(state, bound, body if given is None else compute_expectation(state, body, given)) - p
        ):
            continue
        if (proof := prover.prove_goal(body, goal_mask, depth - 1)) is not None:
            return restate_proof(state, aggregate_proof(state, proof, bound, given), p)
    return None


def _generate_bodies(prover: Prover, p: Poly) -> Iterator[tuple[Poly, list[Index], Given | None]]:
    """Yield candidate bodies whose mean or sum is `p`: first from the hints, then monomial by monomial."""
    state, atoms = prover.state, p.get_atoms()
    givens = dict.fromkeys(tuple(get_parts(atom)[1:]) for atom in atoms if atom[0].kind == HeadKind.MEAN)
    ranges = dict.fromkeys(
        index.get_range() for atom in atoms if atom[0].kind == HeadKind.SUM for index in state.open_atom(atom)[0]
    )
    for bound, given in [
        *[([], given) for given in givens],
        *[([state.create_index(*index_range)], None) for index_range in ranges],
    ]:
        candidates: dict[Poly, None] = {}
        for use_hints in (True, False):
            remainder, body = p, ZERO
            for hint, value in sorted(prover.hints.operators, key=lambda pair: -len(pair[1])) if use_hints else ():
                is_match = hint.given == given and [i.get_range() for i in hint.bound] == [i.get_range() for i in bound]
                leading = max(value, key=prover.equations.order, default=())
                if is_match and leading:
                    factor = _get_cofactor(remainder, leading) * (1 / Fraction(value[leading]))
                    body = body + factor * hint.p.rename_indices(dict(zip(hint.bound, bound, strict=True)))
                    remainder = remainder - factor * value
            bodies = [_extract_body(prover, monomial, bound, given) for monomial in remainder]
            if None not in bodies:
                terms = [term * c for term, c in zip(bodies, remainder.values(), strict=True) if term]
                candidates[sum_polys([body, *terms])] = None
        yield from ((body, bound, given) for body in candidates)


def _get_cofactor(p: Poly, monomial: Monomial) -> Poly:
    """Return the coefficient of `monomial` in `p`, omitting terms with a further sum or mean."""
    cofactor = Poly()
    for other, c in p.items():
        remainder = collect_factors([*other, *[(atom, -e) for atom, e in monomial]])
        if all(atom[0].kind not in (HeadKind.MEAN, HeadKind.SUM) for atom, _ in remainder) and any(
            a[0].kind in (HeadKind.MEAN, HeadKind.SUM) for a, _ in monomial
        ):
            cofactor[remainder] = c
    return cofactor


def _extract_body(prover: Prover, monomial: Monomial, bound: list[Index], given: Given | None) -> Poly | None:
    state = prover.state
    for atom, e in sorted(monomial, key=lambda factor: -factor[0][0].size):
        remainder = from_monomial(collect_factors([*monomial, (atom, -1)])) if e >= 1 else None
        if remainder and given is not None and atom[0].kind == HeadKind.MEAN and tuple(get_parts(atom)[1:]) == given:
            return remainder * get_parts(atom)[0]
        if remainder and bound and atom[0].kind == HeadKind.SUM:
            inner, (body,) = state.open_atom(atom)
            for index in [index for index in inner if index.get_range() == bound[0].get_range()][:1]:
                return remainder * sum_over(state, [i for i in inner if i != index], body).rename_indices(
                    {index: bound[0]}
                )
    count = sum_over(state, bound, ONE)
    return from_monomial(monomial) * build_power(state, count, -1) if prove_sign(state, count, NONZERO) else None
