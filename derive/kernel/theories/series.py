"""Products; geometric, exponential and binomial series; and the rules that change the bounds of a sum."""

from __future__ import annotations

from math import comb, factorial

from derive.kernel.core.atoms import INTEGER_INDEX, Index, find_possibly_empty
from derive.kernel.core.binders import check_hoisted_factors, sum_over
from derive.kernel.core.certificates import ProofNode, inference_rule, is_defined, is_summable, require_condition
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Fraction,
    Monomial,
    Poly,
    Rational,
    consume_budget,
    from_atom,
    from_number,
    get_parts,
    multiply_polys,
    sum_polys,
)
from derive.kernel.core.signs import NEG, NIL, NONNEG, NONZERO, POS, is_integer, prove_sign, require_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.indicators import build_delta, build_less
from derive.kernel.theories.powers import build_exp, build_log, build_power, build_symbolic_power, factorise_poly
from derive.kernel.theories.special_functions import build_gamma
from derive.messages import Message


def product_over(state: ProofState, index: Index, p: Poly) -> Poly:
    check_hoisted_factors(state, [index], p)
    coefficient, factors = factorise_poly(state, p)
    count = sum_over(state, [index], ONE)
    powers = [build_symbolic_power(state, from_number(coefficient), count)]
    for base, k in factors:
        atom = base.as_atom()
        if index not in base.get_indices():
            powers.append(build_symbolic_power(state, base, count * k))
        elif prove_sign(state, base, POS):
            powers.append(build_exp(state, sum_over(state, [index], build_log(state, base)) * k))
        elif prove_sign(state, base, NEG):
            size = build_exp(state, sum_over(state, [index], build_log(state, base)) * k)
            powers.append(size * build_symbolic_power(state, -ONE, count * k))
        elif atom and atom[0].kind == HeadKind.POWER and index not in get_parts(atom)[0].get_indices():
            inner, exponent = get_parts(atom)
            powers.append(build_power(state, build_symbolic_power(state, inner, sum_over(state, [index], exponent)), k))
        else:
            powers.append(build_power(state, _build_product_atom(state, index, base), k))
    return multiply_polys(powers)


def _build_product_atom(state: ProofState, index: Index, base: Poly) -> Poly:
    assert index.low is not None and index.high is not None
    length = (index.high - index.low + 1).as_constant()
    if length is not None and length <= 1:
        return state.substitute_values(base, {index: index.low}) if length == 1 else ONE
    return state.build_atom(HeadKind.PRODUCT, base, bound=[index])


def _match_geometric(
    state: ProofState, monomial: Monomial, k: Index
) -> tuple[int, Poly, Poly, list[tuple[Atom, Rational]]]:
    """Write `monomial` as k^degree * first * ratio^(k - low) * others, and return those four."""
    assert k.low is not None
    degree, first, ratio, others = 0, ONE, ONE, []
    for atom, e in monomial:
        parts = [] if atom[0].binders else get_parts(atom)
        coefficients = (
            parts[-1].group_by_power((INTEGER_INDEX, (k,))) if atom[0].kind in (HeadKind.EXP, HeadKind.POWER) else {}
        )
        coefficient = coefficients.get(1, ZERO) * e
        remainder = [*parts[:-1], *coefficients.values()]
        is_linear = (
            coefficient and not coefficients.keys() - {0, 1} and all(k not in part.get_indices() for part in remainder)
        )
        if atom[0].kind == HeadKind.POWER and e % 1 and not prove_sign(state, parts[0], NONNEG):
            others.append((atom, e))  # the root of x^(2k) is not x^k
        elif atom == (INTEGER_INDEX, (k,)) and e > 0 and e % 1 == 0:
            degree = int(e)
        elif is_linear and (
            len(parts) == 1 or prove_sign(state, coefficient, POS) or prove_sign(state, parts[0], NONZERO)
        ):
            first = first * state.substitute_values(from_atom(atom, e), {k: k.low})
            ratio = ratio * (
                build_exp(state, coefficient) if len(parts) == 1 else build_symbolic_power(state, parts[0], coefficient)
            )
        else:
            others.append((atom, e))
    return degree, first, ratio, others


