"""Conversion of terms to SymPy. SymPy simplifies on construction, so the written form and side conditions are lost."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, cast

import sympy

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.shapes import (
    SCALAR,
    Shape,
    get_block_sizes,
    infer_shape,
    is_scalar,
    is_wildcard_shape,
    multiply_in_order,
)
from derive.terms.statements import Relation
from derive.terms.substitution import make_fresh_symbol, substitute, unfold_definition
from derive.terms.tree import Kind, Term

ASSUMPTIONS = {
    Kind.REAL: {"real": True},
    Kind.POSITIVE: {"positive": True},
    Kind.NONNEGATIVE: {"nonnegative": True},
    Kind.INTEGER: {"integer": True},
    Kind.COUNT: {"integer": True, "positive": True},
}
CONSTANTS = {t.PI: sympy.pi, t.EULER: sympy.E, t.INFINITY: sympy.oo}
SYMPY_FUNCTIONS = {name: getattr(sympy, function.sympy_name or name) for name, function in FUNCTIONS.items()}
RELATIONS = {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge}

# The enclosing variables with their bounds (None if unknown), outermost first.
VariableBounds = tuple[tuple[Any, Any, Any], ...]


def to_sympy(node: Node) -> Any:
    """Return `node` as a SymPy expression or relation, with definitions unfolded and 1 by 1 matrices as scalars."""
    if not isinstance(node, Term):
        raise DeriveError(Message("no-sympy-equivalent", term=node))
    try:
        return _SympyConverter((), node.free_symbols()).convert_term(node)
    except NotImplementedError as error:  # such as for a product of a matrix and a Sum of matrices
        raise DeriveError(Message("sympy-construction-failed", term=node, error=error)) from error


def symbol_to_sympy(symbol: t.Symbol) -> Any:
    """Return the SymPy object for `symbol`, or an undefined function if SymPy has no equivalent."""
    if symbol.kind is Kind.FUNCTION:
        return sympy.Function(symbol.name, real=True)
    if symbol.kind is Kind.EVENT or (symbol.ranges and (symbol.random or symbol.shape)):
        return sympy.Function(symbol.name)
    scalar = sympy.Symbol(symbol.name, **ASSUMPTIONS[symbol.kind])
    if symbol.ranges:
        return sympy.IndexedBase(scalar)
    sizes = [to_sympy(size) for size in symbol.shape or ()] if symbol.shape != SCALAR else []
    if symbol.random:
        from sympy.stats import rv

        return rv.RandomMatrixSymbol(symbol.name, *sizes) if sizes else rv.RandomSymbol(scalar)
    return sympy.MatrixSymbol(symbol.name, *sizes) if sizes else scalar


def is_never_negative(value: Any, limits: VariableBounds, counts: Collection[Any] = ()) -> bool:
    """Whether `value` >= 0 follows from its symbols' signs, the index `limits`, and `counts` being at least 1."""
    for variable, low, high in reversed(limits):
        if value.has(variable):
            coefficient = value.expand().coeff(variable)
            remainder = (value - coefficient * variable).expand()
            if low is None or not coefficient.is_Number or remainder.has(variable):
                return False
            value = remainder + coefficient * (low if coefficient > 0 else high)
    at_least_one = {count: 1 + sympy.Dummy(nonnegative=True) for count in counts}
    return bool(value.xreplace(at_least_one).expand().is_extended_nonnegative)


