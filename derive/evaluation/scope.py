"""The environment of evaluation: a model, the values of bound symbols, and a region of the probability space."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from derive.evaluation.errors import (
    INFINITE_INDEX_RANGE,
    NONCONSTANT_VALUE,
    InconclusiveError,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers.forms import ClosedForm, Scalar, format_scalar
from derive.evaluation.numbers.functions import require_integer
from derive.evaluation.numbers.matrices import ExactMatrix, Value
from derive.evaluation.regions import Region, RegionValue, SourceAssignment, enumerate_regions
from derive.messages import Message
from derive.terms import tree as t

T = TypeVar("T")
Indices = tuple[int, ...]
Evaluator = TypeVar("Evaluator", bound=Callable[..., Any])

_MAX_DEPTH = 24
_EVALUATORS: dict[type, Callable[[Any, EvaluationScope], Any]] = {}


class Model(ABC):
    """An interpretation of the symbols."""

    @abstractmethod
    def lookup_symbol(self, symbol: t.Symbol, indices: Indices, scope: EvaluationScope) -> Value:
        """Return the value of `symbol` at `indices`, which `scope` binds. The value of an event is a bool."""

    @abstractmethod
    def apply_function(self, function: t.Symbol, arguments: list[Value], scope: EvaluationScope) -> Scalar:
        """Return the value of the declared `function`, which is smooth, at `arguments`."""


class SharedEvaluationState(NamedTuple):
    """The state shared by all scopes of one evaluation."""

    model: Model
    cache: dict[Hashable, Any]
    serials: Iterator[int]


class EvaluationScope:
    __slots__ = ("bound", "depth", "shared", "region")

    def __init__(self, shared: SharedEvaluationState, bound: dict[t.Symbol, Any], region: Region, depth: int) -> None:
        self.shared, self.bound, self.region, self.depth = shared, bound, region, depth

    @staticmethod
    def from_model(model: Model) -> EvaluationScope:
        """Return a scope that is valid while `model` is unchanged. Evaluate random terms through `map_outcomes`."""
        serials = count(1)
        return EvaluationScope(SharedEvaluationState(model, {}, serials), {}, Region({}, {}, 0, serials, []), 0)

    def evaluate_term(self, term: t.Term) -> Any:
        consume_budget(1)
        return _EVALUATORS[type(term)](term, self)

    def evaluate_scalar(self, term: t.Term) -> Scalar:
        value = self.evaluate_term(term)
        if type(value) is ExactMatrix or type(value) is bool:
            raise UndefinedTermError(Message("nonscalar-value"))
        return value

    def evaluate_integer(self, term: t.Term, description: str = "a subscript") -> int:
        if type(term) is t.Number and type(term.value) is int:
            return term.value
        return require_integer(self.evaluate_scalar(term), description)

    def evaluate_size(self, term: t.Term) -> int:
        if any([symbol.random for symbol in term.free_symbols()]):
            raise InconclusiveError(Message("random-size-value", size=term))
        size = self.evaluate_integer(term, "a size")
        if size < 1:  # empty matrices are well defined, but not supported
            raise (UndefinedTermError if size else InconclusiveError)(Message("nonpositive-size", size=size))
        return size

    def evaluate_shape(self, shape: tuple[t.Term, t.Term] | None) -> tuple[int, int]:
        return (self.evaluate_size(shape[0]), self.evaluate_size(shape[1])) if shape else (1, 1)

    def evaluate_constant(self, term: t.Term) -> Value:
        """Return the value of `term`, which must not depend on the outcome."""
        (region, value), *others = self.evaluate_outcomes(term)
        if others or region.read_count:
            raise InconclusiveError(NONCONSTANT_VALUE)
        return value

    def with_bindings(self, values: dict[t.Symbol, Any]) -> EvaluationScope:
        return EvaluationScope(self.shared, {**self.bound, **values}, self.region, self.depth)

    def without_bindings(self) -> EvaluationScope:
        return EvaluationScope(self.shared, {}, self.region, self.depth) if self.bound else self

    def with_only_indices(self, ranges: Sequence[t.Range], indices: Indices) -> EvaluationScope:
        """Return a scope that binds only the index symbols of `ranges`, to `indices`."""
        bound = {index_range.index: fmpq(index) for index_range, index in zip(ranges, indices, strict=True)}
        return EvaluationScope(self.shared, bound, self.region, self.depth)

    def map_outcomes(
        self, compute: Callable[[EvaluationScope], T], fixed: SourceAssignment | None = None
    ) -> list[RegionValue[T]]:
        """Run `compute` on every region of a new copy of the probability space."""
        depth = self.depth + 1
        if depth > _MAX_DEPTH:
            raise InconclusiveError(Message("expectation-depth-exceeded", limit=_MAX_DEPTH))
        return enumerate_regions(
            lambda region: compute(EvaluationScope(self.shared, self.bound, region, depth)),
            depth,
            self.shared.serials,
            fixed or {},
        )

    def evaluate_outcomes(self, term: t.Term) -> list[RegionValue[Any]]:
        return self.map_outcomes(lambda scope: scope.evaluate_term(term))

    def map_subregions(self, compute: Callable[[EvaluationScope, Region], T]) -> list[RegionValue[T]]:
        """Run `compute` on every region of its local sources, at the current outcome."""
        inner = EvaluationScope(self.shared, self.bound, self.region, self.depth + 1)
        return enumerate_regions(lambda region: compute(inner, region), inner.depth, self.shared.serials, {})

    def get_or_compute(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` for the model or, if it depends on the outcome, for the region."""
        region = self.region
        value = self.shared.cache.get(key)
        if value is None and (value := region.cache.get(key)) is not None:
            region.read_count += 1
        if value is None:
            read_count = region.read_count
            value = compute()
            (self.shared.cache if region.read_count == read_count else region.cache)[key] = value
        return value

    def get_cache_key(self, term: t.Term) -> Hashable:
        """Return a key made of `term` and the values of the bound symbols in it."""
        if not (bound := self.bound):
            return term
        used = [(symbol.name, get_value_key(bound[symbol])) for symbol in term.free_symbols() if symbol in bound]
        return (term, *used) if used else term

    def evaluate_bounds(self, index_range: t.Range) -> tuple[int | None, int | None]:
        """Return the bounds of `index_range`, with None for an infinite bound."""
        low, high = index_range.low, index_range.high
        return (
            None if get_infinity_sign(low) < 0 else self.evaluate_integer(low, "a range bound"),
            None if get_infinity_sign(high) > 0 else self.evaluate_integer(high, "a range bound"),
        )

    def iterate_ranges(self, ranges: Sequence[t.Range]) -> Iterator[tuple[Indices, EvaluationScope]]:
        """Yield each tuple of indices in `ranges`, with a scope that binds them."""
        if not ranges:
            yield (), self
            return
        low, high = self.evaluate_bounds(ranges[0])
        if low is None or high is None:
            raise InconclusiveError(INFINITE_INDEX_RANGE)
        excluded = [self.evaluate_integer(term) for term in ranges[0].excluding]
        for index in range(low, high + 1):
            consume_budget(1)
            if index in excluded:
                continue
            inner = self.with_bindings({ranges[0].index: fmpq(index)})
            if len(ranges) == 1:
                yield (index,), inner
            else:
                yield from (
                    ((index, *remaining_indices), scope)
                    for remaining_indices, scope in inner.iterate_ranges(ranges[1:])
                )

    def bind_checked_indices(self, ranges: Sequence[t.Range], indices: Indices) -> EvaluationScope:
        """Return a scope that binds `indices`, or raise if one is outside its range."""
        scope = self
        for index_range, index in zip(ranges, indices, strict=True):
            low, high = scope.evaluate_bounds(index_range)
            outside = (low is not None and index < low) or (high is not None and index > high)
            if outside or index in map(scope.evaluate_integer, index_range.excluding):
                raise UndefinedTermError(Message("subscript-value-out-of-range", index=index))
            scope = scope.with_bindings({index_range.index: fmpq(index)})
        return scope


