"""Exact linear algebra on proofs: the span of equations, and the cone of inequalities."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from derive.kernel.core.certificates import ProofNode
from derive.kernel.core.polynomial import Fraction, Monomial, Poly, Rational, consume_budget, normalize_rational

Combination = dict[ProofNode, Rational]


def add_multiple(target: dict[Any, Rational], source: dict[Any, Rational], factor: Rational) -> None:
    consume_budget(len(source) // 2 + 1)
    for key, value in source.items():
        if new := target.get(key, 0) + value * factor:
            target[key] = normalize_rational(new)
        else:
            target.pop(key, None)


class EchelonBasis:
    """Equations in echelon form. Each row eliminates its leading monomial."""

    def __init__(self, order: Callable[[Monomial], Any]) -> None:
        self.order = order
        self.rows: dict[Monomial, tuple[Poly, Combination]] = {}

    def reduce_poly(self, p: Poly) -> tuple[Poly, Combination]:
        """Return the remainder of `p`, and the combination of equations that was subtracted."""
        if self.rows.keys().isdisjoint(p):
            return p, {}
        remainder, multipliers = Poly(p), Combination()
        while pivots := [monomial for monomial in remainder if monomial in self.rows]:
            pivot = max(pivots, key=self.order)
            factor, (row, row_multipliers) = remainder[pivot], self.rows[pivot]
            add_multiple(remainder, row, -factor)
            add_multiple(multipliers, row_multipliers, factor)
        return remainder, multipliers

    def add_equation(self, equation: ProofNode) -> None:
        remainder, multipliers = self.reduce_poly(equation.poly)
        if remainder:
            pivot = max(remainder, key=self.order)
            scale = normalize_rational(1 / Fraction(remainder[pivot]))
            row_multipliers = {equation: scale}
            add_multiple(row_multipliers, multipliers, -scale)
            self.rows[pivot] = remainder * scale, row_multipliers


def solve_nonnegative(
    columns: Sequence[dict[Any, Rational]], target: dict[Any, Rational]
) -> dict[int, Rational] | None:
    """Return non-negative weights with which `columns` sum to `target`, or None (simplex, with Bland's rule)."""
    rows: dict[Hashable, dict[int, Rational]] = {key: {} for key in target}
    for index in _find_usable_columns(columns, target):
        for key, value in columns[index].items():
            rows.setdefault(key, {})[index] = value
    target_column = -1  # the key of the right-hand side in a row
    tableau = []
    for key, row in rows.items():
        value = target.get(key, 0)
        tableau.append({index: -v if value < 0 else v for index, v in {**row, target_column: value}.items() if v})
    basis = list(range(len(columns), len(columns) + len(tableau)))  # artificial variables, to be driven to zero
    excess: dict[int, Rational] = {}
    for row in tableau:
        add_multiple(excess, row, 1)
    while excess.get(target_column):
        entering = min((index for index, v in excess.items() if v > 0 and index != target_column), default=None)
        if entering is None:
            return None
        ratios = [
            (Fraction(row.get(target_column, 0)) / row[entering], basis[k], k)
            for k, row in enumerate(tableau)
            if row.get(entering, 0) > 0
        ]
        leaving = min(ratios)[2]
        scale = 1 / Fraction(tableau[leaving][entering])
        pivot = tableau[leaving] = {index: normalize_rational(v * scale) for index, v in tableau[leaving].items()}
        basis[leaving] = entering
        for row in (*tableau, excess):
            if row is not pivot and entering in row:
                add_multiple(row, pivot, -row[entering])
    return {index: row[target_column] for index, row in zip(basis, tableau, strict=True) if row.get(target_column)}


def _find_usable_columns(columns: Sequence[dict[Any, Rational]], target: dict[Any, Rational]) -> list[int]:
    """Return the indices of the columns whose every entry is cancelled by another column or matches `target`."""
    indices = list(range(len(columns)))
    positive = [{key for key, value in column.items() if value > 0} for column in columns]
    negative = [set(column) - positive_keys for column, positive_keys in zip(columns, positive, strict=True)]
    while True:
        consume_budget(len(indices))
        positive_rows = {key for key, value in target.items() if value < 0}.union(*[positive[k] for k in indices])
        negative_rows = {key for key, value in target.items() if value > 0}.union(*[negative[k] for k in indices])
        retained = [k for k in indices if positive[k] <= negative_rows and negative[k] <= positive_rows]
        if len(retained) == len(indices):
            return retained
        indices = retained
