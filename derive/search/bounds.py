"""Candidate inequalities for a goal: squares, tangents, Cauchy-Schwarz, and bounds of single atoms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import find_components, is_rectangular, sum_over
from derive.kernel.core.certificates import ProofNode, multiply_by_poly, use_inferred_sign
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Fraction,
    Poly,
    Rational,
    abs_rational,
    from_atom,
    get_parts,
    multiply_polys,
    sum_polys,
)
from derive.kernel.core.signs import ANY, NONNEG, NONPOS, NONZERO, POS, has_sign, is_integer, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.expectation import Given, compute_expectation
from derive.kernel.theories.indicators import build_delta
from derive.kernel.theories.inequalities import cauchy_schwarz, exp_above_tangent
from derive.kernel.theories.powers import build_log, build_power
from derive.search.budgets import try_rule
from derive.search.hints import SquareBase
from derive.search.matcher import (
    MatchSite,
    aggregate_proof,
    aggregate_square,
    find_squared_component,
    get_kinds,
    has_root,
)
from derive.search.prover import Prover

MAX_BASES, MAX_EVENTS = 10, 5


def derive_atom_bounds(state: ProofState, atom: Atom) -> Iterator[ProofNode]:
    """Yield the bounds on `atom` that sign inference proves without search."""
    kind, p = atom[0].kind, Poly({((atom, 1),): 1})
    options = [] if kind == HeadKind.GROUP else [p - 1, p + 1] if atom[0].function.bound else [p - 1]
    if kind == HeadKind.INDEX:
        options = [p - bound for bound in (atom[1][0].low, atom[1][0].high) if bound is not None]
    for option in options:
        if (proof := use_inferred_sign(state, option)).mask not in (ANY, NONZERO):
            yield proof


def derive_tangent_bounds(prover: Prover, sites: list[MatchSite]) -> Iterator[ProofNode]:
    """Yield tangent bounds of exp, log and powers, at the origin and (for Jensen's inequality) at the mean."""
    state = prover.state
    logs, exponents = dict(prover.hints.logarithms), dict(prover.hints.exponents)
    for site in sites:
        logs.update({get_parts(atom)[0]: None for atom in site.factors if atom[0].kind == HeadKind.LOG})
        exponent = sum_polys(
            [get_parts(atom)[0] * e for atom, e in site.factors.items() if atom[0].kind == HeadKind.EXP]
        )
        exponents[exponent] = None
    points = [(u, True) for u in logs if prove_sign(state, u, POS)] + [(u, False) for u in exponents if u]
    givens = dict.fromkeys(site.given for site in sites if site.given is not None)
    for u, is_log in points[:8]:
        v = build_log(state, u) if is_log else u
        means = [_compute_average(state, u, [], given) for given in givens if u.is_random()]
        means += [_compute_average(state, u, [index], None) for index in sorted(u.get_indices()) if not index.pinned]
        centres = [
            build_log(state, m) if is_log else m
            for m in means
            if m is not None and (not is_log or prove_sign(state, m, POS))
        ]
        fixed = [w for w, _ in points if is_log and w in prover.hints.logarithms and w != u and not w.get_indices()]
        others = [build_log(state, w) for w in fixed[: 2 if u.get_indices() else 3]]
        combined = [v * j + w * k for w in others for j in (-1, 1) for k in (1, -1)]
        for difference in (v, -v, *combined, *[v - centre for centre in centres]):
            yield from try_rule(exp_above_tangent, state, difference)
    for site in sites:
        inner_factors = [(atom, e) for atom, e in site.factors.items() if atom[0].is_random]
        if (
            site.given is not None
            and len(inner_factors) == 1
            and inner_factors[0][1] not in (1, 2)
            and inner_factors[0][0][0].kind != HeadKind.EXP
        ):
            yield from try_rule(_prove_power_tangent, prover, site.given, *inner_factors[0])


def derive_tail_bounds(prover: Prover, goal: Poly) -> Iterator[ProofNode]:
    """Yield the Markov and Chebyshev inequalities for the written events u >= c, each proved pointwise."""
    state = prover.state
    for u, c, event_indicator, given in prover.hints.tail_events[:3] if HeadKind.MEAN in get_kinds(goal) else ():
        c = ONE if not c and is_integer(state, u) else c  # a union is the event that a count is positive
        for k in (1, 2) if prove_sign(state, c, POS) else ():
            if (k == 2 or prove_sign(state, u, NONNEG)) and (
                proof := prover.prove_goal(u**k * build_power(state, c, -k) - event_indicator, NONNEG, 1)
            ):
                yield from try_rule(aggregate_proof, state, proof, [], given)


def derive_venn_bounds(prover: Prover) -> Iterator[ProofNode]:
    """Yield that each intersection of the written events and their complements has a non-negative probability."""
    means = [base for base, _ in prover.hints.operators if base.given is not None]
    for given in dict.fromkeys(base.given for base in means):
        atoms = dict.fromkeys(
            a for base in means if base.given == given for a in base.p.get_atoms() if a[0].is_idempotent
        )
        events = [from_atom(atom) for atom in atoms if all(index.pinned for index in atom[1])]
        for cell in product(*[(event, ONE - event) for event in events]) if 1 < len(events) <= MAX_EVENTS else ():
            yield from try_rule(aggregate_square, prover.state, multiply_polys(cell), (), given)


def derive_summand_bounds(prover: Prover, _: Poly) -> Iterator[ProofNode]:
    """Yield that each term of a written sum of non-negative terms is at most the sum."""
    state = prover.state
    for (body, bound, _given), _value in prover.hints.operators[:8]:
        if len(bound) == 1 and not bound[0].get_dependencies() and has_sign(state, body, NONNEG):
            others = ONE - build_delta(state, bound[0].to_poly(), state.create_index(*bound[0].get_range()).to_poly())
            yield from try_rule(
                aggregate_proof, state, multiply_by_poly(state, use_inferred_sign(state, body), others), [*bound], None
            )


def _compute_average(state: ProofState, u: Poly, bound: Sequence[Index], given: Given | None) -> Poly | None:
    if given is not None:
        try:
            return compute_expectation(state, u, given)
        except UnsupportedTermError:
            return None
    if not bound or any(i.may_be_empty or i.range_kind != RangeKind.INTEGER or not is_rectangular(i) for i in bound):
        return None
    return sum_over(state, bound, u) * build_power(state, sum_over(state, bound, ONE), -1)


def _get_base(atom: Atom) -> Poly:
    return get_parts(atom)[0] if atom[0].kind == HeadKind.GROUP else from_atom(atom)


def _prove_power_tangent(prover: Prover, given: Given, atom: Atom, e: Rational) -> ProofNode | None:
    state, x = prover.state, _get_base(atom)
    mean = compute_expectation(state, x, given)
    if (e % 1 or e < 0) and not prove_sign(state, mean, POS):
        return None
    difference = from_atom(atom, e) - build_power(state, mean, e) - build_power(state, mean, e - 1) * (x - mean) * e
    return prover.prove_goal(difference, NONPOS if 0 < e < 1 else NONNEG, 1)


def derive_difference_squares(prover: Prover) -> Iterator[ProofNode]:
    """Yield (u - v)^2 >= 0 for written squares u^2 and v^2: most comparisons of two squares reduce to it."""
    for u, v in islice(combinations(prover.hints.bases, 2), 6):
        if u.given == v.given and [i.get_range() for i in u.bound] == [i.get_range() for i in v.bound]:
            difference = u.p - v.p.rename_indices(dict(zip(v.bound, u.bound, strict=True)))
            yield from try_rule(aggregate_square, prover.state, difference, u.bound, u.given) if difference else ()


def derive_square_bounds(prover: Prover, sites: list[MatchSite], mixed: bool) -> Iterator[ProofNode]:
    """Yield that the written and inferred squares are non-negative.

    If `mixed`, use sums and differences of their bases instead, and add Cauchy-Schwarz for pairs of bases.
    """
    state = prover.state
    groups: dict[tuple[tuple[Index, ...], Given | None], dict[Poly, None]] = {}
    for p, bound, given in [*prover.hints.bases, *infer_square_bases(state, sites)]:
        if all(map(is_rectangular, bound)):
            shared = tuple(
                [state.get_named_index(f"square {k}", i.low or ZERO, i.high or ZERO) for k, i in enumerate(bound)]
            )
            p, bound = p.rename_indices(dict(zip(bound, shared, strict=True))), shared
        if p.as_constant() is None:
            groups.setdefault((bound, given), {})[p if p.get_leading_coefficient() > 0 else -p] = None
    for (bound, given), group in groups.items():
        bases = list(islice(group, MAX_BASES))
        centred = [u - mean for u in bases if (mean := _compute_average(state, u, bound, given)) is not None]
        centred += [u - mean for u in bases if given is not None and (mean := _compute_average(state, u, bound, None))]
        centred = [u for u in centred if u not in group and -u not in group]
        pairs = list(combinations([*bases, ONE], 2))
        chosen = [u - v for u, v in pairs] + [u + v for u, v in pairs if len(bases) <= 5] if mixed else bases + centred
        for p in chosen:
            yield from try_rule(aggregate_square, state, p, bound, given)
        for u, v in (
            [*pairs[:21], *islice(combinations(centred, 2), 6)] if mixed and (bound or given is not None) else ()
        ):
            yield from try_rule(cauchy_schwarz, state, u, v, bound, given or (), int(given is not None))


def infer_square_bases(state: ProofState, sites: list[MatchSite]) -> Iterator[SquareBase]:
    """Yield the bases whose squares occur in `sites`."""
    for site in [*sites, *[component for parent in sites for component in _separate_sums(parent)]]:
        bound, in_mean = tuple(site.bound), site.given is not None
        inner_factors = [
            (a, e) for a, e in site.factors.items() if (in_mean and a[0].is_random) or set(a[1]) & set(bound)
        ]
        inner_factors = inner_factors if inner_factors or bound else list(site.factors.items())
        if inner_factors and all(e % 2 == 0 or has_sign(state, _get_base(atom), NONNEG) for atom, e in inner_factors):
            yield SquareBase(
                multiply_polys([build_power(state, _get_base(atom), Fraction(e) / 2) for atom, e in inner_factors]),
                bound,
                site.given,
            )
        for index in bound if len(bound) > 1 and not in_mean else ():
            if (component := find_squared_component(state, site, index)) is not None:
                yield SquareBase(component, (index,))
        if (in_mean or len(bound) == 1) and len(inner_factors) == 1 and inner_factors[0][1] == 1:
            yield SquareBase(from_atom(inner_factors[0][0]), bound, site.given)


def _separate_sums(site: MatchSite) -> list[MatchSite]:
    groups = find_components(list(site.factors.items()), lambda factor: set(site.bound).intersection(factor[0][1]))
    components = [
        MatchSite([i for i in site.bound if i in indices], dict(factors)) for indices, factors in groups if indices
    ]
    return components if len(components) > 1 and site.given is None else []


def multiply_by_conjugate(state: ProofState, proof: ProofNode) -> ProofNode | None:
    """Return the sign of a^2 - b^2 from `proof` of the sign of a - b, or None if that removes no root."""
    conjugate = Poly({monomial: abs_rational(c) for monomial, c in proof.poly.items()})
    return (
        multiply_by_poly(state, proof, conjugate)
        if any(map(has_root, proof.poly)) and has_sign(state, conjugate, NONNEG)
        else None
    )