def _compute_forward_differences(start: Poly, degree: int) -> list[Poly]:
    """Return the c_j for which (start + u)^degree is the sum of c_j binomial(u, j)."""
    consume_budget(degree**3)
    values = [(start + u) ** degree for u in range(degree + 1)]
    return [sum_polys([values[u] * ((-1) ** (j - u) * comb(j, u)) for u in range(j + 1)]) for j in range(degree + 1)]


def sum_infinite_series(state: ProofState, k: Index, monomial: Monomial) -> Poly:
    assert k.low is not None
    degree, first, ratio, others = _match_geometric(state, monomial, k)
    if not others and not (first + ratio).is_random():
        require_sign(state, ONE - ratio, POS)
        require_sign(state, ONE + ratio, POS)
        weights = enumerate(_compute_forward_differences(k.low, degree))
        return first * sum_polys([c * ratio**j * build_power(state, ONE - ratio, -j - 1) for j, c in weights])
    if len(others) == 1 and others[0][0][0].kind == HeadKind.GAMMA and others[0][1] == -1:
        # The terms are ratio^(v - skipped) / v! for v = k - start from `skipped` on.
        start = k.to_poly() + 1 - get_parts(others[0][0])[0]
        skipped = (k.low - start).as_constant()
        if skipped is not None and skipped in range(20) and (not skipped or prove_sign(state, ratio, NONZERO)):
            weights = enumerate(_compute_forward_differences(start, degree))
            total = build_exp(state, ratio) * sum_polys([c * ratio**j * Fraction(1, factorial(j)) for j, c in weights])
            head = sum_polys(
                [(start + v) ** degree * ratio**v * Fraction(1, factorial(v)) for v in range(int(skipped))]
            )
            return first * (total - head) * build_power(state, ratio, -skipped)
    raise UnsupportedTermError(Message("unknown-series-convergence"))


def sum_in_closed_form(state: ProofState, k: Index, monomial: Monomial) -> Poly | None:
    assert k.low is not None and k.high is not None
    if any(atom[0].kind in (HeadKind.GAMMA, HeadKind.LOG) for atom, _ in monomial):
        value = _sum_binomial_series(state, k, monomial)
        return _sum_logarithms(state, k, monomial) if value is None else value
    degree, length = dict(monomial).get((INTEGER_INDEX, (k,)), 0), k.high - k.low + 1
    if len(monomial) != (degree != 0) or degree % 1 or degree < 0 or not prove_sign(state, length, NONNEG):
        return None
    # The sum of binomial(u, j) over u < length is binomial(length, j + 1).
    weights = enumerate(_compute_forward_differences(k.low, int(degree)))
    return sum_polys([c * _expand_binomial(length, j + 1) for j, c in weights]) if degree else length


def _expand_binomial(n: Poly, j: int) -> Poly:
    """Return binomial(`n`, `j`) as a polynomial in `n`."""
    return multiply_polys([(n - i) * Fraction(1, i + 1) for i in range(j)])


def _sum_binomial_series(state: ProofState, k: Index, monomial: Monomial) -> Poly | None:
    """Return the sum over k = 0..n if `monomial` is k^degree a^k b^(n-k) / (k! (n-k)!), or None."""
    if k.low != ZERO or k.high is None or k.may_be_empty:
        return None
    degree, first, a, others = _match_geometric(state, monomial, k)
    n, b, factorials = k.high, ONE, []
    for atom, e in others:
        if atom[0].kind == HeadKind.GAMMA and e == -1:
            factorials.append(get_parts(atom)[0] - 1)
        elif atom[0].kind == HeadKind.POWER and e > 0 and get_parts(atom)[1] == n - k.to_poly():
            if e % 1 and not prove_sign(state, get_parts(atom)[0], NONNEG):
                return None
            b = b * build_power(state, get_parts(atom)[0], e)
        else:
            return None
    if (
        set(factorials) != {k.to_poly(), n - k.to_poly()}
        or k in b.get_indices()
        or (degree and not prove_sign(state, a + b, NONZERO))
    ):
        return None
    terms = [
        c * _expand_binomial(n, j) * a**j * build_symbolic_power(state, a + b, n - j)
        for j, c in enumerate(_compute_forward_differences(ZERO, degree))
    ]
    return first * sum_polys(terms) * build_power(state, build_gamma(state, n + 1), -1)


