"""Sign inference for polynomials. A set of signs is a bit mask, and holds almost surely."""

from __future__ import annotations

from collections.abc import Mapping

from derive.kernel.core.atoms import INTEGER_INDEX, Index, find_possibly_empty
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import Atom, Fraction, Head, Monomial, Poly, Rational, consume_budget
from derive.kernel.core.state import Hypothesis, ProofState, SideConditionError
from derive.terms.tree import Kind

NEG, NIL, POS = 1, 2, 4
NONPOS, NONZERO, NONNEG, ANY = NEG | NIL, NEG | POS, NIL | POS, NEG | NIL | POS
RELATION_MASKS = {"=": NIL, "!=": NONZERO, "<": NEG, "<=": NONPOS, ">": POS, ">=": NONNEG}
_KIND_MASKS = {Kind.POSITIVE: POS, Kind.COUNT: POS, Kind.NONNEGATIVE: NONNEG}


def get_number_sign(value: Rational) -> int:
    return POS if value > 0 else NEG if value < 0 else NIL


def negate_mask(a: int) -> int:
    return (a & NIL) | (POS if a & NEG else 0) | (NEG if a & POS else 0)


def add_masks(a: int, b: int) -> int:
    return ANY if (a & POS and b & NEG) or (a & NEG and b & POS) else ((a | b) & NONZERO) | (a & b & NIL)


def multiply_masks(a: int, b: int) -> int:
    return ((a | b) & NIL) | (b if a & POS else 0) | (negate_mask(b) if a & NEG else 0)


def mask_implies(actual_mask: int, goal_mask: int) -> bool:
    return not actual_mask & ~goal_mask


def has_sign(state: ProofState, p: Poly, goal_mask: int) -> bool:
    return mask_implies(infer_sign(state, p), goal_mask)


def prove_sign(state: ProofState, p: Poly, goal_mask: int, thorough: bool = False) -> bool:
    """Return whether sign inference or a verified certificate shows that the sign of `p` is in `goal_mask`."""

    actual_mask = infer_sign(state, p)
    if mask_implies(actual_mask, goal_mask):
        return True
    query = ("query", p, goal_mask, thorough)
    if not actual_mask & goal_mask or state.query_depth >= 2 or query in state.cache:
        return state.cache.get(query, False)  # type: ignore[no-any-return]
    state.cache[query] = False
    consume_budget(10)
    state.query_depth += 1
    try:
        certificate = state.oracle.find_certificate(p, goal_mask, thorough)
        holds = certificate is not None and state.verify_certificate(certificate, p, goal_mask)
        if holds and state.is_defined(p):  # `p` may originate in the untrusted search
            learn_sign(state, p, goal_mask)
    finally:
        state.query_depth -= 1
    if holds:
        state.cache[query] = True
    return holds


def learn_sign(state: ProofState, p: Poly, mask: int, scope: frozenset[Index] = frozenset()) -> None:
    """Record `mask` for `p` wherever the ranges in `scope` are not empty, and the implied signs of its factors."""

    _record_sign(state, p, mask, scope)
    if not p or mask == NIL or len(p) > 60:
        return
    coefficient, factors = state.factorise_poly(p)
    for base, _ in factors:
        if not mask & NIL:
            _record_sign(state, base, NONZERO, scope | p.get_indices())
    cofactor_sign, unsigned = get_number_sign(coefficient), []
    for base, e in factors:
        if (factor_sign := get_power_sign(infer_sign(state, base), e)) in (POS, NEG):
            cofactor_sign = multiply_masks(cofactor_sign, factor_sign)
        else:
            unsigned.append((base, e))
    if len(unsigned) == 1 and unsigned[0][1] % 2 == 1:
        _record_sign(state, unsigned[0][0], multiply_masks(mask, cofactor_sign), scope | p.get_indices())
    if len(unsigned) == 2 and all(e % 2 == 1 for _, e in unsigned) and mask in (POS, NEG, NONNEG, NONPOS):
        # Two numbers whose product is not negative have the sign of their sum: p / (1 - p) > 0 gives 0 < p < 1.
        first, second = unsigned[0][0], unsigned[1][0] * (1 if multiply_masks(mask, cofactor_sign) & POS else -1)
        if (common := infer_sign(state, first + second)) in (POS, NEG):
            for base in (first, second):
                _record_sign(state, base, common | (mask & NIL), scope | p.get_indices())


def _record_sign(state: ProofState, p: Poly, mask: int, scope: frozenset[Index]) -> None:

    if find_possibly_empty(scope) - find_possibly_empty(p.get_indices()):
        return
    actual_mask = infer_sign(state, p)
    if not actual_mask & mask and not find_possibly_empty(p.get_indices()):
        state.is_contradictory = True
    if mask_implies(actual_mask, mask) or not actual_mask & mask:
        return
    mask &= actual_mask
    if mask in (POS, NEG) and is_integer(state, p):
        p, mask = p - (1 if mask == POS else -1), mask | NIL
    scale, offset, atom = _to_affine(state, p)
    table = state.signs.setdefault(frozenset(head for head, _ in p.get_atoms()), {})
    table.setdefault(atom[0], []).append(
        Hypothesis(atom[1], (offset, multiply_masks(mask, scale)), frozenset(state.used_assumptions))
    )
    state.invalidate_cache()


