"""Events, probabilities and moments, all translated to expectations."""

from __future__ import annotations

from collections.abc import Callable

from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, Poly, multiply_polys
from derive.kernel.core.signs import POS, RELATION_MASKS
from derive.kernel.core.state import UnsupportedTermError
from derive.kernel.normalization.base import BaseTranslator, Value
from derive.kernel.theories import blocks
from derive.kernel.theories.expectation import compute_expectation
from derive.kernel.theories.indicators import build_indicator
from derive.kernel.theories.powers import build_power
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Relation, is_event
from derive.terms.substitution import unfold_definition


def translate_event(translator: BaseTranslator, term: t.Term) -> Poly:
    """Return the indicator of the event `term`."""
    if translator.is_varying(term):
        raise UnsupportedTermError(Message("indicator-derivative"))
    match term:
        case Relation("<" | "<=" | ">" | ">=" as sign, t.Call("max" | "min" as name, options), right):
            combined = t.Intersection if (name == "max") == ("<" in sign) else t.Union
            return translate_event(translator, combined(tuple([Relation(sign, option, right) for option in options])))
        case Relation(sign, left, right):
            return build_indicator(
                translator.state, translator.to_scalar(left) - translator.to_scalar(right), RELATION_MASKS[sign]
            )
        case t.Intersection(events):
            return multiply_polys([translate_event(translator, operand) for operand in events])
        case t.Union(events):
            return ONE - multiply_polys([ONE - translate_event(translator, operand) for operand in events])
        case t.Complement(inner):
            return ONE - translate_event(translator, inner)
        case t.SetDifference(inner, removed):
            return translate_event(translator, inner) * (ONE - translate_event(translator, removed))
        case t.Bracket(inner):
            return translate_event(translator, inner)
        case t.Member(t.Definition() as family, indices):
            translator.translate_subscripts(family, indices)
    if not is_event(term):
        raise UnsupportedTermError(Message("non-event-term", term=term))
    body = unfold_definition(term)
    return translator.to_scalar(term) if body is None else translate_event(translator, body)


def translate_given(translator: BaseTranslator, term: t.Term) -> Poly:
    """Translate the conditioning variable `term`. A vector, matrix or family becomes a single atom."""
    match term:
        case t.Symbol() if term.shape or term.ranges:
            return translator.state.build_entry(term, [], HeadKind.SYMBOL)
        case t.Member(t.Symbol(shape=(_, _)) as family, indices):
            return translator.state.build_entry(
                family, translator.translate_subscripts(family, indices), HeadKind.SYMBOL
            )
    return translator.to_scalar(term)


def _build_mean_operator(translator: BaseTranslator, given: tuple[t.Term, ...]) -> Callable[[Poly], Poly]:
    state = translator.state
    if any(map(translator.is_varying, given)):
        raise UnsupportedTermError(Message("conditioning-derivative"))
    events = tuple([operand for operand in given if is_event(operand)])
    given_polys = [translate_given(translator, operand) for operand in given if not is_event(operand)]
    if not events:
        return lambda p: compute_expectation(state, p, given_polys)
    condition = events[0] if len(events) == 1 else t.Intersection(events)
    event_indicator = translate_event(translator, condition)
    probability = compute_expectation(state, event_indicator, given_polys)
    probability_term = t.Probability(condition, tuple([operand for operand in given if not is_event(operand)]))
    translator.require_sign(probability, POS, Relation(">", probability_term, t.ZERO))
    return lambda p: compute_expectation(state, p * event_indicator, given_polys) * build_power(state, probability, -1)


def translate_moment(translator: BaseTranslator, term: t.Term) -> Value:
    for point in [point for symbol, point in translator.values.items() if symbol in term.free_symbols()]:
        if any(map(Poly.is_random, [point] if isinstance(point, Poly) else point.get_entries())):
            raise UnsupportedTermError(Message("random-substitution"))
    if translator.is_unrestricted and any(map(is_event, getattr(term, "given", ()))):
        _build_mean_operator(translator, term.given)  # type: ignore[attr-defined]
        with translator.override_attributes(is_unrestricted=False):  # the body has to be defined only on the event
            return translate_moment(translator, term)
    match term:
        case t.Probability(inner, given):
            return _build_mean_operator(translator, given)(translate_event(translator, inner))
        case t.Expectation(body, given):
            value, mean = translator.to_value(body), _build_mean_operator(translator, given)
            return mean(value) if isinstance(value, Poly) else value.map_entries(mean)
        case t.Variance(body, given):
            return _translate_covariance(translator, body, body, given)
        case t.Covariance(left, right, given):
            return _translate_covariance(translator, left, right, given)
    assert isinstance(term, t.Correlation)
    variances = [t.Variance(term.left), t.Variance(term.right)]
    for variance in variances:
        translator.require_sign(translator.to_scalar(variance), POS, Relation(">", variance, t.ZERO))
    return translator.to_scalar(
        t.Covariance(term.left, term.right) / t.Mul(tuple(t.Call("sqrt", (s,)) for s in variances))
    )


def _translate_covariance(translator: BaseTranslator, left: t.Term, right: t.Term, given: tuple[t.Term, ...]) -> Value:
    state, mean = translator.state, _build_mean_operator(translator, given)
    u, v = translator.to_value(left), translator.to_value(right)
    if isinstance(u, Poly) and isinstance(v, Poly):
        mean_u = mean(u)
        return mean(u * v) - mean_u * (mean_u if v is u else mean(v))
    column, row = translator.to_matrix(left), blocks.transpose_matrix(state, translator.to_matrix(right))
    product_mean = blocks.multiply_matrices(state, column, row).map_entries(mean)
    return blocks.subtract_matrices(
        state, product_mean, blocks.multiply_matrices(state, column.map_entries(mean), row.map_entries(mean))
    )
