"""The translation of statements to sign conditions on polynomials, for both assumptions and goals."""

from __future__ import annotations

from collections.abc import Iterator

from derive.kernel.core.polynomial import ONE, Poly
from derive.kernel.core.signs import NEG, NIL, NONNEG, NONZERO, POS, RELATION_MASKS, has_sign, negate_mask
from derive.kernel.core.state import UnsupportedTermError
from derive.kernel.normalization.base import BaseTranslator, ScaledIdentity
from derive.kernel.normalization.square_matrices import translate_det
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.quadratic_forms import build_form, get_generic_vector
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import SizeConstraint, find_size_constraints
from derive.terms.statements import ForAll, Property, Relation, Statement, is_event


class ShapeMismatchError(Exception):
    """Two sizes are not known to be equal."""

    def __init__(self, constraint: SizeConstraint) -> None:
        self.constraint = constraint


def check_shapes(translator: BaseTranslator, statement: Statement) -> None:
    for constraint in find_size_constraints(statement):
        first, second = map(translator.to_scalar, constraint.sizes)
        if first != second:
            raise ShapeMismatchError(constraint)


def open_quantifiers(translator: BaseTranslator, statement: Statement) -> Iterator[tuple[Statement, Poly]]:
    """Yield the body of `statement`, with the indicator that no range excludes the values of the indices.

    The indices stay bound in `translator` until the generator is resumed or closed.
    """
    if not isinstance(statement, ForAll):
        yield statement, ONE
        return
    index_range, *others = statement.ranges
    index = translator.create_index(index_range)
    weight = translator.build_range_weight(index_range, index.to_poly())
    with translator.bind_index(index_range.index, index, index_range, full_range=weight == ONE):
        for inner, inner_weight in open_quantifiers(
            translator, ForAll(statement.body, tuple(others)) if others else statement.body
        ):
            yield inner, weight * inner_weight


def apply_weight(p: Poly, mask: int, weight: Poly) -> Poly:
    """Return a polynomial that satisfies `mask` everywhere exactly when `p` does wherever `weight` is 1."""
    return p if weight == ONE else p * weight + (ONE - weight) * (0 if mask & NIL else 1 if mask & POS else -1)


def translate_statement(translator: BaseTranslator, statement: Statement) -> list[tuple[Poly, int]]:
    state = translator.state
    match statement:
        case Relation("=", left, right) if is_event(left) and is_event(right):
            return translate_statement(translator, Relation("=", t.Indicator(left), t.Indicator(right)))
        case Relation(_, left, right) if is_event(left) or is_event(right):
            raise UnsupportedTermError(Message("event-comparison"))
        case Relation(sign, left, right):
            difference, mask = translator.to_value(t.Add((left, -t.Bracket(right)))), RELATION_MASKS[sign]
            if not isinstance(difference, BlockMatrix):
                return [(difference.scale if isinstance(difference, ScaledIdentity) else difference, mask)]
            if mask == NIL:
                return [(p, NIL) for p in _get_nonempty_entries(translator, difference)]
            if mask == NONZERO:
                return [(blocks.compute_squared_norm(state, difference), POS)]
            if mask & NEG:
                difference, mask = difference.map_entries(Poly.__neg__), negate_mask(mask)
            return [
                *_get_symmetry_conditions(translator, difference),
                (build_form(state, difference, get_generic_vector(state, difference.heights)), mask),
            ]
        case Property("invertible", subject):
            return [(translate_det(translator, subject), NONZERO)]
        case Property("symmetric", subject):
            return _get_symmetry_conditions(translator, translator.to_matrix(subject))
        case Property("positive definite" | "positive semidefinite" as name, subject):
            return translate_statement(
                translator, Relation(">" if name == "positive definite" else ">=", subject, t.ZERO)
            )
        case Property("convergent", subject):
            translator.to_value(subject)  # a term that has a normal form converges
            return [(Poly(), NONNEG)]
    raise UnsupportedTermError(Message("unsupported-statement-kind"))


def _get_nonempty_entries(translator: BaseTranslator, m: BlockMatrix) -> list[Poly]:
    """Return the entries of `m`. In "assume" mode, omit a constant block that may be empty: it implies nothing."""

    def is_nonempty(p: Poly, role: str, size: Poly) -> bool:
        return (
            has_sign(translator.state, size, POS)
            or set(blocks.get_axis_indices(translator.state, role, size)) <= p.get_indices()
        )

    return [
        p
        for height, row in zip(m.heights, m.cells, strict=True)
        for width, p in zip(m.widths, row, strict=True)
        if translator.mode != "assume" or (is_nonempty(p, "row", height) and is_nonempty(p, "column", width))
    ]


def _get_symmetry_conditions(translator: BaseTranslator, m: BlockMatrix) -> list[tuple[Poly, int]]:
    difference = blocks.subtract_matrices(translator.state, m, blocks.transpose_matrix(translator.state, m))
    return [(p, NIL) for p in _get_nonempty_entries(translator, difference)]
