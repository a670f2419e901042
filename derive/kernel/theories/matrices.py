"""Inverse, pseudo-inverse and determinant of a matrix that is given by its entry in row r and column c.

The entry (i, j) of an inverse has two parts: the matrix, and links from i to its column and from j to its row. The
bound indices are unordered, so an inverse commutes with transposition, and a determinant is invariant under it.
"""

from __future__ import annotations

from derive.kernel.core.atoms import DELTA, Index, intern_head
from derive.kernel.core.binders import contract_deltas, sum_over
from derive.kernel.core.certificates import Conclusion, inference_rule, require_condition
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import ONE, ZERO, Poly, apply_head, from_atom, multiply_polys
from derive.kernel.core.signs import NIL, NONZERO, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.indicators import build_delta
from derive.kernel.theories.powers import build_power, build_symbolic_power, split_primitive
from derive.kernel.theories.series import product_over
from derive.messages import Message

LINK = intern_head(HeadKind.LINK, None)


def build_link(state: ProofState, bound: Poly, value: Poly) -> Poly:
    if (index := state.as_index(value)) is None:
        raise UnsupportedTermError(Message("shifted-inverse-entry"))
    return from_atom((LINK, (state.as_index(bound), index)))


def unpack_inverse(bound: list[Index], matrix: Poly, links: Poly) -> tuple[Poly, Index, Index, Poly, Poly]:
    """Convert the result of `open_atom` for an inverse to the arguments of `build_inverse_entry`."""
    (monomial,) = links
    linked = {args[0]: args[1] for (_, args), _ in monomial}
    r, c = bound
    return matrix, r, c, linked[c].to_poly(), linked[r].to_poly()


def _build_entry_atom(state: ProofState, kind: HeadKind, matrix: Poly, r: Index, c: Index, i: Poly, j: Poly) -> Poly:
    row, column = state.create_index(c.low, c.high), state.create_index(r.low, r.high)
    links = build_link(state, c.to_poly(), row.to_poly()) * build_link(state, r.to_poly(), column.to_poly())
    head, args = state.make_atom(kind, None, [matrix, links], [r, c])
    bindings = {row: state.as_index(i), column: state.as_index(j)}
    if None in bindings.values():
        raise UnsupportedTermError(Message("shifted-inverse-entry"))
    return state.resolve_atom(apply_head(head, tuple([bindings.get(index, index) for index in args])))


def _extract_scalar(state: ProofState, matrix: Poly, r: Index, c: Index) -> tuple[Poly, Poly]:
    """Return the scalar factor of `matrix`, and the remaining matrix."""
    scale, matrix = split_primitive(matrix)
    common = [f for f in next(iter(matrix)) if r not in f[0][1] and c not in f[0][1] and all(f in m for m in matrix)]
    remainder = Poly({tuple([f for f in monomial if f not in common]): k for monomial, k in matrix.items()})
    remainder_scale, remainder = split_primitive(remainder)
    return multiply_polys([from_atom(*factor) for factor in common]) * (scale * remainder_scale), remainder


def _match_diagonal(state: ProofState, matrix: Poly, r: Index, c: Index) -> Poly | None:
    """Return the entry (`r`, `r`) if `matrix` is diagonal, or None."""
    powers = matrix.group_by_power(apply_head(DELTA, (r, c)))
    return state.substitute_values(powers[1], {c: r.to_poly()}) if list(powers) == [1] else None


def _match_inverse(state: ProofState, matrix: Poly, r: Index, c: Index) -> Poly | None:
    """Return A if `matrix` is the atom for the inverse of A, or None."""
    atom = matrix.as_atom()
    if atom and atom[0].kind == HeadKind.INVERSE:
        bound, parts = state.open_atom(atom)
        inner, row, column, i, j = unpack_inverse(bound, *parts)
        if (
            {i, j} == {r.to_poly(), c.to_poly()}
            and inner.get_indices().isdisjoint((r, c))
            and row.get_range() == r.get_range()
        ):
            return state.substitute_values(inner, {row: i, column: j})
    return None


