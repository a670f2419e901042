"""Declared functions, derivatives and integrals.

A derivative is translated twice: first at the point, to check that the term is smooth there, and then with a fresh
symbol for the variable, so that no assumption on the point, such as x = 0, is applied before differentiation.
"""

from __future__ import annotations

from dataclasses import replace

from derive.kernel.core.atoms import Index
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import ONE, Poly
from derive.kernel.core.signs import NONNEG, NONPOS, prove_sign
from derive.kernel.core.state import SideConditionError, UnsupportedTermError
from derive.kernel.normalization.base import BaseTranslator, Value, get_entry_subscripts
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.derivatives import Differentiator
from derive.kernel.theories.integrals import compute_limit, integrate_poly
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import node
from derive.terms.shapes import instantiate_body
from derive.terms.substitution import MOMENT_TYPES, get_varied_symbol, is_random, substitute


@node
class PlaceholderSymbol(t.Symbol):
    """An internal symbol, without hypotheses, that replaces the variable of a derivative."""

    digest_tag = "Moving"
    number: int = 0


def _create_placeholder(translator: BaseTranslator, symbol: t.Symbol, kind: t.Kind = t.Kind.REAL) -> PlaceholderSymbol:
    placeholder = PlaceholderSymbol(
        symbol.name, kind, symbol.shape, symbol.random, symbol.ranges, len(translator.state.placeholders)
    )
    translator.state.placeholders.add(placeholder)
    return placeholder


def translate_application(translator: BaseTranslator, term: t.Apply) -> Value:
    state, function = translator.state, term.function
    if isinstance(function, t.Definition):
        for argument in term.arguments if translator.mode == "prove" else ():
            translator.to_value(argument)  # it must be defined even if the body ignores it
        if not term.primes:
            return translator.translate_definition(term)
        (parameter,), (point,) = function.parameters, term.arguments
        x = _create_placeholder(translator, parameter)
        body = substitute(function.body, {parameter: x})
        for _ in range(term.primes):
            body = t.Derivative(body, x)
        values = {**translator.values, x: translator.to_matrix(point) if x.shape else translator.to_scalar(point)}
        with translator.override_attributes(values=values, display_terms={**translator.display_terms, x: point}):
            return translator.to_value(body)
    if function.random or function.ranges or (term.primes and len(term.arguments) != 1):
        raise UnsupportedTermError(Message("unsupported-function-use", name=function.name))
    parts: list[Poly] = []
    bound: list[Index] = []
    layout = []
    for argument in term.arguments:
        m = translator.to_matrix(argument)
        layout.append((len(m.heights), len(m.widths)))
        for height, row in zip(m.heights, m.cells, strict=True):
            for width, cell in zip(m.widths, row, strict=True):
                axes = blocks.get_axis_indices(state, "row", height) + blocks.get_axis_indices(state, "column", width)
                fresh_indices = [state.create_index(index.low, index.high) for index in axes]
                layout.append((int(height == ONE), int(width == ONE)))
                parts += [
                    cell.rename_indices(dict(zip(axes, fresh_indices, strict=True))),
                    *[index.to_poly() for index in fresh_indices],
                ]
                bound += fresh_indices
    return state.build_atom(
        HeadKind.APPLY, *parts, data=(function, tuple(layout), (term.primes,) * len(parts)), bound=bound
    )


