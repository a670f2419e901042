"""Two rules that relate determinants to matrix products."""

from __future__ import annotations

from derive.kernel.core.binders import is_identically_zero
from derive.kernel.core.certificates import Conclusion, ProofNode, inference_rule, require_condition
from derive.kernel.core.signs import NIL, NONZERO, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.blocks import (
    BlockMatrix,
    add_matrices,
    build_identity,
    compute_det,
    invert_matrix,
    multiply_chain,
    multiply_matrices,
    subtract_matrices,
)


@inference_rule
def has_inverse(state: ProofState, matrix: BlockMatrix, other: BlockMatrix, *zeros: ProofNode) -> Conclusion:
    """A square matrix with a right inverse has a non-zero determinant."""
    require_condition(matrix.heights == matrix.widths == other.heights == other.widths)
    differences = subtract_matrices(
        state, multiply_matrices(state, matrix, other), build_identity(state, matrix.heights)
    ).get_entries()
    require_condition(len(differences) == len(zeros) and not any(zero.cases for zero in zeros))
    require_condition(
        all(
            zero.mask == NIL and is_identically_zero(state, zero.poly - difference)
            for zero, difference in zip(zeros, differences, strict=True)
        )
    )
    return compute_det(state, matrix), NONZERO


@inference_rule
def determinant_lemma(state: ProofState, a: BlockMatrix, u: BlockMatrix, v: BlockMatrix) -> Conclusion:
    """det(A + U V) = det(A) det(I + V A^{-1} U) for invertible A."""
    require_condition(a.heights == a.widths == u.heights == v.widths and u.widths == v.heights)
    require_condition(prove_sign(state, compute_det(state, a), NONZERO, thorough=True))
    capacitance = add_matrices(
        state, [build_identity(state, v.heights), multiply_chain(state, v, invert_matrix(state, a), u)]
    )
    return compute_det(state, add_matrices(state, [a, multiply_matrices(state, u, v)])) - compute_det(
        state, a
    ) * compute_det(state, capacitance), NIL
