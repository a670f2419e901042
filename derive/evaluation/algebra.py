"""Evaluators for symbols, arithmetic, matrices, sums and products."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from flint import fmpq

from derive.errors import DeriveError
from derive.evaluation.errors import (
    EVENT_OPERAND,
    NONINTEGER_MATRIX_POWER,
    NUMBER_TOO_LARGE,
    UNSUPPORTED_PRIME,
    InconclusiveError,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers import elementary, functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.duals import Dual, get_derivative
from derive.evaluation.numbers.forms import HALF, ONE, ZERO, Scalar, to_rational
from derive.evaluation.numbers.matrices import ExactMatrix, Value
from derive.evaluation.regions import IntervalSource, integrate_regions
from derive.evaluation.scope import EvaluationScope, Indices, register_evaluator
from derive.limits import MAX_MODEL_BITS
from derive.messages import Message
from derive.terms import shapes
from derive.terms import tree as t
from derive.terms.shapes import infer_shape
from derive.terms.substitution import MOMENT_TYPES, unfold_definition

_get_block_sizes = lru_cache(maxsize=256)(shapes.get_block_sizes)


@register_evaluator(t.Number)
def _evaluate_number(term: t.Number, scope: EvaluationScope) -> Scalar:
    return to_rational(term.value)


@register_evaluator(t.Constant)
def _evaluate_constant(term: t.Constant, scope: EvaluationScope) -> Scalar:
    if term == t.INFINITY:
        raise InconclusiveError(Message("infinite-value"))
    return elementary.PI if term == t.PI else elementary.exp(ONE)


@register_evaluator(t.Symbol)
def _evaluate_symbol(term: t.Symbol, scope: EvaluationScope) -> Value:
    if term.ranges or term.kind is t.Kind.FUNCTION:
        raise InconclusiveError(Message("missing-arguments-in-value", name=term.name))
    if scope.bound and (value := scope.bound.get(term)) is not None:
        return value
    if (value := scope.shared.cache.get(term)) is not None:
        return value
    return scope.get_or_compute(term, lambda: scope.shared.model.lookup_symbol(term, (), scope.without_bindings()))


def get_member_value(family: t.Symbol, indices: Indices, scope: EvaluationScope) -> Value:
    if scope.bound and indices in (overrides := scope.bound.get(family, ())):
        return overrides[indices]
    return scope.get_or_compute(
        (family, indices),
        lambda: scope.shared.model.lookup_symbol(
            family, indices, scope.without_bindings().bind_checked_indices(family.ranges, indices)
        ),
    )


@register_evaluator(t.Member)
def _evaluate_member(term: t.Member, scope: EvaluationScope) -> Value:
    family, indices = term.family, tuple([scope.evaluate_integer(index) for index in term.indices])
    if isinstance(family, t.Symbol):
        return get_member_value(family, indices, scope)
    return scope.get_or_compute(
        (scope.get_cache_key(family), indices),
        lambda: scope.bind_checked_indices(family.ranges, indices).evaluate_term(family.body),
    )


@register_evaluator(t.Definition, cached=True)
def _evaluate_definition(term: t.Definition, scope: EvaluationScope) -> Value:
    if term.ranges or term.parameters:
        raise InconclusiveError(Message("missing-arguments-in-value", name=term.name))
    return scope.evaluate_term(term.body)


@register_evaluator(t.Apply, cached=True)
def _evaluate_apply(term: t.Apply, scope: EvaluationScope) -> Value:
    function, read_count = term.function, scope.region.read_count
    arguments = [scope.evaluate_term(item) for item in term.arguments]
    if isinstance(function, t.Symbol):
        return _differentiate_function(
            term.primes, lambda point: scope.shared.model.apply_function(function, point, scope), arguments, scope
        )
    if function.ranges:
        raise InconclusiveError(Message("missing-arguments-in-value", name=function.name))
    is_random = scope.region.read_count != read_count or any(item.random for item in function.parameters)
    if is_random and function.body.has(*MOMENT_TYPES):  # the argument must vary inside the expectation
        try:
            unfolded = unfold_definition(term)
        except DeriveError:
            unfolded = None
        if unfolded is None:
            raise InconclusiveError(Message("derivative-at-random-point", name=function.name))
        return scope.evaluate_term(unfolded)

    values = {
        item: m.broadcast_to(x, *scope.evaluate_shape(item.shape)) if item.shape else x
        for item, x in zip(function.parameters, arguments, strict=True)
    }
    body = function.body
    if term.primes and len(arguments) != 1:
        raise InconclusiveError(UNSUPPORTED_PRIME)
    for _ in range(term.primes):
        body = t.Derivative(body, function.parameters[0])
    return scope.with_bindings(values).evaluate_term(body)


def _differentiate_function(
    primes: int, function: Callable[[list[Value]], Value], point: list[Value], scope: EvaluationScope
) -> Value:
    if not primes:
        return function(point)
    if len(point) != 1 or type(point[0]) is ExactMatrix:
        raise InconclusiveError(UNSUPPORTED_PRIME)
    rank = next(scope.shared.serials)
    return m.map_entries(
        lambda x: get_derivative(x, rank),
        _differentiate_function(primes - 1, function, [Dual(rank, point[0], ONE)], scope),
    )


def _evaluate_operand(term: t.Term, scope: EvaluationScope) -> Value:
    value = scope.evaluate_term(term)
    if type(value) is bool:
        raise InconclusiveError(EVENT_OPERAND)
    return value


@register_evaluator(t.Add)
def _evaluate_add(term: t.Add, scope: EvaluationScope) -> Value:
    result = None
    for summand in term.terms:
        value = _evaluate_operand(summand, scope)
        result = value if result is None else m.add(result, value)
    return ZERO if result is None else result


@register_evaluator(t.Neg)
def _evaluate_neg(term: t.Neg, scope: EvaluationScope) -> Value:
    return m.negate(_evaluate_operand(term.body, scope))


@register_evaluator(t.Bracket)
def _evaluate_bracket(term: t.Bracket, scope: EvaluationScope) -> Value:
    return scope.evaluate_term(term.body)


@register_evaluator(t.Mul)
def _evaluate_mul(term: t.Mul, scope: EvaluationScope) -> Value:
    factor, matrices = ONE, []
    for operand in term.factors:
        value = _evaluate_operand(operand, scope)
        if type(value) is ExactMatrix:
            matrices.append(value)
        else:
            factor = value if factor is ONE else factor * value
    if not matrices:
        return _check_bit_length(factor)
    if type(factor) is fmpq and not factor and infer_shape(term) is shapes.ANY_SHAPE:
        return ZERO  # the 0 in X 0 denotes a matrix of any shape
    product = shapes.multiply_in_order(
        matrices, lambda a: m.get_shape(a)[0] == 1, lambda a: m.get_shape(a)[1] == 1, m.multiply
    )
    return product if factor is ONE else m.multiply(factor, product)


def _check_bit_length(x: Value) -> Value:
    if type(x) is fmpq and (bits := x.height_bits()) > 1024:
        consume_budget(bits // 8192)
        if bits > MAX_MODEL_BITS:
            raise InconclusiveError(NUMBER_TOO_LARGE)
    return x


@register_evaluator(t.Div)
def _evaluate_div(term: t.Div, scope: EvaluationScope) -> Value:
    return m.multiply(
        _evaluate_operand(term.numerator, scope), functions.compute_reciprocal(scope.evaluate_scalar(term.denominator))
    )


@register_evaluator(t.Pow)
def _evaluate_pow(term: t.Pow, scope: EvaluationScope) -> Value:
    exponent, base = scope.evaluate_scalar(term.exponent), t.strip_brackets(term.base)
    if isinstance(base, t.Norm):  # a squared norm is rational, and smooth at 0
        return functions.raise_to_power(_compute_squared_norm(scope.evaluate_term(base.body)), exponent * HALF)
    if isinstance(base, t.Constant) and base == t.EULER:
        return functions.exp(exponent)
    value = _evaluate_operand(base, scope)
    if type(value) is ExactMatrix:
        if type(exponent) is not fmpq or exponent.q != 1:
            raise InconclusiveError(NONINTEGER_MATRIX_POWER)
        return m.raise_to_power(value, int(exponent))
    return functions.raise_to_power(value, exponent)


@register_evaluator(t.Call)
def _evaluate_call(term: t.Call, scope: EvaluationScope) -> Scalar:
    consume_budget(2)
    return functions.BUILTIN_FUNCTIONS[term.name](*[scope.evaluate_scalar(argument) for argument in term.arguments])


def _compute_squared_norm(a: Value) -> Scalar:
    return m.dot_product(m.get_entries(a), m.get_entries(a))


def _build_diagonal(a: Value) -> Value:
    height, width = m.get_shape(a)
    if width != 1:
        raise UndefinedTermError(Message("expected-column-value", operation="diag"))
    return m.from_function(height, height, lambda i, j: m.get_entries(a)[i] if i == j else ZERO)


_MATRIX_OPERATIONS: dict[type, Callable[[Value], Value]] = {
    t.Transpose: m.transpose,
    t.Trace: m.compute_trace,
    t.Det: m.compute_determinant,
    t.Norm: lambda a: functions.sqrt(_compute_squared_norm(a)),
    t.PseudoInverse: m.compute_pseudo_inverse,
    t.Diagonal: _build_diagonal,
}


@register_evaluator(*_MATRIX_OPERATIONS)
def _evaluate_matrix_operation(term: Any, scope: EvaluationScope) -> Value:
    return _MATRIX_OPERATIONS[type(term)](_evaluate_operand(term.body, scope))


@register_evaluator(t.Identity)
def _evaluate_identity(term: t.Identity, scope: EvaluationScope) -> Value:
    return (
        ONE
        if term.size is None
        else m.broadcast_to(ONE, scope.evaluate_size(term.size), scope.evaluate_size(term.size))
    )


@register_evaluator(t.Ones)
def _evaluate_ones(term: t.Ones, scope: EvaluationScope) -> Value:
    return m.from_function(scope.evaluate_size(term.size), 1, lambda i, j: ONE)


def get_entry_offset(indices: tuple[t.Term, ...], a: Value, scope: EvaluationScope) -> int:
    """Return the row-major offset of the entry `indices` in the matrix `a`."""
    height, width = m.get_shape(a)
    if len(indices) == 2:
        return _to_zero_based(indices[0], height, scope) * width + _to_zero_based(indices[1], width, scope)
    if len(indices) != 1 or min(height, width) != 1:
        raise UndefinedTermError(Message("entry-subscript-count"))
    return _to_zero_based(indices[0], height * width, scope)


def _to_zero_based(index: t.Term, size: int, scope: EvaluationScope) -> int:
    if not 1 <= (value := scope.evaluate_integer(index)) <= size:
        raise UndefinedTermError(Message("subscript-value-out-of-range", index=value))
    return value - 1


def _evaluate_indexed_matrix(term: t.Term, scope: EvaluationScope) -> Value:
    """Return the value of the matrix `term`, cached because it is usually indexed repeatedly."""
    if infer_shape(term) is shapes.ANY_SQUARE:
        raise InconclusiveError(Message("unsized-identity-value"))
    return scope.get_or_compute((scope.get_cache_key(term), "indexed"), lambda: _evaluate_operand(term, scope))


@register_evaluator(t.Entry)
def _evaluate_entry(term: t.Entry, scope: EvaluationScope) -> Scalar:
    a = _evaluate_indexed_matrix(term.matrix, scope)
    return m.get_entries(a)[get_entry_offset(term.indices, a, scope)]


@register_evaluator(t.Row, t.Column)
def _evaluate_row_or_column(term: t.Row | t.Column, scope: EvaluationScope) -> Value:
    orient: Callable[[Value], Value] = m.transpose if isinstance(term, t.Column) else lambda a: a
    rows = m.get_rows(orient(_evaluate_indexed_matrix(term.matrix, scope)))
    return orient(m.from_rows([rows[_to_zero_based(term.index, len(rows), scope)]]))


@register_evaluator(t.Blocks)
def _evaluate_blocks(term: t.Blocks, scope: EvaluationScope) -> Value:
    heights, widths = [[scope.evaluate_size(size) for size in sizes] for sizes in _get_block_sizes(term)]
    rows = []
    for blocks, height in zip(term.rows, heights, strict=True):
        parts = [
            m.get_rows(m.broadcast_to(_evaluate_operand(b, scope), height, w))
            for b, w in zip(blocks, widths, strict=True)
        ]
        rows += [[x for part in parts for x in part[i]] for i in range(height)]
    return m.from_rows(rows)


def build_zero_like(term: t.Term, scope: EvaluationScope) -> Value:
    shape = infer_shape(term)
    return ZERO if shapes.is_wildcard_shape(shape) else m.broadcast_to(ZERO, *scope.evaluate_shape(shape))


@register_evaluator(t.Sum, cached=True)
def _evaluate_sum(term: t.Sum, scope: EvaluationScope) -> Value:
    index_range = term.range
    low, high = scope.evaluate_bounds(index_range)
    if high is None and low is not None and not index_range.excluding:
        index = IntervalSource("index", fmpq(low), is_integer=True)
        return integrate_regions(
            scope.map_subregions(
                lambda s, region: _evaluate_operand(
                    term.body, s.with_bindings({index_range.index: region.get_point(index)})
                )
            )
        )
    result = None
    for _, inner in scope.iterate_ranges((index_range,)):
        value = _evaluate_operand(term.body, inner)
        result = value if result is None else _check_bit_length(m.add(result, value))
    return build_zero_like(term.body, scope) if result is None else result


@register_evaluator(t.Product, cached=True)
def _evaluate_product(term: t.Product, scope: EvaluationScope) -> Scalar:
    result = ONE
    for _, inner in scope.iterate_ranges((term.range,)):
        result = _check_bit_length(result * inner.evaluate_scalar(term.body))
    return result
