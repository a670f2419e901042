"""Indicators of sign conditions. An event is represented by its indicator, so set identities are polynomial ones."""

from __future__ import annotations

from derive.kernel.core.atoms import DELTA, INTEGER_INDEX, LESS, Index
from derive.kernel.core.certificates import Conclusion, ProofNode, inference_rule, require_condition
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import ONE, ZERO, Poly, apply_head, from_atom, multiply_polys, sum_polys
from derive.kernel.core.signs import (
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    infer_sign,
    is_integer,
    mask_implies,
    negate_mask,
    prove_sign,
)
from derive.kernel.core.state import ProofState
from derive.kernel.theories.powers import build_abs, factorise_poly, split_primitive


def build_indicator(state: ProofState, p: Poly, mask: int) -> Poly:
    """Return the indicator that the sign of `p` is in `mask`."""
    possible = infer_sign(state, p)
    if mask_implies(possible, mask) or not possible & mask:
        return ONE if possible & mask else ZERO
    if mask in (NIL, NONZERO) and (equal := _match_index_equality(state, p)) is not None:
        return equal if mask == NIL else ONE - equal
    coefficient, factors = factorise_poly(state, p)
    unsigned = []
    for base, k in factors:
        if prove_sign(state, base, NEG):
            coefficient *= -1 if k % 2 else 1
        elif not prove_sign(state, base, POS):
            unsigned.append(base if k % 2 else base * base)
    p = multiply_polys(unsigned) * coefficient
    if p.as_constant() is not None:
        return build_indicator(state, p, mask)
    scale, p = split_primitive(p)
    mask = mask if scale > 0 else negate_mask(mask)
    zero = ZERO if prove_sign(state, p, NONZERO) or state.has_density(p) else state.build_atom(HeadKind.ZERO, p)
    positive = (
        ONE - zero
        if prove_sign(state, p, NONNEG)
        else ZERO
        if prove_sign(state, p, NONPOS)
        else state.build_atom(HeadKind.POSITIVE, p)
    )
    return sum_polys(
        [part for sign, part in ((POS, positive), (NIL, zero), (NEG, ONE - zero - positive)) if sign & mask]
    )


def _match_index_equality(state: ProofState, p: Poly) -> Poly | None:
    for atom in p.get_atoms():
        coefficient = p.get(((atom, 1),))
        if atom[0] is INTEGER_INDEX and coefficient in (1, -1):
            value = from_atom(atom) - p * coefficient
            other = state.as_index(value) if is_integer(state, value) and not value.is_random() else None
            if other is not None:
                return from_atom(apply_head(DELTA, (atom[1][0], other)))
    return None


def build_delta(state: ProofState, first: Poly, second: Poly) -> Poly:
    pair = [atom[1][0] for p in (first, second) if (atom := p.as_atom()) and atom[0] is INTEGER_INDEX]
    if len(pair) == 2 and pair[0] != pair[1] and pair[0].key == pair[1].key and not pair[0].get_dependencies():
        return from_atom(apply_head(DELTA, tuple(pair)))
    return build_indicator(state, first - second, NIL)


def build_less(state: ProofState, first: Poly, second: Poly) -> Poly:
    """Return the indicator of `first` < `second` for integers, as a tensor if both are indices."""
    pair = state.as_index(first), state.as_index(second)
    if pair[0] == pair[1] or any(index is None or index.pinned for index in pair):
        return build_indicator(state, second - first, POS)
    return from_atom((LESS, pair))


@inference_rule
def apply_trichotomy(state: ProofState, i: Index, j: Index) -> Conclusion:
    """Of i < j, i = j and j < i, exactly one holds."""
    a, b = i.to_poly(), j.to_poly()
    require_condition(i.range_kind == j.range_kind == RangeKind.INTEGER)
    return build_less(state, a, b) + build_delta(state, a, b) + build_less(state, b, a) - 1, NIL


@inference_rule
def indicator_value(state: ProofState, proof: ProofNode, mask: int) -> Conclusion:
    """An indicator is 1 where its condition holds."""
    require_condition(mask_implies(proof.mask, mask))
    # For each t the event X = t is null, but X = t for some t. So reject a case with a continuous parameter.
    generic_vectors = state.generic_vectors.values()
    varies = any(index.range_kind != RangeKind.INTEGER for index in proof.poly.get_indices()) or any(
        map(proof.poly.has_symbol, generic_vectors)
    )
    require_condition(not (varies and state.distributions and proof.poly.is_random()))
    return build_indicator(state, proof.poly, mask) - 1, NIL


@inference_rule
def absolute_value(state: ProofState, proof: ProofNode) -> Conclusion:
    """|p| is p where p is not negative."""
    require_condition(mask_implies(proof.mask, NONNEG))
    return build_abs(state, proof.poly) - proof.poly, NIL
