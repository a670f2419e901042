"""Truth values of statements in a model. An undefined or undecided statement raises `EvaluationError`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache
from itertools import chain
from math import prod

from derive.errors import DeriveError
from derive.evaluation import distributions
from derive.evaluation.errors import INCOMPATIBLE_SHAPES, InconclusiveError, UndefinedTermError, consume_budget
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import ONE, ZERO, Scalar
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.numbers.signs import get_sign, is_zero
from derive.evaluation.probability import (
    compute_row_keys,
    evaluate_difference,
    evaluate_observations,
    satisfies_relation,
)
from derive.evaluation.scope import EvaluationScope, get_infinity_sign
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import find_size_constraints
from derive.terms.statements import Distributed, ForAll, Independent, Property, Relation, Statement


def is_true(statement: Statement, scope: EvaluationScope) -> bool:
    """Like `evaluate_statement`, but check the shapes first: evaluation would broadcast a scalar to a diagonal."""
    for constraint in find_size_equations(statement):
        if not evaluate_statement(constraint, scope):
            raise UndefinedTermError(INCOMPATIBLE_SHAPES)
    return evaluate_statement(statement, scope)


@lru_cache(maxsize=4096)
def find_size_equations(statement: Statement) -> tuple[Statement, ...]:
    """Return the size equations that `statement` requires, each quantified over the bound indices that it contains."""
    try:
        constraints = find_size_constraints(statement)
    except DeriveError as error:
        raise InconclusiveError(error.message) from None
    equations: dict[Statement, None] = {}
    for constraint in constraints:
        equation: Statement = Relation("=", *constraint.sizes)
        while bound := [symbol for symbol in equation.free_symbols() if symbol not in statement.free_symbols()]:
            ranges = [part for part in statement.walk() if isinstance(part, t.Range) and part.index == bound[-1]]
            if not ranges or bound[-1] in ForAll(equation, (ranges[0],)).free_symbols():
                raise InconclusiveError(Message("bound-symbol-in-size"))
            equation = ForAll(equation, (ranges[0],))
        equations[equation] = None
    return tuple(equations)


def evaluate_statement(statement: Statement, scope: EvaluationScope) -> bool:
    match statement:
        case Relation(relation):
            return _is_almost_sure(lambda s: satisfies_relation(relation, evaluate_difference(statement, s)), scope)
        case ForAll(body, ranges):
            return all(evaluate_statement(body, inner) for inner in iterate_instances(ranges, scope))
        case Property(name, subject):
            return _is_almost_sure(lambda s: _has_property(name, s.evaluate_term(subject)), scope)
        case Distributed():
            return distributions.has_distribution(statement, scope)
        case Independent():
            return _are_independent(list(iterate_independent_items(statement, scope)))
    raise InconclusiveError(Message("unevaluable-statement", type=type(statement).__name__))


def _is_almost_sure(predicate: Callable[[EvaluationScope], bool], scope: EvaluationScope) -> bool:
    return all([leaf.value for leaf in scope.map_outcomes(predicate)])


def iterate_instances(ranges: tuple[t.Range, ...], scope: EvaluationScope) -> Iterator[EvaluationScope]:
    """Yield a scope for each instance of `ranges`. For an infinite range, yield the first few and then raise."""
    first = ranges[0] if ranges else None
    if first and get_infinity_sign(first.high) and not get_infinity_sign(first.low):
        start = t.Range(first.index, first.low, t.Add((first.low, t.Number(5))), first.excluding)
        yield from (inner for _, inner in scope.iterate_ranges((start, *ranges[1:])))
    yield from (inner for _, inner in scope.iterate_ranges(ranges))


def _has_property(name: str, a: Value) -> bool:
    if name == "convergent":
        return True  # `a` was evaluated
    if name == "invertible":
        return bool(get_sign(m.compute_determinant(a)))
    if name == "symmetric":
        return m.is_zero_matrix(m.subtract(a, m.transpose(a)))
    return m.is_definite(a, strictly=name == "positive definite")


def iterate_independent_items(
    statement: Independent, scope: EvaluationScope
) -> Iterator[tuple[t.Term, EvaluationScope]]:
    """Yield the items of `statement` with their scopes. An item is repeated only for indices that it contains."""
    seen: set[Hashable] = set()
    for _, inner in scope.iterate_ranges(statement.ranges):
        for index, item in enumerate(statement.items):
            if (key := (index, inner.get_cache_key(item))) not in seen:
                seen.add(key)
                yield item, inner


def _are_independent(items: list[tuple[t.Term, EvaluationScope]]) -> bool:
    sources: list[Hashable] = []
    for item, scope in items:
        leaves = scope.map_outcomes(lambda s: evaluate_observations([item], s))  # noqa: B023
        sources += dict.fromkeys(chain.from_iterable(leaf.region.assignment for leaf in leaves))
    if len(set(sources)) == len(sources):
        return True  # the items are functions of disjoint sets of sources
    leaves = items[0][1].map_outcomes(
        lambda s: [
            evaluate_observations([item], EvaluationScope(s.shared, scope.bound, s.region, s.depth))
            for item, scope in items
        ]
    )
    keys = [compute_row_keys([leaf.value[k] for leaf in leaves]) for k in range(len(items))]
    joint: dict[tuple[Hashable, ...], Scalar] = {}
    marginals: list[dict[Hashable, Scalar]] = [{} for _ in items]
    for leaf, row in zip(leaves, zip(*keys, strict=True), strict=True):
        probability = leaf.region.compute_probability()
        joint[row] = joint.get(row, ZERO) + probability
        for marginal, key in zip(marginals, row, strict=True):
            marginal[key] = marginal.get(key, ZERO) + probability
    consume_budget(len(joint) * len(items))
    return len(joint) == prod(map(len, marginals)) and all(
        is_zero(probability - prod([marginal[key] for marginal, key in zip(marginals, row, strict=True)], start=ONE))
        for row, probability in joint.items()
    )
