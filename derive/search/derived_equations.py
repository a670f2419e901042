"""Equations derived from hypotheses: squares that sum to zero, and products with one possibly zero factor."""

from __future__ import annotations

from collections.abc import Iterator

from derive.kernel.core import certificates
from derive.kernel.core.certificates import (
    ProofNode,
    divide_proofs,
    intersect_signs,
    is_summable,
    multiply_by_poly,
    restate_proof,
    take_root,
    use_inferred_sign,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Fraction, Poly, multiply_polys
from derive.kernel.core.signs import NIL, NONNEG, NONZERO, POS, has_sign, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories import blocks, expectation, quadratic_forms
from derive.kernel.theories.inequalities import exp_increases, log_increases
from derive.kernel.theories.powers import build_power, factorise_poly
from derive.search import bounds, definiteness
from derive.search.budgets import try_rule
from derive.search.cone import Cone
from derive.search.matcher import MatchSite, aggregate_square, get_kinds, has_root
from derive.search.prover import Prover
from derive.search.tactics import split_by_sign


def derive_zero_terms(prover: Prover, _: Poly, hinted: bool) -> Iterator[ProofNode]:
    """Yield equations from squares that the hypotheses force to zero: the written ones if `hinted`, else inferred."""
    if not (prover.proofs or prover.state.solutions):
        return
    cone = Cone(prover, [proof.poly for proof in prover.proofs])
    candidates = prover.hints.nonnegative_proofs if hinted else _infer_squares(prover, cone.get_sites())
    # Once an equation is solved, the mean of a square may normalize to zero.
    pairs = [(proof, use_inferred_sign(prover.state, Poly())) for proof in candidates if not proof.poly]
    if cone.add_lemmas([proof for proof in candidates if proof.poly], 1):
        cone.add_assumptions()
        if not hinted:
            cone.instantiate_patterns(1)
        pairs += cone.find_tight_inequalities()
    for proof, upper in pairs:
        yield from try_rule(_derive_innermost_zero, prover.state, proof, upper)


def _infer_squares(prover: Prover, sites: list[MatchSite]) -> list[ProofNode]:
    return [
        *definiteness.derive_form_bounds(prover, sites, strict=False, mixed=False),
        *bounds.derive_square_bounds(prover, sites, mixed=False),
    ]


def prove_by_squaring(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Prove that the matrix entry or random variable `p` is zero by proving that its aggregated square is."""
    state = prover.state
    rows = [i for i in sorted(p.get_indices()) if not i.pinned and is_summable(i) and not i.get_dependencies()]
    if not (rows or p.is_random()) or not (prover.equalities or state.solutions) or len(p) > 6:
        return None
    squared = aggregate_square(state, p, rows, () if p.is_random() else None)
    zero = prover.prove_goal(squared.poly, NIL, min(depth - 1, 1))
    return zero and restate_proof(state, _derive_innermost_zero(state, squared, zero), p)


def derive_log_comparisons(prover: Prover, goal: Poly) -> Iterator[ProofNode]:
    """Yield the logarithm of each assumed comparison of exponentials, if `goal` has no exponential."""
    for proof in prover.proofs if HeadKind.EXP not in get_kinds(goal) else ():
        if len(proof.poly) == 2 and HeadKind.EXP in get_kinds(proof.poly):
            yield from try_rule(log_increases, prover.state, *split_by_sign(proof.poly), proof)


def simplify_assumptions(prover: Prover, _: Poly) -> Iterator[ProofNode]:
    return (new for proof in prover.proofs for new in _simplify_proof(prover.state, proof))


def _derive_innermost_zero(state: ProofState, proof: ProofNode, upper: ProofNode) -> ProofNode:
    """Return the simplest equation that follows from `proof` of p >= 0 and `upper` of p <= 0."""
    zero = intersect_signs(state, proof, upper)
    match certificates.RULES.get(proof.rule), proof.arguments:
        case certificates.square_nonnegative, (base,):
            return take_root(state, zero, base)
        case certificates.sum_proof_over, (term, indices):
            return _derive_innermost_zero(state, term, expectation.term_of_zero_sum(state, term, indices, (), 0, zero))
        case expectation.take_mean, (term, given):
            return _derive_innermost_zero(state, term, expectation.term_of_zero_sum(state, term, (), given, 1, zero))
        case certificates.multiply_proofs, (first, second) if POS in (first.mask, second.mask):
            divisor, term = (first, second) if first.mask == POS else (second, first)
            return _derive_innermost_zero(state, term, divide_proofs(state, zero, divisor, term.poly))
        case certificates.multiply_by_poly, (term, p) if has_sign(state, p, POS) and term.mask == NONNEG:
            quotient = divide_proofs(state, zero, use_inferred_sign(state, p), term.poly)
            return _derive_innermost_zero(state, term, quotient)
        case quadratic_forms.instantiate_form, (matrix, form, vector, *_):
            norm = definiteness.prove_norm_nonnegative(state, blocks.multiply_matrices(state, matrix, vector))
            return _derive_innermost_zero(state, norm, quadratic_forms.null_vector(state, matrix, form, vector, zero))
    return next(_simplify_proof(state, zero), zero)


def _simplify_proof(state: ProofState, equation: ProofNode) -> Iterator[ProofNode]:
    if equation.mask == NIL:
        yield from try_rule(_isolate_zero_factor, state, equation)
    a, b = split_by_sign(equation.poly)
    kinds = get_kinds(equation.poly)
    if HeadKind.LOG in kinds:
        yield from try_rule(exp_increases, state, a, b, equation)
    if HeadKind.EXP in kinds and len(equation.poly) <= 4:
        yield from try_rule(log_increases, state, a, b, equation)
    if any(map(has_root, equation.poly)):
        yield from try_rule(multiply_by_poly, state, equation, a + b)


def _isolate_zero_factor(state: ProofState, equation: ProofNode) -> ProofNode | None:
    coefficient, factors = factorise_poly(state, equation.poly)
    if len(factors) == 1 and factors[0][1] == 1:
        return None
    undecided = [
        (base, k) for base, k in factors if k > 0 and not prove_sign(state, base, NONZERO, thorough=len(base) > 2)
    ]
    if len(undecided) != 1 or undecided[0][1] % 1:
        return None
    base, k = undecided[0]
    others = multiply_polys([build_power(state, other, -e) for other, e in factors if other != base])
    proof = multiply_by_poly(state, equation, others * (1 / Fraction(coefficient)))
    while k > 1:  # reduce base^k = 0 to base = 0
        proof = multiply_by_poly(state, proof, base) if k % 2 else take_root(state, proof, base ** int(k // 2))
        k = k + 1 if k % 2 else k // 2
    return restate_proof(state, proof, base)