class _SympyConverter:
    def __init__(self, limits: VariableBounds, symbols: tuple[t.Symbol, ...]) -> None:
        self.limits = limits
        self.symbols = symbols  # the free symbols and the enclosing bound variables

    def convert_term(self, term: Term, shape: Shape = SCALAR) -> Any:
        """Convert `term`. An unsized 0 or I gets `shape`."""
        if not is_wildcard_shape(inferred := infer_shape(term)):
            shape = inferred
        value = self._convert_node(term, shape)
        return _to_scalar(value) if value.is_Matrix and shape == SCALAR else value

    def _convert_node(self, term: Term, shape: Shape) -> Any:
        if (unfolded := unfold_definition(term)) is not None:
            return self.convert_term(unfolded, shape)
        match term:
            case t.Number(value):
                return sympy.Rational(value) if shape == SCALAR else sympy.ZeroMatrix(*map(self.convert_term, shape))
            case t.Constant():
                return CONSTANTS[term]
            case t.Symbol() if term.kind is not Kind.EVENT:
                return symbol_to_sympy(term)
            case t.Member(t.Symbol(kind=kind, random=False, shape=None) as family, indices) if kind is not Kind.EVENT:
                return symbol_to_sympy(family)[tuple(map(self.convert_term, indices))]
            case t.Apply(t.Symbol() as function, arguments, 0):
                return symbol_to_sympy(function)(*map(self.convert_term, arguments))
            case t.Apply(function, (argument,), primes):
                point = make_fresh_symbol(t.Symbol(r"\xi"), term.free_symbols())
                derivative = sympy.Derivative(self.convert_term(function(point)), (self.convert_term(point), primes))
                return derivative.subs(self.convert_term(point), self.convert_term(argument))
            case t.Add(terms):
                values = [self.convert_term(operand, shape) for operand in terms]
                return reduce(add, values) if values[0].is_Matrix else sympy.Add(*values)
            case t.Neg(body):
                return -self.convert_term(body, shape)
            case t.Bracket(body):
                return self.convert_term(body, shape)
            case t.Mul(factors):
                return self._convert_product(factors, shape)
            case t.Div(numerator, denominator):
                return self.convert_term(numerator, shape) / self.convert_term(denominator)
            case t.Pow(base, exponent):
                return self.convert_term(base, shape) ** self.convert_term(exponent)
            case t.Call(name, arguments):
                return SYMPY_FUNCTIONS[name](*map(self.convert_term, arguments))
            case t.Sum() | t.Product() if not term.range.excluding:
                return self._convert_big_operator(term, shape)
            case t.Integral(body, variable, low, high):
                x, value = self._convert_scope(body, variable, low, high, shape)
                return sympy.Integral(value, (x, self.convert_term(low), self.convert_term(high)))
            case t.Increment(body, variable, low, high):
                x, value = self._convert_scope(body, variable, low, high, shape)
                bound_values = [
                    sympy.Limit(value, x, e) if e.is_infinite else sympy.Subs(value, x, e)
                    for e in map(self.convert_term, (low, high))
                ]
                return bound_values[1] - bound_values[0]
            case t.Derivative(body, t.Symbol() | t.Member() as variable) if is_scalar(variable):
                return sympy.Derivative(self.convert_term(body), self.convert_term(variable))
            case Relation(sign, left, right) if sign in ("=", "!=") or (is_scalar(left) and is_scalar(right)):
                common = infer_shape(t.Add((left, right)))
                common = SCALAR if is_wildcard_shape(common) else common
                return RELATIONS[sign](
                    self.convert_term(left, common), self.convert_term(right, common), evaluate=False
                )
            case t.Indicator(Relation("=", left, right)) if not any(operand.random for operand in term.free_symbols()):
                return sympy.KroneckerDelta(self.convert_term(left), self.convert_term(right))
            case t.Intersection(events) | t.Union(events):
                return (sympy.And if isinstance(term, t.Intersection) else sympy.Or)(*map(self.convert_term, events))
            case t.Complement(event):
                return sympy.Not(self.convert_term(event))
            case t.Expectation() | t.Variance() | t.Covariance() | t.Probability() if len(term.given) < 2:
                from sympy import stats

                return getattr(stats, type(term).__name__)(
                    *map(self.convert_term, cast(tuple[Term, ...], term.get_children()))
                )
        return self._convert_matrix(term, shape)

    def _convert_matrix(self, term: Term, shape: Shape) -> Any:
        match term:
            case t.Identity():
                return sympy.Identity(self.convert_term(shape[0]))
            case t.Ones(size):
                return sympy.OneMatrix(self.convert_term(size), 1)
            case t.Transpose(body) | t.Trace(body) | t.Det(body) | t.Diagonal(body) | t.Entry(body) if is_scalar(body):
                return self.convert_term(body, shape)
            case t.Transpose(body):
                return self.convert_term(body, (shape[1], shape[0])).T
            case t.Trace(body):
                return sympy.Trace(self.convert_term(body))
            case t.Det(body):
                return sympy.Determinant(self.convert_term(body))
            case t.Norm(body):
                return sympy.sqrt(self.convert_term(t.Trace(body.T * body)))
            case t.Diagonal(body):
                return sympy.DiagMatrix(self.convert_term(body))
            case t.Entry(matrix, indices):
                position = [self.convert_term(index) - 1 for index in indices]
                if len(position) == 1:
                    position = [0, *position] if infer_shape(matrix)[0] == t.ONE else [*position, 0]
                return self.convert_term(matrix)[tuple(position)]
            case t.Blocks(rows):
                heights, widths = get_block_sizes(term)
                cells = [
                    [self.convert_term(block, (h, w)) for block, w in zip(row, widths, strict=True)]
                    for row, h in zip(rows, heights, strict=True)
                ]
                if not any(cell.is_Matrix for row in cells for cell in row):
                    return sympy.ImmutableMatrix(cells)
                return sympy.BlockMatrix(
                    [[c if c.is_Matrix else sympy.ImmutableMatrix([c]) for c in row] for row in cells]
                )
        raise DeriveError(Message("no-sympy-equivalent", term=term))

    def _convert_product(self, factors: tuple[Term, ...], shape: Shape) -> Any:
        def multiply_pair(left: Any, right: Any) -> Any:
            product = left * right
            return _to_scalar(product) if product.is_Matrix and product.shape == (1, 1) else product

        product = multiply_in_order(
            [self.convert_term(factor) for factor in factors],
            lambda value: not value.is_Matrix or value.shape[0] == 1,
            lambda value: not value.is_Matrix or value.shape[1] == 1,
            multiply_pair,
        )
        return (
            product if product.is_Matrix or shape == SCALAR else product * sympy.Identity(self.convert_term(shape[0]))
        )

    def _convert_scope(
        self, body: Term, variable: t.Symbol, low: Term, high: Term, shape: Shape, is_index: bool = False
    ) -> tuple[Any, Any]:
        """Return the bound `variable` and `body` in SymPy.

        SymPy simplifies `body` with the variable's assumptions, so it keeps only those that the bounds imply. It is
        renamed if it shadows another symbol, which SymPy's `subs` would capture.
        """
        bounds = self.convert_term(low), self.convert_term(high)
        kind = Kind.INTEGER if is_index else Kind.REAL
        if is_index and variable.kind is Kind.COUNT and bounds[0].is_positive:
            kind = Kind.COUNT
        elif not is_index and variable.kind in (Kind.POSITIVE, Kind.NONNEGATIVE):
            sign = f"is_extended_{variable.kind}"
            kind = variable.kind if all(getattr(bound, sign) for bound in bounds) else kind
        renamed = make_fresh_symbol(replace(variable, kind=kind), self.symbols)
        symbol = symbol_to_sympy(renamed)
        limit = (symbol, *bounds) if is_index else (symbol, None, None)
        converter = _SympyConverter((*self.limits, limit), (*self.symbols, renamed))
        return symbol, converter.convert_term(
            substitute(body, {variable: renamed}) if renamed is not variable else body, shape
        )

    def _convert_big_operator(self, term: t.BigOperator, shape: Shape) -> Any:
        low, high = self.convert_term(term.range.low), self.convert_term(term.range.high)
        index, body = self._convert_scope(
            term.body, term.range.index, term.range.low, term.range.high, shape, is_index=True
        )
        if not is_never_negative(high - low + 1, self.limits):
            high = sympy.Max(high, low - 1)  # our reversed range is empty, and SymPy's is not
        return (sympy.Sum if isinstance(term, t.Sum) else sympy.Product)(body, (index, low, high))


def _to_scalar(one_by_one: Any) -> Any:
    """Return the entry of `one_by_one`. Use a trace if it is symbolic: indexing would expand a product to a sum."""
    return one_by_one[0, 0] if isinstance(one_by_one, sympy.MatrixBase) else sympy.Trace(one_by_one)
