"""Tactics that reduce a goal to simpler goals. Each takes a prover, a polynomial, a goal mask and a depth."""

from __future__ import annotations

from functools import partial, reduce
from math import gcd, lcm

from derive.kernel.core.certificates import (
    ProofNode,
    assume_case,
    combine_linear,
    divide_proofs,
    eliminate_case,
    intersect_signs,
    merge_cases,
    multiply_by_poly,
    multiply_proofs,
    restate_proof,
    square_nonnegative,
    use_inferred_sign,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, ZERO, Fraction, Poly, from_atom, from_number, get_parts, sum_polys
from derive.kernel.core.signs import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    has_sign,
    is_integer,
    negate_mask,
    prove_sign,
)
from derive.kernel.core.state import ProofState
from derive.kernel.theories.indicators import absolute_value, indicator_value
from derive.kernel.theories.inequalities import exp_increases, log_increases, power_increases
from derive.kernel.theories.powers import build_abs, build_exp, build_log, build_power, factorise_poly
from derive.search.budgets import try_rule
from derive.search.cone import find_contradiction
from derive.search.matcher import get_kinds, has_root
from derive.search.prover import Prover

_CASE_MASKS: dict[str, int] = {HeadKind.ABS: NONNEG, HeadKind.POSITIVE: POS, HeadKind.ZERO: NIL}


def split_by_sign(p: Poly) -> tuple[Poly, Poly]:
    """Return a and b with positive coefficients such that `p` = a - b."""
    return Poly({m: c for m, c in p.items() if c > 0}), Poly({m: -c for m, c in p.items() if c < 0})


