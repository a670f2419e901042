"""Definite integrals and limits.

Over a closed interval the integrand is defined throughout, and its integral may stay as an atom. Over an open one the
integral is improper, and each monomial must be evaluated, which proves that it converges.
"""

from __future__ import annotations

from math import comb, prod
from typing import NamedTuple

from derive.kernel.core.atoms import CONTINUOUS_INDEX, PI, Index
from derive.kernel.core.binders import apply_linear, check_hoisted_factors, is_identically_zero
from derive.kernel.core.certificates import Conclusion, inference_rule, is_defined, require_condition
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Fraction,
    Monomial,
    Poly,
    consume_budget,
    from_monomial,
    get_parts,
    sum_polys,
)
from derive.kernel.core.signs import NEG, NIL, NONNEG, POS, prove_sign, require_sign
from derive.kernel.core.state import ProofState, SideConditionError, UnsupportedTermError
from derive.kernel.theories.derivatives import Differentiator
from derive.kernel.theories.powers import build_exp, build_log, build_power, build_symbolic_power
from derive.kernel.theories.special_functions import build_beta, build_gamma
from derive.kernel.theories.substitutions import change_variable
from derive.messages import Message
from derive.terms.tree import Kind

MAX_SUBSTITUTION_DEPTH = 6  # nested substitutions such as 1/x for x may not terminate


class GrowthRate(NamedTuple):
    """A monomial as x^a e^(bx + cx^2) times `remainder`."""

    a: Poly
    b: Poly
    c: Poly
    remainder: Monomial


def compute_growth(state: ProofState, monomial: Monomial, x: Index, base: Poly | None = None) -> GrowthRate:
    """Return the growth rate of `monomial` in `x`. If the positive `base` is given, `a` is its exponent instead."""
    variable_atom = (CONTINUOUS_INDEX, (x,))
    base = x.to_poly() if base is None else base
    exponents, remainder = {0: ZERO, 1: ZERO, 2: ZERO}, []
    logarithm = build_log(state, base).as_atom()
    for atom, e in monomial:
        kind, parts = atom[0].kind, [] if atom[0].binders else get_parts(atom)
        if (atom == variable_atom and base == x.to_poly()) or (kind == HeadKind.GROUP and parts[0] == base):
            position, exponent = 0, ONE
        elif kind == HeadKind.POWER and parts[0] == base:
            position, exponent = 0, parts[1]
        elif kind == HeadKind.EXP and logarithm and list(powers := parts[0].group_by_power(logarithm)) == [1]:
            position, exponent = 0, powers[1]
        elif kind == HeadKind.EXP and list(powers := parts[0].group_by_power(variable_atom)) in ([1], [2]):
            position, exponent = int(min(powers)), powers[min(powers)]
        else:
            position, exponent = 0, x.to_poly()
        if x in exponent.get_indices():
            remainder.append((atom, e))
        else:
            exponents[position] += exponent * e
    return GrowthRate(exponents[0], exponents[1], exponents[2], tuple(remainder))


def integrate_poly(state: ProofState, p: Poly, x: Index, low: Poly | None, high: Poly | None) -> Poly:
    """Integrate `p` from `low` to `high`, where None is infinite. `x` ranges over that interval or all reals."""
    check_hoisted_factors(state, [x], p)
    return apply_linear(
        p, lambda atom: x in atom[1], lambda monomial: _integrate_monomial(state, monomial, x, low, high)
    )


