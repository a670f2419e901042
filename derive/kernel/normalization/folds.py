"""Sums and products over a range."""

from __future__ import annotations

from derive.kernel.core.binders import sum_over
from derive.kernel.core.polynomial import ONE, Poly, consume_budget, from_number
from derive.kernel.core.state import UnsupportedTermError
from derive.kernel.normalization.base import BaseTranslator, Value, map_value
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.series import product_over
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import instantiate_body

MAX_UNROLLED_TERMS = 200  # the longest sum of fixed length that is unrolled


def translate_fold(translator: BaseTranslator, term: t.BigOperator) -> Value:

    state, index_range, is_sum = translator.state, term.range, isinstance(term, t.Sum)
    index = translator.create_index(index_range)
    assert index.low is not None
    low, high = index.low.as_constant(), None if index.high is None else index.high.as_constant()
    if low is not None and high is not None and 0 <= high - low < MAX_UNROLLED_TERMS and state.unroll:
        values = []
        for k in range(int(low), int(high) + 1):
            consume_budget(80)
            if weight := translator.build_range_weight(index_range, from_number(k)):
                with translator.override_attributes(is_unrestricted=translator.is_unrestricted and weight == ONE):
                    body = translator.to_value(instantiate_body(term.body, {index_range.index: t.as_term(k)}))
                values.append(map_value(body, lambda p, w=weight: p * w if is_sum else (p - 1) * w + 1))
        return translator.add_values(values) if is_sum else translator.multiply_values(values)
    if index.high is None and (translator.is_varying(term) or not is_sum):
        raise UnsupportedTermError(Message("unsupported-infinite-operator"))
    weight = translator.build_range_weight(index_range, index.to_poly())
    with translator.bind_index(index_range.index, index, index_range, weight == ONE, nonempty=not index.may_be_empty):
        body = translator.to_value(term.body)
    if isinstance(body, BlockMatrix) and any(index in size.get_indices() for size in (*body.heights, *body.widths)):
        raise UnsupportedTermError(Message("varying-summand-shape"))
    if is_sum:
        return map_value(body, lambda p: sum_over(state, [index], p * weight))
    if not isinstance(body, Poly):
        raise UnsupportedTermError(Message("indexed-matrix-product"))
    return product_over(state, index, (body - 1) * weight + 1)
