"""Matrices of exact scalars. A 1 by 1 matrix is always a scalar, and a scalar broadcasts to that multiple of I."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat

from derive.evaluation.errors import (
    EXPONENT_TOO_LARGE,
    INCOMPATIBLE_SHAPES,
    NUMBER_TOO_LARGE,
    SINGULAR_MATRIX,
    InconclusiveError,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers.duals import Dual, get_standard_part, list_components
from derive.evaluation.numbers.forms import ONE, ZERO, Scalar, has_unknowns
from derive.evaluation.numbers.functions import compute_reciprocal
from derive.evaluation.numbers.signs import get_sign, is_zero
from derive.limits import MAX_MODEL_BITS
from derive.messages import Message

Value: TypeAlias = Any  # a Scalar or an ExactMatrix


class ExactMatrix:
    __slots__ = ("entries", "height", "width")

    def __init__(self, height: int, width: int, entries: list[Scalar]) -> None:
        self.height, self.width, self.entries = height, width, entries


def build_matrix(height: int, width: int, entries: list[Scalar]) -> Value:
    consume_budget(1 + len(entries) // 4)
    return entries[0] if height == width == 1 else ExactMatrix(height, width, entries)


def from_function(height: int, width: int, entry: Callable[[int, int], Scalar]) -> Value:
    consume_budget(height * width // 2)
    return build_matrix(height, width, [entry(i, j) for i in range(height) for j in range(width)])


def from_rows(rows: Sequence[Sequence[Scalar]]) -> Value:
    return build_matrix(len(rows), len(rows[0]), [x for row in rows for x in row])


def get_shape(a: Value) -> tuple[int, int]:
    return (a.height, a.width) if type(a) is ExactMatrix else (1, 1)


def get_entries(a: Value) -> list[Scalar]:
    return a.entries if type(a) is ExactMatrix else [a]


def get_rows(a: Value) -> list[list[Scalar]]:
    height, width = get_shape(a)
    return [get_entries(a)[i * width : (i + 1) * width] for i in range(height)]


def map_entries(transform: Callable[[Scalar], Scalar], a: Value) -> Value:
    return (
        build_matrix(a.height, a.width, [transform(x) for x in a.entries]) if type(a) is ExactMatrix else transform(a)
    )


def broadcast_to(a: Value, height: int, width: int) -> Value:
    """Return `a` as a `height` by `width` matrix. A scalar becomes a multiple of I, and 0 has any shape."""
    if get_shape(a) == (height, width):
        return a
    if type(a) is ExactMatrix or (height != width and not all(map(is_zero, list_components(a)))):
        raise UndefinedTermError(INCOMPATIBLE_SHAPES)
    return from_function(height, width, lambda i, j: a if i == j else ZERO)


def add(a: Value, b: Value) -> Value:
    if type(a) is not ExactMatrix and type(b) is not ExactMatrix:
        return a + b
    size = get_shape(a if type(a) is ExactMatrix else b)
    return build_matrix(
        *size, [x + y for x, y in zip(broadcast_to(a, *size).entries, broadcast_to(b, *size).entries, strict=True)]
    )


def negate(a: Value) -> Value:
    return build_matrix(a.height, a.width, [-x for x in a.entries]) if type(a) is ExactMatrix else -a


def subtract(a: Value, b: Value) -> Value:
    return add(a, negate(b))


def multiply(a: Value, b: Value) -> Value:
    if type(a) is not ExactMatrix:
        return build_matrix(b.height, b.width, [a * x for x in b.entries]) if type(b) is ExactMatrix else a * b
    if type(b) is not ExactMatrix:
        return multiply(b, a)
    if a.width != b.height:
        raise UndefinedTermError(INCOMPATIBLE_SHAPES)
    consume_budget(2 + a.height * a.width * b.width // 16)
    if (left := _to_rational_matrix(a)) is not None and (right := _to_rational_matrix(b)) is not None:
        return build_matrix(a.height, b.width, (left * right).entries())
    rows, columns = get_rows(a), get_rows(transpose(b))
    return from_function(a.height, b.width, lambda i, j: dot_product(rows[i], columns[j]))


def dot_product(xs: Sequence[Scalar], ys: Sequence[Scalar]) -> Scalar:
    return sum([x * y for x, y in zip(xs, ys, strict=True)], ZERO)


def transpose(a: Value) -> Value:
    if type(a) is not ExactMatrix:
        return a
    return build_matrix(a.width, a.height, [x for j in range(a.width) for x in a.entries[j :: a.width]])


def compute_trace(a: Value) -> Scalar:
    return sum(get_entries(a)[:: _get_square_size(a) + 1], ZERO)


def raise_to_power(a: ExactMatrix, exponent: int) -> Value:
    size = _get_square_size(a)
    if exponent < 0:
        return raise_to_power(invert_matrix(a), -exponent)
    if exponent < 2:
        return a if exponent else broadcast_to(ONE, size, size)
    if exponent.bit_length() > 64:
        raise InconclusiveError(EXPONENT_TOO_LARGE)
    half = raise_to_power(a, exponent // 2)
    if any(type(x) is fmpq and 2 * x.height_bits() > MAX_MODEL_BITS for x in half.entries):
        raise InconclusiveError(NUMBER_TOO_LARGE)
    return multiply(multiply(half, half), a) if exponent % 2 else multiply(half, half)


def compute_determinant(a: Value) -> Scalar:
    if _get_square_size(a) == 1:
        return a
    return exact.det() if (exact := _to_rational_matrix(a)) is not None else _compute_determinant_and_adjugate(a)[0]


def invert_matrix(a: Value) -> Value:
    if _get_square_size(a) == 1:
        return compute_reciprocal(a)
    if (exact := _to_rational_matrix(a)) is not None:
        consume_budget(a.height**3 // 8)
        try:
            return build_matrix(a.height, a.width, exact.inv().entries())
        except ZeroDivisionError:
            raise UndefinedTermError(SINGULAR_MATRIX) from None
    det, adjugate = _compute_determinant_and_adjugate(a)
    return multiply(compute_reciprocal(det), adjugate)


def compute_pseudo_inverse(a: Value) -> Value:
    """Return the pseudo-inverse of `a` from a rank factorisation A = C R, where C is a basis of its columns."""
    height, width = get_shape(a)
    basis: list[list[Scalar]] = []
    for column in get_rows(transpose(a)):
        candidate = from_rows([*basis, column])
        if not is_zero(get_standard_part(compute_determinant(multiply(candidate, transpose(candidate))))):
            basis.append(column)
    if len(basis) < min(height, width) and any(type(x) is Dual for x in get_entries(a)):
        raise InconclusiveError(Message("unsupported-derivative-value", operand="a rank-deficient pseudo-inverse"))
    if not basis:
        return broadcast_to(ZERO, width, height)
    basis_rows = from_rows(basis)
    left = multiply(invert_matrix(multiply(basis_rows, transpose(basis_rows))), basis_rows)
    row_factor = multiply(left, a)
    return multiply(multiply(transpose(row_factor), invert_matrix(multiply(row_factor, transpose(row_factor)))), left)


def is_zero_matrix(a: Value) -> bool:
    return all(map(is_zero, get_entries(a)))


def decompose_ldl(a: Value) -> tuple[list[list[Scalar]], list[Scalar]] | None:
    """Return the columns of L and the diagonal of D in A = L D L^T, or None unless `a` is positive semidefinite."""
    size, rows = _get_square_size(a), get_rows(a)
    if not any(map(has_unknowns, get_entries(a))) and not is_zero_matrix(subtract(a, transpose(a))):
        return None
    consume_budget(size**3 // 3)
    columns, pivots = [], []
    for k in range(size):
        pivot, pivot_sign = rows[k][k], get_sign(rows[k][k])
        if pivot_sign < 0 or (not pivot_sign and not all(map(is_zero, rows[k]))):
            return None
        scale = compute_reciprocal(pivot) if pivot_sign else ZERO
        column = [ZERO] * k + [ONE] + [row[k] * scale for row in rows[k + 1 :]]
        rows = [[x - c * y for x, y in zip(row, rows[k], strict=True)] for c, row in zip(column, rows, strict=True)]
        columns.append(column)
        pivots.append(pivot if pivot_sign else ZERO)
    return columns, pivots


def is_definite(a: Value, strictly: bool) -> bool:
    factor = decompose_ldl(a)
    return factor is not None and (not strictly or all(map(get_sign, factor[1])))


def _get_square_size(a: Value) -> int:
    height, width = get_shape(a)
    if height != width:
        raise UndefinedTermError(Message("nonsquare-value", height=height, width=width))
    return height


def _to_rational_matrix(a: ExactMatrix) -> fmpq_mat | None:
    try:
        return fmpq_mat(a.height, a.width, a.entries)
    except TypeError:
        return None


def _compute_determinant_and_adjugate(a: ExactMatrix) -> tuple[Scalar, Value]:
    """Use the Faddeev-LeVerrier algorithm, which divides by no entry and so needs no sign tests."""
    adjugate, product, c = ZERO, ZERO, ONE
    for k in range(1, a.height + 1):
        adjugate = add(product, c)
        product = multiply(a, adjugate)
        c = compute_trace(product) * fmpq(-1, k)
    return (-c, adjugate) if a.height % 2 else (c, negate(adjugate))
