"""A model whose cells are drawn lazily and can be replaced individually."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from math import prod

from derive.counterexamples.construction.cells import CellStore, ModelCell
from derive.counterexamples.construction.randomness import SourceAllocator
from derive.evaluation.domains import REALS, get_kind_domain
from derive.evaluation.errors import UndefinedTermError
from derive.evaluation.numbers import functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import ZERO, Scalar
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.scope import EvaluationScope, Indices, Model
from derive.terms import tree as t


class SampledModel(CellStore, Model):
    _allocator: SourceAllocator | None = None

    @staticmethod
    def from_scope(scope: EvaluationScope) -> SampledModel:
        assert isinstance(scope.shared.model, SampledModel)
        return scope.shared.model

    def with_cells(self, cells: dict[ModelCell, Scalar]) -> SampledModel:
        other = SampledModel(self.plan, self.signature, self.profile, self.seed)
        other.cells = self.cells | cells
        other.resample_counts, other.fixed_cells = self.resample_counts, self.fixed_cells
        if not any(self.plan.get_domain(cell.owner).is_integer for cell in cells):
            other._allocator = self._allocator  # the allocator depends only on the sizes
        return other

    def resample_symbols(self, symbols: Sequence[t.Symbol], resample_count: int) -> SampledModel:
        other = self.with_cells({})
        other.cells = {cell: value for cell, value in self.cells.items() if cell.owner not in symbols}
        other.resample_counts = self.resample_counts | dict.fromkeys(symbols, resample_count)
        other._allocator = None
        return other

    def with_unknowns(self, symbols: Sequence[t.Symbol]) -> SampledModel:
        """Return a copy of the model with an unknown in each cell of `symbols`."""
        other = self.with_cells({})
        other.unknown_symbols = symbols
        return other

    def lookup_symbol(self, symbol: t.Symbol, indices: Indices, scope: EvaluationScope) -> Value:
        height, width = scope.evaluate_shape(symbol.shape)
        if rule := self.plan.rules.get(symbol):
            value = m.broadcast_to(
                scope.with_only_indices(rule.ranges, indices).evaluate_term(rule.body), height, width
            )
        elif symbol.random or symbol.kind is t.Kind.EVENT:
            if self._allocator is None:
                self._allocator = SourceAllocator(self, scope.without_bindings())
            value = self._allocator.get_value(self, symbol, indices, scope)
        else:
            return self.build_array(symbol, indices, height, width)
        domain = get_kind_domain(symbol.kind)
        if domain is not REALS and not all(map(domain.contains_value, m.get_entries(value))):
            raise UndefinedTermError
        return value

    def apply_function(self, function: t.Symbol, arguments: list[Value], scope: EvaluationScope) -> Scalar:
        xs = [x for argument in arguments for x in m.get_entries(argument)]
        value = ZERO
        for factor_indices in self._list_monomials(len(xs)):
            coefficient = self.get_cell(ModelCell(function, (len(xs), *factor_indices)), REALS)
            value = value + prod([xs[k] for k in factor_indices], start=coefficient)
        return value * functions.exp(-m.dot_product(xs, xs)) if self.signature.needs_decay else value

    def _list_monomials(self, arity: int) -> list[tuple[int, ...]]:
        """Return the monomials of a declared function of `arity`, each as the indices of the arguments multiplied."""
        factor_indices = [(k,) * degree for k in range(arity) for degree in range(1, self.profile.degree + 1)]
        pairs = list(combinations(range(arity), 2))
        return [(), *factor_indices, *pairs, *[(j, j, k) for j, k in pairs if self.profile.degree > 2]]
