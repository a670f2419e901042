"""Matching a term of a proof against a monomial, possibly under sums and a mean, and instantiating the proof."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.kernel.core import signs
from derive.kernel.core.atoms import DELTA, Index
from derive.kernel.core.binders import expand_sums, find_components, is_rectangular, sum_over
from derive.kernel.core.certificates import (
    ProofNode,
    RuleNotApplicableError,
    instantiate_proof,
    multiply_by_poly,
    square_nonnegative,
    sum_proof_over,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    Atom,
    Monomial,
    Poly,
    Rational,
    collect_factors,
    consume_budget,
    from_monomial,
    get_arg_orderings,
    get_parts,
)
from derive.kernel.core.state import ProofState
from derive.kernel.theories.expectation import Given, take_mean

Factors = dict[Atom, Rational]


class MatchSite(NamedTuple):
    """A monomial as the sum over `bound` of a product or, if `given` is not None, of the mean of a product."""

    bound: list[Index]
    factors: Factors
    given: Given | None = None


class RewritePattern(NamedTuple):
    """A term of `proof`. Its `units` are non-zero, so they are divided out instead of matched."""

    proof: ProofNode
    bound: list[Index]
    factors: list[tuple[Atom, Rational]]
    units: Monomial


def open_monomial(state: ProofState, monomial: Monomial, open_dependent: bool = True) -> MatchSite:
    """Expand the sums in `monomial`; those whose range depends on an index only if `open_dependent`."""
    bound: list[Index] = []
    while True:
        inner, monomial = expand_sums(
            state, monomial, lambda _, indices: open_dependent or all(map(is_rectangular, indices))
        )
        if not inner:
            return MatchSite(bound, dict(monomial))
        bound += inner


def find_sites(state: ProofState, monomial: Monomial) -> list[MatchSite]:
    plain = open_monomial(state, monomial)
    sites = (
        [plain]
        if all(map(is_rectangular, plain.bound))
        else [plain, open_monomial(state, monomial, open_dependent=False)]
    )
    for atom, e in plain.factors.items():
        if atom[0].kind == HeadKind.MEAN and e >= 1:
            body, *given = get_parts(atom)
            if len(body) == 1:
                factors = collect_factors([*plain.factors.items(), (atom, -1), *next(iter(body))])
                sites.append(MatchSite(plain.bound, dict(factors), tuple(given)))
    return sites


def get_kinds(p: Poly) -> set[HeadKind]:
    return {head.kind for head, _ in p.get_atoms()}


def has_root(monomial: Monomial) -> bool:
    """Return whether `monomial` has an absolute value or a fractional exponent."""
    return any(atom[0].kind == HeadKind.ABS or e % 1 for atom, e in monomial)


def is_unit(state: ProofState, atom: Atom) -> bool:
    return not atom[1] and not atom[0].is_random and signs.has_sign(state, Poly({((atom, 1),): 1}), signs.NONZERO)


def build_pattern(state: ProofState, proof: ProofNode, term: Monomial) -> RewritePattern | None:
    units = tuple(
        [(atom, e) for atom, e in term if is_unit(state, atom) and atom[0].kind not in (HeadKind.SUM, HeadKind.GROUP)]
    )
    units = units if len(units) < len(term) else ()
    bound, factors, _ = open_monomial(
        state, tuple([factor for factor in term if factor not in units]), open_dependent=False
    )
    present = {index for _, args in factors for index in args}
    free = [index for index in proof.poly.get_indices() if not index.pinned]
    if all(head is DELTA for head, _ in factors) or not present.issuperset([*free, *bound]):
        return None
    return RewritePattern(proof, bound, sorted(factors.items(), key=lambda factor: -factor[0][0].size), units)


def _find_embeddings(
    pattern_factors: list[tuple[Atom, Rational]], unmatched: Factors, bindings: dict[Index, Index]
) -> Iterator[tuple[dict[Index, Index], Factors]]:
    if not pattern_factors:
        yield bindings, unmatched
        return
    ((head, args), e), *others = pattern_factors
    for atom, available in unmatched.items():
        if atom[0] is head and (available >= e > 0 or available <= e < 0):
            for images in get_arg_orderings(*atom):
                consume_budget(2)
                new = bindings.copy()
                for i, j in zip(args, images):  # noqa: B905
                    if new.setdefault(i, i if i.pinned else j) != j:
                        break
                else:
                    yield from _find_embeddings(others, {**unmatched, atom: available - e}, new)


def instantiate_pattern(
    state: ProofState, pattern: RewritePattern, site: MatchSite, seen: set[object]
) -> Iterator[ProofNode]:
    """Yield each multiple of `pattern.proof`, aggregated like `site`, that contains the monomial of `site`."""
    present = [head for head, _ in site.factors]
    for (head, _), _ in pattern.factors:
        if head not in present:
            return
    for bindings, unmatched in _find_embeddings(pattern.factors, site.factors, {}):
        absorbed = [bindings.pop(index) for index in pattern.bound] if pattern.bound else []
        remainder = collect_factors(
            [(atom, e) for atom, e in unmatched.items() if e] + [(atom, -e) for atom, e in pattern.units]
        )
        outside = {index for (_, args), _ in remainder for index in args}.union(bindings.values())
        if (
            len(set(absorbed)) < len(absorbed)
            or any(index in outside or index not in site.bound for index in absorbed)
            or any(
                a.get_range() != b.get_range() and not a.get_dependencies()
                for a, b in zip(pattern.bound, absorbed, strict=True)
            )
        ):
            continue
        key = (pattern.proof, tuple(sorted(bindings.items())), remainder, site.given)
        if key not in seen:
            seen.add(key)
            values = tuple([(index, image.to_poly()) for index, image in bindings.items() if index != image])
            try:
                proof = instantiate_proof(state, pattern.proof, values) if values else pattern.proof
                proof = multiply_by_poly(state, proof, from_monomial(remainder)) if remainder else proof
                if proof.mask != signs.ANY:
                    yield aggregate_proof(
                        state, proof, [index for index in site.bound if index not in absorbed], site.given
                    )
            except RuleNotApplicableError:
                pass


def aggregate_proof(state: ProofState, proof: ProofNode, bound: Sequence[Index], given: Given | None) -> ProofNode:
    """Apply to `proof` the expectation conditional on `given` (unless None), then the sum over `bound`."""
    proof = proof if given is None else take_mean(state, proof, given)
    return sum_proof_over(state, proof, tuple(bound)) if bound else proof


def aggregate_square(state: ProofState, p: Poly, bound: Sequence[Index], given: Given | None = None) -> ProofNode:
    """Prove that the square of `p`, aggregated as by `aggregate_proof`, is non-negative."""
    return aggregate_proof(state, square_nonnegative(state, p), bound, given)


def split_at_index(state: ProofState, site: MatchSite, index: Index) -> list[Poly]:
    """Return the connected components of `site` that contain `index`, each summed over its other indices."""
    others = set(site.bound) - {index}
    components = []
    for indices, factors in find_components(
        list(site.factors.items()), lambda factor: others.intersection(factor[0][1])
    ):
        if any(index in atom[1] for atom, _ in factors):
            if not indices and len(factors) == 1 and factors[0][1] % 1 == 0 and factors[0][1] > 1:
                components += [from_monomial(((factors[0][0], 1),))] * min(int(factors[0][1]), 8)
            else:
                components.append(
                    sum_over(state, [i for i in site.bound if i in indices], from_monomial(collect_factors(factors)))
                )
    return components


def find_squared_component(state: ProofState, site: MatchSite, index: Index) -> Poly | None:
    """Return u if the factors of `site` that are connected to `index` form u * u, or None."""
    components = split_at_index(state, site, index)
    return components[0] if len(components) == 2 and components[0] == components[1] else None


def split_at_cut(state: ProofState, site: MatchSite, r: Index, c: Index, cut: Index | None) -> list[Poly]:
    """Return the factors of `site` connected to `r` and those connected to `c`, if `cut` separates them."""
    inner = [index for index in site.bound if index != cut]
    groups = find_components(list(site.factors.items()), lambda factor: {*inner, r, c}.intersection(factor[0][1]))
    sides = []
    for is_right in () if any({r, c} <= indices for indices, _ in groups) else (False, True):
        side = [(indices, factors) for indices, factors in groups if (c in indices) == is_right]
        bound = [index for index in inner if any(index in indices for indices, _ in side)]
        sides.append(
            sum_over(state, bound, from_monomial(collect_factors([f for _, factors in side for f in factors])))
        )
    return sides
