"""Definite matrices, through their quadratic forms at a generic vector z, whose only hypothesis is z != 0."""

from __future__ import annotations

from derive.kernel.core.binders import is_identically_zero
from derive.kernel.core.certificates import Conclusion, ProofNode, inference_rule, require_condition
from derive.kernel.core.polynomial import Poly
from derive.kernel.core.signs import NIL, NONNEG, NONPOS, NONZERO, POS, mask_implies, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import UNIT_SIZES, BlockMatrix, Sizes
from derive.messages import Message
from derive.terms.tree import Symbol


class GenericVector(Symbol):
    """An internal symbol for an arbitrary non-zero vector."""

    digest_tag = "Probe"


def get_generic_vector(state: ProofState, sizes: Sizes) -> BlockMatrix:
    if not all(prove_sign(state, size, POS) for size in sizes):
        raise UnsupportedTermError(Message("empty-definite-matrix"))
    symbol = state.generic_vectors.setdefault(sizes, GenericVector("z" + "'" * len(state.generic_vectors)))
    return blocks.build_matrix(state, sizes, UNIT_SIZES, lambda i, _: state.build_entry(symbol, [i]))


def build_form(state: ProofState, matrix: BlockMatrix, left: BlockMatrix, right: BlockMatrix | None = None) -> Poly:
    return blocks.multiply_chain(state, blocks.transpose_matrix(state, left), matrix, right or left).cells[0][0]


def _check_form_proof(state: ProofState, matrix: BlockMatrix, proof: ProofNode) -> None:
    """Check that `proof` shows the quadratic form of `matrix` to be non-negative at every generic vector."""
    require_condition(matrix.heights == matrix.widths and not proof.cases and mask_implies(proof.mask, NONNEG))
    require_condition(
        not any(
            isinstance(symbol, GenericVector)
            for p in matrix.get_entries()
            for head, _ in p.get_atoms()
            for symbol in head.symbols
        )
    )
    require_condition(
        is_identically_zero(state, proof.poly - build_form(state, matrix, get_generic_vector(state, matrix.heights)))
    )


@inference_rule
def generic_vector_nonzero(state: ProofState, sizes: Sizes) -> Conclusion:
    """The generic vector has a positive norm."""
    return blocks.compute_squared_norm(state, get_generic_vector(state, sizes)), POS


@inference_rule
def instantiate_form(
    state: ProofState, matrix: BlockMatrix, proof: ProofNode, vector: BlockMatrix, *norm_proofs: ProofNode
) -> Conclusion:
    """A semidefinite form is non-negative at any vector. A definite form is positive at a non-zero vector."""
    _check_form_proof(state, matrix, proof)
    require_condition(vector.widths == UNIT_SIZES and vector.heights == matrix.heights)
    require_condition(
        all(
            norm_proof.mask == POS
            and is_identically_zero(state, norm_proof.poly - blocks.compute_squared_norm(state, vector))
            for norm_proof in norm_proofs
        )
    )
    return build_form(state, matrix, vector), proof.mask if norm_proofs else NONNEG


@inference_rule
def determinant_of_definite(state: ProofState, matrix: BlockMatrix, proof: ProofNode) -> Conclusion:
    """The determinant has the sign of the form: no matrix on the segment from this one to I is singular."""
    _check_form_proof(state, matrix, proof)
    return blocks.compute_det(state, matrix), proof.mask | POS


@inference_rule
def nonsingular_form(state: ProofState, matrix: BlockMatrix, proof: ProofNode) -> Conclusion:
    """A symmetric semidefinite matrix with a non-zero determinant is definite."""
    _check_form_proof(state, matrix, proof)
    require_condition(_is_symmetric(state, matrix) and prove_sign(state, blocks.compute_det(state, matrix), NONZERO))
    return proof.poly, POS


@inference_rule
def cauchy_schwarz_for_form(
    state: ProofState, matrix: BlockMatrix, proof: ProofNode, u: BlockMatrix, v: BlockMatrix
) -> Conclusion:
    """(u^T A v)^2 <= (u^T A u)(v^T A v) for symmetric semidefinite A."""
    require_condition(_is_symmetric(state, matrix))
    return instantiate_form(state, matrix, proof, u).poly * instantiate_form(state, matrix, proof, v).poly - build_form(
        state, matrix, u, v
    ) ** 2, NONNEG


@inference_rule
def null_vector(
    state: ProofState, matrix: BlockMatrix, proof: ProofNode, vector: BlockMatrix, zero: ProofNode
) -> Conclusion:
    """For symmetric semidefinite A, v^T A v = 0 implies A v = 0."""
    require_condition(
        is_identically_zero(state, instantiate_form(state, matrix, proof, vector).poly - zero.poly)
        and mask_implies(zero.mask, NONPOS)
    )
    require_condition(_is_symmetric(state, matrix))
    return blocks.compute_squared_norm(state, blocks.multiply_matrices(state, matrix, vector)), NIL


def _is_symmetric(state: ProofState, matrix: BlockMatrix) -> bool:
    return all(
        prove_sign(state, p, NIL, True)
        for p in blocks.subtract_matrices(state, matrix, blocks.transpose_matrix(state, matrix)).get_entries()
    )
