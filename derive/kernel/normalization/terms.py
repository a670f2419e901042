"""The translation of a well-shaped term to its normal form."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from derive.kernel.core.atoms import PI
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Fraction,
    Poly,
    consume_budget,
    from_number,
)
from derive.kernel.core.signs import NONNEG, NONZERO
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.normalization import calculus, folds, functions, probability, square_matrices
from derive.kernel.normalization.base import BaseTranslator, ScaledIdentity, get_entry_subscripts, map_value
from derive.kernel.normalization.base import Value as Value
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix, Sizes
from derive.kernel.theories.indicators import build_delta
from derive.kernel.theories.powers import build_exp, build_power
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import ANY_SHAPE, ANY_SQUARE, get_block_sizes, infer_shape
from derive.terms.statements import Relation

_UNCACHED_TYPES = (t.Mul, t.Add, t.Neg, t.Number)


class Translator(BaseTranslator):
    def to_sizes(self, term: t.Term) -> Sizes:
        size = self.to_integer(term)
        self.require_sign(size, NONNEG, Relation(">=", term, t.ZERO))
        return blocks.split_size(self.state, size)

    def to_value(self, term: t.Term) -> Value:
        if type(term) in _UNCACHED_TYPES:
            value = self._translate_term(term)
            return value.cells[0][0] if type(value) is BlockMatrix and value.is_scalar() else value
        bound = [self.values.get(symbol) for symbol in term.free_symbols()] if self.values else ()
        key = (term, self.mode, self.is_unrestricted, self.varying, *bound)
        if (cached := self._cache.get(key)) is None:
            consume_budget(5)
            value = self._translate_term(term)
            cached = self._cache[key] = value.cells[0][0] if type(value) is BlockMatrix and value.is_scalar() else value
        return cached

    def _translate_term(self, term: t.Term) -> Value:
        state = self.state
        match term:
            case t.Mul(factors):
                values = [self.to_value(factor) for factor in factors]
                return ZERO if ZERO in values and infer_shape(term) is ANY_SHAPE else self.multiply_values(values)
            case t.Symbol() if term in self.values:
                return self.values[term]
            case t.Symbol():
                return self.translate_symbol(term, ())
            case t.Number(value):
                return from_number(value if type(value) is int else Fraction(value))
            case t.Add(terms):
                return self.add_values([self.to_value(summand) for summand in terms])
            case t.Neg(body):
                return map_value(self.to_value(body), Poly.__neg__)
            case t.Expectation() | t.Variance() | t.Covariance() | t.Correlation() | t.Probability():
                return probability.translate_moment(self, term)
            case t.Pow(base, exponent):
                return functions.translate_power(self, base, exponent)
            case t.Member(family, indices):
                subscripts = self.translate_subscripts(family, indices)
                return (
                    self.translate_symbol(family, indices, subscripts)
                    if isinstance(family, t.Symbol)
                    else self.translate_definition(term)
                )
            case t.Definition():
                return self.translate_definition(term)
            case t.Apply():
                return calculus.translate_application(self, term)
            case t.Bracket(body):
                return self.to_value(body)
            case t.Div(numerator, denominator):
                return map_value(self.to_value(numerator), self.translate_reciprocal(denominator).__mul__)
            case t.Call(name, arguments):
                return functions.translate_call(self, name, arguments)
            case t.Constant("pi" | "e" as name):
                return PI if name == "pi" else build_exp(state, ONE)
            case t.BigOperator():
                return folds.translate_fold(self, term)
            case t.Derivative(body, variable):
                return calculus.translate_derivative(self, body, variable)
            case t.IntervalOperator():
                return calculus.translate_interval_operator(self, term)
            case t.Indicator(event):
                return probability.translate_event(self, event)
        return self._translate_matrix_operation(term)

    def _translate_matrix_operation(self, term: t.Term) -> Value:
        state = self.state
        match term:
            case t.Identity(size):
                return ScaledIdentity(ONE) if size is None else blocks.build_identity(state, self.to_sizes(size))
            case t.Ones(size):
                return blocks.build_matrix(state, self.to_sizes(size), blocks.UNIT_SIZES, lambda i, j: ONE)
            case t.Transpose(body):
                value = self.to_value(body)
                return blocks.transpose_matrix(state, value) if isinstance(value, BlockMatrix) else value
            case t.Trace(body):
                return blocks.compute_trace(state, self.to_matrix(body))
            case t.Det(body):
                if self.is_varying(body):  # the derivative is known only in terms of the inverse
                    square_matrices.translate_inverse(self, body)
                return square_matrices.translate_det(self, body)
            case t.Norm():
                return functions.translate_power(self, term, t.ONE)
            case t.PseudoInverse(body):
                return blocks.compute_pseudoinverse(state, self.to_matrix(body))
            case t.Diagonal(body):
                m = self.to_matrix(body)
                return blocks.build_matrix(
                    state,
                    m.heights,
                    m.heights,
                    lambda i, j: build_delta(state, i, j) * blocks.get_entry(state, m, i, ONE),
                )
            case t.Entry(matrix, indices):
                return blocks.get_entry(state, self.to_matrix(matrix), *self.translate_position(matrix, indices))
            case t.Row(matrix, index):
                m, i = self.to_matrix(matrix), self.translate_in_range(index, t.ONE, infer_shape(matrix)[0])
                return blocks.build_matrix(
                    state, blocks.UNIT_SIZES, m.widths, lambda _, j: blocks.get_entry(state, m, i, j)
                )
            case t.Column(matrix, index):
                return blocks.transpose_matrix(state, self.to_matrix(t.Row(t.Transpose(matrix), index)))
            case t.Blocks(rows):
                heights, widths = get_block_sizes(term)
                grid = [
                    [self.translate_block(*cell, h) for cell in zip(row, widths, strict=True)]
                    for row, h in zip(rows, heights, strict=True)
                ]
                return blocks.join_blocks(state, grid)
        raise UnsupportedTermError(Message("non-numeric-term", term=term))

    def translate_symbol(self, symbol: t.Symbol, indices: tuple[t.Term, ...], subscripts: Sequence[Poly] = ()) -> Value:
        if symbol.kind is t.Kind.FUNCTION or len(indices) != len(symbol.ranges):
            raise UnsupportedTermError(Message("unapplied-symbol", name=symbol.name))
        if symbol.shape is None:
            return self.state.build_entry(symbol, subscripts)
        height, width = infer_shape(t.Member(symbol, indices) if indices else symbol)
        return blocks.build_matrix(
            self.state,
            self.to_sizes(height),
            self.to_sizes(width),
            lambda i, j: self.state.build_entry(symbol, [*subscripts, *get_entry_subscripts(symbol, i, j)]),
        )

    def translate_block(self, term: t.Term, width: t.Term, height: t.Term) -> BlockMatrix:
        shape = infer_shape(term)
        if shape is ANY_SQUARE:
            return blocks.build_identity(self.state, self.to_sizes(height), self.to_scalar(term))
        if shape is ANY_SHAPE and not self.to_scalar(term):
            return blocks.build_zeros(self.to_sizes(height), self.to_sizes(width))
        return self.to_matrix(term)

    def translate_reciprocal(self, term: t.Term) -> Poly:
        p = self.to_scalar(term)
        self.require_sign(p, NONZERO, Relation("!=", square_matrices.strip_brackets(term), t.ZERO))
        return build_power(self.state, p, -1)


def apply_formula(state: ProofState, formula: Callable[[t.Term], t.Term], p: Poly) -> Poly:
    translator, x = Translator(state, "skip"), t.Symbol("x", t.Kind.REAL)
    translator.values[x] = p
    return translator.to_scalar(formula(x))
