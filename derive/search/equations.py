"""Rewriting with the known equations, instantiated on demand from the monomials of a goal."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from heapq import heappop, heappush
from typing import Any

from derive.kernel.core.binders import contract_deltas
from derive.kernel.core.certificates import (
    ProofNode,
    RuleNotApplicableError,
    combine_linear,
    instantiate_proof,
    multiply_by_poly,
    restate_proof,
    sum_proof_over,
    use_inferred_sign,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Head,
    Monomial,
    Poly,
    abs_rational,
    clear_denominators,
    from_atom,
    get_denominator,
    get_parts,
)
from derive.kernel.core.state import ProofState
from derive.kernel.theories.expectation import mean_of_given
from derive.kernel.theories.indicators import apply_trichotomy
from derive.kernel.theories.matrices import apply_penrose, build_inverse_entry, inverse_cancels
from derive.search.linear_algebra import Combination, EchelonBasis
from derive.search.matcher import (
    MatchSite,
    RewritePattern,
    aggregate_proof,
    build_pattern,
    find_sites,
    instantiate_pattern,
    is_unit,
)


class EquationRewriter:
    """Rewriting an equation's leading term terminates. Rewriting its other terms may not, so it is bounded."""

    def __init__(self, state: ProofState, proofs: Iterable[ProofNode], nonzero_determinants: Iterable[Atom]) -> None:
        self.state, self._nonzero_determinants = state, list(nonzero_determinants)
        self.order = cache(partial(_get_order_key, state))
        self.basis = EchelonBasis(self.order)
        self.patterns: dict[Head, list[tuple[RewritePattern, bool]]] = {}
        self.cancellations: list[ProofNode] = []
        self._sites: dict[Monomial, list[MatchSite]] = {}
        self._heads: set[Head] = set()
        self._pending_proofs: list[ProofNode] = []
        self._pending_monomials: list[Monomial] = []
        self._queue: list[tuple[int, Any, Monomial]] = []
        self._queued: set[Monomial] = set()
        for proof in proofs:
            self.add_equation(proof)

    def add_equation(self, proof: ProofNode, verbatim: bool = False) -> None:
        if not verbatim and (multiplier := get_denominator([proof.poly], reducible_only=True)):
            proof = multiply_by_poly(self.state, proof, Poly({multiplier: 1}))
        self.basis.add_equation(proof)
        max_size = max((self.order(term)[0] for term in proof.poly), default=0)
        for term in proof.poly:
            is_leading = self.order(term)[0] == max_size
            is_eligible = not (verbatim and is_derived_by(proof, restate_proof)) or is_leading
            if is_eligible and (pattern := build_pattern(self.state, proof, term)):
                self.patterns.setdefault(pattern.factors[0][0][0], []).append((pattern, is_leading))

    def get_sites(self, monomial: Monomial) -> list[MatchSite]:
        if monomial not in self._sites:
            self._sites[monomial] = find_sites(self.state, monomial)
            for site in self._sites[monomial]:
                for atom, e in site.factors.items():
                    if atom[0] not in self._heads and (e < 0 or atom[0].kind != HeadKind.GROUP):
                        self._heads.add(atom[0])
                        with suppress(RuleNotApplicableError):
                            self._add_defining_equations(atom)
        return self._sites[monomial]

    def _add_defining_equations(self, atom: Atom) -> None:
        state, kind = self.state, atom[0].kind
        if kind in (HeadKind.INVERSE, HeadKind.PSEUDOINVERSE):
            (r, c), (matrix, _) = state.open_atom(atom)
            for axes in ((r, c), (c, r)):
                proofs = (
                    [inverse_cancels(state, matrix, *axes)]
                    if kind == HeadKind.INVERSE
                    else [
                        apply_penrose(state, matrix, *axes, state.create_index(*axes[0].get_range()), k)
                        for k in range(3)
                    ]
                )
                self.cancellations += proofs if kind == HeadKind.INVERSE else []
                for proof in proofs:
                    self.add_equation(proof, verbatim=True)
        elif kind == HeadKind.GROUP and (atom[1] or atom[0].is_random):  # other denominators are cleared
            self.add_equation(
                restate_proof(state, use_inferred_sign(state, ZERO), get_parts(atom)[0] * from_atom(atom, -1) - 1),
                verbatim=True,
            )
        elif kind == HeadKind.LESS:
            self.add_equation(apply_trichotomy(state, *atom[1]))
        elif kind == HeadKind.MEAN:
            for part in (given := tuple(get_parts(atom)[1:])):
                if not part.as_atom():
                    self.add_equation(mean_of_given(state, given, part))

    def _instantiate_patterns(self, monomial: Monomial, leading: bool) -> list[ProofNode]:
        instances: list[ProofNode] = []
        tried: set[object] = set()
        for site in self.get_sites(monomial):
            for head in dict.fromkeys([head for head, _ in site.factors]):
                for pattern, is_leading in self.patterns.get(head, ()):
                    if is_leading == leading and (site.given is None or pattern.proof.poly.is_random()):
                        instances += instantiate_pattern(self.state, pattern, site, tried)
        return instances

    def _saturate_equations(self, proofs: Iterable[ProofNode], depth: int) -> None:
        """Add `proofs` and all resulting rewrites of leading terms. Pending work survives an exhausted budget."""
        self._pending_proofs += proofs
        while self._pending_proofs or self._pending_monomials:
            if self._pending_proofs:
                proof = self._pending_proofs[-1]
                p = contract_deltas(self.state, proof.poly)
                self.basis.add_equation(proof if p is proof.poly else restate_proof(self.state, proof, p))
                self._pending_proofs.pop()
                self._pending_monomials += p
            elif (monomial := self._pending_monomials[-1]) in self._queued:
                self._pending_monomials.pop()
            else:
                self._pending_proofs += self._instantiate_patterns(monomial, leading=True)
                self._queued.add(monomial)
                heappush(self._queue, (depth, self.order(monomial)[:2], monomial))

    def reduce_poly(self, p: Poly) -> tuple[Poly, Combination]:
        is_new = self._pending_proofs or self._pending_monomials or not self._queued.issuperset(p)
        if is_new and (self.patterns or any([a[0].parts or a[0].kind == HeadKind.LESS for m in p for a, _ in m])):
            self._pending_monomials += p
            self._saturate_equations((), 0)
        return self.basis.reduce_poly(p)

    def explore_rewrites(self, steps: int) -> bool:
        """Rewrite non-leading terms in `steps` monomials, breadth first. Return False if the queue is exhausted."""
        for _ in range(steps):
            if not self._queue:
                return False
            depth, _, monomial = heappop(self._queue)
            self._saturate_equations(self._instantiate_patterns(monomial, leading=False), depth + 1)
        return True

    def _add_inverse_equations(self, determinant: Atom) -> None:
        (r, c), (matrix,) = self.state.open_atom(determinant)
        for monomial in build_inverse_entry(self.state, matrix, r, c, r.to_poly(), c.to_poly()):
            self.get_sites(monomial)

    def insert_inverses(self, p: Poly, include_bound: bool) -> None:
        """Substitute M^{-1} M for I at each free index of `p` and, if `include_bound`, at each bound index."""
        state = self.state
        insertions = [(p, MatchSite([], {}), index) for index in sorted(p.get_indices()) if not index.pinned]
        for monomial in p if include_bound else ():
            for site in self.get_sites(monomial):
                for index in site.bound:
                    indexed_atoms = [atom for atom in site.factors if index in atom[1] and site.factors[atom] == 1]
                    insertions += [
                        (from_atom(atom), site._replace(factors={**site.factors, atom: 0}), index)
                        for atom in indexed_atoms[:1]
                    ]
        for operand, site, index in insertions:
            remainder = Poly({tuple([(atom, e) for atom, e in site.factors.items() if e]): 1})
            for proof in list(self.cancellations):
                axes = sorted(proof.poly.get_indices(), key=lambda i: -i)[:2]
                for outer, inner in (
                    (axes, axes[::-1]) if len(axes) == 2 and axes[0].get_range() == index.get_range() else ()
                ):
                    with suppress(RuleNotApplicableError):
                        k = state.create_index(index.low, index.high)
                        instantiated = instantiate_proof(state, proof, ((outer, index.to_poly()), (inner, k.to_poly())))
                        instantiated = sum_proof_over(
                            state,
                            multiply_by_poly(state, instantiated, operand.rename_indices({index: k}) * remainder),
                            (k,),
                        )
                        self._saturate_equations([aggregate_proof(state, instantiated, site.bound, site.given)], 1)

    def prove_zero(self, goal: Poly, thorough: bool) -> ProofNode | None:
        state = self.state
        p, scale = goal, ONE
        while multiplier := get_denominator([p], reducible_only=True):
            p, scale = p * Poly({multiplier: 1}), scale * Poly({tuple([(atom, -e) for atom, e in multiplier]): 1})
        p = contract_deltas(state, p)
        remainder, multipliers = self.reduce_poly(p)
        for stage in range(6 if thorough and self.patterns else 0):
            if not remainder:
                break
            while stage == 1 and self._nonzero_determinants:
                self._add_inverse_equations(self._nonzero_determinants.pop())
            if stage in (1, 3) and self.cancellations:
                self.insert_inverses(remainder, include_bound=stage == 3)
            else:
                self.explore_rewrites(len(p) + 4 if stage == 0 else 12 * stage)
            remainder, multipliers = self.reduce_poly(p)
        if remainder and (not get_denominator([remainder], reducible_only=True) or clear_denominators(remainder)):
            return None
        return restate_proof(state, multiply_by_poly(state, combine_proofs(state, multipliers), scale), goal)


def _get_order_key(state: ProofState, monomial: Monomial) -> tuple[Any, ...]:
    sizes = [(atom[0].size * abs_rational(e), is_unit(state, atom)) for atom, e in monomial]
    return sum([n for n, unit in sizes if not unit]), sum([n for n, _ in sizes]), monomial


def combine_proofs(state: ProofState, terms: Combination) -> ProofNode:
    return combine_linear(state, tuple([(c, proof) for proof, c in terms.items()]))


def is_derived_by(proof: ProofNode, rule: Callable[..., ProofNode]) -> bool:
    return proof.rule == rule.__name__