def prove_by_factors(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Prove the sign of `p` from those of its factors. Only factors that a shallow search leaves get `depth`."""
    state = prover.state
    coefficient, factors = factorise_poly(state, p)
    if not factors or (len(factors) == 1 and factors[0][1] == 1):
        return None
    if goal_mask == NIL:
        for base, k in factors:
            if k >= 1 and (zero := prover.prove_goal(base, NIL, depth - 1)):
                others = [build_power(state, other, e - (other == base)) for other, e in factors]
                return restate_proof(
                    state, reduce(partial(multiply_by_poly, state), [*others, from_number(coefficient)], zero), p
                )
        return None
    proof, undecided = use_inferred_sign(state, from_number(coefficient)), []
    for base, k in factors:
        if k % 2 != 1 and (goal_mask == NONNEG or k < 0):
            factor_proof = (
                square_nonnegative(state, build_power(state, base, k / Fraction(2)))
                if k % 2 == 0 and k > 0
                else use_inferred_sign(state, build_power(state, base, k))
            )
        elif k % 1:
            factor_proof = use_inferred_sign(state, build_power(state, base, k))
            if factor_proof.mask & NIL and (positive := prover.prove_goal(base, POS, depth)):
                factor_proof = power_increases(state, base, ZERO, k, positive)
        else:
            masks = (
                [NONZERO]
                if goal_mask == NONZERO or k % 2 == 0
                else [NONNEG, NONPOS]
                if goal_mask == NONNEG
                else [POS, NEG]
            )
            sign = next((candidate for mask in masks for candidate in prover.prove_shallow(base, mask)), None)
            if sign is None:
                undecided.append((base, k))
                continue
            factor_proof = _raise_proof(state, sign, int(k))
        proof = multiply_proofs(state, proof, factor_proof)
    for position, (base, k) in enumerate(undecided):
        masks = [NONZERO] if goal_mask == NONZERO or k % 2 == 0 else [goal_mask, negate_mask(goal_mask)]
        if position == len(undecided) - 1 and len(masks) == 2:
            masks = [masks[0] if proof.mask & POS else masks[1]]
        sign = next(filter(None, (prover.prove_goal(base, mask, depth) for mask in masks)), None) if depth else None
        if sign is None:
            return (
                split_cases(prover, base, POS, p, goal_mask, depth)
                if (len(undecided) > 1 or is_integer(state, p)) and depth > 1 and k > 0
                else None
            )
        proof = multiply_proofs(state, proof, _raise_proof(state, sign, int(k)))
    return restate_proof(state, proof, p)


def _raise_proof(state: ProofState, proof: ProofNode, k: int) -> ProofNode:
    """Return the sign of `proof.poly` to the power `k`."""
    if k < 0:
        return multiply_by_poly(state, _raise_proof(state, proof, -k), build_power(state, proof.poly, 2 * k))
    if k % 2:
        return proof if k == 1 else multiply_proofs(state, proof, _raise_proof(state, proof, k - 1))
    half = _raise_proof(state, proof, k // 2)
    return intersect_signs(state, multiply_proofs(state, half, half), square_nonnegative(state, half.poly))


def prove_by_completing_square(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """4a (a x^2 + b x + c) = (2a x + b)^2 + (4ac - b^2). Repeated, this is an exact LDL decomposition."""
    state, options = prover.state, []
    for atom in p.get_atoms():
        powers = p.group_by_power(atom)
        step = Fraction(gcd(*[e.numerator for e in powers]), lcm(*[e.denominator for e in powers]))
        is_signed = has_sign(state, Poly({((atom, 1),): 1}), NONNEG)
        step = (
            max(powers) / Fraction(2)
            if len(powers) <= 2 and (max(powers) % 2 == 0 or is_signed) and 0 in powers
            else step
        )
        if min(powers) >= 0 and max(powers) == 2 * step:
            options.append((len(powers[2 * step]), atom[0].kind != HeadKind.ENTRY, atom, step, powers))
    for *_, atom, step, powers in sorted(options, key=lambda option: option[:3])[:2]:
        a, b, c = (powers.get(k * step, ZERO) for k in (2, 1, 0))
        for leading in prover.prove_shallow(a, POS) if len(p) <= 200 else ():
            if (remainder := prover.prove_goal(a * c * 4 - b * b, goal_mask, depth)) is not None:
                combined = combine_linear(
                    state, ((1, square_nonnegative(state, a * from_atom(atom, step) * 2 + b)), (1, remainder))
                )
                return divide_proofs(state, combined, combine_linear(state, ((4, leading),)), p)
    return None


def prove_by_monotonicity(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    state, (a, b) = prover.state, split_by_sign(p)
    kinds = get_kinds(p)
    if HeadKind.LOG in kinds and (
        proof := prover.prove_goal(build_exp(state, a) - build_exp(state, b), goal_mask, depth - 1)
    ):
        return exp_increases(state, a, b, proof)
    if (
        kinds & {HeadKind.EXP, HeadKind.PRODUCT}
        and len(p) == 2
        and prove_sign(state, a, POS)
        and prove_sign(state, b, POS)
    ):
        proof = prover.prove_goal(build_log(state, a) - build_log(state, b), goal_mask, depth - 1)
        return proof and log_increases(state, a, b, proof)
    degree = lcm(*[e.denominator for monomial in p for _, e in monomial], 2 if HeadKind.ABS in kinds else 1)
    if degree == 1 and (prover.inequalities or prover.equalities) and len(p) <= 3:
        degree = 2
    if degree > 1 and not prove_sign(state, a, NONNEG):  # move the roots to one side
        a = Poly({m: c for m, c in p.items() if c > 0 and has_root(m)})
        b = a - p
    if not (1 < degree <= 6 and a and b and prove_sign(state, a, NONNEG)):
        return None
    magnitude = b if goal_mask == NIL or prove_sign(state, b, NONNEG, thorough=degree % 2 == 1) else build_abs(state, b)
    if proof := prover.prove_goal(a**degree - magnitude**degree, goal_mask, depth - 1):
        bound_proof = prover.prove_goal(magnitude - b, NONNEG, 1) if magnitude != b else use_inferred_sign(state, ZERO)
        return bound_proof and combine_linear(
            state, ((1, power_increases(state, a, magnitude, degree, proof)), (1, bound_proof))
        )
    return None


def split_cases(
    prover: Prover, discriminant: Poly, mask: int, p: Poly, goal_mask: int, depth: int, kind: str = ""
) -> ProofNode | None:
    """Prove the goal by cases on whether `discriminant` has a sign in `mask`, eliminating an atom of `kind`."""
    state, proofs = prover.state, []
    if len(prover.cases) >= 7 or (discriminant, kind) in prover.cases:
        return None
    for side in (mask, ANY ^ mask):
        case_proof = assume_case(state, discriminant, side)
        lemmas = [
            intersect_signs(state, case_proof, use_inferred_sign(state, discriminant))
            if side == NONZERO
            else case_proof
        ]
        # An enclosing case may have split on the same polynomial: p <= 0 and p != 0 give p < 0.
        lemmas += [
            intersect_signs(state, case_proof, bound)
            for bound in prover.inequalities
            if bound.poly == discriminant and bound.mask in (NONNEG, NONPOS) and side & bound.mask in (POS, NEG)
        ]
        if kind == HeadKind.ABS:
            lemmas.append(
                absolute_value(state, case_proof if side & POS else combine_linear(state, ((-1, case_proof),)))
            )
        elif kind:
            lemmas.append(indicator_value(state, case_proof, side))
        if len(discriminant) == 2 and HeadKind.EXP in get_kinds(discriminant):
            lemmas += try_rule(log_increases, state, *split_by_sign(discriminant), case_proof)
        inner = prover.with_lemmas(lemmas, (discriminant, kind))
        contradiction = find_contradiction(inner)
        proof = (
            eliminate_case(state, contradiction, p)
            if contradiction and contradiction.cases
            else inner.prove_goal(p, goal_mask, depth)
        )
        if proof is None:
            return None
        proofs.append(proof)
    return merge_cases(state, discriminant, mask, *proofs)


def prove_by_case_analysis(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Split cases on the sign inside an absolute value or an indicator, or on whether an event occurs."""
    state = prover.state
    atoms = p.get_atoms() + [
        atom
        for proof in prover.inequalities + prover.equalities
        for atom in proof.poly.get_atoms()
        if atom[0].kind == HeadKind.ABS
    ]
    for atom in sorted(atoms, key=lambda atom: -atom[0].size):
        kind = atom[0].kind
        if kind in _CASE_MASKS and (get_parts(atom)[0], kind) not in prover.cases:
            return split_cases(prover, get_parts(atom)[0], _CASE_MASKS[kind], p, goal_mask, depth, kind)
        if atom[0].is_idempotent and goal_mask == NONNEG and atom in p.get_atoms():
            powers, indicator = p.group_by_power(atom), from_atom(atom)
            if_zero = prover.prove_goal(powers.get(0, ZERO), NONNEG, depth)
            if if_zero and (if_one := prover.prove_goal(sum_polys(powers.values()), NONNEG, depth)):
                sides = (
                    (1, multiply_proofs(state, if_one, square_nonnegative(state, indicator))),
                    (1, multiply_proofs(state, if_zero, square_nonnegative(state, ONE - indicator))),
                )
                return combine_linear(state, sides)
            return None
    return None


def prove_by_two_bounds(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Prove `p` = 0 from `p` >= 0 and `p` <= 0, or `p` > 0 from `p` >= 0 and `p` != 0."""
    state = prover.state
    has_nonstrict_bound = any(proof.mask & NIL or is_integer(state, proof.poly) for proof in prover.proofs)
    # Strict bounds on real numbers define an open set, so they imply no equation.
    if not prover.inequalities or (goal_mask == NIL and not (has_nonstrict_bound or state.solutions)):
        return None
    lower = prover.prove_goal(p, NONNEG, depth - 1)
    other = lower and prover.prove_goal(p, NONPOS if goal_mask == NIL else NONZERO, depth - 1)
    return intersect_signs(state, lower, other) if lower and other else None