def translate_derivative(translator: BaseTranslator, body: t.Term, variable: t.Term) -> Value:

    state, symbol = translator.state, get_varied_symbol(variable)
    if isinstance(variable, t.Pow) and variable.exponent == t.TWO and isinstance(variable.base, t.Symbol | t.Member):
        return translator.to_value(t.Derivative(body, variable.base) / (2 * variable.base))
    if symbol.kind not in (t.Kind.REAL, t.Kind.POSITIVE, t.Kind.NONNEGATIVE):
        raise UnsupportedTermError(Message("non-real-derivative-variable", name=symbol.name))
    if translator.mode == "assume":
        translator.to_value(body)  # a differentiable term is defined
    if translator.mode != "skip":
        with translator.override_attributes(varying=translator.varying | {symbol}):
            translator.to_value(body)
    stays_positive = symbol.kind is t.Kind.POSITIVE and symbol not in translator.values
    placeholder = _create_placeholder(translator, symbol, t.Kind.POSITIVE if stays_positive else t.Kind.REAL)
    varying = frozenset([placeholder]) | (translator.varying if translator.mode == "skip" else frozenset())
    with translator.override_attributes(mode="skip", varying=varying):
        values = translator.to_matrix(substitute(body, {symbol: placeholder}))

    def get_point_entry(subscripts: list[Poly]) -> Poly:
        bound = translator.values.get(symbol)
        if isinstance(bound, BlockMatrix):
            if bound.widths != blocks.UNIT_SIZES or len(subscripts) != 1:
                raise UnsupportedTermError(Message("non-column-derivative-point"))
            return blocks.get_entry(state, bound, subscripts[0], ONE)
        return state.build_entry(symbol, subscripts) if bound is None else bound

    def evaluate_at_point(p: Poly) -> Poly:
        return state.substitute_values(p, {}, {placeholder: get_point_entry})

    matrix = variable.matrix if isinstance(variable, t.Entry) else variable
    if not isinstance(matrix, t.Symbol | t.Member):
        raise UnsupportedTermError(Message("compound-derivative-variable", variable=variable))
    member = translator.translate_subscripts(symbol, matrix.indices) if isinstance(matrix, t.Member) else []

    def differentiate_entry(p: Poly, i: Poly, j: Poly) -> Poly:
        if isinstance(variable, t.Entry):
            i, j = translator.translate_position(matrix, variable.indices)
        return evaluate_at_point(
            Differentiator(
                state, placeholder, (*member, *get_entry_subscripts(symbol, i, j)), evaluate_at_point
            ).differentiate_poly(p)
        )

    denominator = translator.to_matrix(variable)
    if denominator.is_scalar():
        return values.map_entries(lambda p: differentiate_entry(p, ONE, ONE))
    if values.is_scalar():
        return blocks.build_matrix(
            state, denominator.heights, denominator.widths, lambda i, j: differentiate_entry(values.cells[0][0], i, j)
        )
    return blocks.build_matrix(
        state,
        values.heights,
        denominator.heights,
        lambda i, j: differentiate_entry(blocks.get_entry(state, values, i, ONE), j, ONE),
    )


def translate_interval_operator(translator: BaseTranslator, term: t.IntervalOperator) -> Value:
    """Translate an integral, or the increment of a function between two bounds."""
    state, bounds = translator.state, (term.low, term.high)
    if isinstance(term, t.Increment) and not any(map(_is_infinite, bounds)):
        if any(map(is_random, bounds)) and term.body.has(*MOMENT_TYPES):
            raise UnsupportedTermError(Message("random-substitution"))
        at_low, at_high = (instantiate_body(term.body, {term.variable: limit}) for limit in bounds)
        return translator.to_value(t.Add((at_high, -at_low)))
    if term.low == term.high and _is_infinite(term.low):
        raise UnsupportedTermError(Message("same-infinite-bounds"))
    low, high = (None if _is_infinite(limit) else translator.to_scalar(limit) for limit in bounds)
    if any(limit is not None and limit.is_random() for limit in (low, high)):
        raise UnsupportedTermError(Message("random-integral-bound"))

    ordered = low is None or high is None or prove_sign(state, high - low, NONNEG)
    is_reversed = term.low == t.INFINITY or term.high == t.Neg(t.INFINITY)
    if is_reversed or (not ordered and low is not None and high is not None and prove_sign(state, high - low, NONPOS)):
        return translator.to_value(-replace(term, low=term.high, high=term.low))
    is_varying = translator.is_varying(term)

    def translate_over(range_kind: RangeKind) -> BlockMatrix:
        x = state.create_index(low, high, range_kind) if ordered else state.create_index(None, None, range_kind)
        varying = translator.varying | {term.variable} if is_varying else translator.varying
        try:
            with (
                translator.override_attributes(varying=varying),
                translator.bind_index(term.variable, x, nonempty=False),
            ):
                body = translator.to_matrix(term.body)
            if isinstance(term, t.Increment):
                return body.map_entries(
                    lambda p: compute_limit(state, p, x, high, 1) - compute_limit(state, p, x, low, -1)
                )
            return body.map_entries(lambda p: integrate_poly(state, p, x, low, high))
        except SideConditionError as error:
            if any(index.range_kind != RangeKind.INTEGER for index in error.p.get_indices()):
                raise UnsupportedTermError(Message("partial-integrand")) from None
            raise

    if low is None or high is None:
        return translate_over(RangeKind.OPEN)
    if is_varying or not ordered:
        return translate_over(RangeKind.CLOSED)
    try:
        proper = translate_over(RangeKind.CLOSED)
    except UnsupportedTermError:
        return translate_over(RangeKind.OPEN)
    try:  # on the open interval more factors have a known sign, so a tabulated integral may match
        return (
            translate_over(RangeKind.OPEN)
            if any(head.kind == HeadKind.INTEGRAL for p in proper.get_entries() for head, _ in p.get_atoms())
            else proper
        )
    except (UnsupportedTermError, SideConditionError):
        return proper


def _is_infinite(term: t.Term) -> bool:
    return term in (t.INFINITY, t.Neg(t.INFINITY))