def register_evaluator(*node_types: type, cached: bool = False) -> Callable[[Evaluator], Evaluator]:
    """Return a decorator that registers a function as the evaluator of `node_types`."""

    def register_function(evaluator: Evaluator) -> Evaluator:
        def evaluate_cached(term: t.Term, scope: EvaluationScope) -> Any:
            return scope.get_or_compute(scope.get_cache_key(term), lambda: evaluator(term, scope))

        _EVALUATORS.update(dict.fromkeys(node_types, evaluate_cached if cached else evaluator))
        return evaluator

    return register_function


def get_value_key(value: Any) -> Hashable:
    """Return a key for `value`. Equal keys imply equal values, but equal irrational values may have different keys."""
    if type(value) is fmpq:
        return int(value.p), int(value.q)
    if type(value) is ClosedForm:
        return format_scalar(value)
    if type(value) is ExactMatrix:
        return value.height, *map(get_value_key, value.entries)
    if type(value) is dict:
        return tuple([(indices, get_value_key(member)) for indices, member in value.items()])
    return value  # type: ignore[no-any-return]


def get_infinity_sign(term: Any) -> int:
    """Return 1 or -1 if `term` is a literal infinity, otherwise 0."""
    node_type = type(term)
    if node_type is t.Constant:
        return int(term == t.INFINITY)
    if node_type is t.Neg or node_type is t.Bracket or (node_type is t.Add and len(term.terms) == 1):
        return get_infinity_sign(term.terms[0] if node_type is t.Add else term.body) * (-1 if node_type is t.Neg else 1)
    return 0