def _to_affine(state: ProofState, p: Poly) -> tuple[int, Rational, Atom]:
    """Write `p` as c * (atom + offset), and return the sign of c, the offset and the atom."""
    varying = Poly({monomial: c for monomial, c in p.items() if monomial})
    scale = 1 / Fraction(varying.get_leading_coefficient())
    varying = varying * scale
    return (
        get_number_sign(scale),
        p.get((), 0) * scale,
        varying.as_atom() or state.make_atom(HeadKind.GROUP, None, [varying]),
    )


def infer_sign(state: ProofState, p: Poly) -> int:
    """Return the mask of the possible signs of `p`, without search."""
    if (value := p.as_constant()) is not None:
        return get_number_sign(value)
    if (mask := state.cache.get(p)) is None:
        consume_budget(len(p))
        state.cache[p] = mask = ANY
        for infer in _SIGN_INFERENCES:
            mask &= infer(state, p)
            if mask in (POS, NEG, NIL):
                break
        state.cache[p] = mask
        if atom := p.as_atom():
            state.cache[atom] = mask
    return mask


def get_base_domain(exponent: Rational) -> int:
    """Return the signs of the bases at which a power with `exponent` is defined."""
    return (NONZERO if exponent < 0 else ANY) & (NONNEG if exponent % 1 else ANY)


def get_power_sign(base: int, exponent: Rational) -> int:
    base &= get_base_domain(exponent)
    return base if exponent % 2 == 1 else (base & NIL) | (POS if base & NONZERO else 0)


def _infer_monomial_sign(state: ProofState, monomial: Monomial) -> int:
    mask = POS
    for atom, e in monomial:
        if (atom_sign := state.cache.get(atom)) is None:
            atom_sign = infer_sign(state, Poly({((atom, 1),): 1}))
        mask = multiply_masks(mask, get_power_sign(atom_sign, e))
    return mask


def _infer_termwise(state: ProofState, p: Poly) -> int:
    if atom := p.as_atom():
        return _infer_atom_sign(state, atom)
    mask = NIL
    for monomial, c in p.items():
        if (mask := add_masks(mask, multiply_masks(get_number_sign(c), _infer_monomial_sign(state, monomial)))) == ANY:
            break
    return mask


def _infer_atom_sign(state: ProofState, atom: Atom) -> int:
    head = atom[0]
    if head.is_idempotent:
        return NONNEG
    if head.kind == HeadKind.ENTRY:
        return _KIND_MASKS.get(head.data.kind, ANY)
    if head.function.sign or head.kind == HeadKind.PI:
        return RELATION_MASKS.get(head.function.sign, POS)
    if head.kind not in (
        HeadKind.GROUP,
        HeadKind.ABS,
        HeadKind.POWER,
        HeadKind.LOG,
        HeadKind.SUM,
        HeadKind.MEAN,
        HeadKind.PRODUCT,
        HeadKind.INTEGRAL,
    ):
        return ANY
    bound, parts = state.open_atom(atom)
    body = infer_sign(state, parts[0])
    match head.kind:
        case HeadKind.GROUP:
            return body
        case HeadKind.ABS:
            return get_power_sign(body, 2)
        case HeadKind.POWER | HeadKind.PRODUCT:  # x^0 and the empty product are 1
            return POS | body if mask_implies(body, NONNEG) else NONZERO | body
        case HeadKind.LOG:  # of the absolute value
            return infer_sign(state, parts[0] - 1) if body == POS else ANY
        case HeadKind.INTEGRAL:
            return ANY if body == NONZERO or bound[0].low is None else body | NIL
    return ANY if body == NONZERO else body | (NIL if any(index.may_be_empty for index in bound) else 0)


def _lookup_sign(state: ProofState, p: Poly) -> int:
    mask = ANY
    if state.signs and (table := state.signs.get(frozenset(head for head, _ in p.get_atoms()))):
        scale, offset, atom = _to_affine(state, p)
        for (recorded_offset, recorded_mask), _ in state.match_hypotheses(table, atom):
            mask &= multiply_masks(add_masks(recorded_mask, get_number_sign(offset - recorded_offset)), scale)
    return mask


def _infer_from_bounds(state: ProofState, p: Poly) -> int:
    """Infer the sign from term bounds: counts are >= 1; indicators, probabilities, sines and 1/count are <= 1."""
    minimum: Rational | None = 0
    maximum: Rational | None = 0
    for monomial, c in p.items():
        low, high = _get_bounds(state, monomial)[:: 1 if c > 0 else -1]
        minimum = None if minimum is None or low is None else minimum + c * low
        maximum = None if maximum is None or high is None else maximum + c * high
        if minimum is None and maximum is None:
            return ANY
    lower_mask = ANY if minimum is None or minimum < 0 else POS if minimum else NONNEG
    return lower_mask & (ANY if maximum is None or maximum > 0 else NEG if maximum else NONPOS)


