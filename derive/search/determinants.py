"""Signs of determinants, and equations between them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from derive.kernel.core.certificates import ProofNode
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, Atom, Poly, from_atom
from derive.kernel.core.signs import NIL, NONNEG, NONZERO, POS
from derive.kernel.theories import blocks, quadratic_forms
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.determinants import determinant_lemma, has_inverse
from derive.search.budgets import try_rule
from derive.search.congruences import derive_congruences
from derive.search.definiteness import as_matrix, build_generic_form, get_operand_matrix
from derive.search.matcher import open_monomial, split_at_cut
from derive.search.prover import Prover


def prove_determinant_sign(prover: Prover, atom: Atom, goal_mask: int) -> ProofNode | None:
    state, m = prover.state, get_operand_matrix(prover.state, atom)
    may_be_definite = goal_mask & POS and blocks.transpose_matrix(state, m) == m
    if may_be_definite and (form_proofs := prover.prove_shallow(build_generic_form(state, m), POS)):
        return quadratic_forms.determinant_of_definite(state, m, form_proofs[0])
    tactics = [_prove_by_stated_inverse, _prove_by_equal_matrix] if goal_mask == NONZERO else []
    if may_be_definite:
        tactics.insert(
            0 if prover.hints.definite_matrices else len(tactics), partial(_prove_by_definiteness, m, goal_mask)
        )
    return next(filter(None, (tactic(prover, atom) for tactic in tactics)), None)


def _prove_by_stated_inverse(prover: Prover, atom: Atom) -> ProofNode | None:
    state = prover.state
    for inverted, other in prover.hints.inverses:
        if atom in blocks.compute_det(state, inverted).get_atoms():
            unit = blocks.build_identity(state, other.heights)
            differences = blocks.subtract_matrices(state, blocks.multiply_matrices(state, inverted, other), unit)
            if all(zeros := [prover.prove_goal(difference, NIL, 1) for difference in differences.get_entries()]):
                lemmas = try_rule(has_inverse, state, inverted, other, *zeros)
                if lemmas and (proof := prover.with_lemmas(lemmas).prove_goal(from_atom(atom), NONZERO, 0)):
                    return proof
    return None


def _prove_by_equal_matrix(prover: Prover, atom: Atom) -> ProofNode | None:
    for other in prover.get_nonzero_determinants() if prover.equalities else ():
        congruences = prover.filter_new(derive_congruences(prover, from_atom(atom) - from_atom(other)))
        if congruences and (proof := prover.with_lemmas(congruences).prove_goal(from_atom(atom), NONZERO, 0)):
            return proof
    return None


def _prove_by_definiteness(m: BlockMatrix, goal_mask: int, prover: Prover, _: Atom) -> ProofNode | None:
    state = prover.state
    for mask in (POS,) if goal_mask == NONZERO else (POS, NONNEG):
        if (proof := prover.prove_goal(build_generic_form(state, m), mask, 2)) is not None:
            if mask == NONNEG and not goal_mask & NIL:
                proof = quadratic_forms.nonsingular_form(state, m, proof)
            return quadratic_forms.determinant_of_definite(state, m, proof)
    return None


def derive_determinant_identities(prover: Prover, p: Poly) -> Iterator[ProofNode]:
    """Yield the matrix determinant lemma for each factorization of one term of a determinant's operand in `p`."""
    state = prover.state
    nested = [
        inner
        for atom in p.get_atoms()
        if atom[0].kind == HeadKind.LOG
        for inner in state.open_atom(atom)[1][0].get_atoms()
    ]
    for atom in [atom for atom in (*p.get_atoms(), *nested) if atom[0].kind == HeadKind.DET]:
        (r, c), (entry,) = state.open_atom(atom)
        for monomial, k in entry.items() if 1 < len(entry) <= 4 and r.high != ONE else ():
            remainder, site = as_matrix(state, entry - Poly({monomial: k}), r, c), open_monomial(state, monomial)
            for cut in (None, *site.bound):
                if parts := split_at_cut(state, site, r, c, cut):
                    u, v = as_matrix(state, parts[0] * k, r, cut), as_matrix(state, parts[1], cut, c)
                    yield from try_rule(determinant_lemma, state, remainder, u, v)
