"""Evaluators for events, probabilities and expectations, including conditional ones."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Sequence
from itertools import combinations

from flint import fmpq

from derive.evaluation.algebra import get_member_value
from derive.evaluation.errors import (
    EVENT_OPERAND,
    NONCONSTANT_VALUE,
    NONDIFFERENTIABLE_POINT,
    UNDECIDED_EQUALITY,
    ZERO_PROBABILITY_CONDITION,
    InconclusiveError,
    UndefinedTermError,
)
from derive.evaluation.numbers import functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.duals import Dual
from derive.evaluation.numbers.forms import ONE, ZERO, FormVariable, Scalar, get_coefficients, has_unknowns
from derive.evaluation.numbers.matrices import ExactMatrix, Value
from derive.evaluation.numbers.signs import get_sign, is_zero, list_interval_variables
from derive.evaluation.regions import RegionValue, SourceAssignment, integrate_regions
from derive.evaluation.scope import EvaluationScope, get_infinity_sign, get_value_key, register_evaluator
from derive.iterables import group_by_key
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Relation, is_event

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def evaluate_event(event: t.Term, scope: EvaluationScope) -> bool:
    value = scope.evaluate_term(event)
    if type(value) is not bool:
        raise InconclusiveError(Message("numeric-event-operand"))
    return value


def evaluate_difference(relation: Relation, scope: EvaluationScope) -> Value:
    """Return left minus right. If a side is infinite, return the sign; the finite side must still be defined."""
    infinity_sign = get_infinity_sign(relation.left) - get_infinity_sign(relation.right)
    sides = [
        scope.evaluate_term(side)
        for side in (relation.left, relation.right)
        if not (infinity_sign and get_infinity_sign(side))
    ]
    if infinity_sign:
        return fmpq(infinity_sign)
    if (type(sides[0]) is bool) != (type(sides[1]) is bool) or (type(sides[0]) is bool and relation.sign != "="):
        raise InconclusiveError(Message("unsupported-event-comparison"))
    return fmpq(sides[0] - sides[1]) if type(sides[0]) is bool else m.subtract(*sides)


def compare_to_zero(relation_sign: str, difference: Value) -> bool:
    """Return whether `difference` has the relation `relation_sign` to 0 on all of the current region."""
    if type(difference) is not ExactMatrix:
        return _COMPARISONS[relation_sign](functions.get_branch_sign(difference), 0)
    if any(type(x) is Dual for x in difference.entries):
        raise InconclusiveError(NONDIFFERENTIABLE_POINT)
    if relation_sign in ("=", "!="):
        return any(map(get_sign, difference.entries)) == (relation_sign == "!=")
    return m.is_definite(
        difference if ">" in relation_sign else m.negate(difference), strictly="=" not in relation_sign
    )


def satisfies_relation(relation_sign: str, difference: Value) -> bool:
    """Like `compare_to_zero`, but refute an equation on a region without splitting the region."""
    return m.is_zero_matrix(difference) if relation_sign == "=" else compare_to_zero(relation_sign, difference)


@register_evaluator(Relation)
def _evaluate_relation(term: Relation, scope: EvaluationScope) -> bool:
    return compare_to_zero(term.sign, evaluate_difference(term, scope))


@register_evaluator(t.Intersection, t.Union)
def _evaluate_set_operation(term: t.Intersection | t.Union, scope: EvaluationScope) -> bool:
    return (all if isinstance(term, t.Intersection) else any)([evaluate_event(event, scope) for event in term.events])


@register_evaluator(t.Complement)
def _evaluate_complement(term: t.Complement, scope: EvaluationScope) -> bool:
    return not evaluate_event(term.event, scope)


@register_evaluator(t.SetDifference)
def _evaluate_set_difference(term: t.SetDifference, scope: EvaluationScope) -> bool:
    return evaluate_event(term.event, scope) > evaluate_event(term.removed, scope)


@register_evaluator(t.Indicator)
def _evaluate_indicator(term: t.Indicator, scope: EvaluationScope) -> Scalar:
    return ONE if evaluate_event(term.event, scope) else ZERO


@register_evaluator(t.Probability)
def _evaluate_probability(term: t.Probability, scope: EvaluationScope) -> Scalar:
    return _compute_conditional_means(
        term, term.given, lambda s: [ONE if evaluate_event(term.event, s) else ZERO], scope
    )[0]


@register_evaluator(t.Expectation)
def _evaluate_expectation(term: t.Expectation, scope: EvaluationScope) -> Value:
    return _compute_conditional_means(term, term.given, lambda s: [s.evaluate_term(term.body)], scope)[0]


@register_evaluator(t.Variance, t.Covariance)
def _evaluate_covariance(term: t.Variance | t.Covariance, scope: EvaluationScope) -> Value:
    operands = (term.body,) if isinstance(term, t.Variance) else (term.left, term.right)

    def evaluate_integrands(s: EvaluationScope) -> list[Value]:
        values = list(map(s.evaluate_term, operands))
        return [*values, _compute_outer_product(values[0], values[-1])]

    *means, product = _compute_conditional_means(term, term.given, evaluate_integrands, scope)
    return m.subtract(product, _compute_outer_product(means[0], means[-1]))


@register_evaluator(t.Correlation, cached=True)
def _evaluate_correlation(term: t.Correlation, scope: EvaluationScope) -> Scalar:
    variance_product = scope.evaluate_scalar(t.Variance(term.left)) * scope.evaluate_scalar(t.Variance(term.right))
    return scope.evaluate_scalar(t.Covariance(term.left, term.right)) * functions.compute_reciprocal(
        functions.sqrt(variance_product)
    )


def _compute_outer_product(x: Value, y: Value) -> Value:
    if m.get_shape(x)[1] != 1 or m.get_shape(y)[1] != 1 or type(x) is bool or type(y) is bool:
        raise InconclusiveError(Message("expected-column-value", operation="a covariance"))
    return m.multiply(x, m.transpose(y))


def evaluate_observations(terms: Sequence[t.Term], scope: EvaluationScope) -> list[Scalar]:
    """Return the scalar entries of `terms`, which are random terms, events or entire families."""
    values = []
    for term in terms:
        if isinstance(term, t.Symbol) and term.ranges:
            values += [get_member_value(term, indices, scope) for indices, _ in scope.iterate_ranges(term.ranges)]
        else:
            values.append(scope.evaluate_term(term))
    return [fmpq(x) if type(x) is bool else x for value in values for x in m.get_entries(value)]


def compute_row_keys(rows: Sequence[Sequence[Scalar]]) -> list[Hashable]:
    """Return a key for each row of constants in `rows`. Two keys are equal exactly if the rows are."""
    keys: list[Hashable] = [tuple(map(get_value_key, row)) for row in rows]
    if not all(type(x) is fmpq for row in rows for x in row):
        if any(type(x) is Dual or list_interval_variables(x) for row in rows for x in row):
            raise InconclusiveError(NONCONSTANT_VALUE)
        for first, second in combinations(dict(zip(keys, rows, strict=True)).values(), 2):
            if not any(map(has_unknowns, [*first, *second])) and all(map(is_zero, map(operator.sub, first, second))):
                raise InconclusiveError(UNDECIDED_EQUALITY)
    return keys


def _compute_conditional_means(
    term: t.Term, given: Sequence[t.Term], integrands: Callable[[EvaluationScope], list[Value]], scope: EvaluationScope
) -> list[Value]:
    """Return the means of `integrands` conditional on `given`, at the current outcome."""
    if any(symbol.random and symbol in term.free_symbols() for symbol in scope.bound):
        raise InconclusiveError(Message("derivative-by-random-variable"))
    events = [condition for condition in given if is_event(condition)]
    conditioning_terms = [condition for condition in given if not is_event(condition)]
    observation = evaluate_observations(conditioning_terms, scope)
    fixed = _find_fixed_sources(conditioning_terms, scope) if any(type(x) is not fmpq for x in observation) else {}

    def evaluate_outcome(s: EvaluationScope) -> tuple[list[Scalar], list[Value]] | None:
        if not all([evaluate_event(condition, s) for condition in events]):
            return None
        values = integrands(s)
        if any(type(value) is bool for value in values):
            raise InconclusiveError(EVENT_OPERAND)
        return [] if fixed else evaluate_observations(conditioning_terms, s), values

    def build_table() -> dict[Hashable, list[Value]]:
        leaves = [
            RegionValue(region, value)
            for region, value in scope.map_outcomes(evaluate_outcome, fixed)
            if value is not None
        ]
        keys = compute_row_keys([leaf.value[0] for leaf in leaves])
        groups = group_by_key(zip(keys, [RegionValue(region, values) for region, (_, values) in leaves], strict=True))
        return {key: _average_leaves(group, bool(given)) for key, group in groups.items()}

    means = scope.get_or_compute(
        (scope.get_cache_key(term), "means", *[get_value_key(x) for _, x in fixed.values()]), build_table
    )
    if (result := means.get(() if fixed else tuple(map(get_value_key, observation)))) is None:
        if not all(type(x) is fmpq for x in observation):
            raise InconclusiveError(Message("possibly-null-condition"))
        raise UndefinedTermError(ZERO_PROBABILITY_CONDITION)
    return result


def _average_leaves(group: list[RegionValue[list[Value]]], conditional: bool) -> list[Value]:
    totals = [
        integrate_regions([RegionValue(region, values[k]) for region, values in group])
        for k in range(len(group[0].value))
    ]
    if not conditional:
        return totals
    scale = functions.compute_reciprocal(integrate_regions([RegionValue(region, ONE) for region, _ in group]))
    return [m.multiply(scale, total) for total in totals]


def _is_invertible_affine(value: Scalar, x: FormVariable) -> bool:
    """Return whether `value` is a x + b with a non-zero constant a."""
    polynomial = get_coefficients(value, x) or {0: ZERO}
    return max(polynomial) == 1 and not list_interval_variables(polynomial[1]) and bool(get_sign(polynomial[1]))


def _find_fixed_sources(conditioning_terms: Sequence[t.Term], scope: EvaluationScope) -> SourceAssignment:
    """Return the continuous sources that `conditioning_terms` determine. Each term must be affine in one new source."""
    leaves = scope.map_outcomes(lambda s: evaluate_observations(conditioning_terms, s))
    if any(type(x) is Dual for leaf in leaves for x in leaf.value):
        raise InconclusiveError(Message("unsupported-derivative-value", operand="a condition"))
    if not any(leaf.region.list_variables() for leaf in leaves):
        return {}
    (region, values), *others = leaves
    sources = {x: source for source, x in region.list_variables()}
    determined = []
    for value in values:
        undetermined = [x for x in list_interval_variables(value) if x in sources and x not in determined]
        if others or len(undetermined) > 1 or (undetermined and not _is_invertible_affine(value, undetermined[0])):
            raise InconclusiveError(Message("continuous-condition"))
        determined += undetermined
    current = {**scope.region.fixed, **scope.region.assignment}
    return {sources[x].key: current[sources[x].key] for x in determined}