def _get_bounds(state: ProofState, monomial: Monomial) -> tuple[int | None, int | None]:
    at_least_one = at_most_one = True
    for (head, _), e in monomial:
        is_count = head.kind == HeadKind.ENTRY and head.data.kind is Kind.COUNT
        at_least_one = at_least_one and is_count and e > 0
        at_most_one = at_most_one and (is_count if e < 0 else _is_at_most_one(head))
    if at_least_one:
        return 1, None if monomial else 1
    is_nonnegative = mask_implies(_infer_monomial_sign(state, monomial), NONNEG)
    return (0 if is_nonnegative else -1 if at_most_one else None), (1 if at_most_one else None)


def _is_at_most_one(head: Head) -> bool:
    if head.kind == HeadKind.MEAN:
        return all(inner.is_idempotent for inner, _ in head.parts[0].get_atoms())
    return head.is_idempotent or head.function.bound == 1


def _infer_from_index_range(state: ProofState, p: Poly) -> int:
    """Infer the sign of `p`, if it is linear in an index, from its values at the bounds of that index."""
    if not p.get_indices():
        return ANY
    for atom in sorted(
        (atom for atom in p.get_atoms() if atom[0].kind == HeadKind.INDEX), key=lambda atom: -atom[1][0]
    ):
        index, linear = atom[1][0], p.split_linear(atom)
        if not linear or any(index in part.get_indices() for part in linear):
            continue
        (remainder, coefficient), mask = linear, ANY
        distance_sign = POS if index.range_kind == RangeKind.OPEN else NONNEG
        offset_sign = multiply_masks(infer_sign(state, coefficient), distance_sign)
        for endpoint, inward_sign in ((index.low, offset_sign), (index.high, negate_mask(offset_sign))):
            if endpoint is not None:
                mask &= add_masks(infer_sign(state, remainder + coefficient * endpoint), inward_sign)
        return mask
    return ANY


def _infer_from_enclosure(state: ProofState, p: Poly) -> int:
    for monomial in p:
        for (head, args), _ in monomial:
            if head.symbols or args:
                return ANY
    from derive.kernel.core.enclosures import enclose_constant  # imports flint, which is slow

    interval = enclose_constant(p)
    return POS if interval > 0 else NEG if interval < 0 else ANY  # a comparison is true only if it is certain


_SIGN_INFERENCES = (_infer_termwise, _lookup_sign, _infer_from_bounds, _infer_from_index_range, _infer_from_enclosure)


def is_integer(state: ProofState, p: Poly) -> bool:
    def is_integer_atom(atom: Atom) -> bool:
        head = atom[0]
        if head.kind == HeadKind.ENTRY:
            return head.is_idempotent or head.data.kind in (Kind.INTEGER, Kind.COUNT)
        if head.kind in (HeadKind.SUM, HeadKind.ABS, HeadKind.PRODUCT):
            return all(high is not None for _, high, _ in head.binders) and is_integer(
                state, state.open_atom(atom)[1][0]
            )
        return head.is_idempotent or head.kind == HeadKind.BINOMIAL or head is INTEGER_INDEX

    return all(
        c % 1 == 0 and all(e > 0 and e % 1 == 0 and is_integer_atom(atom) for atom, e in m) for m, c in p.items()
    )


def require_sign(state: ProofState, p: Poly, mask: int) -> None:
    if not prove_sign(state, p, mask, thorough=True):
        raise SideConditionError(p, mask)


def is_in_range(state: ProofState, value: Poly, index: Index, bindings: Mapping[Index, Poly] | None = None) -> bool:
    """Return whether `value` is in the range of `index`, with `bindings` substituted in the bounds."""
    is_dependent = bool(bindings) and any(other in (bindings or ()) for other in index.get_dependencies())
    atom = value.as_atom()
    if not is_dependent and atom and atom[0].kind == HeadKind.INDEX and atom[1][0].get_range() == index.get_range():
        return True
    if index.range_kind != RangeKind.INTEGER or value.is_random() or not is_integer(state, value):
        return False
    if find_possibly_empty(index.get_dependencies()).difference(
        find_possibly_empty(value.get_indices()), bindings or ()
    ):
        return False  # the range may not exist
    bounds = [limit and state.substitute_values(limit, bindings or {}) for limit in (index.low, index.high)]
    return (bounds[0] is None or prove_sign(state, value - bounds[0], NONNEG)) and (
        bounds[1] is None or prove_sign(state, bounds[1] - value, NONNEG)
    )


def may_be_empty(state: ProofState, low: Poly | None, high: Poly | None, range_kind: RangeKind) -> bool:
    length_mask = POS if range_kind == RangeKind.OPEN else NONNEG
    return low is not None and high is not None and not has_sign(state, high - low, length_mask)
