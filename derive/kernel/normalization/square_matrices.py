"""Determinants and inverses, taken factor by factor where a matrix is written as a product of square ones."""

from __future__ import annotations

from derive.kernel.core.polynomial import Poly, multiply_polys
from derive.kernel.core.signs import NONZERO
from derive.kernel.normalization.base import BaseTranslator
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix
from derive.terms import tree as t
from derive.terms.statements import Property


def split_square_factors(translator: BaseTranslator, term: t.Term) -> list[t.Term]:
    """Return `term` as two or more square factors of one size, or [] if it is not written as such a product."""
    factors = _flatten_product(term)
    values = [translator.to_value(factor) for factor in factors] if len(factors) > 1 else []
    scalars = [factor for factor, value in zip(factors, values, strict=False) if not isinstance(value, BlockMatrix)]
    matrices = [
        (factor, value) for factor, value in zip(factors, values, strict=False) if isinstance(value, BlockMatrix)
    ]
    if any(blocks.UNIT_SIZES in (m.heights, m.widths) for _, m in matrices):
        return []
    runs, run = [], scalars
    for factor, m in matrices:
        run.append(factor)
        if m.widths == matrices[0][1].heights:
            runs.append(t.Mul(tuple(run)) if len(run) > 1 else factor)
            run = []
    return runs if len(runs) > 1 and not run else []


def translate_det(translator: BaseTranslator, term: t.Term) -> Poly:
    factors = split_square_factors(translator, term)
    if factors:
        return multiply_polys([translate_det(translator, factor) for factor in factors])
    return blocks.compute_det(translator.state, translator.to_matrix(term))


def translate_inverse(translator: BaseTranslator, term: t.Term) -> BlockMatrix:
    if factors := split_square_factors(translator, term):
        return blocks.multiply_chain(
            translator.state, *[translate_inverse(translator, factor) for factor in factors][::-1]
        )
    translator.require_sign(translate_det(translator, term), NONZERO, Property("invertible", strip_brackets(term)))
    return blocks.invert_matrix(translator.state, translator.to_matrix(term))


def _flatten_product(term: t.Term) -> list[t.Term]:
    """Return the factors of `term`, expanding brackets, definitions, transposes and small powers."""
    match term:
        case t.Bracket(body) | t.Definition(_, body, (), ()):
            inner = _flatten_product(body)
            return inner if len(inner) > 1 else [term]
        case t.Transpose(body) if len(inner := _flatten_product(body)) > 1:
            return [t.Transpose(factor) for factor in reversed(inner)]
        case t.Pow(base, t.Number(exponent)) if exponent in range(2, 20):
            return [base] * int(exponent)
        case t.Mul(factors):
            return [subfactor for factor in factors for subfactor in _flatten_product(factor)]
    return [term]


def strip_brackets(term: t.Term) -> t.Term:
    return strip_brackets(term.body) if isinstance(term, t.Bracket) else term
