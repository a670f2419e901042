"""The order in which tactics are tried. Depth 0 is the shallow search that normalization may call."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from derive.kernel.core.certificates import (
    ProofNode,
    assume_case,
    combine_linear,
    eliminate_case,
    merge_cases,
    restate_proof,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Fraction, Poly
from derive.kernel.core.signs import NEG, NIL, NONZERO, POS
from derive.kernel.theories.powers import split_primitive
from derive.search import bounds, congruences, definiteness, derived_equations, determinants, ranges, tactics
from derive.search.budgets import get_budget_share, run_with_budget
from derive.search.cone import Cone, find_contradiction
from derive.search.equations import combine_proofs, is_derived_by
from derive.search.induction import prove_by_induction
from derive.search.matcher import get_kinds
from derive.search.pointwise import prove_pointwise
from derive.search.prover import Prover, Tactic

LemmaSource = Callable[[Prover, Poly], Iterable[ProofNode]]


def select_tactics(p: Poly, goal_mask: int, depth: int, in_case_split: bool) -> list[Tactic]:
    if goal_mask == NONZERO:
        shallow: list[Tactic] = [
            tactics.prove_by_factors,
            _prove_by_nonzero_assumption,
            _prove_by_determinant,
            _prove_by_strict_sign,
        ]
        return [*shallow, _prove_by_excluding_zero] if depth else shallow
    shallow = [
        partial(_run_shallow, tactic)
        for tactic in ([_prove_by_equations] if goal_mask == NIL else [_prove_by_cone, tactics.prove_by_factors])
    ]
    if not depth:
        return shallow
    cases = partial(_run_on_remainder, tactics.prove_by_case_analysis)
    kinds = get_kinds(p)
    if kinds & {HeadKind.POSITIVE, HeadKind.ZERO} or (in_case_split and p.as_constant()):
        return [*shallow, cases]
    if HeadKind.ABS in kinds or any(head.is_idempotent and head.kind == HeadKind.ENTRY for head, _ in p.get_atoms()):
        shallow.append(cases)
    elif any(head.kind == HeadKind.MEAN and HeadKind.POSITIVE in get_kinds(head.parts[0]) for head, _ in p.get_atoms()):
        shallow.append(prove_pointwise)
    if goal_mask == NIL:
        return [
            *shallow,
            partial(_prove_with_lemmas, partial(derived_equations.derive_zero_terms, hinted=True)),
            partial(_run_shallow, prove_by_induction),
            _prove_by_equations,
            _prove_by_lemma_search,
            cases,
            prove_pointwise,
            tactics.prove_by_monotonicity,
            tactics.prove_by_factors,
            tactics.prove_by_two_bounds,
            derived_equations.prove_by_squaring,
            prove_by_induction,
        ]
    return [
        *shallow,
        _prove_by_determinant,
        _prove_by_simple_monotonicity,
        partial(_prove_with_lemmas, derived_equations.derive_log_comparisons),
        _prove_by_cone,
        tactics.prove_by_factors,
        cases,
        partial(_run_on_remainder, tactics.prove_by_completing_square),
        prove_pointwise,
        tactics.prove_by_monotonicity,
        *([tactics.prove_by_two_bounds] if goal_mask == POS else []),
        _prove_by_lemma_search,
        prove_by_induction,
    ]


def _run_shallow(tactic: Tactic, prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    return tactic(prover, p, goal_mask, 0)


def _run_on_remainder(tactic: Tactic, prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Prove the remainder of `p` modulo the equations, unless it is longer; otherwise apply `tactic` to `p`."""
    remainder, multipliers = prover.equations.reduce_poly(p)
    if (
        not multipliers
        or not (prover.cases or len(remainder) <= len(p))
        or all(is_derived_by(proof, restate_proof) for proof in multipliers)
    ):
        return tactic(prover, p, goal_mask, depth)
    proof = prover.prove_goal(remainder, goal_mask, depth)
    return proof and combine_linear(prover.state, ((1, proof), (1, combine_proofs(prover.state, multipliers))))