def build_inverse_entry(state: ProofState, matrix: Poly, r: Index, c: Index, i: Poly, j: Poly) -> Poly:
    if not matrix:
        raise ZeroDivisionError
    scale, matrix = _extract_scalar(state, matrix, r, c)
    if (diagonal := _match_diagonal(state, matrix, r, c)) is not None:
        entry = build_delta(state, i, j) * build_power(state, state.substitute_values(diagonal, {r: i}), -1)
    elif (inner := _match_inverse(state, matrix, r, c)) is not None:
        entry = state.substitute_values(inner, {r: i, c: j})
    else:
        entry = _build_entry_atom(state, HeadKind.INVERSE, matrix, r, c, i, j)
    return entry * build_power(state, scale, -1)


def build_pseudoinverse_entry(state: ProofState, matrix: Poly, r: Index, c: Index, i: Poly, j: Poly) -> Poly:
    return _build_entry_atom(state, HeadKind.PSEUDOINVERSE, matrix, r, c, i, j) if matrix else ZERO


def build_determinant(state: ProofState, matrix: Poly, r: Index, c: Index) -> Poly:

    size = sum_over(state, [r], ONE)
    if not matrix:
        return build_symbolic_power(state, ZERO, size)
    scale, matrix = _extract_scalar(state, matrix, r, c)
    if (diagonal := _match_diagonal(state, matrix, r, c)) is not None:
        value = product_over(state, r, diagonal)
    elif (inner := _match_inverse(state, matrix, r, c)) is not None:
        value = build_power(state, build_determinant(state, inner, r, c), -1)
    else:
        value = state.build_atom(HeadKind.DET, matrix, bound=[r, c])
    return value * build_symbolic_power(state, scale, size)


def is_invertible(state: ProofState, matrix: Poly, r: Index, c: Index) -> bool:
    return prove_sign(state, build_determinant(state, matrix, r, c), NONZERO, thorough=True)


def _check_matrix_indices(r: Index, c: Index) -> None:
    require_condition(
        r != c
        and all(
            i.low == ONE and i.high is not None and i.range_kind == RangeKind.INTEGER and not i.pinned for i in (r, c)
        )
    )
    require_condition(r not in c.get_dependencies() and c not in r.get_dependencies())


@inference_rule
def inverse_cancels(state: ProofState, matrix: Poly, r: Index, c: Index) -> Conclusion:
    """A matrix whose determinant is not zero, times its inverse, is the identity."""
    _check_matrix_indices(r, c)
    require_condition(r.get_range() == c.get_range() and is_invertible(state, matrix, r, c))
    k = state.create_index(r.low, r.high)
    entries = matrix.rename_indices({c: k}) * build_inverse_entry(state, matrix, r, c, k.to_poly(), c.to_poly())
    return contract_deltas(state, sum_over(state, [k], entries) - build_delta(state, r.to_poly(), c.to_poly())), NIL


@inference_rule
def apply_penrose(state: ProofState, matrix: Poly, r: Index, c: Index, row: Index, equation_index: int) -> Conclusion:
    """Every matrix A has a pseudo-inverse P, for which A P A = A, P A P = P and A P is symmetric."""
    _check_matrix_indices(r, c)
    require_condition(row not in (r, c) and row not in matrix.get_indices() and row.get_range() == r.get_range())
    column = state.create_index(c.low, c.high)

    def get_a(i: Index, j: Index) -> Poly:
        return matrix.rename_indices({r: i, c: j})

    def get_p(j: Index, i: Index) -> Poly:
        return build_pseudoinverse_entry(state, matrix, r, c, j.to_poly(), i.to_poly())

    if equation_index == 0:
        return sum_over(state, [row, column], get_a(r, column) * get_p(column, row) * get_a(row, c)) - matrix, NIL
    if equation_index == 1:
        return sum_over(state, [row, column], get_p(c, row) * get_a(row, column) * get_p(column, r)) - get_p(c, r), NIL
    return sum_over(state, [column], get_a(r, column) * get_p(column, row) - get_a(row, column) * get_p(column, r)), NIL
