"""Named inequalities. Those of Jensen, Markov and Chebyshev are derived from these by the search."""

from __future__ import annotations

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import is_identically_zero, sum_over
from derive.kernel.core.certificates import Conclusion, ProofNode, inference_rule, is_summable, require_condition
from derive.kernel.core.polynomial import Poly, Rational
from derive.kernel.core.signs import NONNEG, NONZERO, POS, has_sign, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.expectation import Given, compute_expectation
from derive.kernel.theories.powers import build_exp, build_log, build_power


@inference_rule
def exp_above_tangent(state: ProofState, u: Poly) -> Conclusion:
    """e^u >= 1 + u, with equality only at 0. At u = log x this is log x <= x - 1."""
    return build_exp(state, u) - u - 1, POS if has_sign(state, u, NONZERO) else NONNEG


@inference_rule
def cauchy_schwarz(
    state: ProofState, u: Poly, v: Poly, indices: tuple[Index, ...], given: Given, mean: int
) -> Conclusion:
    """L(uv)^2 <= L(u^2) L(v^2), where L is a finite sum, an expectation or both.

    L sums over `indices` and, if `mean` is 1, takes the expectation conditional on `given`.
    """
    require_condition(
        len(set(indices)) == len(indices) and all(is_summable(i) and not i.get_dependencies() for i in indices)
    )
    require_condition(
        not any(i in indices for p in (u, v) for other in p.get_indices() for i in other.get_dependencies())
    )

    def compute_inner_product(a: Poly, b: Poly) -> Poly:
        return sum_over(state, indices, compute_expectation(state, a * b, given) if mean else a * b)

    return compute_inner_product(u, u) * compute_inner_product(v, v) - compute_inner_product(u, v) ** 2, NONNEG


def _transfer_sign(state: ProofState, proof: ProofNode, one: Poly, other: Poly) -> Conclusion:
    if is_identically_zero(state, proof.poly - one):
        return other, proof.mask
    require_condition(is_identically_zero(state, proof.poly - other))
    return one, proof.mask


@inference_rule
def exp_increases(state: ProofState, a: Poly, b: Poly, proof: ProofNode) -> Conclusion:
    """a - b and e^a - e^b have the same sign."""
    return _transfer_sign(state, proof, a - b, build_exp(state, a) - build_exp(state, b))


@inference_rule
def log_increases(state: ProofState, a: Poly, b: Poly, proof: ProofNode) -> Conclusion:
    """For positive a and b, a - b and log a - log b have the same sign."""
    require_condition(prove_sign(state, a, POS) and prove_sign(state, b, POS))
    return _transfer_sign(state, proof, a - b, build_log(state, a) - build_log(state, b))


@inference_rule
def power_increases(state: ProofState, a: Poly, b: Poly, exponent: Rational, proof: ProofNode) -> Conclusion:
    """a - b and a^k - b^k have the same sign if k is positive, and either odd or with a and b not negative."""
    require_condition(
        exponent > 0
        and (exponent % 2 == 1 or (prove_sign(state, a, NONNEG, True) and prove_sign(state, b, NONNEG, True)))
    )
    return _transfer_sign(state, proof, a - b, build_power(state, a, exponent) - build_power(state, b, exponent))
