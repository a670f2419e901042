"""Construction of definite, orthonormal, idempotent, nilpotent and low-rank matrices."""

from __future__ import annotations

from collections.abc import Callable, Collection

from flint import fmpq

from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import ONE, ZERO
from derive.evaluation.numbers.matrices import Value

SYMMETRIC = frozenset(["symmetric", "positive definite", "positive semidefinite"])
Sampler = Callable[..., fmpq]  # maps a key to a pseudo-random number


def build_structured_matrix(
    names: Collection[str], height: int, width: int, sample: Sampler, rank: int
) -> Value | None:
    """Return a matrix with the properties `names` and, if they allow it, `rank`. Return None if it is unconstrained."""
    symmetric = not SYMMETRIC.isdisjoint(names)
    if "orthonormal" in names:
        full = _build_orthogonal(max(height, width), sample, symmetric)
        return m.from_rows([row[:width] for row in m.get_rows(full)[:height]])
    if "nilpotent" in names and not symmetric:
        return m.from_function(height, width, lambda i, j: sample("above", i, j) if i < j else ZERO)
    if height == width and "idempotent" in names:
        basis = _build_orthogonal(height, sample, False) if symmetric else _build_invertible(height, sample)
        projection = m.from_function(height, height, lambda i, j: ONE if i == j < rank else ZERO)
        return m.multiply(m.multiply(basis, projection), m.invert_matrix(basis))
    if height == width and ("positive definite" in names or "positive semidefinite" in names):
        root = _build_triangular(height, sample, "root", height if "positive definite" in names else rank)
        return m.multiply(root, m.transpose(root))
    if height == width and "invertible" in names and not symmetric:
        return _build_invertible(height, sample)
    if rank < min(height, width) and "invertible" not in names:
        left = m.from_function(height, max(rank, 1), lambda i, j: sample("left", i, j))
        right = (
            m.transpose(left) if symmetric else m.from_function(max(rank, 1), width, lambda i, j: sample("right", i, j))
        )
        return m.multiply(left, right)
    return None


def _build_triangular(size: int, sample: Sampler, key: str, rank: int) -> Value:
    def draw_entry(i: int, j: int) -> fmpq:
        return ZERO if j > i or j >= rank else sample(key, i, j) or (ONE if i == j else ZERO)

    return m.from_function(size, size, draw_entry)


def _build_invertible(size: int, sample: Sampler) -> Value:
    lower = _build_triangular(size, sample, "lower", size)
    unit = m.from_function(size, size, lambda i, j: ONE if i == j else m.get_entries(lower)[i * size + j])
    return m.multiply(unit, m.transpose(_build_triangular(size, sample, "upper", size)))


def _build_orthogonal(size: int, sample: Sampler, symmetric: bool) -> Value:
    """Return a Householder reflection, times a signed cyclic permutation unless `symmetric`."""
    normal = m.from_function(size, 1, lambda i, _: sample("normal", i))
    length = m.dot_product(m.get_entries(normal), m.get_entries(normal))
    reflection = m.add(ONE, m.multiply(m.multiply(normal, m.transpose(normal)), -2 / length if length else ZERO))
    if symmetric:
        return reflection
    signs = [ONE if sample("sign", i).p % 2 else -ONE for i in range(size)]
    return m.multiply(reflection, m.from_function(size, size, lambda i, j: signs[i] if (i + 1) % size == j else ZERO))
