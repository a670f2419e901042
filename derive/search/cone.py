"""Proofs of a goal as a non-negative combination of inequalities, modulo the known equations."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

from derive.kernel.core.certificates import (
    ProofNode,
    combine_linear,
    intersect_signs,
    multiply_by_poly,
    multiply_proofs,
    restate_proof,
    tighten_integer_bound,
    use_assumption,
    use_inferred_sign,
)
from derive.kernel.core.polynomial import ONE, ZERO, Fraction, Monomial, Poly, Rational, get_denominator
from derive.kernel.core.signs import NEG, NIL, NONNEG, NONPOS, NONZERO, POS, has_sign, infer_sign, is_integer
from derive.search import bounds
from derive.search.equations import combine_proofs, is_derived_by
from derive.search.linear_algebra import Combination, add_multiple, solve_nonnegative
from derive.search.matcher import MatchSite, RewritePattern, build_pattern, instantiate_pattern
from derive.search.prover import Prover

MAX_COLUMNS = 400


class Cone:
    """A set of inequalities p >= 0 or p > 0 that are relevant to the monomials of `targets`."""

    def __init__(self, prover: Prover, targets: Sequence[Poly]) -> None:
        self.prover, self.state, self.targets = prover, prover.state, targets
        self.proofs: dict[Poly, ProofNode] = {}
        self._pending_patterns: list[tuple[ProofNode, int]] = []
        self._patterns: list[RewritePattern] = []
        self._seen: set[object] = set()

    def get_monomials(self) -> dict[Monomial, None]:
        return dict.fromkeys([m for p in self.targets for q in (p, self.prover.equations.reduce_poly(p)[0]) for m in q])

    def get_sites(self) -> list[MatchSite]:
        return [site for monomial in self.get_monomials() for site in self.prover.equations.get_sites(monomial)]

    def add_inequality(self, proof: ProofNode) -> ProofNode | None:
        if proof.mask in (NEG, NONPOS):
            proof = combine_linear(self.state, ((-1, proof),))
        if proof.mask == POS and proof.poly.as_constant() is None and is_integer(self.state, proof.poly):
            proof = tighten_integer_bound(self.state, proof)
        if proof.mask not in (POS, NONNEG) or len(self.proofs) >= MAX_COLUMNS:
            return None
        if proof.poly not in self.proofs or (proof.mask == POS and self.proofs[proof.poly].mask != POS):
            self.proofs[proof.poly] = proof
            return proof
        return None

    def add_lemmas(self, proofs: Iterable[ProofNode], term_count: int) -> bool:
        """Add `proofs`, with the `term_count` largest terms of each as patterns. Return whether any is new."""
        new = [(proof, term_count) for proof in filter(None, map(self.add_inequality, proofs))]
        self._pending_patterns += new
        return bool(new)

    def instantiate_patterns(self, rounds: int) -> bool:
        """Match the patterns against the targets, then against new monomials. Return whether the cone grew."""
        equations, before = self.prover.equations, len(self.proofs)
        frontier = self.get_monomials()
        visited = dict(frontier)
        for _ in range(rounds):
            sites = [site for monomial in frontier for site in equations.get_sites(monomial)]
            for atom in dict.fromkeys([atom for site in sites for atom in site.factors]):
                self.add_lemmas(bounds.derive_atom_bounds(self.state, atom), 1)
            for proof, term_count in self._pending_patterns:
                largest = sorted(proof.poly, key=equations.order, reverse=True)[:term_count]
                self._patterns += filter(None, [build_pattern(self.state, proof, term) for term in largest])
            self._pending_patterns = []
            instances: list[ProofNode] = []
            for site in sites:
                heads = {head for head, _ in site.factors}
                for pattern in self._patterns:
                    if pattern.factors[0][0][0] in heads and (site.given is None or pattern.proof.poly.is_random()):
                        instances += filter(
                            None, map(self.add_inequality, instantiate_pattern(self.state, pattern, site, self._seen))
                        )
            frontier = dict.fromkeys(
                [monomial for proof in instances for monomial in proof.poly if monomial not in visited][:40]
            )
            visited.update(frontier)
        return len(self.proofs) > before

    def add_assumptions(self) -> bool:
        return self.add_lemmas(self.prover.inequalities, 6)

    def add_products(self) -> bool:
        signed = [proof for proof in self.prover.inequalities if proof.mask != NONZERO]
        short = [proof for proof in signed if 1 < len(proof.poly) <= 4][-8:]
        conjugates = filter(None, [bounds.multiply_by_conjugate(self.state, proof) for proof in signed])
        return self.add_lemmas(
            [*conjugates, *[multiply_proofs(self.state, *pair) for pair in combinations(short, 2)]], 1
        )

    def _compute_scale(self) -> tuple[Poly, Poly]:
        """Return a positive multiplier that clears the polynomial denominators, and its reciprocal."""
        denominators = {
            atom
            for atom, _ in get_denominator(self.targets, reducible_only=True)
            if not atom[1] and not atom[0].is_random
        }
        powers = [
            (atom, e)
            for atom, e in get_denominator([*self.targets, *self.proofs] if denominators else [], reducible_only=True)
            if atom in denominators
        ]
        powers = [(a, e if has_sign(self.state, Poly({((a, 1),): 1}), POS) else e + e % 2) for a, e in powers]
        return Poly({tuple(powers): 1}), Poly({tuple([(atom, -e) for atom, e in powers]): 1})

    def _build_columns(self, goal: Poly, scale: Poly) -> tuple[list[ProofNode], list[dict[Any, Rational]]]:
        state, equations, proofs = self.state, self.prover.equations, list(self.proofs.values())
        if scale != ONE:
            proofs = [multiply_by_poly(state, proof, scale) for proof in proofs]
            for equation in self.prover.equalities:
                equations.basis.add_equation(multiply_by_poly(state, equation, scale))
        polys = [goal, *[proof.poly for proof in proofs]]
        for p in polys:
            equations.reduce_poly(p)
        present = [m for p in polys for m in (*p, *equations.basis.reduce_poly(p)[0])]
        present += [
            m
            for proof in self.prover.equalities[-40:]
            if not proof.poly.get_indices() or not is_derived_by(proof, use_assumption)
            for m in proof.poly
        ]
        for monomial in dict.fromkeys([(), *present]):
            if (key := ("column", monomial)) not in state.cache:
                mask = infer_sign(state, p := Poly({monomial: 1}))
                is_signed = mask in (POS, NONNEG, NEG, NONPOS)
                state.cache[key] = [use_inferred_sign(state, p if mask & POS else -p)] if is_signed else []
            proofs += state.cache[key]
        return proofs, [equations.basis.reduce_poly(proof.poly)[0] for proof in proofs]

    def _build_certificate(self, weights: Combination, p: Poly, scale: tuple[Poly, Poly]) -> ProofNode:
        remainder = Poly(p * scale[0])
        for proof, weight in weights.items():
            add_multiple(remainder, proof.poly, -weight)
        combined = combine_proofs(self.state, {**weights, **self.prover.equations.basis.reduce_poly(remainder)[1]})
        return (
            combined
            if scale[0] == ONE
            else restate_proof(self.state, multiply_by_poly(self.state, combined, scale[1]), p)
        )

    def prove_goal(self, goal: Poly, strict: bool) -> ProofNode | None:
        scale = self._compute_scale()
        proofs, columns = self._build_columns(goal * scale[0], scale[0])
        target: dict[Any, Rational] = dict(self.prover.equations.basis.reduce_poly(goal * scale[0])[0])
        if not strict:
            weights = solve_nonnegative(columns, target)
            return (
                None
                if weights is None
                else self._build_certificate({proofs[k]: w for k, w in weights.items()}, goal, scale)
            )
        # Normalize the weights of the strict inequalities to sum to 1, and solve for the weight of `goal`.
        columns = [
            {**column, "strict": 1} if proof.mask == POS else column
            for proof, column in zip(proofs, columns, strict=True)
        ]
        weights = solve_nonnegative([*columns, {key: -value for key, value in target.items()}], {"strict": 1})
        weight = Fraction((weights.pop(len(columns), 0) if goal else 1) if weights else 0)
        return (
            self._build_certificate({proofs[k]: w / weight for k, w in weights.items()}, goal, scale)
            if weights and weight
            else None
        )

    def find_tight_inequalities(self) -> Iterator[tuple[ProofNode, ProofNode]]:
        """Yield each inequality p >= 0 that occurs in a combination equal to zero, with a proof of p <= 0."""
        scale, inequalities = self._compute_scale(), list(self.proofs.values())
        proofs, columns = self._build_columns(Poly(), scale[0])
        undecided = {index for index, proof in enumerate(inequalities) if proof.mask == NONNEG}
        while undecided:
            marked = [{**column, "weight": 1} if k in undecided else column for k, column in enumerate(columns)]
            if (weights := solve_nonnegative(marked, {"weight": 1})) is None:
                return
            for index in sorted(undecided.intersection(weights)):
                others: Combination = {
                    proofs[k]: w / Fraction(weights[index]) for k, w in weights.items() if k != index
                }
                negative = self._build_certificate(others, -inequalities[index].poly, scale)
                yield inequalities[index], combine_linear(self.state, ((-1, negative),))
                undecided.discard(index)


def find_contradiction(prover: Prover) -> ProofNode | None:
    """Return a proof of an impossible sign from the hypotheses of `prover`, or None."""
    state = prover.state
    for proof in prover.proofs:
        remainder, multipliers = prover.equations.reduce_poly(proof.poly)
        if proof.mask == NIL and not infer_sign(state, proof.poly) & NIL:
            return proof
        if not proof.mask & infer_sign(state, remainder):
            return combine_linear(state, ((1, proof), (-1, combine_proofs(state, multipliers))))
    for proof in [proof for proof in prover.inequalities if proof.mask == NONZERO and len(prover.inequalities) > 1]:
        if (nonnegative := prover.prove_shallow(proof.poly, NONNEG)) and (
            nonpositive := prover.prove_shallow(proof.poly, NONPOS)
        ):
            return intersect_signs(state, intersect_signs(state, nonnegative[0], nonpositive[0]), proof)
    if prover.equalities and (one := prover.equations.prove_zero(ONE, thorough=False)):
        return one
    cone = Cone(prover, [proof.poly for proof in prover.inequalities])
    cone.add_assumptions()
    return (
        cone.prove_goal(ZERO, strict=True)
        or (cone.add_products() | cone.instantiate_patterns(1) and cone.prove_goal(ZERO, True))
        or None
    )