def _integrate_monomial(state: ProofState, monomial: Monomial, x: Index, low: Poly | None, high: Poly | None) -> Poly:
    if low is not None and low == high:
        return ZERO
    if (piecewise := _integrate_piecewise(state, monomial, x)) is not None:
        return piecewise
    if x.range_kind == RangeKind.OPEN and (tabulated := _lookup_integral(state, monomial, x)) is not None:
        return tabulated
    if any(symbol.kind is Kind.FUNCTION for atom, _ in monomial for symbol in atom[0].symbols):
        state.notes["declared functions are assumed to be integrable over bounded intervals"] = None
    body = Poly({monomial: 1})
    antiderivative = state.oracle.find_antiderivative(body, x)
    if antiderivative is not None and is_defined(state, antiderivative):
        derivative = Differentiator(state, x).differentiate_poly(antiderivative)
        if is_defined(state, derivative) and is_identically_zero(state, derivative - body):
            try:
                return compute_limit(state, antiderivative, x, high, 1) - compute_limit(
                    state, antiderivative, x, low, -1
                )
            except (UnsupportedTermError, SideConditionError):
                if (transformed := _integrate_by_substitution(state, monomial, x)) is None:
                    raise
                return transformed
    if x.range_kind == RangeKind.OPEN and (transformed := _integrate_by_substitution(state, monomial, x)) is not None:
        return transformed
    if x.range_kind == RangeKind.OPEN or low is None or high is None or not _is_bounded(state, body, x):
        raise UnsupportedTermError(Message("unknown-integral-convergence"))
    is_reversed = x.low is None and sorted(high.items()) < sorted(low.items())
    atom = state.make_atom(HeadKind.INTEGRAL, None, [body, *((high, low) if is_reversed else (low, high))], [x])
    state.integrals.add(atom)
    return state.resolve_atom(atom) * (-1 if is_reversed else 1)


def _is_bounded(state: ProofState, p: Poly, x: Index) -> bool:
    """Return whether `p`, defined on a closed interval, has no discontinuity inside a denominator or logarithm.

    A pseudo-inverse has such a denominator: that of tA is A^+ / t, but 0 at t = 0.
    """

    def has_discontinuity(atom: Atom) -> bool:
        is_step = atom[0].is_idempotent or atom[0].kind == HeadKind.PSEUDOINVERSE
        return is_step or any(has_discontinuity(inner) for part in atom[0].parts for inner in part.get_atoms())

    for atom, e in [factor for monomial in p for factor in monomial if x in factor[0][1]]:
        if atom[0].kind in (HeadKind.PSEUDOINVERSE, HeadKind.CALL) and not atom[0].function.is_continuous:
            return False
        if (e < 0 and atom[0].kind != HeadKind.EXP) or atom[0].kind in (
            HeadKind.LOG,
            HeadKind.GAMMA,
            HeadKind.CALL,
            HeadKind.POWER,
            HeadKind.INVERSE,
        ):
            if has_discontinuity(atom):
                return False
        if atom[0].parts and not all(_is_bounded(state, part, x) for part in state.open_atom(atom)[1]):
            return False
    return True


def _integrate_subinterval(
    state: ProofState, p: Poly, x: Index, low: Poly | None, high: Poly | None, range_kind: RangeKind, direction: int = 1
) -> Poly:
    """Integrate `p` with `direction` * `x` ranging from `low` to `high`."""
    part = state.create_index(low, high, range_kind)
    return integrate_poly(state, state.substitute_values(p, {x: part.to_poly() * direction}), part, low, high)


def _integrate_piecewise(state: ProofState, monomial: Monomial, x: Index) -> Poly | None:
    p, (low, high) = Poly({monomial: 1}), (x.low, x.high)
    if x.range_kind != RangeKind.OPEN:
        return None
    for split_point in () if p.is_random() else state.oracle.find_breakpoints(p, x):
        differences = [split_point - low if low is not None else ONE, high - split_point if high is not None else ONE]
        # A random breakpoint comes from inside an expectation, where it is a different variable.
        is_constant = not split_point.is_random() and x not in split_point.get_indices()
        if (
            is_constant
            and is_defined(state, split_point)
            and all(difference and prove_sign(state, difference, NONNEG) for difference in differences)
        ):
            return _integrate_subinterval(state, p, x, low, split_point, RangeKind.OPEN) + _integrate_subinterval(
                state, p, x, split_point, high, RangeKind.OPEN
            )
    if low is None and high is not None:
        return _integrate_subinterval(state, p, x, -high, None, RangeKind.OPEN, -1)
    return None