def _prove_by_equations(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    return prover.equations.prove_zero(p, thorough=depth > 0)


def _prove_with_lemmas(source: LemmaSource, prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    lemmas = prover.filter_new(source(prover, p)) if depth > 1 else []
    return prover.with_lemmas(lemmas).prove_goal(p, goal_mask, 1) if lemmas else None


def _prove_by_lemma_search(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    sources: tuple[LemmaSource, ...] = (
        derived_equations.simplify_assumptions,
        ranges.widen_triangular_sums,
        ranges.align_ranges,
        determinants.derive_determinant_identities,
        congruences.derive_exponent_sums,
        congruences.derive_congruences,
        partial(derived_equations.derive_zero_terms, hinted=False),
        bounds.derive_summand_bounds,
    )
    for source in sources if depth > 1 else ():
        if lemmas := run_with_budget(get_budget_share(), partial(prover.filter_new, source(prover, p))):
            prover = prover.with_lemmas(lemmas)
            if proof := run_with_budget(get_budget_share(), partial(prover.prove_goal, p, goal_mask, depth - 1)):
                return proof
    return None


def _prove_by_simple_monotonicity(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Apply monotonicity early if `p` has a root of a polynomial or compares two exponentials."""
    has_group_root = any(atom[0].kind == HeadKind.GROUP and e % 1 for monomial in p for atom, e in monomial)
    is_simple = has_group_root or (
        len(p) == 2 and all(any(a[0].kind == HeadKind.EXP or e % 1 for a, e in m) for m in p)
    )
    return tactics.prove_by_monotonicity(prover, p, goal_mask, depth) if is_simple else None


def _prove_by_cone(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Extend a cone in stages, cheapest and likeliest first, and solve after each stage that adds an inequality."""
    if not (prover.proofs or depth or prover.state.generic_vectors):
        return None
    cone, strict = Cone(prover, [p]), goal_mask == POS
    stages: list[Callable[[], bool]] = [
        lambda: (
            cone.add_assumptions() | cone.add_lemmas(definiteness.derive_gram_bounds(prover.state, cone.get_sites), 1)
            or True
        ),
        lambda: cone.instantiate_patterns(1),
    ]
    if depth:
        stages = [
            lambda: cone.add_assumptions() | cone.add_lemmas(prover.hints.nonnegative.values(), 2) or True,
            lambda: (
                cone.add_lemmas(bounds.derive_venn_bounds(prover), 0)
                | cone.add_lemmas(definiteness.derive_basic_forms(prover, cone.get_sites), 1)
            ),
            lambda: cone.add_lemmas(definiteness.derive_hinted_forms(prover), 1),
            lambda: (
                cone.add_lemmas(definiteness.derive_difference_forms(prover), 2)
                | cone.add_lemmas(bounds.derive_difference_squares(prover), 1)
            ),
            lambda: (
                cone.add_lemmas(definiteness.derive_form_bounds(prover, cone.get_sites(), strict, mixed=False), 2)
                | cone.add_lemmas(bounds.derive_square_bounds(prover, cone.get_sites(), mixed=False), 1)
            ),
            lambda: (
                cone.add_lemmas(
                    [*bounds.derive_tail_bounds(prover, p), *bounds.derive_tangent_bounds(prover, cone.get_sites())], 3
                )
                | cone.add_products()
                | cone.instantiate_patterns(2)
            ),
            lambda: cone.add_lemmas(bounds.derive_square_bounds(prover, cone.get_sites(), mixed=True), 1),
            lambda: cone.add_lemmas(definiteness.derive_form_bounds(prover, cone.get_sites(), strict, mixed=True), 2),
            lambda: cone.instantiate_patterns(1),
            lambda: bool(prover.equations.patterns) and (prover.equations.explore_rewrites(30) or True),
        ]
    return next(filter(None, (cone.prove_goal(p, strict) for stage in stages if stage())), None)


def _prove_by_determinant(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    scale, remainder = split_primitive(p) if p else (1, p)
    atom = remainder.as_atom()
    if not depth or not atom or atom[0].kind != HeadKind.DET or (scale < 0 and goal_mask != NONZERO):
        return None
    proof = determinants.prove_determinant_sign(prover, atom, goal_mask)
    return proof and combine_linear(prover.state, ((scale, proof),))


def _prove_by_nonzero_assumption(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    remainder, multipliers = prover.equations.reduce_poly(p)
    for proof in prover.inequalities if remainder else ():
        other, other_multipliers = prover.equations.reduce_poly(proof.poly)
        if not proof.mask & NIL and other and split_primitive(other)[1] == split_primitive(remainder)[1]:
            ratio = split_primitive(remainder)[0] * Fraction(1) / split_primitive(other)[0]
            parts = (
                (ratio, proof),
                (-ratio, combine_proofs(prover.state, other_multipliers)),
                (1, combine_proofs(prover.state, multipliers)),
            )
            return combine_linear(prover.state, parts)
    return None


def _prove_by_strict_sign(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    for search_depth in dict.fromkeys((0, depth - 1)):
        if proof := prover.prove_goal(p, POS, search_depth) or prover.prove_goal(p, NEG, search_depth):
            return proof
    return None


def _prove_by_excluding_zero(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    state = prover.state
    if not prover.proofs or not (
        contradiction := find_contradiction(prover.with_lemmas([assume_case(state, p, NIL)], (p, "")))
    ):
        return None
    return merge_cases(state, p, NIL, eliminate_case(state, contradiction, p), assume_case(state, p, NONZERO))
