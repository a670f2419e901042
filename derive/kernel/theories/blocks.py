"""Matrices as grids of blocks. A block is its entry at a generic row and column; a scalar is a 1 by 1 block."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import sum_over
from derive.kernel.core.polynomial import ONE, ZERO, Poly, consume_budget, from_number, sum_polys
from derive.kernel.core.signs import NONZERO, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.indicators import build_delta
from derive.kernel.theories.matrices import build_determinant, build_inverse_entry, build_pseudoinverse_entry
from derive.kernel.theories.powers import build_power
from derive.messages import Message

Sizes = tuple[Poly, ...]
UNIT_SIZES: Sizes = (ONE,)
MAX_UNROLLED_SIZE = 8  # the largest fixed size that is expanded entry by entry


class BlockMatrix(NamedTuple):
    heights: Sizes
    widths: Sizes
    cells: tuple[tuple[Poly, ...], ...]

    def is_scalar(self) -> bool:
        return self.heights == UNIT_SIZES and self.widths == UNIT_SIZES

    def get_entries(self) -> list[Poly]:
        return [cell for row in self.cells for cell in row]

    def map_entries(self, transform: Callable[[Poly], Poly]) -> BlockMatrix:
        return BlockMatrix(self.heights, self.widths, tuple([tuple(map(transform, row)) for row in self.cells]))

    def get_submatrix(self, rows: slice, columns: slice) -> BlockMatrix:
        return BlockMatrix(self.heights[rows], self.widths[columns], tuple([row[columns] for row in self.cells[rows]]))


def from_scalar(p: Poly) -> BlockMatrix:
    return BlockMatrix(UNIT_SIZES, UNIT_SIZES, ((p,),))


def get_axis_indices(state: ProofState, role: str, size: Poly) -> list[Index]:
    """Return the generic row or column index of a block of `size`, or [] if `size` is 1."""
    return [] if size == ONE else [state.get_named_index(role, ONE, size)]


def split_size(state: ProofState, size: Poly) -> Sizes:
    fixed = size.as_constant()
    return UNIT_SIZES * int(fixed) if fixed is not None and 1 < fixed <= MAX_UNROLLED_SIZE and state.unroll else (size,)


def build_matrix(state: ProofState, heights: Sizes, widths: Sizes, entry: Callable[[Poly, Poly], Poly]) -> BlockMatrix:
    """Return the matrix with `entry(i, j)` in row i and column j, counted from 1."""

    def get_positions(role: str, sizes: Sizes) -> list[Poly]:
        offsets = [ONE if n == ONE else state.get_named_index(role, ONE, n).to_poly() for n in sizes]
        return [sum_polys([*sizes[:k], offset]) if k else offset for k, offset in enumerate(offsets)]

    columns = get_positions("column", widths)
    return BlockMatrix(
        heights, widths, tuple([tuple([entry(i, j) for j in columns]) for i in get_positions("row", heights)])
    )


def _build_grid(heights: Sizes, widths: Sizes, cell: Callable[[int, int], Poly]) -> BlockMatrix:
    consume_budget(len(heights) * len(widths))
    return BlockMatrix(
        heights, widths, tuple([tuple([cell(i, j) for j in range(len(widths))]) for i in range(len(heights))])
    )


def build_identity(state: ProofState, sizes: Sizes, scale: Poly = ONE) -> BlockMatrix:
    blocks = [build_matrix(state, (n,), (n,), lambda i, j: build_delta(state, i, j) * scale).cells[0][0] for n in sizes]
    return _build_grid(sizes, sizes, lambda i, j: blocks[i] if i == j else ZERO)


def build_zeros(heights: Sizes, widths: Sizes) -> BlockMatrix:
    return _build_grid(heights, widths, lambda i, j: ZERO)


def get_entry(state: ProofState, m: BlockMatrix, i: Poly, j: Poly) -> Poly:
    """Return the entry (`i`, `j`) of `m`. The caller ensures that both are in range."""

    def select_blocks(role: str, sizes: Sizes, position: Poly) -> list[tuple[Poly, dict[Index, Poly]]]:
        if len(sizes) == 1:
            return [(ONE, dict.fromkeys(get_axis_indices(state, role, sizes[0]), position))]
        if set(sizes) != {ONE}:
            raise UnsupportedTermError(Message("block-matrix-entry"))
        return [(build_delta(state, position, from_number(k + 1)), {}) for k in range(len(sizes))]

    return sum_polys(
        [
            state.substitute_values(m.cells[a][b], at_row | at_column) * in_row * in_column
            for a, (in_row, at_row) in enumerate(select_blocks("row", m.heights, i))
            for b, (in_column, at_column) in enumerate(select_blocks("column", m.widths, j))
            if in_row and in_column
        ]
    )


def _repartition_matrix(state: ProofState, m: BlockMatrix, heights: Sizes, widths: Sizes) -> BlockMatrix:
    """Return `m` with the finer partition `heights` by `widths`."""
    if (m.heights, m.widths) == (heights, widths):
        return m
    if any(len(current) > 1 and current != target for current, target in ((m.heights, heights), (m.widths, widths))):
        raise UnsupportedTermError(Message("incompatible-partitions"))

    # An axis that is already partitioned keeps its blocks; the other is split by substituting for its generic index.
    def build_cell(a: int, b: int) -> Poly:
        bindings = {}
        for role, current, target, k in (("row", m.heights, heights, a), ("column", m.widths, widths, b)):
            if current != target:
                inner = get_axis_indices(state, role, target[k])
                bindings.update(
                    dict.fromkeys(
                        get_axis_indices(state, role, current[0]),
                        sum_polys(target[:k]) + (inner[0].to_poly() if inner else ONE),
                    )
                )
        return state.substitute_values(
            m.cells[a if m.heights == heights else 0][b if m.widths == widths else 0], bindings
        )

    return _build_grid(heights, widths, build_cell)


def _choose_finest_partition(options: Iterable[Sizes]) -> Sizes:
    options = list(options)
    if len({sum_polys(sizes) for sizes in options} if len(set(options)) > 1 else ()) > 1:
        raise UnsupportedTermError(Message("distinct-size-forms"))
    return max(options, key=len)


def add_matrices(state: ProofState, terms: Sequence[BlockMatrix]) -> BlockMatrix:
    heights, widths = (
        _choose_finest_partition(m.heights for m in terms),
        _choose_finest_partition(m.widths for m in terms),
    )
    terms = [_repartition_matrix(state, m, heights, widths) for m in terms]
    return _build_grid(heights, widths, lambda i, j: sum_polys([m.cells[i][j] for m in terms]))


def subtract_matrices(state: ProofState, left: BlockMatrix, right: BlockMatrix) -> BlockMatrix:
    return add_matrices(state, [left, right.map_entries(Poly.__neg__)])


def multiply_matrices(state: ProofState, left: BlockMatrix, right: BlockMatrix) -> BlockMatrix:
    if left.is_scalar() or right.is_scalar():
        factor, other = (left, right) if left.is_scalar() else (right, left)
        return other.map_entries(factor.cells[0][0].__mul__)
    inner = _choose_finest_partition([left.widths, right.heights])
    left, right = (
        _repartition_matrix(state, left, left.heights, inner),
        _repartition_matrix(state, right, inner, right.widths),
    )

    def multiply_blocks(a: Poly, b: Poly, size: Poly) -> Poly:
        if size == ONE:
            return a * b
        k = state.create_index(ONE, size)
        (column,), (row,) = get_axis_indices(state, "column", size), get_axis_indices(state, "row", size)
        return sum_over(state, [k], a.rename_indices({column: k}) * b.rename_indices({row: k}))

    return _build_grid(
        left.heights,
        right.widths,
        lambda i, j: sum_polys(
            [multiply_blocks(left.cells[i][k], right.cells[k][j], size) for k, size in enumerate(inner)]
        ),
    )


def transpose_matrix(state: ProofState, m: BlockMatrix) -> BlockMatrix:
    renaming = {}
    for size in (*m.heights, *m.widths):
        for row, column in zip(
            get_axis_indices(state, "row", size), get_axis_indices(state, "column", size), strict=True
        ):
            renaming.update({row: column, column: row})
    return _build_grid(m.widths, m.heights, lambda i, j: m.cells[j][i].rename_indices(renaming))


def _partition_square(state: ProofState, m: BlockMatrix) -> BlockMatrix:
    sizes = _choose_finest_partition([m.heights, m.widths])
    return _repartition_matrix(state, m, sizes, sizes)


def compute_trace(state: ProofState, m: BlockMatrix) -> Poly:
    m = _partition_square(state, m)
    terms = []
    for k, size in enumerate(m.heights):
        rows, columns = get_axis_indices(state, "row", size), get_axis_indices(state, "column", size)
        diagonal = state.substitute_values(m.cells[k][k], {c: r.to_poly() for r, c in zip(rows, columns, strict=True)})
        terms.append(sum_over(state, rows, diagonal))
    return sum_polys(terms)


def compute_squared_norm(state: ProofState, m: BlockMatrix) -> Poly:
    return sum_polys(
        [
            sum_over(
                state, get_axis_indices(state, "row", height) + get_axis_indices(state, "column", width), cell * cell
            )
            for height, row in zip(m.heights, m.cells, strict=True)
            for width, cell in zip(m.widths, row, strict=True)
        ]
    )


def join_blocks(state: ProofState, rows: Sequence[Sequence[BlockMatrix]]) -> BlockMatrix:
    heights = [_choose_finest_partition(m.heights for m in row) for row in rows]
    widths = [_choose_finest_partition(row[j].widths for row in rows) for j in range(len(rows[0]))]
    aligned = [
        [_repartition_matrix(state, m, h, w) for m, w in zip(row, widths, strict=True)]
        for row, h in zip(rows, heights, strict=True)
    ]
    cells = [sum([m.cells[k] for m in row], ()) for row, h in zip(aligned, heights, strict=True) for k in range(len(h))]
    return BlockMatrix(sum(heights, ()), sum(widths, ()), tuple(cells))


def get_generic_entry(state: ProofState, m: BlockMatrix) -> tuple[Poly, Index, Index]:
    """Return the entry of the single block `m` at a fresh row and column, and those two indices."""
    r, c = state.create_index(ONE, m.heights[0]), state.create_index(ONE, m.widths[0])
    return get_entry(state, m, r.to_poly(), c.to_poly()), r, c


def compute_det(state: ProofState, m: BlockMatrix) -> Poly:
    m = _partition_square(state, m)
    if set(m.heights) == {ONE}:
        return _expand_cofactors(m.cells)
    if len(m.heights) == 1:
        return build_determinant(state, *get_generic_entry(state, m))
    first, trailing = slice(1), slice(1, None)
    if not any(m.get_submatrix(first, trailing).get_entries()) or not any(
        m.get_submatrix(trailing, first).get_entries()
    ):
        return compute_det(state, m.get_submatrix(first, first)) * compute_det(
            state, m.get_submatrix(trailing, trailing)
        )
    pivot, other = _choose_pivot(state, m)
    return compute_det(state, m.get_submatrix(pivot, pivot)) * compute_det(
        state, _compute_schur_complement(state, m, pivot, other)
    )


def _expand_cofactors(cells: Sequence[Sequence[Poly]]) -> Poly:
    """Return the determinant of `cells`, by Laplace expansion along the first row."""
    consume_budget(len(cells))
    if not cells:
        return ONE
    return sum_polys(
        [cell * _expand_cofactors(_get_minor(cells, 0, j)) * (-1) ** j for j, cell in enumerate(cells[0]) if cell]
    )


def _get_minor(cells: Sequence[Sequence[Poly]], i: int, j: int) -> list[list[Poly]]:
    return [[*row[:j], *row[j + 1 :]] for k, row in enumerate(cells) if k != i]


def _choose_pivot(state: ProofState, m: BlockMatrix) -> tuple[slice, slice]:
    corners = (slice(1), slice(1, None)), (slice(-1, None), slice(-1))
    for pivot, other in sorted(corners, key=lambda pair: len(m.get_submatrix(pair[0], pair[0]).cells[0][0])):
        if prove_sign(state, compute_det(state, m.get_submatrix(pivot, pivot)), NONZERO, thorough=True):
            return pivot, other
    raise UnsupportedTermError(Message("no-pivot-block"))


def multiply_chain(state: ProofState, first: BlockMatrix, *others: BlockMatrix) -> BlockMatrix:
    for other in others:
        first = multiply_matrices(state, first, other)
    return first


def _compute_schur_complement(state: ProofState, m: BlockMatrix, pivot: slice, other: slice) -> BlockMatrix:
    correction = multiply_chain(
        state,
        m.get_submatrix(other, pivot),
        invert_matrix(state, m.get_submatrix(pivot, pivot)),
        m.get_submatrix(pivot, other),
    )
    return subtract_matrices(state, m.get_submatrix(other, other), correction)


def invert_matrix(state: ProofState, m: BlockMatrix) -> BlockMatrix:
    """Return the inverse of `m`, whose determinant must not be zero."""
    m = _partition_square(state, m)
    if set(m.heights) == {ONE}:
        reciprocal = build_power(state, compute_det(state, m), -1)
        return _build_grid(
            m.heights,
            m.widths,
            lambda i, j: _expand_cofactors(_get_minor(m.cells, j, i)) * reciprocal * (-1) ** (i + j),
        )
    if len(m.heights) == 1:
        generic = get_generic_entry(state, m)
        return build_matrix(state, m.heights, m.widths, lambda i, j: build_inverse_entry(state, *generic, i, j))
    pivot, other = _choose_pivot(state, m)
    a, s = (
        invert_matrix(state, m.get_submatrix(pivot, pivot)),
        invert_matrix(state, _compute_schur_complement(state, m, pivot, other)),
    )
    right = multiply_chain(state, a, m.get_submatrix(pivot, other), s).map_entries(Poly.__neg__)
    below = multiply_chain(state, s, m.get_submatrix(other, pivot), a).map_entries(Poly.__neg__)
    corner = subtract_matrices(state, a, multiply_chain(state, right, m.get_submatrix(other, pivot), a))
    return join_blocks(state, [[corner, right], [below, s]] if pivot == slice(1) else [[s, below], [right, corner]])


def compute_pseudoinverse(state: ProofState, m: BlockMatrix) -> BlockMatrix:
    if len(m.get_entries()) > 1 or ONE in (*m.heights, *m.widths):
        raise UnsupportedTermError(Message("explicit-pseudoinverse"))
    generic = get_generic_entry(state, m)
    return build_matrix(state, m.widths, m.heights, lambda i, j: build_pseudoinverse_entry(state, *generic, i, j))
