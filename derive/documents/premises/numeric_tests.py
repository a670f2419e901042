"""Test equations numerically, and adjust the test vector until given equations hold at it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from flint import arb, arb_mat, ctx

from derive.documents.model import get_relation, get_sides, require_relation
from derive.documents.premises.numeric_evaluator import (
    DIFFERENCE_STEP,
    NumericEvaluator,
    UndefinedValueError,
    add_values,
    get_entries,
    hash_to_number,
)
from derive.documents.subterms import find_single_use_symbols, get_visible_children
from derive.errors import DeriveError
from derive.precision import PRECISION_LOCK
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Statement, split_quantifier

_CONDITIONAL_MOMENTS = (t.Expectation, t.Variance, t.Covariance)
_PRECISION_BITS = 320
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = arb(2) ** -50, arb(2) ** -100  # the first is relative to the left side
_MAX_SYMBOLS_TRIED = 3  # in turn, until the equation is solved for one
_MAX_NEWTON_STEPS = 10
_MAX_UNKNOWNS = 16
# flint raises these for shapes that do not fit and for a matrix where a number belongs.
_EVALUATION_ERRORS = (ValueError, TypeError, AttributeError, IndexError, ArithmeticError, RecursionError, DeriveError)


def holds_numerically(equation: Statement, evaluator: NumericEvaluator) -> bool | None:
    """Return whether the sides of `equation` have the same value, or None if either is undefined."""
    with PRECISION_LOCK, ctx.workprec(_PRECISION_BITS):
        try:
            return all(residual is None for residual in _compute_residuals(equation, evaluator))
        except _EVALUATION_ERRORS:
            return None


def fit_evaluator(
    evaluator: NumericEvaluator, equations: Iterable[Statement]
) -> tuple[NumericEvaluator, list[Statement]]:
    """Return an evaluator that greedily satisfies `equations`, and the equations for which it was adjusted."""
    satisfied: list[Statement] = []
    fixed_symbols: set[t.Symbol] = set()
    for equation in equations:
        if holds_numerically(equation, evaluator) is False:
            free = tuple(symbol for symbol in _rank_unknowns(equation) if symbol not in fixed_symbols)
            if solved := _solve_for_any(equation, free[:_MAX_SYMBOLS_TRIED], evaluator):
                evaluator = solved
                satisfied.append(equation)
                fixed_symbols.update(equation.free_symbols())
    return evaluator, satisfied


def is_numerically_opaque(equation: Statement) -> bool:
    """Whether the sides differ in subterms that are only approximated, so that a true `equation` may fail."""
    relation = get_relation(equation)
    return relation is None or set(_iter_uninterpreted(relation.left)) != set(_iter_uninterpreted(relation.right))


def has_unmatched_symbol(equation: Statement) -> bool:
    """Whether a function or a random symbol occurs once in `equation`, outside the approximated subterms."""
    hidden = {symbol for part in _iter_uninterpreted(equation) for symbol in part.free_symbols()}
    return any(symbol.random or symbol.kind is t.Kind.FUNCTION for symbol in find_single_use_symbols(equation) - hidden)


def _iter_uninterpreted(node: Node) -> Iterator[Node]:
    is_long = isinstance(node, t.BigOperator) and isinstance(node.range.high, t.Constant | t.Number)
    is_probabilistic = isinstance(node, t.Probability | t.Indicator) or (
        isinstance(node, _CONDITIONAL_MOMENTS) and node.given
    )
    is_derivative_of_integral = isinstance(node, t.Derivative) and isinstance(node.body, t.Integral)
    if is_long or isinstance(node, t.IntervalOperator):
        # For an unknown integrand, the numeric test detects all that can be proved.
        if not any(symbol.kind is t.Kind.FUNCTION for symbol in node.free_symbols()):
            yield node
    elif is_probabilistic or is_derivative_of_integral or isinstance(node, t.PseudoInverse):
        yield node
    else:
        for child in get_visible_children(node):
            yield from _iter_uninterpreted(child)


def _compute_residuals(equation: Statement, evaluator: NumericEvaluator) -> list[arb | None]:
    """Return left minus right, for each entry and each value of the free indices. None represents 0."""
    relation, evaluators = require_relation(equation), [evaluator]
    for values in split_quantifier(equation)[0]:
        evaluators = [child for current in evaluators[:_MAX_UNKNOWNS] for child in current.iter_range(values)]
    residuals: list[arb | None] = []
    for current in evaluators:
        left = current.evaluate_term(relation.left)
        tolerance = sum(map(abs, get_entries(left)), arb(0)) * _RELATIVE_TOLERANCE + _ABSOLUTE_TOLERANCE
        for residual in get_entries(add_values(left, -current.evaluate_term(relation.right))):
            if not residual.is_finite():
                raise UndefinedValueError
            residuals.append(residual.mid() if abs(residual) > tolerance else None)
    return residuals


def _rank_unknowns(equation: Statement) -> list[t.Symbol]:
    """Return the symbols of `equation` by ease of solving: an entire side first, and integers last."""
    sides, integer_kinds = get_sides(equation), (t.Kind.COUNT, t.Kind.INTEGER)
    return sorted(equation.free_symbols(), key=lambda symbol: (symbol not in sides, symbol.kind in integer_kinds))


@lru_cache(maxsize=32)
def _solve_for_any(
    equation: Statement, symbols: tuple[t.Symbol, ...], evaluator: NumericEvaluator
) -> NumericEvaluator | None:
    return next(filter(None, (_solve_for_symbol(equation, symbol, evaluator) for symbol in symbols)), None)


def _solve_for_symbol(equation: Statement, symbol: t.Symbol, evaluator: NumericEvaluator) -> NumericEvaluator | None:
    """Solve `equation` for `symbol` by Newton's method, along one arbitrary direction for each entry."""

    def perturb_symbol(steps: Sequence[arb]) -> NumericEvaluator:
        return evaluator.with_perturbation(
            symbol, lambda cell, old: sum((s * hash_to_number(k, *cell) for k, s in enumerate(steps)), old)
        )

    def compute_residuals(current: NumericEvaluator) -> arb_mat:
        return arb_mat([[0 if residual is None else residual] for residual in _compute_residuals(equation, current)])

    with PRECISION_LOCK, ctx.workprec(_PRECISION_BITS):
        try:
            residuals = compute_residuals(evaluator)
            steps = [arb(0)] * residuals.nrows()
            for iteration in range(0 if len(steps) > _MAX_UNKNOWNS else _MAX_NEWTON_STEPS if len(steps) == 1 else 2):
                delta = DIFFERENCE_STEP**2
                shifted = ([step + delta * (k == j) for j, step in enumerate(steps)] for k in range(len(steps)))
                columns = [get_entries(compute_residuals(perturb_symbol(point)) - residuals) for point in shifted]
                corrections = get_entries((arb_mat(columns).transpose() / delta).solve(residuals))
                steps = [(step - correction).mid() for step, correction in zip(steps, corrections, strict=True)]
                previous, residuals = residuals, compute_residuals(solution := perturb_symbol(steps))
                if all(residual.is_zero() for residual in get_entries(residuals)):
                    return solution
                if iteration and not abs(residuals[0, 0]) < abs(previous[0, 0]) / 4:
                    break  # it is not converging to a simple root
        except _EVALUATION_ERRORS:
            pass
    return None
