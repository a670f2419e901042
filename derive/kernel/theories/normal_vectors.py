"""The moments and the generating function of a normal vector, from its mean and its covariance."""

from __future__ import annotations

from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    Atom,
    Fraction,
    Monomial,
    Poly,
    collect_factors,
    consume_budget,
    get_parts,
    sum_polys,
)
from derive.kernel.core.state import ProofState
from derive.kernel.theories.powers import build_exp
from derive.terms.tree import Symbol


def compute_normal_vector_mean(state: ProofState, monomial: Monomial, given: tuple[Poly, ...]) -> Poly | None:

    def compute_covariance(p: Poly, q: Poly) -> Poly:
        return state.compute_expectation(p * q) - state.compute_expectation(p) * state.compute_expectation(q)

    for vector, source in () if given else state.normal_vectors.items():
        if all(_is_entry(atom, vector) and e > 0 and e % 1 == 0 for atom, e in monomial):
            if sum(e for _, e in monomial) <= 2:
                return None
            # Stein's lemma: E[x f] = E[x] E[f] + the sum over y of cov(x, y) E[df/dy].
            consume_budget(50)
            state.used_assumptions.add(source)
            x, remainder = Poly({((monomial[0][0], 1),): 1}), collect_factors([*monomial, (monomial[0][0], -1)])
            derivatives = [
                (Poly({((y, 1),): 1}), Poly({collect_factors([*remainder, (y, -1)]): e})) for y, e in remainder
            ]
            return state.compute_expectation(x) * state.compute_expectation(Poly({remainder: 1})) + sum_polys(
                [compute_covariance(x, y) * state.compute_expectation(derivative) for y, derivative in derivatives]
            )
        if all(atom[0].kind == HeadKind.EXP for atom, _ in monomial):
            exponent = sum_polys([get_parts(atom)[0] * e for atom, e in monomial])
            if _is_linear(state, exponent, vector):
                state.used_assumptions.add(source)
                return build_exp(
                    state, state.compute_expectation(exponent) + compute_covariance(exponent, exponent) * Fraction(1, 2)
                )
    return None


def _is_entry(atom: Atom, vector: Symbol) -> bool:
    return atom[0].kind == HeadKind.ENTRY and atom[0].data == vector


def _is_linear(state: ProofState, p: Poly, vector: Symbol) -> bool:
    for monomial in p:
        varying = [(atom, e) for atom, e in monomial if atom[0].is_random]
        if len(varying) != 1 or varying[0][1] != 1:
            return False
        atom = varying[0][0]
        is_finite_sum = atom[0].kind == HeadKind.SUM and all(high is not None for _, high, _ in atom[0].binders)
        if not (_is_entry(atom, vector) or (is_finite_sum and _is_linear(state, state.open_atom(atom)[1][0], vector))):
            return False
    return True
