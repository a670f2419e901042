"""Random variables and events as functions of independent sources.

The graph of assumed independences is coloured, and each colour has separate sources. Variables of one colour share
sources, so they are as dependent as the context allows.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import count
from math import prod
from typing import NamedTuple

from flint import fmpq

from derive.counterexamples.construction.cells import PROBABILITY_OWNER, CellStore, ModelCell
from derive.counterexamples.construction.couplings import DistributedSymbol, build_distributed_value
from derive.counterexamples.construction.profiles import Pool, choose_by_hash, parse_pool
from derive.evaluation.algebra import get_entry_offset, get_member_value
from derive.evaluation.domains import PROBABILITIES, REALS
from derive.evaluation.errors import consume_budget
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import ONE, ZERO, Scalar
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.regions import FiniteSource
from derive.evaluation.scope import EvaluationScope, Indices
from derive.evaluation.statements import iterate_independent_items
from derive.iterables import group_by_key
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.substitution import is_random


class DiscreteSource(NamedTuple):
    """Outcome probabilities, and an orthonormal basis of the functions of the outcome that starts with 1."""

    probabilities: Pool
    basis: tuple[Pool, ...]


_FAIR_SOURCE = DiscreteSource(parse_pool("1/2 1/2"), (parse_pool("1 1"), parse_pool("1 -1")))
_SKEWED_PROBABILITIES = parse_pool("1/3 1/4 1/10 3/4 9/10")
_MAX_PARENTS = 3


@cache
def _build_skewed_source(tail: int) -> DiscreteSource:
    extreme = fmpq(tail)
    return DiscreteSource((1 / (1 + extreme**2), extreme**2 / (1 + extreme**2)), ((ONE, ONE), (extreme, -1 / extreme)))


@cache
def _build_ternary_source(tail: int) -> DiscreteSource:
    """Return a source with three outcomes. A Pythagorean triple makes its basis rational."""
    extreme, side = fmpq(tail**2 + 1, 2 * tail), fmpq(tail**2 - 1, 2 * tail)
    tail_probability = 1 / (2 * extreme**2)
    return DiscreteSource(
        (tail_probability, 1 - 2 * tail_probability, tail_probability),
        ((ONE, ONE, ONE), (extreme, ZERO, -extreme), (side, -1 / side, side)),
    )


class IndexedSymbol(NamedTuple):
    symbol: t.Symbol
    indices: Indices


RandomEntry = tuple[IndexedSymbol, int]


class SourceAllocator:
    """The assignment of sources to random entries, for the sizes of one model."""

    def __init__(self, model: CellStore, scope: EvaluationScope) -> None:
        self.plan, self.profile = model.plan, model.profile
        self.distributions: dict[IndexedSymbol, DistributedSymbol] = {}
        for ranges, statement in self.plan.distributions:
            for _, inner in scope.iterate_ranges(ranges):
                symbol, indices = (
                    (statement.subject.family, statement.subject.indices)
                    if isinstance(statement.subject, t.Member)
                    else (statement.subject, ())
                )
                if isinstance(symbol, t.Symbol) and symbol not in self.plan.rules:
                    name = IndexedSymbol(symbol, tuple(map(inner.evaluate_integer, indices)))
                    self.distributions.setdefault(name, DistributedSymbol(*name, statement, inner.bound))
        self.colours = self._colour_graph(scope)
        self.slots: dict[RandomEntry, int] = {}
        used: dict[Hashable, int] = {}
        standardised_entries = [
            e
            for s in self.plan.standardised
            for i, _ in scope.iterate_ranges(s.ranges)
            for e in _list_entries(IndexedSymbol(s, i), scope)
        ]
        for entry in [*(self.colours if self.profile.coupling == "pairwise" else ()), *standardised_entries]:
            if entry not in self.slots and entry[0] not in self.distributions:
                self.slots[entry] = used[self._get_colour(entry)] = used.get(self._get_colour(entry), 0) + 1
        self.distributed_by_colour = group_by_key(
            (self._get_colour((name, 0)), distributed) for name, distributed in self.distributions.items()
        )

    def _colour_graph(self, scope: EvaluationScope) -> dict[RandomEntry, int]:
        neighbours: dict[RandomEntry, list[RandomEntry]] = {}
        for ranges, statement in self.plan.independences:
            for _, inner in scope.iterate_ranges(ranges):
                items = [
                    list(dict.fromkeys(self._find_random_entries(*item)))
                    for item in iterate_independent_items(statement, inner)
                ]
                for item in items:
                    consume_budget(len(items))
                    for entry in item:
                        neighbours.setdefault(entry, []).extend(
                            e for other in items if other is not item for e in other
                        )
        colours: dict[RandomEntry, int] = {}
        for entry, others in neighbours.items():
            used = {colours.get(other) for other in others}
            colours[entry] = next(colour for colour in count() if colour not in used)
        return colours

    def _find_random_entries(self, tree: Node, scope: EvaluationScope) -> Iterator[RandomEntry]:
        """Yield the random scalars on which `tree` depends."""
        match tree:
            case _ if not is_random(tree):
                return
            case t.Entry(t.Symbol() as symbol, indices) if symbol not in self.plan.rules:
                yield (
                    IndexedSymbol(symbol, ()),
                    get_entry_offset(indices, m.broadcast_to(ZERO, *scope.evaluate_shape(symbol.shape)), scope),
                )
            case t.Symbol(ranges=ranges):
                for position, _ in scope.iterate_ranges(ranges):
                    yield from self._expand_symbol(IndexedSymbol(tree, position), scope)
            case t.Member(t.Symbol() as family, indices):
                yield from self._expand_symbol(
                    IndexedSymbol(family, tuple(map(scope.evaluate_integer, indices))), scope
                )
            case t.Member(t.Definition() as family, indices):
                yield from self._find_random_entries(
                    family.body, scope.bind_checked_indices(family.ranges, tuple(map(scope.evaluate_integer, indices)))
                )
            case t.BigOperator(body, index_range):
                for _, inner in scope.iterate_ranges((index_range,)):
                    yield from self._find_random_entries(body, inner)
            case _:
                for part in getattr(tree, "given", None) or tree.get_children():
                    yield from self._find_random_entries(part, scope)

    def _expand_symbol(self, name: IndexedSymbol, scope: EvaluationScope) -> Iterator[RandomEntry]:
        rule = self.plan.rules.get(name.symbol)
        return (
            self._find_random_entries(rule.body, scope.with_only_indices(rule.ranges, name.indices))
            if rule
            else iter(_list_entries(name, scope))
        )

    def _get_colour(self, entry: RandomEntry) -> Hashable:
        colour = self.colours.get(entry, 0)
        if self.profile.coupling == "independent":
            return entry[0].symbol.name, entry[0].indices, colour
        return 0 if self.profile.coupling == "pairwise" and entry[0] not in self.distributions else colour

    def get_value(self, model: CellStore, symbol: t.Symbol, indices: Indices, scope: EvaluationScope) -> Value:
        name, (height, width) = IndexedSymbol(symbol, indices), scope.evaluate_shape(symbol.shape)
        if name in self.distributions:
            return self._get_distributed_value(model, self.distributions[name], scope)
        if symbol.kind is t.Kind.EVENT:
            return self._evaluate_event(model, name, scope)
        entries = [(name, k) for k in range(height * width)]
        if all(entry in self.slots for entry in entries) and self.plan.get_domain(symbol) is REALS:
            return m.build_matrix(
                height, width, [self._build_standardised_value(model, entry, scope) for entry in entries]
            )
        tables = {
            colour: self._build_tabulated_value(model, name, colour, scope)
            for colour in dict.fromkeys(map(self._get_colour, entries))
        }
        return m.build_matrix(
            height, width, [m.get_entries(tables[self._get_colour(entry)])[entry[1]] for entry in entries]
        )

    def _get_discrete_outcome(
        self, model: CellStore, colour: Hashable, source_index: int, scope: EvaluationScope
    ) -> int:
        """Return the outcome of the finite source `source_index` of `colour`."""
        key = ("discrete", colour, source_index)

        def build_source() -> FiniteSource:
            if self.slots:
                return FiniteSource(key, self._get_basis_source(source_index).probabilities)
            has_many_sources = (
                len(self.colours) > 2 or self.profile.coupling == "independent" and len(model.signature.symbols) > 4
            )
            outcome_count = 2 if has_many_sources or source_index else self.profile.outcome_count
            probabilities, remainder = [], ONE
            for outcome in range(outcome_count - 1):
                cell_key = (
                    (source_index, outcome) if self.profile.identically_distributed else (colour, source_index, outcome)
                )
                initial = (
                    choose_by_hash(_SKEWED_PROBABILITIES, model.seed, cell_key)
                    if self.profile.skewed
                    else fmpq(1, outcome_count - outcome)
                )
                cell = ModelCell(PROBABILITY_OWNER, cell_key)
                probabilities.append(remainder * model.get_cell(cell, PROBABILITIES, lambda: initial))  # noqa: B023
                remainder = remainder - probabilities[-1]
            return FiniteSource(key, [*probabilities, remainder])

        return scope.region.get_outcome(scope.get_or_compute(key, build_source))

    def _get_basis_source(self, source_index: int) -> DiscreteSource:
        if self.profile.coupling == "pairwise":
            return _FAIR_SOURCE
        is_ternary = self.profile.outcome_count > 2 + self.profile.skewed and not source_index and len(self.colours) < 4
        return (
            _build_ternary_source(self.profile.tail + 1)
            if is_ternary
            else _build_skewed_source(self.profile.tail)
            if self.profile.skewed
            else _FAIR_SOURCE
        )

    def _build_tabulated_value(
        self, model: CellStore, name: IndexedSymbol, colour: Hashable, scope: EvaluationScope
    ) -> Value:
        """Return a cell per outcome of one or two sources, plus, if allowed, a term in a distributed variable."""
        symbol, conditioning = name.symbol, model.signature.conditioning_symbols
        sources = [(colour, 0)]
        if self.profile.coupling == "joint" and (name, 0) not in self.colours and 1 in self.colours.values():
            sources.append((1, 0))
        elif (
            self.profile.coupling != "independent"
            and conditioning
            and (symbol not in conditioning or len(conditioning) > 1)
        ):
            if symbol not in conditioning or choose_by_hash((0, 0, 1), model.seed, symbol.name):
                sources.append((colour, 1))
        outcome = tuple([self._get_discrete_outcome(model, *source_key, scope) for source_key in sources])
        indices = (
            () if self.profile.identically_distributed and self.profile.coupling == "independent" else name.indices
        )
        if outcome[0] < len(stated_values := self.plan.values.get(symbol, ())):
            return model.get_cell(
                ModelCell(symbol, (*indices, outcome)), self.plan.get_domain(symbol), lambda: stated_values[outcome[0]]
            )
        value = model.build_array(symbol, (*indices, outcome), *scope.evaluate_shape(symbol.shape))
        is_unconstrained = self.plan.get_domain(symbol) is REALS and symbol not in conditioning and not symbol.shape
        if is_unconstrained and self.profile.dependence != "antithetic" and colour in self.distributed_by_colour:
            x = m.get_entries(self._get_distributed_value(model, self.distributed_by_colour[colour][0], scope))[0]
            x = x if self.profile.dependence == "same" else x * x
            return value + x * model.get_cell(ModelCell(symbol, (*indices, "law")), REALS)  # "law" seeds the hash
        return value

    def _build_standardised_value(self, model: CellStore, entry: RandomEntry, scope: EvaluationScope) -> Scalar:
        """Return a combination of orthonormal products of sources, so that moments solve as in Cholesky's method."""
        (symbol, indices), colour, entry_slot = entry[0], self._get_colour(entry), self.slots[entry]
        nested = (
            self.profile.coupling == "joint"
            and bool(self.plan.conditioning_symbols)
            and symbol not in self.plan.conditioning_symbols
        )
        outer, step = (
            (self._get_discrete_outcome(model, colour, 0, scope), len(self._get_basis_source(0).basis))
            if nested
            else (None, 1)
        )
        value = model.get_cell(
            ModelCell(symbol, (*indices, entry[1], outer, 0)), REALS, self._get_initializer(model, entry, 0)
        )
        for slot in [entry_slot] if self.profile.coupling == "pairwise" else range(1, entry_slot + 1):
            c = model.get_cell(
                ModelCell(symbol, (*indices, entry[1], outer, slot)), REALS, self._get_initializer(model, entry, slot)
            )
            value = value + c * self._evaluate_basis(model, colour, slot * step, scope) if c else value
        return value

    def _get_initializer(self, model: CellStore, entry: RandomEntry, slot: int) -> Callable[[], Scalar] | None:
        if not self.profile.identically_distributed:
            return None
        return lambda: ZERO if 0 < slot < self.slots[entry] else model.draw_value(entry[0].symbol, REALS, min(slot, 1))

    def _evaluate_basis(self, model: CellStore, colour: Hashable, slot: int, scope: EvaluationScope) -> Scalar:
        """Return a product of one basis function per source, selected by the mixed-radix digits of `slot`."""
        value, source_index = ONE, 0
        while slot:
            basis = self._get_basis_source(source_index).basis
            slot, digit = divmod(slot, len(basis))
            value = (
                value * basis[digit][self._get_discrete_outcome(model, colour, source_index, scope)] if digit else value
            )
            source_index += 1
        return value

    def _evaluate_event(self, model: CellStore, name: IndexedSymbol, scope: EvaluationScope) -> bool:
        """Return whether the event `name` occurs. Its probability is a cell per outcome of its parent events."""
        entry, colour = (name, 0), self._get_colour((name, 0))
        if entry in self.slots:
            return bool(self._evaluate_basis(model, colour, self.slots[entry], scope) > 0)
        events = [s for s in model.signature.symbols if s.kind is t.Kind.EVENT]
        others = [
            (IndexedSymbol(s, i), 0) for s in events for i, _ in scope.without_bindings().iterate_ranges(s.ranges)
        ]
        others.sort(key=lambda other: other not in self.colours)
        earlier = others[: others.index(entry)] if entry in others else others
        free = entry not in self.colours and self.profile.coupling != "independent"
        parents = [other[0] for other in earlier if free or self._get_colour(other) == colour][-_MAX_PARENTS:]
        cell_key: tuple[int, ...] = tuple([get_member_value(*parent, scope) for parent in parents])
        if any(s.random and s.kind is not t.Kind.EVENT for s in model.signature.symbols):
            cell_key = (*cell_key, self._get_discrete_outcome(model, colour, 0, scope))

        def build_source() -> FiniteSource:
            probability = model.get_cell(ModelCell(name.symbol, (*name.indices, cell_key)), PROBABILITIES)
            return FiniteSource((name, cell_key), [probability, 1 - probability])

        return scope.region.get_outcome(scope.get_or_compute((name, cell_key), build_source)) == 0

    def _get_distributed_value(self, model: CellStore, target: DistributedSymbol, scope: EvaluationScope) -> Value:
        colours = list(map(self._get_colour, _list_entries(IndexedSymbol(target.symbol, target.indices), scope)))
        return build_distributed_value(model, target, colours, self.distributed_by_colour[colours[0]], scope)


def _list_entries(name: IndexedSymbol, scope: EvaluationScope) -> list[RandomEntry]:
    shape = scope.with_only_indices(name.symbol.ranges, name.indices).evaluate_shape(name.symbol.shape)
    return [(name, k) for k in range(prod(shape))]