def _sum_logarithms(state: ProofState, k: Index, monomial: Monomial) -> Poly | None:
    """Return the sum of log(c + k) or log(c - k) as a difference of log-gammas, or None for another `monomial`."""
    atom = Poly({monomial: 1}).as_atom()
    if not atom or atom[0].kind != HeadKind.LOG or k.low is None or k.high is None:
        return None
    for part in (get_parts(atom)[0], -get_parts(atom)[0]):
        for c, minimum, maximum in ((part - k.to_poly(), k.low, k.high), (part + k.to_poly(), -k.high, -k.low)):
            if (
                k not in c.get_indices()
                and prove_sign(state, minimum + c, POS)
                and prove_sign(state, maximum - minimum + 1, NONNEG)
            ):
                return build_log(state, build_gamma(state, maximum + c + 1)) - build_log(
                    state, build_gamma(state, minimum + c)
                )
    return None


def _get_bounds(index: Index) -> tuple[Poly, Poly]:
    require_condition(is_summable(index))
    assert index.low is not None and index.high is not None
    return index.low, index.high


def _build_equation(p: Poly, bound: Index, *polys: Poly) -> ProofNode:
    referenced = {i for poly in polys for i in poly.get_indices() - {bound}}.union(bound.get_dependencies())
    require_condition(not any(bound in index.get_dependencies() for index in referenced))
    return ProofNode(p, NIL, "", (), find_possibly_empty(referenced))


def _fold_subrange(state: ProofState, body: Poly, index: Index, low: Poly, high: Poly, is_product: int = 0) -> Poly:
    part = state.create_index(low, high)
    body = state.substitute_values(body, {index: part.to_poly()})
    return product_over(state, part, body) if is_product else sum_over(state, [part], body)


@inference_rule
def split_range(state: ProofState, body: Poly, index: Index, middle: Poly, is_product: int) -> ProofNode:
    """A sum or product over low..high splits after any integer from low - 1 to high."""
    low, high = _get_bounds(index)
    require_condition(is_integer(state, middle) and not middle.is_random() and index not in middle.get_indices())
    require_condition(prove_sign(state, middle - low + 1, NONNEG) and prove_sign(state, high - middle, NONNEG))
    total, left, right = (
        _fold_subrange(state, body, index, *bounds, is_product)
        for bounds in ((low, high), (low, middle), (middle + 1, high))
    )
    return _build_equation(total - (left * right if is_product else left + right), index, body, middle)


@inference_rule
def reindex_sum(state: ProofState, body: Poly, index: Index, direction: int, shift: Poly) -> ProofNode:
    """A sum is unchanged by substituting shift + i, or shift - i, for i."""
    low, high = _get_bounds(index)
    require_condition(
        direction in (1, -1) and is_integer(state, shift) and not shift.is_random() and index not in shift.get_indices()
    )
    new = (
        state.create_index(low - shift, high - shift)
        if direction == 1
        else state.create_index(shift - high, shift - low)
    )
    shifted = sum_over(state, [new], state.substitute_values(body, {index: shift + new.to_poly() * direction}))
    return _build_equation(sum_over(state, [index], body) - shifted, index, body, shift)


@inference_rule
def widen_range(state: ProofState, body: Poly, index: Index, boundary: Index, wide: Index) -> ProofNode:
    """A sum bounded by another index equals a sum over a wider range, weighted by an indicator."""
    (low, high), (first, last) = _get_bounds(index), _get_bounds(wide)
    i, j, extended = boundary.to_poly(), wide.to_poly(), body.rename_indices({index: wide})
    require_condition(
        len({index, boundary, wide}) == 3 and wide not in body.get_indices() and not wide.get_dependencies()
    )
    require_condition(
        is_defined(state, extended) and not any(index in other.get_dependencies() for other in body.get_indices())
    )
    if low == first and (high - i).as_constant() in (0, -1):
        require_condition(prove_sign(state, last - high, NONNEG))
        weight = build_less(state, j, i) + (build_delta(state, i, j) if high == i else ZERO)
    else:
        require_condition(high == last and (low - i).as_constant() in (0, 1) and prove_sign(state, low - first, NONNEG))
        weight = build_less(state, i, j) + (build_delta(state, i, j) if low == i else ZERO)
    return _build_equation(sum_over(state, [index], body) - sum_over(state, [wide], extended * weight), index, body)
