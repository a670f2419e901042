"""The named distributions: expectations under them, and the convergence of those expectations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from derive.kernel.core.certificates import is_defined
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Fraction,
    Monomial,
    Poly,
    consume_budget,
    from_atom,
    from_number,
    get_parts,
    sum_polys,
)
from derive.kernel.core.signs import NONNEG, NONPOS, NONZERO, POS, is_integer, learn_sign, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.independence import are_independent
from derive.kernel.theories.integrals import compute_normal_moment, integrate_poly
from derive.kernel.theories.powers import build_exp, build_power
from derive.messages import Message
from derive.terms.distributions import BINOMIAL, NORMAL, Distribution

# A record, its parameter values, and the function (formula of the record, argument = 0) -> normal form at those values.
DistributionSpec = tuple[Distribution, list[Poly], Callable[..., Poly]]


def _lookup_distribution(state: ProofState, atom: Atom) -> DistributionSpec | None:
    for (record, parameters, translate_formula), bindings in state.match_hypotheses(state.distributions, atom):
        values = [state.substitute_values(parameter, bindings, renormalize=True) for parameter in parameters]
        return record, values, partial(translate_formula, state, record, values)
    return None


def _match_affine(p: Poly, x: Atom) -> tuple[Poly, Poly] | None:
    """Return the non-random a and b for which `p` = a + b `x`, or None."""
    linear = p.split_linear(x)
    return linear if linear and not any(map(Poly.is_random, linear)) else None


def has_density(state: ProofState, p: Poly) -> bool:
    """Return whether `p` is a non-constant affine function of one variable with a continuous distribution."""
    for atom in p.get_atoms() if state.distributions else ():
        if (
            (distribution := _lookup_distribution(state, atom))
            and (affine := _match_affine(p, atom))
            and prove_sign(state, affine[1], NONZERO)
        ):
            return distribution[0].density is not None and not distribution[0].is_discrete
    return False


def _find_random_atoms(state: ProofState, p: Poly) -> list[Atom]:
    """Return the random entries on which `p` depends. A sum or conditional expectation counts as one variable."""
    variables: list[Atom] = []
    for atom in p.get_atoms():
        if atom[0].is_random:
            opaque = atom[0].kind in (HeadKind.ENTRY, HeadKind.MEAN) or atom[0].binders
            variables += [atom] if opaque else [x for part in get_parts(atom) for x in _find_random_atoms(state, part)]
    return list(dict.fromkeys(variables))


def compute_distribution_mean(state: ProofState, monomial: Monomial, given: tuple[Poly, ...]) -> Poly | None:
    p = Poly({monomial: 1})
    if not any(p.has_symbol(symbol) for symbol in state.distributed_symbols):
        return None
    x, *others = _find_random_atoms(state, p)
    if not others and not given and (distribution := _lookup_distribution(state, x)):
        for tactic in (_sum_over_support, _apply_generating_function, _integrate_density):
            if (mean := tactic(state, monomial, x, distribution)) is not None:
                return mean
    if (mean := _compute_bernoulli_mean(state, monomial, given)) is not None:
        return mean
    if not has_all_moments(state, p):
        raise UnsupportedTermError(Message("unknown-expectation-convergence"))
    is_pair = len(others) == 1 and not given and all(variable[0].kind == HeadKind.ENTRY for variable in (x, *others))
    distributions = [
        (variable, distribution)
        for variable in (x, *others)
        if is_pair and (distribution := _lookup_distribution(state, variable))
    ]
    for first, distribution in (
        distributions if len(distributions) == 2 and are_independent(state, x, others[0]) else ()
    ):
        if (mean := _integrate_density(state, monomial, first, distribution)) is not None:
            return mean
    return None


def _compute_bernoulli_mean(state: ProofState, monomial: Monomial, given: tuple[Poly, ...]) -> Poly | None:
    """Return the expectation by f(x) = f(0) + (f(1) - f(0)) x for a Bernoulli variable x, or None."""

    for position, factor in enumerate(monomial):
        x, *others = _find_random_atoms(state, Poly({(factor,): 1}))
        distribution = None if others or factor == (x, 1) else _lookup_distribution(state, x)
        if (
            distribution
            and distribution[0] is BINOMIAL
            and distribution[1][0] == ONE
            and _is_total(Poly({(factor,): 1}))
        ):
            at_zero, at_one = (_evaluate_at(state, (factor,), x, value) for value in (ZERO, ONE))
            remainder = Poly({monomial[:position] + monomial[position + 1 :]: 1})
            return state.compute_expectation((at_zero + (at_one - at_zero) * from_atom(x)) * remainder, given)
    return None


def has_all_moments(state: ProofState, p: Poly) -> bool:
    """Return whether `p` has polynomial growth in each variable with a named distribution of infinite support."""

    def has_polynomial_growth(atom: Atom, exponent: Fraction | int) -> bool:
        head = atom[0]
        if not head.is_random or head.symbols.isdisjoint(state.distributed_symbols) or head.is_idempotent:
            return True
        if all(
            (distribution := _lookup_distribution(state, x)) and distribution[0].has_finite_support
            for x in _find_random_atoms(state, Poly({((atom, 1),): 1}))
        ):
            return True
        if (
            head.kind == HeadKind.ENTRY
            and head.data in state.indirectly_distributed
            and not ((distribution := _lookup_distribution(state, atom)) and distribution[0].has_all_moments)
        ):
            return False
        if exponent < 0 or not (
            head.function.bound
            or head.kind in (HeadKind.ENTRY, HeadKind.ABS, HeadKind.GROUP, HeadKind.SUM, HeadKind.MEAN)
        ):
            return False
        return (
            head.kind == HeadKind.ENTRY
            or bool(head.function.bound)
            or has_all_moments(state, state.open_atom(atom)[1][0])
        )

    return all(has_polynomial_growth(atom, e) for monomial in p for atom, e in monomial)


def _evaluate_at(state: ProofState, monomial: Monomial, x: Atom, value: Poly) -> Poly:
    """Return `monomial`, a function of `x` alone, at `x` = `value`."""
    subscripts = state.open_atom(x)[1]

    def substitute_entry(entry_subscripts: list[Poly]) -> Poly:
        return value if entry_subscripts == subscripts else state.build_entry(x[0].data, entry_subscripts)

    if any(
        atom[0].kind == HeadKind.MEAN for atom in _collect_atoms(Poly({monomial: 1})) if x[0].data in atom[0].symbols
    ):
        raise UnsupportedTermError(Message("nested-expectation"))
    return state.substitute_values(Poly({monomial: 1}), {}, {x[0].data: substitute_entry})


def _collect_atoms(p: Poly) -> list[Atom]:
    return [
        descendant
        for atom in p.get_atoms()
        for descendant in (atom, *[a for part in atom[0].parts for a in _collect_atoms(part)])
    ]


def _sum_over_support(state: ProofState, monomial: Monomial, x: Atom, distribution: DistributionSpec) -> Poly | None:
    """Return the expectation under a discrete `distribution`, if `monomial` is constant except at few points."""
    record, _, translate_formula = distribution
    if not record.is_discrete:
        return None
    maximum = translate_formula(record.support.high).as_constant() if record.has_finite_support else None
    points = [from_number(k) for k in range(int(maximum) + 1)] if maximum is not None and maximum <= 100 else None
    for atom, _ in monomial if points is None else ():
        affine = _match_affine(get_parts(atom)[0], x) if atom[0].kind in (HeadKind.ZERO, HeadKind.POSITIVE) else None
        if affine and (coefficient := affine[1].as_constant()):
            threshold = affine[0] * (-1 / Fraction(coefficient))
            last = threshold.as_constant()
            if atom[0].kind == HeadKind.ZERO and is_integer(state, threshold):
                points = [threshold]
            elif atom[0].kind == HeadKind.POSITIVE and last is not None and last <= 100 and len(monomial) == 1:
                # Above the threshold the indicator is constant.
                tail_value = int(coefficient > 0)
                masses = {
                    k: _compute_point_mass(state, distribution, k) for k in map(from_number, range(int(last) + 1))
                }
                if None not in masses.values():
                    terms = [
                        (_evaluate_at(state, monomial, x, k) - tail_value) * (c or ZERO) for k, c in masses.items()
                    ]
                    return sum_polys(terms) + tail_value
    terms = []
    for point in points or ():
        probability, value = _compute_point_mass(state, distribution, point), _evaluate_at(state, monomial, x, point)
        # The monomial is defined almost surely, so perhaps not at a point whose probability may be zero.
        if probability is None or not (prove_sign(state, probability, POS) or _is_total(Poly({monomial: 1}))):
            return None
        terms.append(probability * value)
    return sum_polys(terms) if points and is_defined(state, sum_polys(terms)) else None


def _is_total(p: Poly) -> bool:
    kinds = (HeadKind.ENTRY, HeadKind.ZERO, HeadKind.POSITIVE, HeadKind.APPLY)
    factors = [(atom[0], e) for monomial in p for atom, e in monomial if atom[0].is_random]
    return all(
        (h.function.is_total or h.kind in kinds)
        and (h.kind == HeadKind.EXP or (e > 0 and e % 1 == 0))
        and all(map(_is_total, h.parts))
        for h, e in factors
    )


def _compute_point_mass(state: ProofState, distribution: DistributionSpec, k: Poly) -> Poly | None:
    record, _, translate_formula = distribution
    _, low, high, _ = record.support
    margins = ((translate_formula(bound) - k) * sign for bound, sign in ((low, -1), (high, 1)) if bound is not None)
    is_known = record.density is not None and all(prove_sign(state, margin, NONNEG) for margin in margins)
    return translate_formula(record.density, k) if is_known else None


def _apply_generating_function(
    state: ProofState, monomial: Monomial, x: Atom, distribution: DistributionSpec
) -> Poly | None:
    """Return E[x^k e^(tx)]: the generating function at t, times the k-th moment of the tilted distribution."""
    k, t = 0, ZERO
    for atom, e in monomial:
        affine = _match_affine(get_parts(atom)[0], x) if atom[0].kind == HeadKind.EXP else None
        if atom == x and e > 0 and e % 1 == 0:
            k = int(e)
        elif affine and not affine[0]:
            t = t + affine[1] * e
        else:
            return None
    consume_budget(k * k)
    record, values, translate_formula = distribution
    if record is NORMAL:
        mean, variance = values
        moment = compute_normal_moment(mean + variance * t, variance, k)
        return build_exp(state, mean * t + variance * t * t * Fraction(1, 2)) * moment
    if record.factorial_moment is None:
        return None
    for term in record.positive_terms:
        learn_sign(state, translate_formula(term, t), POS, frozenset(x[1]))
    row = [1]  # the Stirling numbers of the second kind, which expand x^k in falling factorials
    for _ in range(k):
        row = [j * same + fewer for j, (same, fewer) in enumerate(zip([*row, 0], [0, *row], strict=True))]
    return sum_polys([translate_formula(record.factorial_moment(j), t) * count for j, count in enumerate(row) if count])


def _integrate_density(state: ProofState, monomial: Monomial, x: Atom, distribution: DistributionSpec) -> Poly | None:
    """Return the integral of `monomial` against the density, over the interval where its indicators are 1, or None."""

    record, _, translate_formula = distribution
    if record.is_discrete or record.density is None:
        return None
    centre = translate_formula(record.centre)  # the variable of integration is x - centre
    low, high = (
        None if bound is None else translate_formula(bound) - centre
        for bound in (record.support.low, record.support.high)
    )
    remainder = []
    for atom, e in monomial:
        affine = _match_affine(get_parts(atom)[0], x) if atom[0].kind == HeadKind.POSITIVE else None
        if not affine:
            remainder.append((atom, e))
            continue
        is_increasing = prove_sign(state, affine[1], POS)
        if not is_increasing and not prove_sign(state, -affine[1], POS):
            return None
        threshold = -affine[0] * build_power(state, affine[1], -1) - centre
        limit = low if is_increasing else high
        if limit is None or prove_sign(state, threshold - limit, NONNEG if is_increasing else NONPOS):
            low, high = (threshold, high) if is_increasing else (low, threshold)
        elif not prove_sign(state, threshold - limit, NONPOS if is_increasing else NONNEG):
            return None
    if low is not None and high is not None and not prove_sign(state, high - low, NONNEG):
        return ZERO if prove_sign(state, high - low, NONPOS) else None
    t = state.create_index(low, high, RangeKind.OPEN)
    density = translate_formula(record.density, t.to_poly() + centre)
    try:
        body = _evaluate_at(state, tuple(remainder), x, t.to_poly() + centre)
        if body.is_random():  # through one more variable, which is independent of x
            body = state.compute_expectation(body)
        # Almost surely defined is not everywhere defined, and the integral must converge absolutely.
        if not is_defined(state, body) or any(
            (h.function.is_periodic or h.kind == HeadKind.CALL) and high is None for h, _ in body.get_atoms()
        ):
            return None
        return integrate_poly(state, body * density, t, low, high)
    except UnsupportedTermError:
        return None
