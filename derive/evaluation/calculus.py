"""Evaluators for derivatives and integrals."""

from __future__ import annotations

from collections.abc import Callable

from derive.evaluation.algebra import build_zero_like, get_entry_offset
from derive.evaluation.errors import InconclusiveError, UndefinedTermError
from derive.evaluation.numbers import functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.duals import Dual, get_derivative
from derive.evaluation.numbers.forms import ONE, ZERO, Scalar, has_unknowns
from derive.evaluation.numbers.integrals import compute_limit
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.numbers.signs import get_sign
from derive.evaluation.regions import IntervalSource, Region, integrate_regions
from derive.evaluation.scope import EvaluationScope, get_infinity_sign, register_evaluator
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import ANY_SHAPE, SCALAR, infer_shape


@register_evaluator(t.Derivative, cached=True)
def _evaluate_derivative(term: t.Derivative, scope: EvaluationScope) -> Value:
    point = scope.evaluate_term(term.variable)
    columns = []
    for k in range(len(m.get_entries(point))):
        rank = next(scope.shared.serials)
        perturbed = _with_entry(point, k, Dual(rank, m.get_entries(point)[k], ONE))
        value = _bind_variable(term.variable, perturbed, scope).evaluate_term(term.body)
        columns.append(m.map_entries(lambda x: get_derivative(x, rank), value))  # noqa: B023
    if infer_shape(term.variable) == SCALAR:
        return columns[0]
    if infer_shape(term.body) in (SCALAR, ANY_SHAPE):
        return m.build_matrix(*m.get_shape(point), columns)
    return m.transpose(m.from_rows([m.get_entries(column) for column in columns]))


def _with_entry(a: Value, k: int, x: Scalar) -> Value:
    return m.build_matrix(*m.get_shape(a), [*m.get_entries(a)[:k], x, *m.get_entries(a)[k + 1 :]])


def _bind_variable(variable: t.Term, value: Value, scope: EvaluationScope) -> EvaluationScope:
    """Return `scope` with `variable` bound to `value` and all other symbols unchanged."""
    match variable:
        case t.Symbol():
            return scope.with_bindings({variable: value})
        case t.Member(t.Symbol() as family, indices):
            overrides = {
                **scope.bound.get(family, {}),
                tuple([scope.evaluate_integer(index) for index in indices]): value,
            }
            return scope.with_bindings({family: overrides})
        case t.Bracket(body):
            return _bind_variable(body, value, scope)
        case t.Transpose(body):
            return _bind_variable(body, m.transpose(value), scope)
        case t.Entry(matrix, indices):
            matrix_value = scope.evaluate_term(matrix)
            return _bind_variable(
                matrix, _with_entry(matrix_value, get_entry_offset(indices, matrix_value, scope), value), scope
            )
        case t.Pow(base, t.TWO):
            return _bind_variable(
                base, functions.sqrt(value) * functions.get_branch_sign(scope.evaluate_scalar(base)), scope
            )
    raise InconclusiveError(Message("derivative-by-nonvariable", term=variable))


@register_evaluator(t.Integral, cached=True)
def _evaluate_integral(term: t.Integral, scope: EvaluationScope) -> Value:
    bounds: list[Scalar] = [None if get_infinity_sign(x) else scope.evaluate_scalar(x) for x in (term.low, term.high)]
    low, high = bounds
    if low is None or high is None:
        orientation = ONE * get_sign(ONE * (get_infinity_sign(term.high) - get_infinity_sign(term.low)))
        if not orientation:
            raise InconclusiveError(Message("equal-infinite-bounds"))
    elif type(low) is Dual or type(high) is Dual:  # substitute, so that only the integrand has derivatives
        return _integrate_substituted(term, ZERO, ONE, lambda u: low + (high - low) * u, high - low, scope)
    elif not (orientation := ONE * get_sign(high - low)):
        if not has_unknowns(high - low):
            try:
                scope.with_bindings({term.variable: low}).evaluate_term(term.body)
            except UndefinedTermError as error:  # the improper integral would be 0
                raise InconclusiveError(Message("undefined-on-empty-interval", cause=error.message)) from None
        return build_zero_like(term.body, scope)
    if orientation < 0:
        low, high = high, low
    if type(low) is Dual or type(high) is Dual:
        start = high if low is None else low
        return _integrate_substituted(term, low and ZERO, high and ZERO, lambda u: start + u, orientation, scope)
    return _integrate_substituted(term, low, high, lambda u: u, orientation, scope)


def _integrate_substituted(
    term: t.Integral,
    low: Scalar | None,
    high: Scalar | None,
    x: Callable[[Scalar], Scalar],
    factor: Scalar,
    scope: EvaluationScope,
) -> Value:
    source = IntervalSource("variable", low, high)
    leaves = scope.map_subregions(
        lambda s, region: s.with_bindings({term.variable: x(region.get_point(source))}).evaluate_term(term.body)
    )
    return m.multiply(factor, integrate_regions(leaves))


@register_evaluator(t.Increment, cached=True)
def _evaluate_increment(term: t.Increment, scope: EvaluationScope) -> Value:
    return m.subtract(_evaluate_at_bound(term, term.high, scope), _evaluate_at_bound(term, term.low, scope))


def _evaluate_at_bound(term: t.Increment, bound: t.Term, scope: EvaluationScope) -> Value:
    if not (direction := get_infinity_sign(bound)):
        return scope.with_bindings({term.variable: scope.evaluate_scalar(bound)}).evaluate_term(term.body)
    tail_source = IntervalSource("far", ONE * 1000)  # the limit depends only on the tail

    def evaluate_body(inner: EvaluationScope, region: Region) -> Value:
        return inner.with_bindings({term.variable: region.get_point(tail_source) * direction}).evaluate_term(term.body)

    region, last = scope.map_subregions(evaluate_body)[-1]
    [(_, x)] = region.list_variables()
    if x.high is not None or any(type(entry) is Dual for entry in m.get_entries(last)):
        raise InconclusiveError(Message("unsupported-derivative-value", operand="a limit"))
    return m.map_entries(lambda f: compute_limit(f, x), last)