def _integrate_by_substitution(state: ProofState, monomial: Monomial, x: Index) -> Poly | None:
    p = Poly({monomial: 1})
    consume_budget(2000)  # so that unproductive substitutions exhaust the budget early
    proposal = state.oracle.find_substitution(monomial, x)
    if (
        proposal
        and state.substitution_depth < MAX_SUBSTITUTION_DEPTH
        and (match := change_variable(state, p, x, *proposal))
    ):
        state.substitution_depth += 1
        try:
            return integrate_poly(state, match[0], match[1], match[1].low, match[1].high)
        finally:
            state.substitution_depth -= 1
    if x.low is None and x.high is None:
        return _integrate_subinterval(state, p, x, ZERO, None, RangeKind.OPEN) + _integrate_subinterval(
            state, p, x, ZERO, None, RangeKind.OPEN, -1
        )
    return None


def compute_normal_moment(mean: Poly, variance: Poly, k: int) -> Poly:
    """Return E[X^k] for a normal X with `mean` and `variance`."""
    return sum_polys(
        [mean ** (k - j) * variance ** (j // 2) * (comb(k, j) * prod(range(1, j, 2))) for j in range(0, k + 1, 2)]
    )


def _lookup_integral(state: ProofState, monomial: Monomial, x: Index) -> Poly | None:
    """Return the integral of `monomial` if it is a Gaussian, Gamma or Beta integral, or None."""
    a, b, c, remainder = compute_growth(state, monomial, x)
    k = a.as_constant()
    if x.get_range()[:2] == (None, None) and c and not remainder and k is not None and k >= 0 and k % 1 == 0:
        require_sign(state, c, NEG)
        consume_budget(int(k) ** 2)
        variance = build_power(state, c, -1) * Fraction(-1, 2)
        mean = b * variance
        moment = compute_normal_moment(mean, variance, int(k))
        return (
            build_power(state, PI * variance * 2, Fraction(1, 2)) * build_exp(state, b * mean * Fraction(1, 2)) * moment
        )
    if x.get_range()[:2] == (ZERO, None) and not remainder and bool(b) != bool(c):
        require_sign(state, b or c, NEG)
        require_sign(state, a + 1, POS)
        order = Fraction(1, 1 if b else 2)
        return build_gamma(state, (a + 1) * order) * build_symbolic_power(state, -(b or c), (a + 1) * -order) * order
    if x.get_range()[:2] == (ZERO, None) and not b and not c and (match := _match_linear_power(state, remainder, x)):
        constant, coefficient, m = match
        require_sign(state, a + 1, POS)
        require_sign(state, a + m + 1, NEG)
        beta = build_beta(state, a + 1, -a - m - 1)
        return (
            build_symbolic_power(state, constant, a + m + 1) * build_symbolic_power(state, coefficient, -a - 1) * beta
        )
    if x.get_range()[:2] == (ZERO, ONE) and remainder and not b and not c:
        other, _, _, remainder = compute_growth(state, remainder, x, ONE - x.to_poly())
        sign = 1
        if remainder:  # it may still be a power of x - 1
            atom, e = remainder[0]
            if len(remainder) > 1 or atom[0].kind != HeadKind.GROUP or get_parts(atom) != [x.to_poly() - 1]:
                return None
            other, sign = other + e, -1 if e % 2 else 1
        require_sign(state, a + 1, POS)
        require_sign(state, other + 1, POS)
        return build_beta(state, a + 1, other + 1) * sign
    return None


def _match_linear_power(state: ProofState, monomial: Monomial, x: Index) -> tuple[Poly, Poly, Poly] | None:
    """Return (a, b, m) if `monomial` is (a + b x)^m with positive a and b, or None."""
    arguments = [get_parts(atom)[0] for atom, _ in monomial if atom[0].kind in (HeadKind.GROUP, HeadKind.EXP)]
    for base in arguments + [
        get_parts(atom)[0] for p in arguments for atom in p.get_atoms() if atom[0].kind == HeadKind.LOG
    ]:
        coefficients = base.group_by_power((CONTINUOUS_INDEX, (x,)))
        if coefficients.keys() == {0, 1} and all(
            x not in p.get_indices() and prove_sign(state, p, POS) for p in coefficients.values()
        ):
            m, b, c, remainder = compute_growth(state, monomial, x, base)
            return None if b or c or remainder else (coefficients[0], coefficients[1], m)
    return None


def compute_limit(state: ProofState, p: Poly, x: Index, endpoint: Poly | None, direction: int) -> Poly:
    """Return the limit of `p` at `endpoint`: the upper bound of `x` if `direction` is 1, the lower if it is -1."""
    if x.range_kind == RangeKind.CLOSED and endpoint is not None:
        return state.substitute_values(p, {x: endpoint})
    return apply_linear(
        p, lambda atom: x in atom[1], lambda monomial: _compute_monomial_limit(state, monomial, x, endpoint, direction)
    )


def _compute_monomial_limit(
    state: ProofState, monomial: Monomial, x: Index, endpoint: Poly | None, direction: int
) -> Poly:
    if not monomial:
        return ONE
    a, b, c, remainder = compute_growth(state, monomial, x)
    residual = [
        (atom, e)
        for atom, e in remainder
        if not (atom[0].kind == HeadKind.LOG and get_parts(atom) == [x.to_poly()] and e > 0)
    ]
    if endpoint is not None:
        if _is_continuous_at(state, from_monomial(monomial), x, endpoint):
            return state.substitute_values(from_monomial(monomial), {x: endpoint})
        if (
            not endpoint
            and _is_continuous_at(state, from_monomial(tuple(residual)), x, endpoint)
            and prove_sign(state, a, POS)
        ):
            return ZERO
    else:
        for atom, e in list(residual):  # bounded factors, and powers of linear polynomials
            coefficients = (
                get_parts(atom)[0].group_by_power((CONTINUOUS_INDEX, (x,))) if atom[0].kind == HeadKind.GROUP else {}
            )
            if (
                coefficients.keys() == {0, 1}
                and x not in (coefficients[0].get_indices() | coefficients[1].get_indices())
                and coefficients[1].as_constant()
            ):
                a += e
                residual.remove((atom, e))
            elif atom[0].function.bound and e > 0:
                residual.remove((atom, e))
        if not residual:
            require_sign(state, c or b * direction or a, NEG)
            return ZERO
    raise UnsupportedTermError(Message("unknown-endpoint-limit"))


def _is_continuous_at(state: ProofState, p: Poly, x: Index, point: Poly) -> bool:
    def is_elementary(q: Poly) -> bool:
        varying = [atom for atom in q.get_atoms() if x in atom[1]]
        return all(
            (atom[0].function.is_continuous or atom[0].kind in (HeadKind.INDEX, HeadKind.GROUP))
            and all(map(is_elementary, get_parts(atom)))
            for atom in varying
        )

    return is_elementary(p) and is_defined(
        state, p.rename_indices({x: state.create_index(point, point, RangeKind.CLOSED)})
    )


@inference_rule
def split_interval(state: ProofState, p: Poly, middle: Poly) -> Conclusion:
    """A proper integral splits at any point, if the integrand is defined on both subintervals."""
    atom = p.as_atom()
    require_condition(atom and atom[0].kind == HeadKind.INTEGRAL and not middle.is_random())
    assert atom is not None
    (x,), (body, low, high) = state.open_atom(atom)
    if x.low is None:  # it is defined on all reals
        return p - integrate_poly(state, body, x, low, middle) - integrate_poly(state, body, x, middle, high), NIL
    require_condition(prove_sign(state, middle - low, NONNEG) and prove_sign(state, high - middle, NONNEG))
    return p - _integrate_subinterval(state, body, x, low, middle, RangeKind.CLOSED) - _integrate_subinterval(
        state, body, x, middle, high, RangeKind.CLOSED
    ), NIL
